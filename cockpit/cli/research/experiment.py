"""`cockpit experiment`."""

import json
import shlex
import sys
from pathlib import Path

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
    printable,
    seconds,
    warn,
)
from cockpit.cli.views import take_up_inquiry
from cockpit.errors import Refused
from cockpit.lab.files import write_whole
from cockpit.lab.names import split_names
from cockpit.protocol.links import expected_of
from cockpit.protocol.schema import HYPOTHESES, short_id
from cockpit.threads.answers.outputs import shortened
from cockpit.threads.editing import lifecycles
from cockpit.threads.editing.changes import Author
from cockpit.threads.findings import experiments, results
from cockpit.threads.findings.experiments import Captured

_COMMON = (
    arg("--test-id --test", "the test, such as T1", required=True, metavar="ID"),
    arg("--cwd", "the folder that it runs in", type=path, metavar="DIR"),
    arg("--out-file --out", "write the result here as well", type=path, metavar="FILE"),
)
_RESULT_FILE = arg("--result-file", "a result, or what `encode` wrote", required=True, type=path, metavar="FILE")


@command(
    "experiment run",
    "Run a command, or the one that the test proposes, and put the result on the test",
    *_COMMON,
    arg(
        "--timeout",
        "end its whole process group after this long (default: 15m)",
        type=seconds,
        default=experiments.DEFAULT_TIMEOUT,
        metavar="TIME",
    ),
    flag("--yes", "run the proposed command without asking"),
    rest="the command",
)
def run(call: Call) -> Answer:
    args, lab, thread = call.args, call.lab, call.thread_or_new()
    options = {"timeout": args.timeout, "out": args.out_file}
    if call.rest:
        return _captured(
            call,
            experiments.run(lab, thread, call.caller, args.test_id, call.rest, cwd=args.cwd or Path.cwd(), **options),
        )
    proposed, author = experiments.proposed_command(lab, thread, args.test_id)
    if not args.yes:
        question = f"{author} proposes, for {args.test_id}: {proposed}"
        if not sys.stdin.isatty():
            raise Refused("NOT_CONFIRMED", f"{question}\nIt was not run. Read it, then add --yes.")
        print(printable(f"{question}\nRun it? [y/N] "), end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refused("NOT_CONFIRMED", "It was not run.")
    return _captured(
        call, experiments.run_proposed(lab, thread, call.caller, args.test_id, proposed, cwd=args.cwd, **options)
    )


@command(
    "experiment record",
    "Record an experiment that was run elsewhere",
    *_COMMON,
    arg("--exit-code", "its exit status", required=True, type=int, metavar="N"),
    *(arg(f"--{stream}-file", f"its {stream}", type=path, metavar="FILE") for stream in ("stdout", "stderr")),
    *(arg(f"--{stream}", "or the text itself", default="") for stream in ("stdout", "stderr")),
    arg("--command", "the command that was run", type=shlex.split),
    flag("--timed-out", "it ran out of time"),
    SENDER,
)
def record(call: Call) -> Answer:
    args = call.args
    captured = experiments.record(
        call.lab,
        call.thread_or_new(),
        call.actor,
        args.test_id,
        cwd=args.cwd or Path.cwd(),
        out=args.out_file,
        stdout=experiments.read_output(args.stdout_file) if args.stdout_file else args.stdout,
        stderr=experiments.read_output(args.stderr_file) if args.stderr_file else args.stderr,
        argv=args.command,
        exit_code=args.exit_code,
        timed_out=args.timed_out,
    )
    return _captured(call, captured)


@command("experiment encode", "Turn a result into a delta on its test. Needs no lab", _RESULT_FILE, _COMMON[2])
def encode(call: Call) -> Answer:
    encoded = results.encode(*results.read_result(call.args.result_file))
    if out := call.args.out_file:
        write_whole(out, encoded["markdown"] if out.suffix.lower() == ".md" else json.dumps(encoded, indent=2) + "\n")
    return Answer(encoded, encoded["markdown"])


@command(
    "experiment post",
    "Put a result on its test, and send it to the agents",
    _RESULT_FILE,
    names("--to", "agents or roles (default: all)"),
    SENDER,
)
def post(call: Call) -> Answer:
    result, known_as = results.read_result(call.args.result_file)
    call.args.thread_id = call.args.thread_id or result.thread_id
    message = experiments.post(call.lab, call.thread, call.actor, result, known_as, call.args.to)
    data = {"id": message.id, "subject": message.sent.subject, "to": message.sent.to}
    return Answer(data, f"Sent {message.sent.subject} to {', '.join(message.sent.to)}.")


def _captured(call: Call, captured: Captured) -> Answer:
    result, judged = captured.result, captured.judged
    if not captured.applied:
        warn(f"The artifact has no live {result.test_id}, so the result is kept but is on no test.")
    elif not (judged or call.args.json) and sys.stdin.isatty() and sys.stderr.isatty():
        _ask_what_matched(call, captured)
    data = result.model_dump() | {"status": result.status, "result_file": str(captured.path), "killed": captured.killed}
    data |= {
        "verdicts": [one.model_dump() for one in judged.verdicts] if judged else [],
        "void": (judged and judged.void) or None,
    }
    if captured.applied and take_up_inquiry(call, call.thread, result.test_id):
        return Answer(data, captured.headline)
    share = f"cockpit experiment post --result-file {shlex.quote(str(captured.path))}"
    return Answer(data, f"{captured.headline}\nThe next round's prompts will hold its output. To share it now: {share}")


def _ask_what_matched(call: Call, captured: Captured) -> None:
    """Ask which hypotheses predicted a result that no condition judges, and record that. It kills nothing."""
    result, artifact = captured.result, call.state.artifact
    test = artifact.items[result.test_id]
    expected = {item.id: text for item in artifact.live(HYPOTHESES) if (text := expected_of(test, item.id))}
    if not expected or result.timed_out:
        return
    shown = [
        shortened(f"{result.stdout}{result.stderr}", 1500),
        f"{test.id} has no checks. What each hypothesis expected:",
    ]
    shown += [
        f"  {item_id} {artifact.items[item_id].title}: {clipped(text, 200)}" for item_id, text in expected.items()
    ]
    print(printable("\n".join(filter(None, shown))), file=sys.stderr)
    while True:
        print(
            "Which did it match? Give their ids, or none; Enter leaves it open: ", end="", file=sys.stderr, flush=True
        )
        if not (words := split_names(sys.stdin.readline())):
            return
        matched = {short_id(f"H{word}" if word.isdecimal() else word) for word in words if word.lower() != "none"}
        if matched <= expected.keys():
            break
        warn(f"Choose from {', '.join(expected)}.")
    for item_id in expected:
        lifecycles.bind(call.lab, call.thread, Author(call.actor), test.id, item_id, matched=item_id in matched)
    if violated := [item_id for item_id in expected if item_id not in matched]:
        warn(
            f"It went against {', '.join(violated)}. "
            f"`cockpit hypothesis kill {violated[0]} --test-id {test.id} --reason …` kills one."
        )
