"""Finds the quotations that carry a citation, as in `"the words" (§58)` or `§58: "the words"`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cockpit.protocol.anchors import CITATION, citations

_DOUBLE, _SINGLE = '"“”„«»', "'‘’‚"
_MARK = re.compile(f"[{_DOUBLE}{_SINGLE}]")
_CITED = rf"(?:{CITATION})(?:\s{{0,3}}(?:[,;&]|and|, and)\s{{0,3}}(?:{CITATION})){{0,20}}"
# In brackets, a few words may stand around the citations. Without, they follow at once.
_AFTER = re.compile(
    rf"[\s.,;:!?*_]{{0,8}}(?:[(\[](?P<note>[^()\[\]\"“”]{{1,300}})[)\]]"
    rf"|(?:[-–—]{{1,2}}\s?(?:\w{{1,30}},? ){{0,3}})?(?P<bare>{_CITED}))"
)
_BEFORE = re.compile(rf"(?P<bare>{_CITED})[*_)\]]{{0,3}}:[*_]{{0,2}}\s{{0,3}}\Z")
# Such a note does not claim that the words stand in the source.
_NO_CLAIM = re.compile(r"\b(?:inferen|inferr|paraphras|synthesis|cf\b|contra\b|adapted|not in\b)", re.IGNORECASE)
_JOINED = re.compile(r"[\s,;]*(?:and|or|then|…|\.\.\.)?\s*")
_AT_A_START = re.compile(r"[\s(\[{*_—–:=/-]")
_MOST_MARKS_OPEN = 8


@dataclass(frozen=True)
class Quotation:
    """`cited` are its citations, as written in an anchor: `§58`, `§58-60`, `EV-001#E1`, `D-…#L10`."""

    words: str
    cited: tuple[str, ...]


@dataclass(frozen=True)
class Misquote:
    """`nearest` is real wording, which stands at `nearest_at`. `belongs_at` is where the quotation itself stands."""

    nearest: str
    nearest_at: str
    belongs_at: str = ""


def quotations_in(text: str) -> Iterator[Quotation]:
    if not ("§" in text or "EV-" in text or "#L" in text):
        return
    following: tuple[int, tuple[str, ...]] = (0, ())
    found = []
    for start, end in reversed(list(_quoted(text))):
        after, before = _AFTER.match(text, end + 1), _BEFORE.search(text, max(0, start - 200), start)
        note = after["note"] or after["bare"] if after else ""
        # In `"a". §2: "b"`, the citation is the second's.
        leads_on = after and after["bare"] and re.match(r"[*_]{0,3}:", text[after.end() : after.end() + 4])
        cited = () if leads_on or _NO_CLAIM.search(note) else tuple(citations(note))
        if not cited and before:
            cited = tuple(citations(before["bare"]))
        elif not cited and end < following[0] <= end + 12 and _JOINED.fullmatch(text, end + 1, following[0]):
            cited = following[1]
        following = start, () if before else cited
        if cited and any(map(str.isalnum, words := text[start + 1 : end])):
            found.append(Quotation(words.strip(), cited))
    yield from reversed(found)


def _quoted(text: str) -> Iterator[tuple[int, int]]:
    """The places of each outermost pair of marks. A mark opens or closes by what stands beside it."""
    waiting: list[int] = []
    pairs: list[tuple[int, int]] = []
    for found in _MARK.finditer(text):
        at, mark = found.start(), found[0]
        before, after = text[at - 1 : at] if at else "", text[at + 1 : at + 2]
        if mark in _SINGLE and before.isalnum() and after.isalnum():
            continue
        alike = [place for place in waiting if (text[place] in _SINGLE) == (mark in _SINGLE)]
        at_a_start = not before or bool(_AT_A_START.match(before)) or (waiting[-1:] == [at - 1] and before != mark)
        if mark in "„‚«" or (mark in "“‘" and not (alike and text[alike[-1]] in "„‚")):
            opens = True
        else:
            opens = mark in "\"'" and (not alike or (at_a_start and after.strip() not in ("", *".,;:)")))
            opens = opens and (at_a_start or (mark == '"' and not before.isdigit() and bool(after.strip())))
        if opens:
            waiting = [*waiting[-_MOST_MARKS_OPEN:], at]
        elif alike and mark in _SINGLE and before == "s" and _goes_on(text, at):
            continue
        elif alike:
            start = alike[-1]
            waiting = waiting[: waiting.index(start)]
            while pairs and pairs[-1][0] > start:
                pairs.pop()
            pairs.append((start, at))
    return iter(pairs)


def _goes_on(text: str, at: int) -> bool:
    """Whether this is the apostrophe of a plural, as in 'the worms' genes': the next single mark closes too."""
    return bool(re.match(r" \w[^'‘’]{0,600}(?:\w['’]\w[^'‘’]{0,600}){0,4}(?<=\S)['’](?!\w)", text[at + 1 : at + 2000]))
