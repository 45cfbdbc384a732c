"""How alike two hypotheses are: claim 0.5, mechanism 0.3, domain 0.2, rescaled over the parts that both have."""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain
from operator import or_
from typing import NamedTuple, Self

from cockpit.instruments.words import stems
from cockpit.protocol.anchors import CITATION, may_cite

CLAIM, MECHANISM, DOMAIN = 0.5, 0.3, 0.2
RELATED, CLUSTERED, DUPLICATE = 0.3, 0.5, 0.8
# From this likeness of its texts on, a hypothesis is taken for a killed one again.
_REPEATED = 0.3
# Rivals all repeat their question, so its words say little about which of them is which.
_QUESTION_WEIGHT = 0.35

# Two texts that share more stems than this are compared without further ado.
_MOST_COUNTED = 16
# What a hypothesis cites is no part of what it says.
_CITATION = re.compile(CITATION)
_SLACK = 1 - 1e-5


class Vector(NamedTuple):
    """A text's stems. Those that are `weak` come from the question."""

    stems: frozenset[str]
    weak: frozenset[str]
    length: float

    @classmethod
    def of(cls, text: str, asked: frozenset[str]) -> Self:
        weak = (found := stems(_CITATION.sub(" ", text) if may_cite(text) else text)) & asked
        return cls(found, weak, math.sqrt(len(found) - len(weak) * (1 - _QUESTION_WEIGHT**2)))


class Sketch(NamedTuple):
    claim: Vector
    mechanism: Vector
    domain: frozenset[str]

    @classmethod
    def of(cls, claim: str, mechanism: str = "", domain: Iterable[str] = (), question: str = "") -> Self:
        asked, labels = _question_stems(question), [" ".join(sorted(stems(label))) for label in domain]
        return cls(Vector.of(claim, asked), Vector.of(mechanism, asked), frozenset(filter(None, labels)))


class Likeness(NamedTuple):
    """Each from 0 to 1. A part is None where either hypothesis lacks it."""

    score: float
    claim: float
    mechanism: float | None
    domain: float | None

    @property
    def content(self) -> float:
        return _weighed(self.claim, self.mechanism, None)

    def breakdown(self) -> dict[str, float | None]:
        parts = {"statement": self.claim, "mechanism": self.mechanism, "domain": self.domain, "content": self.content}
        return {name: value and round(value, 3) for name, value in parts.items()}

    def reason(self) -> str:
        parts = {"claim": self.claim, "mechanism": self.mechanism, "domain": self.domain}
        return ", ".join(f"{name} {value:.0%}" for name, value in parts.items() if value is not None)


def compare(one: Sketch, other: Sketch) -> Likeness:
    """Cosine for the two texts, and Jaccard for the domains."""
    claim = _cosine(one.claim, other.claim)
    mechanism = _cosine(one.mechanism, other.mechanism) if one.mechanism.stems and other.mechanism.stems else None
    domain = len(one.domain & other.domain) / len(one.domain | other.domain) if one.domain and other.domain else None
    return Likeness(_weighed(claim, mechanism, domain), claim, mechanism, domain)


def rank(query: Sketch, candidates: Sequence[Sketch], least: float) -> list[tuple[int, Likeness]]:
    """The places of the candidates that score at least so much, best first. A shared domain alone is no match."""
    places = _sharing_enough([query], candidates, _needed(least, bool(query.domain)))
    found = ((place, compare(query, candidates[place])) for place in places)
    return sorted((one for one in found if one[1].score >= least), key=lambda one: -one[1].score)


def maybe_repeated(queries: Sequence[Sketch], candidates: Sequence[Sketch]) -> list[int]:
    """In one pass, the places of the few candidates that `repeated` could find for any of these."""
    return _sharing_enough(queries, candidates, _needed(_REPEATED, False))


def repeated(query: Sketch, candidates: Sequence[Sketch]) -> Iterator[tuple[int, Likeness]]:
    """The candidates that the query says again. Rivals share their domain, so the texts decide; one word does not."""
    own = query.claim.stems | query.mechanism.stems
    for place, texts in rank(query._replace(domain=frozenset()), candidates, _REPEATED):
        other = candidates[place]
        if texts.score >= DUPLICATE or len(own & (other.claim.stems | other.mechanism.stems)) > 1:
            yield place, compare(query, other)


def pairs(sketches: Sequence[Sketch], least: float) -> Iterator[tuple[int, int, Likeness]]:
    """Every two that `rank` would match, the earlier first, without comparing all with all."""
    needed = _needed(least, any(one.domain for one in sketches))
    claims, mechanisms = _Index([one.claim for one in sketches]), _Index([one.mechanism for one in sketches])
    for place, sketch in enumerate(sketches):
        possible = claims.near(sketch.claim, needed) | mechanisms.near(sketch.mechanism, needed)
        possible &= (1 << place) - 1
        while possible:
            possible ^= 1 << (earlier := possible.bit_length() - 1)
            if (likeness := compare(sketches[earlier], sketch)).score >= least:
                yield earlier, place, likeness


def clusters(sketches: Sequence[Sketch], least: float) -> list[list[int]]:
    """Groups of two or more that are joined by likenesses of at least so much, the largest first."""
    groups = [[place] for place in range(len(sketches))]
    for one, other, _ in pairs(sketches, least):
        small, large = sorted((groups[one], groups[other]), key=len)
        if small is not large:
            large += small
            for place in small:
                groups[place] = large
    distinct = {id(group): group for group in groups if len(group) > 1}
    return sorted(map(sorted, distinct.values()), key=lambda group: (-len(group), group))


def relevance(topic: str, texts: Sequence[str]) -> list[float]:
    """The cosine of each text with the topic, in which a word that many of the texts hold counts for less."""
    wanted, bags = stems(topic), list(map(cache(stems), texts))
    holders = Counter(chain.from_iterable(bags))
    # Smoothed, so that a lab's first few memories are not judged by chance.
    square = {stem: math.log(1 + (len(bags) + 20) / (holders[stem] + 5)) ** 2 for stem in wanted.union(holders)}

    def mass(bag: frozenset[str]) -> float:
        return sum(map(square.__getitem__, bag))

    own = mass(wanted)
    return [mass(shared) / math.sqrt(own * mass(bag)) if (shared := bag & wanted) else 0.0 for bag in bags]


class _Index:
    """Sets of vectors are the bits of an integer, so that one vector is held against all the others at once."""

    def __init__(self, vectors: Sequence[Vector]) -> None:
        self._holders: dict[str, int] = defaultdict(int)
        by_length: dict[float, int] = defaultdict(int)
        for place, vector in enumerate(vectors):
            by_length[vector.length] |= (bit := 1 << place)
            for stem in vector.stems:
                self._holders[stem] |= bit
        self._lengths = sorted(by_length)
        self._no_longer = [0, *accumulate((by_length[length] for length in self._lengths), or_)]

    def near(self, vector: Vector, needed: float) -> int:
        """Those that share enough stems, for their length, to have such a cosine with it."""
        # At each place, those that share at least that many.
        sharing = [-1] + [0] * min(len(vector.stems), _MOST_COUNTED)
        for seen, stem in enumerate(vector.stems, 1):
            holders = self._holders[stem]
            for count in range(min(seen, _MOST_COUNTED), 0, -1):
                sharing[count] |= sharing[count - 1] & holders
        found = 0
        for count, some in enumerate(sharing[1:], 1):
            longest = count / (needed * vector.length) if needed and count < _MOST_COUNTED else math.inf
            found |= some & self._no_longer[bisect_right(self._lengths, longest)]
        return found


_question_stems = lru_cache(maxsize=64)(stems)


def _sharing_enough(queries: Sequence[Sketch], candidates: Sequence[Sketch], needed: float) -> list[int]:
    """A cosine is at most the number of shared stems over the two lengths."""

    def pooled(vectors: list[Vector]) -> tuple[frozenset[str], float]:
        shortest = min((one.length for one in vectors if one.stems), default=0)
        return frozenset().union(*(one.stems for one in vectors)), needed * shortest

    claim, of_claim = pooled([one.claim for one in queries])
    mechanism, of_mechanism = pooled([one.mechanism for one in queries])
    return [
        place
        for place, other in enumerate(candidates)
        if len(claim & other.claim.stems) > of_claim * other.claim.length
        or len(mechanism & other.mechanism.stems) > of_mechanism * other.mechanism.length
    ]


def _needed(least: float, has_domain: bool) -> float:
    """How alike the claims or the mechanisms must be for such a score, however much a shared domain adds."""
    return max(least - has_domain * (1 - least) * DOMAIN / CLAIM, 0) * _SLACK


def _cosine(one: Vector, other: Vector) -> float:
    if not (shared := one.stems & other.stems):
        return 0.0
    twice, once = len(one.weak & other.weak), len(shared & (one.weak ^ other.weak))
    product = len(shared) - twice - once + _QUESTION_WEIGHT * (once + _QUESTION_WEIGHT * twice)
    return min(product / (one.length * other.length), 1.0)


def _weighed(claim: float, mechanism: float | None, domain: float | None) -> float:
    total = CLAIM * claim + MECHANISM * (mechanism or 0) + DOMAIN * (domain or 0)
    return round(total / (CLAIM + MECHANISM * (mechanism is not None) + DOMAIN * (domain is not None)), 6)
