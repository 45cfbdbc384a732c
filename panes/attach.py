"""Puts a person in front of a pane, from outside tmux, from their own tmux, or from the lab's."""

import os
import subprocess

from panes.errors import PaneError
from panes.screen import Pane
from panes.tmux import Tmux


def attach(tmux: Tmux, pane: Pane) -> int:
    """Returns when they leave, or at once if they are already in a window of this server."""
    select = ("select-window", "-t", pane.id, ";")
    if os.environ.get("TMUX", "").rsplit(",", 2)[0] in (str(tmux.socket), os.path.realpath(tmux.socket)):
        return subprocess.call(tmux.argv(*select, "switch-client", "-t", pane.id))
    if not os.isatty(0):
        raise PaneError(
            "NO_TERMINAL", f"Attaching needs a terminal. In a script, use `cockpit agent tail {pane.agent}`."
        )
    return subprocess.call(tmux.argv(*select, "attach-session", "-E", "-t", pane.session), env=tmux.environment())
