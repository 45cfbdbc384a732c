"""All that the first picture does without: the ledger, the settings and the features. It is slow to import."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cockpit.errors import CockpitError

if TYPE_CHECKING:
    from cockpit.tui.actions.table import Action
    from cockpit.tui.looks.preferences import Preferences

_USED_AT_ONCE = ("cockpit.tui.reader", "cockpit.tui.notices", "cockpit.threads.intake", "cockpit.mail.watch")


class Loaded(NamedTuple):
    actions: Mapping[str, Action]
    preferences: Preferences
    # The thread to open with, if there is any; and whether it was only the newest of several.
    thread: str | None
    several: bool


def load(root: Path, named: str | None) -> Loaded:
    from cockpit.tui.actions import ACTIONS
    from cockpit.tui.looks.preferences import Preferences

    for name in _USED_AT_ONCE:
        importlib.import_module(name)
    preferences = Preferences(root, {action.id: action.keys for action in ACTIONS.values()})
    return Loaded(ACTIONS, preferences, *_first_thread(root, named))


def _first_thread(root: Path, named: str | None) -> tuple[str | None, bool]:
    from cockpit.lab.lab import Lab, is_lab
    from cockpit.threads.directory import Directory, choose

    if not is_lab(root):
        return None, False
    lab = Lab(root)
    try:
        return choose(lab, named), False
    except CockpitError as error:
        if error.code not in ("NO_THREAD", "WHICH_THREAD") or named:
            raise
        directory = lab.ledger.fold(Directory)
        return next(reversed(directory.open() or list(directory.threads)), None), True
    finally:
        lab.close()
