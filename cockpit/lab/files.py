"""Reading users' files, writing ours whole, and locks."""

import errno
import fcntl
import json
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO

from cockpit.errors import CockpitError, Refused
from cockpit.protocol.nesting import TOO_DEEP, nests_too_deep
from corpus.decoding import decode
from corpus.errors import Unreadable

MIB = 2**20
# For each lab that this process has opened: the file that shows that it is still there, by its root.
_markers: dict[str, str] = {}


def read_text(path: Path, limit: int, what: str) -> str:
    """A user's file, in any usual encoding. `-` is standard input. `what` completes 'the limit for …'."""
    try:
        if str(path) == "-":
            data = _read_past(sys.stdin.buffer, limit)
        else:
            with path.open("rb") as file:
                data = _read_past(file, limit)
        if len(data) > limit:
            raise CockpitError("TOO_LARGE", f"{path} is over the limit of {limit // MIB} MiB for {what}. Split it.")
        return decode(data)
    except OSError as error:
        raise CockpitError("UNREADABLE", f"{path} can't be read: {error.strerror}. Check the path.") from error
    except Unreadable as error:
        raise CockpitError("UNREADABLE", f"{path} {error}.") from error


def _read_past(file: BinaryIO, limit: int) -> bytes:
    """In pieces, since one read would reserve the whole limit for even a small file."""
    pieces = [file.read(MIB)]
    # A short piece is the end. At a terminal, reading on would wait for a second ctrl+d.
    while len(pieces[-1]) == MIB and len(pieces) * MIB <= limit:
        pieces.append(file.read(MIB))
    return b"".join(pieces)


def read_json(path: Path, limit: int, what: str) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a JSON number")

    if nests_too_deep(text := read_text(path, limit, what)):
        raise CockpitError("BAD_JSON", f"{path} {TOO_DEEP}. Flatten it.")
    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise CockpitError("BAD_JSON", f"{path} is not valid JSON: {error}. Correct it.") from error


def write_whole(path: Path | str, text: str | bytes, *, private: bool = False) -> None:
    """A reader sees the old file or the new one, never a part. A link at `path` is replaced, not followed."""
    folder = os.path.dirname(path) or "."
    draft = f"{folder}/.{os.urandom(6).hex()}.tmp"
    how = os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666
    try:
        descriptor = os.open(draft, *how)
    except (FileNotFoundError, NotADirectoryError):
        make_tree(folder)
        descriptor = os.open(draft, *how)
    try:
        try:
            left = memoryview(text if isinstance(text, bytes) else text.encode(errors="replace"))
            while left:
                left = left[os.write(descriptor, left) :]
        finally:
            os.close(descriptor)
        os.replace(draft, path)
    except BaseException:
        with suppress(FileNotFoundError):
            os.unlink(draft)
        raise


def tie_to(marker: Path, root: Path) -> None:
    """Have `make_tree` make nothing under `root` while `marker` is missing."""
    _markers[str(root)] = str(marker)


def untie(root: Path) -> None:
    _markers.pop(str(root), None)


def make_tree(path: Path | str) -> None:
    """Make a folder and those above it. Raises FileNotFoundError if it lies in a lab that is no longer there.

    An agent may have made the old path again by then, so it is not enough that the lab's folder exists.
    """
    missing, folder = [], os.fspath(path)
    while folder not in _markers and folder != (parent := os.path.dirname(folder)):
        missing.append(folder)
        folder = parent
    if folder in _markers and not os.path.exists(_markers[folder]):
        raise FileNotFoundError(errno.ENOENT, "The lab has been moved or deleted", folder)
    # One by one, so that a lab which moves just now is not made again.
    for folder in reversed(list(takewhile(lambda one: not os.path.isdir(one), missing))):
        Path(folder).mkdir(exist_ok=True)


def is_real_folder(path: Path | str) -> bool:
    try:
        return stat.S_ISDIR(os.lstat(path).st_mode)
    except OSError:
        return False


class LockBusy(Refused):
    pass


@contextmanager
def locked(path: Path, *, seconds: float, shared: bool = False) -> Iterator[None]:
    """A kernel lock, which a killed holder can't leave behind."""
    make_tree(path.parent)
    with path.open("a") as file:
        deadline = time.monotonic() + seconds
        while True:
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    cause = f"Another process has held {path} for {seconds:g} s."
                    raise LockBusy("BUSY", f"{cause} Wait for it, or end it if it is stuck.") from None
                time.sleep(0.005)
        yield


def is_locked(path: Path) -> bool:
    try:
        with locked(path, seconds=0, shared=True):
            return False
    except LockBusy:
        return True
