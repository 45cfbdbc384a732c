"""Records what a CLI reports about a turn: that a prompt arrived, and what the reply was."""

from cockpit.agents.prompt_events import TurnEnded, TurnStarted
from cockpit.agents.prompts import NO_REPLY, Conversation, Prompt, Prompts
from cockpit.agents.roster import Agent
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.mail.letters import Letter
from cockpit.threads.receiving import Origin, receive
from panes.signals import Signal


def record_signal(lab: Lab, agent: Agent, signal: Signal, source: str, once: str) -> None:
    """`once` names the signal, so that taking it in again changes nothing."""
    if signal.kind in ("compacted", "cleared"):
        from cockpit.threads.memory import recovery

        recovery.note_loss(lab, agent, signal.kind, once)
    if signal.kind not in ("submitted", "finished", "failed"):
        return
    with lab.ledger.transaction():
        if lab.ledger.find(once):
            return
        prompts = lab.ledger.fold(Prompts, agent.thread)
        conversation = prompts.of(agent.name)
        if signal.kind == "submitted":
            _start(lab, agent, signal, _reported(prompts, agent, signal), once)
            return
        turn = signal.turn or (
            conversation.turn.turn if conversation.turn and conversation.turn_open else f"t{signal.time}"
        )
        prompt = prompts.all.get(conversation.prompt_of.get(turn, "")) or _unreported(conversation, turn)
        ended = TurnEnded(turn=turn, prompt=prompt.id if prompt else "")
        text = signal.text.encode(errors="replace").decode()
        if signal.kind == "finished" and text.strip():
            ended.message = receive(
                lab, agent.name, Letter(text, thread=agent.thread), Origin(source, None, turn, prompt)
            ).id
        else:
            ended.problem = " ".join(text.split())[:300] or NO_REPLY
        lab.ledger.append(ended, actor=agent.name, thread=agent.thread, once=once)


def record_or_give_up(lab: Lab, agent: Agent, signal: Signal, once: str) -> None:
    """For a transcript, which can't be moved to `rejected/`: an oversized reply stays there, and the turn says so."""
    try:
        record_signal(lab, agent, signal, "transcript", once)
    except CockpitError as error:
        if error.code != "TOO_LARGE":
            raise
        problem = f"its reply is over the limit of 4 MiB; it is in {signal.transcript}"
        answered = lab.ledger.fold(Prompts, agent.thread).of(agent.name).prompt_of.get(signal.turn, "")
        ended = TurnEnded(turn=signal.turn, prompt=answered, problem=problem)
        lab.ledger.append(ended, actor=agent.name, thread=agent.thread, once=once)


def unanswered(conversation: Conversation) -> Prompt | None:
    prompt = conversation.last_typed
    return prompt if prompt and prompt.status == "delivered" and not (prompt.ended or prompt.queued.raw) else None


def close_unanswered(lab: Lab, agent: Agent) -> None:
    """The agent has come to rest, and nothing reported the end of its turn."""
    with lab.ledger.transaction():
        if prompt := unanswered(lab.ledger.fold(Prompts, agent.thread).of(agent.name)):
            ended = TurnEnded(turn=prompt.turn or prompt.id, prompt=prompt.id, problem=NO_REPLY)
            lab.ledger.append(ended, actor=agent.name, thread=agent.thread)


def _start(lab: Lab, agent: Agent, signal: Signal, prompt: Prompt | None, once: str) -> None:
    started = TurnStarted(
        turn=signal.turn or f"t{signal.time}",
        prompt=prompt.id if prompt else "",
        session_id=signal.session_id,
        transcript=signal.transcript,
    )
    lab.ledger.append(started, actor=agent.name, thread=agent.thread, once=once)


def _reported(prompts: Prompts, agent: Agent, signal: Signal) -> Prompt | None:
    """Only a prompt that was typed to this agent counts; any other id is one that the text quotes."""
    named = (prompts.all.get(prompt_id) for prompt_id in signal.prompts)
    return next((one for one in named if one and one.queued.agent == agent.name and one.attempted_at), None)


def _unreported(conversation: Conversation, turn: str) -> Prompt | None:
    """A turn whose start was never reported answers the last prompt, if that has no answer yet."""
    prompt = conversation.last_typed
    started = conversation.turn is not None and conversation.turn.turn == turn
    return prompt if prompt and not started and not prompt.turn and not prompt.ended else None
