"""A whole lab as one stream of JSON lines: a header, the events, the files, and a signed hash of all of those."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

from cockpit.errors import CockpitError, NewerFormat, Refused
from cockpit.lab.files import MIB, locked
from cockpit.lab.lab import FOLDER, Lab
from cockpit.lab.places import SETTINGS_FILE
from cockpit.lab.record import sealing
from cockpit.lab.record.audit import judged, new_verifier
from cockpit.lab.record.report import Report, Trust
from cockpit.ledger import cipher
from cockpit.ledger.canonical import from_base64, strict_loads, to_base64
from cockpit.ledger.durable import durable_file
from cockpit.ledger.events import Record, timestamp
from cockpit.ledger.export import MALFORMED, export_line, record_of
from cockpit.ledger.keys import SigningKey
from cockpit.ledger.notes import Note, VerifierKey
from cockpit.ledger.verify import Verifier

NAME = "brenner-cockpit lab archive"
_FORMAT = 1
_NAMED = re.compile(rb'\W*(?:"created"\s*:\s*"[^"]*",\s*)?"format"\s*:\s*"%b"' % NAME.encode())
# Above the largest body: a corpus file of 256 MiB, with its escapes.
_LONGEST_LINE = 1024 * MIB
# A recovery key is encrypted just as an archive is. Only its size tells it from one.
_LARGEST_KEY = 768
_NOT_KEPT = ("cache", "run", "lab.json")


def belongs(name: str) -> bool:
    """Whether an archive holds this path. It also is all that an import may write."""
    parts = PurePosixPath(name).parts
    if not parts or "/".join(parts) != name or "\0" in name or len(name) > 1024 or len(parts) > 32:
        return False
    if any(part.casefold() in ("..", ".git") or len(os.fsencode(part)) > 255 for part in parts):
        return False
    if parts[0] == FOLDER and len(parts) > 1:
        return parts[1].casefold() not in _NOT_KEPT and not parts[1].casefold().startswith("ledger.db")
    return name == SETTINGS_FILE or (parts[0] == "artifacts" and len(parts) > 1)


@dataclass
class Written:
    events: int = 0
    files: int = 0
    signed: bool = False


def write(lab: Lab, path: Path, actor: str, *, passphrase: str | None = None, with_key: bool = False) -> Written:
    """Safe while agents write. The file appears only when it is whole, and only if its ledger verifies."""
    if with_key and passphrase is None:
        raise CockpitError("USAGE", "A key may travel only in an encrypted archive. Add --encrypt.")
    place = path.resolve()
    if place.is_relative_to(lab.folder) or (place.is_relative_to(lab.root) and belongs(_name(lab, place))):
        raise CockpitError("BAD_PATH", f"{path} is among the files to be archived. Name a place outside them.")
    if path.exists() and not path.is_file():
        raise CockpitError("BAD_PATH", f"{path} is not an ordinary file. Name the file to write.")
    if path.exists() and not _is_replaceable(path):
        raise Refused("EXISTS", f"{path} exists and is not an earlier archive. Name another file, or delete it.")
    key, written = None, Written()
    try:
        key = lab.ledger.signer()
    except Refused:
        if with_key:
            raise
    # A backup matters most when the lab can't be written.
    with suppress(CockpitError, OSError):
        sealing.seal(lab, actor, "export")
    with durable_file(path) as file:
        encryptor = None if passphrase is None else cipher.Encryptor(file, passphrase)
        out, digest = encryptor or file, hashlib.sha256()

        def emit(line: bytes) -> None:
            digest.update(line)
            out.write(line)

        origin = lab.ledger.origin()
        emit(_line(format=NAME, version=_FORMAT, origin=origin, created=timestamp()))
        _emit_lab(lab, emit, written)
        if key and with_key:
            emit(_line(private_key=key.pem().decode()))
        note = Note(_closing_text(digest.hexdigest()))
        out.write(_line(end=digest.hexdigest(), note=str(note.signed(origin, key)) if key else None))
        if encryptor:
            encryptor.finish()
    written.signed = key is not None
    return written


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_LARGEST_KEY + 1)
    return not start or is_archive(start) or (start.startswith(cipher.MAGIC) and len(start) > _LARGEST_KEY)


def _emit_lab(lab: Lab, emit: Callable[[bytes], None], written: Written) -> None:
    def emit_files(waiting: bool) -> None:
        for name in _files(lab):
            if waiting == (name.startswith(f"{FOLDER}/mail/") and name.split("/")[3:4] != ["inbox"]):
                written.files += _emit_file(lab.root, name, emit)

    def emitted(records: Iterator[Record]) -> Iterator[Record]:
        for record in records:
            emit(export_line(record))
            yield record

    with ExitStack() as stack:
        # No mail is taken in meanwhile, so each letter is in an outbox or in the ledger, and not in both or neither.
        with suppress(OSError):
            stack.enter_context(locked(lab.run / "intake.lock", seconds=60))
        emit_files(waiting=True)
        records = lab.ledger.store.read()
        first = next(records, None)
    verifier = Verifier()
    verifier.check(emitted(chain([first], records) if first else records))
    if verifier.problems:
        cause = f"Event {verifier.problems[0].seq}: {verifier.problems[0].message}."
        raise Refused(
            "NOT_VERIFIED", f"Nothing was written, since it could not be imported. {cause} Run `cockpit verify`."
        )
    written.events = verifier.events
    emit_files(waiting=False)


def _files(lab: Lab) -> Iterator[str]:
    yield SETTINGS_FILE
    for top in (lab.folder, lab.root / "artifacts"):
        for folder, inner, names in os.walk(top):
            inner[:] = sorted(name for name in inner if belongs(_name(lab, Path(folder, name))))
            found = (_name(lab, Path(folder, name)) for name in sorted(names) if not name.endswith(".tmp"))
            yield from filter(belongs, found)


def _name(lab: Lab, path: Path) -> str:
    return path.relative_to(lab.root).as_posix()


def _emit_file(root: Path, name: str, emit: Callable[[bytes], None]) -> bool:
    """Links are left out, since an agent could point one at anything. So is a file that has just been taken away."""
    try:
        if not stat.S_ISREG((status := (root / name).lstat()).st_mode):
            return False
        descriptor = os.open(root / name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except FileNotFoundError:
        return False
    with open(descriptor, "rb") as file:
        emit(_line(file=name, modified=status.st_mtime))
        while data := file.read(MIB):
            emit(_line(data=to_base64(data)))
    return True


def _line(**members: object) -> bytes:
    return json.dumps(members, separators=(",", ":")).encode() + b"\n"


def _closing_text(digest: str) -> str:
    return f"{NAME}\n{digest}\n"


class Receiver:
    """Where an archive's contents go as they are read. None of it is to be trusted until `read` has passed it all."""

    def event(self, record: Record) -> None: ...

    def file(self, name: str, modified: float) -> None: ...

    def data(self, data: bytes) -> None: ...

    def key(self, key: SigningKey) -> None: ...


def is_archive(start: bytes) -> bool:
    """Even one that was reformatted or saved as UTF-16, so that `read` can say so."""
    return bool(_NAMED.match(start[:512].replace(b"\0", b"")))


def read(source: IO[bytes], name: str, trust: Trust, receiver: Receiver) -> tuple[Report, Verifier]:
    """Stops at the first fault. An archive is judged by itself: an old one is still a sound backup."""
    reading, verifier = _Reading(source, name, receiver), new_verifier(trust)
    verifier.check(reading.records(verifier))
    report = judged("archive", verifier, trust, by_outside=False)
    report.details["files"] = len(reading.files)
    if not report.ok:
        return report, verifier
    keyring = verifier.keyring
    if reading.note is None and not trust.key:
        report.unchecked.append("who wrote its files, since it was exported on a machine with no key.")
    elif reading.note is None or not reading.note.signers(
        VerifierKey(verifier.origin, keyring.keys[key_id]) for key_id in keyring.active()
    ):
        report.fail(verifier.next_seq, "the archive's files are not signed by a key of this lab")
    return report, verifier


def _is_reformatted(line: bytes, number: int) -> bool:
    if number == 1 and not line.startswith(_line(format=NAME)[:-2]):
        return True
    return line.endswith(b"\r\n") or line.isspace()


class _Reading:
    def __init__(self, source: IO[bytes], name: str, receiver: Receiver) -> None:
        self._source, self._name, self._receiver = source, name, receiver
        self._digest = hashlib.sha256()
        self.files: set[str] = set()
        self.note: Note | None = None

    def records(self, verifier: Verifier) -> Iterator[Record]:
        number = 0
        while verifier.ok:
            line, number = self._source.readline(_LONGEST_LINE), number + 1
            if _is_reformatted(line, number):
                cause = f"{self._name} is an archive that was reformatted, as an editor or a JSON printer does."
                fix = (
                    "Its signature covers its exact bytes: use the file as `cockpit export` wrote it, or export again."
                )
                raise CockpitError("BAD_ARCHIVE", f"{cause} {fix}")
            if not line.endswith(b"\n"):
                raise self._unsound("is cut short")
            try:
                members = strict_loads(line)
                if "end" in members and number > 1:
                    self._close(members)
                    return
                record = self._take(members, number)
            except (*MALFORMED, OverflowError) as error:
                raise self._unsound(f"is damaged at line {number}: {error}") from error
            self._digest.update(line)
            if record:
                yield record
                if verifier.ok:
                    self._receiver.event(record)

    def _take(self, members: Any, number: int) -> Record | None:
        match members:
            case {"format": str(), "version": int(version)} if number == 1:
                if version > _FORMAT:
                    raise NewerFormat(self._name, version, _FORMAT)
            case {"file": str(name), "modified": float(modified) | int(modified)}:
                if not belongs(name) or name in self.files or not abs(modified) < 2**36:
                    raise CockpitError(
                        "BAD_ARCHIVE", f"{self._name} names a file that it may not: {name[:200]!r}. Don't trust it."
                    )
                self.files.add(name)
                self._receiver.file(name, modified)
            case {"data": str(data)} if self.files:
                self._receiver.data(from_base64(data))
            case {"private_key": str(pem)}:
                self._receiver.key(SigningKey.from_pem(pem.encode(), f"The key in {self._name}"))
            case _:
                return record_of(members)
        return None

    def _close(self, members: dict[str, Any]) -> None:
        self.note = None if members["note"] is None else Note.parse(members["note"])
        signed_for = self.note.text if self.note else _closing_text(members["end"])
        if (members["end"], signed_for) != (digest := self._digest.hexdigest(), _closing_text(digest)):
            raise self._unsound("was changed after it was written")
        if self._source.read(1):
            raise self._unsound("goes on past its end")

    def _unsound(self, fault: str) -> CockpitError:
        return CockpitError("BAD_ARCHIVE", f"{self._name} {fault}. Get another copy of it.")
