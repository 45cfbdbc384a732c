"""The user's own themes and layouts as they were last checked, for the first picture, which can't await a check."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from cockpit import __version__
from cockpit.lab import places
from cockpit.lab.files import write_whole

FOLDERS = ("themes", "layouts")
# By folder, then by name.
Tables = dict[str, dict[str, dict[str, Any]]]
Stamps = list[tuple[str, int, int]]


def files_in(folder: Path) -> list[Path]:
    return sorted(folder.glob(places.TOML_FILES))


def own_files() -> list[Path]:
    return [path for folder in FOLDERS for path in files_in(places.user_config() / folder)]


def stamps_of(paths: list[Path]) -> Stamps:
    found = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found.append((str(path), status.st_mtime_ns, status.st_size))
    return found


def keep(stamps: Stamps, tables: Tables) -> None:
    """`stamps` are those of the user's own files, from before they were read."""
    if stamps and recall(stamps) != tables:
        with suppress(OSError):
            write_whole(_path(), json.dumps({"key": _key(stamps), "tables": tables}))


def recall(stamps: Stamps) -> Tables | None:
    """None if a file or the release has changed since."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        kept = json.loads(_path().read_bytes())
        if kept["key"] == _key(stamps):
            return dict(kept["tables"])
    return None


def _key(stamps: Stamps) -> str:
    return json.dumps([__version__, stamps])


def _path() -> Path:
    return places.user_state() / "checked-looks.json"
