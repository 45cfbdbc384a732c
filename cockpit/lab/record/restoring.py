"""Making a lab from an archive or an export. All of it is verified in a hidden folder before any of it appears."""

import filecmp
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from cockpit.errors import CockpitError, Refused
from cockpit.lab import places
from cockpit.lab.files import locked, untie
from cockpit.lab.lab import FOLDER, LAB_FORMAT, Lab
from cockpit.lab.record import archive, bundle, given
from cockpit.lab.record.audit import WHOSE_KEY, judged, new_verifier
from cockpit.lab.record.report import Report, Trust
from cockpit.ledger.durable import sync, write_durably
from cockpit.ledger.events import Record
from cockpit.ledger.export import read_export
from cockpit.ledger.keys import SigningKey, key_path
from cockpit.ledger.sqlite import SqliteStore
from cockpit.ledger.verify import Verifier

_STAGE = ".cockpit-import"


@dataclass
class Restored:
    report: Report
    # Why the lab can't be written or sealed as it stands, with the fix.
    warnings: list[str]


def restore(source: Path, root: Path, passphrase: given.Passphrase, trust: Trust) -> Restored:
    """The lab appears with one rename. What a killed import leaves is cleared by the next."""
    _require_no_lab(root)
    untie(root)
    with given.opened(source, passphrase) as file, ExitStack() as stack:
        _make(root, stack)
        # NFS and FUSE keep a removed file in its folder, under a hidden name, until it is closed.
        stack.callback(_remove_if_empty, root / _STAGE)
        stack.enter_context(locked(root / _STAGE / "lock", seconds=0))
        stack.callback(shutil.rmtree, root / _STAGE, ignore_errors=True)
        shutil.rmtree(folder := root / _STAGE / "lab", ignore_errors=True)
        with closing(_Stage(folder)) as stage, stage.store.transaction():
            if archive.is_archive(file.peek()):
                report, verifier = archive.read(file, str(source), trust, stage)
            elif bundle.NAME.encode() in file.peek()[:64]:
                cause = f"{source} is a proof bundle, which holds only part of a lab."
                raise CockpitError("NOT_AN_ARCHIVE", f"{cause} Check it with `cockpit verify`, or ask for an export.")
            else:
                (verifier := new_verifier(trust)).check(stage.passing(read_export(given.lines(file)), verifier))
                report = judged("export", verifier, trust, by_outside=False)
            if report.problems:
                cause = f"{source} does not verify, so nothing was imported. Event {report.problems[0].seq}"
                raise Refused("NOT_VERIFIED", f"{cause}: {report.problems[0].message}. Get another copy of it.")
        _install(stage, root, verifier)
    report.unchecked += [] if trust.key else [WHOSE_KEY]
    return Restored(report, list(_warnings(root, verifier)))


class _Stage(archive.Receiver):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / FOLDER / "mail").mkdir(parents=True)
        folder.chmod(0o700)
        self.store = SqliteStore(folder / FOLDER / "ledger.db", folder / "run")
        self.files: dict[str, float] = {}
        self.keys: list[SigningKey] = []
        self._open: IO[bytes] | None = None

    def passing(self, records: Iterable[Record | str], verifier: Verifier) -> Iterator[Record | str]:
        for record in records:
            yield record
            if not verifier.ok or isinstance(record, str):
                return
            self.event(record)

    def event(self, record: Record) -> None:
        self.store.insert(record)

    def file(self, name: str, modified: float) -> None:
        self._close_file()
        try:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            self._open, self.files[name] = (self.folder / name).open("xb"), modified
        except (FileExistsError, NotADirectoryError) as error:
            raise ValueError(f"{name!r} collides with another of its files") from error

    def data(self, data: bytes) -> None:
        assert self._open
        self._open.write(data)

    def key(self, key: SigningKey) -> None:
        self.keys.append(key)

    def close(self) -> None:
        with closing(self.store):
            self._close_file()

    def _close_file(self) -> None:
        if self._open:
            self._open.close()


def _require_no_lab(root: Path) -> None:
    if os.path.lexists(root / FOLDER):
        fix = f"Name a new folder with --lab, or move {root / FOLDER} aside."
        raise Refused("LAB_EXISTS", f"{root} holds a lab already, and an import never merges or overwrites. {fix}")
    if (root / _STAGE).is_symlink():
        raise Refused("BAD_PATH", f"{root / _STAGE} is a link. Remove it.")


def _make(folder: Path, undo: ExitStack) -> None:
    """Folders that are made here are removed again, if they are left empty."""
    if not folder.is_dir():
        _make(folder.parent, undo)
        folder.mkdir()
        undo.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _install(stage: _Stage, root: Path, verifier: Verifier) -> None:
    beside = [name for name in stage.files if not name.startswith(f"{FOLDER}/")]
    for name in beside:
        there = root / name
        if not there.resolve().is_relative_to(root):
            raise Refused("BAD_PATH", f"{there} leads out of the lab, through a link. Import into a new folder.")
        if os.path.lexists(there) and not filecmp.cmp(there, stage.folder / name, shallow=False):
            raise Refused("WOULD_OVERWRITE", f"{there} differs from the archive's. Move it, or use a new folder.")
    for name, modified in stage.files.items():
        os.utime(stage.folder / name, (modified, modified))
        sync(stage.folder / name)
    write_durably(stage.folder / FOLDER / ".gitignore", b"*\n")
    marker = {"format": LAB_FORMAT, "instance": os.urandom(8).hex()}
    write_durably(stage.folder / FOLDER / "lab.json", json.dumps(marker).encode())
    _require_no_lab(root)
    with ExitStack() as undo:
        for key in stage.keys:
            if key.public.id in verifier.keyring.active() and not key_path(places.user_keys(), key.public.id).exists():
                key.save(places.user_keys())
                undo.callback(key_path(places.user_keys(), key.public.id).unlink)
        for name in beside:
            if not (root / name).exists():
                _make((root / name).parent, undo)
                undo.callback((stage.folder / name).rename(root / name).unlink)
        (stage.folder / FOLDER).rename(root / FOLDER)
        undo.pop_all()
    sync(root)


def _warnings(root: Path, verifier: Verifier) -> Iterator[str]:
    here = judged("lab", verifier)
    if not here.ok:
        yield f"This machine has seen more of this lab than the archive holds. {here.fix}"
    with closing(Lab(root)) as lab:
        try:
            lab.ledger.signer()
        except CockpitError as error:
            yield str(error)
