"""What an anchor points at: a citation's passage, or a search hit's message, memory, item or handbook topic."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cockpit.errors import CockpitError
from cockpit.lab.corpus.catalogue import Catalogue, DocumentAdded
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol import anchors
from cockpit.threads.findings import evidence
from corpus.documents import Document
from corpus.quote_bank import bank_entries

_LINES_AROUND = 150
_LONGEST_RANGE = 50


@dataclass
class Source:
    """`cited` are the places in `lines` that the anchor means."""

    title: str
    lines: list[str]
    cited: range
    # The file that it was read from, and whether that has changed or been removed since.
    path: str = ""
    outdated: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.lines[self.cited.start : self.cited.stop]).strip()


def as_anchor(written: str) -> str:
    """A citation as it is pasted or typed: in brackets, in another letter case, or a section's bare number."""
    bare = written.strip().strip("()[]`.,")
    for form in (f"§{bare}", bare.upper(), bare.lower().replace("d-", "D-").replace("#l", "#L")):
        if re.fullmatch(anchors.CITATION, form):
            return form
    return written.strip()


def is_anchor(written: str) -> bool:
    return bool(re.fullmatch(rf"{anchors.CITATION}|(?i:mail:\d+|M-?\d+|handbook:.+|[\w.:-]+#[a-z]{{1,2}}\d*)", written))


def look_up(lab: Lab, thread: str, anchor: str, *, written_at: int = 0, reader: str = OPERATOR) -> Source:
    """`written_at` is the event that made the citation: a `§n` means the transcript as it was then."""
    if not re.fullmatch(anchors.CITATION, anchor.strip()):
        from cockpit.threads.citing.search import show_hit

        title, text = show_hit(lab, anchor.strip(), reader)
        return Source(title, lines := text.split("\n"), range(len(lines)))
    anchor = anchors.citations(anchor)[0]
    if anchor.startswith("EV-"):
        return _evidence(lab, thread, anchor)
    if found := next(passages_at(lab, lab.ledger.fold(Catalogue), anchor, written_at, _LINES_AROUND), None):
        return found
    fix = "`cockpit corpus search` finds anchors, and `cockpit corpus add` adds a source."
    raise CockpitError("UNKNOWN_ANCHOR", f"{anchor} is not in the corpus. {fix}")


def passages_at(lab: Lab, catalogue: Catalogue, anchor: str, written_at: int, around: int) -> Iterator[Source]:
    """All that a `§` or a document's anchor may mean, likeliest first. With no transcript, quote banks stand in."""

    def source(added: DocumentAdded, document: Document, cited: range) -> Source:
        start, current = max(0, cited.start - around), catalogue.current.get(document.source)
        outdated = current is None or current.version != document.version
        within = range(cited.start - start, cited.stop - start)
        return Source(added.title, document.lines[start : cited.stop + around], within, document.source, outdated)

    if not anchor.startswith("§"):
        version, _, place = anchor.partition("#L")
        line, _, part = place.partition(".")
        if not catalogue.has_passage(anchor):
            return
        document = catalogue.load(lab, added := catalogue.versions[version])
        if passage := document.passage_at(int(line), int(part or 0)):
            whole = source(added, document, passage.places)
            yield whole if whole.text == passage.text.strip() else _within_a_line(whole, passage.text)
        return
    [(first, last)] = anchors.sections_cited(anchor)
    wanted = range(first, min(last, first + _LONGEST_RANGE) + 1)
    transcripts = catalogue.transcripts_for(written_at)
    for added in transcripts:
        document = catalogue.load(lab, added)
        if places := [document.sections[number] for number in wanted if number in document.sections]:
            yield source(added, document, range(min(one.start for one in places), max(one.stop for one in places)))
    for added in () if transcripts else catalogue.current.values():
        entries = bank_entries(catalogue.load(lab, added).text) if added.category == "quote-bank" else []
        quotes = [entry.quote for entry in entries if entry.first <= last and first <= entry.last]
        if lines := "\n\n".join(quotes).splitlines():
            yield Source(added.title, lines, range(len(lines)), added.source)


def _within_a_line(whole: Source, text: str) -> Source:
    """A line that is too long for one passage is shown as three: before, the passage, after."""
    place = whole.cited.start
    whole.lines[place : place + 1] = whole.lines[place].partition(text)
    whole.cited = range(place + 1, place + 2)
    return whole


def _evidence(lab: Lab, thread: str, anchor: str) -> Source:
    record_id, _, excerpt_id = anchor.partition("#")
    record = evidence.pack(lab, thread).get(record_id)
    if excerpt_id and all(excerpt.anchor != excerpt_id for excerpt in record.excerpts):
        raise CockpitError("UNKNOWN_ANCHOR", f"{record.id} has no excerpt {excerpt_id}. See `cockpit evidence render`.")
    lines = [record.title, f"{record.type}, {'verified' if record.verified else 'not verified'}: {record.source}"]
    lines += filter(None, [record.relevance, *record.key_findings])
    cited = range(0)
    for excerpt in record.excerpts:
        about = ", ".join(filter(None, ("verbatim" if excerpt.verbatim else "paraphrase", excerpt.location)))
        added = ["", f"{excerpt.anchor} ({about})", *excerpt.text.splitlines()]
        cited = range(len(lines) + 1, len(lines) + len(added)) if excerpt.anchor == excerpt_id else cited
        lines += added
    return Source(record.title, lines, cited or range(len(lines)))
