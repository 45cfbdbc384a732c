"""The ledger's state, and sealing it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cockpit.lab.names import OPERATOR
from cockpit.protocol.phrases import counted
from cockpit.tui.actions.table import Group
from cockpit.tui.page import Line
from cockpit.tui.pages.context import prose

if TYPE_CHECKING:
    from cockpit.lab.record.report import Report
    from cockpit.tui.main import MainScreen

actions = Group("The record")
_MOST_SHOWN = 5


@actions.add("ledger", "", "Ledger check")
async def explain(main: MainScreen) -> None:
    """A dialog and not a page, since pages are read from the very ledger that may be damaged."""
    state = main.model.ledger
    while True:
        choices = {"c": "Check it all again"} | ({} if state.fault else {"s": "Seal an epoch"})
        choice = await main.tell("Ledger", list(_lines(state.found)), choices)
        if choice == "s":
            await seal(main)
        if choice != "c":
            return
        main.busy.append("Verifying")
        try:
            await state.check_everything()
        finally:
            main.busy.remove("Verifying")
            main.redraw()


@actions.add("seal", "", "Seal an epoch: sign a checkpoint of the ledger")
async def seal(main: MainScreen) -> None:
    from cockpit.lab.record import sealing

    if epoch := await main.attempt(lambda lab: sealing.seal(lab, OPERATOR, "request"), "Sealing"):
        main.say(f"Sealed {counted(epoch.size, 'event')}. `cockpit ledger checkpoint` prints the checkpoint.")


def _lines(found: Report | str | None) -> Iterator[Line]:
    if found is None or isinstance(found, str):
        yield from prose(found or "The first check is still running.", look="bad" if found else "")
    elif found.ok:
        yield from prose(
            f"{counted(found.events, 'event')}: the chain, the signatures and the bodies hold.",
            ("✓ ", "good"),
            indent=2,
        )
        yield from prose("\n".join([f"Signed by {', '.join(found.keys)}.", *found.checked, ""]))
        yield Line()
        yield from prose(found.not_checked, look="muted")
    else:
        for problem in found.problems[:_MOST_SHOWN]:
            yield from prose(problem.message, (f"✗ Event {problem.seq}: ", "bold bad"), indent=2)
        if more := len(found.problems[_MOST_SHOWN:]):
            yield from prose(f"`cockpit verify` lists {more} more.", look="muted")
        yield Line()
        yield from prose(found.fix)
