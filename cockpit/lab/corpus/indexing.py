"""Keeps the search index in step with the ledger. The index is a cache: a damaged one is made again."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

from cockpit.errors import CockpitError
from cockpit.lab.corpus import meanings
from cockpit.lab.corpus.catalogue import Catalogue, read
from cockpit.lab.files import LockBusy, locked, make_tree, write_whole
from cockpit.lab.lab import Lab
from corpus.entries import Entry, Filters, Hit, entries_of

if TYPE_CHECKING:
    from corpus.index import Index

# Raise this when the schema, the analysers, a feed or the splitting into passages changes.
INDEX_VERSION = 2
_LOCK_SECONDS = 600

R = TypeVar("R")
Groups = Iterable[tuple[str, Iterable[Entry]]]
# Is told what is going on, and how much is done of how much.
Progress = Callable[[str, int, int], None]


def quietly(doing: str, done: int, total: int) -> None:
    pass


@dataclass(frozen=True)
class Feed:
    """`since` gives, by key, the entries that replace that key's, for all that has changed after an event.

    A feed starts again from nothing, under the same keys, when its `edition` changes.
    """

    name: str
    since: Callable[[Lab, int, Progress], Groups]
    edition: Callable[[], str] = str


def _documents(lab: Lab, seen: int, progress: Progress) -> Groups:
    catalogue = lab.ledger.fold(Catalogue)
    due = {source: catalogue.current.get(source) for source, seq in catalogue.changed.items() if seq > seen}
    total, done = sum(added.passages for added in due.values() if added), 0

    def counted(entries: Iterator[Entry]) -> Iterator[Entry]:
        nonlocal done
        for entry in entries:
            if not done % 500:
                progress("Indexing", done, total)
            done += 1
            yield entry

    for source, added in due.items():
        if added is None:
            yield source, ()
        else:
            category = catalogue.category_of(added)
            yield source, counted(entries_of(read(lab, added), category, tags=added.tags, model=added.model))


DOCUMENTS = Feed("documents", _documents)


@dataclass
class _Marks:
    """How far an index has got. `head` and `digest` name the last event read, to tell another history by."""

    build: str = field(default_factory=lambda: os.urandom(8).hex())
    batch: int = 0
    head: int = -1
    digest: str = ""
    # By feed: its edition, and the last event that it has read.
    feeds: dict[str, tuple[str, int]] = field(default_factory=dict)

    def seen_by(self, feed: Feed) -> int:
        edition, seq = self.feeds.get(feed.name, ("", -1))
        return seq if edition == feed.edition() else -1


@dataclass
class _Open:
    index: "Index"
    marks: _Marks


_OPEN: WeakKeyDictionary[Lab, _Open] = WeakKeyDictionary()


def search(
    lab: Lab,
    feeds: Sequence[Feed],
    query: str,
    limit: int,
    filters: Filters,
    *,
    unfinished: bool = False,
    by_meaning: bool = True,
) -> list[Hit]:
    """While another process is indexing, it searches what was there before."""

    def look(opened: _Open) -> list[Hit]:
        akin = meanings.akin(lab, opened.index, opened.marks.build, opened.marks.batch, query) if by_meaning else {}
        return opened.index.search(query, limit, filters, unfinished=unfinished, akin=akin)

    return _using(lab, feeds, quietly, look, patient=False)


def passages_like(lab: Lab, words: str, limit: int) -> list[tuple[str, str]]:
    """The documents' passages that are likeliest to hold a wording."""

    def look(now: _Open) -> list[tuple[str, str]]:
        return now.index.passages_like(words, limit, "document")

    # A lint asks for each wrong quotation, and reading the index's marks again would cost half as much as the search.
    if (opened := _OPEN.get(lab)) and opened.marks.seen_by(DOCUMENTS) == lab.ledger.head():
        with suppress(ValueError, OSError):
            return look(opened)
    return _using(lab, [DOCUMENTS], quietly, look, patient=False)


def refresh(lab: Lab, feeds: Sequence[Feed], progress: Progress) -> list[str]:
    """Index, and embed, all that is new. Returns warnings."""
    return _using(
        lab, feeds, progress, lambda now: meanings.embed_all(lab, now.index, now.marks.build, now.marks.batch, progress)
    )


def _using(
    lab: Lab, feeds: Sequence[Feed], progress: Progress, use: Callable[[_Open], R], *, patient: bool = True
) -> R:
    try:
        return use(_current(lab, feeds, progress, patient))
    except (ValueError, OSError):
        damaged = _OPEN.pop(lab, None)
    try:
        with locked(lab.run / "index.lock", seconds=_LOCK_SECONDS):
            marks = _read_marks(lab)
            # Another process may have met the same damage, and mended it.
            if damaged is None or marks is None or marks.build == damaged.marks.build:
                shutil.rmtree(_folder(lab), ignore_errors=True)
        return use(_current(lab, feeds, progress, True))
    except ValueError as error:
        fix = f"Check that {lab.cache} can be written, and that its disk has room."
        raise CockpitError("INDEX_FAILED", f"The search index can't be made: {error}. {fix}") from error


def _current(lab: Lab, feeds: Sequence[Feed], progress: Progress, patient: bool) -> _Open:
    marks, head = _read_marks(lab), lab.ledger.head()
    if marks and all(marks.seen_by(feed) >= head for feed in feeds):
        return _opened(lab, marks)
    try:
        with locked(lab.run / "index.lock", seconds=_LOCK_SECONDS if patient or not marks else 0.5):
            return _catch_up(lab, feeds, progress)
    except LockBusy:
        if patient or not marks:
            raise
        return _opened(lab, marks)


def _catch_up(lab: Lab, feeds: Sequence[Feed], progress: Progress) -> _Open:
    """A kill between the commit and the marks is harmless: the same keys are replaced again."""
    if (marks := _read_marks(lab)) is None:
        for old in lab.cache.glob("index-*"):
            shutil.rmtree(old, ignore_errors=True)
        marks = _Marks()
    head, index = lab.ledger.head(), _opened(lab, marks).index
    groups = (
        (f"{feed.name}:{key}", entries)
        for feed in feeds
        if (seen := marks.seen_by(feed)) < head
        for key, entries in feed.since(lab, seen, progress)
    )
    batch = marks.batch + index.replace(groups, marks.batch + 1)
    fed = marks.feeds | {feed.name: (feed.edition(), head) for feed in feeds}
    marks = _Marks(marks.build, batch, head, lab.ledger.mark(head), fed)
    write_whole(_folder(lab) / "seen", json.dumps(asdict(marks)))
    return _opened(lab, marks)


def _opened(lab: Lab, marks: _Marks) -> _Open:
    from corpus.index import Index

    opened = _OPEN.get(lab)
    if opened is None or opened.marks.build != marks.build:
        make_tree(_folder(lab))
        opened = _OPEN[lab] = _Open(Index(_folder(lab)), marks)
    elif opened.marks.batch != marks.batch:
        opened.index.reload()
    opened.marks = marks
    return opened


def _read_marks(lab: Lab) -> _Marks | None:
    """None if the index is missing, is of another history, or holds what has since been redacted."""
    with suppress(OSError, ValueError, TypeError):
        marks = _Marks(**json.loads((_folder(lab) / "seen").read_bytes()))
        whole = (_folder(lab) / "meta.json").exists()
        if whole and marks.digest == lab.ledger.mark(marks.head) and lab.ledger.last_redaction() <= marks.head:
            return marks
    return None


def _folder(lab: Lab) -> Path:
    return lab.cache / f"index-{INDEX_VERSION}"
