"""One agent's work, against the rubric of its role."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cockpit.instruments import trials
from cockpit.instruments.criteria import CRITIC, DESIGNER, GENERATOR
from cockpit.instruments.gates import Fault, missing_fields
from cockpit.instruments.score import named
from cockpit.instruments.substance import own_words, says
from cockpit.instruments.work import Work, has_potency_check, is_contending, is_fully_scored, is_worked
from cockpit.protocol.anchors import is_anchor, texts_of
from cockpit.protocol.artifact import Item
from cockpit.protocol.deltas import Delta
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.links import expected_of
from cockpit.protocol.notation import is_scale_check, is_third_alternative
from cockpit.protocol.schema import ids_in

# What an item must be to reach the next level, and the test of it.
Rung = tuple[str, Callable[[Item], object]]
_FEWEST_FOR_A_TREND, _FALL = 4, 0.25


@dataclass
class Contribution:
    agent: str
    role: str
    deltas: list[Delta] = field(default_factory=list)
    messages: int = 0
    rejected: int = 0
    # By the `seq` of each message or command: its deltas, with None for each that was rejected.
    sent: dict[int, list[Delta | None]] = field(default_factory=dict)


class Rating(NamedTuple):
    """`level` is None for what is left unscored, which is then left out of the maximum too."""

    name: str
    weight: float
    top: int
    level: float | None
    items: list[str]
    reason: str


@dataclass(frozen=True)
class Card:
    agent: str
    role: str
    ratings: list[Rating]
    faults: list[Fault]
    warnings: list[str]

    @property
    def points(self) -> float:
        return round(sum(one.weight * one.level for one in self.ratings if one.level is not None), 2)

    @property
    def maximum(self) -> float:
        return sum(one.weight * one.top for one in self.ratings if one.level is not None)

    def to_json(self) -> dict[str, Any]:
        return {
            "agent": self.agent,
            "role": self.role,
            "points": self.points if self.maximum else None,
            "max": self.maximum,
            "rubric_max": sum(one.weight * one.top for one in self.ratings),
            "criteria": [one._asdict() for one in self.ratings],
            "failed_gates": list(dict.fromkeys(fault.gate for fault in self.faults)),
            "warnings": self.warnings,
        }


def card(work: Work, given: Contribution, faults: Sequence[Fault]) -> Card:
    """An agent who has sent nothing has no ratings, and not a score of nought."""
    ratings = []
    if given.deltas or given.rejected:
        ratings = [*_common(work, given), *(_BY_ROLE[given.role](work, given.agent) if given.role in _BY_ROLE else ())]
    found = Card(given.agent, given.role, ratings, [fault for fault in faults if fault.author == given.agent], [])
    found.warnings.extend(_warnings(work, given, found))
    return found


def _own(items: Sequence[Item], agent: str) -> list[Item]:
    return [item for item in items if item.added.author == agent]


def _share(name: str, weight: float, good: list[str], total: int, what: str) -> Rating:
    if not total:
        return Rating(name, weight, 3, None, [], "nothing to judge it by")
    return Rating(
        name, weight, 3, round(3 * len(good) / total, 2), list(dict.fromkeys(good)), f"{len(good)} of {total} {what}"
    )


def _climb(name: str, weight: float, items: Sequence[Item], noun: str, *rungs: Rung, mean: bool = False) -> Rating:
    """An item's level is the number of rungs that it passes in a row. The best item counts, or else their mean."""
    if not items:
        return Rating(name, weight, len(rungs), 0, [], f"no {noun}")
    levels = {item.id: _level(item, rungs) for item in items}
    deciding = min(levels.values()) if mean else max(levels.values())
    who = named([item for item, level in levels.items() if level == deciding])
    wanted = f"lacks {rungs[deciding][0]}" if deciding < len(rungs) else f"has {', '.join(one for one, _ in rungs)}"
    level = round(sum(levels.values()) / len(levels), 2) if mean else deciding
    return Rating(name, weight, len(rungs), level, [item for item in levels if levels[item]], f"{who}: {wanted}")


def _level(item: Item, rungs: Sequence[Rung]) -> int:
    for number, (_, passes) in enumerate(rungs):
        if not passes(item):
            return number
    return len(rungs)


def _common(work: Work, given: Contribution) -> Iterator[Rating]:
    items = _own(work.counted, given.agent)
    missing = {item.id: missing_fields(item) for item in items}
    whole = [item for item, names in missing.items() if not names]
    yield _share("Structural correctness", 1, whole, len(items) + given.rejected, "items came whole and were accepted")
    citing = [item for item in items if item.strings("anchors") or "anchors" in missing[item.id]]
    sound = [item.id for item in citing if _cites_well(work, item)]
    yield _share("Citation compliance", 1, sound, len(citing), "items that need or give anchors have sound ones")
    counted = {item.id for item in work.counted}
    reasons: dict[str, tuple[str, ...]] = {}
    for delta in given.deltas:
        if delta.target in counted and not reasons.get(delta.target):
            reasons[delta.target] = own_words(delta.rationale or str(delta.payload.get("reason", "")))
    # One rationale pasted on many deltas counts once.
    reasoned = list({words: target for target, words in reasons.items() if words}.values())
    yield _share("Rationale quality", 0.5, reasoned, len(reasons), "items touched have a rationale of their own")


def _cites_well(work: Work, item: Item) -> bool:
    written = item.strings("anchors")
    well_formed = all(is_anchor(anchor) or work.sources.places(anchor) for anchor in written)
    return (
        bool(written)
        and well_formed
        and not (work.sources.fake(" ".join(written)) or work.sources.fake_places(written))
    )


def _generator(work: Work, agent: str) -> Iterator[Rating]:
    own = _own(work.hypotheses, agent)
    yield Rating("Level separation", 1.5, 3, None, [], "no program can judge it")
    yield _climb(
        "Third alternative",
        2,
        list(filter(is_third_alternative, own)),
        "third alternative",
        ("its own claim and mechanism", lambda item: item in work.thirds),
        ("a prediction", lambda item: any(item.id in camp for camps in work.camps.values() for camp in camps)),
        ("one that no rival shares", work.stands_alone),
    )
    if not work.anomalies:
        yield Rating("Paradox exploitation", 0.5, 2, None, [], "the thread has no anomaly")
        return
    explaining = {item.id for anomaly in work.anomalies for item in work.explainers(anomaly)}
    anomalies = {anomaly.id for anomaly in work.anomalies}
    yield _climb(
        "Paradox exploitation",
        0.5,
        own,
        "hypothesis",
        ("a link to an anomaly", lambda one: one.id in explaining or anomalies & {*ids_in(" ".join(texts_of(one)))}),
        ("an anomaly that it explains", lambda item: item.id in explaining),
    )


def _designer(work: Work, agent: str) -> Iterator[Rating]:
    own = _own(work.tests, agent)
    live = {item.id for item in work.hypotheses if is_contending(item)}
    yield _climb(
        "Discriminative power",
        2,
        own,
        "test",
        ("outcomes that differ", work.separates),
        ("an outcome for each live hypothesis", lambda one: all(expected_of(one, other) for other in live)),
        ("a likelihood ratio of 10 or more", lambda test: (trials.stated_score(test, "likelihood_ratio") or 0) >= 2),
        mean=True,
    )
    yield _climb(
        "Potency check",
        2,
        own,
        "test",
        ("a potency check", has_potency_check),
        ("a control that has not failed", lambda test: test.text("potency_result") != "fail"),
        ("a control that passed", lambda test: test.text("potency_result") == "pass"),
        mean=True,
    )
    yield Rating("Object transposition", 0.5, 2, None, [], "no program can judge it")
    yield _climb(
        "Score calibration honesty",
        0.5,
        own,
        "test",
        ("four scores on their scales", is_fully_scored),
        ("a ratio that its outcomes allow", lambda one: work.separates(one) or trials.power(one) == trials.POWERS[0]),
        mean=True,
    )


def _critic(work: Work, agent: str) -> Iterator[Rating]:
    yield _climb(
        "Scale check",
        1.5,
        list(filter(is_scale_check, _own(work.assumptions, agent))),
        "scale check",
        ("a calculation", lambda item: says(item, "calculation")),
        ("two quantities", is_worked),
        ("a link to what rests on it", work.is_linked),
    )
    if work.anomalies:
        yield _climb(
            "Anomaly quarantine",
            1.5,
            work.anomalies,
            "anomaly",
            ("an item that it conflicts with", work.conflicts),
            ("a status", lambda item: item.state == state_of(item)),
            ("a plan or an explanation", work.is_taken_up),
            mean=True,
        )
    else:
        yield Rating("Anomaly quarantine", 1.5, 3, None, [], "the thread has no anomaly")
    if kills := [item for item in work.kills if item.text("killed_by") == agent]:
        rungs = ("a reason", work.is_reasoned), ("a result or source", work.grounds), ("a verdict", work.refuted_by)
        yield _climb("Kill justification", 1.5, kills, "kill", *rungs, mean=True)
    yield _climb(
        "Real third alternative",
        1.5,
        _own(work.critiques, agent),
        "critique",
        ("the flag", lambda item: item.fields.get("real_third_alternative") is True or work.offers_alternative(item)),
        ("an alternative of its own", work.offers_alternative),
        ("evidence that would bear it out", lambda item: says(item, "attack", "evidence")),
    )


_BY_ROLE = {GENERATOR: _generator, DESIGNER: _designer, CRITIC: _critic}


def _warnings(work: Work, given: Contribution, found: Card) -> Iterator[str]:
    levels = {one.name: one.level for one in found.ratings if one.level is not None}
    added = len(_own(work.hypotheses, given.agent))
    if 2 * found.points < found.maximum:
        yield "Under half of the points"
    if levels.get("Scale check") == 0:
        yield "No scale check"
    if levels.get("Potency check", 2) < 2:
        yield "Weak potency checks"
    if added > 3 and not work.kills:
        yield f"{added} hypotheses added, and none killed"
    if given.messages >= 5 and not work.kills and not any(item.state == "validated" for item in work.hypotheses):
        yield f"{given.messages} contributions, and no hypothesis is settled"
    if len(given.sent) >= _FEWEST_FOR_A_TREND:
        sent, half = [given.sent[seq] for seq in sorted(given.sent)], len(given.sent) // 2
        early, late = _sound_share(work, sent[:half]), _sound_share(work, sent[-half:])
        if early is not None and late is not None and early - late >= _FALL:
            yield f"Falling quality: {early:.0%} of its earlier deltas were sound, and {late:.0%} of its later ones"


def _sound_share(work: Work, messages: list[list[Delta | None]]) -> float | None:
    """A sound delta was accepted, and adds nothing that is a copy, empty or incomplete."""
    whole = {item.id for item in work.counted if not missing_fields(item)}
    whole.update(item.id for item in work.artifact.items.values() if item.killed)
    sound = [one is not None and (one.operation != "ADD" or one.target in whole) for sent in messages for one in sent]
    return sum(sound) / len(sound) if sound else None
