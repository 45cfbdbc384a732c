"""`cockpit comment`."""

from cockpit.cli.framework import Answer, Call, arg, clipped, command, names, positive, table
from cockpit.cli.views import receipts_answer
from cockpit.lab import hosts
from cockpit.threads.editing import comments


@command(
    "comment add",
    "Comment on an item",
    arg("item", "such as H2"),
    arg("text", "the comment"),
    arg("--field", "such as claim", default=""),
)
def add(call: Call) -> Answer:
    added = comments.add(call.lab, call.thread, call.actor, call.args.text, item=call.args.item, field=call.args.field)
    return Answer(added.to_json(call.state), f"Added comment {added.added.id}. `cockpit comment send` sends them all.")


@command("comment list", "List the comments, and say whose item has changed since")
def list_comments(call: Call) -> Answer:
    state, found = call.state, comments.on(call.lab, call.thread).all.values()
    rows = (
        [
            one.added.id,
            one.place,
            hosts.shown(call.lab, *one.by),
            "sent" if one.sent else "not sent",
            "changed since" * one.is_outdated(state),
            clipped(one.added.text),
        ]
        for one in found
    )
    data = [one.to_json(state) | {"operator": hosts.operator_at(call.lab, *one.by)} for one in found]
    return Answer(data, table(rows, "No comments. Run `cockpit comment add H1 TEXT`."))


@command("comment remove", "Delete a comment", arg("number", "its number", type=positive))
def remove(call: Call) -> Answer:
    comments.remove(call.lab, call.thread, call.actor, call.args.number)
    return Answer({"removed": call.args.number}, f"Removed comment {call.args.number}.")


@command(
    "comment send",
    "Send the gathered comments, as one prompt to each item's author",
    names("--to", "send them all to these instead"),
)
def send(call: Call) -> Answer:
    sent = comments.send(call.lab, call.thread, call.actor, call.args.to)
    return receipts_answer(call, sent)
