"""What the reflexes kept from the agents, and their calls for the operator."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cockpit.protocol.phrases import counted
from cockpit.tui.actions.table import Group
from cockpit.tui.page import Ref

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Reflexes")


def _is_called(main: MainScreen) -> bool:
    return any(agent.need and agent.need.kind.startswith("reflex") for agent in main.model.snapshot.agents)


@actions.add("withheld", "", "Withheld and cut: the originals of what agents got only part of")
def show(main: MainScreen) -> None:
    main.split(Ref("withheld"), Ref("original"))


@actions.add("reflex_report", "", "Reflex report: what they decided, and where they and you differed")
def report(main: MainScreen) -> None:
    main.split(Ref("reflex_report"), Ref("pane"))


@actions.add("dismiss_calls", "", "Dismiss the reflexes' calls", _is_called)
async def dismiss(main: MainScreen) -> None:
    from cockpit.threads.reflexes import kept

    if calls := await main.attempt(lambda lab: kept.dismiss(lab, main.thread)):
        main.say(f"Dismissed {counted(len(calls), 'call')}.")
