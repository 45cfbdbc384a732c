"""What a CLI reports about a turn, in one shape, whether by a hook's payload or in its transcript."""

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from panes.framing import prompt_ids
from panes.profile import Replies, SignalKind
from panes.resets import reset_time

# Claude Code prompts itself with this when a background task ends.
TASK_NOTICE = "<task-notification>"
# A session also starts anew in a CLI that is still running.
_STARTS: dict[str, SignalKind] = {"compact": "compacted", "clear": "cleared"}


class Said(NamedTuple):
    """One of the messages that the agent wrote in a turn."""

    time: float
    text: str


@dataclass(frozen=True)
class Signal:
    kind: SignalKind
    # Seconds since the epoch.
    time: float
    session_id: str = ""
    transcript: str = ""
    # The CLI's own id for the turn, if it has one.
    turn: str = ""
    prompts: list[str] = field(default_factory=list)
    # For `approval`, the exact command or change; for `failed`, the error.
    text: str = ""
    # For `finished` and `failed`: the agent's words, verbatim.
    said: tuple[Said, ...] = ()
    # For `started`: a new process began this session.
    fresh: bool = False
    # For `submitted`: the CLI prompted itself, to go on with an earlier turn.
    resumes: bool = False
    # For `finished`: the turn will go on once a background task ends.
    waits: bool = False
    # For `failed` at a usage limit: when that resets, or 0 if the CLI does not say.
    reset: float | None = None


def from_hook(replies: Replies, payload: dict[str, Any], time: float) -> Signal | None:
    """Return the signal in a hook's payload, or None if the profile has no use for that hook."""

    def text_of(key: str) -> str:
        value = payload.get(key)
        return value if isinstance(value, str) else ""

    kind = replies.hooks.get(text_of("hook_event_name"))
    if kind is None:
        return None
    details: dict[str, Any] = {}
    if kind == "started":
        kind = _STARTS.get(text_of("source"), kind)
        details = {"fresh": text_of("source") == "startup"}
    elif kind == "submitted" and text_of("prompt").startswith(TASK_NOTICE):
        details = {"resumes": True}
    elif kind == "submitted":
        details = {"prompts": prompt_ids(text_of("prompt"))}
    elif kind == "finished":
        # Gemini's payload garbles the reply.
        words = "" if replies.source == "gemini-chat" else text_of(replies.field)
        details = {
            "said": (Said(time, words),) if words else (),
            "waits": _has_running(payload.get("background_tasks")),
        }
    elif kind == "failed":
        error = text_of(replies.field) or text_of("error")
        details = {"text": error, "reset": reset_time(error, time) if text_of("error") == "rate_limit" else None}
    elif kind == "approval":
        details = {"text": requested(payload.get("tool_input") or payload.get("details"))}
    turn = text_of("turn_id") or text_of("prompt_id")
    return Signal(kind, time, text_of("session_id"), real_path(text_of("transcript_path")), turn, **details)


def real_path(transcript: str) -> str:
    """Return the one name by which a transcript is known. Links may give it several."""
    try:
        return os.path.realpath(os.path.expanduser(transcript)) if transcript else ""
    except ValueError:
        return ""


def _has_running(tasks: Any) -> bool:
    return isinstance(tasks, list) and any(isinstance(one, dict) and one.get("status") == "running" for one in tasks)


def requested(tool: Any) -> str:
    """The command or change in a tool's input. A dialog wraps and cuts what it shows; this is whole."""
    if not isinstance(tool, dict):
        return ""
    for key in ("command", "cmd", "fileDiff"):
        if isinstance(tool.get(key), str):
            return str(tool[key])
    if "file_path" in tool and tool.keys() & {"content", "new_string"}:
        removed = [f"-{line}" for line in str(tool.get("old_string", "")).splitlines()]
        added = [f"+{line}" for line in str(tool.get("new_string", tool.get("content"))).splitlines()]
        return "\n".join([f"+++ {tool['file_path']}", *removed, *added])
    return "\n".join(f"{key}: {value}" for key, value in tool.items())
