"""The lab's rules. An agent can read those in force and propose a candidate, and nothing more."""

from typing import Any

from cockpit.mcp.caller import Caller
from cockpit.mcp.toolbox import OwnName, ThreadId, tool


@tool(read_only=True)
def active_rules(caller: Caller, thread_id: ThreadId = "", agent_name: OwnName = "") -> dict[str, Any]:
    """The approved rules in force for you. Advisory ones inform drafts; only controlled ones may drive actions."""
    from cockpit.threads.rules import carrying

    return carrying.serve(caller.lab, caller.reading(agent_name), caller.thread(thread_id) if thread_id else None)


@tool()
def propose_rule(caller: Caller, text: str, rationale: str = "", agent_name: OwnName = "") -> dict[str, str]:
    """Suggest a standing rule for the lab's agents. It has no effect unless people promote, test and release it."""
    from cockpit.governance import dream
    from cockpit.governance.events import Scope
    from cockpit.threads.rules import learning

    return learning.receipt(dream.propose(caller.lab, caller.acting(agent_name), text, rationale, Scope()))
