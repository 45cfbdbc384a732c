"""Priors, and the probabilities that Bayes' rule makes of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from cockpit.instruments import trials
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.schema import HYPOTHESES, TESTS

# No result can move a certainty, so no prior is taken for one.
LEAST_PRIOR, MOST_PRIOR = 0.01, 0.99
# The least integrity of a lock for each weight.
_WEIGHTS = ((100, 1.0), (75, 0.8), (50, 0.5), (0, 0.2))


@dataclass(frozen=True)
class Contest:
    """A thread's hypotheses and tests, with what the ledger knows beyond the artifact."""

    artifact: Artifact
    # The priors that the operator has set.
    stated: Mapping[str, float] = field(default_factory=dict)
    # By test and hypothesis: the lowest integrity of the locks on them.
    integrity: Mapping[tuple[str, str], int] = field(default_factory=dict)
    # By test: the event in which its result was first known.
    first_result: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def hypotheses(self) -> list[Item]:
        """A draft has not entered yet, and a refined one has given its place to its child."""
        slate = self.artifact.section(HYPOTHESES)
        parents = {item.text("parent") for item in slate}
        return [one for one in slate if one.state != "draft" and not (one.state == "refined" and one.id in parents)]

    @cached_property
    def rivals(self) -> list[str]:
        return [item.id for item in self.hypotheses if state_of(item) not in ("killed", "dormant")]

    @cached_property
    def results(self) -> list[Item]:
        """In the order in which they became known."""
        run = filter(trials.has_result, self.artifact.live(TESTS))
        return sorted(run, key=lambda test: self.first_result.get(test.id, 0))

    @cached_property
    def open_tests(self) -> list[Item]:
        return list(filter(trials.is_open, self.artifact.live(TESTS)))

    @cached_property
    def expected(self) -> dict[str, dict[str, str]]:
        """By test, then by hypothesis."""
        return {test.id: trials.expected(test) for test in self.artifact.live(TESTS)}

    @cached_property
    def priors(self) -> dict[str, float]:
        """Those not set share what is left. A lone hypothesis stands against 'something else', at even odds."""
        ids = [item.id for item in self.hypotheses]
        given = {one: min(MOST_PRIOR, max(LEAST_PRIOR, self.stated[one])) for one in ids if one in self.stated}
        if len(ids) == 1:
            return {ids[0]: given.get(ids[0], 0.5)}
        share = (1 - sum(given.values())) / max(1, len(ids) - len(given))
        return _normalised({one: given.get(one, share if share > 1e-9 else LEAST_PRIOR) for one in ids})

    @cached_property
    def probabilities(self) -> dict[str, float]:
        """Among the live rivals, supposing that exactly one of them is right."""
        logs = {one: math.log(self.priors[one]) for one in self.rivals}
        for test in self.results:
            for one, evidence in self._evidence(test).items():
                if one in logs:
                    logs[one] += evidence * self.weight(test.id, one)
        top = max(logs.values(), default=0)
        return _normalised({one: math.exp(value - top) for one, value in logs.items()})

    def _evidence(self, test: Item) -> dict[str, float]:
        """Log likelihoods, against that of a hypothesis which predicted nothing. Equal predictions share a verdict."""
        verdicts, camps = trials.verdicts(test), trials.camps(test, [item.id for item in self.hypotheses])
        for camp in camps:
            if len(bound := {verdicts[one] for one in camp if one in verdicts}) == 1:
                verdicts |= dict.fromkeys(camp, bound.pop())
        hit, miss, silent = likelihoods(trials.ratio(test), max(2, len(camps)))
        return {one: math.log((hit if matched else miss) / silent) for one, matched in verdicts.items()}

    def weight(self, test: str, hypothesis: str) -> float:
        integrity = self.integrity.get((test, hypothesis), 100)
        return next(weight for least, weight in _WEIGHTS if integrity >= least)

    def unbound(self) -> list[str]:
        fix = "so it moves nothing. Bind it with `cockpit test bind`."
        return [f"{test.id}'s result has no verdict, {fix}" for test in self.results if not trials.verdicts(test)]


def likelihoods(ratio: float, outcomes: int) -> tuple[float, float, float]:
    """An outcome's chance under a hypothesis that expects it, one that expects another, and one that is silent."""
    return ratio / (ratio + outcomes - 1), 1 / (ratio + outcomes - 1), 1 / outcomes


def _normalised(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}
