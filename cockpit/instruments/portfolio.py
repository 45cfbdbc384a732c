"""Several threads' artifacts summed up: the funnel, the registers, the tests, the timeline and what needs care."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cockpit.instruments import trials
from cockpit.instruments.score import named
from cockpit.instruments.work import has_potency_check, is_contending
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.lifecycle import LIFECYCLES, state_of
from cockpit.protocol.notation import is_scale_check, is_third_alternative
from cockpit.protocol.schema import ANOMALIES, ASSUMPTIONS, CRITIQUES, HYPOTHESES, TESTS, Section

_REGISTERS = {"assumptions": ASSUMPTIONS, "anomalies": ANOMALIES, "critiques": CRITIQUES}


class Happening(NamedTuple):
    seq: int
    time: str
    event: str
    thread_id: str
    item: str
    text: str


class Concern(NamedTuple):
    code: str
    thread_id: str
    items: list[str]
    message: str


@dataclass(frozen=True)
class Portfolio:
    funnel: dict[str, int]
    registers: dict[str, dict[str, int]]
    tests: dict[str, int]
    with_potency_check: int
    timeline: list[Happening]
    warnings: list[Concern]

    def to_json(self) -> dict[str, Any]:
        return {
            "funnel": self.funnel,
            "registry_health": self.registers,
            "tests": self.tests | {"with_potency_check": self.with_potency_check},
            "timeline": [one._asdict() for one in self.timeline],
            "warnings": [one._asdict() for one in self.warnings],
        }


def portfolio(artifacts: Mapping[str, Artifact]) -> Portfolio:
    def items(section: Section) -> list[Item]:
        """A fork shares its parent's items. Each is counted once, as it stands where it changed last."""
        found = [item for one in artifacts.values() for item in one.section(section)]
        found.sort(key=lambda item: item.last_changed)
        once = {(item.added.seq, item.id): item for item in found}.values()
        return [item for item in once if section is HYPOTHESES or not item.killed]

    def states(section: Section) -> dict[str, int]:
        return dict.fromkeys(LIFECYCLES[section.name].states, 0) | Counter(map(state_of, items(section)))

    events = {
        (one.seq, one.item, one.event): one for pair in reversed([*artifacts.items()]) for one in _timeline(*pair)
    }
    return Portfolio(
        states(HYPOTHESES),
        {name: states(section) for name, section in _REGISTERS.items()},
        states(TESTS),
        sum(map(has_potency_check, items(TESTS))),
        sorted(events.values(), key=lambda one: one.seq),
        [concern for pair in artifacts.items() for concern in _concerns(*pair)],
    )


def _timeline(thread: str, artifact: Artifact) -> Iterator[Happening]:
    for item in artifact.items.values():
        if item.section.state:
            event = "hypothesis_proposed" if item.section is HYPOTHESES else f"{item.section.noun}_added"
            yield Happening(item.added.seq, item.added.time, event, thread, item.id, item.title)
    for change in artifact.history:
        item, stamp = artifact.items[change.item], change.stamp
        if change.field != item.section.state or (change.before is None and stamp.seq == item.added.seq):
            continue
        if change.after in LIFECYCLES[item.section.name].states:
            ran = item.section is TESTS and change.after != "untested"
            event = "test_executed" if ran else f"{item.section.noun}_{change.after}"
            detail = change.after if ran else item.text("kill_reason")[:200] if change.after == "killed" else ""
            yield Happening(stamp.seq, stamp.time, event, thread, item.id, item.title + (detail and f": {detail}"))


def _concerns(thread: str, artifact: Artifact) -> Iterator[Concern]:
    slate, tests = artifact.section(HYPOTHESES), artifact.live(TESTS)
    if not slate:
        yield Concern("NO_HYPOTHESES", thread, [], "No hypothesis yet")
        return
    if all(item.killed for item in slate):
        yield Concern("ALL_KILLED", thread, [], "Every hypothesis is killed")
    if not any(map(is_third_alternative, slate)):
        yield Concern("NO_THIRD_ALTERNATIVE", thread, [], "No third alternative")
    if not any(map(is_scale_check, artifact.live(ASSUMPTIONS))):
        yield Concern("NO_SCALE_CHECK", thread, [], "No scale check")
    live = list(filter(is_contending, slate))
    tested = {one for test in tests for one in trials.expected(test)}
    refuted = {one for test in tests for one, matched in trials.verdicts(test).items() if not matched}
    unexplained = [item for item in artifact.live(ANOMALIES) if state_of(item) in ("active", "paradigm_shifting")]
    attacks = [item for item in artifact.live(CRITIQUES) if state_of(item) == "active"]
    dead = {item.id for item in slate if item.killed}
    for code, what, found in (
        ("REFUTED_BUT_ALIVE", "Violated by a result, yet alive", [item for item in live if item.id in refuted]),
        ("UNDERMINED", "Resting on a false assumption", [one for one in live if one.state == "assumption_undermined"]),
        ("UNTESTED", "Facing no test", [item for item in live if item.id not in tested]),
        ("NO_POTENCY_CHECK", "Without a potency check", [test for test in tests if not has_potency_check(test)]),
        ("OPEN_ANOMALY", "Unexplained", unexplained),
        ("OPEN_CRITIQUE", "Unanswered", [item for item in attacks if item.text("target") not in dead]),
    ):
        if ids := [item.id for item in found]:
            yield Concern(code, thread, ids, f"{what}: {named(ids)}")
