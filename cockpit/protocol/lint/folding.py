"""Folds the findings of one rule into one line, for people and agents to read."""

from collections.abc import Iterable
from typing import NamedTuple

from cockpit.protocol.lint.engine import Violation

_MOST_NAMED = 8
# Each of these findings says what to write in its place, so none may be left out.
_NEVER_FOLDED = ("EP-Q01", "WH-K01", "IH-K02")


class Folded(NamedTuple):
    first: Violation
    message: str


def fold(violations: Iterable[Violation]) -> list[Folded]:
    """Return one line for each rule: its first finding, then how many more there are and in which items."""
    groups: dict[object, list[Violation]] = {}
    for found in violations:
        groups.setdefault((found.id, found.message if found.id in _NEVER_FOLDED else ""), []).append(found)
    return [Folded(group[0], _message(group)) for group in groups.values()]


def _message(group: list[Violation]) -> str:
    first, *others = group
    if not others:
        return first.message
    items = list(dict.fromkeys(found.item for found in others if found.item))
    if not items:
        return "; ".join(found.message for found in group[:_MOST_NAMED]) + _more(len(group))
    rest = first.message.removeprefix(str(first.item))
    if all(found.message == f"{found.item}{rest}" for found in others):
        return f"{first.message}; likewise {', '.join(items[:_MOST_NAMED])}{_more(len(items))}"
    return f"{first.message}; {len(others)} more like it in {', '.join(items[:_MOST_NAMED])}{_more(len(items))}"


def _more(count: int) -> str:
    return f" and {count - _MOST_NAMED} others" if count > _MOST_NAMED else ""
