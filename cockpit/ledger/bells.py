"""Wakes other processes on this host at once, with no polling: each listener owns a named pipe."""

import errno
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def listen(folder: Path, rung: Callable[[], None]) -> Callable[[], None]:
    """Call `rung` on the running event loop after each `ring`. Returns a function that stops it."""
    import asyncio

    folder.mkdir(parents=True, exist_ok=True)
    name = secrets.token_hex(6)
    # Hidden until it is open, or a ringer would take it for a dead listener's.
    os.mkfifo(folder / f".{name}", 0o600)
    pipe = os.open(folder / f".{name}", os.O_RDWR | os.O_NONBLOCK)
    os.rename(folder / f".{name}", folder / name)
    loop = asyncio.get_running_loop()

    def drain() -> None:
        with suppress(BlockingIOError):
            os.read(pipe, 65536)
        rung()

    def stop() -> None:
        loop.remove_reader(pipe)
        (folder / name).unlink(missing_ok=True)
        os.close(pipe)

    loop.add_reader(pipe, drain)
    return stop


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
