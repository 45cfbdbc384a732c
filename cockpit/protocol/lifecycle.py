"""The states that items pass through, and the legal moves between them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from cockpit.protocol.artifact import Item
from cockpit.protocol.deltas import BadDelta
from cockpit.protocol.schema import ANOMALIES, ASSUMPTIONS, CRITIQUES, HYPOTHESES, TESTS

LIVE_STATES = ("draft", "proposed", "active", "under_attack", "assumption_undermined", "refined", "dormant")
FUNNEL_STATES = (*LIVE_STATES, "killed", "validated")
_TEST_STATES = ("untested", "passed", "failed", "blocked", "error")


class Move(NamedTuple):
    verb: str
    sources: tuple[str, ...]
    target: str


@dataclass(frozen=True)
class Lifecycle:
    initial: str
    states: tuple[str, ...]
    moves: tuple[Move, ...]

    def state_of(self, item: Item) -> str:
        """A missing state, or one off the scale, counts as the initial one."""
        return state if (state := item.state) in self.states else self.initial

    def open_to(self, item: Item) -> list[Move]:
        state = self.state_of(item)
        return [] if item.killed else [move for move in self.moves if state in move.sources]


LIFECYCLES = {
    HYPOTHESES.name: Lifecycle(
        "proposed",
        FUNNEL_STATES,
        (
            Move("submit", ("draft",), "proposed"),
            Move("activate", ("proposed", "refined"), "active"),
            Move("challenge", ("proposed", "active"), "under_attack"),
            Move("defend", ("under_attack",), "active"),
            Move("undermine", tuple(set(LIVE_STATES) - {"assumption_undermined"}), "assumption_undermined"),
            Move("refine", ("active", "under_attack", "assumption_undermined"), "refined"),
            Move("park", ("active",), "dormant"),
            Move("reactivate", ("dormant", "assumption_undermined"), "active"),
            Move("validate", ("active",), "validated"),
            Move("kill", LIVE_STATES, "killed"),
        ),
    ),
    # A test can be run again, so any result may follow any other.
    TESTS.name: Lifecycle(
        "untested", _TEST_STATES, tuple(Move("execute", _TEST_STATES, state) for state in _TEST_STATES)
    ),
    ASSUMPTIONS.name: Lifecycle(
        "unchecked",
        ("unchecked", "challenged", "verified", "falsified"),
        (
            Move("challenge", ("unchecked", "verified"), "challenged"),
            Move("verify", ("unchecked", "challenged"), "verified"),
            Move("falsify", ("unchecked", "challenged", "verified"), "falsified"),
        ),
    ),
    ANOMALIES.name: Lifecycle(
        "active",
        ("active", "resolved", "deferred", "paradigm_shifting"),
        (
            Move("resolve", ("active", "deferred", "paradigm_shifting"), "resolved"),
            Move("defer", ("active",), "deferred"),
            Move("reactivate", ("deferred",), "active"),
            Move("escalate", ("active", "deferred"), "paradigm_shifting"),
        ),
    ),
    CRITIQUES.name: Lifecycle(
        "active",
        ("active", "addressed", "dismissed", "accepted"),
        (
            Move("respond", ("active",), "addressed"),
            Move("dismiss", ("active",), "dismissed"),
            Move("accept", ("active", "addressed"), "accepted"),
        ),
    ),
}


def state_of(item: Item) -> str:
    lifecycle = LIFECYCLES.get(item.section.name)
    return lifecycle.state_of(item) if lifecycle else ""


def can_enter(item: Item, state: str) -> bool:
    return any(move.target == state for move in LIFECYCLES[item.section.name].open_to(item))


def path_to(item: Item, state: str) -> list[str]:
    """Return the fewest states to pass through, ending in `state`; none if the item is there or can't get there.

    Only a KILL enters `killed`. A hypothesis goes by way of `active` where another way is as short.
    """
    lifecycle = LIFECYCLES.get(item.section.name)
    if lifecycle is None or item.killed:
        return []
    reached = [lifecycle.state_of(item)]
    paths: dict[str, list[str]] = {reached[0]: []}
    for source in reached:
        for move in lifecycle.moves:
            if source in move.sources and move.target not in paths:
                paths[move.target] = [*paths[source], move.target]
                reached.append(move.target)
    return paths.get(state, [])


def is_merged(item: Item) -> bool:
    """Say whether this is a hypothesis that was set aside because another says the same."""
    return item.section is HYPOTHESES and item.state == "dormant" and bool(item.text("same_as"))


def target_of(item: Item, verb: str) -> str:
    """The state that a verb leads to from the item's present one."""
    for move in LIFECYCLES[item.section.name].open_to(item):
        if move.verb == verb:
            return move.target
    raise illegal_move(item, verb)


def illegal_move(item: Item, attempt: str) -> BadDelta:
    legal = [f"{move.verb} (to {move.target})" for move in LIFECYCLES[item.section.name].open_to(item)]
    state = "killed" if item.killed else state_of(item)
    fix = f"The legal moves are: {', '.join(legal)}." if legal else f"No move is legal: {state} is final."
    return BadDelta("ILLEGAL_MOVE", f"{item.id} is {state}, so it can't {attempt}", fix)


def as_new_result(test: Item, fields: dict[str, Any]) -> dict[str, Any]:
    """A result's fields, and blanks for whatever was concluded from the test's earlier one."""
    about_a_result = ("result", "confidence", "potency_result", "actual_outcomes", "verdicts")
    given = {name: value for name, value in fields.items() if value is not None}
    return {name: "" for name in about_a_result if name in test.fields} | given
