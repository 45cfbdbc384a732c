"""Finds in Codex's rollout file the commands and patches that an approval may be about."""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from panes.signals import requested
from panes.transcripts import records, text_of

_RECENT_BYTES = 2**21


def open_calls(path: Path) -> list[str]:
    """The commands and patches that the model has asked for in this turn, and that have no result yet."""
    try:
        return _open_calls(path, path.stat().st_size)
    except OSError:
        return []


@lru_cache(maxsize=32)
def _open_calls(path: Path, size: int) -> list[str]:
    calls: dict[str, str] = {}
    for record, _ in records(path, max(0, size - _RECENT_BYTES), size):
        payload = record.get("payload")
        if not isinstance(payload, dict):
            continue
        kind, call = str(payload.get("type")), str(payload.get("call_id"))
        if kind == "task_started":
            calls.clear()
        elif kind.endswith("_call_output"):
            calls.pop(call, None)
        elif kind == "custom_tool_call":
            calls[call] = text_of(payload.get("input"))
        elif kind == "function_call":
            with suppress(ValueError, RecursionError):
                calls[call] = requested(json.loads(text_of(payload.get("arguments"))))
    return list(calls.values())
