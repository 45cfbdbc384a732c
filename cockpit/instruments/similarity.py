"""How alike two hypotheses are: claim 0.5, mechanism 0.3, domain 0.2, rescaled over the parts that both have."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

from cockpit.instruments.words import stems

CLAIM, MECHANISM, DOMAIN = 0.5, 0.3, 0.2
RELATED, CLUSTERED, DUPLICATE = 0.3, 0.5, 0.8
# From this likeness of its texts on, a hypothesis is taken for a killed one again.
_REPEATED = 0.3
# Rivals all repeat their question, so its words say little about which of them is which.
_QUESTION_WEIGHT = 0.35

# By stem, of length 1.
Vector = dict[str, float]


@dataclass(frozen=True, slots=True)
class Sketch:
    claim: Vector
    mechanism: Vector
    domain: frozenset[str]

    @classmethod
    def of(cls, claim: str, mechanism: str = "", domain: Iterable[str] = (), question: str = "") -> Self:
        asked, labels = _question_stems(question), (" ".join(sorted(stems(label))) for label in domain)
        return cls(_vector(stems(claim), asked), _vector(stems(mechanism), asked), frozenset(filter(None, labels)))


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
    mechanism = _cosine(one.mechanism, other.mechanism) if one.mechanism and other.mechanism else None
    domain = len(one.domain & other.domain) / len(one.domain | other.domain) if one.domain and other.domain else None
    return Likeness(_weighed(claim, mechanism, domain), claim, mechanism, domain)


def rank(query: Sketch, candidates: Sequence[Sketch], least: float) -> list[tuple[int, Likeness]]:
    """The places of the candidates that score at least so much, best first. A shared domain alone is no match."""
    claim, mechanism = query.claim.keys(), query.mechanism.keys()
    found = (
        (place, compare(query, other))
        for place, other in enumerate(candidates)
        if not (claim.isdisjoint(other.claim) and mechanism.isdisjoint(other.mechanism))
    )
    return sorted((one for one in found if one[1].score >= least), key=lambda one: -one[1].score)


def repeats(query: Sketch, candidates: Sequence[Sketch]) -> list[tuple[int, Likeness]]:
    """The candidates that the query says again. Rivals share their domain, so the texts decide; one word does not."""

    def is_repeat(other: Sketch, likeness: Likeness) -> bool:
        shared = (query.claim.keys() | query.mechanism.keys()) & (other.claim.keys() | other.mechanism.keys())
        return likeness.content >= _REPEATED and (len(shared) > 1 or likeness.content >= DUPLICATE)

    found = rank(query, candidates, _REPEATED * CLAIM / (CLAIM + DOMAIN))
    return [(place, likeness) for place, likeness in found if is_repeat(candidates[place], likeness)]


def pairs(sketches: Sequence[Sketch], least: float) -> Iterator[tuple[int, int, Likeness]]:
    """Every two that `rank` would match, the earlier first, without comparing all with all."""
    # The claims or the mechanisms must be this alike, however much a shared domain adds.
    needed = max(least - (1 - least) * DOMAIN / CLAIM, 0) if any(one.domain for one in sketches) else least
    parts = [_Postings([one.claim for one in sketches], needed), _Postings([one.mechanism for one in sketches], needed)]
    for place, sketch in enumerate(sketches):
        for earlier in sorted(parts[0].add(place) | parts[1].add(place)):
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
    wanted, bags = stems(topic), [stems(text) for text in texts]
    holders: dict[str, int] = defaultdict(int)
    for bag in bags:
        for stem in bag:
            holders[stem] += 1
    # Smoothed, so that a lab's first few memories are not judged by chance.
    square = {stem: math.log(1 + (len(bags) + 20) / (holders[stem] + 5)) ** 2 for stem in wanted.union(holders)}

    def mass(bag: frozenset[str]) -> float:
        return sum(map(square.__getitem__, bag))

    own = mass(wanted)
    return [mass(shared) / math.sqrt(own * mass(bag)) if (shared := bag & wanted) else 0.0 for bag in bags]


class _Postings:
    """Prefix filtering: two vectors with a cosine of `needed` must share one of the rarer stems of each."""

    def __init__(self, vectors: Sequence[Vector], needed: float) -> None:
        self._vectors, self._needed = vectors, needed
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._counts: dict[str, int] = defaultdict(int)
        for vector in vectors:
            for stem in vector:
                self._counts[stem] += 1

    def add(self, place: int) -> set[int]:
        """Returns the earlier vectors that may be alike enough."""
        vector, rest, found = self._vectors[place], 1.0, set[int]()
        for stem in sorted(vector, key=lambda stem: (self._counts[stem], stem)):
            if rest < self._needed**2 - 1e-6:
                break
            found.update(self._holders[stem])
            self._holders[stem].append(place)
            rest -= vector[stem] ** 2
        return found


_question_stems = lru_cache(maxsize=64)(stems)


def _vector(found: frozenset[str], asked: frozenset[str]) -> Vector:
    weak = found & asked
    length = math.sqrt(len(found) - len(weak) + len(weak) * _QUESTION_WEIGHT**2) or 1
    return dict.fromkeys(found, 1 / length) | dict.fromkeys(weak, _QUESTION_WEIGHT / length)


def _cosine(one: Vector, other: Vector) -> float:
    shared = one.keys() & other.keys()
    return min(math.fsum([one[stem] * other[stem] for stem in shared]), 1.0) if shared else 0.0


def _weighed(claim: float, mechanism: float | None, domain: float | None) -> float:
    total = CLAIM * claim + MECHANISM * (mechanism or 0) + DOMAIN * (domain or 0)
    return round(total / (CLAIM + MECHANISM * (mechanism is not None) + DOMAIN * (domain is not None)), 6)
