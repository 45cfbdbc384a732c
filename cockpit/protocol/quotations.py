"""Finds the quotations that carry a citation, as in `"the words" (§58)` or `§58: "the words"`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from cockpit.protocol.anchors import CITATION, citations

_DOUBLE, _SINGLE = '"“”„«»「」', "'‘’‚"
_MARK = re.compile(f"[{_DOUBLE}{_SINGLE}]")
_CITED = rf"(?:{CITATION})(?:\s{{0,3}}(?:[,;&]|and|, and)\s{{0,3}}(?:{CITATION})){{0,20}}"
_SAYS = r"(?:says?|said|writes?|wrote|states?|stated|notes?|noted|reads|reports?|reported|puts? it)"
_NAME = r"(?:[\w.'’*-]{1,30},? ){0,4}"
_ASIDE = r"[(\[](?i:verbatim|quoted?|sic|(?:my )?(?:emphasis|italics)(?: added| mine)?)[)\]]\s?"
# In brackets, a few words may stand around the citations, and one more pair of brackets.
_PLAIN = r"[^()\[\]（）]"
_NOTE = rf"[(\[（](?P<note>(?:{_PLAIN}|[(\[]{_PLAIN}{{0,200}}[)\]]){{1,300}})[)\]）]"
# These two are slow to compile, so that is left until a quotation is met.
_AFTER = (
    rf"(?:[\s.,;:!?*_`…]|(?<=\n)>){{0,8}}(?:{_ASIDE})?"
    rf"(?:[-–—]{{1,2}}\s?(?:(?=[A-Z*]|see |from ){_NAME})?"
    rf"|(?P<loosely>(?:as )?{_NAME}{_SAYS} (?:(?=[A-Z]|in |at ){_NAME})?|(?:in|at|from) ))??"
    rf"(?:{_NOTE}|(?P<bare>{_CITED}))"
)
_BEFORE = rf"(?P<bare>{_CITED})[*_`)\]]{{0,3}}(?::|(?P<loosely>,? {_NAME}{_SAYS}(?: that)?[:,]?))[*_]{{0,2}}\s{{0,3}}\Z"
# Fewer words that are only loosely tied to a citation may be a mere label, as in `the "weak link" in EV-001`.
_LEAST_LOOSE_WORDS = 4
# Such a note does not claim that the words stand in the source. "Protein synthesis" is no such note.
_NO_CLAIM = re.compile(
    r"\b(?:paraphras|adapted|not in\b)|(?:^|[,;:(\[])\s*(?:(?:my|our|an?) )?(?:inferen|inferr|synthesis)", re.IGNORECASE
)
# What is only compared, and the sections of another work: `§5.2`, `RFC 9110 §5`, `EV-001 §2`.
_NOT_THE_SOURCE = re.compile(r"\b(?i:cf|contra)\b[^;]*|§ ?\d+\.\d|(?P<work>\b[A-Z]{2,}[ -]\d+(?:#E\d+)?) § ?\d+")
_JOINED = re.compile(r"[\s,;]*(?:and|or|then|…|\.\.\.)?\s*")
_AT_A_START = re.compile(r"[\s(\[{*_—–:=/-]")
# A straight mark within curly ones is the source's own, and its partner may lie outside the quotation.
_CURLY_CLOSE = re.compile(r"[^“”]{0,2000}”")
_MOST_MARKS_OPEN = 8
_compiled = cache(re.compile)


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
    found: list[Quotation] = []
    for start, end in reversed(list(_quoted(text))):
        words = text[start + 1 : end].strip()
        ties = _compiled(_AFTER).match(text, end + 1), _compiled(_BEFORE).search(text, max(0, start - 200), start)
        after, before = (
            tie if tie and (not tie["loosely"] or len(words.split()) >= _LEAST_LOOSE_WORDS) else None for tie in ties
        )
        cited = _claimed(after) if after else ()
        if not cited and before:
            cited = tuple(citations(before["bare"]))
        elif not cited and end < following[0] <= end + 12 and _JOINED.fullmatch(text, end + 1, following[0]):
            cited = following[1]
        following = start, () if before else cited
        if not cited:
            # Stray marks, such as those of 'tis and worms', must not hide a quotation between them.
            found += reversed(list(quotations_in(words)))
        elif any(map(str.isalnum, words)):
            found.append(Quotation(words, cited))
    yield from reversed(found)


def _claimed(after: re.Match[str]) -> tuple[str, ...]:
    """The sources in which the note after a quotation says that it stands."""
    note = after["note"] or after["bare"]
    # In `"a". §2: "b"` and `"a". §2 says "b"`, the citation is the second's. `§5.2` is another work's.
    if after["bare"] and re.match(rf"[*_]{{0,3}}(?::|\.\d| {_SAYS}\b)", after.string[after.end() : after.end() + 16]):
        return ()
    return () if _NO_CLAIM.search(note) else tuple(citations(_NOT_THE_SOURCE.sub(r"\g<work> ", note)))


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
        if alike and text[alike[-1]] == "“" and mark == '"' and _CURLY_CLOSE.match(text, at):
            continue
        at_a_start = not before or bool(_AT_A_START.match(before)) or (waiting[-1:] == [at - 1] and before != mark)
        if mark in "„‚«「" or (mark in "“‘" and not (alike and text[alike[-1]] in "„‚")):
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
