"""Locks on the store's folders, which hold across threads and processes and end with their holder."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cockpit.sandbox.files import remove_tree


@contextmanager
def locked(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold a folder's lock. Without `wait`, raise BlockingIOError if another holds it."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def scratch_folder(store: Path) -> Iterator[Path]:
    """Yield a folder that is removed afterwards, and remove those that killed processes have left."""
    runs = store / "runs"
    runs.mkdir(exist_ok=True)
    with ExitStack() as held:
        with ExitStack() as leftovers, locked(runs):
            for other in runs.iterdir():
                with suppress(OSError):
                    leftovers.enter_context(locked(other, wait=False))
                    leftovers.callback(remove_tree, other)
            folder = Path(tempfile.mkdtemp(dir=runs, prefix=""))
            held.enter_context(locked(folder))
            held.callback(remove_tree, folder)
        yield folder
