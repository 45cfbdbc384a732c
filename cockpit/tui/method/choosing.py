"""Choices that several dialogs share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cockpit.protocol.artifact import Item
from cockpit.threads.directory import open_state
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen


async def item(main: MainScreen, title: str, given: str = "") -> Item | None:
    """The one given, or the one under the cursor, or else the operator's pick. Hypotheses come first."""
    every = await main.model.do(lambda lab: list(open_state(lab, main.thread).artifact.in_order()))
    live = sorted((one for one in every if not one.killed), key=lambda one: one.id[0] != "H")
    if here := next((one for one in live if one.id == (given or main.item_id)), None):
        return here
    return await main.pick(title, [(spans(f"{one.id} {one.title}"), one) for one in live], empty="There is no item.")


async def agent(main: MainScreen, title: str) -> str | None:
    options = [(spans(one.name, (f"  {one.role}", "muted")), one.name) for one in main.model.snapshot.agents]
    return await main.pick(title, options, empty="This thread has no agent.")
