"""A workgroup, as folds over its thread's events."""

from typing import Any

from cockpit.ledger.events import Event
from cockpit.ledger.folds import Fold
from cockpit.workgroup import events as e
from cockpit.workgroup.entry import Entry


class Charter(Fold):
    """A group without its entries: enough to know who may write in it."""

    READS = (e.MemberJoined, e.MemberLeft, e.PolicySet, e.StateSet)

    def __init__(self) -> None:
        super().__init__()
        self.state = "open"
        self.policy = e.Policy()
        # By name, the latest of each with its `seq`.
        self.joined: dict[str, tuple[int, e.MemberJoined]] = {}
        self.left: dict[str, tuple[int, e.MemberLeft]] = {}
        self.acts: list[tuple[Event, e.Change]] = []

    def apply(self, event: Event, body: Any) -> None:
        self.acts.append((event, body))
        if isinstance(body, e.MemberJoined):
            self.joined[body.name] = event.seq, body
        elif isinstance(body, e.MemberLeft):
            self.left[body.name] = event.seq, body
        elif isinstance(body, e.PolicySet):
            self.policy = body.policy
        else:
            self.state = body.state


class Group(Charter):
    READS = (e.EntryPosted, *Charter.READS)  # type: ignore[assignment]

    def __init__(self) -> None:
        super().__init__()
        self.version = 0
        self.entries: dict[int, Entry] = {}

    def apply(self, event: Event, body: Any) -> None:
        self.version = body.version
        if event.kind == e.EntryPosted.KIND:
            self.entries[body.version] = Entry.of(event, body)
        else:
            super().apply(event, body)


class Handoffs(Fold):
    READS = (e.HandoffMade,)

    def __init__(self) -> None:
        super().__init__()
        self.all: list[tuple[Event, e.HandoffMade]] = []

    def apply(self, event: Event, body: e.HandoffMade) -> None:
        self.all.append((event, body))
