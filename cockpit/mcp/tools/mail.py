"""The rest of mail, beyond Agent Mail's tools."""

import sys
from typing import Any

from cockpit.mail import channels
from cockpit.mcp.caller import Caller
from cockpit.mcp.toolbox import Id, Limit, OwnName, ThreadId, group
from cockpit.mcp.tools.agent_mail import listed, shown
from cockpit.threads.mail import inbox, reserving, summary

mail = group("mail", "More ways to read mail, and channels.")


@mail.action("read")
def read(caller: Caller, message_id: Id, agent_name: OwnName = "") -> Any:
    """One message, with its body."""
    return shown(inbox.get(caller.lab, caller.reading(agent_name), message_id))


@mail.action("counts")
def counts(caller: Caller, agent_name: OwnName = "") -> Any:
    """How much of your mail is unread, and which messages you have yet to acknowledge."""
    name = caller.acting(agent_name)
    owed = [one.to_json() for one in inbox.owed(caller.lab, name)]
    return inbox.counts(caller.lab, name) | {"awaiting_ack": owed}


@mail.action("summary")
def summarize(caller: Caller, thread_id: ThreadId = "", agent_name: OwnName = "") -> Any:
    """A thread's key points, action items and open questions."""
    return summary.summarize(caller.lab, caller.reading(agent_name), caller.thread(thread_id, agent_name)).to_json()


@mail.action("channels")
def list_channels(caller: Caller) -> Any:
    """The channels and their members. send_message posts to one."""
    return [one.to_json() for one in caller.lab.ledger.fold(channels.Channels).all.values()]


@mail.action("read_channel")
def read_channel(caller: Caller, channel: str, limit: Limit = inbox.PAGE, agent_name: OwnName = "") -> Any:
    """Its posts, newest first."""
    found = inbox.in_channel(caller.lab, caller.reading(agent_name), channel, limit=sys.maxsize - 1, bodies=False)
    return listed(caller, found.items, limit, bodies=True)


@mail.action("join_channel")
def join_channel(caller: Caller, channel: str, agent_name: OwnName = "") -> Any:
    """Get its posts in your inbox."""
    name = caller.acting(agent_name)
    return channels.join(caller.lab, channel, name, name).to_json()


@mail.action("leave_channel")
def leave_channel(caller: Caller, channel: str, agent_name: OwnName = "") -> Any:
    """Stop getting them."""
    name = caller.acting(agent_name)
    return channels.leave(caller.lab, channel, name, name).to_json()


@mail.action("reservations")
def reservations(caller: Caller, agent_name: OwnName = "") -> Any:
    """Who has reserved which files."""
    return [one.to_json() for one in reserving.active(caller.lab, caller.reading(agent_name))]
