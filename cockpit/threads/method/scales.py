"""The scale check, turned on a thread's assumptions."""

from functools import lru_cache

from cockpit.instruments.scale.check import Check, check
from cockpit.lab.lab import Lab
from cockpit.protocol.artifact import Item
from cockpit.protocol.lifecycle import can_enter
from cockpit.protocol.notation import is_scale_check
from cockpit.protocol.schema import ASSUMPTIONS
from cockpit.threads.editing.changes import Author, change, delta
from cockpit.threads.state import ThreadState

_checked = lru_cache(maxsize=256)(check)


def check_item(item: Item) -> Check:
    return _checked(item.text("calculation"))


def check_all(state: ThreadState) -> list[tuple[Item, Check]]:
    """Each live assumption that has a calculation, or ought to."""
    assumptions = state.artifact.live(ASSUMPTIONS)
    return [(item, check_item(item)) for item in assumptions if item.text("calculation") or is_scale_check(item)]


def challenge(lab: Lab, thread: str, actor: str, found: list[tuple[Item, Check]]) -> list[str]:
    """Put the wrong ones in doubt, with the reason, which agents see in the next round. Returns their ids."""
    deltas = [
        delta("EDIT", ASSUMPTIONS, item.id, {"status": "challenged", "reason": f"Scale check: {result.reason}"})
        for item, result in found
        if result.wrong and can_enter(item, "challenged")
    ]
    if deltas:
        change(lab, thread, Author(actor, "The scale check found the calculation wrong."), deltas)
    return [one["target_id"] for one in deltas]
