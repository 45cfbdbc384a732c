"""The session score, with the items that earned each point, and the changes that would raise it most."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from cockpit.instruments.criteria import DIMENSIONS, Criterion, Dimension
from cockpit.instruments.work import Work

MAXIMUM = sum(criterion.points for dimension in DIMENSIONS for criterion in dimension.criteria)
_GRADES = {"A": 90, "B": 80, "C": 70, "D": 60}
_MOST_NAMED = 8


def grade_of(total: int) -> str:
    return next((grade for grade, least in _GRADES.items() if 100 * total >= least * MAXIMUM), "F")


def named(ids: list[str]) -> str:
    more = len(ids) - _MOST_NAMED
    return ", ".join(ids[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


class Mark(NamedTuple):
    criterion: Criterion
    points: int
    items: list[str]
    lacking: list[str]

    @property
    def missing(self) -> int:
        return self.criterion.points - self.points

    @property
    def reason(self) -> str:
        rule = self.criterion.rule
        if not self.points:
            return f"Missing: {rule[0].lower()}{rule[1:]}"
        return f"{rule}: {named(self.items)}" + (f"; but not {named(self.lacking)}" if self.missing else "")

    @property
    def change(self) -> str:
        return self.criterion.fix + (f" (see {named(self.lacking)})." if self.lacking else ".")

    def to_json(self) -> dict[str, Any]:
        rule = self.criterion
        return {"id": rule.id, "rule": rule.rule, "points": self.points, "max": rule.points, "items": self.items}

    def change_json(self) -> dict[str, Any]:
        about = {"criterion": self.criterion.id, "role": self.criterion.role, "items": self.lacking}
        return {"change": self.change, "points": self.missing, **about}


class Scored(NamedTuple):
    dimension: Dimension
    marks: list[Mark]

    @property
    def points(self) -> int:
        return sum(mark.points for mark in self.marks)

    @property
    def maximum(self) -> int:
        return sum(mark.criterion.points for mark in self.marks)

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.dimension.name,
            "points": self.points,
            "max": self.maximum,
            "reasons": [f"{mark.reason} ({mark.points}/{mark.criterion.points})" for mark in self.marks],
            "criteria": [mark.to_json() for mark in self.marks],
            "unscored": self.dimension.unscored,
        }


@dataclass(frozen=True)
class Score:
    dimensions: list[Scored]

    @property
    def total(self) -> int:
        return sum(dimension.points for dimension in self.dimensions)

    @property
    def grade(self) -> str:
        return grade_of(self.total)

    def best_changes(self) -> list[Mark]:
        """Three, of what can be done now: nobody is told to kill a hypothesis before a test has been run."""
        marks = [mark for dimension in self.dimensions for mark in dimension.marks]
        met = {"", *(mark.criterion.id for mark in marks if mark.points)}
        ready = [mark for mark in marks if mark.missing and mark.criterion.after in met]
        return sorted(ready, key=lambda mark: -mark.missing)[:3]

    def to_json(self) -> dict[str, Any]:
        dimensions = [dimension.to_json() for dimension in self.dimensions]
        return {"total": self.total, "max": MAXIMUM, "grade": self.grade, "dimensions": dimensions}


def score(work: Work) -> Score:
    return Score([Scored(one, [_mark(criterion, work) for criterion in one.criteria]) for one in DIMENSIONS])


def _mark(criterion: Criterion, work: Work) -> Mark:
    found = criterion.check(work)
    return Mark(criterion, criterion.points - found.less if found.items else 0, found.items, found.lacking)
