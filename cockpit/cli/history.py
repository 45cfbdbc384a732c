"""`cockpit blame`, and the `session` commands that look back: log, diff and fork."""

import sys

from cockpit.cli import kickoff_flags
from cockpit.cli.framework import (
    Answer,
    Call,
    arg,
    clipped,
    command,
    flag,
    printable,
    table,
)
from cockpit.cli.views import status_answer
from cockpit.lab import hosts
from cockpit.protocol.artifact import as_text
from cockpit.protocol.diff import ItemDiff, diff
from cockpit.threads import sessions
from cockpit.threads.editing.changes import find_item
from cockpit.threads.opening import unused_id
from cockpit.threads.record import history
from cockpit.threads.state import ThreadState


def state_for(call: Call, point: str | None) -> ThreadState:
    return call.state if point is None else history.state_at(call.lab, call.state.id, point)


@command(
    "blame",
    "Trace an item's fields to the messages that wrote them",
    arg("item", "such as H2"),
    arg("field", "only this field, such as claim or predictions.H1", nargs="?"),
)
def blame(call: Call) -> Answer:
    changes = history.blame(call.state, find_item(call.state, call.args.item), call.args.field)
    rows = (
        [
            change.field,
            hosts.shown(call.lab, change.stamp.author, change.stamp.seq),
            f"event {change.stamp.seq}" if change.stamp.message is None else f"message {change.stamp.message}",
            clipped(as_text(change.after)) or "(removed)",
        ]
        for change in changes
    )
    return Answer([history.change_json(call.lab, change) for change in changes], table(rows))


@command(
    "session log",
    "List a thread's events, with what each did to the artifact",
    flag("--step", "pause for Enter after each"),
)
def log(call: Call) -> Answer | int:
    steps = list(history.trace(call.lab, call.state.id))
    texts = [
        "\n".join(
            [
                f"{step.event.seq:>5}  {step.event.time[11:19]}  {step.who} {clipped(step.summary, 110)}",
                *(f"{'':17}{clipped(effect.summary(), 100)}" for effect in step.effects),
            ]
        )
        for step in steps
    ]
    if call.args.json or not call.args.step:
        return Answer([step.to_json() for step in steps], "\n".join(texts))
    for text in texts:
        print(printable(text), end=" ", flush=True)
        if sys.stdin.readline().strip() == "q":
            break
    return 0


@command(
    "session diff",
    "Compare the artifact at two points: v2, r1 (a round's end), an event's number, or now",
    arg("old", "default: the last version, or the start", nargs="?"),
    arg("new", "default: now", nargs="?", default="now"),
)
def diff_points(call: Call) -> Answer:
    versions = call.state.versions
    old = state_for(call, call.args.old or (f"v{versions[-1].number}" if versions else "0"))
    found = diff(old.artifact, state_for(call, call.args.new).artifact)
    return Answer([one.to_json() for one in found], "\n\n".join(map(_diff_text, found)) or "No difference.")


def _diff_text(found: ItemDiff) -> str:
    lines = [f"{found.item.id} {found.kind}: {found.item.title}"]
    for field in found.fields:
        values = (("-", field.before), ("+", field.after))
        lines += [f"  {sign} {field.field}: {as_text(value)}" for sign, value in values if value is not None]
    return "\n".join(lines)


NEW_THREAD = arg("--new-thread-id", "the new thread's id", metavar="T")


@command(
    "session fork",
    "Start a new thread from this one as it stood at some point",
    arg("--at", "v2, r1 (a round's end), an event's number, or now", default="now", metavar="POINT"),
    NEW_THREAD,
    arg("--reason", "why; it is recorded", default=""),
    *kickoff_flags.ROSTER,
)
def fork(call: Call) -> Answer:
    lab, parent = call.lab, call.state.id
    thread, seq = (
        call.args.new_thread_id or unused_id(lab, f"{parent[:68]}-fork"),
        history.seq_at(lab, parent, call.args.at),
    )
    sessions.fork(lab, parent, seq, thread, kickoff_flags.members(call), call.actor, call.args.reason)
    return status_answer(lab, thread)
