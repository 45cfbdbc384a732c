"""An artifact without its padding, and the facts about it that the score, the rubric and the gates share."""

import re

from cockpit.instruments import trials
from cockpit.instruments.sources import Sources
from cockpit.instruments.substance import gist, is_reworded, originals, own_words, says
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.links import dependents
from cockpit.protocol.notation import is_scale_check, is_third_alternative
from cockpit.protocol.schema import (
    ANOMALIES,
    ASSUMPTIONS,
    CRITIQUES,
    HYPOTHESES,
    PREDICTIONS,
    SCORE_KEYS,
    TESTS,
    ids_in,
)

_NUMBER = re.compile(r"\d[\d,.]*(?:e[-+]?\d+)?")


class Work:
    """A killed hypothesis still counts, since killing it is the point. Any other killed item was withdrawn.

    A twin does not count, and what is expected of it is expected of the hypothesis that it is the same as.
    """

    def __init__(self, artifact: Artifact, sources: Sources) -> None:
        self.artifact, self.sources = artifact, sources
        self._twins = {one.id: one.text("same_as") for one in artifact.section(HYPOTHESES) if one.text("same_as")}
        slate = [item for item in artifact.section(HYPOTHESES) if item.id not in self._twins]
        self.hypotheses = originals(slate)
        self.ids = [item.id for item in self.hypotheses]
        self.predictions, self.tests, self.assumptions, self.anomalies, self.critiques = (
            originals(artifact.live(section)) for section in (PREDICTIONS, TESTS, ASSUMPTIONS, ANOMALIES, CRITIQUES)
        )
        self.camps = {item.id: self._camps(item) for item in (*self.predictions, *self.tests)}
        self.telling = [test for test in self.tests if self.separates(test) and trials.is_sound(test)]
        self.results = [test for test in artifact.live(TESTS) if _is_recorded(test)]
        self._verdicts = {test.id: trials.verdicts(test) for test in self.results}
        self._grounds: dict[str, list[str]] = {}
        self.counted = [*self.hypotheses, *self.predictions, *self.tests, *self.assumptions]
        self.counted += [*self.anomalies, *self.critiques]
        ordinary = [item for item in self.hypotheses if not is_third_alternative(item)]
        self._ordinary = {item.id for item in ordinary}
        usual = {own_words(item.text("mechanism")) for item in ordinary}
        self.thirds = [
            item
            for item in self.hypotheses
            if ordinary and item.id not in self._ordinary and says(item, "claim", "mechanism")
            if own_words(item.text("mechanism")) not in usual and not self._echoes(item, ordinary)
        ]
        standing = {gist(item) for item in slate if not item.killed}
        alive = [item for item in self.hypotheses if not item.killed]
        self.kills = [
            item
            for item in self.hypotheses
            if item.killed and gist(item) not in standing and not self._is_straw(item) and not self._echoes(item, alive)
        ]

    def _camps(self, item: Item) -> list[list[str]]:
        said = trials.expected(item) if self._twins else {}
        speaking_for = {kept: twin for twin, kept in self._twins.items() if twin in said and kept not in said}
        camps = trials.camps(item, [speaking_for.get(one, one) for one in self.ids])
        return [[self._twins.get(one, one) for one in camp] for camp in camps]

    def _echoes(self, item: Item, others: list[Item]) -> bool:
        """It rewords one of them, and nothing tells the two apart."""
        return any(
            not any(sum(item.id in camp or other.id in camp for camp in camps) > 1 for camps in self.camps.values())
            for other in others
            if is_reworded(item.text("claim"), other.text("claim"))
        )

    def _is_straw(self, item: Item) -> bool:
        """Set up and knocked down in one message, having predicted nothing."""
        at_once = item.added.message is not None and item.sources["killed"].seq == item.added.seq
        return at_once and not any(item.id in camp for camps in self.camps.values() for camp in camps)

    def entered(self) -> list[Item]:
        """Return the hypotheses that took part: not a draft or one that was refined, even if it was then killed."""
        before = {
            one.item: one.before for one in self.artifact.history if (one.field, one.after) == ("state", "killed")
        }
        return [item for item in self.hypotheses if before.get(item.id, state_of(item)) not in ("draft", "refined")]

    def separates(self, item: Item) -> bool:
        return len(self.camps[item.id]) > 1

    def is_tested(self, hypothesis: Item) -> bool:
        return any(hypothesis.id in camp for test in self.telling for camp in self.camps[test.id])

    def stands_alone(self, third: Item) -> bool:
        """It expects something that differs from what the ordinary rivals do."""
        return any(
            third.id in camp and len(camps) > 1 and self._ordinary.isdisjoint(camp)
            for camps in self.camps.values()
            for camp in camps
        )

    def is_reasoned(self, kill: Item) -> bool:
        return len(own_words(kill.text("kill_reason"))) > 1 or bool(self.grounds(kill))

    def grounds(self, kill: Item) -> list[str]:
        """The results and the sources that a kill rests on."""
        if kill.id not in self._grounds:
            reason = kill.text("kill_reason")
            named = {*ids_in(reason), kill.text("test_used"), *self.refuted_by(kill)}
            self._grounds[kill.id] = [*(test for test in self._verdicts if test in named), *self.sources.real(reason)]
        return self._grounds[kill.id]

    def refuted_by(self, hypothesis: Item) -> list[str]:
        return [test for test, verdicts in self._verdicts.items() if verdicts.get(hypothesis.id) is False]

    def is_linked(self, assumption: Item) -> bool:
        return any(item.section in (HYPOTHESES, TESTS) for item in dependents(self.artifact, assumption))

    def is_settled(self, assumption: Item) -> bool:
        shown = says(assumption, "evidence") or self.cites(assumption) or is_worked(assumption)
        return state_of(assumption) in ("verified", "falsified") and shown

    def cites(self, item: Item) -> bool:
        return any(map(self.sources.real, item.strings("anchors")))

    def conflicts(self, anomaly: Item) -> bool:
        named = ids_in(" ".join(anomaly.strings("conflicts_with")))
        return any(other != anomaly.id and other in self.artifact.items for other in named)

    def explainers(self, anomaly: Item) -> list[Item]:
        return [
            one for one in self.hypotheses if anomaly.id == one.text("parent") or anomaly.text("resolved_by") == one.id
        ]

    def is_taken_up(self, anomaly: Item) -> bool:
        return bool(self.explainers(anomaly)) or says(anomaly, "resolution_plan") or says(anomaly, "reason")

    def is_aimed(self, critique: Item) -> bool:
        target = critique.text("target")
        named = ids_in(target or critique.text("attack"))
        return target.lower() in ("framing", "methodology", "rt") or any(
            other != critique.id and other in self.artifact.items for other in named
        )

    def is_answered(self, critique: Item) -> bool:
        replied = state_of(critique) != "active" and (says(critique, "response") or says(critique, "reason"))
        return replied or any(kill.id == critique.text("target") and self.is_reasoned(kill) for kill in self.kills)

    def offers_alternative(self, critique: Item) -> bool:
        offered = own_words(critique.text("proposed_alternative"))
        ordinary = (own_words(item.text("claim")) for item in self.hypotheses if item.id in self._ordinary)
        return says(critique, "attack", "proposed_alternative") and offered not in ordinary


def _is_recorded(test: Item) -> bool:
    """A status alone is only a claim that it was run."""
    return trials.has_result(test) and any(test.fields.get(name) for name in ("last_run", "result", "actual_outcomes"))


def is_contending(hypothesis: Item) -> bool:
    return state_of(hypothesis) not in ("killed", "draft", "refined", "dormant")


def has_potency_check(test: Item) -> bool:
    said = own_words(test.text("potency_check"))
    return bool(own_words(test.text("control"))) or (bool(said) and said != own_words(test.text("procedure")))


def is_fully_scored(test: Item) -> bool:
    return all(trials.stated_score(test, key) is not None for key in SCORE_KEYS)


def is_worked(assumption: Item) -> bool:
    """A scale check needs two quantities to compare."""
    return is_scale_check(assumption) and len(_NUMBER.findall(assumption.text("calculation")[:4000])) > 1
