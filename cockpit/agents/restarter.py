"""`python -m cockpit.agents.restarter PID RUNTIME INODE`: waits for one supervisor to die, and starts the next.

It runs in a window of the lab's tmux server, and so ends with that. A supervisor that leaves on purpose closes the
window. Its working folder is the lab's `.cockpit`, wherever the lab is moved.

It must call the operator even if the installation breaks, so it loads nothing more of the cockpit once it has begun.
It sleeps for nearly all of its life, so what only a death needs from the standard library is imported then.
"""

import os
import select
import sys
import time
from contextlib import suppress

from cockpit.agents import deaths

ALARM_FILE = "alarm"
_LOOK_SECONDS = 0.5
_COMMAND_SECONDS = 30


def main(pid: int, runtime: str, inode: int) -> None:
    # If the lab moved as this started, whatever is at its old path must not be taken for a lab that was deleted.
    if os.stat(".").st_ino != inode:
        return
    started, server, alarm = time.time(), os.getppid(), _read_alarm(runtime)
    _wait_for_end(pid)
    history: deaths.History = []
    while _goes_on(server):
        history = [*(deaths.read(runtime) or history), (started, time.time())]
        with suppress(OSError):
            deaths.write(runtime, history)
        _log(f"The supervisor ended unasked, after {time.time() - started:.1f} s.")
        if deaths.has_begun_dying(history):
            _call_operator(_read_alarm(runtime) or alarm)
        time.sleep(deaths.pause(history))
        # Meanwhile a command may have started another, whose own restarter is now in charge.
        if deaths.read(runtime)[-1:] not in ([], history[-1:]) or not _goes_on(server):
            return
        started = time.time()
        if _start_where_the_lab_is():
            return


def _wait_for_end(pid: int) -> None:
    if sys.platform == "linux" and hasattr(os, "pidfd_open"):
        # This fails if it has ended already, or if the kernel is too old.
        with suppress(OSError):
            select.select([os.pidfd_open(pid)], [], [])
            return
    with suppress(OSError):
        while True:
            os.kill(pid, 0)
            time.sleep(_LOOK_SECONDS)


def _goes_on(server: int) -> bool:
    """Return whether the server and the lab are still there. If only the lab has gone, end its agents."""
    import signal

    if os.getppid() != server:
        return False
    with suppress(OSError):
        if os.path.exists("lab.json") and os.path.basename(os.getcwd()) == ".cockpit":
            return True
    # Nothing else could ever find these agents. tmux tells each of its panes the server's id.
    if os.environ.get("TMUX", "").split(",")[-2:-1] == [str(server)]:
        os.kill(server, signal.SIGTERM)
    return False


def _start_where_the_lab_is() -> bool:
    """Try again if the lab moves meanwhile, since no supervisor or restarter can start at the old path."""
    import subprocess

    try:
        while True:
            argv = [sys.executable, "-P", "-m", "cockpit.supervisor.start", os.path.dirname(folder := os.getcwd())]
            done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_COMMAND_SECONDS)
            time.sleep(0 if done.returncode else _LOOK_SECONDS)
            if os.getcwd() == folder:
                break
    except (OSError, subprocess.TimeoutExpired) as error:
        _log(f"The supervisor could not be started: {error}")
        return False
    if done.returncode:
        _log(f"The supervisor could not be started: {done.stderr.decode(errors='replace').strip()}")
    return not done.returncode


def _log(line: str) -> None:
    with suppress(OSError), open("run/supervisor.log", "a", errors="replace") as log:
        # The supervisor starts a new log when this one is full, but one that can't start never does.
        if log.tell() > 2**21:
            log.truncate(0)
        log.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {line}\n")


def _read_alarm(runtime: str) -> bytes:
    try:
        with open(os.path.join(runtime, ALARM_FILE), "rb") as file:
            # It holds commands, and once a cleaner has removed our folder from /tmp anyone can make one of its name.
            return file.read() if os.fstat(file.fileno()).st_uid == os.getuid() else b""
    except OSError:
        return b""


def _call_operator(alarm: bytes) -> None:
    """Run the user's `[notify]` commands, in a process of their own so that a slow one does not delay the restart."""
    import json
    import subprocess

    if not alarm or os.fork():
        return
    try:
        # The window closes as soon as the next supervisor is started.
        os.setsid()
        call, quiet = json.loads(alarm), subprocess.DEVNULL
        env = {name: value for name, value in os.environ.items() if name not in call["secrets"]} | call["variables"]
        for command in call["commands"]:
            with suppress(OSError, subprocess.TimeoutExpired):
                subprocess.run(
                    command, env=env, cwd="..", stdin=quiet, stdout=quiet, stderr=quiet, timeout=_COMMAND_SECONDS
                )
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
