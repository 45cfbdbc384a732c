"""What the operator does in the chair: opens a debate or a tribunal, puts questions, skips a turn, stops."""

import time
from collections.abc import Sequence

from cockpit.agents import queue, supervision
from cockpit.errors import CockpitError, Refused
from cockpit.instruments import debates as formats
from cockpit.instruments.personas import PERSONAS, Persona
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_operator
from cockpit.protocol.schema import snake
from cockpit.threads import roles
from cockpit.threads.directory import open_state
from cockpit.threads.intake import take_in
from cockpit.threads.method.subjects import check_shareable, live_item
from cockpit.threads.tribunal import docket, seating, turns
from cockpit.threads.tribunal.docket import DebateOpened, Seat, Slot
from cockpit.threads.tribunal.record import Debate, QuestionPut, debates

DEADLINE_SECONDS = 600
_LONGEST_QUESTION = 10_000
_LOOK_SECONDS = 0.1


def start(
    lab: Lab,
    thread: str,
    actor: str,
    item_id: str,
    format_name: str,
    *,
    named: Sequence[str | None] = (),
    rounds: int = formats.ROUNDS,
    deadline: float | None = None,
) -> Debate:
    """`named` is who speaks for it, who against, and who judges. The rest are seated by role."""
    if (chosen := formats.format_named(format_name)) is None:
        raise CockpitError("UNKNOWN_FORMAT", f"{format_name!r} is no format. Use one of: {', '.join(formats.FORMATS)}.")
    if not chosen.fewest_rounds <= rounds <= formats.MOST_ROUNDS:
        limits = f"{chosen.fewest_rounds} to {formats.MOST_ROUNDS}"
        raise CockpitError("BAD_ROUNDS", f"This format takes {limits} rounds, not {rounds}. Give one of those.")
    supporter, opponent, judge = (*named, None, None, None)[:3]
    sides = (opponent, supporter) if chosen.name == "socratic" else (supporter, opponent)
    seats = seating.for_debate(lab, thread, chosen, (*sides, judge))
    plan = formats.schedule(chosen, rounds, [seat.position for seat in seats])
    return _open(lab, thread, actor, item_id, chosen.name, seats, plan, deadline)


def convene(lab: Lab, thread: str, actor: str, item_id: str, *, deadline: float | None = None) -> Debate:
    """The three examiners speak in turn, and Synthesis sums up."""
    seats = seating.for_personas(lab, thread, list(PERSONAS.values()))
    return _open(lab, thread, actor, item_id, "tribunal", seats, _examinations(seats), deadline)


def call(
    lab: Lab, thread: str, actor: str, role: str, item_id: str, *, to: str | None = None, deadline: float | None = None
) -> Debate:
    """One persona, for one turn."""
    seats = seating.for_personas(lab, thread, [persona_named(role)], to)
    return _open(lab, thread, actor, item_id, "hearing", seats, _examinations(seats), deadline)


def persona_named(written: str) -> Persona:
    if persona := PERSONAS.get(roles.role_named(written) or ""):
        return persona
    raise CockpitError("UNKNOWN_PERSONA", f"{written!r} is not a persona. Use one of: {', '.join(PERSONAS)}.")


def ask(lab: Lab, thread: str, actor: str, text: str, to: str | None = None) -> Seat:
    """The question gets a turn of its own after the present one. With nobody named, it is for the present speaker."""
    queue.check_text(text)
    if len(text) > _LONGEST_QUESTION:
        raise CockpitError("TOO_LARGE", f"The question is over the limit of {_LONGEST_QUESTION:,} characters. Cut it.")
    with lab.ledger.transaction():
        debate = _running(lab, thread, actor)
        seat = _seat_of(debate, to) if to else debate.floor.opened.seat if debate.floor else 0
        lab.ledger.append(QuestionPut(id=debate.id, seat=seat, text=text.strip()), actor=actor, thread=thread)
    return debate.opened.seats[seat]


def skip(lab: Lab, thread: str, actor: str) -> Debate:
    with lab.ledger.transaction():
        debate = _running(lab, thread, actor)
        if turn := debate.floor:
            turns.miss(lab, thread, debate, turn, actor, "the operator skipped it")
        turns.move_on(lab, thread, debate.id)
    return debates(lab, thread).all[debate.id]


def stop(lab: Lab, thread: str, actor: str, reason: str = "") -> Debate:
    with lab.ledger.transaction():
        debate = _running(lab, thread, actor)
        turns.close(lab, thread, debate, actor, reason.strip() or "the operator ended it")
    return debates(lab, thread).all[debate.id]


def await_end(lab: Lab, thread: str, debate_id: str, seconds: float) -> Debate:
    until = time.monotonic() + seconds
    while not (debate := debates(lab, thread).all[debate_id]).closed and time.monotonic() < until:
        time.sleep(_LOOK_SECONDS)
        take_in(lab)
    return debate


def _examinations(seats: Sequence[Seat]) -> list[tuple[int, int, str]]:
    closing = 1 + (len(seats) > 1)
    return [
        (closing, place, "synthesis") if seat.position == formats.JUDGE else (1, place, "examination")
        for place, seat in enumerate(seats)
    ]


def _open(
    lab: Lab,
    thread: str,
    actor: str,
    item_id: str,
    format_name: str,
    seats: list[Seat],
    plan: Sequence[tuple[int, int, str]],
    deadline: float | None,
) -> Debate:
    check_operator(actor, "open a debate")
    if deadline is not None and deadline <= 0:
        raise CockpitError("BAD_DEADLINE", "A turn needs some time. Give a deadline such as 90s or 5m.")
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        check_shareable(state)
        docket.check_none_running(lab, thread)
        opened = DebateOpened(
            id=f"D{max((int(known[1:]) for known in debates(lab, thread).all), default=0) + 1}",
            format=format_name,
            item=live_item(state, item_id).id,
            seats=seats,
            schedule=[Slot(round=number, seat=seat, stage=stage) for number, seat, stage in plan],
            deadline_seconds=deadline or state.policy.deadline_seconds or DEADLINE_SECONDS,
        )
        lab.ledger.append(opened, actor=actor, thread=thread)
        turns.open_next(lab, state, debates(lab, thread).all[opened.id])
    supervision.ensure_running(lab)
    return debates(lab, thread).all[opened.id]


def _running(lab: Lab, thread: str, actor: str) -> Debate:
    check_operator(actor, "chair a debate")
    if (debate_id := docket.running(lab).get(thread)) is None:
        raise Refused("NO_DEBATE", f"No debate is running in {thread}. Start one with `cockpit debate start`.")
    return debates(lab, thread).all[debate_id]


def _seat_of(debate: Debate, written: str) -> int:
    seats, role = debate.opened.seats, roles.role_named(written)
    for place, seat in enumerate(seats):
        if snake(written) in (snake(seat.agent), seat.position) or role == seat.persona:
            return place
    known = ", ".join(f"{seat.agent} ({seat.persona or seat.position})" for seat in seats)
    raise CockpitError("UNKNOWN_AGENT", f"{written!r} has no seat in {debate.id}. Use one of: {known}.")
