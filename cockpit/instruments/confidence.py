"""The protocol's confidence, from 0 to 100: how results have moved it, and how the open tests could."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from cockpit.instruments import trials
from cockpit.instruments.beliefs import Contest
from cockpit.protocol.artifact import Item

Effect = Literal["supports", "challenges", "inconclusive"]
_SIGNIFICANT = 5
_STARS = ((25, 5), (18, 4), (12, 3), (6, 2))


def updated(confidence: float, effect: Effect, power: int, weight: float = 1) -> float:
    strength = weight * power / 5
    if effect == "supports":
        return min(99, confidence + 0.15 * strength * (100 - confidence))
    return max(1, confidence - 0.3 * strength * confidence) if effect == "challenges" else confidence


class Move(NamedTuple):
    test: Item
    effect: Effect
    weight: float
    before: float
    after: float

    @property
    def reason(self) -> str:
        guessed = ", a guess" if trials.guesses(self.test, "likelihood_ratio") else ""
        amended = f"; its lock was amended, so it weighs {self.weight:g}" if self.weight < 1 else ""
        return f"{self.test.id} {self.effect} (power {trials.power(self.test)} of 5{guessed}{amended})"

    def to_json(self) -> dict[str, Any]:
        return {
            "test": self.test.id,
            "result": self.effect,
            "power": trials.power(self.test),
            "weight": self.weight,
            "before": round(self.before, 4),
            "after": round(self.after, 4),
            "significant": abs(self.after - self.before) >= _SIGNIFICANT,
            "reason": self.reason,
        }


@dataclass(frozen=True)
class Course:
    hypothesis: Item
    start: float
    moves: list[Move]

    @property
    def end(self) -> float:
        return self.moves[-1].after if self.moves else self.start

    def to_json(self) -> dict[str, Any]:
        item, moves = self.hypothesis, [move.to_json() for move in self.moves]
        figures = {"start": round(self.start, 4), "confidence": round(self.end, 4)}
        return {"hypothesis": item.id, "name": item.title, "state": item.state, **figures, "updates": moves}


def project(contest: Contest, hypothesis: Item, start: float, results: Iterable[tuple[Item, Effect]]) -> Course:
    course = Course(hypothesis, start, [])
    for test, effect in results:
        weight, before = contest.weight(test.id, hypothesis.id), course.end
        course.moves.append(Move(test, effect, weight, before, updated(before, effect, trials.power(test), weight)))
    return course


def so_far(contest: Contest, hypothesis: Item) -> Course:
    """From its prior, through each result that is bound to it."""
    verdicts = ((test, trials.verdicts(test).get(hypothesis.id)) for test in contest.results)
    results: list[tuple[Item, Effect]] = [
        (test, "supports" if matched else "challenges") for test, matched in verdicts if matched is not None
    ]
    return project(contest, hypothesis, min(99, max(1, 100 * contest.priors[hypothesis.id])), results)


class Swing(NamedTuple):
    test: Item
    supports: float
    challenges: float

    @property
    def value(self) -> float:
        return self.supports - self.challenges

    @property
    def stars(self) -> int:
        return next((stars for least, stars in _STARS if self.value >= least), 1)

    def to_json(self) -> dict[str, Any]:
        figures = {"if_supports": self.supports, "if_challenges": self.challenges, "value": self.value}
        return {"test": self.test.id, **{name: round(one, 4) for name, one in figures.items()}, "stars": self.stars}


@dataclass(frozen=True)
class Outlook:
    """`scenario` follows the assumed results. The rest starts where it ends, and covers the other open tests."""

    scenario: Course
    swings: list[Swing]
    best: float
    worst: float

    def to_json(self) -> dict[str, Any]:
        scenario = self.scenario
        return {
            "hypothesis": scenario.hypothesis.id,
            "confidence": round(scenario.start, 4),
            "assumed": [move.to_json() for move in scenario.moves],
            "projected": round(scenario.end, 4),
            "tests": [swing.to_json() for swing in self.swings],
            "best_case": round(self.best, 4),
            "worst_case": round(self.worst, 4),
        }


def what_if(contest: Contest, hypothesis: Item, assumed: Iterable[tuple[Item, Effect]] = ()) -> Outlook:
    scenario = project(contest, hypothesis, so_far(contest, hypothesis).end, assumed)
    taken = {move.test.id for move in scenario.moves}
    tests = [test for test in contest.open_tests if test.id not in taken and hypothesis.id in contest.expected[test.id]]

    def after(some: list[Item], effect: Effect) -> float:
        return project(contest, hypothesis, scenario.end, ((test, effect) for test in some)).end

    swings = [Swing(test, after([test], "supports"), after([test], "challenges")) for test in tests]
    swings.sort(key=lambda swing: -swing.value)
    return Outlook(scenario, swings, after(tests, "supports"), after(tests, "challenges"))
