"""Which reflexes run at a tool hook, and running them.

A handler is `def handler(scene: Scene) -> Effect | None`, named here as "module:function" so that a reflex which is
off is never imported. It runs on a thread of the supervisor, with a lab of that thread's own. Active handlers run in
this order while the CLI waits; those in shadow run afterwards, one call at a time.
"""

import logging
from pkgutil import resolve_name
from typing import Any

from cockpit.agents.roster import Agent
from cockpit.lab.lab import Lab
from cockpit.lab.settings import Mode, Moment
from cockpit.threads.reflexes.scene import Effect, Scene
from panes import tool_hooks
from panes.profile import Tools
from panes.tool_hooks import ToolCall

# A reflex named here must also be in `settings.HOOKED`, which decides whether a CLI is given the hook at all.
HANDLERS: dict[Moment, dict[str, str]] = {
    "before": {"gate": "cockpit.threads.reflexes.gating:before_tool"},
    "after": {
        "verify": "cockpit.threads.reflexes.verifying:after_tool",
        "pulse": "cockpit.threads.reflexes.pulsing:after_tool",
        # Before Focus, whose cut could fall inside a secret.
        "sanitize": "cockpit.threads.reflexes.sanitizing:after_tool",
        "focus": "cockpit.threads.reflexes.focusing:after_tool",
    },
}


def react(lab: Lab, agent: Agent, tools: Tools, call: ToolCall, moment: Moment, mode: Mode) -> dict[str, Any]:
    """Run the handlers that are in this mode. Returns what the hook should print. One that fails costs only itself."""
    output, notes, texts = call.output, list[str](), dict[str, str]()
    for reflex, handler in HANDLERS[moment].items():
        if lab.settings.reflexes.mode(reflex) != mode:
            continue
        try:
            effect: Effect = resolve_name(handler)(Scene(lab, agent, reflex, mode, tools, call, output)) or Effect()
        except Exception:
            logging.exception("The %s reflex failed.", reflex)
            continue
        output = output if effect.output is None else effect.output
        notes += [effect.context] if effect.context else []
        texts |= {effect.verdict: effect.reason} if effect.verdict else {}
    if output != call.output and tool_hooks.can_replace(tools, call):
        texts["replace"] = output or "(no output)"
    if notes:
        texts["context"] = "\n".join(notes)
    return tool_hooks.answer(tools, call, **texts)
