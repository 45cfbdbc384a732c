"""A workgroup, as folds over its thread's events."""

import re
from dataclasses import dataclass
from typing import Any

from cockpit.ledger.events import Event
from cockpit.ledger.ledger import Fold, Ledger
from cockpit.workgroup import events as e

_ENTRY_ID = re.compile(r"(?:WG-?)?([0-9]{1,18})", re.IGNORECASE)
_BRIEF_CHARACTERS = 4000
_BRIEF_REFERENCES = 8


def entry_id(number: int) -> str:
    return f"WG-{number}"


def entry_number(written: str) -> int | None:
    found = _ENTRY_ID.fullmatch(written.strip())
    return int(found[1]) if found else None


def clip(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: characters - 1] + "…"


@dataclass(slots=True)
class Entry:
    seq: int
    time: str
    author: str
    body: e.EntryPosted

    @property
    def id(self) -> str:
        return entry_id(self.body.version)

    def to_json(self, *, whole: bool = False, characters: int = _BRIEF_CHARACTERS) -> e.Json:
        """Empty members are left out. Unless `whole`, a long entry is shortened and marked `cut`."""
        body = self.body
        data: e.Json = {"id": self.id, "type": body.type, "author": self.author, "text": body.text}
        if not whole and len(body.text) > characters:
            data["text"], data["cut"] = clip(body.text, characters), True
        for name, given in (("evidence", body.evidence), ("counterevidence", body.counterevidence)):
            if given:
                data[name] = list(given if whole else given[:_BRIEF_REFERENCES])
                if len(data[name]) < len(given):
                    data["cut"] = True
        if body.about:
            data["about"] = list(body.about)
        if body.scope:
            data["scope"] = body.scope
        if body.ceiling:
            data["ceiling"] = body.ceiling
        if body.confidence is not None:
            data["confidence"] = body.confidence
        if body.resolves:
            data["resolves"] = entry_id(body.resolves)
        if body.supersedes:
            data["supersedes"] = entry_id(body.supersedes)
        return data | {"time": self.time, "seq": self.seq} if whole else data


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
            self.entries[body.version] = Entry(event.seq, event.time, event.actor, body)
        else:
            super().apply(event, body)


class Handoffs(Fold):
    READS = (e.HandoffMade,)

    def __init__(self) -> None:
        super().__init__()
        self.all: list[tuple[Event, e.HandoffMade]] = []

    def apply(self, event: Event, body: e.HandoffMade) -> None:
        self.all.append((event, body))


def latest_version(ledger: Ledger, thread: str, group: Group, until: int | None = None) -> int:
    """A redacted change keeps its version, which is therefore never used twice."""
    version = group.version
    while (event := ledger.find(_key(thread, version + 1))) and event.redacted and event.seq <= (until or event.seq):
        version += 1
    return version


def record(ledger: Ledger, thread: str, actor: str, change: e.Change) -> Event:
    """Append a change as the next version."""
    with ledger.transaction():
        change.version = latest_version(ledger, thread, ledger.fold(Group, thread)) + 1
        # A stand-in that can't be read is passed over without being marked redacted.
        while ledger.find(_key(thread, change.version)):
            change.version += 1
        return ledger.append(change, actor=actor, thread=thread, once=_key(thread, change.version))


def _key(thread: str, version: int) -> str:
    return f"workgroup:{thread}:{version}"
