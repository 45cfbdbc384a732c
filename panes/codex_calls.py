"""Finds in Codex's rollout file the command or patch that an approval is about."""

import json
import os
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from panes.dialogs import Request
from panes.screen import squeezed
from panes.signals import requested
from panes.transcripts import records, table, text_of

_RECENT_BYTES = 2**21
# These need an approval that the dialog shows as a command or a change.
_ACTING = ("exec_command", "apply_patch")
_SHELLS = ("sh", "bash", "zsh", "dash")
# A script that takes long gives some output and runs on.
_SCRIPT_ENDS = ("Script completed", "Script failed", "Script terminated")


@dataclass(frozen=True)
class OpenCall:
    """A call that has no result yet."""

    # None if only running the model's script would tell.
    text: str | None
    workdir: str = ""
    # The text may be trusted even where the dialog does not show all of it.
    is_plain: bool = True


def exact_text(rollout: Path, request: Request, folder: Path) -> str:
    """Return the whole command or patch in an approval, or "" if that can't be known for sure.

    `folder` is where the agent works. A command that runs elsewhere is given with a `cd` before it.
    """
    calls = open_calls(rollout)
    if any(call.text is None for call in calls):
        return ""
    fitting = [call for call in calls if call.text and _fits(request, call.text)]
    texts = {_in_folder(call, folder) for call in fitting}
    is_shown = not request.cut and _command_in(request) is not None
    return texts.pop() if len(texts) == 1 and (is_shown or all(call.is_plain for call in calls)) else ""


def open_calls(path: Path) -> list[OpenCall]:
    """Return the calls that the model has made in this turn, and that have no result yet."""
    try:
        return _open_calls(path, path.stat().st_size)
    except OSError:
        return []


@lru_cache(maxsize=32)
def _open_calls(path: Path, size: int) -> list[OpenCall]:
    calls: dict[str, dict[str, Any]] = {}
    for record, _ in records(path, max(0, size - _RECENT_BYTES), size):
        payload = table(record.get("payload"))
        kind, call = str(payload.get("type")), str(payload.get("call_id"))
        if kind == "task_started":
            calls.clear()
        elif kind in ("custom_tool_call", "function_call"):
            calls[call] = payload
        elif kind.endswith("_call_output"):
            is_script = calls.get(call, {}).get("name") == "exec"
            if not is_script or text_of(payload.get("output")).startswith(_SCRIPT_ENDS):
                calls.pop(call, None)
    return [one for payload in calls.values() for one in _calls_in(payload)]


def _calls_in(payload: dict[str, Any]) -> Iterator[OpenCall]:
    if payload["type"] == "function_call":
        try:
            yield _call(json.loads(text_of(payload.get("arguments"))), is_plain=True)
        except (ValueError, RecursionError):
            return
    elif payload.get("name") == "exec":
        yield from _calls_in_script(text_of(payload.get("input")))
    else:
        yield OpenCall(text_of(payload.get("input")))


def _calls_in_script(source: str) -> Iterator[OpenCall]:
    from panes.codex_scripts import Unknown, read_script

    if (script := read_script(source)) is None:
        yield OpenCall(None)
        return
    for tool, given in script.calls:
        needed = table(given)
        if tool == "exec_command":
            needed = {key: needed[key] for key in ("cmd", "workdir", "shell") if key in needed}
        if given is not Unknown and Unknown not in needed.values():
            yield _call(needed or given, is_plain=script.is_plain)
        elif tool in _ACTING:
            yield OpenCall(None)
        else:
            yield OpenCall("", is_plain=False)


def _call(given: Any, *, is_plain: bool) -> OpenCall:
    # Another program would read the command by other rules than the Gate does.
    if "cmd" in table(given) and os.path.basename(str(given.get("shell") or "sh")) not in _SHELLS:
        return OpenCall(None)
    text = given if isinstance(given, str) else requested(given)
    return OpenCall(text, text_of(table(given).get("workdir")), is_plain)


def _fits(request: Request, text: str) -> bool:
    """Tell whether the dialog is about this text. The reason that it shows is the model's own, so can't count."""
    shown = _command_in(request)
    return request.is_about(text) and (shown is None or request.cut or squeezed(shown) == squeezed(text))


def _command_in(request: Request) -> str | None:
    _, mark, command = f"\n{request.text}".partition("\n$ ")
    return command if mark else None


def _in_folder(call: OpenCall, folder: Path) -> str:
    place = os.path.normpath(folder / call.workdir)
    is_home = "\0" not in place and os.path.realpath(place) == os.path.realpath(folder)
    return str(call.text) if is_home else f"cd {shlex.quote(place)} && {call.text}"
