"""Wakes other processes on this host at once, with no polling: each listener owns a named pipe."""

import errno
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_RESTORE_SECONDS = 2


def listen(folder: Path, rung: Callable[[], None]) -> Callable[[], None]:
    """Call `rung` on the running event loop after each `ring`. Returns a function that stops it."""
    import asyncio

    loop, path = asyncio.get_running_loop(), folder / secrets.token_hex(6)
    pipe = _open_pipe(path)
    timer: asyncio.TimerHandle

    def drain() -> None:
        with suppress(BlockingIOError):
            os.read(pipe, 65536)
        rung()

    def restore() -> None:
        """Make the pipe again if a cleaner has removed it."""
        nonlocal pipe, timer
        timer = loop.call_later(_RESTORE_SECONDS, restore)
        if not path.exists():
            with suppress(OSError):
                removed, pipe = pipe, _open_pipe(path)
                loop.remove_reader(removed)
                os.close(removed)
                loop.add_reader(pipe, drain)
                rung()

    def stop() -> None:
        timer.cancel()
        loop.remove_reader(pipe)
        path.unlink(missing_ok=True)
        os.close(pipe)

    loop.add_reader(pipe, drain)
    timer = loop.call_later(_RESTORE_SECONDS, restore)
    return stop


def make_private(folder: Path) -> None:
    """Make a folder, and any that are missing above it, for this user alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def _open_pipe(path: Path) -> int:
    make_private(path.parent)
    # Hidden until it is open, or a ringer would take it for a dead listener's.
    os.mkfifo(hidden := path.with_name(f".{path.name}"), 0o600)
    pipe = os.open(hidden, os.O_RDWR | os.O_NONBLOCK)
    os.rename(hidden, path)
    return pipe


def ring(folder: Path) -> None:
    """Never fails: listeners also look by themselves now and then."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if not name.startswith("."):
                _ring_one(f"{folder}/{name}")


def _ring_one(path: str) -> None:
    try:
        pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
        try:
            os.write(pipe, b".")
        finally:
            os.close(pipe)
    except OSError as error:
        if error.errno == errno.ENXIO:
            Path(path).unlink(missing_ok=True)
