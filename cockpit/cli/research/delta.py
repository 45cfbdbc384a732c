"""`cockpit delta`, `undo`, `redo` and `intervention`: the operator's own hand on the artifact."""

import json
from typing import Any, get_args

from cockpit.cli.framework import SENDER, Answer, Call, arg, clipped, command, path, positive, table, usage_error
from cockpit.cli.research import items
from cockpit.cli.research.items import ID, NEEDED_REASON, REASON, WEIGHT
from cockpit.lab.files import read_text
from cockpit.mail.messages import MAX_MESSAGE_BYTES
from cockpit.protocol.artifact import as_text
from cockpit.threads import review
from cockpit.threads.editing import changes, interventions, lifecycles
from cockpit.threads.events import InterventionSeverity, InterventionType

_WHICH = (
    arg("message", "the message's id", type=positive),
    arg("number", "only this delta of it, from 1", nargs="?", type=positive),
)


@command("delta list", "List the deltas of a thread's messages, with the repairs, rejections and conflicts")
def list_deltas(call: Call) -> Answer:
    data = review.deltas_json(call.state)
    parts = {
        "Deltas": table(
            [
                f"{one['message_id']} {one['number']}",
                one["sender"],
                one["operation"],
                one["target"],
                "excluded" if one["excluded"] else "",
            ]
            for one in data["deltas"]
        ),
        "Repaired": table(
            [one["message_id"], one["sender"], f"line {one['line']}", one["message"]] for one in data["repairs"]
        ),
        "Rejected": table(
            [one["message_id"], one["sender"], f"line {one['line']}", f"{one['message']}. {one['fix']}"]
            for one in data["rejected"]
        ),
        "Conflicts": table(
            [
                one["item"],
                one["field"],
                *(
                    f"{one[side]['author']}: {clipped(as_text(one[side]['value']), 40)}"
                    for side in ("earlier", "later")
                ),
            ]
            for one in data["conflicts"]
        ),
    }
    return Answer(data, "\n\n".join(f"{name}\n{text}" for name, text in parts.items() if text) or "No deltas yet.")


@command(
    "delta exclude", "Leave a message's deltas out of the artifact. The message stays", *_WHICH, NEEDED_REASON, WEIGHT
)
def exclude(call: Call) -> Answer:
    return items.changed_answer(
        changes.toggle(call.lab, call.state.id, items.author(call), call.args.message, call.args.number, included=False)
    )


@command("delta restore", "Put excluded deltas back", *_WHICH, REASON, WEIGHT)
def restore(call: Call) -> Answer:
    return items.changed_answer(
        changes.toggle(call.lab, call.state.id, items.author(call), call.args.message, call.args.number, included=True)
    )


@command(
    "delta inject",
    "Apply deltas of your own: all of them, or none",
    arg("file", "a file of deltas, or -", type=path),
    NEEDED_REASON,
    SENDER,
    WEIGHT,
)
def inject(call: Call) -> Answer:
    text = read_text(call.args.file, MAX_MESSAGE_BYTES, "a message")
    return items.changed_answer(changes.inject(call.lab, call.state.id, items.author(call), text))


@command(
    "delta edit",
    "Change fields of any item. An empty value removes the field",
    ID,
    arg("fields", "such as claim=… or predictions.H1=…; FIELD:=JSON for other types", nargs="+", metavar="FIELD=VALUE"),
    NEEDED_REASON,
    SENDER,
    WEIGHT,
)
def edit(call: Call) -> Answer:
    values: dict[str, Any] = {}
    for pair in call.args.fields:
        name, equals, value = pair.partition("=")
        try:
            if not equals or not name.strip(":."):
                raise ValueError("it is not FIELD=VALUE")
            values[name.removesuffix(":")] = json.loads(value, parse_constant=int) if name.endswith(":") else value
        except (ValueError, RecursionError) as error:
            raise usage_error(
                f"{clipped(pair)!r} can't be read: {error}. Write claim=text, or flag:=true for JSON."
            ) from error
    return items.changed_answer(
        lifecycles.edit(call.lab, items.item_thread(call), items.author(call), call.args.id, values)
    )


@command("delta kill", "Kill any item", ID, NEEDED_REASON, SENDER, WEIGHT)
def kill(call: Call) -> Answer:
    return items.changed_answer(
        lifecycles.kill(call.lab, items.item_thread(call), items.author(call), call.args.id, None)
    )


@command("undo", "Take back the last change made by a command, as a new event", REASON)
def undo(call: Call) -> Answer:
    return items.changed_answer(changes.undo(call.lab, call.state.id, items.author(call), "undo"))


@command("redo", "Put back the last change that was undone", REASON)
def redo(call: Call) -> Answer:
    return items.changed_answer(changes.undo(call.lab, call.state.id, items.author(call), "redo"))


@command("intervention list", "List the times the operator stepped in")
def list_interventions(call: Call) -> Answer:
    found = interventions.listing(call.state)
    rows = ([one["id"], one["type"], one["severity"], one["target"], clipped(one["rationale"])] for one in found)
    return Answer(found, table(rows, "Nobody has intervened."))


@command(
    "intervention record",
    "Record an intervention that was made outside the cockpit",
    arg("--type", "its kind", required=True, choices=get_args(InterventionType)),
    arg("--reason --rationale", "why, in 10 characters or more", required=True),
    arg("--severity", "default: the usual one for its type", choices=get_args(InterventionSeverity)),
    arg("--target", "what it was about", default=""),
    SENDER,
)
def record(call: Call) -> Answer:
    args = call.args
    last = interventions.report(call.lab, call.state.id, call.actor, args.type, args.reason, args.target, args.severity)
    return Answer(last, f"Recorded {last['id']}.")
