"""Which rules could match a text at all. Most text is spared every pattern by one pass over its words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from cockpit.reflexes.sanitize.vocabulary import Rule

_LETTERS_ONLY = bytes(code if 97 <= code <= 122 else 32 for code in range(256))
_RUN = re.compile("[a-z]{3,}")


class Cued(NamedTuple):
    """The cues that a text holds and the rules that they call for, with their bits."""

    cues: list[tuple[str, int]]
    rules: list[tuple[int, Rule]]

    def rules_for(self, part: str) -> list[Rule]:
        found = reduce(or_, (bits for cue, bits in self.cues if cue in part), 0)
        return [rule for needs, rule in self.rules if found & needs == needs]


class Cues:
    """Each `&` part of a rule's cues has a bit. A cue is looked for only if a word holds its longest run of letters."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        parts = dict.fromkeys(part for rule in rules for part in rule.cues.split("&"))
        bit_of = {part: 1 << place for place, part in enumerate(parts)}
        self._needs = [(sum({bit_of[part] for part in rule.cues.split("&")}), rule) for rule in rules]
        self._bits = defaultdict[str, int](int)
        for part, bit in bit_of.items():
            for cue in part.split("|"):
                self._bits[cue] |= bit
        self._by_start = defaultdict[str, list[tuple[str, str]]](list)
        self._plain, self._foreign = list[str](), list[str]()
        for cue in self._bits:
            if not cue.isascii():
                self._foreign.append(cue)
            elif runs := _RUN.findall(cue):
                key = max(reversed(runs), key=len)
                self._by_start[key[:3]].append((key, cue))
            else:
                self._plain.append(cue)
        self._hinted_by = lru_cache(maxsize=20_000)(self._hints)
        self._called_for = lru_cache(maxsize=256)(self._rules)

    def in_text(self, text: str) -> Cued:
        words = set(text.encode(errors="replace").translate(_LETTERS_ONLY).split())
        hinted = set(self._plain).union(*map(self._hinted_by, words), () if text.isascii() else self._foreign)
        held = [(cue, self._bits[cue]) for cue in hinted if cue in text]
        if not (rules := self._called_for(reduce(or_, (bits for _, bits in held), 0))):
            return Cued([], [])
        wanted = reduce(or_, (needs for needs, _ in rules), 0)
        return Cued([one for one in held if one[1] & wanted], rules)

    def _rules(self, found: int) -> list[tuple[int, Rule]]:
        return [one for one in self._needs if found & one[0] == one[0]]

    def _hints(self, letters: bytes) -> tuple[str, ...]:
        word = letters.decode()
        starts = self._by_start.keys() & {word[place : place + 3] for place in range(len(word) - 2)}
        return tuple(cue for start in starts for key, cue in self._by_start[start] if key in word)
