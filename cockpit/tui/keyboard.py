"""Passes the operator's keys to a pane, in order."""

import re
from concurrent.futures import ThreadPoolExecutor

from textual import events

from panes.screen import Pane
from panes.tmux import Tmux

LEAVE = ("ctrl+right_square_bracket", "ctrl+5")
_NAMES = {"backspace": "BSpace", "delete": "DC", "insert": "IC", "pageup": "PPage", "pagedown": "NPage"}
_MODIFIERS = {"ctrl": "C-", "alt": "M-", "shift": "S-"}
_KNOWN = re.compile(r"[a-z0-9]|f\d\d?|enter|escape|tab|space|up|down|left|right|home|end")


def tmux_key(key: str) -> str | None:
    if key == "shift+tab":
        return "BTab"
    *held, name = key.split("+")
    if not (name in _NAMES or _KNOWN.fullmatch(name)) or not set(held) <= _MODIFIERS.keys():
        return None
    return "".join(_MODIFIERS[modifier] for modifier in held) + _NAMES.get(
        name, name.capitalize() if name[1:] else name
    )


class Keyboard:
    def __init__(self, tmux: Tmux) -> None:
        self._tmux, self._sending = tmux, ThreadPoolExecutor(1)

    def press(self, pane: Pane, event: events.Key) -> None:
        if event.is_printable and event.character and not event.key.startswith("alt+"):
            self._sending.submit(self._tmux.paste, pane, event.character, bracketed=False)
        elif key := tmux_key(event.key):
            self._sending.submit(self._tmux.press, pane, key)

    def paste(self, pane: Pane, text: str) -> None:
        self._sending.submit(self._tmux.paste, pane, text.replace("\x1b", ""))
