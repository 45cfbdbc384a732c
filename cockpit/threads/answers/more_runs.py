"""Runs the check again on a cure while its challenger is at work, since a patch may only make a fault rarer."""

from cockpit.sandbox.runs import Ran
from cockpit.threads.answers import comparison
from cockpit.threads.answers.events import Arm, PatchTried
from cockpit.threads.answers.verdicts import void_reason
from cockpit.threads.answers.work import Work

# A patch that leaves one failure in ten gets through this many runs once in 24 times.
RUNS = 30
_LONGEST_SECONDS = 5


class MoreRuns:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._runs: list[Ran] = []
        stage, cures = work.inquiry.stages[-1].opened, work.standing.cures()
        cure = next((cure for item, cure in cures if item.id == stage.hypothesis), None)
        self._cure = cure if cure and self._can_share_the_machine(cure) else None

    def run_one(self) -> bool:
        """Run the check once more, and return whether that was still wanted."""
        cure, check, runner = self._cure, self._work.inquiry.check, self._work.runner
        if cure is None or check is None or cure.patched.runs + len(self._runs) >= RUNS:
            return False
        ran = runner.run(check.command, patch=runner.project.read_patch(cure.patch))
        if not (void := void_reason(ran.exit_code, ran.timed_out)):
            self._runs.append(ran)
        if void or not comparison.passes(ran) or cure.patched.runs + len(self._runs) >= RUNS:
            self.record()
        return True

    def record(self) -> None:
        """Put the cure's trial on record again with these runs, and make no more."""
        cure, self._cure = self._cure, None
        if cure is None or not self._runs:
            return
        last, runs = self._runs[-1], cure.patched.runs + len(self._runs)
        patched = Arm(runs=runs, failures=int(not comparison.passes(last)), seconds=cure.patched.seconds)
        failed = {"result": "fails", "reason": comparison.still_fails(last, "", runs)} if patched.failures else {}
        self._work.record(cure.model_copy(update={"patched": patched, **failed}))

    def _can_share_the_machine(self, cure: PatchTried) -> bool:
        """Return whether the challenger's own runs can't make the check fail, through their load or a shared grant."""
        terms = self._work.inquiry.terms
        may_be_timed = cure.without.seconds > 1.5 * cure.patched.seconds + 0.05
        is_alone = cure.sandboxed and not (terms.allow_ports or any(one.endswith(":rw") for one in terms.allow_paths))
        return is_alone and not may_be_timed and cure.patched.seconds < _LONGEST_SECONDS
