"""`cockpit mail`."""

import os
from dataclasses import asdict
from pathlib import Path

from cockpit.agents.roster import Roster
from cockpit.cli.framework import (
    SENDER,
    Answer,
    Call,
    arg,
    clipped,
    command,
    flag,
    names,
    path,
    positive,
    table,
    usage_error,
    warn,
)
from cockpit.cli.guards import operator_only
from cockpit.cli.mail.parts import (
    AGENT,
    CONTENT,
    PAGING,
    acting,
    letter_of,
    page_answer,
    rows,
    sent_answer,
    whole,
)
from cockpit.lab.names import OPERATOR, check_name
from cockpit.mail import attachments, messages
from cockpit.threads.directory import Directory, lookup
from cockpit.threads.mail import inbox, posting
from cockpit.threads.mail.addressing import Sight, proper_name

_COPIES = names("--cc", "who else gets it"), names("--bcc", "who else gets it, unknown to the other recipients")
_IDS = (
    arg("ids", "the messages' numbers", type=positive, nargs="*", metavar="ID"),
    arg("--message-id", "the same, as a flag", type=positive, action="append", default=[], metavar="ID"),
)
_ID = arg("id", "the message's number", type=positive)


@command(
    "mail send",
    "Send a message. Its deltas are merged like any reply's",
    SENDER,
    names("--to", "the recipients, or all (default: the operator)"),
    *_COPIES,
    *CONTENT,
)
def send(call: Call) -> Answer:
    letter, lab = letter_of(call), call.lab
    if call.actor.lower() == OPERATOR:
        # Such mail passes through a blind round, and past the cap on wakes.
        operator_only(call, "writes as the operator")
    call.take_in()
    named = call.args.thread_id or os.environ.get("COCKPIT_THREAD")
    if named and not lookup(lab, check_name(named, "a thread")):
        warn(f"{named} is a new thread; this message creates it.")
        letter.thread = named
    elif lab.ledger.fold(Directory).threads:
        letter.thread = call.thread
    return sent_answer(posting.send(lab, call.actor, letter))


@command(
    "mail reply",
    "Answer a message, which also acknowledges it",
    _ID,
    SENDER,
    flag("--all", "copy its other recipients"),
    names("--to", "default: its sender, or its channel"),
    *_COPIES,
    *CONTENT,
)
def reply(call: Call) -> Answer:
    letter = letter_of(call)
    return sent_answer(posting.reply(call.lab, acting(call), call.args.id, letter, everyone=call.args.all))


@command(
    "mail inbox",
    "List what someone was sent, newest first. * is unread",
    AGENT,
    flag("--unread", "only unread messages"),
    flag("--urgent-only", "only those of high or urgent importance"),
    arg("--since", "only those after this time, such as 2026-01-15T09:00Z", metavar="TIME"),
    arg("--topic", "only those with this topic"),
    flag("--include-bodies", "print them in full"),
    *PAGING,
)
def list_inbox(call: Call) -> Answer:
    args, name = call.args, acting(call)
    listing = inbox.fetch(
        call.lab,
        name,
        thread=call.named_thread,
        limit=args.limit,
        before=args.before,
        unread_only=args.unread,
        urgent_only=args.urgent_only,
        since=args.since,
        topic=args.topic,
        bodies=args.include_bodies,
    )
    return page_answer(listing, f"No such mail for {name}.", bodies=args.include_bodies)


@command("mail show", "Print one message, and leave it unread", _ID)
def show(call: Call) -> Answer:
    sight = Sight(call.lab, acting(call))
    data = sight.message(call.args.id).to_json(sight.reader)
    marks = inbox.get(call.lab, sight.reader, call.args.id).receipts()
    lines = [f"{one['name']}: {one['state']}" for one in marks]
    return Answer(data | {"receipts": marks}, "\n\n".join(filter(None, [whole(data), " · ".join(lines)])))


@command(
    "mail read",
    "Print messages and mark them read (default: the oldest unread one)",
    *_IDS,
    AGENT,
    flag("--all", "mark every unread message read, and only list them"),
)
def read(call: Call) -> Answer:
    lab, name, numbers = call.lab, acting(call), [*call.args.ids, *call.args.message_id]
    if call.args.all and numbers:
        raise usage_error("Give messages' numbers or --all, not both.")
    if call.args.all:
        items = inbox.mark_all_read(lab, name, call.named_thread)
        return Answer([item.to_json() for item in items], rows(items, f"{name} has no unread mail."))
    numbers = numbers or [entry.id for entry in inbox.Reader(lab, name, call.named_thread).unread()[:1]]
    data = [item.to_json() for item in inbox.mark_read(lab, name, numbers)]
    return Answer(data, "\n\n".join(map(whole, data)) or f"{name} has no unread mail.")


@command("mail ack", "Acknowledge messages", *_IDS, AGENT)
def ack(call: Call) -> Answer:
    if not (numbers := [*call.args.ids, *call.args.message_id]):
        raise usage_error("Say which message. `cockpit mail acks` lists those that wait.")
    name = acting(call)
    with call.lab.ledger.transaction():
        items = [inbox.acknowledge(call.lab, name, number) for number in numbers]
    return Answer([item.to_json() for item in items], f"{name} acknowledged {', '.join(map(str, numbers))}.")


@command("mail acks", "List the acknowledgements that are owed", AGENT, flag("--overdue", "only those that are late"))
def acks(call: Call) -> Answer:
    found = inbox.owed(call.lab, acting(call), call.named_thread)
    found = [one for one in found if one.overdue or not call.args.overdue]
    lines = (
        [one.message, f"{one.by} owes {one.sender}", f"{'overdue since' if one.overdue else 'due'} {one.due[:19]}Z"]
        for one in found
    )
    return Answer([one.to_json() for one in found], table(lines, "None."))


@command("mail waive", "Stop waiting for a message's acknowledgements", _ID, AGENT)
def waive(call: Call) -> Answer:
    spared = inbox.waive(call.lab, acting(call), call.args.id)
    text = f"No longer waiting for {', '.join(spared)}." if spared else "Nobody owed one."
    return Answer({"id": call.args.id, "waived": spared}, text)


@command("mail unread", "Count unread mail: everyone's for the operator, or one reader's", AGENT)
def unread(call: Call) -> Answer:
    name = acting(call)
    readers = [name] if call.args.sender or name != OPERATOR else inbox.readers(call.lab, call.named_thread)
    found = [inbox.counts(call.lab, reader, call.named_thread) for reader in readers]
    keys = ("name", "unread", "urgent", "to_acknowledge", "overdue")
    return Answer(
        found, table([[key.replace("_", " ") for key in keys], *([one[key] for key in keys] for one in found)])
    )


@command("mail thread", "Print every message of a thread")
def thread(call: Call) -> Answer:
    found, reader = messages.in_thread(call.lab, call.state.id), proper_name(call.lab, call.caller)
    data = [message.to_json(reader) for message in found]
    return Answer(data, "\n\n".join(map(whole, data)) or "No messages.")


@command(
    "mail search",
    "Search subjects and bodies, best match first",
    arg("query", 'words, or a "quoted phrase"', nargs="+"),
    arg("--sender --from", "only what this name sent", dest="author", default="", metavar="NAME"),
    PAGING[0],
)
def search(call: Call) -> Answer:
    from cockpit.threads.mail import searching

    args, reader = call.args, acting(call)
    query, thread = " ".join(args.query), call.named_thread
    found = searching.find(call.lab, reader, query, thread=thread, sender=args.author, limit=args.limit)
    heads = rows([one.item for one in found], "").splitlines()
    lines = [f"{head}\n    {clipped(one.hit.snippet, 160)}".rstrip() for head, one in zip(heads, found, strict=True)]
    return Answer([one.to_json() for one in found], "\n".join(lines) or "No message matches.")


@command("mail summary", "Sum up a thread's mail: who wrote, key points, open questions and actions")
def summary(call: Call) -> Answer:
    from cockpit.threads.mail.summary import summarize

    found = summarize(call.lab, call.caller, call.thread)
    lines = [found.headline()]
    for title, entries in found.sections():
        lines += ["", title, table([" ", one.message_id, one.sender, one.text] for one in entries)]
    return Answer(found.to_json(), "\n".join(lines))


@command(
    "mail attachment",
    "Save a message's attachments",
    _ID,
    arg("--out-dir --out", "the folder (default: .)", type=path, metavar="DIR"),
)
def attachment(call: Call) -> Answer:
    message = Sight(call.lab, acting(call)).message(call.args.id)
    saved = attachments.save(call.lab, message.id, message.sent.attachments, call.args.out_dir or Path())
    return Answer(list(map(str, saved)), "\n".join(map(str, saved)) or f"Message {message.id} has no attachments.")


@command("mail agents", "List the names that mail can be sent to")
def agents(call: Call) -> Answer:
    found = [{"name": name, "threads": list(one.roles)} for name, one in call.lab.ledger.fold(Roster).agents.items()]
    lines = ([one["name"], ", ".join(one["threads"])] for one in found)
    return Answer(found, table(lines, "No agents. Run `cockpit session start`, or `cockpit agent add`."))


@command("mail tools", "List the MCP tools, Agent Mail's among them")
def tools(call: Call) -> Answer | int:
    from cockpit.cli.mcp import list_tools

    return list_tools(call)


@command("mail wake", "Tell an agent of its new mail, even past the cap on wakes", arg("name", "the agent"))
def wake(call: Call) -> Answer:
    from cockpit.agents import supervision
    from cockpit.threads.mail import waking

    operator_only(call, "wakes an agent")
    call.take_in()
    if prompt := waking.wake(call.lab, call.args.name):
        supervision.ensure_running(call.lab)
    return Answer({"prompt_id": prompt}, f"Queued {prompt}." if prompt else "It has been told of all its mail.")


@command(
    "mail import",
    "Import an Agent Mail archive. A second import adds only what is new",
    arg("archive", "the folder that holds projects/, or one project's", type=path),
)
def import_archive(call: Call) -> Answer:
    from cockpit.threads.mail import importing

    operator_only(call, "imports mail")
    done = importing.import_archive(call.lab, call.args.archive)
    for what, problems in (("was skipped. ", done.skipped), ("was imported. ", done.warnings)):
        for one in problems:
            warn(f"{one['source']} {what}{one['reason']}")
    where = f" into {', '.join(done.threads)}" if done.threads else ""
    text = f"Imported {done.imported}{where}; {done.already_there} already here, {len(done.skipped)} skipped."
    return Answer(asdict(done), text, int(bool(done.skipped)))


@command("mail health", "Take in waiting mail, and say whether any is stuck")
def health(call: Call) -> Answer:
    from cockpit.threads.mail.health import examine

    call.take_in()
    found = examine(call.lab)
    lines, data = found.problems(), found.to_json()
    return Answer(data, "\n".join(lines) or "All mail has been delivered.", int(bool(lines)))
