"""Reading the answer, and accepting it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.threads.sheet import Row, note
from cockpit.tui.actions.table import Group

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("The answer")
actions.add_charts("answer")


@actions.add(
    "accept", "Z", "Accept the answer, or apply its fix", lambda main: main.model.snapshot.acceptable, "accept"
)
async def accept(main: MainScreen) -> None:
    from cockpit.threads.answers import control
    from cockpit.tui.pages.sheets import lines_of

    thread, deed = main.thread, main.model.snapshot.acceptable
    applies, rows = await main.model.do(lambda lab: _what_is_accepted(lab, thread))
    if await main.tell(f"{deed}?", lines_of(rows), {"y": "Yes", "n": "No"}) != "y":
        return
    if not applies:
        if said := await main.attempt(lambda lab: control.accept(lab, thread, OPERATOR), "Accepting"):
            main.say(said)
    elif files := await main.attempt(lambda lab: control.apply_patch(lab, thread, OPERATOR), "Applying"):
        main.say(f"Applied the fix to {', '.join(files)}.")


def _what_is_accepted(lab: Lab, thread: str) -> tuple[bool, list[Row]]:
    """Return whether the next step applies the fix, and the rows that show what the operator would agree to."""
    from cockpit.threads.answers import answer, sheets
    from cockpit.threads.answers.standing import Standing

    standing = Standing(lab, thread)
    pending, item = answer.pending(standing), answer.hypothesis_of(standing)
    if pending.check:
        return False, [
            note("An agent chose this check. Does it fail just when your problem is there?"),
            *sheets.code(pending.check, "sh"),
        ]
    if pending.held:
        return False, [
            note(f"This patch waits for you: {pending.held.reason}."),
            *sheets.code(pending.held.patch, "diff"),
        ]
    if chosen := pending.hypothesis:
        return False, [
            note(f"{chosen.title}: {chosen.text('claim')}", ""),
            note("It is validated, published and reported."),
        ]
    patch = answer.patch_of(standing, item) if item else ""
    return True, [note("This changes your project's own files."), *sheets.code(patch, "diff")]
