"""Whether the lab's one supervisor is running, and starting it on demand."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from cockpit.lab import passwords
from cockpit.lab.files import LockBusy, is_locked, locked, write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.settings import load_settings
from panes.terminal import is_alive

if TYPE_CHECKING:
    from panes.server import Server

_STARTING_SECONDS = 30
# A watcher needs a moment to find a new pane.
_FINDING_SECONDS = 1
IDENTITY_VARIABLES = ("COCKPIT_AGENT", "COCKPIT_THREAD", "COCKPIT_PROFILE", "COCKPIT_LAUNCH")


def server(lab: Lab) -> "Server":
    from panes.server import Server

    settings = lab.usable_settings.panes
    return Server(lab.tmux, (settings.width, settings.height))


def check_server(lab: Lab) -> None:
    """Raise what would keep a new pane from opening as the settings ask."""
    lab.settings = load_settings(lab.root)
    server(lab)


def supervisor_lock(lab: Lab) -> AbstractContextManager[None]:
    """Waits a moment, since `is_running` takes the lock briefly and a leaving supervisor may still hold it."""
    return locked(lab.run / "supervisor.lock", seconds=1)


def is_running(lab: Lab) -> bool:
    return is_locked(lab.run / "supervisor.lock")


def add_work(lab: Lab, name: str) -> None:
    """Record work that needs this host's supervisor even when no agent is alive. Call `ensure_running` next."""
    write_whole(_work_marker(lab, name), "")


def remove_work(lab: Lab, name: str) -> None:
    _work_marker(lab, name).unlink(missing_ok=True)


def open_work(lab: Lab) -> list[str]:
    """Return the names of the work that was added and not yet removed, sorted."""
    return sorted(unquote(marker.stem) for marker in (lab.run / "work").glob("*.open"))


def _work_marker(lab: Lab, name: str) -> Path:
    return lab.run / "work" / f"{quote(name, safe='')}.open"


def is_needed(lab: Lab) -> bool:
    """Return whether any work is open or any agent is alive."""
    return bool(open_work(lab)) or not all(pane.dead for pane in lab.tmux.panes())


def ensure_running(lab: Lab) -> None:
    """Start the supervisor if it is needed and none is running."""
    if is_running(lab) or _is_starting(lab) or not is_needed(lab):
        return
    from panes.server import Process

    env = {name: value for name, value in os.environ.items() if name not in IDENTITY_VARIABLES} | passwords.withdrawn()
    # -P, so that a folder of the lab named `corpus` or `panes` is not imported.
    argv = [sys.executable, "-P", "-m", "cockpit.supervisor", str(lab.root)]
    with locked(lab.run / "supervisor-start.lock", seconds=30):
        if not _is_starting(lab) and not is_running(lab):
            # A supervisor removes its mark once it is at work, so one that is still here tells of a failed start.
            write_whole(_failures(lab), str(_failed_starts(lab) + 1 if starting_mark(lab).exists() else 0))
            pid = server(lab).start_service("supervisor", Process(argv, lab.root, env))
            write_whole(starting_mark(lab), str(pid))


def problem(lab: Lab) -> str:
    """Empty unless it keeps failing as it starts. Once may have been a kill."""
    if _failed_starts(lab) < 2 or not starting_mark(lab).exists():
        return ""
    return f"the supervisor keeps failing as it starts, so no prompt is delivered: see {lab.supervisor_log}"


def _failures(lab: Lab) -> Path:
    return lab.runtime / "supervisor-failures"


def _failed_starts(lab: Lab) -> int:
    try:
        return int(_failures(lab).read_text())
    except (OSError, ValueError):
        return 0


def _is_starting(lab: Lab) -> bool:
    """By its process, so that one which was killed while it started does not keep the next away."""
    try:
        fresh = abs(time.time() - starting_mark(lab).stat().st_mtime) < _STARTING_SECONDS
        return fresh and is_alive(int(starting_mark(lab).read_text()))
    except (OSError, ValueError):
        return False


def starting_mark(lab: Lab) -> Path:
    """A file and not presence, which other hosts would share."""
    return lab.runtime / "supervisor-starting"


@contextmanager
def launching(lab: Lab, names: Iterable[str]) -> Iterator[None]:
    """While this lasts, these agents count as starting though they have no pane, and nobody else starts them."""
    with ExitStack() as held:
        for name in sorted(names):
            held.enter_context(locked(_launch_lock(lab, name), seconds=120))
            held.callback(_launch_lock(lab, name).touch)
        yield


def is_launching(lab: Lab, name: str) -> bool:
    try:
        age = time.time() - _launch_lock(lab, name).stat().st_mtime
    except OSError:
        return False
    return abs(age) < _FINDING_SECONDS or is_locked(_launch_lock(lab, name))


def _launch_lock(lab: Lab, name: str) -> Path:
    return lab.run / "launching" / f"{name}.lock"


def shut_down(lab: Lab) -> None:
    """End the lab's tmux server, and wait for the supervisor to go with it."""
    if lab.tmux.socket.exists():
        server(lab).shut_down()
        with suppress(LockBusy), locked(lab.run / "supervisor.lock", seconds=5):
            pass
