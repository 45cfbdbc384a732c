"""A first picture from tmux alone, drawn before the ledger, the settings and the features are loaded.

It is a guess at what the cockpit will open with. The app checks it a moment later, and corrects what was wrong.
"""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cockpit.errors import CockpitError
from cockpit.lab import places, ui_defaults
from cockpit.lab.lab import Lab, is_lab
from cockpit.tui.looks import checked
from cockpit.tui.looks.layouts import Node
from cockpit.tui.looks.themes import Theme
from panes.screen import Frame
from panes.watch import glance


class Look(NamedTuple):
    theme: Theme
    ascii: bool
    layouts: dict[str, Node]
    # The one that the settings name.
    layout: str


class Glimpse(NamedTuple):
    thread: str
    # It is only the newest of several.
    several: bool
    frames: dict[str, Frame]
    look: Look


def glimpse(root: Path, named: str | None) -> Glimpse | None:
    """None if there is no pane to show, or the user's own themes and layouts have changed since they were checked."""
    with suppress(CockpitError, OSError, ValueError, KeyError, TypeError):
        named = named or os.environ.get("COCKPIT_THREAD")
        frames = [one for one in glance(Lab(root).tmux) if named in (None, one.pane.thread)] if is_lab(root) else []
        if frames and (look := _look(root)):
            # tmux numbers panes as it makes them, so this has the oldest thread first.
            by_age = sorted(frames, key=lambda frame: int(frame.pane.id.lstrip("%")))
            *older, newest = dict.fromkeys(frame.pane.thread for frame in by_age)
            shown = {frame.pane.agent: frame for frame in frames if frame.pane.thread == newest}
            return Glimpse(newest, bool(older), shown, look)
    return None


def _look(root: Path) -> Look | None:
    ui: dict[str, Any] = {"theme": ui_defaults.THEME, "layout": ui_defaults.LAYOUT, "ascii": ui_defaults.ASCII}
    for path in filter(Path.exists, places.settings_files(root)):
        ui |= _read(path).get("ui", {})
    ui |= {key: value for key in ui if (value := os.environ.get(f"COCKPIT_UI_{key.upper()}"))}
    own = checked.stamps_of(checked.own_files())
    if (tables := checked.recall(own) if own else _shipped(ui["theme"])) is None:
        return None
    layouts = {name: Node.of(table) for name, table in tables["layouts"].items()}
    if ui["layout"] not in ("auto", *layouts):
        return None
    plain = str(ui["ascii"]).lower() not in ("false", "0", "no", "off")
    return Look(Theme.of(tables["themes"][ui["theme"]]), plain, layouts, ui["layout"])


def _shipped(theme: str) -> checked.Tables:
    return {
        "themes": {path.stem: _read(path) for path in checked.files_in(places.shipped("themes")) if path.stem == theme},
        "layouts": {path.stem: _read(path) for path in checked.files_in(places.shipped("layouts"))},
    }


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))
