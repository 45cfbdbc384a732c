"""What the reflexes after a tool all ask about the call."""

import json
import re
from collections.abc import Sequence

from cockpit.reflexes.focus import keeping
from cockpit.reflexes.sanitize.credentials import masked
from cockpit.threads.reflexes import acting
from cockpit.threads.reflexes.scene import Effect, Scene
from panes.tool_hooks import ToolCall

_WRITERS = ("Write", "Edit", "MultiEdit", "NotebookEdit", "apply_patch", "write_file", "replace")
_OURS = re.compile(r"mcp_+cockpit_")
_LABEL = 160


def writes(call: ToolCall) -> bool:
    return call.name in _WRITERS


def is_ours(call: ToolCall) -> bool:
    """The cockpit's own MCP replies are bounded and screened as they are made."""
    return bool(_OURS.match(call.name))


def label(call: ToolCall) -> str:
    """Short, on one line, and without secrets."""
    if writes(call):
        text = f"{call.name} {call.input.get('file_path', '')}"
    else:
        text = call.command or f"{call.name} {json.dumps(call.input, ensure_ascii=False)}"
    return " ".join(masked(text[:20_000]).split())[:_LABEL].encode(errors="replace").decode()


def keep(scene: Scene, withheld: Sequence[int] = ()) -> int:
    """The original output, once for however many reflexes change it."""
    call, agent = scene.call, scene.agent
    known_as = call.payload.get("tool_use_id") or call.payload.get("timestamp")
    once = f"output:{agent.launch}:{known_as}:{label(call)}:{len(call.output)}" if known_as else None
    return keeping.keep(scene.lab, agent.name, agent.thread, label(call), call.output, once=once, withheld=withheld)


def note(scene: Scene, text: str) -> Effect:
    """Beside the output, or as the agent's next prompt where its CLI takes no note."""
    if scene.active and "context" not in scene.tools.answers:
        acting.tell(scene.lab, scene.agent.thread, scene.agent, text)
    return Effect(context=text)
