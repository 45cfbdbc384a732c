"""Where the user's own files, and the files that ship with the cockpit, live."""

import hashlib
import os
import stat
import sys
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.errors import CockpitError
from cockpit.launch_notes import runtime_base

if TYPE_CHECKING:
    from platformdirs.unix import Unix

SETTINGS_FILE = "cockpit.toml"
# In any letter case, and without hidden files, such as an editor's lock.
TOML_FILES = "[!.]*.[tT][oO][mM][lL]"
_PACKAGE = Path(__file__).parent.parent


def _xdg() -> "Unix":
    from platformdirs.unix import Unix

    return Unix("brenner-cockpit")


def user_config() -> Path:
    return _xdg().user_config_path


def settings_files(lab_root: Path | None) -> list[Path]:
    """The user's, then the lab's."""
    return [folder / SETTINGS_FILE for folder in (user_config(), lab_root) if folder]


def user_keys() -> Path:
    return _xdg().user_data_path / "keys"


def user_state() -> Path:
    return _xdg().user_state_path


def shipped(name: str) -> Path:
    """`themes` or `layouts`: inside the package when installed, beside it in a checkout."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


def runtime_folder(identity: str) -> Path:
    """Return a private folder with a path short enough for a socket, made if it is missing."""
    folder = runtime_path(identity)
    base = folder.parent
    base.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = base.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o022:
        cause = f"{base} is not a folder that you alone can write to."
        raise CockpitError("UNSAFE_RUNTIME_DIR", f"{cause} Remove it, or set COCKPIT_RUNTIME_DIR to one that is.")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def runtime_path(identity: str) -> Path:
    if sys.platform == "darwin":
        # There, paths that differ only in letter case or in how accents are composed name one lab.
        identity = unicodedata.normalize("NFC", identity).casefold()
    return Path(runtime_base()).absolute() / hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]
