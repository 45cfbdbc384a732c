"""A thread's debates, as a fold: their turns, what was said in each, and the operator's questions."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cockpit.errors import CockpitError
from cockpit.instruments.debates import TITLES
from cockpit.instruments.speeches import Mark
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.threads.tribunal.docket import DebateClosed, DebateOpened, Part, Seat, Slot


class TurnOpened(Body):
    """Its `seq` names the turn. It is either `slot` of the schedule, or an extra turn for the operator's `question`."""

    KIND = "debate.turn_opened"
    id: str
    round: int
    seat: int
    stage: str
    prompt: str
    # Seconds since the epoch.
    deadline: float
    slot: int | None = None
    question: int | None = None


class Said(Part):
    """One marked line. `critique` is the one that an objection became, or that the line answers or concedes."""

    kind: str
    text: str
    critique: str = ""
    severity: str = ""

    @classmethod
    def of(cls, mark: Mark, **changes: str) -> "Said":
        return cls.model_validate({"kind": mark.kind, "text": mark.text, "severity": mark.severity} | changes)


class TurnSpoken(Body):
    """What `message` was taken to say."""

    KIND = "debate.turn_spoken"
    id: str
    turn: int
    message: int
    said: list[Said]


class TurnMissed(Body):
    KIND = "debate.turn_missed"
    id: str
    turn: int
    reason: str


class QuestionPut(Body):
    KIND = "debate.question_put"
    id: str
    seat: int
    text: str


@dataclass
class Turn:
    seq: int
    opened: TurnOpened
    seat: Seat
    spoken: TurnSpoken | None = None
    # Why the debate went on without it. It may still be spoken late.
    missed: str = ""

    @property
    def said(self) -> list[Said]:
        return self.spoken.said if self.spoken else []

    @property
    def status(self) -> str:
        return ("late" if self.missed else "spoken") if self.spoken else "missed" if self.missed else "waiting"


@dataclass
class Debate:
    seq: int
    time: str
    opened: DebateOpened
    turns: dict[int, Turn] = field(default_factory=dict)
    questions: dict[int, QuestionPut] = field(default_factory=dict)
    closed: DebateClosed | None = None

    @property
    def id(self) -> str:
        return self.opened.id

    @property
    def title(self) -> str:
        return TITLES.get(self.opened.format, "Debate")

    @property
    def status(self) -> str:
        return "running" if self.closed is None else "stopped" if self.closed.reason else "concluded"

    @property
    def floor(self) -> Turn | None:
        """The turn that is being waited for."""
        last = next(reversed(self.turns.values()), None)
        return last if last and last.status == "waiting" and not self.closed else None

    @property
    def slots_taken(self) -> int:
        return max((turn.opened.slot + 1 for turn in self.turns.values() if turn.opened.slot is not None), default=0)

    @property
    def unput(self) -> list[int]:
        put = {turn.opened.question for turn in self.turns.values()}
        return [seq for seq in self.questions if seq not in put]

    @property
    def to_come(self) -> list[Slot]:
        return [] if self.closed else self.opened.schedule[self.slots_taken :]

    @property
    def progress(self) -> str:
        if turn := self.floor:
            number = f"turn {self.slots_taken} of {len(self.opened.schedule)}"
            return f"{turn.seat.agent} has the floor, " + (
                number if turn.opened.question is None else "on your question"
            )
        return f"stopped: {self.closed.reason}" if self.closed and self.closed.reason else self.status

    def lines(self, *kinds: str) -> Iterator[tuple[Turn, Said]]:
        return ((turn, said) for turn in self.turns.values() for said in turn.said if said.kind in kinds)

    def rounds(self) -> dict[int, list[Turn]]:
        found: dict[int, list[Turn]] = {}
        for turn in self.turns.values():
            found.setdefault(turn.opened.round, []).append(turn)
        return found


class Debates(Fold):
    READS = (DebateOpened, DebateClosed, TurnOpened, TurnSpoken, TurnMissed, QuestionPut)

    def __init__(self) -> None:
        super().__init__()
        self.all: dict[str, Debate] = {}

    def apply(self, event: Event, body: Any) -> None:
        if isinstance(body, DebateOpened):
            self.all[body.id] = Debate(event.seq, event.time, body)
        elif (debate := self.all.get(body.id)) is None:
            return
        elif isinstance(body, DebateClosed):
            debate.closed = body
        elif isinstance(body, QuestionPut):
            debate.questions[event.seq] = body
        elif isinstance(body, TurnOpened):
            debate.turns[event.seq] = Turn(event.seq, body, debate.opened.seats[body.seat])
        elif turn := debate.turns.get(body.turn):
            if isinstance(body, TurnSpoken):
                turn.spoken = body
            else:
                turn.missed = body.reason

    def get(self, written: str | None) -> Debate:
        """By its id, or else the latest."""
        wanted = f"D{written.strip().upper().removeprefix('D')}" if written else next(reversed(self.all), "")
        if wanted in self.all:
            return self.all[wanted]
        fix = f"Use one of: {', '.join(self.all)}." if self.all else "Start one with `cockpit debate start H1`."
        raise CockpitError("UNKNOWN_DEBATE", f"This thread has no debate{f' {written!r}' if written else ''}. {fix}")


def debates(lab: Lab, thread: str) -> Debates:
    return lab.ledger.fold(Debates, thread)
