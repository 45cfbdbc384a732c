"""Runs the check with and without a patch, in turn, until luck can't explain the difference.

No check is taken to be steady, since one failure and one pass are just what a flaky check gives.
If the patch does nothing and the check fails with probability p, then
  - the first 4 pairs all go "fails without, passes with" with probability (p(1-p))^4, and
  - the first 7 failures all fall on the unpatched side with probability ((1-p)/(2-p))^7.
Either ends the comparison, and for every p the two add up to less than 1 in 100.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from typing import Literal

from cockpit.sandbox.runs import Ran
from cockpit.threads.answers.events import Arm
from cockpit.threads.answers.verdicts import void_reason

STRAIGHT_PAIRS, FAILURES = 4, 7
# How long a check that passes is repeated, unless the operator gives a number of runs.
PATIENCE_SECONDS = 60
_MOST_VOID_RUNS = 3


@dataclass
class Comparison:
    result: Literal["cures", "fails", "inconclusive"] = "inconclusive"
    reason: str = ""
    without: list[Ran] = field(default_factory=list)
    patched: list[Ran] = field(default_factory=list)

    @property
    def failing(self) -> list[Ran]:
        """Return the unpatched runs that failed."""
        return [ran for ran in self.without if ran.exit_code]


def arm(runs: list[Ran]) -> Arm:
    seconds = round(median(ran.seconds for ran in runs), 3) if runs else 0
    return Arm(runs=len(runs), failures=sum(not passes(ran) for ran in runs), seconds=seconds)


def passes(ran: Ran) -> bool:
    return ran.exit_code == 0 and not ran.timed_out


def is_patient(passes_in_a_row: int, since: float, repeat: int | None) -> bool:
    """Return whether a check that keeps passing should be run again."""
    return passes_in_a_row < repeat if repeat else time.monotonic() - since < PATIENCE_SECONDS


def compare(run: Callable[[bool], Ran], repeat: int | None) -> Comparison:
    """Compare the two arms. `run` runs the check, with the patch if it is given true."""
    found, voids, streak, since = Comparison(), 0, 0, time.monotonic()
    while True:
        # Each arm goes first in turn, so that a drift in the machine's speed favours neither.
        for with_patch in (True, False) if len(found.patched) % 2 == 0 else (False, True):
            ran = run(with_patch)
            while (void := void_reason(ran.exit_code, ran.timed_out)) and not ran.timed_out and voids < _MOST_VOID_RUNS:
                voids, ran = voids + 1, run(with_patch)
            (found.patched if with_patch else found.without).append(ran)
            if with_patch and not passes(ran):
                found.result, found.reason = "fails", still_fails(ran, void, len(found.patched))
                return found
            if void:
                found.reason = f"the check was void without the patch: {void}"
                return found
        pairs, failures = len(found.without), len(found.failing)
        if failures >= FAILURES or failures == pairs == STRAIGHT_PAIRS:
            return _with_more_runs(found, run, repeat or 0)
        streak, since = (0, time.monotonic()) if found.without[-1].exit_code else (streak + 1, since)
        usual_gap = (pairs - streak) / failures if failures else 1
        if streak >= 10 * usual_gap and not is_patient(streak, since, repeat):
            found.reason = (
                f"without the patch the check failed in only {failures} of {pairs} runs, so luck could explain it"
            )
            return found


def _with_more_runs(found: Comparison, run: Callable[[bool], Ran], wanted: int) -> Comparison:
    """Go on with the patch until it has the runs that the operator asked for, since a cure may be only partial."""
    while len(found.patched) < wanted:
        found.patched.append(ran := run(True))
        if not passes(ran):
            void = void_reason(ran.exit_code, ran.timed_out)
            found.result, found.reason = "fails", still_fails(ran, void, len(found.patched))
            return found
    found.result = "cures"
    return found


def still_fails(ran: Ran, void: str, runs: int) -> str:
    if void:
        return f"the check does not pass with it: {void}"
    return f"the check still fails with it (exit {ran.exit_code}{f', in run {runs}' if runs > 1 else ''})"
