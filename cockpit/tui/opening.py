"""A first picture from tmux alone, drawn before the ledger, the settings and the features are loaded.

It is a guess at what the cockpit will open with. The app checks it a moment later, and corrects what was wrong.
"""

import os
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from cockpit.errors import CockpitError
from cockpit.lab import places
from cockpit.lab.lab import Lab, is_lab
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
    frames: dict[str, Frame]
    look: Look


def glimpse(root: Path, named: str | None) -> Glimpse | None:
    """None unless one thread's panes are plainly the ones to show, in a theme and a layout that ship."""
    with suppress(CockpitError, OSError, ValueError, KeyError, TypeError):
        named = named or os.environ.get("COCKPIT_THREAD")
        frames = [one for one in glance(Lab(root).tmux) if named in (None, one.pane.thread)] if is_lab(root) else []
        if len({frame.pane.thread for frame in frames}) == 1 and (look := _shipped_look(root)):
            return Glimpse(frames[0].pane.thread, {frame.pane.agent: frame for frame in frames}, look)
    return None


def _shipped_look(root: Path) -> Look | None:
    ui: dict[str, Any] = {"theme": "dark", "layout": "auto", "ascii": False}
    for path in filter(Path.exists, places.settings_files(root)):
        ui |= _read(path).get("ui", {})
    ui |= {key: value for key in ui if (value := os.environ.get(f"COCKPIT_UI_{key.upper()}"))}
    layouts = {path.stem: Node.of(_read(path)) for path in places.shipped("layouts").glob("*.toml")}
    themes = {path.stem: path for path in places.shipped("themes").glob("*.toml")}
    own = {path.stem.lower() for kind in ("themes", "layouts") for path in places.user_config().glob(f"{kind}/*")}
    if ui["layout"] not in ("auto", *layouts) or own & {*layouts, *themes}:
        return None
    plain = str(ui["ascii"]).lower() not in ("false", "0", "no", "off")
    return Look(Theme.of(_read(themes[ui["theme"]])), plain, layouts, ui["layout"])


def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))
