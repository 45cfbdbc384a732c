"""`cockpit session answer` and `session reproduce`, and following an inquiry to its end."""

import os
import shlex
import sys
import time
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from cockpit.agents import supervision
from cockpit.cli import grant_flags
from cockpit.cli.framework import Answer, Call, arg, command, flag, path, printable, seconds, table, warn
from cockpit.cli.sheets import sheet_answer
from cockpit.errors import Refused
from cockpit.lab.lab import Lab, find_root
from cockpit.lab.moves import OpenFolder
from cockpit.ledger.events import epoch_seconds
from cockpit.protocol.phrases import duration
from cockpit.sandbox.project import Project
from cockpit.threads import rounds
from cockpit.threads.answers import account, answer, control, progress, recipe, repetition, sheets, storage
from cockpit.threads.answers.comparison import passes
from cockpit.threads.answers.events import Terms
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.answers.runner import NotApproved, Runner, output_of
from cockpit.threads.answers.standing import Standing
from cockpit.threads.directory import state_of
from cockpit.threads.status import agent_statuses

_LOOK_SECONDS = 0.05
_CHECK_SECONDS = 1


@command(
    "session answer",
    "Print a thread's answer: the cause, the evidence, the fix, and what is still open",
    flag("--apply", "apply its patch to the project"),
    arg(
        "--accept",
        "accept what waits for you: an agent's check, a held patch, or the answer",
        nargs="?",
        const="",
        metavar="ID",
    ),
    arg(
        "--allow-edit",
        "admit a patch's changes to these protected files, and go on",
        action="append",
        default=[],
        metavar="GLOB",
    ),
)
def show_answer(call: Call) -> Answer:
    args, lab, thread = call.args, call.lab, _thread(call)
    if args.allow_edit:
        control.resume(lab, thread, call.caller, "the operator admitted more changes", {"allow_edit": args.allow_edit})
    elif args.accept is not None:
        warn(control.accept(lab, thread, call.caller, args.accept))
    if (args.allow_edit or args.accept is not None) and inquiry_of(lab, thread).running:
        follow(call, thread)
    applied = control.apply_patch(call.lab, thread, call.caller) if args.apply else []
    found = answer_of(call.lab, thread)
    if applied:
        found.data["applied"], found.text, found.status = applied, f"Applied the fix to {', '.join(applied)}.", 0
    return found


def answer_of(lab: Lab, thread: str) -> Answer:
    standing = Standing(lab, thread)
    data = answer.to_json(lab, standing)
    report = shlex.quote(data["report"].removeprefix(f"{Path.cwd()}/")) if data["report"] else ""
    if standing.inquiry.running:
        text = (
            f"{thread} is still at work: {answer.in_brief(lab, thread)['line']}.\n`cockpit ask` follows it, "
            "and `cockpit session stop` stops it."
        )
        return Answer(data, text, 1)
    found = sheet_answer(data, sheets.of_account(account.of(lab, standing, report)))
    steps = [["Report", report]] if report else []
    place = "" if find_root(None) == lab.root else f" --lab {shlex.quote(str(lab.root))}"
    steps += [[deed, f"cockpit {words}{place}"] for deed, words in control.next_steps(lab, standing)]
    found.text += f"\n\n{table(steps)}"
    found.status = int(data["outcome"] not in answer.ANSWERED)
    return found


def follow(call: Call, thread: str) -> None:
    """Print an inquiry's progress until its report is written. Ctrl+C stops it; a closed terminal does not."""
    try:
        _follow(call, thread)
    except KeyboardInterrupt:
        control.stop(call.lab, thread, call.caller)


def _follow(call: Call, thread: str) -> None:
    lab, folder = call.lab, OpenFolder(call.lab.folder)
    started, seen = epoch_seconds(state_of(lab, thread).created_at), inquiry_of(lab, thread).begun_seq - 1
    head, checked, needs, activity = -1, 0.0, set[str](), ("", 0.0)
    while True:
        is_over = thread not in supervision.open_work(lab) and not inquiry_of(lab, thread).running
        if head != (head := lab.ledger.head()):
            for step in progress.steps(lab, thread, seen):
                _say(epoch_seconds(step.time) - started, step.text)
                seen = step.seq
        if is_over:
            return
        if (now := time.time()) - checked >= _CHECK_SECONDS:
            checked = now
            supervision.ensure_running(lab)
            lines = [f"{one.name} {one.need.reason}" for one in agent_statuses(lab, thread) if one.need]
            lines += filter(None, [supervision.problem(lab)])
            # What takes only a moment is not worth a line.
            doing = progress.doing(lab, thread)
            activity = activity if activity[0] == doing else (doing, now)
            lines += [f"{doing}…"] if doing and now - activity[1] >= 2 * _CHECK_SECONDS else []
            for line in (line for line in lines if line not in needs):
                _say(now - started, line)
            needs = set(lines)
        time.sleep(_LOOK_SECONDS)
        if (root := folder.root()) and root != lab.root:
            lab = call.lab = Lab(root)


def _say(elapsed: float, line: str) -> None:
    print(printable(f"{duration(elapsed):>5}  {line}"), file=sys.stderr, flush=True)


@command(
    "session reproduce",
    "Run an answer's deciding tests again, in the sandbox and with no agent. With a report, it needs no lab",
    arg("report", "a report, from anyone (default: this thread's answer)", nargs="?", type=path),
    arg("--setup", "prepare the first copy with this, outside the sandbox, in place of the report's", metavar="CMD"),
    arg("--timeout", "the limit for one run (default: 15m)", type=seconds),
    *grant_flags.GRANTS,
)
def reproduce(call: Call) -> Answer:
    args, variables = call.args, dict(os.environ)
    terms = Terms(**grant_flags.given(call))
    frozen: AbstractContextManager[Project]
    if args.report:
        steps = recipe.read(args.report)
        frozen, setup = repetition.project_for(steps, Path.cwd().resolve()), steps.terms.setup
        if lacking := repetition.grants_lacking(steps.terms, terms):
            warn(f"The report's runs had {lacking}. A report grants nothing here; add the flags that you trust.")
    else:
        lab, thread = call.lab, _thread(call)
        steps, setup = recipe.of(Standing(lab, thread)), ""
        grants = ("allow_paths", "allow_ports", "allow_env")
        terms = Terms.model_validate({name: [*getattr(steps.terms, name), *getattr(terms, name)] for name in grants})
        if storage.has_project(lab, thread):
            frozen, variables = (
                nullcontext(storage.project_of(lab, thread)),
                variables | storage.variables_of(lab, thread),
            )
        else:
            frozen, setup = repetition.project_for(steps, lab.root, storage.own_files(lab, thread)), steps.terms.setup
    if not (steps.terms.check or steps.tests):
        raise Refused(
            "NOTHING_TO_REPEAT", "No check was run and no test gave a verdict, so there is nothing to repeat."
        )
    if steps.source.left_out and args.report:
        warn(f"The report lacks its author's uncommitted {', '.join(steps.source.left_out[:8])}.")
    with frozen as project:
        if not steps.source.commit and steps.source.fingerprint not in ("", project.digest):
            warn("The report names no commit, and these files are not quite those that it studied.")
        runner = Runner(project, variables, storage.grants_of(terms), args.timeout or Terms().timeout, _ask_on_terminal)
        _set_up(runner, args.setup, setup)
        repeats = list(repetition.repeat(steps, runner, lambda line: warn(line.partition("\n")[0][:200])))
    same = all(one.same for one in repeats)
    rows = ([one.what, one.found if one.same else f"{one.found}, NOT {one.recorded}", one.detail] for one in repeats)
    ending = "Every verdict is as recorded." if same else "It does NOT reproduce."
    if not same and all(one.same or one.found == "void" for one in repeats):
        ending = "It could not be run here. If the project needs preparing, give the command for that with --setup."
    data = {"ok": same, "verdicts": [one._asdict() | {"same": one.same} for one in repeats]}
    return Answer(data, f"{table(rows)}\n{ending}", int(not same))


def _set_up(runner: Runner, own: str | None, recorded: str) -> None:
    """Run the user's own setup command as their shell would, or else the recorded one, in the sandbox."""
    if not (setup := own or recorded):
        return
    warn(f"Running the setup command: {setup}")
    if not own:
        runner.approved("the report", [setup])
    if not passes(ran := runner.prepare(setup, confined=not own and runner.sandboxed)):
        fix = "Correct --setup." if own else "It had no network. If you trust it, give it yourself with --setup."
        raise Refused(
            "SETUP_FAILED", f"The setup command failed: {output_of(ran)[-300:].strip() or ran.exit_code}. {fix}"
        )


def _ask_on_terminal(_: str, request: str) -> None:
    if not sys.stdin.isatty():
        fix = "`cockpit doctor` says how to get one; or run this on a terminal, to approve each command."
        raise Refused("NO_SANDBOX", f"There is no sandbox here, so nothing was run. {fix}")
    question = f"There is no sandbox here. This would run with all your rights:\n{request}\nRun it? [y/N] "
    print(printable(question), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise NotApproved


def _thread(call: Call) -> str:
    call.take_in()
    thread = control.chosen_thread(call.lab, call.args.thread_id)
    rounds.check_may_look(call.lab, thread, call.caller)
    return thread
