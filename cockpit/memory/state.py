"""Every memory of the lab, as a fold over its events."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cockpit.errors import CockpitError
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.ledger.events import Event, timestamp
from cockpit.ledger.folds import Fold
from cockpit.memory.events import (
    CHECKPOINT,
    Captured,
    Checkpointed,
    Imported,
    Lesson,
    Note,
    Origin,
    Reviewed,
    TaskMoved,
)

STATUSES = ("candidate", "active", "scheduled", "superseded", "expired", "rejected")
OPEN_TASK = ("in_progress", "blocked", "pending")
ID = re.compile(r"M-?(\d{1,18})", re.IGNORECASE)


class Act(NamedTuple):
    """A review, or a task's move."""

    seq: int
    time: str
    by: str
    what: str
    note: str


@dataclass(eq=False)
class Memory:
    seq: int
    # Of the event. An imported memory has its first author, time and thread in its origin.
    recorded_at: str
    recorded_by: str
    thread: str | None
    body: Captured
    assigned_to: str | None = None
    task_status: str | None = None
    review: Act | None = None
    history: list[Act] = field(default_factory=list)
    successors: list["Memory"] = field(default_factory=list, repr=False)

    @property
    def id(self) -> str:
        return f"M{self.seq}"

    @property
    def note(self) -> Note:
        return self.body.note

    @property
    def type(self) -> str:
        return self.body.note.type

    @property
    def text(self) -> str:
        return self.body.note.text

    @property
    def lesson(self) -> Lesson | None:
        return self.body.lesson

    @property
    def origin(self) -> Origin | None:
        return self.body.origin if isinstance(self.body, Imported) else None

    @property
    def author(self) -> str:
        return self.origin.author if self.origin else self.recorded_by

    @property
    def time(self) -> str:
        return self.origin.time if self.origin else self.recorded_at

    @property
    def source_thread(self) -> str | None:
        return self.origin.thread if self.origin else self.thread

    @property
    def decision(self) -> str:
        return self.review.what if self.review else ""

    def superseded_by(self, now: str) -> "Memory | None":
        begun = (one for one in reversed(self.successors) if (one.note.valid_from or "") <= now)
        return next((one for one in begun if one.decision != "reject"), None)

    def status(self, now: str | None = None) -> str:
        now = now or timestamp()
        if self.decision == "reject":
            return "rejected"
        if self.successors and self.superseded_by(now):
            return "superseded"
        if self.decision == "retire" or (self.note.valid_until is not None and self.note.valid_until <= now):
            return "expired"
        if (self.note.valid_from or "") > now:
            return "scheduled"
        return "active" if self.decision == "promote" else "candidate"

    def holds(self, now: str | None = None) -> bool:
        return self.status(now) in ("candidate", "active")

    def standing(self, now: str | None = None) -> str:
        """How far to trust it. Whatever shows a memory's text shows this beside it."""
        status = self.status(now := now or timestamp())
        if status == "active":
            assert self.review
            return f"verified by {self.review.by}"
        if status == "superseded" and (successor := self.superseded_by(now)):
            return f"superseded by {successor.id}"
        return "unverified" if status == "candidate" else status

    @property
    def provenance(self) -> str:
        where = self.source_thread
        if where and self.lesson:
            where += f" v{self.lesson.version} {self.lesson.item}"
        parts = [f"{'published' if self.lesson else 'from'}{' by' * bool(self.lesson)} {self.author}", where]
        if self.origin:
            parts.append(f"imported from the lab {self.origin.lab_name or self.origin.lab[:8]}")
        return ", ".join(filter(None, (*parts, self.time[:10])))

    @property
    def label(self) -> str:
        """What it is, in a word or two."""
        kind = self.lesson.kind if self.lesson else self.type.removeprefix("reasoning_").removeprefix("session_")
        return f"{kind}, {self.task_status.replace('_', ' ')}" if self.task_status else kind

    def facts(self, operator: str, shown: Callable[[str, int], str]) -> list[tuple[str, str]]:
        """All but its text and standing, labelled for a person. `shown` names the actor of an event."""
        note, source, origin = self.note, self.body.source, self.origin
        facts = {
            "Type": self.label,
            "Source": self.provenance,
            "Operator": operator,
            "Came by": source.via + ("" if source.seq is None else f", from event {source.seq}"),
            "There": origin and f"{origin.id}, {'verified' if origin.promoted_by else 'unverified'}",
            "Name": note.name,
            "Area": note.area,
            "For": self.assigned_to,
            "Priority": self.task_status and note.priority,
            "Confidence": note.confidence is not None and f"{note.confidence:g}",
            "Valid from": note.valid_from,
            "Valid until": note.valid_until,
            "Evidence": "; ".join(note.evidence),
            "Names": ", ".join(note.items),
            "Supersedes": ", ".join(note.supersedes),
            "Task": note.task_id,
        }
        acts = [
            (act.time[:16], f"{shown(act.by, act.seq)}: {act.what}" + (act.note and f", {act.note}"))
            for act in self.history
        ]
        return [*((label, str(value)) for label, value in facts.items() if value), *acts]

    def to_json(self, now: str | None = None) -> dict[str, Any]:
        now = now or timestamp()
        successor, status = self.superseded_by(now), self.status(now)
        return {
            "id": self.id,
            **self.note.model_dump(),
            "assigned_to": self.assigned_to,
            "status": status,
            "verified": status == "active",
            "standing": self.standing(now),
            "task_status": self.task_status,
            "superseded_by": successor.id if successor else None,
            "author": self.author,
            "author_type": self.author if self.author in (OPERATOR, COCKPIT) else "agent",
            "thread_id": self.source_thread,
            "created_at": self.time,
            "seq": self.seq,
            "uid": self.body.uid,
            "source": self.body.source.model_dump(),
            "lesson": self.lesson.model_dump() if self.lesson else None,
            "origin": self.origin.model_dump() if self.origin else None,
            "history": [act._asdict() for act in self.history],
        }


class Memories(Fold):
    READS = (Captured, Checkpointed, Imported, Reviewed, TaskMoved)

    def __init__(self) -> None:
        super().__init__()
        # By id, oldest first.
        self.all: dict[str, Memory] = {}
        self.by_uid: dict[str, Memory] = {}
        self._named: dict[str, Memory] = {}

    def find(self, written: str) -> Memory | None:
        """By id in any letter case, by the name that its author gave it, or by uid."""
        if found := ID.fullmatch(written := written.strip()):
            return self.all.get(f"M{int(found[1])}")
        return self._named.get(written.casefold()) or self.by_uid.get(written.lower())

    def get(self, written: str) -> Memory:
        if (memory := self.find(written)) is None:
            raise CockpitError(
                "UNKNOWN_MEMORY", f"There is no memory {written[:80]!r}. See `cockpit memory list --all`."
            )
        return memory

    def checkpoints(self, agent: str) -> list[Memory]:
        """Oldest first. An imported checkpoint is another lab's agent's, whatever its name."""
        own = (one for one in self.all.values() if one.type == CHECKPOINT and not one.origin)
        return [one for one in own if one.author.casefold() == agent.casefold()]

    def apply(self, event: Event, body: Captured | Reviewed | TaskMoved) -> None:
        if isinstance(body, Captured):
            self._add(Memory(event.seq, event.time, event.actor, event.thread, body, body.note.assigned_to))
        elif (memory := self.all.get(body.memory)) is None:
            return
        elif isinstance(body, Reviewed):
            memory.review = Act(event.seq, event.time, event.actor, body.decision, body.reason)
            memory.history.append(memory.review)
            if body.decision == "promote":
                self._replace(memory.note.supersedes, memory)
        else:
            memory.task_status, memory.assigned_to = body.status, body.assigned_to or memory.assigned_to
            memory.history.append(Act(event.seq, event.time, event.actor, body.status, body.note))

    def _add(self, memory: Memory) -> None:
        self.all[memory.id] = self.by_uid[memory.body.uid] = memory
        if memory.note.name:
            self._named.setdefault(memory.note.name.casefold(), memory)
        if memory.type == "task":
            memory.task_status = "pending"
        self._replace(memory.body.replaces, memory)

    def _replace(self, ids: list[str], successor: Memory) -> None:
        for old in filter(None, map(self.all.get, ids)):
            if successor not in old.successors:
                old.successors.append(successor)
