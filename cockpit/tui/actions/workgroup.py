"""The workgroup's view, and what its controller can do from there."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from cockpit.lab.names import OPERATOR
from cockpit.tui.actions.table import Group
from cockpit.tui.page import Ref
from cockpit.tui.pages.context import prose
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Workgroup")


def _in_view(main: MainScreen) -> bool:
    return main.view.kind in ("workgroup", "entry")


def _entry(main: MainScreen) -> str:
    return main.chosen("entry")


@actions.add("workgroup", "", "Workgroup: who holds what, and where they disagree")
def show(main: MainScreen) -> None:
    main.split(Ref("workgroup"), Ref("entry"))


@actions.add("workgroup_resolve", "", "Resolve this entry", _entry)
async def resolve(main: MainScreen) -> None:
    from cockpit.threads.workgroups import reading, writing

    thread, entry = main.thread, _entry(main)
    status, data = await main.model.do(
        lambda lab: (reading.status(lab, thread, OPERATOR), reading.get_entry(lab, thread, OPERATOR, entry))
    )
    about, draft = list(prose(data["text"][:600], look="muted")), f"resolve:{entry}"
    if text := await main.ask(f"How is {entry} settled?", draft, about=about):
        settle = partial(writing.resolve, thread=thread, member=OPERATOR, entry=entry, draft=writing.Draft(text))
        if done := await main.attempt(partial(settle, expected_view_version=status["view_version"]), draft=draft):
            main.say(f"{done['id']} resolves {entry}.")


@actions.add("workgroup_promote", "", "Keep this entry in the lab's memory", _entry)
async def promote(main: MainScreen) -> None:
    from cockpit.threads.workgroups import lifecycle

    if done := await main.attempt(
        partial(lifecycle.promote_entries, thread=main.thread, actor=OPERATOR, named=[_entry(main)])
    ):
        main.say(f"{done[0]['entry']} is now the memory {done[0]['memory']}.")


@actions.add("workgroup_handoff", "", "Make a handoff of the workgroup", _in_view)
async def handoff(main: MainScreen) -> None:
    from cockpit.threads.workgroups import handoffs

    thread, note = main.thread, await main.ask("A note for whoever comes next, or none", "handoff")
    if note is None:
        return
    if made := await main.attempt(lambda lab: handoffs.make(lab, thread, OPERATOR, note), draft="handoff"):
        main.say(f"Wrote handoff.md, at view {made['view_version']}. Agents that start from now on begin with it.")


@actions.add("workgroup_state", "", "Freeze, thaw, close or reopen the workgroup", _in_view)
async def set_state(main: MainScreen) -> None:
    from cockpit.threads.workgroups import lifecycle, reading

    thread = main.thread
    closing = ("Close", "with a last handoff; nothing is promoted", lifecycle.close)
    moves = {
        "open": [("Freeze", "take no entries for now", lifecycle.freeze), closing],
        "frozen": [("Thaw", "take entries again", lifecycle.thaw), closing],
        "closed": [("Reopen", "take entries again", lifecycle.reopen)],
    }
    state = (await main.model.do(lambda lab: reading.status(lab, thread, OPERATOR)))["state"]
    options = [(spans(f"{name:<8}", (about, "muted")), move) for name, about, move in moves[state]]
    move = await main.pick(f"The workgroup is {state}", options)
    if move and (done := await main.attempt(lambda lab: move(lab, thread, OPERATOR))):
        main.say(f"The workgroup is {done['state']}.")
