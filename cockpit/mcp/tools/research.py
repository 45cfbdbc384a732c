"""Deltas, the artifact, status and lint."""

from typing import Annotated, Any, Literal

from cockpit.errors import CockpitError
from cockpit.mcp.caller import Caller
from cockpit.mcp.toolbox import OwnName, ThreadId, about, tool
from cockpit.protocol.render import render_item, render_sections
from cockpit.protocol.schema import SECTIONS, section_named
from cockpit.threads import participating, review
from cockpit.threads.editing import changes

_DELTA = (
    'Each is {"operation": "ADD", "EDIT" or "KILL", "section", "target_id" (not for ADD), "payload", "rationale"}. '
    f"Sections: {', '.join(SECTIONS)}. An empty list means that you have nothing to add, or withdraw what was rejected"
)


@tool()
def submit_deltas(
    caller: Caller,
    deltas: Annotated[list[dict[str, Any]] | None, about(_DELTA)] = None,
    text: Annotated[str, about("Your reasoning. It may hold ```delta fences in place of `deltas`")] = "",
    thread_id: ThreadId = "",
    agent_name: OwnName = "",
) -> dict[str, Any]:
    """Change the shared artifact, and hear at once which deltas applied, under which ids, and which were rejected,
    each with its fix. Send only the corrected ones again.
    """
    sender = caller.acting(agent_name)
    if deltas is None and not text.strip():
        raise CockpitError("BAD_ARGUMENTS", "Give `deltas`, or `text` with ```delta fences in it.")
    return participating.submit(caller.lab, caller.thread(thread_id, sender), sender, deltas, text)


@tool(read_only=True)
def read_artifact(
    caller: Caller,
    part: Annotated[str, about("An item such as H2, or a section such as hypothesis_slate. Default: all")] = "",
    format: Literal["markdown", "json"] = "markdown",
    thread_id: ThreadId = "",
) -> dict[str, Any]:
    """Read the thread's artifact as it stands. In a blind round, the others' new work is left out."""
    state = participating.state_for(caller.lab, caller.thread(thread_id), caller.reading())
    answer = {"thread_id": state.id, "round": state.round.number, "blind": state.round.sealed}
    if not (part := part.strip()):
        whole = format == "markdown"
        return answer | (
            {"markdown": render_sections(state.artifact)} if whole else {"sections": state.artifact.sections_json()}
        )
    section = section_named(part)
    items = state.artifact.section(section) if section else [changes.find_item(state, part)]
    if format == "json":
        return answer | {"items": [item.to_json() for item in items]}
    return answer | {"markdown": "\n\n".join(map(render_item, items))}


@tool(read_only=True)
def get_status(caller: Caller, thread_id: ThreadId = "") -> dict[str, Any]:
    """Get the thread's question, phase and round, who is on it and has answered, and its hypotheses by state."""
    status = participating.status_for(caller.lab, caller.thread(thread_id), caller.reading())
    return {"you": caller.name or None} | status


@tool(read_only=True)
def lint_artifact(caller: Caller, thread_id: ThreadId = "") -> dict[str, Any]:
    """Check the artifact against the method's rules. Each finding comes with its fix."""
    state = participating.state_for(caller.lab, caller.thread(thread_id), caller.reading())
    return {"blind": state.round.sealed} | review.lint(caller.lab, state).to_json()
