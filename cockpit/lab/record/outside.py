"""What this machine remembers of a ledger, outside its lab, so that a cut tail or an old copy shows."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab import places
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.ledger.durable import write_durably
from cockpit.ledger.events import sha256_hex
from cockpit.ledger.notes import SignedCheckpoint

_FORMAT = 1
_EXPORTED = "exported.json"


class Checkpoints:
    """Every checkpoint of one log that this machine signed or handed out. Copies of a lab share them."""

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.folder = places.user_state() / "checkpoints" / re.sub(r"[^\w-]", "_", origin, flags=re.ASCII)[:120]

    def sizes(self) -> list[int]:
        try:
            names = os.listdir(self.folder)
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted(int(found[1]) for name in names if (found := re.fullmatch(r"([0-9]{12})\.checkpoint", name)))

    def path(self, size: int) -> Path:
        return self.folder / f"{size:012d}.checkpoint"

    def get(self, size: int) -> SignedCheckpoint | None:
        try:
            signed = SignedCheckpoint.parse(self.path(size).read_bytes().decode())
            if signed.checkpoint[:2] != (self.origin, size):
                raise ValueError("it is of another log or size")
        except (FileNotFoundError, NotADirectoryError):
            return None
        except ValueError as error:
            cause = f"The outside checkpoint {self.path(size)} is damaged: {error}."
            raise CockpitError("BAD_CHECKPOINT", f"{cause} Restore that file, or delete it.") from error
        return signed

    def latest(self) -> SignedCheckpoint | None:
        return self.get(sizes[-1]) if (sizes := self.sizes()) else None

    def keep(self, signed: SignedCheckpoint) -> None:
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_durably(self.path(signed.checkpoint.size), str(signed.note).encode())


def note_seal(lab: Lab, origin: str, seq: int) -> None:
    """No checkpoint covers its own event, nor says which log belongs in this folder."""
    _note(_seal_path(lab), origin=origin, seq=seq)


def last_seal(lab: Lab) -> tuple[str, int]:
    noted = _noted(_seal_path(lab))
    return str(noted.get("origin", "")), noted.get("seq", -1)


def note_export(lab: Lab, seq: int) -> None:
    _note(lab.private / _EXPORTED, seq=seq)


def last_export(lab: Lab) -> int:
    return int(_noted(lab.private / _EXPORTED).get("seq", -1))


def _seal_path(lab: Lab) -> Path:
    # By path, since a copy of a lab has the same private folder.
    return lab.private / f"sealed-{sha256_hex(os.fsencode(lab.root))[:16]}.json"


def _note(path: Path, **members: object) -> None:
    with suppress(OSError):
        write_whole(path, json.dumps({"format": _FORMAT, **members}), private=True)


def _noted(path: Path) -> dict[str, Any]:
    try:
        noted = json.loads(path.read_bytes())
        if noted["format"] > _FORMAT:
            raise NewerFormat(str(path), noted["format"], _FORMAT)
        return {**noted, "seq": int(noted["seq"])}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
