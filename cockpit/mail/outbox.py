"""Files waiting in the mail folders: which are ready, reading one safely, and removing it exactly once."""

import fcntl
import math
import os
import re
import signal
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cockpit.errors import CockpitError
from cockpit.lab.files import MIB, is_real_folder, write_whole
from cockpit.mail.messages import MAX_MESSAGE_BYTES, own_folder

OUTBOX, SIGNALS, REJECTED = "outbox", "signals", "rejected"
SETTLE_SECONDS = 0.5
# A shell's `>` makes the file long before a slow command writes to it, and not every system says who has it open.
_EMPTY_SETTLE_SECONDS = 30
_NOTE = ".why.txt"
_LEAVING = re.compile(r"\.(\d+-\d+-\d+)\.leaving(\.json)?")


class Dropped(NamedTuple):
    """A burst has thousands, so its place is kept as text, which is several times cheaper than a `Path`."""

    sender: str
    folder: str
    name: str
    status: os.stat_result

    @property
    def path(self) -> Path:
        return Path(self.folder, self.name)

    @property
    def identity(self) -> str:
        """The same for one file seen twice, and different for two files with one content."""
        return f"file:{self.sender}/{self.name}:{_content_mark(self.status)}:{self.status.st_ctime_ns}"

    def settles_in(self) -> float:
        """Seconds until it has been still for long enough. Its modification time may be anything, so ctime counts."""
        return max(0, SETTLE_SECONDS - self.age())

    def age(self) -> float:
        """A file that a skewed clock has put far in the future counts as old, or it would wait for that time."""
        age = time.time() - self.status.st_ctime
        return math.inf if age < -60 else max(age, 0)

    def read(self, limit: int) -> bytes | None:
        """None if it is still being written. A link, pipe or device is never opened."""
        if not stat.S_ISREG(self.status.st_mode):
            raise CockpitError("BAD_MAIL", "It is not an ordinary file. Put the message itself in the outbox.")
        if self.status.st_size > limit:
            raise CockpitError(
                "TOO_LARGE", f"It is over the limit of {MAX_MESSAGE_BYTES // MIB} MiB for a message. Split it."
            )
        try:
            descriptor = os.open(f"{self.folder}/{self.name}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                return self._read_if_still(descriptor)
            finally:
                os.close(descriptor)
        except PermissionError as error:
            raise CockpitError("BAD_MAIL", "It may not be read. Make it readable and send it again.") from error
        except OSError:
            return None

    def remove(self) -> None:
        """Renamed first and then checked, so that a new file that has just taken its name is not lost."""
        folder, name = self.folder, self.name
        leaving = f".{_content_mark(self.status)}.leaving{'.json' * name.lower().endswith('.json')}"
        with suppress(FileNotFoundError):
            os.rename(f"{folder}/{name}", f"{folder}/{leaving}")
            _finish_removal(folder, leaving)

    def reject(self, reason: str) -> Path:
        """Move it to `rejected/`, beside a note that says why."""
        folder = Path(own_folder(self.path.parents[2], f"{self.sender}/{REJECTED}"))
        name = os.fsdecode(os.fsencode(self.name)[-200:])
        while os.path.lexists(folder / name):
            name = f"{os.urandom(2).hex()}-{name[-200:]}"
        write_whole(folder / (name + _NOTE), f"{self.name} was not sent. {reason}\n")
        return self.path.rename(folder / name)

    def _read_if_still(self, descriptor: int) -> bytes | None:
        written_to = _open_for_writing(descriptor)
        if written_to is None:
            written_to = not self.status.st_size and self.age() < _EMPTY_SETTLE_SECONDS
        if written_to or not self._unchanged(os.fstat(descriptor)):
            return None
        data = b""
        while len(data) < self.status.st_size and (more := os.read(descriptor, self.status.st_size - len(data))):
            data += more
        return data if self._unchanged(os.fstat(descriptor)) else None

    def _unchanged(self, status: os.stat_result) -> bool:
        return _content_mark(status) == _content_mark(self.status)


def waiting(mail: Path, box: str) -> list[Dropped]:
    """Every sender's files in one box, by modification time and then name."""
    found = [
        dropped
        for sender in _entries(mail)
        if sender.is_dir(follow_symlinks=False)
        for dropped in _in(sender.name, f"{sender.path}/{box}")
    ]
    return sorted(found, key=lambda dropped: (dropped.status.st_mtime_ns, dropped.name, dropped.sender))


def _in(sender: str, folder: str) -> Iterator[Dropped]:
    for entry in _entries(folder) if is_real_folder(folder) else ():
        with suppress(OSError):
            if _LEAVING.fullmatch(entry.name) and time.time() - entry.stat(follow_symlinks=False).st_ctime > 5:
                _finish_removal(folder, entry.name)
            elif not is_ignored(entry.name):
                yield Dropped(sender, folder, entry.name, entry.stat(follow_symlinks=False))


def rejected(mail: Path) -> list[Path]:
    """The files that are still in `rejected/`. Each has its note beside it."""
    notes = sorted(mail.glob(f"*/{REJECTED}/*{_NOTE}"))
    return [path for note in notes if os.path.lexists(path := note.with_name(note.name.removesuffix(_NOTE)))]


def is_ignored(name: str) -> bool:
    return name.startswith(".") or name.lower().endswith((".tmp", "~"))


def _entries(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _content_mark(status: os.stat_result) -> str:
    return f"{status.st_ino}-{abs(status.st_mtime_ns)}-{status.st_size}"


def _finish_removal(folder: str, name: str) -> None:
    found, leaving = _LEAVING.fullmatch(name), f"{folder}/{name}"
    assert found
    if _content_mark(os.lstat(leaving)) == found[1]:
        os.unlink(leaving)
    else:
        os.rename(leaving, f"{folder}/{found[1]}{found[2] or '.md'}")


def _open_for_writing(descriptor: int) -> bool | None:
    """Linux refuses a read lease on a file that any process has open for writing. None if it can't be told."""
    if sys.platform != "linux":
        return None
    try:
        # A writer that arrives during the lease would send SIGIO, which kills; SIGURG is ignored.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError) or None
    return False
