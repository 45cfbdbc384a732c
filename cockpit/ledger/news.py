"""Which kinds of event have come lately. One question to the store then serves every fold."""

from collections.abc import Iterable
from itertools import repeat

from cockpit.ledger.store import Store


class News:
    def __init__(self, store: Store) -> None:
        self._store = store
        # Nothing is known of the events up to the floor.
        self._floor: int | None = None
        self._latest: dict[str, int] = {}
        self.head = -1

    def catch_up(self) -> None:
        if self._floor is None:
            head = self._store.head()
            self._floor = self.head = head[0] if head else -1
        else:
            for kind, seq in self._store.last_of_each(after=self.head):
                self.note(kind, seq)

    def note(self, kind: str, seq: int) -> None:
        self._latest[kind], self.head = seq, max(seq, self.head)

    def may_have(self, kinds: Iterable[str], *, after: int) -> bool:
        if self._floor is None or after < self._floor:
            return True
        return after < self.head and max(map(self._latest.get, kinds, repeat(-1)), default=-1) > after
