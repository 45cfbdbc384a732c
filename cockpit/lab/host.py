"""This lab folder as one host of a team: its id, and what it and its operator are called."""

import getpass
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab.files import locked, write_whole
from cockpit.lab.lab import Lab
from cockpit.ledger import enrolment
from cockpit.ledger.keys import Keyring

_FORMAT = 1
_IDS: WeakKeyDictionary[Lab, str] = WeakKeyDictionary()


def host_id(lab: Lab) -> str:
    """Random, and kept outside the folder: a copy of the folder is another host, and a moved one is the same."""
    if lab not in _IDS:
        _IDS[lab] = _ids_by_folder(lab).get(str(lab.root)) or _take_id(lab)
    return _IDS[lab]


def default_name() -> str:
    """The machine's, as a new key would be named."""
    return enrolment.free_name(Keyring(), "")


def operator_name(lab: Lab) -> str:
    """The login name unless the settings give one. In a lab of one's own there is none by default."""
    if (named := lab.usable_settings.team.operator.strip()) or not lab.ledger.store.shared:
        return named
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"


def recall(lab: Lab, what: str) -> Any:
    """Something that this host alone knows, or None."""
    return _read(_own_file(lab, what))


def remember(lab: Lab, what: str, value: object) -> None:
    _write(_own_file(lab, what), value)


def _own_file(lab: Lab, what: str) -> Path:
    return lab.private / "hosts" / f"{host_id(lab)}-{what}.json"


def _take_id(lab: Lab) -> str:
    with locked(lab.private / "hosts" / "ids.lock", seconds=30):
        ids = _ids_by_folder(lab)
        if str(lab.root) not in ids:
            left = next((folder for folder in ids if not _holds(Path(folder), lab.instance)), None)
            ids[str(lab.root)] = ids.pop(left) if left else os.urandom(12).hex()
            _write(lab.private / "hosts" / "ids.json", ids)
        return ids[str(lab.root)]


def _holds(folder: Path, instance: str) -> bool:
    with suppress(CockpitError, OSError):
        return Lab(folder).instance == instance
    return False


def _ids_by_folder(lab: Lab) -> dict[str, str]:
    return dict(_read(lab.private / "hosts" / "ids.json") or {})


def _read(path: Path) -> Any:
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] > _FORMAT:
            raise NewerFormat(str(path), saved["format"], _FORMAT)
        return saved["value"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def _write(path: Path, value: object) -> None:
    write_whole(path, json.dumps({"format": _FORMAT, "value": value}), private=True)
