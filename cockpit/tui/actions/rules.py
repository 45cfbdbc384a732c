"""Governed learning. The dialogs are in `cockpit.tui.dawn`, which is imported when one is first needed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cockpit.tui.actions.table import Group
from cockpit.tui.page import Ref

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Rules")


def _chosen(main: MainScreen) -> str:
    return main.chosen("rule") or main.chosen("request")


@actions.add("rules", "", "Rules: review what your corrections have taught")
def show(main: MainScreen) -> None:
    main.split(Ref("rules"), Ref("rule"))


@actions.add("rules_dream", "", "Dream: mine your corrections for candidate rules")
async def dream(main: MainScreen) -> None:
    from cockpit.lab.names import OPERATOR
    from cockpit.threads.rules import learning

    if dreamt := await main.attempt(lambda lab: learning.mine(lab, OPERATOR), "Dreaming"):
        main.say(f"Overrides read: {dreamt.read}. New candidates: {len(dreamt.candidates)}.")
        show(main)


@actions.add("rules_decide", "h", "Decide on this rule, or sign this request", _chosen, "decide")
async def decide(main: MainScreen) -> None:
    from cockpit.tui import dawn

    if main.view.kind == "request" or not main.chosen("rule"):
        await dawn.sign(main, main.chosen("request"))
    else:
        await dawn.decide(main, main.chosen("rule"))


@actions.add("rules_eval", "", "Test the promoted rules on your corrections")
async def evaluate(main: MainScreen) -> None:
    from cockpit.tui import dawn

    await dawn.evaluate(main)


@actions.add("rules_release", "", "Release the promoted rules, or roll back")
async def release(main: MainScreen) -> None:
    from cockpit.tui import dawn

    await dawn.release(main)


@actions.add("rules_status", "", "Status of the rules: releases, and files that have changed")
def status(main: MainScreen) -> None:
    main.open(Ref("rules_status"))
