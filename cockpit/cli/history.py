"""`cockpit blame`, and the `session` commands that look back: log, diff, fork and replay."""

import sys
import time
from collections.abc import Callable

from cockpit.cli import kickoff_flags
from cockpit.cli.framework import (
    Answer,
    Call,
    arg,
    clipped,
    command,
    flag,
    printable,
    seconds,
    table,
    usage_error,
    warn,
)
from cockpit.cli.status import watch_until_done
from cockpit.cli.views import status_answer
from cockpit.lab import hosts
from cockpit.protocol.artifact import as_text
from cockpit.protocol.diff import ItemDiff, diff
from cockpit.threads import sessions
from cockpit.threads.directory import choose
from cockpit.threads.editing.changes import find_item
from cockpit.threads.opening import unused_id
from cockpit.threads.record import history, repeating, replay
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


_NEW_THREAD = arg("--new-thread-id", "the new thread's id", metavar="T")


@command(
    "session fork",
    "Start a new thread from this one as it stood at some point",
    arg("--at", "v2, r1 (a round's end), an event's number, or now", default="now", metavar="POINT"),
    _NEW_THREAD,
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


@command(
    "session replay",
    "Step through the record (trace), or run the same agents (verification) or others (comparison) again",
    arg("--mode", "default: trace", choices=("trace", "verification", "comparison"), default="trace"),
    flag("--step", "in a trace, pause for Enter after each event"),
    flag("--run-experiments", "run your experiments' commands again, in place of copying their results"),
    _NEW_THREAD,
    *kickoff_flags.ROSTER,
    arg("--timeout", "how long to wait for the new run (default: 1h)", type=seconds, default=3600, metavar="TIME"),
)
def replay_thread(call: Call) -> Answer | int:
    if call.args.mode == "trace":
        if call.args.run_experiments:
            raise usage_error("A trace runs nothing. Add --mode verification, or leave out --run-experiments.")
        return log(call)
    members = kickoff_flags.members(call)
    if bool(members) != (call.args.mode == "comparison"):
        raise usage_error("A comparison needs other agents (--agent or --roster), and a verification takes none.")
    if call.args.run_experiments:
        repeating.check_runnable(call.lab, call.state.id, call.actor)
    deadline = time.monotonic() + call.args.timeout
    other = replay.rerun(call.lab, call.state.id, members, call.actor, call.args.new_thread_id)
    warn(f"running again as {other}")

    def wait(awaited: Callable[[], list[str]]) -> bool:
        return watch_until_done(call, other, deadline - time.monotonic(), awaited)

    if not (finished := replay.conduct(call.lab, other, call.actor, wait, run_experiments=call.args.run_experiments)):
        warn(f"it is still running; later, run `cockpit session compare --thread-id {call.thread} {other}`")
    answer = _divergence(call, other)
    answer.data["finished"] = finished
    answer.status = int(not finished or (call.args.mode == "verification" and answer.data["severity"] == "major"))
    return answer


@command(
    "session compare", "Report how another thread's agents diverge from this one's", arg("other", "the other thread")
)
def compare(call: Call) -> Answer:
    return _divergence(call, choose(call.lab, call.args.other))


def _divergence(call: Call, other: str) -> Answer:
    report = replay.compare(call.lab, call.state.id, other)
    rows = (
        [one["severity"], one["original"] or "-", one["replay"] or "-", one["detail"]] for one in report["differences"]
    )
    head = f"Divergence of {other} from {call.thread}: {report['severity']} (items are paired by shared words, a guess)"
    results = (
        f"{one['original']}'s experiment (event {one['seq']}): {one['how']}"
        + (f", for {one['replay']}" if one["replay"] else "")
        for one in report["experiments"]
    )
    return Answer(report, "\n".join(filter(None, [head, table(rows), *results])))
