"""Agent Mail's tools for agents and messages, with its names, its arguments and the keys of its answers."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from cockpit.agents.introductions import AgentIntroduced, Introductions, introduce
from cockpit.lab.names import split_names
from cockpit.mail.letters import Letter
from cockpit.mcp.caller import Caller
from cockpit.mcp.pages import Listing
from cockpit.mcp.toolbox import Id, Limit, OwnName, ProjectKey, about, tool
from cockpit.threads import participating
from cockpit.threads.directory import Directory
from cockpit.threads.mail import inbox, posting
from cockpit.threads.receiving import BY_TOOL

_RENAMED = {"sender": "from", "time": "created_ts", "body": "body_md"}


@tool(read_only=True)
def ensure_project(caller: Caller, human_key: ProjectKey = "") -> dict[str, Any]:
    """Get the lab and its open threads. It exists already, so this is never needed."""
    caller.check_project(human_key)
    lab = caller.lab
    return {"id": 1, "slug": lab.root.name, "human_key": str(lab.root), "threads": lab.ledger.fold(Directory).open()}


@tool()
def register_agent(
    caller: Caller,
    project_key: ProjectKey = "",
    program: str = "",
    model: str = "",
    name: Annotated[str, about("Default: the name that you have, or else a new one")] = "",
    task_description: str = "",
) -> dict[str, Any]:
    """Say what you are and what you work on, for `whois`. Returns your name."""
    own = caller.acting(name) if name.strip() or caller.agent else ""
    own = introduce(caller.lab, own, AgentIntroduced(program=program, model=model, task=task_description))
    caller.registered.add(own)
    return participating.about_agent(caller.lab, own, own)


@tool(read_only=True, ignores=("include_recent_commits", "commit_limit"))
def whois(caller: Caller, project_key: ProjectKey = "", agent_name: Annotated[str, about("Default: you")] = "") -> Any:
    """Get an agent's program, model, task and roles."""
    return participating.about_agent(caller.lab, agent_name or caller.acting(), caller.reading())


@tool(ignores=("convert_images", "auto_contact_if_blocked"))
def send_message(
    caller: Caller,
    *,
    project_key: ProjectKey = "",
    sender_name: OwnName = "",
    to: Annotated[Sequence[str], about("Agents' names, `operator` (the default) or `all`")] = (),
    subject: str = "",
    body_md: str,
    cc: Sequence[str] = (),
    bcc: Sequence[str] = (),
    importance: Literal["low", "normal", "high", "urgent"] = "normal",
    ack_required: bool = False,
    thread_id: Annotated[str, about("Default: your thread. An unknown id starts a new one")] = "",
    broadcast: Annotated[bool, about("Send to everyone on the thread")] = False,
    topic: str = "",
    attachment_paths: Annotated[Sequence[str], about("Files in the lab or your working folder")] = (),
    channel: Annotated[str, about("Post to this channel's members")] = "",
) -> dict[str, Any]:
    """Send mail. In a blind round, only the operator gets it before everyone has answered."""
    sender = caller.acting(sender_name)
    letter = Letter(
        body_md,
        subject,
        caller.thread_to_write(thread_id),
        [*_names(to), *["all"] * broadcast],
        ack_required,
        cc=_names(cc),
        bcc=_names(bcc),
        importance=importance,
        topic=topic,
        channel=channel,
        attachment_paths=list(attachment_paths),
    )
    return _sent(caller, posting.send(caller.lab, sender, letter, source=BY_TOOL))


@tool()
def reply_message(
    caller: Caller,
    *,
    project_key: ProjectKey = "",
    message_id: Id,
    sender_name: OwnName = "",
    body_md: str,
    to: Annotated[Sequence[str], about("Default: its sender")] = (),
    cc: Sequence[str] = (),
    bcc: Sequence[str] = (),
    subject_prefix: str = "Re:",
) -> dict[str, Any]:
    """Answer a message, on its thread. That also acknowledges it."""
    sender, letter = caller.acting(sender_name), Letter(body_md, to=_names(to), cc=_names(cc), bcc=_names(bcc))
    posted = posting.reply(caller.lab, sender, message_id, letter, subject_prefix=subject_prefix, source=BY_TOOL)
    return _sent(caller, posted)


@tool(read_only=True)
def fetch_inbox(
    caller: Caller,
    project_key: ProjectKey = "",
    agent_name: OwnName = "",
    limit: Limit = inbox.PAGE,
    urgent_only: bool = False,
    include_bodies: bool = False,
    since_ts: Annotated[str, about("An ISO 8601 time")] = "",
    topic: str = "",
    unread_only: bool = False,
) -> Listing:
    """List your mail, newest first. Set include_bodies to read it. This marks nothing read."""
    found = inbox.fetch(
        caller.lab,
        caller.acting(agent_name),
        limit=sys.maxsize - 1,
        unread_only=unread_only,
        urgent_only=urgent_only,
        since=since_ts,
        topic=topic,
    )
    return listed(caller, found.items, limit, bodies=include_bodies)


@tool()
def mark_message_read(caller: Caller, *, project_key: ProjectKey = "", agent_name: OwnName = "", message_id: Id) -> Any:
    """Mark a message read."""
    item = inbox.mark_read(caller.lab, caller.acting(agent_name), [message_id])[0].to_json()
    return {"message_id": message_id, "read": True, "read_at": item["read_at"]}


@tool()
def acknowledge_message(
    caller: Caller, *, project_key: ProjectKey = "", agent_name: OwnName = "", message_id: Id
) -> Any:
    """Acknowledge a message, and mark it read."""
    item = inbox.acknowledge(caller.lab, caller.acting(agent_name), message_id).to_json()
    return {"message_id": message_id, "acknowledged": True} | {key: item[key] for key in ("acknowledged_at", "read_at")}


def listed(caller: Caller, items: list[inbox.Item], limit: int, *, bodies: bool) -> Listing:
    """A body is read only when its page is."""
    return Listing(
        items, lambda item: shown(inbox.get(caller.lab, item.reader, item.entry.id) if bodies else item), limit
    )


def shown(item: inbox.Item) -> dict[str, Any]:
    """Without the keys that are empty in most mail, since an agent pays for each."""
    always = ("ack_required", "unread", "subject", "body")
    return {_RENAMED.get(key, key): value for key, value in item.to_json().items() if value or key in always}


def _names(written: Sequence[str]) -> list[str]:
    return [name for part in written for name in split_names(part)]


def _sent(caller: Caller, posted: posting.Posted) -> dict[str, Any]:
    message = posted.message
    payload = shown(inbox.get(caller.lab, message.sender, message.id))
    payload = {key: value for key, value in payload.items() if key not in ("body_md", "unread", "kind")}
    introduced = caller.lab.ledger.fold(Introductions).latest
    deltas = participating.outcome(caller.lab, message)
    notes = {
        "withheld_until_round_ends": message.sent.withheld,
        "unknown_recipients": [name for name in posted.strangers if name not in introduced],
        "deltas": any(deltas[key] for key in ("applied", "rejected", "repairs")) and deltas,
    }
    answer = payload | {"deliveries": [{"project": str(caller.lab.root), "payload": payload}], "count": 1}
    return answer | {key: value for key, value in notes.items() if value}
