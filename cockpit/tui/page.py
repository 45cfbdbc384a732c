"""What a panel shows: a page of lines, each of which knows what it is about and where it leads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, overload

from cockpit.tui.text import Spans

# The views that a layout may name, with what each is for.
PANELS = {
    "panes": "Every agent's live pane",
    "pane": "The selected agent's live pane",
    "answer": "The answer, or how the search for it is going",
    "artifact": "The artifact as it stands",
    "changes": "What has changed since the last round or version",
    "hypotheses": "The funnel, with the hypotheses in each state",
    "lint": "Lint findings and rejected deltas",
    "agents": "The roster: roles, states and who needs you",
    "queue": "Prompts that wait, or are uncertain",
    "mail": "The thread's messages",
    "inboxes": "Who has unread or overdue mail",
    "channels": "The lab's channels",
    "reservations": "Who has reserved which files, and their conflicts",
    "timeline": "The record, one event at a time",
    "rounds": "The funnel, round by round",
    "matrix": "Hypotheses against tests",
    "comments": "Your review comments",
    "threads": "All threads, those that need you first",
    "score": "The seven dimensions, the gates and each role's rubric",
    "next_test": "The open tests by what they would teach, and the priors",
    "arena": "Rival hypotheses on the tests that they share",
    "confidence": "How results have moved each hypothesis, and could",
    "calibration": "Locked predictions against what happened",
    "leaderboard": "Threads by score, and agents by role",
    "programs": "Threads grouped under one goal",
    "memory": "What the lab has learned, and its open tasks",
    "similar": "Hypotheses here that are like others in the lab",
    "clusters": "The lab's hypotheses that are alike, in groups",
    "operators": "The method's moves, as cards",
    "confounds": "What else could explain it, guessed from each hypothesis's words",
    "scale": "Each assumption's calculation, worked out",
    "quality": "Whether each hypothesis is fit to test",
    "tribunal": "The personas worth hearing now, and past debates",
    "debate": "The latest debate, turn by turn",
    "rules": "Candidate rules to review, and those that are promoted",
    "workgroup": "Who holds what, and where they disagree",
}


class Ref(NamedTuple):
    """Names a view. `at` is the item or field to put the cursor on."""

    kind: str
    arg: str = ""
    at: str = ""

    @property
    def view(self) -> "Ref":
        return self._replace(at="")


@dataclass(frozen=True, slots=True)
class Line:
    text: Spans = ()
    # Where Enter leads.
    targets: tuple[Ref, ...] = ()
    # None keeps it to one row; a number wraps it, with that indent.
    wrap: int | None = None
    item: str = ""
    field: str = ""
    # The agent that it belongs to or was written by.
    agent: str = ""
    message: int | None = None
    # With `message`: which of its deltas, from 1.
    delta: int | None = None
    prompt: str = ""
    comment: int | None = None
    reservation: int | None = None


@dataclass(frozen=True)
class Listing(Sequence[Line]):
    """A list that grows with the ledger. Each line is one row, made from its facts only when it is looked at."""

    facts: Sequence[Any]
    line_of: Callable[[Any], Line]

    def __len__(self) -> int:
        return len(self.facts)

    @overload
    def __getitem__(self, place: int) -> Line: ...

    @overload
    def __getitem__(self, place: slice) -> list[Line]: ...

    def __getitem__(self, place: int | slice) -> Line | list[Line]:
        found = self.facts[place]
        return list(map(self.line_of, found)) if isinstance(place, slice) else self.line_of(found)


@dataclass(frozen=True)
class Page:
    title: Spans
    lines: Sequence[Line] = ()
    # Shown when there are no lines. It says what to do next; `{action}` stands for that action's key.
    empty: str = ""
    # The line that the cursor starts on. -1 is the last.
    start: int = 0
    # Beside another panel, that panel shows where the cursor's line leads.
    previews: bool = False
    on_pane_ground: bool = False
    # The messages that it shows in full, and that the operator had not read.
    unread: tuple[int, ...] = ()
