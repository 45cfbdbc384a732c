"""Half-written text, kept across a quit or a crash. It stays out of the lab and the ledger."""

import json
from contextlib import suppress
from pathlib import Path

from cockpit.lab.files import write_whole

_FORMAT = 1


class Drafts:
    def __init__(self, path: Path) -> None:
        self._path = path

    def get(self, key: str) -> str:
        return str((self._read() or {}).get(key, ""))

    def put(self, key: str, text: str) -> None:
        """Read again first, so that two cockpits keep each other's drafts."""
        drafts = self._read()
        if drafts is not None and drafts.get(key, "") != text:
            kept = {name: value for name, value in (drafts | {key: text}).items() if value}
            with suppress(OSError):
                write_whole(self._path, json.dumps({"format": _FORMAT, "drafts": kept}), private=True)

    def _read(self) -> dict[str, str] | None:
        """None for a newer release's file, which is left alone."""
        try:
            saved = json.loads(self._path.read_bytes())
            return dict(saved["drafts"]) if saved["format"] <= _FORMAT else None
        except (OSError, ValueError, KeyError, TypeError):
            return {}
