"""Finds twins: hypotheses by different authors that give one explanation.

Shared words are weak evidence, and a false story merged into a true one would borrow its credit. So only clear cases
are merged unasked. For the rest, an agent says so with `same_as`.
"""

import re
from itertools import combinations

from cockpit.instruments.similarity import Sketch, compare
from cockpit.instruments.words import stems
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.links import said_of
from cockpit.protocol.schema import HYPOTHESES, TESTS

_LIKELY, _LIKELY_CLAIM = 0.45, 0.4
# The least likeness, and the fewest words that the claims share, by what the two patches show.
_SAME_FILES, _NO_PATCH, _OTHER_FILES = (_LIKELY, 3), (0.55, 4), (0.8, 4)
_SAME_WORDS = 0.95
_DENIAL = re.compile(r"\b(?:not|innocent|unrelated|irrelevant)\b|n't\b", re.IGNORECASE)
_OPPOSITES = (
    *("first last", "before after", "start end", "min max", "minimum maximum", "upper lower", "up down", "left right"),
    *("high low", "large small", "long short", "more less", "many few", "early late", "old new", "read write"),
    *("reads writes", "open close", "input output", "client server", "true false", "over under", "hit miss"),
)
_PATCHED_FILE = re.compile(r"^\+\+\+ (.+)$", re.MULTILINE)


def find(artifact: Artifact, question: str) -> list[tuple[Item, Item]]:
    """Return the pairs that may be twins, each with the earlier one first."""
    return [(one, other) for one, other, likeness, _ in _pairs(artifact, question) if likeness >= _LIKELY]


def certain(artifact: Artifact, question: str) -> list[tuple[Item, Item]]:
    """Return the pairs that are clear enough to merge, the most alike first."""
    found = []
    for one, other, likeness, shared in sorted(_pairs(artifact, question), key=lambda pair: -pair[2]):
        files, other_files = (set(_PATCHED_FILE.findall(item.text("patch"))) for item in (one, other))
        least, fewest = _SAME_FILES if files & other_files else _OTHER_FILES if files and other_files else _NO_PATCH
        agree = bool(_DENIAL.search(one.text("claim"))) == bool(_DENIAL.search(other.text("claim")))
        claims = compare(
            *(Sketch.of(f"{item.text('name')} {item.text('claim')}", question=question) for item in (one, other))
        )
        # A mechanism may be copied word for word under another claim.
        is_alike = likeness >= least and shared >= fewest and claims.score >= _LIKELY_CLAIM
        if agree and not _are_opposite(one, other) and (is_alike or min(likeness, claims.score) >= _SAME_WORDS):
            found.append((one, other))
    return found


def told_apart(artifact: Artifact, one: str, other: str) -> str:
    """Return the id of a test that expects different things of the two, or nothing."""
    for test in artifact.live(TESTS):
        conditions = {"".join(said_of(test, "checks", item).split()) for item in (one, other)}
        if len(conditions - {""}) == 2:
            return test.id
    return ""


def _are_opposite(one: Item, other: Item) -> bool:
    """Return whether each claim has a word whose opposite only the other has."""
    words, others = (
        set(re.findall(r"[a-z]+", f"{item.text('name')} {item.text('claim')}".lower())) for item in (one, other)
    )
    return any((words - others) & set(pair.split()) and (others - words) & set(pair.split()) for pair in _OPPOSITES)


def _pairs(artifact: Artifact, question: str) -> list[tuple[Item, Item, float, int]]:
    """Return each pair that could be twins, with its likeness and the number of words that its claims share."""
    items = [item for item in artifact.live(HYPOTHESES) if not (item.text("same_as") or item.strings("joins"))]
    sketches = {
        item.id: Sketch.of(" ".join(item.text(name) for name in ("name", "claim", "mechanism")), question=question)
        for item in items
    }
    words = {item.id: stems(f"{item.text('name')} {item.text('claim')}") - stems(question) for item in items}
    pairs = []
    for one, other in combinations(items, 2):
        related = one.id == other.text("parent") or one.added.author == other.added.author
        if not related and not told_apart(artifact, one.id, other.id):
            first, second = sketches[one.id], sketches[other.id]
            pairs.append((one, other, compare(first, second).score, len(words[one.id] & words[other.id])))
    return pairs
