"""Focus, after a tool."""

import re

from cockpit.agents.prompts import Prompts
from cockpit.reflexes.focus.cutting import cut
from cockpit.threads.directory import state_of
from cockpit.threads.reflexes import tool_calls
from cockpit.threads.reflexes.scene import Effect, Scene
from panes.tool_hooks import ToolCall

POLICY = "focus-1"
_READERS = ("Read", "read_file", "read_many_files", "Task", "Agent", "Skill")
_SHOWS = re.compile(r"\s*(?:cd \S+ && )?(?:cat|sed|nl|head|tail|git (?:diff|show))\b|.*\bcockpit .*\breflex output\b")
_LOG = re.compile(r"\.(?:log|out)\b")


def after_tool(scene: Scene) -> Effect | None:
    budget = scene.lab.settings.reflexes.focus_characters
    if len(scene.output) <= budget or _is_wanted_whole(scene.call):
        return None
    shorter = cut(scene.output, _task(scene), budget)
    inputs = {"source": tool_calls.label(scene.call), "characters": len(scene.output), "lines": shorter.ranges}
    acts = scene.active and scene.can_replace
    if acts:
        inputs["output"] = number = tool_calls.keep(scene)
    kept = f"{shorter.kept} of {len(shorter.lines)} lines"
    scene.record("cut", [f"{kept} are relevant"], inputs, policy=POLICY, applied=acts)
    if not acts:
        return None
    heading = (
        f"[The cockpit kept {kept}, verbatim. Don't run the command again for the rest: page or search it with the "
        f"read_output tool (output_id {number}), or with `cockpit reflex output {number}`.]"
    )
    return Effect(output=f"{heading}\n{shorter.view()}")


def _is_wanted_whole(call: ToolCall) -> bool:
    """A file that an agent reads, it may go on to edit."""
    shows_source = bool(_SHOWS.match(call.command)) and not _LOG.search(call.command)
    return shows_source or call.name in _READERS or tool_calls.writes(call) or tool_calls.is_ours(call)


def _task(scene: Scene) -> str:
    lab, agent = scene.lab, scene.agent
    prompt = lab.ledger.fold(Prompts, agent.thread).of(agent.name).last_task()
    by_hand = prompt.first_text[:2000] if prompt and prompt.queued.purpose == "message" else ""
    said = (scene.call.input.get(key) for key in ("description", "prompt", "query"))
    return " ".join([*map(str, filter(None, said)), by_hand or state_of(lab, agent.thread).opened.question])
