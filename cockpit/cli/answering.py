"""Prints a thread's answer, and follows an inquiry to its end."""

import shlex
import sys
import time
from pathlib import Path

from cockpit.agents import supervision
from cockpit.cli.framework import Answer, Call, printable, table, warn
from cockpit.cli.sheets import sheet_answer
from cockpit.lab.lab import Lab, find_root
from cockpit.lab.moves import OpenFolder
from cockpit.ledger.events import epoch_seconds
from cockpit.protocol.phrases import duration
from cockpit.threads import rounds
from cockpit.threads.answers import account, answer, control, progress, sheets
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.answers.standing import Standing
from cockpit.threads.directory import state_of
from cockpit.threads.status import agent_statuses

_LOOK_SECONDS = 0.05
_CHECK_SECONDS = 1


def show_answer(call: Call) -> Answer:
    args, lab, thread = call.args, call.lab, thread_of(call)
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


def thread_of(call: Call) -> str:
    call.take_in()
    thread = control.chosen_thread(call.lab, call.args.thread_id)
    rounds.check_may_look(call.lab, thread, call.caller)
    return thread
