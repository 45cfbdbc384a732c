"""A file that holds what was worked out from the ledger up to some event. Losing one only costs time.

Its user catches it up from there, and heeds any redaction since.
"""

import zlib
from contextlib import suppress

from cockpit import __version__
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab


def save(lab: Lab, name: str, edition: str, seen: int, data: bytes) -> None:
    """`edition` names the form of `data`, and `seen` is the last event that it takes in."""
    with suppress(OSError):  # a lab that can't be written is only slower
        write_whole(lab.cache / name, _header(lab, edition, seen, data) + b"\n" + data)


def load(lab: Lab, name: str, edition: str) -> tuple[int, bytes] | None:
    """What `save` was given. None if it is damaged, or is of another edition, release or history."""
    with suppress(OSError, ValueError, OverflowError):
        header, _, data = (lab.cache / name).read_bytes().partition(b"\n")
        if header == _header(lab, edition, seen := int(header.partition(b" ")[0][:18]), data):
            return seen, data
    return None


def discard(lab: Lab, name: str) -> None:
    with suppress(OSError):
        (lab.cache / name).unlink()


def _header(lab: Lab, edition: str, seen: int, data: bytes) -> bytes:
    # The event's hash is there because a restored ledger may have another event at that place.
    return f"{seen} {lab.ledger.mark(seen)} crc {zlib.crc32(data)} cockpit {__version__} {edition}".encode()
