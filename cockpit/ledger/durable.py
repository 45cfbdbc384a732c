"""Owner-only files that are whole and on the disk before anything relies on them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def durable_file(path: Path) -> Iterator[IO[bytes]]:
    """It appears at `path` when the block ends well, and otherwise not at all."""
    draft = path.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            yield file
            file.flush()
            _flush(file.fileno())
        draft.replace(path)
        sync(path.parent)
    except OSError as error:
        if error.filename in (None, str(draft), draft):
            error.filename = str(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()


def write_durably(path: Path, data: bytes) -> None:
    with durable_file(path) as file:
        file.write(data)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _flush(descriptor)
    finally:
        os.close(descriptor)


def _flush(descriptor: int) -> None:
    """macOS's fsync leaves the data in the drive's cache. Some of its file systems can do no better."""
    os.fsync(descriptor)
    if (to_the_disk := getattr(fcntl, "F_FULLFSYNC", None)) is not None:
        with suppress(OSError):
            fcntl.fcntl(descriptor, to_the_disk)
