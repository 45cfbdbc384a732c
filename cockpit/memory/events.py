"""The events of the lab's memory. A memory's id is `M` and the `seq` of the event that made it."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from cockpit.ledger.events import Body

MemoryType = Literal[
    "session_summary", "insight", "decision", "task", "blocker", "review", "handoff", "reasoning_checkpoint"
]
TaskStatus = Literal["pending", "in_progress", "blocked", "completed", "cancelled"]
Priority = Literal["urgent", "high", "normal", "low"]
TYPES: tuple[str, ...] = get_args(MemoryType)
TASK_STATUSES: tuple[str, ...] = get_args(TaskStatus)
PRIORITIES: tuple[str, ...] = get_args(Priority)
CHECKPOINT = "reasoning_checkpoint"


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Note(Part):
    """What an author says. `drafts.read_note` makes one from loose input, and checks it."""

    type: MemoryType = "insight"
    text: str
    area: str = "general"
    # The author's own, from 0 to 1.
    confidence: float | None = None
    valid_from: str | None = None
    valid_until: str | None = None
    supersedes: list[str] = []
    evidence: list[str] = []
    # What its reader will need again: artifact items, evidence records and other memories.
    items: list[str] = []
    assigned_to: str | None = None
    priority: Priority = "normal"
    task_id: str = ""
    # A name of the author's choosing, which stands for the id.
    name: str = ""


class Source(Part):
    """How it came: by "command", "file", "mcp", "workgroup" or "publish". `seq` is the event it was copied from."""

    via: str = "command"
    seq: int | None = None


class Lesson(Part):
    """The item of a published artifact that a memory keeps."""

    kind: Literal["kill", "finding", "anomaly"]
    item: str
    version: int
    question: str = ""
    # Of a hypothesis, so that it is known when it is proposed again.
    claim: str = ""
    mechanism: str = ""
    domain: list[str] = []
    test: str = ""
    test_name: str = ""
    reason: str = ""


class Captured(Body):
    KIND = "memory.captured"
    ATTRIBUTED = True
    # The same in every lab that it is carried to.
    uid: str
    note: Note
    source: Source
    lesson: Lesson | None = None
    # Those of `note.supersedes` that its author may replace unreviewed. The rest wait for its promotion.
    replaces: list[str] = []


class Checkpointed(Captured):
    """A kind of its own, so that an agent's chain can be followed by envelopes, even past a redacted body."""

    KIND = "memory.checkpointed"
    # The agent's checkpoint before this one, and the SHA-256 of that event's envelope.
    previous_seq: int | None = None
    previous: str


class Origin(Part):
    """Where an imported memory was first made, as its file says."""

    lab: str
    lab_name: str = ""
    id: str
    author: str
    time: str
    thread: str | None = None
    # The SHA-256 of its event's envelope in that lab's ledger.
    event: str = ""
    promoted_by: str = ""


class Imported(Captured):
    KIND = "memory.imported"
    origin: Origin


class Reviewed(Body):
    """A rejected memory was wrong, so what it replaced stands again. A retired one has merely stopped holding."""

    KIND = "memory.reviewed"
    ATTRIBUTED = True
    memory: str
    decision: Literal["promote", "reject", "retire"]
    reason: str = ""


class TaskMoved(Body):
    KIND = "memory.task_moved"
    ATTRIBUTED = True
    memory: str
    status: TaskStatus
    note: str = ""
    assigned_to: str | None = None
