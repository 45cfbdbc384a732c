"""Ranks the open tests by how much they are expected to teach, for what they cost."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cockpit.instruments import trials
from cockpit.instruments.beliefs import Contest, likelihoods
from cockpit.protocol.artifact import Item
from cockpit.protocol.status import is_solved

CAVEAT = (
    "These are estimates. They take the authors' scores on trust, suppose that one live hypothesis is right, "
    "and guess that outcomes worded differently do differ."
)


class Ranked(NamedTuple):
    test: Item
    bits: float
    cost: int
    camps: list[list[str]]

    @property
    def value(self) -> float:
        return self.bits / self.cost

    @property
    def reason(self) -> str:
        if len(self.camps) < 2:
            return "tells no two live hypotheses apart"
        return "tells " + " from ".join("/".join(camp) for camp in self.camps)

    @property
    def guesses(self) -> list[str]:
        return trials.guesses(self.test, "likelihood_ratio", "cost", "speed")

    @property
    def summary(self) -> str:
        guessed = ", from guessed scores" if self.guesses else ""
        return f"{self.reason}; about {self.bits:.2f} bits at cost {self.cost}{guessed}"

    def to_json(self) -> dict[str, Any]:
        return {
            "test": self.test.id,
            "name": self.test.title,
            "expected_information_gain": round(self.bits, 6),
            "cost": self.cost,
            "gain_per_cost": round(self.value, 6),
            "likelihood_ratio": trials.ratio(self.test),
            "separates": self.camps,
            "reason": self.reason,
            "guesses": self.guesses,
        }


@dataclass(frozen=True)
class Ranking:
    """With no `best`, `why_none` says what is missing."""

    tests: list[Ranked]
    why_none: str

    @property
    def best(self) -> Ranked | None:
        return None if self.why_none else self.tests[0]

    @property
    def headline(self) -> str:
        best = self.best
        return f"Next best test: {best.test.id} {best.test.title} ({best.summary})." if best else self.why_none

    def to_json(self) -> dict[str, Any]:
        tests = [one.to_json() for one in self.tests]
        return {"next": tests[0] if self.best else None, "message": self.headline, "tests": tests}


def entropy(chances: Iterable[float]) -> float:
    return abs(sum(chance * math.log2(chance) for chance in chances if chance > 0))


def expected_gain(chances: Mapping[str, float], camps: list[list[str]], ratio: float) -> float:
    """The mutual information of the outcome and the true hypothesis, in bits."""
    if len(camps) < 2:
        return 0.0
    hit, miss, even = likelihoods(ratio, len(camps))
    masses = [sum(chances[one] for one in camp) for camp in camps]
    committed = sum(masses)
    outcomes = [mass * hit + (committed - mass) * miss + (1 - committed) * even for mass in masses]
    noise = committed * entropy([hit, *[miss] * (len(camps) - 1)]) + (1 - committed) * math.log2(len(camps))
    return max(0.0, entropy(outcomes) - noise)


def rank(contest: Contest) -> Ranking:
    rivals = contest.rivals
    if len(rivals) == 1 and is_solved(contest.artifact):
        return Ranking([], f"{rivals[0]} is the only hypothesis left, so there are no rivals to tell apart.")
    if len(rivals) < 2:
        left = f"{rivals[0]} is the only live hypothesis" if rivals else "There is no live hypothesis"
        return Ranking([], f"{left}, so no test can tell rivals apart. Add a rival.")
    tests = []
    for test in contest.open_tests:
        camps = trials.camps(test, rivals)
        bits = expected_gain(contest.probabilities, camps, trials.ratio(test))
        tests.append(Ranked(test, bits, trials.cost(test), camps))
    tests.sort(key=lambda one: (len(one.camps) < 2, -round(one.value, 12)))
    if tests and len(tests[0].camps) > 1:
        return Ranking(tests, "")
    lack = "No open test tells the live hypotheses apart" if tests else "There is no open test"
    return Ranking(tests, f"{lack}. Ask for one whose expected outcomes differ.")
