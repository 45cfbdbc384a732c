"""Rounds: when one is complete, revealing a blind one, and opening the next, by hand or unattended."""

import time
from collections.abc import Iterable

from cockpit.agents import supervision
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Agent, Roster
from cockpit.errors import CockpitError, Refused, RoundBlind
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.mail import messages
from cockpit.protocol.phrases import counted
from cockpit.protocol.status import convergence
from cockpit.threads.directory import Directory, open_state, state_of
from cockpit.threads.editing import interventions
from cockpit.threads.events import PolicySet, RoundPolicy, RoundRevealed, RoundsStopped
from cockpit.threads.mail import filing
from cockpit.threads.opening import open_round
from cockpit.threads.state import ThreadState
from cockpit.threads.team import leading
from cockpit.threads.tribunal import docket


def members(lab: Lab, thread: str) -> list[Agent]:
    """The agents that a round asks: those with a role."""
    return [agent for agent in lab.ledger.fold(Roster).on(thread) if agent.roles[thread]]


def answered(lab: Lab, state: ThreadState) -> set[str]:
    """The members who have answered. A stranger who claims a role answers for it."""
    claimed = {role for name, role in state.strangers.items() if name in state.round.answered}
    return {a.name for a in members(lab, state.id) if a.name in state.round.answered or a.roles[state.id] in claimed}


def asked(lab: Lab, state: ThreadState) -> list[Agent]:
    """Return the members that the current round asks."""
    return [one for one in members(lab, state.id) if not state.round.only or one.name in state.round.only]


def waiting_for(lab: Lab, state: ThreadState) -> list[str]:
    """The members who have not answered, have answered only in part, or are mending a rejected delta."""
    done = answered(lab, state) - {name for name, trouble in state.round.trouble.items() if trouble == "repairing"}
    return [one.name for one in asked(lab, state) if one.name not in done or _is_midway(lab, state, one)]


def _is_midway(lab: Lab, state: ThreadState, agent: Agent) -> bool:
    """It has sent deltas in a turn that is still going, so more may follow."""
    if agent.stopped or not agent.spec.pane or not (turns := state.round.digests.get(agent.name)):
        return False
    prompt = lab.ledger.fold(Prompts, state.id).of(agent.name).last_typed
    return prompt is not None and bool(prompt.turn) and prompt.turn in turns and not prompt.ended


def is_stuck(lab: Lab, state: ThreadState) -> bool:
    """The round has no deadline, and waits only for members who have used up their repairs."""
    troubles = {state.round.trouble.get(name) for name in waiting_for(lab, state)}
    return not state.asking and state.round.deadline is None and troubles == {"given up"}


def is_done(lab: Lab, state: ThreadState) -> bool:
    """Nothing more will happen without the operator."""
    if state.asking or state.id in docket.running(lab) or (state.asked and state.id in supervision.open_work(lab)):
        return False
    if state.closed or state.round.stopped or state.inquiry_round == state.round.number:
        return True
    return state.policy.max_rounds is None and (not waiting_for(lab, state) or _overdue(state))


def advance(lab: Lab, thread: str, actor: str, *, note: str = "", force: str = "") -> int:
    """Open the next round and prompt every member. `force` is the reason for cutting a blind round short."""
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        if state.asking:
            fix = "Wait for its answer, or stop it with `cockpit session stop`."
            raise Refused("ASK_RUNNING", f"`cockpit ask` is running the rounds of {thread}. {fix}")
        docket.check_none_running(lab, thread)
        if state.round.sealed and (waiting := waiting_for(lab, state)) and not _overdue(state):
            if not force:
                cause = f"Round {state.round.number} is blind, and {', '.join(waiting)} would see the rivals' answers."
                raise Refused("ROUND_BLIND", f"{cause} Wait, or give a reason to go on, with --reason.")
            interventions.record(lab, thread, actor, "decision_override", force, target=f"round {state.round.number}")
        if state.round.sealed:
            reveal(lab, state, "the next round was opened")
        number, nudge = state.round.number + 1, ""
        if lab.usable_settings.reflexes.pulse != "off":
            from cockpit.threads.reflexes import pulsing

            nudge = pulsing.between_rounds(lab, state, members(lab, thread))
        open_round(lab, thread, number, actor)
        for agent in members(lab, thread):
            prompt_for_round(lab, thread, agent, actor, note, nudge)
    return number


def prompt_for_round(lab: Lab, thread: str, agent: Agent, actor: str, note: str = "", nudge: str = "") -> None:
    from cockpit.threads import compose, sending

    state, conversation = state_of(lab, thread), lab.ledger.fold(Prompts, thread).of(agent.name)
    to = sending.addressee(lab, agent, thread)
    # An inquiry's prompts don't teach the rest of the method.
    since = state.rounds[state.inquiry_round].seq if state.inquiry_round else -1
    briefed = any(one.queued.purpose in ("kickoff", "brief") and one.sources[0] > since for one in conversation.sent)
    text = compose.next_round(lab, state, to, note) if briefed else compose.brief(lab, state, to, wants_answer=True)
    text += nudge and f"\n{nudge}\n"
    subject = f"ROUND {state.round.number}: [{thread}]"
    purpose = "round" if briefed else "kickoff"
    sending.prompt(lab, thread, agent, text, actor, subject=subject, purpose=purpose, round=state.round.number)


def set_policy(lab: Lab, thread: str, actor: str, **changes: object) -> RoundPolicy:
    """Blindness and the deadline hold from the next round; the limit holds at once."""
    with lab.ledger.transaction():
        policy = RoundPolicy.model_validate(open_state(lab, thread).policy.model_dump() | changes)
        lab.ledger.append(PolicySet(policy=policy), actor=actor, thread=thread)
    return policy


def move_on(lab: Lab) -> None:
    """Do whatever the debates and the rounds of any thread are due to do, unless another host leads it."""
    for thread, debate in docket.running(lab).items():
        from cockpit.threads.tribunal import turns

        if leading.leads(lab, thread):
            turns.move_on(lab, thread, debate)
    directory = lab.ledger.fold(Directory)
    for thread in directory.open():
        if directory.threads[thread].managed and _due(lab, state_of(lab, thread)) and leading.leads(lab, thread):
            try:
                _finish_if_due(lab, thread)
            except CockpitError as error:
                from cockpit.threads import compose

                if error.code not in compose.FAULTS_OF_A_PROMPT:
                    raise
                # Every command passes through here, so this must stop the rounds and nothing else.
                stopped = RoundsStopped(reason=f"the next round's prompts can't be written. {str(error).rstrip('.')}")
                lab.ledger.append(stopped, actor=COCKPIT, thread=thread)
                _finish_if_due(lab, thread)


def _finish_if_due(lab: Lab, thread: str) -> None:
    with lab.ledger.transaction():
        if why := _due(lab, state := state_of(lab, thread)):
            _finish(lab, state, why)


def _due(lab: Lab, state: ThreadState) -> str:
    """Why the round is over, if that calls for any action."""
    unattended = state.policy.max_rounds is not None and not state.round.stopped
    if state.closed or state.asking or not (state.round.sealed or unattended) or not members(lab, state.id):
        return ""
    if state.id in docket.running(lab):  # the next round waits, and is then shown the debate's critiques
        return ""
    if not waiting_for(lab, state):
        return "everyone answered"
    return "the deadline passed" if _overdue(state) else ""


def _overdue(state: ThreadState) -> bool:
    return state.round.deadline is not None and time.time() >= state.round.deadline


def _finish(lab: Lab, state: ThreadState, why: str) -> None:
    if state.round.sealed:
        reveal(lab, state, why)
    number, limit = state.round.number, state.policy.max_rounds
    if limit is None or state.round.stopped:
        return
    if not answered(lab, state):
        reason = f"nobody answered round {number} before its deadline"
    # A replay plays as many rounds as its original, whose operator may have gone on.
    elif not state.opened.replay_of and (converged := convergence(state.artifact, number)):
        reason = f"converged: {converged}"
    elif number >= limit:
        reason = f"reached the limit of {counted(limit, 'round')}"
    else:
        advance(lab, state.id, COCKPIT)
        return
    lab.ledger.append(RoundsStopped(reason=reason), actor=COCKPIT, thread=state.id)


def reveal(lab: Lab, state: ThreadState, why: str) -> None:
    # The inboxes come first: writing them again is harmless, and a kill in between must not strand them.
    for message in messages.in_thread(lab, state.id, after=state.round.seq):
        if message.sent.withheld:
            filing.deliver(lab, message, message.sent.recipients)
    lab.ledger.append(RoundRevealed(reason=why), actor=COCKPIT, thread=state.id)


def check_may_look(lab: Lab, thread: str, reader: str) -> None:
    """A member's own commands must not show it the rivals' answers during a blind round."""
    state = state_of(lab, thread)
    if state.round.sealed and any(agent.name == reader for agent in members(lab, thread)):
        raise RoundBlind(f"Round {state.round.number} is blind, and this would show the others' answers.")


def check_may_survey(lab: Lab, reader: str, threads: Iterable[str] | None = None) -> None:
    """What spans several threads would show a blind round's answers too."""
    if reader != OPERATOR:
        for thread in lab.ledger.fold(Directory).open() if threads is None else threads:
            check_may_look(lab, thread, reader)
