"""Two tables that sum an investigation up: the funnel by round, and hypotheses against tests."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.lifecycle import is_merged
from cockpit.protocol.links import expected_of, said_of, tested_by
from cockpit.protocol.schema import HYPOTHESES, TESTS


def funnel_by_round(artifact: Artifact, rounds: Sequence[int]) -> dict[int, Counter[str]]:
    """How many hypotheses were in each state when each round ended."""
    moves = [c for c in artifact.history if c.field == "state" and artifact.items[c.item].section is HYPOTHESES]
    moves = [move for move in moves if not is_merged(artifact.items[move.item])]
    return {
        number: Counter({move.item: move.after for move in moves if move.stamp.round <= number}.values())
        for number in rounds
    }


class Cell(NamedTuple):
    verdict: Literal["matched", "violated", "predicted", "silent"]
    expected: str


def matrix(artifact: Artifact) -> list[tuple[Item, list[tuple[Item, Cell]]]]:
    """For each hypothesis, what each live test expects of it and has shown."""
    hypotheses = artifact.section(HYPOTHESES)
    columns = [(test, tested_by(test, hypotheses)) for test in artifact.live(TESTS)]
    return [(item, [(test, _cell(test, item.id, tested)) for test, tested in columns]) for item in hypotheses]


def _cell(test: Item, hypothesis: str, tested: set[str]) -> Cell:
    verdict, expected = said_of(test, "verdicts", hypothesis), expected_of(test, hypothesis)
    if verdict in ("matched", "violated"):
        return Cell("matched" if verdict == "matched" else "violated", expected)
    return Cell("predicted" if hypothesis in tested else "silent", expected)
