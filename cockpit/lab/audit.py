"""Verifies a lab's ledger, or an export."""

import codecs
import io
import json
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab, find_root, is_lab
from cockpit.ledger.events import sha256_hex
from cockpit.ledger.export import read_export
from cockpit.ledger.verify import Problem, Verifier

_EXPORTED = "exported.json"


def verify_lab(lab: Lab, verifier: Verifier | None = None) -> Verifier:
    """Given an earlier verifier, checks only what has been added since."""
    verifier = verifier or Verifier()
    try:
        verifier.check(lab.ledger.store.read(after=verifier.next_seq - 1 if verifier.events else -(2**63)))
    except CockpitError as error:
        if error.code != "LEDGER_DAMAGED":
            raise
        verifier.problems.append(Problem(verifier.next_seq, str(error)))
    return verifier


def verify_export(path: Path, lab_named: str | None) -> Verifier:
    """Inside the lab that it came from, it must also agree with that lab's history."""
    verifier = Verifier()
    verifier.check(read_export(_lines(path)))
    if verifier.ok and (root := find_root(lab_named)) and is_lab(root):
        # An export matters most when its lab can no longer be read.
        with suppress(CockpitError), closing(Lab(root)) as lab:
            _hold_against(lab, verifier)
    return verifier


def note_export(lab: Lab, seq: int) -> None:
    """Keep, outside the lab, how far the latest export went, so that a copy which stops short is caught."""
    with suppress(OSError):
        write_whole(lab.private / _EXPORTED, json.dumps({"format": 1, "seq": seq}), private=True)


def _exported(lab: Lab) -> int:
    try:
        return int(json.loads((lab.private / _EXPORTED).read_bytes())["seq"])
    except (OSError, ValueError, KeyError, TypeError):
        return -1


def _hold_against(lab: Lab, verifier: Verifier) -> None:
    ledger = lab.ledger
    if ledger.keyring().lab_id != verifier.keyring.lab_id:
        return
    last, head = ledger.store.get(verifier.next_seq - 1), ledger.head()
    if last is None:
        verifier.problems.append(Problem(head + 1, "the export is true, but this lab's own ledger ends before it"))
    elif sha256_hex(last.envelope) != verifier.previous:
        verifier.problems.append(Problem(last.seq, "it is not the event that this lab holds"))
    elif last.seq < (exported := _exported(lab)):
        message = f"the export is a true but incomplete prefix: this lab's latest export goes on to event {exported}"
        verifier.problems.append(Problem(last.seq + 1, message))


def _lines(path: Path) -> Iterator[bytes]:
    """PowerShell's `>` saves UTF-16, and some editors add a mark."""
    with path.open("rb") as file:
        if file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            yield from (line.encode() for line in io.TextIOWrapper(file, "utf-16", errors="replace", newline="\n"))
        else:
            yield from (line.removeprefix(codecs.BOM_UTF8) for line in file)
