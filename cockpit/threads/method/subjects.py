"""The item that an instrument is turned on."""

from cockpit.errors import Refused, RoundBlind
from cockpit.protocol.artifact import Item
from cockpit.protocol.schema import Section
from cockpit.threads.editing.changes import find_item
from cockpit.threads.state import ThreadState


def live_item(state: ThreadState, written: str, section: Section | None = None) -> Item:
    item = find_item(state, written, section)
    if item.killed:
        raise Refused("TARGET_KILLED", f"{item.id} is killed. Choose an item that is alive.")
    return item


def check_shareable(state: ThreadState) -> None:
    """A prompt about an item shows the item and its neighbours."""
    if state.round.sealed:
        raise RoundBlind(f"Round {state.round.number} is blind, and this would show agents each other's answers.")
