"""Gets a tmux server's socket back after a cleaner has removed it. The server makes it again on SIGUSR1."""

import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_PROC = Path("/proc")
_LOOK_SECONDS = 0.005


@dataclass(frozen=True)
class ServerRecord:
    """Which process serves a socket. `path` lies where no cleaner goes, and `make_folder` makes the socket's."""

    path: Path
    make_folder: Callable[[], object]

    def write(self, pid: int) -> None:
        if (identity := _identity(pid)) and self._read() != (pid, identity):
            draft = self.path.with_name(f".{os.urandom(6).hex()}.tmp")
            draft.write_bytes(b"%d\n%s" % (pid, identity))
            draft.replace(self.path)

    def pid(self, socket: Path) -> int | None:
        """Return the server's id if that very process still runs. SIGUSR1 would end most other programs."""
        pid, identity = self._read()
        # The socket is among the server's arguments. A copy of the record names another socket's server.
        return pid if os.fsencode(socket) in identity and _identity(pid) == identity else None

    def restore(self, socket: Path, seconds: float) -> None:
        """Return once the socket is there or no server runs. Raises TimeoutError if the server does not make it."""
        if socket.exists() or (pid := self.pid(socket)) is None:
            return
        self.make_folder()
        deadline = time.monotonic() + seconds
        folder = os.open(socket.parent, os.O_RDONLY)
        try:
            asked = False
            while not socket.exists() and self.pid(socket) == pid:
                if time.monotonic() >= deadline:
                    raise TimeoutError
                # One process asks, since each signal takes the socket away for a moment.
                if not asked and (asked := _try_lock(folder)) and not socket.exists():
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGUSR1)
                time.sleep(_LOOK_SECONDS)
        finally:
            os.close(folder)

    def _read(self) -> tuple[int, bytes]:
        try:
            pid, _, identity = self.path.read_bytes().partition(b"\n")
            return int(pid), identity
        except (OSError, ValueError):
            return 0, b""


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _identity(pid: int) -> bytes:
    """Return when a process started and its arguments, which a later one with its id can't share. Empty if it ended."""
    with suppress(OSError, IndexError, subprocess.SubprocessError):
        if not (_PROC / "self").exists():
            fixed = {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}
            argv = ["ps", "-ww", "-o", "lstart=", "-o", "args=", "-p", str(pid)]
            return subprocess.run(argv, capture_output=True, timeout=5, env=fixed).stdout.strip()
        # A process that has ended and not been collected has no arguments.
        if arguments := (_PROC / str(pid) / "cmdline").read_bytes():
            started = (_PROC / str(pid) / "stat").read_bytes().rpartition(b")")[2].split()[19]
            return b"%s %s" % (started, arguments)
    return b""
