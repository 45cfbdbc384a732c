"""State that is worked out from events, and kept up to date at the cost of only the new ones."""

import gc
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, ClassVar, Protocol, TypeVar

from cockpit.ledger.events import Body, BodyRedacted, Event
from cockpit.ledger.news import News
from cockpit.ledger.redactions import Redacted


class Fold(ABC):
    """State that is a function of the events of some kinds, in one thread or in the whole lab."""

    READS: ClassVar[tuple[type[Body], ...]] = ()

    def __init__(self) -> None:
        self.seen = -1

    @abstractmethod
    def apply(self, event: Event, body: Any) -> None: ...


class Rereading(Fold):
    """A fold that lets go of old texts, and reads one again when it is wanted. It can't outlive its ledger."""

    events: "Events"


class Redactions(Fold):
    READS = (Redacted,)

    def __init__(self) -> None:
        super().__init__()
        self.records: list[tuple[Event, Redacted]] = []
        # By the `seq` of each redacted event, that of its stand-in.
        self.stand_ins: dict[int, int | None] = {}

    def apply(self, event: Event, body: Redacted) -> None:
        self.records.append((event, body))
        self.stand_ins |= {seq: body.stand_ins.get(str(seq)) for seq in body.events}


F = TypeVar("F", bound=Fold)


class Events(Protocol):
    """What folds need of a ledger."""

    def read(self, *, after: int, thread: str | None, kinds: list[str]) -> Iterator[Event]: ...

    def get(self, seq: int) -> Event | None: ...

    def last_redaction(self) -> int: ...


class KeptFolds:
    """One connection's folds. A redaction makes them all stale."""

    def __init__(self) -> None:
        # Each fold, and the `seq` of the latest redaction, with the head at which it was last brought up to date.
        self._folds: dict[tuple[type[Fold], str | None], tuple[Any, int]] = {}
        self._redaction = (-1, -1)

    def current(
        self, events: Events, news: News, kind: type[F], thread: str | None, start: Callable[[], F] | None
    ) -> F:
        head, (known, checked_at) = news.head, self._redaction
        if checked_at < head:
            latest = events.last_redaction() if news.may_have([Redacted.KIND], after=checked_at) else known
            self._redaction, self._folds = (latest, head), self._folds if latest == known else {}
        fold: F
        fold, fed_at = self._folds.pop((kind, thread), None) or ((start or kind)(), -1)
        if fed_at < head and news.may_have(_models(kind), after=fed_at):
            # Not from `fold.seen`: a fold of rare events would go over all of a busy thread's others each time.
            feed(fold, events, thread, max(fold.seen, fed_at))
        self._folds[kind, thread] = fold, head
        return fold

    def roll_back(self, head: int) -> None:
        """Forget whatever has seen an event after `head`, which was never committed."""
        self._folds = {key: (one, min(at, head)) for key, (one, at) in self._folds.items() if one.seen <= head}
        if self._redaction[0] > head:
            self._folds = {}
        self._redaction = self._redaction[0], -1


def feed(fold: Fold, events: Events, thread: str | None, after: int, until: int | None = None) -> None:
    models = _models(type(fold))
    if isinstance(fold, Rereading):
        # Weakly, so that a ledger that is let go still closes at once.
        fold.events = weakref.proxy(events)
    with _collector_paused():
        for event in events.read(after=after, thread=thread, kinds=list(models)):
            if until is not None and event.seq > until:
                break
            try:
                body = event.body(models[event.kind])
            except BodyRedacted:
                continue
            fold.apply(event, body)
            fold.seen = event.seq


@cache
def _models(fold: type[Fold]) -> dict[str, type[Body]]:
    return {model.KIND: model for model in fold.READS}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A fold keeps nearly all that it makes, and the cycle collector would go over it again and again."""
    # Only whoever will turn it on again may turn it off: another thread's pause can end between these two calls.
    if was_on := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
