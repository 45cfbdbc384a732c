"""The thread's workgroup. Its roles decide who may do what; promotion and reopening are the operator's alone."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from cockpit.lab.lab import Lab
from cockpit.mcp.caller import Caller
from cockpit.mcp.toolbox import Id, Limit, OwnName, ThreadId, about, group
from cockpit.threads.receiving import BY_TOOL
from cockpit.threads.workgroups import handoffs, lifecycle, membership, reading, writing
from cockpit.threads.workgroups.writing import Draft
from cockpit.workgroup.events import TYPES

workgroup = group("workgroup", "The thread's shared notes: facts, questions, conflicts and each member's position.")

_Type = Annotated[str, about(f"One of {', '.join(TYPES)}")]
_Entry = Annotated[str, about("An entry's id, such as WG-3")]
_Version = Annotated[Id, about("The view_version that you last read, or that your last write returned")]
_Scope = Annotated[str, about("A path in the lab")]
_Evidence = Annotated[Sequence[str], about("Anchors, paths or entries")]
_Subjects = Annotated[Sequence[str], about("Entries such as WG-3, or items such as H2")]
_Confidence = Annotated[float, about("From 0 to 1")]
_Ceiling = Annotated[str, about("The most that the evidence supports")]


@workgroup.action("context")
def context(caller: Caller, max_bytes: Limit | None = None, thread_id: ThreadId = "", agent_name: OwnName = "") -> Any:
    """Positions, open conflicts and the entries that matter most, with the view_version. Read it before you write."""
    return reading.context(*_who(caller, thread_id, agent_name), max_bytes=max_bytes, via=BY_TOOL)


@workgroup.action("post")
def post(
    caller: Caller,
    type: _Type,
    text: str,
    expected_view_version: _Version,
    evidence: _Evidence = (),
    counterevidence: _Evidence = (),
    about: _Subjects = (),
    scope: _Scope | None = None,
    confidence: _Confidence | None = None,
    ceiling: _Ceiling = "",
    thread_id: ThreadId = "",
    agent_name: OwnName = "",
) -> Any:
    """Add an entry. CONTEXT_STALE lists what you missed: weigh that, then write with the new version."""
    draft = Draft(text, type, scope, evidence, counterevidence, about, ceiling, confidence)
    return writing.post(*_who(caller, thread_id, agent_name), draft, expected_view_version)


@workgroup.action("resolve")
def resolve(
    caller: Caller,
    entry: _Entry,
    text: str,
    expected_view_version: _Version,
    type: _Type = "",
    evidence: _Evidence = (),
    thread_id: ThreadId = "",
    agent_name: OwnName = "",
) -> Any:
    """Settle a question or a conflict."""
    draft = Draft(text, type, evidence=evidence)
    return writing.resolve(*_who(caller, thread_id, agent_name), entry, draft, expected_view_version)


@workgroup.action("supersede")
def supersede(
    caller: Caller,
    entry: _Entry,
    text: str,
    expected_view_version: _Version,
    type: _Type = "",
    evidence: _Evidence = (),
    counterevidence: _Evidence = (),
    confidence: _Confidence | None = None,
    ceiling: _Ceiling = "",
    thread_id: ThreadId = "",
    agent_name: OwnName = "",
) -> Any:
    """Put a new entry in an old one's place."""
    draft = Draft(text, type, None, evidence, counterevidence, (), ceiling, confidence)
    return writing.supersede(*_who(caller, thread_id, agent_name), entry, draft, expected_view_version)


@workgroup.action("get_entry")
def get_entry(caller: Caller, entry: _Entry, thread_id: ThreadId = "", agent_name: OwnName = "") -> Any:
    """One entry, whole."""
    return reading.get_entry(*_who(caller, thread_id, agent_name), entry)


@workgroup.action("list")
def list_entries(
    caller: Caller,
    query: Annotated[str, about("Words that an entry must hold")] = "",
    type: _Type = "",
    author: str = "",
    scope: _Scope = "",
    before: _Entry = "",
    limit: Limit = 20,
    thread_id: ThreadId = "",
    agent_name: OwnName = "",
) -> Any:
    """The newest entries that match, in your context or not."""
    who = _who(caller, thread_id, agent_name)
    return reading.list_entries(*who, words=query, type=type, author=author, scope=scope, before=before, limit=limit)


@workgroup.action("positions")
def positions(caller: Caller, thread_id: ThreadId = "", agent_name: OwnName = "") -> Any:
    """Who holds what, and where they disagree."""
    return reading.who_holds_what(*_who(caller, thread_id, agent_name))


@workgroup.action("status")
def status(caller: Caller, thread_id: ThreadId = "", agent_name: OwnName = "") -> Any:
    """The group's state, version and members."""
    return reading.status(*_who(caller, thread_id, agent_name))


@workgroup.action("join")
def join(
    caller: Caller,
    role: Annotated[str, about("worker or observer; from a controller, also reviewer or controller")] = "",
    scopes: Annotated[Sequence[str], about("The paths that it writes about")] | None = None,
    lease_seconds: Id | None = None,
    member: Annotated[str, about("Another agent. Only a controller may name one")] = "",
    thread_id: ThreadId = "",
    agent_name: OwnName = "",
) -> Any:
    """Join, or change a member's terms. The thread's roster are members already."""
    lab, thread, actor = _who(caller, thread_id, agent_name)
    return membership.join(lab, thread, member or actor, actor, role=role, scopes=scopes, lease_seconds=lease_seconds)


@workgroup.action("leave")
def leave(caller: Caller, reason: str = "", thread_id: ThreadId = "", agent_name: OwnName = "") -> Any:
    """Leave the group."""
    return membership.leave(*_who(caller, thread_id, agent_name), reason)


@workgroup.action("revoke")
def revoke(caller: Caller, member: str, reason: str = "", thread_id: ThreadId = "", agent_name: OwnName = "") -> Any:
    """Put a member out. Controllers only."""
    lab, thread, actor = _who(caller, thread_id, agent_name)
    return membership.revoke(lab, thread, member, actor, reason)


@workgroup.action("read_handoff")
def read_handoff(caller: Caller, thread_id: ThreadId = "", agent_name: OwnName = "") -> Any:
    """The newest handoff."""
    return handoffs.latest(*_who(caller, thread_id, agent_name))


@workgroup.action("handoff")
def handoff(caller: Caller, text: str = "", thread_id: ThreadId = "", agent_name: OwnName = "") -> Any:
    """Record where the group stands, with your note. Controllers only."""
    return handoffs.make(*_who(caller, thread_id, agent_name), text)


@workgroup.action("set_state")
def set_state(
    caller: Caller,
    state: Literal["frozen", "open", "closed"],
    reason: str = "",
    thread_id: ThreadId = "",
    agent_name: OwnName = "",
) -> Any:
    """Freeze, thaw or close the group. Controllers only."""
    move: Callable[..., Any] = {"frozen": lifecycle.freeze, "open": lifecycle.thaw}.get(state) or lifecycle.close
    return move(*_who(caller, thread_id, agent_name), reason)


def _who(caller: Caller, thread_id: str, agent_name: str) -> tuple[Lab, str, str]:
    member = caller.acting(agent_name)
    return caller.lab, caller.thread(thread_id, member), member
