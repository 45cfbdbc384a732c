"""Gives Gemini CLI a private home, since it takes hooks and servers only from a settings file.

The home holds a copy of the user's settings with the cockpit's entries added. Everything else in it is a link to the
user's own file, so their login, extensions and conversations are shared, and neither they nor the project are edited.
"""

import json
import os
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from panes import hook_settings, jsonc
from panes.hook_settings import Settings
from panes.profile import Profile

_FOLDER = ".gemini"
SETTINGS = f"{_FOLDER}/settings.json"
_BINDINGS = f"{_FOLDER}/keybindings.json"
# Names the user's home, the links that were made to it, and the settings that were written.
_RECORD = ".cockpit-home.json"
_HOME_VARIABLE, _TRUST_VARIABLE = "GEMINI_CLI_HOME", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"
_CONVERSATIONS = ("tmp", "history")
# The cockpit presses these, so the user's own bindings for them are left out.
_OUR_KEYS = ("enter", "return", "escape", "esc", "ctrl+c")


def of_user(env: Mapping[str, str], cwd: Path) -> Path:
    """Return the home that Gemini would use with these variables, looking through a private one."""
    home = cwd / (env.get(_HOME_VARIABLE) or env.get("HOME") or Path.home())
    return Path(_record(home).get("user_home", home))


def prepare(
    homes: Path,
    user_home: Path,
    env: Mapping[str, str],
    profile: Profile,
    hooks: Mapping[str, str],
    server: Settings | None,
) -> dict[str, str]:
    """Bring the private home under `homes` up to date with the user's. Return the variables that lead Gemini to it."""
    home = homes / uuid.uuid5(uuid.NAMESPACE_URL, ascii(str(user_home))).hex[:12]
    earlier = _record(home)
    with hook_settings.explained(user_home / SETTINGS):
        own = hook_settings.read(user_home / SETTINGS)
        settings = _overlaid(hook_settings.with_ours(own, hooks, server), profile.launch.settings)
    with hook_settings.explained(home / SETTINGS):
        home.mkdir(0o700, parents=True, exist_ok=True)
        (home / _FOLDER).mkdir(exist_ok=True)
        links = _link(home, user_home, earlier.get("links", []))
        _write(home / _BINDINGS, _bindings(user_home / _BINDINGS))
        _write(home / SETTINGS, _overlaid(_changed_in_pane(home, earlier.get("settings", {})), settings))
        _write(home / _RECORD, {"user_home": str(user_home), "links": links, "settings": settings})
    # Gemini replaces this file when the user trusts a folder, which would cut a link.
    trusted = env.get(_TRUST_VARIABLE) or str(user_home / _FOLDER / "trustedFolders.json")
    return {_HOME_VARIABLE: str(home), _TRUST_VARIABLE: trusted}


def _link(home: Path, user_home: Path, linked_before: list[str]) -> list[str]:
    """Link to each of the user's files, and return their names. The whole home is linked, since `~` leads here."""
    if (user_home / _FOLDER).is_dir():
        for name in _CONVERSATIONS:
            with suppress(OSError):
                (user_home / _FOLDER / name).mkdir(exist_ok=True)
    found = [*_names(user_home), *(f"{_FOLDER}/{name}" for name in _names(user_home / _FOLDER))]
    names = [name for name in found if name not in (_FOLDER, SETTINGS, _BINDINGS, _RECORD)]
    for name in {*names, *linked_before}:
        link = home / name
        # A link that Gemini has replaced with a file, as it does to refresh a login, is made again. A folder that it
        # made before the user had one may hold conversations, so it stays.
        if link.is_symlink() and name in names:
            continue
        if link.is_symlink() or not link.is_dir():
            link.unlink(missing_ok=True)
            if name in names:
                link.symlink_to(user_home / name)
    return names


def _names(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []


def _bindings(path: Path) -> list[Any]:
    """Return the user's key bindings, less those for our keys. Gemini too ignores a file that it can't read."""
    try:
        listed = [{"keys": [entry.pop("key", "")], **entry} for entry in jsonc.parse(jsonc.decode(path.read_bytes()))]
        kept = [one | {"keys": [key for key in one["keys"] if key.lower() not in _OUR_KEYS]} for one in listed]
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return []
    return [entry for entry in kept if entry["keys"]]


def _changed_in_pane(home: Path, written: Settings) -> Settings:
    """Return what Gemini itself has saved since the copy was written, such as how to log in."""
    try:
        return _difference(hook_settings.read(home / SETTINGS), written)
    except (ValueError, RecursionError):
        return {}


def _difference(settings: Settings, base: Settings) -> Settings:
    both = {key for key, value in settings.items() if isinstance(value, dict) and isinstance(base.get(key), dict)}
    changed = {key: value for key, value in settings.items() if value != base.get(key)}
    return {key: _difference(value, base[key]) if key in both else value for key, value in changed.items()}


def _overlaid(base: Settings, over: Mapping[str, Any]) -> Settings:
    both = {key for key, value in over.items() if isinstance(value, dict) and isinstance(base.get(key), dict)}
    return base | {key: _overlaid(base[key], value) if key in both else value for key, value in over.items()}


def _record(home: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((home / _RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _write(path: Path, value: object) -> None:
    """Only the user may read it, since settings may hold tokens."""
    hook_settings.replace(path, json.dumps(value, indent=2).encode(), 0o600)
