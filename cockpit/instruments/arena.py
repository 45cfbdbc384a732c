"""Rival hypotheses against the tests that they share. A bold prediction wins more, and loses more."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from cockpit.instruments import trials
from cockpit.instruments.beliefs import Contest
from cockpit.protocol.artifact import Change, Item
from cockpit.protocol.lifecycle import is_merged
from cockpit.protocol.links import key_id
from cockpit.protocol.schema import TESTS

BOLDNESS = {"vague": 1.0, "specific": 1.5, "precise": 2.0, "surprising": 3.0}
BASE_SCORE = 1


class Cell(NamedTuple):
    test: str
    # confirmed, refuted, pending, or silent where the hypothesis predicts nothing.
    result: str
    boldness: str

    @property
    def points(self) -> float:
        return {"confirmed": 1, "refuted": -1}.get(self.result, 0) * BASE_SCORE * BOLDNESS[self.boldness]


class Competitor(NamedTuple):
    hypothesis: Item
    status: str
    cells: list[Cell]

    @property
    def score(self) -> float:
        return sum(cell.points for cell in self.cells)

    @property
    def survived(self) -> int:
        return sum(cell.result == "confirmed" for cell in self.cells)

    @property
    def faced(self) -> int:
        return sum(cell.result in ("confirmed", "refuted") for cell in self.cells)

    def to_json(self) -> dict[str, Any]:
        item, cells = self.hypothesis, [cell._asdict() | {"points": cell.points} for cell in self.cells]
        record = {"score": self.score, "survived": self.survived, "faced": self.faced}
        return {"hypothesis": item.id, "name": item.title, "status": self.status, **record, "results": cells}


class SharedTest(NamedTuple):
    """`power` is the share of the pairs of competitors that it tells apart; None if there is no pair."""

    test: Item
    power: float | None
    flag: str

    def to_json(self) -> dict[str, Any]:
        about = {"discriminative_power": self.power, "flag": self.flag or None}
        return {"test": self.test.id, "name": self.test.title, **about}


@dataclass(frozen=True)
class Arena:
    competitors: list[Competitor]
    tests: list[SharedTest]
    leader: str | None
    verdict: str
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "competitors": [one.to_json() for one in self.competitors],
            "tests": [one.to_json() for one in self.tests],
            "leader": self.leader,
            "message": self.verdict,
            "notes": self.notes,
        }


def arena(contest: Contest) -> Arena:
    tests, notes = contest.artifact.live(TESTS), contest.unbound()
    changes: dict[str, list[Change]] = {test.id: [] for test in tests}
    for change in contest.artifact.history:
        if change.item in changes and "boldness" in change.field:
            changes[change.item].append(change)
    columns = [
        _column(contest, test, _boldness(changes[test.id], contest.first_result.get(test.id), notes)) for test in tests
    ]
    competitors = [_competitor(contest, item, [column[item.id] for column in columns]) for item in contest.hypotheses]
    competitors.sort(key=lambda one: (one.status != "champion", one.status != "active", -one.score))
    return Arena(
        competitors, [_shared(contest, test) for test in tests], *_leader(competitors), [*dict.fromkeys(notes)]
    )


def _column(contest: Contest, test: Item, bold: dict[str, str]) -> dict[str, Cell]:
    verdicts, expected = trials.verdicts(test), contest.expected[test.id]
    column = {}
    for one in (item.id for item in contest.hypotheses):
        waiting = "pending" if one in expected else "silent"
        result = waiting if one not in verdicts else "confirmed" if verdicts[one] else "refuted"
        column[one] = Cell(test.id, result, bold.get(one) or bold.get("") or "vague")
    return column


def _boldness(changes: list[Change], known_at: int | None, notes: list[str]) -> dict[str, str]:
    """As it stood before the result, by hypothesis; under "" if one word was given for all."""
    stated = {}
    for change in changes:
        test, path = change.item, change.field.split(".")
        if path[0] != "boldness" and (path[0], path[-1]) != ("expected_outcomes", "boldness"):
            continue
        word = str(change.after or "vague").strip().lower()
        if known_at is not None and change.stamp.seq >= known_at:
            notes.append(f"{test}'s boldness was stated once its result was known, so that is ignored.")
        elif word not in BOLDNESS:
            notes.append(f"{test}'s boldness {word[:30]!r} is not one of {', '.join(BOLDNESS)}, so it is ignored.")
        else:
            stated[key_id(path[1]) or path[1] if path[1:] else ""] = word
    return stated


def _competitor(contest: Contest, item: Item, cells: list[Cell]) -> Competitor:
    found = Competitor(item, "active", cells)
    if item.id not in contest.rivals:
        return found._replace(status="eliminated" if item.killed else "suspended")
    others = [other for other in contest.hypotheses if other is not item and not is_merged(other)]
    outlived = bool(others) and all(other.killed for other in others) and found.survived == found.faced > 0
    return found._replace(status="champion") if item.state == "validated" or outlived else found


def _shared(contest: Contest, test: Item) -> SharedTest:
    ids = [item.id for item in contest.hypotheses]
    if len(ids) < 2:
        return SharedTest(test, None, "")
    power = len(trials.told_apart(test, ids)) / (len(ids) * (len(ids) - 1) / 2)
    spent = trials.is_open(test) and len(contest.rivals) > 1 and len(trials.camps(test, contest.rivals)) < 2
    flag = "can't tell any two hypotheses apart" if not power else "can't tell the survivors apart" if spent else ""
    return SharedTest(test, round(power, 4), flag)


def _leader(ranked: list[Competitor]) -> tuple[str | None, str]:
    standing = [one for one in ranked if one.status in ("champion", "active")]
    if len(ranked) < 2:
        return None, f"The arena needs two rival hypotheses, and has {len(ranked)}."
    if not standing:
        return None, "No hypothesis is left standing."
    first = standing[0]
    if first.status == "champion":
        return first.hypothesis.id, f"{first.hypothesis.id} is the champion."
    if not any(one.faced for one in standing):
        return None, "No leader yet: no result is bound to a live hypothesis."
    if len(level := [one.hypothesis.id for one in standing if one.score == first.score]) > 1:
        return None, f"{', '.join(level)} are level."
    return first.hypothesis.id, f"{first.hypothesis.id} leads."
