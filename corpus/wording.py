"""Holds a quotation against a text, word for word.

Layout, letter case, accents, Markdown and punctuation are no difference. Numbers and signs such as < and - are words.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import accumulate

from corpus.decoding import UNSPACED_LETTERS

_LETTER = rf"[^\W_{UNSPACED_LETTERS}]"
_WORD = re.compile(
    rf"\d+(?:[.,]\d+)+|(?<![\w.])\.\d+|\d+(?=[⁰¹²³⁴-⁹])|{_LETTER}+(?:['’]{_LETTER}+)*|[{UNSPACED_LETTERS}]"
    r"|(?<![^\s(\[=^])[-−–](?=\.?\d)|!=|[⁻<>=≤≥≠≈±+%×$€£]"
)
# In ASCII text with none of these, a far quicker pattern finds the same words.
_NOT_ONLY_LETTERS, _ASCII_LETTERS = re.compile(r"[0-9'<>=+%$]"), re.compile("[a-z]+")
# A block quote's marks, and a link's address.
_MARKUP = re.compile(r"^[ \t]*(?:>[ \t]?)+|(?<=\])\([^()\s]{1,500}\)", re.MULTILINE)
# A footnote's mark, which nobody quotes. After a letter, [1] may be an index.
_FOOTNOTE = re.compile(r"(?<=[.,;:])(?:\[\d{1,3}\])+|\[\^\w{1,30}\]")
# What may join two parts of one word: a hyphen, at the end of a line too, or marks of emphasis or of editing.
_JOINT = re.compile(r"[-‐‑\xad](?:[ \t]*\n\s*)?|[*\[\]\u200b\u2060]+")
_GAP = re.compile(r"\.\s?\.\s?\.|…|\[(?:sic|emphasis (?:added|mine))\]", re.IGNORECASE)
# A quotation that starts after one of these has changed the word into its opposite.
_NEGATING = ("non", "un", "anti")
_ALIKE = str.maketrans({"’": "'", "ʼ": "'", "−": "-", "–": "-", "æ": "ae", "œ": "oe"})
_SLACK = 4

Span = tuple[int, int]


@lru_cache(maxsize=65536)
def _folded(word: str) -> str:
    if word.isascii():
        return word.lower()
    plain = "".join(letter for letter in unicodedata.normalize("NFD", word) if not "\u0300" <= letter <= "\u036f")
    return unicodedata.normalize("NFKC", plain).casefold().translate(_ALIKE)


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])


@dataclass(frozen=True)
class Likeness:
    """`share` is how much of the quotation's wording the text has, from 0 to 1."""

    share: float
    text: str


class Wording:
    def __init__(self, text: str, *, marked_up: bool = True) -> None:
        self.text = unicodedata.normalize("NFC", text)
        marked_up = marked_up and (">" in text or "](" in text)
        bare = _MARKUP.sub(_blank, self.text) if marked_up else self.text
        self._bare = _FOOTNOTE.sub(_blank, bare) if "[" in bare else bare

    @cached_property
    def words(self) -> list[str]:
        bare = self._bare
        if not bare.isascii():
            return list(map(_folded, _WORD.findall(bare)))
        return (_WORD if _NOT_ONLY_LETTERS.search(bare) else _ASCII_LETTERS).findall(bare.lower())

    @cached_property
    def _found(self) -> list[re.Match[str]]:
        return list(_WORD.finditer(self._bare))

    @cached_property
    def _run(self) -> str:
        return "".join(self.words)

    @cached_property
    def _edges(self) -> list[int]:
        return list(accumulate(map(len, self.words), initial=0))

    def span(self, first: int, end: int) -> Span:
        """Of the words from `first` up to `end`, in the text."""
        return self._found[first].start(), self._found[end - 1].end()

    def find(self, quotation: str, *, touching: Span | None = None) -> bool:
        """Whether its parts between ellipses stand here in order; with `touching`, one of them in that range."""
        parts = _parts(quotation)
        places = [list(self._places(part)) for part in parts]
        # The earliest that the parts so far can end: in any way, and with one of them in the range.
        never = len(self.words) + 1
        anyhow, touched = 0, never if touching else 0
        for found in places:
            ends = [
                end
                for first, end in found
                if first >= touched or (first >= anyhow and self._meets(first, end, touching))
            ]
            touched = min(ends, default=never)
            anyhow = min((end for first, end in found if first >= anyhow), default=never)
        return touched < never

    def may_hold_part_of(self, quotation: str) -> bool:
        """Whether the quotation might lie partly here and partly in the text before or after."""
        own = self._run

        def overlaps(part: Wording) -> bool:
            run, cuts = part._run, part._edges[1:-1]
            return run in own or own in run or any(own.endswith(run[:at]) or own.startswith(run[at:]) for at in cuts)

        return any(map(overlaps, _parts(quotation)))

    def share_of(self, quotation: str) -> float:
        """How many of its words occur here at all: the most that `nearest` could find, and quicker to tell."""
        wanted, own = [word for part in _parts(quotation) for word in part.words], set(self.words)
        return sum(word in own for word in wanted) / (len(wanted) or 1)

    def nearest(self, quotation: str) -> Likeness:
        """For each part of the quotation, the stretch of this text that is most like it."""
        parts = _parts(quotation)
        if not self.words or not parts:
            return Likeness(0, "")
        found = [self._stretch(part.words[:400]) for part in parts[:20]]
        texts = [
            " ".join(self._bare[slice(*self.span(first - self._is_negated(first), end))].replace("*", "").split())
            for _, first, end in found
        ]
        share = sum(same for same, _, _ in found) / sum(len(part.words) for part in parts)
        return Likeness(share, " … ".join(dict.fromkeys(texts)))

    def _meets(self, first: int, end: int, other: Span | None) -> bool:
        return other is None or (self.span(first, end)[0] < other[1] and other[0] < self.span(first, end)[1])

    def _places(self, part: "Wording") -> Iterator[Span]:
        at = -1
        while (at := self._run.find(part._run, at + 1)) >= 0:
            first, end = bisect_left(self._edges, at), bisect_right(self._edges, at + len(part._run)) - 1
            if self._edges[first] != at or self._edges[end] != at + len(part._run):
                continue
            if self._is_negated(first):
                continue
            if self.words[first:end] == part.words:
                yield first, end
                continue
            own = {self._edges[place] - at: place for place in range(first, end + 1)}
            theirs = {edge: place for place, edge in enumerate(part._edges)}
            if all(self._joined(own[edge]) for edge in own.keys() - theirs.keys()) and all(
                part._joined(theirs[edge]) for edge in theirs.keys() - own.keys()
            ):
                yield first, end

    def _is_negated(self, place: int) -> bool:
        return place > 0 and self.words[place - 1] in _NEGATING and self._joined(place)

    def _joined(self, place: int) -> bool:
        """Whether this word and the one before it may be one word."""
        before, after = self._found[place - 1], self._found[place]
        return not after[0][0].isdigit() and bool(_JOINT.fullmatch(self._bare, before.end(), after.start()))

    @cached_property
    def _where(self) -> dict[str, list[int]]:
        where: dict[str, list[int]] = {}
        for place, word in enumerate(self.words):
            where.setdefault(word, []).append(place)
        return where

    def _stretch(self, wanted: list[str]) -> tuple[int, int, int]:
        """How many words agree, and where the stretch starts and ends. Each word votes for a start; rare ones most."""
        votes: Counter[int] = Counter()
        for offset, word in enumerate(wanted):
            places = self._where.get(word, [])[:200]
            for place in places:
                votes[place - offset] += 1 + 8 // len(places)
        leaders = [start for start, _ in votes.most_common(12)]
        start = max(leaders, key=lambda at: votes[at] + sum(votes[at + by] for by in range(-2, 3)), default=0)
        low = max(0, start - _SLACK)
        near = self.words[low : start + len(wanted) + _SLACK]
        blocks = SequenceMatcher(None, wanted, near, autojunk=False).get_matching_blocks()[:-1]
        if not blocks:
            return 0, 0, min(len(wanted), len(self.words))
        first, end = low + blocks[0].b - blocks[0].a, low + blocks[-1].b + len(wanted) - blocks[-1].a
        return sum(block.size for block in blocks), max(0, first), min(end, len(self.words))


@lru_cache(maxsize=256)
def _parts(quotation: str) -> list[Wording]:
    parts = (Wording(part, marked_up="\n" in part or "](" in part) for part in _GAP.split(quotation))
    return [part for part in parts if part.words]


def differences(one: str, other: str) -> tuple[list[Span], list[Span]]:
    """In each of two texts, the ranges of the words that the other lacks there."""
    left, right = Wording(one, marked_up=False), Wording(other, marked_up=False)
    changes = [
        op for op in SequenceMatcher(None, left.words, right.words, autojunk=False).get_opcodes() if op[0] != "equal"
    ]
    return (
        [left.span(first, end) for _, first, end, _, _ in changes if end > first],
        [right.span(first, end) for _, _, _, first, end in changes if end > first],
    )
