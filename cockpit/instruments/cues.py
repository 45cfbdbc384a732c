"""Finds words and phrases in a text. A cue is never a regular expression, so a user's file can't make it slow."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

_MOST_CHARACTERS = 50_000


def _plain(text: str) -> str:
    """Without letter case or accents."""
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))


@lru_cache(maxsize=8192)
def phrases_of(cue: str) -> tuple[tuple[str, ...], ...]:
    """`seed*` stands for any word that starts so, and `train ... test` for the one somewhere before the other."""
    parts = (tuple(re.findall(r"[^\W_]+\*?", part)) for part in _plain(cue).split("..."))
    return tuple(filter(None, parts))


class Text:
    def __init__(self, text: str) -> None:
        self.words = re.findall(r"[^\W_]+", _plain(text[:_MOST_CHARACTERS]))
        self._sorted = sorted(set(self.words))

    def found(self, cues: Iterable[str]) -> list[str]:
        """The text's own words for each cue that it holds. Words that fit two cues count once."""
        return list(dict.fromkeys(filter(None, map(self._find, cues))))

    def _find(self, cue: str) -> str:
        place, seen = 0, []
        for phrase in phrases_of(cue):
            if not all(map(self._has, phrase)):
                return ""
            starts = range(place, len(self.words) - len(phrase) + 1)
            start = next((at for at in starts if all(map(_fits, phrase, self.words[at : at + len(phrase)]))), None)
            if start is None:
                return ""
            place = start + len(phrase)
            seen.append(" ".join(self.words[start:place]))
        return " … ".join(seen)

    def _has(self, wanted: str) -> bool:
        at = bisect_left(self._sorted, wanted.rstrip("*"))
        return at < len(self._sorted) and _fits(wanted, self._sorted[at])


def _fits(wanted: str, word: str) -> bool:
    return word.startswith(wanted[:-1]) if wanted[-1] == "*" else word == wanted
