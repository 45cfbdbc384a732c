"""Records what a CLI reports about a turn: that a prompt arrived, and all that the agent said."""

from dataclasses import replace

from cockpit.agents import signals
from cockpit.agents.prompt_events import LimitMet, TurnEnded, TurnPaused, TurnStarted
from cockpit.agents.prompts import ASKS_FOR_DELTAS, NO_REPLY, Conversation, Prompt, Prompts
from cockpit.agents.roster import Agent
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.mail.letters import Letter
from cockpit.mail.messages import Message
from cockpit.threads.directory import state_of
from cockpit.threads.receiving import Origin, expect_deltas, receive
from panes.signals import Signal

# How long to wait at a usage limit whose reset the CLI does not give.
UNKNOWN_RESET_SECONDS = 900
_PROBLEM_CHARACTERS = 300


def record_signal(lab: Lab, agent: Agent, signal: Signal, source: str, once: str) -> None:
    """Enter a signal from a "hook" or a "transcript". `once` names it, so that entering it again changes nothing."""
    if signal.kind not in ("submitted", "finished", "failed", "compacted", "cleared"):
        return
    with lab.ledger.transaction():
        if lab.ledger.find(once):
            return
        prompts = lab.ledger.fold(Prompts, agent.thread)
        conversation, prompt = prompts.of(agent.name), _named(prompts, agent, signal)
        if source == "transcript":
            if not _is_news(prompts, conversation, prompt, signal):
                return
            signal = replace(signal, said=tuple(one for one in signal.said if one.time > conversation.heard_until))
        if signal.kind == "submitted":
            _start(lab, agent, signal, prompt, once)
        elif signal.kind in ("finished", "failed"):
            _end(lab, agent, signal, source, once)
        else:
            _note_loss(lab, agent, signal.kind, once)


def record_or_give_up(lab: Lab, agent: Agent, signal: Signal, once: str) -> None:
    """Enter a transcript's signal. An oversized reply can't be moved to `rejected/`, so its turn says where it is."""
    try:
        record_signal(lab, agent, signal, "transcript", once)
    except CockpitError as error:
        if error.code != "TOO_LARGE":
            raise
        problem = f"its reply is over the limit of 4 MiB; it is in {signal.transcript}"
        answered = lab.ledger.fold(Prompts, agent.thread).of(agent.name).prompt_of.get(signal.turn, "")
        ended = TurnEnded(turn=signal.turn, prompt=answered, problem=problem, at=signal.time)
        lab.ledger.append(ended, actor=agent.name, thread=agent.thread, once=once)


def unanswered(conversation: Conversation) -> Prompt | None:
    """Return the last prompt typed, if the agent has it and is not done with it."""
    prompt = conversation.last_typed
    return prompt if prompt and prompt.status == "delivered" and not (prompt.ended or prompt.queued.raw) else None


def close_unanswered(lab: Lab, agent: Agent) -> None:
    """End the turn of an agent that has come to rest, when nothing reported its end and it waits for nothing."""

    def overdue() -> Prompt | None:
        conversation = lab.ledger.fold(Prompts, agent.thread).of(agent.name)
        prompt = unanswered(conversation)
        return prompt if prompt and not _is_waiting(conversation, prompt) else None

    if not overdue():
        return
    with lab.ledger.transaction():
        prompt, stop = overdue(), signals.latest(lab, agent)
        if prompt and stop and stop.said and stop.turn == prompt.turn:
            # The hook was set aside for the transcript, which has not shown this turn.
            record_signal(lab, agent, stop, "hook", f"stop:{agent.name}:{stop.turn}:{stop.time}")
        elif prompt:
            ended = TurnEnded(turn=prompt.turn or prompt.id, prompt=prompt.id, problem=NO_REPLY, at=0)
            lab.ledger.append(ended, actor=agent.name, thread=agent.thread)


def close_paused(lab: Lab, agent: Agent, turn: str) -> None:
    """End a turn without waiting any longer for its background tasks."""
    with lab.ledger.transaction():
        prompts = lab.ledger.fold(Prompts, agent.thread)
        if paused := prompts.of(agent.name).paused.get(turn):
            problem = _settle_wordless(lab, agent, turn, prompts.all.get(paused.prompt))
            ended = TurnEnded(turn=turn, prompt=paused.prompt, problem=problem, at=0)
            lab.ledger.append(ended, actor=agent.name, thread=agent.thread)


def gave_deltas(lab: Lab, agent: Agent, turn: str) -> bool:
    return any(turn in one.digests.get(agent.name, {}) for one in state_of(lab, agent.thread).rounds[-2:])


def _is_news(prompts: Prompts, conversation: Conversation, named: Prompt | None, signal: Signal) -> bool:
    """Tell whether a transcript's signal has yet to be entered.

    A transcript may be read again from its start, and may hold turns that a hook has reported or that came
    before the agent did.
    """
    if signal.kind == "submitted" and named:
        is_first_try = named.repeated and signal.time < (named.attempted_at or 0) - 1
        if is_first_try or named.turn == signal.turn:
            return False
        if not named.turn:
            return True
    if signal.time < conversation.heard_until:
        return False
    if signal.kind not in ("finished", "failed") or _open_turn(conversation) == signal.turn:
        return True
    if signal.kind == "failed" and signal.turn in conversation.paused:
        return True
    prompt = prompts.all.get(conversation.prompt_of.get(signal.turn, ""))
    is_owed = prompt is not None and not (prompt.ended or _is_waiting(conversation, prompt))
    return is_owed or any(one.time > conversation.heard_until for one in signal.said)


def _is_waiting(conversation: Conversation, prompt: Prompt) -> bool:
    return prompt.turn in conversation.paused or prompt.id in conversation.deferred


def _start(lab: Lab, agent: Agent, signal: Signal, prompt: Prompt | None, once: str) -> None:
    conversation = lab.ledger.fold(Prompts, agent.thread).of(agent.name)
    turn, prompt_id, last = signal.turn or f"t{signal.time}", prompt.id if prompt else "", conversation.turn
    if signal.resumes:
        # A hook gives the later part an id of its own.
        turn = turn if turn in conversation.prompt_of else next(reversed(conversation.paused), turn)
        prompt_id = conversation.prompt_of.get(turn, "")
    elif not prompt and conversation.deferred:
        # The operator has told it by hand to go on, so the prompt that met the limit must not come again.
        prompt_id = conversation.deferred[-1]
    sessions = {last.session_id, signal.session_id} if last else set()
    if len(sessions) == 2 and "" not in sessions and conversation.turn_time >= agent.launched_at:
        _note_loss(lab, agent, "cleared", f"{once}:cleared")
    started = TurnStarted(
        turn=turn,
        prompt=prompt_id,
        session_id=signal.session_id,
        transcript=signal.transcript,
        at=signal.time,
        resumed=signal.resumes,
    )
    lab.ledger.append(started, actor=agent.name, thread=agent.thread, once=once)


def _end(lab: Lab, agent: Agent, signal: Signal, source: str, once: str) -> None:
    prompts = lab.ledger.fold(Prompts, agent.thread)
    conversation = prompts.of(agent.name)
    resumed = bool(conversation.turn and conversation.turn.resumed and conversation.turn_open)
    turn = "" if source == "hook" and resumed else signal.turn
    turn = turn or _open_turn(conversation) or f"t{signal.time}"
    prompt = prompts.all.get(conversation.prompt_of.get(turn, "")) or _unreported(conversation, turn)
    prompt_id, failed = prompt.id if prompt else "", signal.kind == "failed"
    owes_nothing = resumed and _has_answered(lab, agent, turn, prompt)
    may_repeat = bool(prompt and not prompt.ended)
    message, problem = None, " ".join(_plain(signal.text).split())[:_PROBLEM_CHARACTERS]
    # A CLI that retries a broken answer may keep both tries.
    if words := "\n\n".join(dict.fromkeys(_plain(one.text) for one in signal.said if one.text.strip())):
        origin = Origin(source, None, turn, prompt, partial=failed or signal.waits or owes_nothing)
        message = receive(lab, agent.name, Letter(words, thread=agent.thread), origin).id
    if signal.waits:
        paused = TurnPaused(turn=turn, prompt=prompt_id, message=message, at=signal.time)
        lab.ledger.append(paused, actor=agent.name, thread=agent.thread, once=once)
        return
    if failed:
        problem = problem or NO_REPLY
    elif message is None:
        problem = _settle_wordless(lab, agent, turn, prompt) if resumed else NO_REPLY
    ended = TurnEnded(turn=turn, prompt=prompt_id, message=message, problem=problem, at=signal.time)
    lab.ledger.append(ended, actor=agent.name, thread=agent.thread, once=once)
    if signal.reset is not None:
        # Deltas that came before the limit would come twice.
        again = prompt_id if may_repeat and not gave_deltas(lab, agent, turn) else ""
        # A reset that has passed to no effect is no better than none, and would be tried again without a pause.
        is_known = signal.reset > (signal.time if prompt and prompt.repeated else 0)
        met = LimitMet(prompt=again, until=signal.reset if is_known else signal.time + UNKNOWN_RESET_SECONDS)
        lab.ledger.append(met, actor=agent.name, thread=agent.thread)


def _has_answered(lab: Lab, agent: Agent, turn: str, prompt: Prompt | None) -> bool:
    """Tell whether a turn that paused has no deltas left to give."""
    if prompt is None or prompt.ended or prompt.queued.purpose not in ASKS_FOR_DELTAS:
        return True
    current = state_of(lab, agent.thread).round
    passed = agent.name in current.answered and prompt.queued.purpose in ("kickoff", "round")
    return passed or gave_deltas(lab, agent, turn)


def _settle_wordless(lab: Lab, agent: Agent, turn: str, prompt: Prompt | None) -> str:
    """Let what a turn said before its pause stand as its reply. Return the problem, if it said nothing."""
    last = lab.ledger.fold(Prompts, agent.thread).of(agent.name).last_reply
    if prompt is None or prompt.ended:
        return ""
    if not last or last[0] != turn:
        # A later prompt's reply may have taken its place.
        return "" if last and last[1] > prompt.sources[0] else NO_REPLY
    is_mending = agent.name in state_of(lab, agent.thread).round.trouble and prompt.queued.purpose != "repair"
    event = lab.ledger.get(last[1])
    if event and not (event.redacted or is_mending or _has_answered(lab, agent, turn, prompt)):
        expect_deltas(lab, agent, Message.of(event), prompt)
    return ""


def _note_loss(lab: Lab, agent: Agent, how: str, once: str) -> None:
    from cockpit.threads.memory import recovery

    recovery.note_loss(lab, agent, how, once)


def _plain(text: str) -> str:
    return text.encode(errors="replace").decode()


def _open_turn(conversation: Conversation) -> str | None:
    return conversation.turn.turn if conversation.turn and conversation.turn_open else None


def _named(prompts: Prompts, agent: Agent, signal: Signal) -> Prompt | None:
    """Return the prompt that a signal reports. Only one that was typed to this agent counts, not one that is quoted."""
    named = (prompts.all.get(prompt_id) for prompt_id in signal.prompts)
    return next((one for one in named if one and one.queued.agent == agent.name and one.attempted_at), None)


def _unreported(conversation: Conversation, turn: str) -> Prompt | None:
    """Return the last prompt, if it has no answer yet and this turn's start was never reported."""
    prompt = conversation.last_typed
    started = conversation.turn is not None and conversation.turn.turn == turn
    return prompt if prompt and not started and not prompt.turn and not prompt.ended else None
