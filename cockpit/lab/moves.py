"""Tells a lab that was moved from a copy of it. The first keeps its agents, and the second must never meet them.

A folder that is renamed keeps its inode, and a copy gets a new one.
"""

import fcntl
import json
import os
import re
import sys
import weakref
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cockpit.lab import places
from cockpit.lab.files import write_whole
from cockpit.launch_notes import PLACE_RECORD

_OWNER = "owner"
_ROOTS_KEPT = 20
# A desktop deletes a folder by moving it to one of these.
_TRASH = re.compile(r"/(?:\.Trash(?:es|-\d+)?|Trash/files|\$RECYCLE\.BIN)/", re.IGNORECASE)
_MACOS_PATH_BYTES = 1024


class Place(NamedTuple):
    # What the lab's runtime folder is named after.
    identity: str
    device: int
    inode: int
    # Where the lab has been, the present place last.
    roots: list[str]


def place_of(folder: Path, instance: str) -> Place:
    """Return the place of the lab whose `.cockpit` is `folder`. This writes nothing in the lab."""
    status, root = folder.stat(), str(folder.parent)
    here = Place(f"{root}\0{instance}", status.st_dev, status.st_ino, [root])
    if (known := _read(folder / PLACE_RECORD)) and known.identity.endswith(instance):
        if _is_same_lab(known, here, folder):
            roots = [*(other for other in known.roots if other != root), root]
            return here._replace(identity=known.identity, roots=roots[-_ROOTS_KEPT:])
    elif (owner := _owner(here)) is None or owner.inode == here.inode:
        return here
    # The original may have been at this very path, and taken its runtime folder with it.
    return here._replace(identity=f"{root}\0{here.inode}\0{instance}")


def record(folder: Path, place: Place) -> None:
    """Write down what a lab needs to find its runtime folder again after a move."""
    text = json.dumps(place._asdict())
    # By now another lab may be at this path.
    if _read(folder / PLACE_RECORD) != place and folder.stat().st_ino == place.inode:
        write_whole(folder / PLACE_RECORD, text)
    if _owner(place) != place:
        write_whole(places.runtime_folder(place.identity) / _OWNER, text)


def is_thrown_away(place: Place) -> bool:
    return bool(_TRASH.search(place.roots[-1])) and not _TRASH.search(place.roots[0])


class OpenFolder:
    """A lab's `.cockpit`, held open so that it can be found wherever it is moved on its file system."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._descriptor = os.open(folder, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)

    def root(self) -> Path | None:
        """Return where the lab is now, or None if it has been deleted."""
        # Twice, since it may move again between being found and being checked.
        for _ in range(2):
            try:
                folder = self._folder if self._is_at(self._folder) else self._path()
                if folder.name == self._folder.name and (folder / "lab.json").exists() and self._is_at(folder):
                    return folder.parent
            except FileNotFoundError:
                continue
            except OSError:
                # A share that is out of reach has not been deleted.
                return self._folder.parent
        return None

    def _is_at(self, path: Path) -> bool:
        try:
            return os.path.samestat(os.fstat(self._descriptor), path.stat())
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _path(self) -> Path:
        if sys.platform == "darwin":
            found = fcntl.fcntl(self._descriptor, fcntl.F_GETPATH, bytes(_MACOS_PATH_BYTES))
            return Path(os.fsdecode(found.partition(b"\0")[0]))
        return Path(os.readlink(f"/proc/self/fd/{self._descriptor}"))


def _is_same_lab(known: Place, here: Place, folder: Path) -> bool:
    if known.roots[-1] != here.roots[-1]:
        return (known.device, known.inode) == (here.device, here.inode)
    if known.inode == here.inode:
        return True
    # Not at the top, since the cockpit's first frame loads nothing of the ledger.
    from cockpit.ledger import file_systems

    if file_systems.is_local(folder):
        return False
    # A share may number its files afresh, so there it takes the original, seen elsewhere, to show that this is a copy.
    with suppress(OSError):
        if (owner := _owner(known)) and owner.roots[-1] != here.roots[-1]:
            return Path(owner.roots[-1], folder.name).stat().st_ino != owner.inode
    return True


def _read(path: Path) -> Place | None:
    with suppress(OSError, ValueError, TypeError, RecursionError):
        known = Place(**json.loads(path.read_bytes()))
        words = [known.identity, *known.roots]
        if isinstance(known.roots, list) and known.roots and all(isinstance(word, str) for word in words):
            return known
    return None


def _owner(place: Place) -> Place | None:
    """Return the place of the lab that uses a place's runtime folder, if any has."""
    return _read(places.runtime_path(place.identity) / _OWNER)
