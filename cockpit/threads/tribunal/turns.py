"""Passes the floor. The round engine calls this whenever mail has been taken in, and on its timer."""

import time

from cockpit.agents import queue
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Agent, Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.threads import compose, sending
from cockpit.threads.directory import state_of
from cockpit.threads.state import ThreadState
from cockpit.threads.tribunal import briefing, hearing
from cockpit.threads.tribunal.docket import DebateClosed, Slot
from cockpit.threads.tribunal.record import Debate, Turn, TurnMissed, TurnOpened, debates

_TOO_LATE = "its deadline passed"


def move_on(lab: Lab, thread: str, debate_id: str) -> None:
    """It looks before it takes the write lock, since nearly every pass finds nothing to do."""
    while _is_due(lab, state_of(lab, thread), debates(lab, thread).all[debate_id]):
        with lab.ledger.transaction():
            state, debate = state_of(lab, thread), debates(lab, thread).all[debate_id]
            if _is_due(lab, state, debate):
                _step(lab, state, debate)


def _is_due(lab: Lab, state: ThreadState, debate: Debate) -> bool:
    if debate.closed:
        return False
    turn = debate.floor
    return bool(
        turn is None or _moot(state, debate) or _lapse(lab, state, turn) or hearing.next_speech(lab, state, debate)
    )


def _step(lab: Lab, state: ThreadState, debate: Debate) -> None:
    thread = state.id
    if not state.closed and (speech := hearing.next_speech(lab, state, debate)):
        hearing.enter(lab, thread, debate, *speech)
    elif reason := _moot(state, debate) or _silence(debate):
        close(lab, thread, debate, COCKPIT, reason)
    elif turn := debate.floor:
        miss(lab, thread, debate, turn, COCKPIT, _lapse(lab, state, turn))
    else:
        try:
            open_next(lab, state, debate)
        except CockpitError as error:
            if error.code not in compose.FAULTS_OF_A_PROMPT:
                raise
            # Every command passes through here, so this must stop the debate and nothing else.
            close(lab, thread, debate, COCKPIT, f"the next prompt can't be written. {str(error).rstrip('.')}")


def open_next(lab: Lab, state: ThreadState, debate: Debate) -> None:
    """The operator's questions come before the schedule."""
    question = next(iter(debate.unput), None)
    if question is not None:
        number = max((turn.opened.round for turn in debate.turns.values()), default=1)
        slot = Slot(round=number, seat=debate.questions[question].seat, stage="question")
    elif debate.to_come:
        slot = debate.to_come[0]
    else:
        close(lab, state.id, debate, COCKPIT, "" if _anyone_spoke(debate) else "nobody spoke")
        return
    prompt = ""
    if agent := _seated(lab, state, debate.opened.seats[slot.seat].agent):
        asked = debate.questions[question].text if question is not None else ""
        text = briefing.prompt_for(lab, state, debate, slot, agent, asked)
        subject = f"TRIBUNAL[{debate.id}]: round {slot.round}, {debate.opened.item} [{state.id}]"
        prompt = sending.prompt(
            lab, state.id, agent, text, COCKPIT, subject=subject, purpose="debate", round=state.round.number
        )
    opened = TurnOpened(
        id=debate.id,
        **slot.model_dump(),
        prompt=prompt,
        deadline=time.time() + debate.opened.deadline_seconds,
        slot=debate.slots_taken if question is None else None,
        question=question,
    )
    lab.ledger.append(opened, actor=COCKPIT, thread=state.id)


def miss(lab: Lab, thread: str, debate: Debate, turn: Turn, actor: str, reason: str) -> None:
    """A prompt that was never typed is taken back, so that nobody is asked to speak out of turn."""
    prompt = lab.ledger.fold(Prompts, thread).all.get(turn.opened.prompt)
    if prompt and prompt.waiting:
        queue.give_receipt(lab, thread, prompt.id, "failed", f"{debate.id} went on without it")
    lab.ledger.append(TurnMissed(id=debate.id, turn=turn.seq, reason=reason), actor=actor, thread=thread)


def close(lab: Lab, thread: str, debate: Debate, actor: str, reason: str) -> None:
    if turn := debate.floor:
        miss(lab, thread, debate, turn, actor, "the debate was stopped")
    lab.ledger.append(DebateClosed(id=debate.id, reason=reason), actor=actor, thread=thread)


def _seated(lab: Lab, state: ThreadState, name: str) -> Agent | None:
    agent = lab.ledger.fold(Roster).find(name)
    return agent if agent and state.id in agent.roles else None


def _lapse(lab: Lab, state: ThreadState, turn: Turn) -> str:
    if _seated(lab, state, turn.seat.agent) is None:
        return "its speaker has left the thread"
    return _TOO_LATE if time.time() >= turn.opened.deadline else ""


def _moot(state: ThreadState, debate: Debate) -> str:
    item = state.artifact.items.get(debate.opened.item)
    if state.closed:
        return "the thread was closed"
    return f"{debate.opened.item} was {'killed' if item else 'taken out'}" if item is None or item.killed else ""


def _silence(debate: Debate) -> str:
    """Two speakers in a row ran out of time. The rest would only wait out their deadlines too."""
    last = list(debate.turns.values())[-2:]
    is_silent = len(last) == 2 and all(turn.status == "missed" and turn.missed == _TOO_LATE for turn in last)
    return "two turns in a row passed their deadlines" if is_silent and debate.to_come else ""


def _anyone_spoke(debate: Debate) -> bool:
    return any(turn.spoken for turn in debate.turns.values())
