"""`cockpit channel`."""

import os

from cockpit.cli.framework import SENDER, Answer, Call, arg, command, names, seconds, table, warn
from cockpit.cli.guards import operator_only
from cockpit.cli.mail.parts import AGENT, CONTENT, PAGING, acting, letter_of, page_answer, sent_answer
from cockpit.lab.names import OPERATOR
from cockpit.mail import channels
from cockpit.mail.channels import Channel, Channels
from cockpit.threads.mail import inbox, posting
from cockpit.threads.mail.addressing import proper_name

_NAME = arg("name", "the channel")


@command("channel list", "List the channels, with their members and unread posts", AGENT)
def list_channels(call: Call) -> Answer:
    found = inbox.channel_list(call.lab, acting(call))
    rows = (
        [f"#{one['name']}", f"posts {one['posts']}", f"unread {one['unread']}", ", ".join(one["members"]), one["about"]]
        for one in found
    )
    return Answer(found, table(rows, "No channels. `cockpit channel post NAME TEXT` makes one."))


@command(
    "channel set",
    "Make a channel, or change it",
    _NAME,
    arg("--about", "what it is for"),
    arg("--keep", "list posts for this long, such as 7d; 0 is for ever", type=seconds, metavar="TIME"),
    names("--members", "agents to add"),
)
def set_channel(call: Call) -> Answer:
    args, lab = call.args, call.lab
    operator_only(call, "sets up a channel")
    with lab.ledger.transaction():
        channel = channels.configure(lab, args.name, OPERATOR, about=args.about, keep=args.keep)
        for member in args.members:
            channel = channels.join(lab, args.name, proper_name(lab, member), OPERATOR)
    return _answer(channel)


@command("channel join", "Get a channel's posts as mail", _NAME, AGENT)
def join(call: Call) -> Answer:
    return _answer(channels.join(call.lab, call.args.name, acting(call), call.caller))


@command("channel leave", "Stop getting them", _NAME, AGENT)
def leave(call: Call) -> Answer:
    return _answer(channels.leave(call.lab, call.args.name, acting(call), call.caller))


@command("channel post", "Post to a channel, and join it", _NAME, arg("text", "the body", nargs="?"), SENDER, *CONTENT)
def post(call: Call) -> Answer:
    letter, sender = letter_of(call, call.args.text), acting(call)
    letter.channel = channels.check_name(call.args.name)
    letter.thread = call.thread if call.args.thread_id or os.environ.get("COCKPIT_THREAD") else None
    if letter.channel not in call.lab.ledger.fold(Channels).all:
        warn(f"#{letter.channel} is a new channel; this post creates it.")
    return sent_answer(posting.send(call.lab, sender, letter))


@command(
    "channel read",
    "Print the latest posts of a channel, or of all, and mark them read",
    arg("name", "the channel", nargs="?"),
    AGENT,
    *PAGING,
)
def read(call: Call) -> Answer:
    args, name = call.args, acting(call)
    listing = inbox.in_channel(call.lab, name, args.name, limit=args.limit, before=args.before)
    if unread := [item.entry.id for item in listing.items if item.unread]:
        inbox.mark_read(call.lab, name, unread)
    return page_answer(listing, "No posts.", bodies=True)


@command("channel clear", "Stop listing a channel's posts so far. They stay in the ledger", _NAME)
def clear(call: Call) -> Answer:
    operator_only(call, "clears a channel")
    call.take_in()
    channel = channels.clear(call.lab, call.args.name, OPERATOR)
    return Answer(channel.to_json(), f"Cleared #{channel.name}.")


def _answer(channel: Channel) -> Answer:
    return Answer(channel.to_json(), f"#{channel.name}: {', '.join(channel.members) or 'no members'}")
