"""Research programs: threads grouped under one goal."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from cockpit.errors import CockpitError, Refused
from cockpit.instruments.portfolio import Concern, Happening, Portfolio, portfolio
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_operator, spelled
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.threads.directory import Directory, choose, state_of
from cockpit.threads.judging.scoring import scorecard

STATUSES = ("active", "paused", "completed", "abandoned")
# By verb: the statuses that it leaves, and the one that it enters.
MOVES = {
    "pause": (("active",), "paused"),
    "resume": (("paused",), "active"),
    "complete": (("active", "paused"), "completed"),
    "abandon": (("active", "paused"), "abandoned"),
}


class ProgramCreated(Body):
    KIND = "program.created"
    id: str
    name: str
    description: str = ""


class ProgramMoved(Body):
    """`note` is the reason, or a completed program's summary."""

    KIND = "program.moved"
    id: str
    status: str
    note: str = ""


class ProgramThreadSet(Body):
    KIND = "program.thread_set"
    id: str
    thread: str
    member: bool


@dataclass
class Program:
    id: str
    name: str
    description: str
    status: str = "active"
    note: str = ""
    threads: list[str] = field(default_factory=list)
    history: list[Happening] = field(default_factory=list)

    @property
    def moves(self) -> list[str]:
        return [verb for verb, (sources, _) in MOVES.items() if self.status in sources]

    def to_json(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("id", "name", "description", "status", "note")}
        times = {"created_at": self.history[0].time, "updated_at": self.history[-1].time}
        return own | {"sessions": self.threads, **times, "legal_moves": self.moves}


class Programs(Fold):
    READS = (ProgramCreated, ProgramMoved, ProgramThreadSet)

    def __init__(self) -> None:
        super().__init__()
        self.all: dict[str, Program] = {}

    def apply(self, event: Event, body: ProgramCreated | ProgramMoved | ProgramThreadSet) -> None:
        if isinstance(body, ProgramCreated):
            program = self.all[body.id] = Program(body.id, body.name, body.description)
            what, thread, text = "program_created", "", body.name
        elif body.id not in self.all:
            return
        elif isinstance(body, ProgramMoved):
            program = self.all[body.id]
            program.status, program.note = body.status, body.note
            what, thread, text = f"program_{'resumed' if body.status == 'active' else body.status}", "", body.note
        else:
            program = self.all[body.id]
            program.threads = [one for one in program.threads if one != body.thread] + [body.thread] * body.member
            what, thread, text = f"session_{'added' if body.member else 'removed'}", body.thread, ""
        program.history.append(Happening(event.seq, event.time, what, thread, "", text))

    def get(self, written: str) -> Program:
        if found := spelled(written.strip(), self.all):
            return self.all[found]
        fix = f"Use one of: {', '.join(list(self.all)[-12:])}." if self.all else "Make one: `cockpit program create`."
        raise CockpitError("UNKNOWN_PROGRAM", f"There is no program {written!r}. {fix}")


def programs(lab: Lab) -> Programs:
    return lab.ledger.fold(Programs)


def create(lab: Lab, actor: str, name: str, description: str = "") -> Program:
    check_operator(actor, "start a program")
    if not (name := " ".join(name.split())):
        raise CockpitError("USAGE", "A program needs a name. Give it some text.")
    words = re.findall(r"[A-Z0-9]+", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().upper())
    slug = "-".join([word[:12] for word in words if word not in ("A", "AN", "THE", "OF", "IN")][:2]) or "PROGRAM"
    with lab.ledger.transaction():
        new_id = next(one for n in count(1) if (one := f"RP-{slug}-{n:03d}") not in programs(lab).all)
        lab.ledger.append(ProgramCreated(id=new_id, name=name, description=description.strip()), actor=actor)
    return programs(lab).get(new_id)


def move(lab: Lab, actor: str, written: str, verb: str, note: str = "") -> Program:
    check_operator(actor, f"{verb} a program")
    if verb != "resume" and not note.strip():
        raise CockpitError("USAGE", f"To {verb} a program, give its {'summary' if verb == 'complete' else 'reason'}.")
    with lab.ledger.transaction():
        program = programs(lab).get(written)
        if verb not in program.moves:
            fix = f"The legal moves are: {', '.join(program.moves)}." if program.moves else "That is final."
            raise Refused("ILLEGAL_MOVE", f"{program.id} is {program.status}, so it can't {verb}. {fix}")
        lab.ledger.append(ProgramMoved(id=program.id, status=MOVES[verb][1], note=note.strip()), actor=actor)
    return programs(lab).get(written)


def set_member(lab: Lab, actor: str, written: str, thread: str | None, *, member: bool) -> Program:
    """A thread may serve several programs."""
    check_operator(actor, "change a program's threads")
    with lab.ledger.transaction():
        program, thread = programs(lab).get(written), choose(lab, thread)
        if not program.moves:
            raise Refused("PROGRAM_ENDED", f"{program.id} is {program.status}, which is final. Create a new program.")
        if (thread in program.threads) == member:
            where = f"is {'already' if member else 'not'} in {program.id}"
            raise Refused("NO_CHANGE", f"{thread} {where}. `cockpit program show {program.id}` lists its threads.")
        lab.ledger.append(ProgramThreadSet(id=program.id, thread=thread, member=member), actor=actor)
    return programs(lab).get(written)


@dataclass(frozen=True)
class Dashboard:
    program: Program
    threads: list[dict[str, Any]]
    sums: Portfolio

    def to_json(self) -> dict[str, Any]:
        return self.program.to_json() | {"threads": self.threads} | self.sums.to_json()


def dashboard(lab: Lab, program: Program) -> Dashboard:
    known = lab.ledger.fold(Directory).threads
    states = {thread: state_of(lab, thread) for thread in program.threads if thread in known}
    sums = portfolio({thread: state.artifact for thread, state in states.items()})
    threads, warnings = [], list(sums.warnings)
    for thread, state in states.items():
        found = scorecard(lab, state)
        marks = {"total": found.score.total, "grade": found.score.grade}
        threads.append({"thread_id": thread, "question": state.opened.question, "closed": state.closed, **marks})
        if found.failed_gates:
            failed = ", ".join(gate.replace("_", " ") for gate in found.failed_gates)
            warnings.append(Concern("FAILED_GATE", thread, [], f"Failed gates: {failed}"))
        if not program.moves and not state.closed:
            warnings.append(Concern("STILL_OPEN", thread, [], f"Still open, though the program is {program.status}"))
    if not states:
        warnings.append(Concern("NO_THREADS", "", [], "No thread yet. Add one with `cockpit program add-session`"))
    timeline = sorted([*program.history, *sums.timeline], key=lambda one: one.seq)
    return Dashboard(program, threads, replace(sums, timeline=timeline, warnings=warnings))
