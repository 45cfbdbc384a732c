"""What a ledger needs from a database."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from cockpit.errors import Refused
from cockpit.ledger.events import Record


class Store(Protocol):
    # Whether other hosts write to it too.
    shared: bool

    def transaction(self) -> AbstractContextManager[None]:
        """Exclude other writers. What was inserted is durable, and announced, when the block ends."""

    def take_time(self) -> None:
        """Inside a transaction: it may do other work for minutes, and must not be taken for a frozen host's."""

    def insert(self, record: Record) -> None: ...

    def head(self) -> tuple[int, bytes] | None:
        """The last event's `seq` and envelope."""

    def get(self, seq: int) -> Record | None: ...

    def find(self, idem: str) -> Record | None: ...

    def last(self, kind: str) -> int:
        """The `seq` of the latest event of this kind, or -1."""

    def last_of_each(self, *, after: int) -> list[tuple[str, int]]:
        """Each kind that has an event after this one, with the `seq` of its latest."""

    def erase(self, seqs: Collection[int]) -> None:
        """Inside a transaction: remove these events' bodies and salts."""

    def scrub(self) -> bool:
        """Outside a transaction: wipe erased bodies from free space and logs. False if that could not be done."""

    def faults(self) -> list[str]:
        """What the database finds wrong with itself, such as an index that hides a row."""

    def rewound(self) -> tuple[int, str] | None:
        """An event that this host saw and that is no longer there, and what to do. Until then, no write is taken."""

    def accept(self) -> None:
        """Forget what this host saw, and take the store as it now is."""

    def envelopes(self, start: int, end: int) -> list[bytes]:
        """Those from `start` up to, and without, `end`."""

    def read(
        self, *, after: int = -1, thread: str | None = None, kinds: Collection[str] | None = None
    ) -> Iterator[Record]:
        """Records in order, from one consistent view."""

    def subscribe(self, changed: Callable[[], None]) -> Callable[[], None]:
        """Call `changed` on the running event loop after commits and presence changes. Returns the undo."""

    def announce(self, topic: str, value: object, *, seconds: float, wake: bool) -> None:
        """Publish an unsigned JSON value that expires. `wake` tells the subscribers."""

    def announced(self, topic: str) -> object | None: ...

    def announcements(self, prefix: str) -> dict[str, object]:
        """Every value that has not expired, by its topic, of the topics that start so."""

    def fence(self, note: str) -> None:
        """Inside a transaction: refuse every insert from now on, for the reason in `note`. An empty one lifts that."""

    def fenced(self) -> str: ...

    def close(self) -> None: ...


def moved_away(place: object, note: str) -> Refused:
    return Refused("STORE_MOVED", f"Nothing was written: the lab has left {place}. {note}")
