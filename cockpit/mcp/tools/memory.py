"""The lab's memory. Only the operator can mark one as verified."""

from collections.abc import Sequence
from typing import Annotated, Any

from cockpit.mcp.caller import Caller
from cockpit.mcp.pages import Listing
from cockpit.mcp.toolbox import Limit, OwnName, about, group
from cockpit.memory import operations, reasoning
from cockpit.memory.events import PRIORITIES, TASK_STATUSES, TYPES
from cockpit.memory.state import Memory
from cockpit.threads.memory import access, recall
from cockpit.threads.receiving import BY_TOOL

memory = group("memory", "The lab's lasting memory, across threads. One that is not `verified` is only a claim.")

_Id = Annotated[str, about("Such as M42")]
_Type = Annotated[str, about(f"One of {', '.join(TYPES)}")]
_Author = Annotated[str, about("An agent's name")]
_LISTED = ("id", "type", "text", "standing", "verified", "author", "created_at", "thread_id")
_OF_A_TASK = ("task_status", "priority", "assigned_to")


@memory.action("capture")
def capture(
    caller: Caller,
    text: str,
    type: _Type = "insight",
    area: Annotated[str, about("The part of the work that it is about")] = "",
    confidence: Annotated[float, about("From 0 to 1")] | None = None,
    evidence: Sequence[str] = (),
    items: Annotated[Sequence[str], about("What you will need again, such as H2, EV-001 or M42")] = (),
    supersedes: Sequence[str] = (),
    valid_from: str = "",
    valid_until: Annotated[str, about("A day or an ISO 8601 time")] = "",
    assigned_to: _Author = "",
    priority: Annotated[str, about(f"One of {', '.join(PRIORITIES)}")] = "",
    agent_name: OwnName = "",
) -> Any:
    """Keep a memory or a task. Your last reasoning_checkpoint is given back to you after a restart or a compaction."""
    written = {
        "text": text,
        "type": type or "insight",
        "area": area,
        "confidence": confidence,
        "priority": priority,
        "evidence": [*evidence],
        "items": [*items],
        "supersedes": [*supersedes],
        "assigned_to": assigned_to,
        "valid_from": valid_from,
        "valid_until": valid_until,
    }
    kept = access.capture(caller.lab, caller.acting(agent_name), written, via=BY_TOOL)
    return {key: value for key, value in _brief(kept).items() if key != "text"}


@memory.action("search")
def search(caller: Caller, query: str, type: _Type = "", limit: Limit = 10, agent_name: OwnName = "") -> Any:
    """The memories that hold, best first."""
    return Listing(
        recall.relevant(query, access.recent(caller.lab, caller.acting(agent_name), kind=type)), _brief, limit
    )


@memory.action("recent")
def recent(
    caller: Caller, type: _Type = "", author: _Author = "", area: str = "", limit: Limit = 10, agent_name: OwnName = ""
) -> Any:
    """The same, newest first."""
    found = access.recent(caller.lab, caller.acting(agent_name), author=author, kind=type, area=area)
    return Listing(found, _brief, limit)


@memory.action("get")
def get(caller: Caller, id: _Id, agent_name: OwnName = "") -> Any:
    """One memory, with its provenance and history."""
    return access.get(caller.lab, caller.acting(agent_name), id).to_json()


@memory.action("context")
def context(caller: Caller, query: str = "", token_budget: Limit | None = None, agent_name: OwnName = "") -> Any:
    """What you need to take up your work: your checkpoint, your tasks, and what bears on the question."""
    given = recall.session_context(caller.lab, caller.acting(agent_name), query=query, budget=token_budget).to_json()
    return given | {
        "included": [one["id"] for one in given["included"]],
        "omitted": [one["id"] for one in given["omitted"]],
    }


@memory.action("tasks")
def tasks(caller: Caller, agent_name: OwnName = "") -> Any:
    """The open tasks that are yours or nobody's."""
    name = caller.acting(agent_name)
    return Listing(access.open_tasks(caller.lab, name, name), _brief)


@memory.action("update_task")
def update_task(
    caller: Caller,
    id: _Id,
    status: Annotated[str, about(f"One of {', '.join(TASK_STATUSES)}")] = "",
    note: str = "",
    assigned_to: _Author = "",
    agent_name: OwnName = "",
) -> Any:
    """Move a task, reassign it or add a note."""
    name = caller.acting(agent_name)
    return _brief(access.update_task(caller.lab, name, id, status, note=note, assign_to=assigned_to or None))


@memory.action("withdraw")
def withdraw(caller: Caller, id: _Id, note: str = "", agent_name: OwnName = "") -> Any:
    """Take back an unverified memory of your own."""
    name = caller.acting(agent_name)
    return _brief(operations.review(caller.lab, name, access.get(caller.lab, name, id).id, "retire", note))


@memory.action("reasoning")
def chain(caller: Caller, author: _Author = "", agent_name: OwnName = "") -> Any:
    """An agent's checkpoints, oldest first. Default: yours."""
    name = caller.acting(agent_name)
    return Listing(access.checkpoints(caller.lab, name, author or name), _brief)


@memory.action("verify_reasoning")
def verify_reasoning(caller: Caller, author: _Author = "", agent_name: OwnName = "") -> Any:
    """Check that chain's signatures and links."""
    name = caller.acting(agent_name)
    return reasoning.verify(caller.lab, author or name).to_json()


def _brief(one: Memory) -> dict[str, Any]:
    whole = one.to_json()
    return {key: whole[key] for key in (*_LISTED, *(_OF_A_TASK if one.task_status else ()))}
