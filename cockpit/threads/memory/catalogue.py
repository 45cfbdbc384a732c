"""Every hypothesis of every thread, without reading every thread: a cache, caught up from the ledger at each use."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from cockpit.lab import caches
from cockpit.lab.lab import Lab
from cockpit.ledger.ledger import Ledger
from cockpit.ledger.redactions import Redacted
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.lifecycle import state_of as lifecycle_state
from cockpit.protocol.links import key_id
from cockpit.protocol.schema import HYPOTHESES, TESTS, ids_in
from cockpit.threads.directory import Directory, state_of
from cockpit.threads.state import ThreadState

_CACHE, _EDITION = "hypotheses", "2"
_KINDS = [Redacted.KIND, *(model.KIND for model in ThreadState.READS)]
# So few threads are read sooner than a file is, and their folds are worth keeping.
_FEW_THREADS = 8
_UNSAVED_EVENTS = 500
_FIELD_CHARACTERS = 2000


class Hypothesis(NamedTuple):
    thread: str
    id: str
    name: str
    claim: str
    mechanism: str
    domain: list[str]
    question: str
    state: str
    author: str = ""
    # The event that first proposed it, which a fork shares with its parent.
    seq: int = 0
    test: str = ""
    test_name: str = ""
    reason: str = ""
    killed_by: str = ""
    # Of one that is known only from an imported memory.
    memory: str = ""
    lab: str = ""

    @property
    def killed(self) -> bool:
        return self.state == "killed"

    @property
    def place(self) -> str:
        return f"{self.id} of {self.thread}" + (f" (lab {self.lab}, memory {self.memory})" if self.memory else "")

    @property
    def fate(self) -> str:
        """Such as `killed by T1 (Warm the cache): no faster`."""
        by = f"killed by {self.test} ({self.test_name})" if self.test else "killed with no test on record"
        return f"{by}: {self.reason}" if self.reason else by

    def to_json(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("id", "name", "claim", "mechanism", "domain", "state", "author")}
        kill = {"test": self.test or None, "test_name": self.test_name, "reason": self.reason, "by": self.killed_by}
        return {"thread_id": self.thread, **own, "kill": kill if self.killed else None, "memory": self.memory or None}


def hypotheses_of(state: ThreadState) -> list[Hypothesis]:
    return [describe(state, item) for item in state.artifact.section(HYPOTHESES)]


def describe(state: ThreadState, item: Item) -> Hypothesis:
    test = _killer(state.artifact, item) if item.killed else None
    labels = [part for written in (*item.strings("domain"), *item.strings("domains")) for part in written.split(",")]
    return Hypothesis(
        thread=state.id,
        id=item.id,
        name=item.title,
        claim=_short(item.text("claim")) or item.title,
        mechanism=_short(item.text("mechanism")),
        domain=list(filter(None, map(_short, labels))),
        question=_short(state.opened.question),
        state="killed" if item.killed else lifecycle_state(item),
        author=item.added.author,
        seq=item.added.seq,
        test=test.id if test else "",
        test_name=test.title if test else "",
        reason=_short(item.text("kill_reason")),
        killed_by=item.text("killed_by"),
    )


def by_thread(lab: Lab) -> dict[str, list[Hypothesis]]:
    """As everyone may see them. The same dictionary is returned for as long as no hypothesis changes."""
    ledger = lab.ledger
    shelf = _SHELVES.get(ledger) or _load(lab)
    if shelf.mark != ledger.mark(shelf.seen):
        shelf = _Shelf()  # the ledger was restored from a copy, or a transaction was taken back
    _SHELVES[ledger] = shelf
    if (head := ledger.head()) == shelf.seen:
        return shelf.threads
    directory = ledger.fold(Directory).threads
    touched = (
        {(one.kind, one.thread) for one in ledger.store.read(after=shelf.seen, kinds=_KINDS)} if shelf.mark else None
    )
    everything = touched is None or any(kind == Redacted.KIND for kind, _ in touched)
    changed = _refresh(lab, shelf, directory if everything else {thread for _, thread in touched or () if thread}, head)
    shelf.seen, shelf.mark = head, ledger.mark(head)
    if len(directory) > _FEW_THREADS and (changed or head - shelf.saved > _UNSAVED_EVENTS):
        _save(lab, shelf)
    return shelf.threads


@dataclass
class _Shelf:
    threads: dict[str, list[Hypothesis]] = field(default_factory=dict)
    # The last event that it accounts for, and the hash of that event's envelope.
    seen: int = -1
    mark: str = ""
    saved: int = -1


_SHELVES: WeakKeyDictionary[Ledger, _Shelf] = WeakKeyDictionary()


def _refresh(lab: Lab, shelf: _Shelf, threads: Iterable[str], head: int) -> bool:
    threads, changed = list(threads), {}
    for thread in threads:
        few = len(threads) <= _FEW_THREADS
        state = state_of(lab, thread) if few else lab.ledger.fold_until(ThreadState, thread, head)
        if (found := hypotheses_of(state.seen_by(None))) != shelf.threads.get(thread):
            changed[thread] = found
    if changed:
        shelf.threads = shelf.threads | changed
    return bool(changed)


def _load(lab: Lab) -> _Shelf:
    if (cached := caches.load(lab, _CACHE, _EDITION)) is None:
        return _Shelf()
    seen, data = cached
    threads = {thread: list(map(Hypothesis._make, rows)) for thread, rows in json.loads(data).items()}
    return _Shelf(threads, seen, lab.ledger.mark(seen), seen)


def _save(lab: Lab, shelf: _Shelf) -> None:
    shelf.saved = shelf.seen
    caches.save(lab, _CACHE, _EDITION, shelf.seen, json.dumps(shelf.threads, separators=(",", ":")).encode())


def _killer(artifact: Artifact, item: Item) -> Item | None:
    """The test that the kill names, else one whose result violated the hypothesis, else one in the kill's reason."""
    violating = [
        test.id
        for test in artifact.section(TESTS)
        if any(key_id(key) == item.id and verdict == "violated" for key, verdict in test.mapping("verdicts").items())
    ]
    cited = ids_in(item.text("kill_reason"))
    named = (item.text("test_used"), *(one for one in cited if one in violating), *violating, *cited)
    return next((test for test in map(artifact.items.get, named) if test and test.section is TESTS), None)


def _short(text: str) -> str:
    return " ".join(text[:_FIELD_CHARACTERS].split())
