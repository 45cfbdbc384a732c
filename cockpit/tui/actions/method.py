"""The method's actions. Their dialogs are in cockpit/tui/method/, which is imported when one is first run."""

from __future__ import annotations

import importlib
from functools import partial
from typing import TYPE_CHECKING

from cockpit.tui.actions.table import Group, When

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Method")
actions.add_charts("operators", "confounds", "scale", "quality", "tribunal", "debate")


async def _run(name: str, main: MainScreen) -> None:
    module, function = name.split(".")
    await getattr(importlib.import_module(f"cockpit.tui.method.{module}"), function)(main)


def _add(action_id: str, title: str, name: str, when: When | None = None, key: str = "", word: str = "") -> None:
    actions.add(action_id, key, title, when, word)(partial(_run, name))


def _debating(main: MainScreen) -> bool:
    return bool(main.model.snapshot.debate)


def _watching(main: MainScreen) -> bool:
    return _debating(main) and main.view.kind == "debate"


_add("apply_operator", "Apply an operator to an item", "cards.apply")
_add("loop", "Guided loop: start it, or resume", "loop.walk")
_add("raise_confound", "Raise a confound as a critique", "cards.raise_confound")
_add("challenge_scales", "Challenge the assumptions whose arithmetic is wrong", "cards.challenge_scales")
_add("start_debate", "Start a debate, or convene the tribunal", "debates.start", lambda main: not _debating(main))
_add("call_persona", "Call a persona of the tribunal", "debates.call", lambda main: not _debating(main))
_add("ask_debate", "Put a question to the debate", "debates.ask", _debating)
_add("skip_turn", "Skip the present speaker", "debates.skip", _debating)
_add("stop_debate", "Stop the debate", "debates.stop", _debating)
_add("chair", "Chair the debate: ask, skip or stop", "debates.preside", _watching, "J", "ask, skip, stop")
_add("coach", "Coach: read the hint, act on it, or turn it off", "coach.explain")
_add("coach_level", "Set the coach's level", "coach.set_level")
_add("template", "Add hypotheses from a starter template", "coach.use_template")
