"""Files that travel with a message. Their bytes are in the ledger, so they are signed and outlive the original."""

import base64
import os
import re
import stat
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from cockpit.errors import CockpitError, Refused
from cockpit.lab.files import MIB, write_whole
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, BodyRedacted, sha256_hex

MAX_FILES = 16
MAX_BYTES = 16 * MIB
_NAME_BYTES = 120


class File(NamedTuple):
    name: str
    data: bytes


class Attachment(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)

    name: str
    size: int
    sha256: str


class FileAttached(Body):
    """An event of its own, so that listing mail never reads it."""

    KIND = "mail.attached"
    message: int
    base64: str


def read(path: Path) -> File:
    """A pipe or a device is never opened."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise _bad(f"The attachment {path} is not an ordinary file. Attach a file, or an archive of a folder.")
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            return File(path.name, file.read(MAX_BYTES + 1))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise _bad(f"The attachment {str(path)[:300]} can't be read: {cause}. Check the path.") from error


def read_within(lab: Lab, sender: str, home: Path, written: Sequence[str]) -> list[File]:
    """For paths that an agent names and the cockpit opens, which must not reach past the agent's own sandbox."""
    _check_count(len(written))
    files = []
    for name in written:
        path = Path(os.path.realpath(home / name.replace("\0", "")))
        private = path.is_relative_to(lab.folder) and not path.is_relative_to(lab.mail / sender)
        if private or not (path.is_relative_to(lab.root) or path.is_relative_to(home.resolve())):
            raise _bad(f"The attachment {name[:300]!r} is outside the lab's own files. Copy it into {home} first.")
        files.append(File(Path(name).name, read(path).data))
    return files


def describe(files: Sequence[File]) -> list[Attachment]:
    """Their names are made safe as file names, and different from each other in any letter case."""
    _check_count(len(files))
    if sum(len(file.data) for file in files) > MAX_BYTES:
        cause = f"The attachments are over the limit of {MAX_BYTES // MIB} MiB for a message."
        raise CockpitError("TOO_LARGE", f"{cause} Send their paths instead.")
    described: dict[str, Attachment] = {}
    for file in files:
        name = safe_name(file.name)
        while name.casefold() in described:
            name = f"{len(described) + 1}-{name}"
        described[name.casefold()] = Attachment(name=name, size=len(file.data), sha256=sha256_hex(file.data))
    return list(described.values())


def safe_name(name: str) -> str:
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    plain = re.sub(r"[^\w.+-]+", "_", last).encode()[-_NAME_BYTES:].decode(errors="ignore")
    return plain.lstrip(".-") or "attachment"


def record(lab: Lab, thread: str, sender: str, message: int, files: Sequence[File]) -> None:
    for place, file in enumerate(files):
        attached = FileAttached(message=message, base64=base64.b64encode(file.data).decode())
        lab.ledger.append(attached, actor=sender, thread=thread, once=_key(message, place))


def content(lab: Lab, message: int, place: int) -> bytes:
    if (event := lab.ledger.find(_key(message, place))) is None or event.redacted or event.censored:
        raise BodyRedacted("REDACTED", f"That attachment of message {message} was redacted.")
    return base64.b64decode(event.body(FileAttached).base64)


def save(lab: Lab, message: int, attached: Sequence[Attachment], folder: Path) -> list[Path]:
    """A different file of the same name is never replaced."""
    files = {folder / safe_name(one.name): content(lab, message, place) for place, one in enumerate(attached)}
    for path, data in files.items():
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == data):
            raise Refused("FILE_EXISTS", f"{path} is there already, and differs. Choose another folder.")
    for path, data in files.items():
        write_whole(path, data)
    return list(files)


def _key(message: int, place: int) -> str:
    return f"attachment:{message}:{place}"


def _check_count(count: int) -> None:
    if count > MAX_FILES:
        raise CockpitError("TOO_LARGE", f"A message takes up to {MAX_FILES} attachments. Send an archive of them.")


def _bad(message: str) -> CockpitError:
    return CockpitError("BAD_ATTACHMENT", message)
