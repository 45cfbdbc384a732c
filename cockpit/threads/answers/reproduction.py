"""The first step: runs the setup, the check and the guard on the project as it stands, and freezes them."""

import time

from cockpit.lab.names import OPERATOR
from cockpit.protocol.artifact import Stamp, as_text
from cockpit.protocol.phrases import clip
from cockpit.sandbox import runs
from cockpit.sandbox.runs import Ran
from cockpit.threads.answers import comparison, guards, storage
from cockpit.threads.answers.events import CheckRan, GuardRan, GuardResult, SetupRan
from cockpit.threads.answers.outputs import shortened
from cockpit.threads.answers.runner import NotApproved, Runner, output_of
from cockpit.threads.answers.verdicts import void_reason
from cockpit.threads.answers.work import CannotGoOn, Work

_MOST_VOID_RUNS = 3
# A flaky check may differ between two runs by chance, so a difference must last for this many.
_OUTSIDE_RUNS = 5
_OUTPUT_CHARACTERS = 2000


def run_given(work: Work) -> None:
    """Run what the operator gave, if that has not been done. Raises CannotGoOn if it can't be used."""
    terms = work.inquiry.terms
    if terms.setup and work.inquiry.setup_ran != terms.setup:
        work.doing("Running the setup command")
        if not comparison.passes(ran := work.runner.prepare(terms.setup, confined=False)):
            raise CannotGoOn(f"The setup command failed{_ending(ran)} Correct --setup.")
        work.record(SetupRan(command=terms.setup))
    if terms.check and not any(one.command == terms.check for one in work.inquiry.checks):
        work.doing("Running the check")
        done = _repeat(work, work.runner.trusted(), terms.check)
        if work.runner.sandboxed:
            _compare_with_outside(work, terms.check, done)
        if (check := _check_ran(terms.check, OPERATOR, done)).void:
            fix = "Put it under `timeout`, or raise --timeout." if done[-1].timed_out else "Correct --check."
            raise CannotGoOn(f"The check says nothing: {check.void}{_ending(done[-1], status=False)} {fix}")
        work.record(check)
    if terms.guard and work.inquiry.guard is None and (work.inquiry.check or not terms.check):
        guard, ran = _run_guard(work, work.runner.trusted(), terms.guard, OPERATOR)
        if guard.void:
            raise CannotGoOn(f"The guard says nothing: {guard.void}{_ending(ran, status=False)} Correct --guard.")
        if ran.exit_code and work.runner.sandboxed:
            _check_grants(work, "guard", terms.guard, ran, work.runner.run_outside(guards.to_the_end(terms.guard)))
        work.record(guard)
    storage.forget_secrets(work.lab, work.thread, terms)


def run_proposed_check(work: Work) -> bool:
    """Where the operator gave no check, try the next that an agent proposed. Returns whether there was one to try.

    Once one has failed, only its rivals from the same round may take its place, and only while no patch passes it.
    """
    inquiry, proposals = work.inquiry, _proposals(work, "check")
    if check := inquiry.check:
        results = {one.result for one in inquiry.trials if one.basis == inquiry.basis}
        if inquiry.check_is_accepted or results != {"fails"}:
            return False
        first = next((stamp.round for command, stamp in proposals if command == check.command), 0)
        proposals = [(command, stamp) for command, stamp in proposals if stamp.round <= first]
    for command, stamp in proposals:
        if not any(one.command == command for one in inquiry.checks):
            work.doing(f"Running the check that {stamp.author} proposed")
            try:
                ran = _check_ran(
                    command, stamp.author, _repeat(work, work.runner.approved(stamp.author, [command]), command)
                )
            except NotApproved:
                ran = CheckRan(command=command, author=stamp.author, runs=0, failures=0, void="it was not approved")
            work.record(ran)
            return True
    return False


def run_proposed_guard(work: Work) -> None:
    """Where the operator gave no guard, run each that an agent proposed."""
    for command, stamp in _proposals(work, "guard"):
        if not any(one.command == command for one in work.inquiry.guards):
            try:
                ran = _run_guard(work, work.runner.approved(stamp.author, [command]), command, stamp.author)[0]
            except NotApproved:
                ran = GuardRan(
                    command=command, author=stamp.author, result=GuardResult(exit_code=126), void="it was not approved"
                )
            work.record(ran)


def _proposals(work: Work, field: str) -> list[tuple[str, Stamp]]:
    """Return each command that was ever proposed for a field, oldest first."""
    if getattr(work.inquiry.terms, field):
        return []
    history = work.standing.artifact.history
    return [(as_text(one.after), one.stamp) for one in history if (one.item, one.field) == ("RT", field) and one.after]


def _repeat(work: Work, runner: Runner, command: str) -> list[Ran]:
    """Run a check until it fails, or has passed for too long, or has been void too often."""
    done: list[Ran] = []
    since = time.monotonic()
    while True:
        done.append(ran := runner.run(command, warm=command == work.inquiry.terms.check))
        voids = sum(map(_is_void, done))
        if ran.timed_out or _fails(ran) or voids == len(done) == _MOST_VOID_RUNS:
            return done
        if voids < len(done) and not comparison.is_patient(len(done), since, work.inquiry.terms.repeat):
            return done
        if len(done) == 1 and not voids:
            work.doing("The check passed, so it is repeated in case the fault comes and goes")


def _check_ran(command: str, author: str, done: list[Ran]) -> CheckRan:
    last, counted = done[-1], [ran for ran in done if not _is_void(ran)]
    return CheckRan(
        command=command,
        author=author,
        runs=len(counted),
        failures=int(_fails(last)),
        void=void_reason(last.exit_code, last.timed_out) if last.timed_out or not counted else "",
        exit_code=last.exit_code,
        seconds=round(last.seconds, 3),
        output=shortened(output_of(last), _OUTPUT_CHARACTERS),
        written=last.written,
    )


def _compare_with_outside(work: Work, command: str, inside: list[Ran]) -> None:
    """Raise CannotGoOn if the sandbox, and not the problem, decides how the check ends."""
    work.doing("Running the check once outside the sandbox, to compare")
    runner, last = work.runner, inside[-1]
    outside = [runner.run_outside(command)]
    _check_grants(work, "check", command, last, outside[0])
    seen = {ran.exit_code for ran in inside}
    while seen.isdisjoint(ran.exit_code for ran in outside):
        if len(outside) == _OUTSIDE_RUNS:
            cause = f"The check ends with status {last.exit_code} in the sandbox and {outside[-1].exit_code} outside it"
            fix = "It may need the network, or a grant: --allow-path, --allow-port or --allow-env."
            raise CannotGoOn(f"{cause}{_ending(last, status=False)} {fix}")
        inside.append(runner.run(command))
        seen.add(inside[-1].exit_code)
        outside.append(runner.run_outside(command))
    # The run that failed stays last, since it is the one that is recorded.
    inside.sort(key=_fails)


def _check_grants(work: Work, what: str, command: str, inside: Ran, outside: Ran) -> None:
    runner = work.runner
    if missing := runs.missing_grant(
        inside, outside, env=runner.variables, grants=runner.grants, command=command, project=runner.project
    ):
        raise CannotGoOn(f"The {what} ends otherwise in the sandbox than outside it. {missing}")


def _run_guard(work: Work, runner: Runner, command: str, author: str) -> tuple[GuardRan, Ran]:
    work.doing("Running the guard")
    ran = runner.run(guards.to_the_end(command), warm=author == OPERATOR)
    result, void = guards.read(ran.exit_code, output_of(ran)), void_reason(ran.exit_code, ran.timed_out)
    return GuardRan(command=command, author=author, result=result, void=void), ran


def _is_void(ran: Ran) -> bool:
    return bool(void_reason(ran.exit_code, ran.timed_out))


def _fails(ran: Ran) -> bool:
    return ran.exit_code != 0 and not _is_void(ran)


def _ending(ran: Ran, *, status: bool = True) -> str:
    """Return the end of a sentence, with the last line that the run printed."""
    line = shortened(output_of(ran)).rpartition("\n")[2].strip()
    how = (" by running out of time" if ran.timed_out else f" with status {ran.exit_code}") if status else ""
    return f"{how} ({clip(line, 200)})." if line else f"{how}."
