"""Whether the lab's one supervisor is running, and starting it, with the restarter that brings it back."""

import json
import os
import re
import sys
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from cockpit import __version__, launch_notes
from cockpit.agents import deaths, restarter
from cockpit.lab import passwords
from cockpit.lab.files import LockBusy, is_locked, locked, write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.settings import load_settings
from panes.terminal import is_alive

if TYPE_CHECKING:
    from panes.server import Server

_STARTING_SECONDS = 30
# Apart from the supervisor's, so that one `kill-session` does not end both.
_RESTARTERS = "_restarter"
# A watcher needs a moment to find a new pane.
_FINDING_SECONDS = 1
KEEPS_DYING = "The supervisor keeps dying"
IDENTITY_VARIABLES = ("COCKPIT_AGENT", "COCKPIT_THREAD", "COCKPIT_PROFILE", "COCKPIT_LAUNCH")


def server(lab: Lab) -> "Server":
    from panes.server import Server

    # A lab that has gone must still be able to end its server.
    with suppress(OSError):
        lab.record_place()
    settings = lab.usable_settings.panes
    return Server(lab.tmux, (settings.width, settings.height))


def check_server(lab: Lab) -> None:
    """Raise what would keep a new pane from opening as the settings ask."""
    lab.settings = load_settings(lab.root)
    server(lab)


@contextmanager
def supervisor_lock(lab: Lab) -> Iterator[None]:
    """Waits a moment, since `is_running` takes the lock briefly and a leaving supervisor may still hold it."""
    with locked(_releases(lab) / __version__, seconds=1), locked(lab.run / "supervisor.lock", seconds=1):
        yield


def is_running(lab: Lab) -> bool:
    """Return whether a supervisor of this release or a later one runs.

    One from before an upgrade does not count, since it can't read the new profiles or import what it has yet to load.
    """
    if not is_locked(lab.run / "supervisor.lock"):
        return False
    return any(is_locked(lock) for lock in _releases(lab).glob("*") if _numbers(lock.name) >= _numbers(__version__))


def _releases(lab: Lab) -> Path:
    return lab.run / "supervisor-releases"


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)]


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
    if is_running(lab) or _is_starting(lab) or _is_pausing(lab) or not is_needed(lab):
        return
    from panes.server import Process

    with _start_lock(lab):
        if lab.is_in_place() and not _is_starting(lab) and not is_running(lab):
            tmux_server = server(lab)
            if is_locked(lab.run / "supervisor.lock"):
                tmux_server.stop_services(_RESTARTERS)
                tmux_server.stop_services()
            write_alarm(lab)
            process = Process(supervisor_command(lab.root), lab.root, _own_environment())
            pid = tmux_server.start_service("supervisor", process)
            write_whole(starting_mark(lab), str(pid))
            _start_restarter(lab, pid)


def supervisor_command(root: Path) -> list[str]:
    return _module_command("cockpit.supervisor", root)


def ensure_restarter(lab: Lab) -> int:
    """Return the process id of the restarter that watches this process, starting one if there is none."""
    with _start_lock(lab):
        if lab.tmux.record and (server_pid := lab.tmux.run("display", "-p", "#{pid}").text.strip()).isdecimal():
            lab.tmux.record.write(int(server_pid))
        return next(iter(_own_restarters(lab).values()), 0) or _start_restarter(lab, os.getpid())


def dismiss_restarter(lab: Lab) -> None:
    """Let this process end without being brought back."""
    with _start_lock(lab):
        for pane in _own_restarters(lab):
            lab.tmux.run("kill-pane", "-t", pane)


def write_alarm(lab: Lab) -> None:
    """Leave the restarter the commands that call the operator, since it can't read the settings."""
    from cockpit.agents.notify import prepare

    commands, variables = prepare(lab, "", "", f"{KEEPS_DYING}. See {lab.supervisor_log}.")
    alarm = {"commands": commands, "variables": variables, "secrets": list(passwords.withdrawn())}
    write_whole(lab.make_runtime() / restarter.ALARM_FILE, json.dumps(alarm), private=True)


def problem(lab: Lab) -> str:
    """Return a sentence for the operator if the supervisor keeps dying. Once or twice may have been a kill."""
    history, now = deaths.read(str(lab.runtime)), time.time()
    if not deaths.keeps_dying(history, now):
        return ""
    how_often = f"{deaths.count_recent(history, now)} times in the last {deaths.RECENT_SECONDS // 60} minutes"
    return f"{KEEPS_DYING}: {how_often}. See {lab.supervisor_log}."


def launch_note(lab: Lab) -> bytes:
    return launch_notes.compose(lab.place.inode, lab.place.roots)


def remove_launch_notes(lab: Lab, kept: Collection[str] = ()) -> None:
    for note in Path(launch_notes.path_of("")).glob("[!.]*"):
        with suppress(OSError):
            if note.name not in kept and note.read_bytes() == launch_note(lab):
                note.unlink()


def _start_lock(lab: Lab) -> AbstractContextManager[None]:
    return locked(lab.run / "supervisor-start.lock", seconds=30)


def _module_command(module: str, *arguments: object) -> list[str]:
    # -P, so that a folder of the lab named `corpus` or `panes` is not imported.
    return [sys.executable, "-P", "-m", module, *map(str, arguments)]


def _own_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in IDENTITY_VARIABLES} | passwords.withdrawn()


def _start_restarter(lab: Lab, pid: int) -> int:
    from panes.server import Process

    argv = _module_command(restarter.__name__, pid, lab.runtime, lab.place.inode)
    process = Process(argv, lab.folder, _own_environment())
    return server(lab).start_service(f"restarter-{pid}", process, _RESTARTERS)


def _own_restarters(lab: Lab) -> dict[str, int]:
    """Return the process id of each restarter that watches this process, by its pane."""
    ours = f"#{{m:restarter-{os.getpid()}-*,#{{window_name}}}}"
    lines = lab.tmux.run("list-panes", "-a", "-f", ours, "-F", "#{pane_id} #{pane_pid}").text.splitlines()
    return {pane: int(pid) for pane, pid in map(str.split, lines) if is_alive(int(pid))}


def _is_pausing(lab: Lab) -> bool:
    """For half of the restarter's pause, so that a command from a mended installation gets in first."""
    history = deaths.read(str(lab.runtime))
    return bool(history) and 0 <= time.time() - history[-1][1] < deaths.pause(history) / 2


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
    if lab.tmux.find_socket():
        # Or a restarter could be halfway to starting the next, in a new server.
        with ExitStack() as held:
            with suppress(LockBusy, OSError):
                held.enter_context(locked(lab.run / "supervisor-start.lock", seconds=5))
            server(lab).shut_down()
        with suppress(LockBusy), locked(lab.run / "supervisor.lock", seconds=5):
            pass
    remove_launch_notes(lab)
    with suppress(OSError):
        deaths.write(str(lab.runtime), [])
