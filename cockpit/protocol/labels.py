"""Finds the ids that authors write into a name or a heading, as in `H3 (Third Alternative): Noise`."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from cockpit.protocol.deltas import Delta
from cockpit.protocol.schema import SECTIONS, short_id

_NOUNS = {section.noun: section.prefix for section in SECTIONS.values() if section.prefix != "RT"}
_ID = (
    r"(?P<id>(?i:(?:DT|[HPTAXC])[-_]?\d{1,9}|H \d{1,9})[a-z]?|[HPTAXC]-[A-Z][A-Z0-9-]{0,30}|H-[a-z][\w-]{0,30}"
    rf"|(?i:(?:{'|'.join(_NOUNS)}) #?[HPTAXC]?\d{{1,9}}))(?!\w)"
)
_NOTE = r"(?: ?[(\[](?P<note>[^()\[\]]{1,60})[)\]])?"
_MARKS = r"[*_`]{0,3}"
_SEPARATOR = r"(?: ?[:=|—–]| -{1,2} |[.)](?=[ *_]))"
# The first two can only be a label. The others may be a name of their own, as `H2 receptor` is.
_FORMS = (
    re.compile(rf"{_MARKS}{_ID}{_MARKS}{_NOTE}{_MARKS}(?:{_SEPARATOR}|$){_MARKS} *(?P<title>.*)", re.DOTALL),
    re.compile(rf"{_MARKS}[(\[]{_ID}[)\]]{_MARKS}{_NOTE}{_SEPARATOR}? *(?P<title>.*)", re.DOTALL),
    re.compile(rf"{_MARKS}{_ID}{_MARKS}{_NOTE}[ ,/-]+(?P<title>.+)", re.DOTALL),
    re.compile(rf"(?P<title>.{{1,200}}?) ?[(\[]{_ID}(?:[,;:] ?(?P<note>[^()\[\]]{{1,60}}))?[)\]]{_MARKS}"),
)
_CERTAIN_FORMS = 2
_LINE_START = re.compile(r"[ \t]*+(?:#{1,6}[ \t]++|[-*+][ \t]++|\d{1,3}[.)][ \t]++)?")
_LONGEST_HEADING = 300
_MOST_HEADINGS = 200


class Label(NamedTuple):
    id: str
    # The text without the label, and what stood in brackets beside it.
    title: str
    note: str
    certain: bool


def label_in(text: str, prefix: str = "") -> Label | None:
    """Return the id with which a text begins or ends, if it is one of the section with that prefix."""
    for place, form in enumerate(_FORMS):
        if found := form.fullmatch(text):
            noun, _, number = found["id"].partition(" ")
            written = _NOUNS[noun.lower()] + re.sub(r"\D", "", number) if noun.lower() in _NOUNS else found["id"]
            item_id = short_id(written) or written
            if item_id.upper().startswith(prefix):
                return Label(item_id, found["title"].strip(), found["note"] or "", place < _CERTAIN_FORMS)
    return None


def headings(body: str, deltas: Sequence[Delta]) -> dict[int, Label]:
    """Return, by place in `deltas`, the label that the prose gives each new item that has no id.

    A heading with the item's name is certain. One that only holds the name, or stands just before the item, is not.
    """
    unnamed = [(place, one) for place, one in enumerate(deltas) if one.operation == "ADD" and not one.alias]
    written = _labelled_lines(body) if unnamed else []
    starts, found = sorted(one.line for one in deltas), {}
    for place, delta in unnamed:
        prefix, name = SECTIONS[delta.section].prefix, _plain(str(delta.payload.get("name", "")))
        own = [(line, label, title) for line, label, title in written if label.id.startswith(prefix)]
        same = [label for _, label, title in own if name and title == name]
        alike = [label for _, label, title in own if name and f" {name} " in f" {title} "]
        before = [label for line, label, _ in own if _next_start(starts, line) == delta.line]
        if len({label.id for label in same or alike or before}) == 1:
            found[place] = (same or alike or before)[0]._replace(certain=bool(same))
    return found


def _labelled_lines(body: str) -> list[tuple[int, Label, str]]:
    found = []
    for number, line in enumerate(re.split(r"\r\n?|\n", body), 1):
        start = _LINE_START.match(line)
        text = line[start.end() if start else 0 :].strip()[:_LONGEST_HEADING]
        label = label_in(text) if text and text[0] not in '{"' else None
        if label and (label.certain or line.lstrip().startswith(("#", "**"))):
            found.append((number, label, _plain(label.title)))
    return found[:_MOST_HEADINGS]


def _next_start(starts: list[int], line: int) -> int | None:
    place = bisect_right(starts, line)
    return starts[place] if place < len(starts) else None


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text[:_LONGEST_HEADING].casefold()))
