"""`cockpit mail`."""

import os

from cockpit.agents.roster import Roster
from cockpit.cli.framework import (
    SENDER,
    Answer,
    Call,
    arg,
    command,
    flag,
    names,
    path,
    positive,
    table,
    usage_error,
    warn,
)
from cockpit.lab.files import read_text
from cockpit.lab.names import check_name
from cockpit.mail import messages
from cockpit.mail.letters import Letter
from cockpit.mail.messages import MAX_MESSAGE_BYTES, Message
from cockpit.threads import rounds
from cockpit.threads.directory import Directory, lookup, state_of
from cockpit.threads.receiving import Origin, receive


@command(
    "mail send",
    "Send a message. Its deltas are merged like any reply's",
    SENDER,
    names("--to", "the recipients (default: the operator)"),
    arg("--subject", "default: the body's first line", default=""),
    arg("--body-file", "the body, or - for standard input", type=path, metavar="F"),
    arg("--body", "the body itself"),
    flag("--ack-required", "ask for an acknowledgement"),
)
def send(call: Call) -> Answer:
    args, lab = call.args, call.lab
    if (args.body is None) == (args.body_file is None):
        raise usage_error("Give the body in one way: --body-file or --body.")
    body = read_text(args.body_file, MAX_MESSAGE_BYTES, "a message") if args.body_file else args.body
    if not body.strip() and not args.subject:
        raise usage_error("The message has no body and no subject. Give it one.")
    call.take_in()
    named = args.thread_id or os.environ.get("COCKPIT_THREAD")
    if named and not lookup(lab, check_name(named, "a thread")):
        warn(f"{named} is a new thread; this message creates it.")
        thread: str | None = named
    else:
        thread = call.thread if lab.ledger.fold(Directory).threads else None
    letter = Letter(
        body, args.subject, thread, [check_name(name, "a recipient") for name in args.to], args.ack_required
    )
    message = receive(lab, call.actor, letter, Origin("command"))
    rounds.move_on(lab)
    rejected = [remark.to_json() for remark in state_of(lab, message.thread).rejections if remark.message == message.id]
    for one in rejected:
        warn("rejected, line {line}: {message}. {fix}".format_map(one))
    return Answer({"id": message.id, "thread_id": message.thread, "rejected": rejected}, f"Sent message {message.id}.")


@command("mail thread", "Print every message of a thread")
def thread(call: Call) -> Answer:
    found = messages.in_thread(call.lab, call.state.id)
    return Answer([message.to_json() for message in found], "\n\n".join(map(_text, found)) or "No messages.")


@command("mail agents", "List the names that mail can be sent to")
def agents(call: Call) -> Answer:
    found = [{"name": name, "threads": list(one.roles)} for name, one in call.lab.ledger.fold(Roster).agents.items()]
    rows = ([one["name"], ", ".join(one["threads"])] for one in found)
    return Answer(found, table(rows, "No agents. Run `cockpit session start`, or `cockpit agent add`."))


@command("mail show", "Print one message", arg("id", "its number", type=positive))
def show(call: Call) -> Answer:
    message = messages.by_id(call.lab, call.args.id)
    rounds.check_may_look(call.lab, message.thread, call.caller)
    return Answer(message.to_json(), _text(message))


def _text(message: Message) -> str:
    sent, stranger = message.sent, " (not on the roster)" if message.sent.off_roster else ""
    head = f"── {message.id} · {message.sender}{stranger} → {', '.join(sent.to)} · {message.time[:19]}"
    return f"{head}\n{sent.subject}\n\n{sent.body.rstrip()}"
