"""The latest event that this host saw in the database. An envelope commits to all before it, so one is enough."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_FORMAT = 1


class Seen(NamedTuple):
    seq: int
    # The SHA-256 of its envelope.
    digest: str


class Witness:
    """Every process overwrites one short line in place, with no lock and no sync: an older line is still true."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Seen | None:
        with suppress(OSError, ValueError):
            line, _, check = self._path.read_bytes().rpartition(b" ")
            version, seq, digest = line.decode().split()
            if int(version) == _FORMAT and int(check, 16) == zlib.crc32(line):
                return Seen(int(seq), digest)
        return None

    def write(self, seen: Seen) -> None:
        line = f"{_FORMAT} {seen.seq:019d} {seen.digest}".encode()
        with suppress(OSError):
            if not os.path.exists(self._path):
                self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            file = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(file, b"%s %08x\n" % (line, zlib.crc32(line)))
            finally:
                os.close(file)

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)
