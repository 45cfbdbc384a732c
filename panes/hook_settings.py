"""Tells a CLI to call our hook: by a settings object, or by merging into a project's settings file and back out."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from panes.errors import PaneError

# Gemini shows a hook's name while it runs. It also marks the entries that are ours.
_NAME = "cockpit"
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def settings_for(events: Iterable[str], command: str) -> dict[str, Any]:
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}] for event in events}}


def merge_in(path: Path, events: Iterable[str], command: str, backup: Path) -> None:
    """`backup` keeps the user's own bytes, so that taking our hooks out restores the file exactly."""
    current = _read(path)
    theirs = _without(current, command)
    if path.exists() and theirs == current:
        backup.parent.mkdir(parents=True, exist_ok=True)
        backup.write_bytes(path.read_bytes())
    hooks = dict(theirs.get("hooks", {}))
    for event in events:
        hooks[event] = [*hooks.get(event, []), {"hooks": [{"name": _NAME, "type": "command", "command": command}]}]
    if (merged := theirs | {"hooks": hooks}) != current:
        _write(path, merged)


def take_out(path: Path, command: str, backup: Path) -> None:
    """What the user has changed in the meantime stays."""
    current = _read(path)
    theirs = _without(current, command)
    if theirs != current and backup.exists() and _without(_read(backup), command) == theirs:
        path.write_bytes(backup.read_bytes())
    elif theirs != current and theirs:
        _write(path, theirs)
    elif theirs != current:
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
    backup.unlink(missing_ok=True)


def _read(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
        settings = json.loads(_COMMENT.sub(lambda found: found[1] or "", text).strip() or "{}")
        if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
            raise ValueError("it is not an object with an object of hooks")
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise PaneError("BAD_SETTINGS", f"{path} can't be read: {error}. Correct it; it was not changed.") from error
    return settings


def _without(settings: dict[str, Any], command: str) -> dict[str, Any]:
    ours = {"hooks": [{"name": _NAME, "type": "command", "command": command}]}
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        if not isinstance(groups, list) or ours not in groups:
            hooks[event] = groups
        elif kept := [group for group in groups if group != ours]:
            hooks[event] = kept
    if hooks or settings.get("hooks") == {}:
        return settings | {"hooks": hooks}
    return {key: value for key, value in settings.items() if key != "hooks"}


def _write(path: Path, settings: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    real = path.resolve()
    draft = real.with_name(f".{real.name}.cockpit")
    draft.touch(real.stat().st_mode & 0o777 if real.exists() else 0o644)
    draft.write_text(json.dumps(settings, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    draft.replace(real)
