"""The first frame shows the live panes and needs little code. The rest is imported behind it."""

import gc
import importlib
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cockpit.tui.actions.table import Action

LATER = ("cockpit.tui.reader", "cockpit.tui.notices", "cockpit.threads.intake", "cockpit.mail.watch")


def pause_collector() -> None:
    """Start-up makes many objects and no garbage, so collecting would only slow it."""
    gc.disable()


def resume_collector() -> None:
    if not gc.isenabled():
        gc.freeze()
        gc.enable()


@cache
def load_the_rest() -> Mapping[str, "Action"]:
    """Returns the actions, by id."""
    for name in LATER:
        importlib.import_module(name)
    from cockpit.tui.actions import ACTIONS

    return ACTIONS
