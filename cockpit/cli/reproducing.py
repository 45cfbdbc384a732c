"""Runs an answer's deciding tests again, from a report or a thread."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from cockpit.cli import grant_flags
from cockpit.cli.answering import thread_of
from cockpit.cli.framework import Answer, Call, printable, table, warn
from cockpit.errors import Refused
from cockpit.sandbox.project import Project
from cockpit.threads.answers import recipe, repetition, storage
from cockpit.threads.answers.comparison import passes
from cockpit.threads.answers.events import Terms
from cockpit.threads.answers.runner import NotApproved, Runner, output_of
from cockpit.threads.answers.standing import Standing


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
        lab, thread = call.lab, thread_of(call)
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
