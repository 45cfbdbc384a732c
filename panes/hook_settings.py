"""Tells a CLI of our hook and MCP server: by a settings object, or by merging into a project's file and back out."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from panes import jsonc
from panes.errors import PaneError

# Gemini shows a hook's name while it runs. It also marks the entries that are ours.
_NAME = "cockpit"
SERVER_NAME = "cockpit"
# The server's flag that tells our entry from one of that name which the user wrote.
PANE_ONLY = "--pane-only"

Settings = dict[str, Any]


def settings_for(commands: Mapping[str, str]) -> Settings:
    """Return settings that run each event's command."""
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": run}]}] for event, run in commands.items()}}


def with_ours(settings: Settings, commands: Mapping[str, str], server: Settings | None) -> Settings:
    """Return the settings with a hook for each event in `commands`, in place of any earlier ones, and the server."""
    hooks = dict(_without_hooks(settings, next(iter(commands.values()), "")).get("hooks", {}))
    for event, run in commands.items():
        if not isinstance(groups := hooks.get(event, []), list):
            raise ValueError(f"hooks.{event} is not a list")
        hooks[event] = [*groups, {"hooks": [{"name": _NAME, "type": "command", "command": run}]}]
    merged = _without_server(settings) | {"hooks": hooks}
    if server:
        if not isinstance(servers := merged.get("mcpServers", {}), dict):
            raise ValueError("mcpServers is not an object")
        merged["mcpServers"] = servers | {SERVER_NAME: servers.get(SERVER_NAME, server)}
    return merged


def merge_in(
    path: Path,
    events: Iterable[str],
    command: str,
    backup: Path,
    server: Settings | None = None,
    others: Mapping[str, str] | None = None,
) -> None:
    """`backup` keeps the user's own bytes, so that taking our entries out restores the file exactly."""
    with explained(path):
        current = read(path)
        merged = with_ours(current, {**dict.fromkeys(events, command), **(others or {})}, server)
        if not path.exists():
            backup.unlink(missing_ok=True)
        elif _without(current) == current:
            replace(backup, path.read_bytes(), 0o600)
        if merged != current:
            _write(path, jsonc.edited(_text(path), merged))


def take_out(path: Path, command: str, backup: Path) -> None:
    """Remove one profile's entries, or with no command all. What the user has changed in the meantime stays."""
    with explained(path):
        current = read(path)
        rest = _without(current, command)
        if rest != current:
            before, now = _text(backup), _text(path)
            new_comments = [one for one in jsonc.comments(now) if one not in jsonc.comments(before)]
            if backup.exists() and _tidied(read(backup)) == _tidied(rest) and not new_comments:
                replace(path, backup.read_bytes())
            elif jsonc.comments(before) and not set(jsonc.comments(before)) & set(jsonc.comments(now)):
                # The file was written out without its comments, which only the backup still has.
                _write(path, "\n".join([*new_comments, jsonc.edited(before, rest)]))
            elif rest or jsonc.comments(now) or path.is_symlink():
                _write(path, jsonc.edited(now, rest))
            else:
                path.unlink()
                with suppress(OSError):
                    path.parent.rmdir()
        if _without(rest) == rest:
            backup.unlink(missing_ok=True)


def may_hold_ours(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and b"hook.py" in path.read_bytes()
    return False


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"The cockpit's hooks can't be put in or taken out of {path}: {error.strerror}."
        raise PaneError("BAD_SETTINGS", f"{cause} Make it a file that you can write.") from error
    except (ValueError, RecursionError) as error:
        raise PaneError("BAD_SETTINGS", f"{path} can't be read: {error}. Correct it; it was not changed.") from error


def _text(path: Path) -> str:
    return jsonc.decode(path.read_bytes()) if path.exists() else ""


def read(path: Path) -> Settings:
    settings = jsonc.parse(_text(path))
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise ValueError("it should be an object, and so should its hooks")
    return settings


def _is_ours(group: Any, command: str) -> bool:
    """By our name and the command's last word, the profile: the paths before it change with each installation."""
    match group:
        case {"hooks": [{"name": name, "command": str(theirs)}]}:
            return name == _NAME and "hook.py" in theirs and (not command or theirs.split()[-1] == command.split()[-1])
    return False


def _without(settings: Settings, command: str = "") -> Settings:
    """With no command, without the hooks of any profile. The server goes with the last of them."""
    rest = _without_hooks(settings, command)
    return _without_server(rest) if _without_hooks(rest, "") == rest else rest


def _without_server(settings: Settings) -> Settings:
    servers = settings.get("mcpServers")
    match isinstance(servers, dict) and servers.get(SERVER_NAME):
        case {"args": [*arguments]} if PANE_ONLY in arguments:
            others = {name: server for name, server in settings["mcpServers"].items() if name != SERVER_NAME}
            return settings | {"mcpServers": others} if others else _except(settings, "mcpServers")
    return settings


def _except(settings: Settings, unwanted: str) -> Settings:
    return {key: value for key, value in settings.items() if key != unwanted}


def _without_hooks(settings: Settings, command: str) -> Settings:
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        kept = [group for group in groups if not _is_ours(group, command)] if isinstance(groups, list) else groups
        if kept or kept == groups:
            hooks[event] = kept
    if hooks or settings.get("hooks") == {}:
        return settings | {"hooks": hooks}
    return _except(settings, "hooks")


def _tidied(settings: Settings) -> Settings:
    """The same whether or not it has empty lists of hooks or servers, which merging in and out loses."""
    hooks = {event: groups for event, groups in settings.get("hooks", {}).items() if groups != []}
    return {"mcpServers": {}} | settings | {"hooks": hooks}


def _write(path: Path, text: str) -> None:
    replace(path, text.encode(errors="backslashreplace"))


def replace(path: Path, data: bytes, new_mode: int = 0o644) -> None:
    """In one step, through a link, and with the file's own permissions: settings may hold tokens."""
    real = path.resolve()
    real.parent.mkdir(parents=True, exist_ok=True)
    draft = real.with_name(f".{real.name}.cockpit")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(data)
    draft.chmod(real.stat().st_mode & 0o777 if real.exists() else new_mode)
    draft.replace(real)
