"""`cockpit ask`."""

import argparse
import re
import sys
from pathlib import Path
from typing import Any

from cockpit.cli import grant_flags
from cockpit.cli.answering import answer_of, follow
from cockpit.cli.framework import Answer, Call, arg, command, flag, path, positive, seconds, usage_error, warn
from cockpit.lab.lab import Lab, find_root, is_lab
from cockpit.sandbox.probing import probe
from cockpit.threads import roster_file
from cockpit.threads.answers import control
from cockpit.threads.answers.events import Terms
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.events import ThreadOpened
from cockpit.threads.opening import suggest_id


def _budget(written: str) -> dict[str, float]:
    """Read a number of turns, or a length of time with its unit."""
    if turns := re.fullmatch(r"(\d+) ?(?:t|turns?)?", written.strip().lower()):
        return {"budget_turns": positive(turns[1])}
    try:
        return {"budget_seconds": seconds(written)}
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(f"{written!r} is neither turns, such as 8, nor time, such as 30m") from None


@command(
    "ask",
    "Have agents find a fault's cause, test it and its fix, and write a report. With no question, go on with the last",
    arg("question", "what to find out, in quotes", nargs="?"),
    arg("--check", "a command that fails while the problem is there (default: the agents propose one)", metavar="CMD"),
    arg("--guard", "the project's own tests, which a fix must not make worse", metavar="CMD"),
    arg("--context", "what is already known", default=""),
    arg(
        "--agent",
        "an agent to use; repeat it (default: the installed CLIs)",
        action="append",
        default=[],
        metavar="NAME=PROFILE",
    ),
    arg("--roster", "a roster file", type=path, metavar="FILE"),
    arg(
        "--budget",
        "stop after this many turns, such as 8, or this long, such as 30m",
        type=_budget,
        action="append",
        default=[],
        metavar="B",
    ),
    arg("--rounds", "the most rounds, not counting challenges (default: 4)", type=positive),
    arg("--timeout", "the limit for one turn or one run (default: 15m)", type=seconds),
    arg("--repeat", "how often a check that passes is run, with a patch or without", type=positive),
    arg("--setup", "prepare the first copy with this, outside the sandbox", metavar="CMD"),
    arg("--protect", "more files that a patch may not change", action="append", default=[], metavar="GLOB"),
    arg(
        "--allow-edit", "protected files that a patch may change after all", action="append", default=[], metavar="GLOB"
    ),
    *grant_flags.GRANTS,
    flag("--no-ui", "print the progress, and don't open the cockpit"),
)
def ask(call: Call) -> Answer:
    args = call.args
    with_ui = not (args.no_ui or args.json) and sys.stdin.isatty() and sys.stdout.isatty()
    given = _terms_given(call) | {"keep_agents": with_ui}
    thread = _go_on(call, given) if args.question is None else _start(call, given)
    if with_ui:
        from cockpit.tui import run

        run(call.lab.root, thread)
    else:
        follow(call, thread)
    return answer_of(call.lab, thread)


def _terms_given(call: Call) -> dict[str, Any]:
    args = call.args
    for name in ("check", "guard", "setup"):
        if (written := getattr(args, name)) is not None and not written.strip():
            raise usage_error(f"--{name} is empty. Give a command, or leave it out.")
    if args.timeout == 0:
        raise usage_error("--timeout is 0, so nothing could run. Give a time such as 5m.")
    names = ("check", "guard", "setup", "rounds", "timeout", "repeat", "protect", "allow_edit")
    given = {name: getattr(args, name) for name in names} | grant_flags.given(call)
    for budget in args.budget:
        given |= budget
    return {name: value for name, value in given.items() if value not in (None, [])}


def _start(call: Call, given: dict[str, Any]) -> str:
    args, question = call.args, call.args.question.strip()
    if not question:
        raise usage_error("The question is empty. Say what the group should find out.")
    root = find_root(args.lab) or Path.cwd()
    members = [
        *(roster_file.read_roster(args.roster).agent if args.roster else ()),
        *map(roster_file.from_flag, args.agent),
    ]
    control.check_can_start(root, members, terms := Terms(**given))
    lab = call.lab = Lab.create(root, settings=False)
    if (thread := control.running_with(lab, question)) and args.thread_id in (None, thread):
        warn(f"{thread} is already at work on this question, with the flags that it was given then.")
        return thread
    thread = suggest_id(lab, question) if args.thread_id is None else args.thread_id
    if problem := probe():
        warn(f"{problem} Until then, each command waits for you in `cockpit approvals`.")
    opened = ThreadOpened(question=question, context=args.context.strip(), unified=True)
    control.start(lab, thread, opened, members, terms, call.caller, Path.cwd().resolve())
    return thread


def _go_on(call: Call, given: dict[str, Any]) -> str:
    """Return the thread to follow, after resuming it if it has ended short of an answer."""
    if not is_lab(find_root(call.args.lab)):
        raise usage_error('Give a question, as in `cockpit ask "Why is it slow?" --check ./slow.sh`.')
    if call.args.agent or call.args.roster or call.args.context:
        raise usage_error("--agent, --roster and --context go with a question. Add an agent with `cockpit agent add`.")
    lab, thread = call.lab, control.chosen_thread(call.lab, call.args.thread_id)
    inquiry, is_changed = inquiry_of(lab, thread), given.keys() != {"keep_agents"}
    if not inquiry.exists:
        raise usage_error(f'{thread} is run by hand. Give a question, as in `cockpit ask "Why is it slow?"`.')
    if inquiry.running and is_changed:
        control.stop(lab, thread, call.caller, "It was stopped to change its terms.", keep_agents=True)
    if is_changed or control.is_stopped(lab, thread):
        control.resume(lab, thread, call.caller, "the operator resumed it", given)
    return thread
