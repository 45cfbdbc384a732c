"""Whether the lab's one supervisor is running, and starting it on demand."""

import os
import sys
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING

from cockpit.lab.files import LockBusy, locked
from cockpit.lab.lab import Lab

if TYPE_CHECKING:
    from panes.server import Server

STARTING = "supervisor-starting"
IDENTITY_VARIABLES = ("COCKPIT_AGENT", "COCKPIT_THREAD", "COCKPIT_PROFILE", "COCKPIT_LAUNCH")


def server(lab: Lab) -> "Server":
    from panes.server import Server

    return Server(lab.tmux, (lab.settings.panes.width, lab.settings.panes.height))


def supervisor_lock(lab: Lab) -> AbstractContextManager[None]:
    """Waits a moment, since `is_running` takes the lock briefly and a leaving supervisor may still hold it."""
    return locked(lab.run / "supervisor.lock", seconds=1)


def is_running(lab: Lab) -> bool:
    try:
        with locked(lab.run / "supervisor.lock", seconds=0, shared=True):
            return False
    except LockBusy:
        return True


def ensure_running(lab: Lab) -> None:
    """Start the supervisor if any agent is alive and none is running."""
    if is_running(lab) or lab.ledger.store.announced(STARTING) or all(pane.dead for pane in lab.tmux.panes()):
        return
    from panes.server import Process

    lab.ledger.store.announce(STARTING, True, seconds=5, wake=False)
    env = {name: value for name, value in os.environ.items() if name not in IDENTITY_VARIABLES}
    # -P, so that a folder of the lab named `corpus` or `panes` is not imported.
    argv = [sys.executable, "-P", "-m", "cockpit.supervisor", str(lab.root)]
    server(lab).start_service("supervisor", Process(argv, lab.root, env))


def shut_down(lab: Lab) -> None:
    """End the lab's tmux server, and wait for the supervisor to go with it."""
    if lab.tmux.socket.exists():
        server(lab).shut_down()
        with suppress(LockBusy), locked(lab.run / "supervisor.lock", seconds=5):
            pass
