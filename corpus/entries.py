"""What the index holds, what a search may ask for, and what it finds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from corpus.documents import Document
from corpus.quote_bank import bank_entries


class Entry(NamedTuple):
    """One searchable passage. `categories` starts with its own, and goes on with any that also list it."""

    anchor: str
    source: str
    title: str
    heading: str
    text: str
    categories: Sequence[str]
    tags: Sequence[str] = ()
    section: int | None = None
    thread: str = ""
    author: str = ""
    model: str = ""
    # When it was written, on the owner's clock.
    seq: int = 0
    # Found only by a search that names one of its categories.
    unlisted: bool = False


@dataclass(frozen=True)
class Filters:
    """An empty one lets everything by. Of several tags, any will do."""

    category: str = ""
    tags: Sequence[str] = ()
    thread: str = ""
    author: str = ""
    model: str = ""
    # Part of the source's name.
    source: str = ""
    # By thread: what anyone but the `trusted` wrote after this `seq` is not found.
    hidden_after: Mapping[str, int] = field(default_factory=dict)
    trusted: Sequence[str] = ()


@dataclass(frozen=True)
class Hit:
    anchor: str
    source: str
    title: str
    category: str
    tags: list[str]
    thread: str
    author: str
    seq: int
    text: str
    snippet: str
    # Ranges of the snippet's characters that match the query.
    highlights: list[tuple[int, int]]
    score: float

    def pieces(self) -> Iterator[tuple[str, bool]]:
        return marked(self.snippet, self.highlights)

    def to_json(self) -> dict[str, object]:
        shown = ("anchor", "source", "title", "snippet", "score", "highlights", "category", "tags")
        return {name: getattr(self, name) for name in shown} | {"thread_id": self.thread or None}


def marked(text: str, ranges: Sequence[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it lies in one of the ranges."""
    done = 0
    for start, end in sorted(ranges):
        if end > done:
            yield from ((text[done:start], False), (text[max(start, done) : end], True))
            done = end
    yield text[done:], False


def entries_of(document: Document, category: str, *, tags: Sequence[str] = (), model: str = "") -> Iterator[Entry]:
    """The transcript's passages and a quote bank's entries have their sections as anchors."""
    source, title, categories = document.source, document.title, tuple(dict.fromkeys((category, "document")))
    if category == "quote-bank" and (bank := bank_entries(document.text)):
        for one in bank:
            text = f"{one.quote}\n\n{one.takeaway}"
            yield Entry(one.anchor, source, title, one.title, text, categories, (*one.tags, *tags), one.first)
        return
    for passage in (one for one in document.passages() if one.text.strip("-*_= \n")):
        section = passage.section if category == "transcript" else None
        anchor = document.anchor(passage) if section is None else f"§{section}"
        heading = "" if passage.heading == title else passage.heading
        yield Entry(anchor, source, title, heading, passage.text, categories, tags, section, model=model)
