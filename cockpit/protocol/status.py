"""Where a thread stands: its phase, its funnel, and whether it has converged."""

from collections import Counter
from collections.abc import Collection
from typing import Literal

from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.lifecycle import FUNNEL_STATES, is_merged, state_of
from cockpit.protocol.links import killed_by_test
from cockpit.protocol.schema import HYPOTHESES

Phase = Literal[
    "not_started",
    "awaiting_responses",
    "partially_complete",
    "awaiting_compilation",
    "compiled",
    "in_critique",
    "closed",
]


def phase(
    *, closed: bool, published: bool, critiqued: bool, asked: Collection[str], answered: Collection[str]
) -> Phase:
    """All but `closed` are about the current round. `critiqued` means since it was published."""
    if closed:
        return "closed"
    if published:
        return "in_critique" if critiqued else "compiled"
    if not asked:
        return "awaiting_compilation" if answered else "not_started"
    waiting = set(asked) - set(answered)
    if not waiting:
        return "awaiting_compilation"
    return "awaiting_responses" if len(waiting) == len(set(asked)) else "partially_complete"


def funnel(artifact: Artifact) -> dict[str, list[Item]]:
    states: dict[str, list[Item]] = {state: [] for state in FUNNEL_STATES}
    for item in artifact.section(HYPOTHESES):
        if not is_merged(item):
            states[state_of(item)].append(item)
    return states


def is_solved(artifact: Artifact) -> bool:
    """Say whether a hypothesis is validated, or tests have killed rivals until at most one is left."""
    states = funnel(artifact)
    standing = sum(len(items) for state, items in states.items() if state not in ("draft", "refined", "killed"))
    return bool(states["validated"]) or (
        standing <= 1 and any(killed_by_test(artifact, item) for item in states["killed"])
    )


def convergence(artifact: Artifact, round_number: int) -> str | None:
    """Why a finished round needs no successor, or None if the work goes on."""
    states = funnel(artifact)
    if states["validated"]:
        return f"{states['validated'][0].id} is validated"
    changes = [change for change in artifact.history if change.stamp.round == round_number]
    if not changes and round_number > 1:
        return f"round {round_number} changed nothing"
    moves = Counter(
        "added" if change.before is None else change.after
        for change in changes
        if change.field == "state" and artifact.items[change.item].section is HYPOTHESES
    )
    if moves["killed"] > moves["added"]:
        left = "" if artifact.live(HYPOTHESES) else ", and none is left"
        return f"round {round_number} killed more hypotheses ({moves['killed']}) than it added ({moves['added']}){left}"
    return None
