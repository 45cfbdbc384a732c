"""What a CLI reports about a turn, in one shape, from its hooks' payloads."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from panes import transcripts
from panes.framing import prompt_ids
from panes.profile import Replies, SignalKind

# A session also starts anew in a CLI that is still running.
_STARTS: dict[str, SignalKind] = {"compact": "compacted", "clear": "cleared"}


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
    # The verbatim reply; for `approval`, the exact command or change; for `failed`, the error.
    text: str = ""


def from_hook(replies: Replies, payload: dict[str, Any], time: float, transcript_size: int | None) -> Signal | None:
    """`transcript_size` is how long the transcript was when the hook ran, so that later turns are not read."""

    def text_of(key: str) -> str:
        value = payload.get(key)
        return value if isinstance(value, str) else ""

    kind = replies.hooks.get(text_of("hook_event_name"))
    if kind is None:
        return None
    if kind == "started":
        kind = _STARTS.get(text_of("source"), kind)
    text = ""
    if kind == "finished" and replies.source == "gemini-chat":
        text = transcripts.gemini_reply(Path(text_of("transcript_path")), transcript_size)
    elif kind == "finished":
        text = text_of(replies.field)
    elif kind == "failed":
        text = text_of(replies.field) or text_of("error")
    elif kind == "approval":
        text = requested(payload.get("tool_input") or payload.get("details"))
    turn, prompts = text_of("turn_id") or text_of("prompt_id"), prompt_ids(text_of("prompt"))
    return Signal(kind, time, text_of("session_id"), text_of("transcript_path"), turn, prompts, text)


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
