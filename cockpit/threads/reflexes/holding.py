"""What the Gate holds for the operator itself: a prompt, or a tool call whose CLI can't be made to ask."""

import hashlib

from cockpit.agents import approvals, queue
from cockpit.agents.approvals import Advice, Approval
from cockpit.agents.prompts import Prompt, Prompts
from cockpit.agents.roster import Agent
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import epoch_seconds
from cockpit.reflexes import calls
from cockpit.reflexes.decisions import ReflexDecided, decision_at, record
from cockpit.reflexes.gate import permits
from cockpit.reflexes.gate.permits import ActionHeld, DecisionAnswered, HoldEnded, Holds
from cockpit.reflexes.gate.review import Action
from panes.dialogs import Choice, Request

_CHOICES = (Choice("1", "Yes, this once"), Choice("2", "No"))
_MATTER = "gate"


def passes(lab: Lab, decided: ReflexDecided, agent: Agent, action: str) -> bool:
    """Spend the operator's approval of just this, or else see that it is held for them."""
    prompt = decided.inputs.get("prompt", "")
    with lab.ledger.transaction():
        holds = lab.ledger.fold(Holds, agent.thread)
        if held := holds.of(agent.name, action):
            earlier = decision_at(lab, held.decision)
            same = earlier is not None and earlier.reasons == decided.reasons
            if earlier and not prompt:
                same = same and held.launch == agent.launch and earlier.inputs["files"] == decided.inputs["files"]
            # A prompt is typed once at most, so its approval need not be spent.
            if same and (prompt or held.decision not in holds.answers):
                return held.decision in holds.answers
            ended = HoldEnded(decision=held.decision, outcome="used" if same else "lapsed")
            lab.ledger.append(ended, actor=COCKPIT, thread=agent.thread)
            if same:
                return True
        seq = record(lab, agent.thread, decided).seq
        reason = f"has {'a prompt' if prompt else 'an action'} that the Gate holds for your approval"
        for body in (
            ActionHeld(decision=seq, agent=agent.name, launch=agent.launch, action=action, prompt=prompt),
            calls.OperatorCalled(agent=agent.name, matter=_MATTER, reason=reason, decision=seq),
        ):
            lab.ledger.append(body, actor=COCKPIT, thread=agent.thread)
    return False


def prompt_digest(prompt: Prompt) -> str:
    return hashlib.sha256(f"{prompt.id} {prompt.text}".encode()).hexdigest()


def settle(lab: Lab, agent: Agent) -> None:
    """Stop calling the operator once nothing of this agent's is held."""
    if not held_for(lab, agent):
        with lab.ledger.transaction():
            if not held_for(lab, agent):
                calls.close(lab, agent.thread, agent.name, _MATTER)


def held_for(lab: Lab, agent: Agent) -> list[ActionHeld]:
    holds = lab.ledger.fold(Holds, agent.thread)
    unanswered = [
        held for held in holds.open.values() if held.agent == agent.name and held.decision not in holds.answers
    ]
    return [held for held in unanswered if _stands(lab, agent, held)]


def _stands(lab: Lab, agent: Agent, held: ActionHeld) -> bool:
    if decision_at(lab, held.decision) is None:
        return False
    if not held.prompt:
        return held.launch == agent.launch and not agent.stopped
    prompt = lab.ledger.fold(Prompts, agent.thread).all.get(held.prompt)
    return prompt is not None and prompt.waiting and prompt_digest(prompt) == held.action


def as_approval(lab: Lab, agent: Agent, held: ActionHeld) -> Approval:
    event, decided = lab.ledger.get(held.decision), decision_at(lab, held.decision)
    assert event and decided
    if held.prompt:
        text = f"The Gate holds this prompt for it:\n{lab.ledger.fold(Prompts, agent.thread).all[held.prompt].text}"
    else:
        action = Action(**decided.inputs["action"])
        text = f"The Gate holds this, in {action.cwd}:\n{action.summary}"
    advice = Advice(decided.verdict, tuple(decided.reasons), decided.mode, held.decision)
    request = Request(text, _CHOICES)
    return Approval(
        f"{agent.name}:G{held.decision}", agent.name, agent.thread, epoch_seconds(event.time), request, "", advice
    )


def answer(lab: Lab, agent: Agent, seq: int, wanted: str, actor: str) -> tuple[Approval, Choice]:
    with lab.ledger.transaction():
        held, decided = next((one for one in held_for(lab, agent) if one.decision == seq), None), decision_at(lab, seq)
        if held is None or decided is None:
            raise Refused(
                "APPROVAL_STALE", "The Gate no longer holds that. `cockpit approvals` lists what is waiting now."
            )
        approval = as_approval(lab, agent, held)
        choice = approvals.choose(approval, wanted, None)
        changed = [] if choice.refuses else permits.changed(decided.inputs.get("files", {}))
        outcome = (
            HoldEnded(decision=seq, outcome="lapsed")
            if changed
            else DecisionAnswered(decision=seq, granted=not choice.refuses)
        )
        lab.ledger.append(outcome, actor=actor, thread=agent.thread)
        if not held.prompt:
            if choice.refuses:
                news = "The operator refused this. Go on without it"
            elif changed:
                news = "Its files changed before the operator approved this. If you still need it, try it again"
            else:
                news = "The operator approved this, once. Run it again, exactly as before"
            queue.enqueue(
                lab, agent.thread, agent.name, f"{news}:\n{Action(**decided.inputs['action']).summary}", COCKPIT
            )
        elif choice.refuses:
            queue.cancel(lab, held.prompt, actor)
        settle(lab, agent)
    if changed:
        raise lapsed(agent, changed, "It has been told, and may ask again.")
    return approval, choice


def lapsed(agent: Agent, changed: list[str], fix: str) -> Refused:
    return Refused(
        "APPROVAL_LAPSED", f"{changed[0]} has changed since {agent.name} asked, so nothing was approved. {fix}"
    )
