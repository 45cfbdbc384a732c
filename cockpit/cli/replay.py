"""`cockpit session replay` and `session compare`."""

import shlex
import time
from collections.abc import Callable

from cockpit.cli import history, kickoff_flags
from cockpit.cli.framework import Answer, Call, arg, command, flag, seconds, table, usage_error, warn
from cockpit.cli.status import watch_until_done
from cockpit.protocol.phrases import counted
from cockpit.threads.directory import choose
from cockpit.threads.record import replay


@command(
    "session replay",
    "Step through the record (trace), or run the same agents (verification) or others (comparison) again",
    arg("--mode", "default: trace", choices=("trace", "verification", "comparison"), default="trace"),
    flag("--step", "in a trace, pause for Enter after each event"),
    flag("--run-experiments", "run your experiments' commands again, in place of copying their results"),
    arg("--resume", "go on with this replay, which was interrupted or timed out", metavar="T"),
    history.NEW_THREAD,
    *kickoff_flags.ROSTER,
    arg("--timeout", "when to stop waiting for the agents (default: 1h)", type=seconds, default=3600, metavar="TIME"),
)
def replay_thread(call: Call) -> Answer | int:
    args, members, deadline = call.args, kickoff_flags.members(call), time.monotonic() + call.args.timeout
    if args.mode == "trace":
        if members or args.run_experiments or args.resume or args.new_thread_id:
            raise usage_error("A trace runs nothing. Add --mode verification or --mode comparison.")
        return history.log(call)
    if args.resume:
        if members or args.new_thread_id:
            raise usage_error("A replay that is resumed has its thread and its agents. Name no others.")
        call.take_in()
        original = replay.original_of(call.lab, other := choose(call.lab, args.resume))
    else:
        if bool(members) != (args.mode == "comparison"):
            raise usage_error("A comparison needs other agents (--agent or --roster), and a verification takes none.")
        original, run = call.state.id, args.run_experiments
        other = replay.rerun(call.lab, original, members, call.actor, args.new_thread_id, run_experiments=run)
        warn(f"running again as {other}")

    def wait(awaited: Callable[[], list[str]]) -> bool:
        return watch_until_done(call, other, deadline - time.monotonic(), awaited)

    finished = False
    try:
        finished = replay.conduct(call.lab, other, call.actor, wait, warn if args.run_experiments else None)
    finally:
        if not finished:
            again = f"--mode {args.mode} --resume {shlex.quote(other)}" + " --run-experiments" * args.run_experiments
            warn(f"{other} has not finished. Go on with `cockpit session replay {again}`, or close it.")
    answer = _divergence(call, original, other)
    answer.status = int(not finished or (args.mode == "verification" and answer.data["severity"] == "major"))
    return answer


@command(
    "session compare", "Report how another thread's agents diverge from this one's", arg("other", "the other thread")
)
def compare(call: Call) -> Answer:
    return _divergence(call, call.state.id, choose(call.lab, call.args.other))


def _divergence(call: Call, original: str, other: str) -> Answer:
    report = replay.compare(call.lab, original, other)
    head = f"Divergence of {other} from {original}: {report['severity']} (items are paired by shared words, a guess)"
    rows = (
        [one["severity"], one["original"] or "-", one["replay"] or "-", one["detail"]] for one in report["differences"]
    )
    lines = [head, table(rows)]
    if (played := report["rounds"])["replay"] != played["original"]:
        lines.append(f"{other} has had {counted(played['replay'], 'round')}, against {played['original']}.")
    for one in report["experiments"]:
        target = f", for {one['replay']}" if one["replay"] else ""
        lines.append(f"{one['original']}'s experiment (event {one['seq']}): {one['how']}{target}")
    return Answer(report, "\n".join(filter(None, lines)))
