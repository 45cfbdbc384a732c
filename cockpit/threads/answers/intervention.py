"""Tries one patch: with it the check must pass, without it the check must fail, and the guard must be no worse."""

import math
from dataclasses import dataclass
from typing import Any

from cockpit.sandbox.patches import Hunk, Patch
from cockpit.sandbox.runs import Ran
from cockpit.threads.answers import comparison, guards, shortcuts, trimming
from cockpit.threads.answers.comparison import Comparison, passes
from cockpit.threads.answers.events import GuardResult, Terms, Written
from cockpit.threads.answers.outputs import shortened
from cockpit.threads.answers.protection import Protection
from cockpit.threads.answers.runner import Runner, output_of

# A part of a patch is run until the unpatched check would have failed about this often.
_EXPECTED_FAILURES = 5
_GUARD_RETRIES = 2
_OUTPUT_CHARACTERS = 1200


@dataclass
class Intervention:
    """`baseline` is the guard's result on the project as it stands. An `admitted` patch is never held."""

    runner: Runner
    terms: Terms
    check: str
    guard: str = ""
    baseline: GuardResult | None = None
    admitted: bool = False

    def __post_init__(self) -> None:
        project, terms = self.runner.project, self.terms
        self._protection = Protection(project, filter(None, (self.check, self.guard)), terms.protect, terms.allow_edit)
        self._guard_results: dict[str, tuple[GuardResult, str]] = {}

    def run(self, offered: Patch, story: str) -> dict[str, Any]:
        """Return the fields of a PatchTried. `story` is the explanation that the patch is meant to bear out."""
        protected = [hunk for hunk in offered.hunks if not self.admitted and self._protection.covers(hunk)]
        patch = offered.only([hunk for hunk in offered.hunks if hunk not in protected])
        restored = _paths(protected)
        found = self._compare(patch) if patch else Comparison("fails", "it changes only protected files")
        if found.result == "fails" and protected and self._passes_every_run(offered, 2):
            reason = f"the check passes only if it may change {', '.join(restored)}, which the check or guard rests on"
            return self._fields(offered, found) | {"result": "held", "reason": reason, "held": restored}
        if found.result != "cures":
            return self._fields(patch, found) | {"restored": restored}
        kept, found = self._trim(patch, story, found)
        dropped = [hunk for hunk in patch.hunks if hunk not in kept.hunks]
        fields = self._fields(kept, found) | {"restored": restored, "dropped": list(map(_place, dropped))}
        return fields | self._qualify(kept, dropped, story, found)

    def _qualify(self, patch: Patch, dropped: list[Hunk], story: str, found: Comparison) -> dict[str, Any]:
        """Return what else decides about a patch that makes the check pass."""
        fields: dict[str, Any] = {"reason": "the check fails without it and passes with it"}
        if self.baseline:
            result, worse = self._run_guard(patch)
            fields["guard"] = f"{guards.describe(self.baseline)} without the patch; {guards.describe(result)} with it"
            fields["guard_counts"] = guards.can_tell(self.baseline)
            if worse:
                return fields | {
                    "result": "breaks_guard",
                    "reason": f"the check passes, but the guard is worse: {worse}",
                }
        if dropped and trimming.is_about(story, dropped) and not trimming.is_about(story, patch.hunks):
            needed = ", ".join(map(_place, patch.hunks))
            reason = f"the cure needs only its change at {needed}, which the explanation does not speak of"
            return fields | {"result": "other_cause", "reason": reason}
        if not self.admitted and (sign := self._shortcut(patch, found)):
            return fields | {"result": "held", "reason": f"the check passes, but it {sign.reason}", "held": sign.paths}
        remarks, changed = _output_remarks(found)
        remarks += ["The patch was held as a possible shortcut, and the operator admitted it."] if self.admitted else []
        return fields | {"remarks": remarks, "changes_output": changed}

    def _shortcut(self, patch: Patch, found: Comparison) -> shortcuts.Sign | None:
        named, failing, passing = self._protection.named, found.failing[-1], found.patched[-1]
        before, after = (guards.read(ran.exit_code, output_of(ran)) for ran in (failing, passing))
        if skipped := guards.how_skipped(before, after):
            return shortcuts.Sign(patch.files, skipped)
        texts = [(self.runner.project.read(path) or b"")[:100_000].decode(errors="replace") for path in named]
        examiner = "\n".join([self.check, *texts, output_of(failing)[-20_000:]])
        always_written = {path: kept for path, kept in failing.written.items() if _in_every(path, found.failing)}
        return shortcuts.in_text(patch.hunks, named, examiner) or shortcuts.in_output(
            patch.hunks, always_written, passing.written
        )

    def _trim(self, patch: Patch, story: str, whole: Comparison) -> tuple[Patch, Comparison]:
        """Return the part of a cure that it needs, and that part's own comparison."""
        rate = len(whole.failing) / len(whole.without)
        runs = 1 if rate == 1 else math.ceil(_EXPECTED_FAILURES / rate)
        compared = {patch.digest: whole}

        def quickly(hunks: list[Hunk]) -> bool:
            part = patch.only(hunks)
            ran = self.runner.run(self.check, patch=part)
            if not passes(ran) or _does_less(ran, whole) or not self._passes_every_run(part, runs - 1):
                return False
            return not self._run_guard(part)[1] or bool(self._run_guard(patch)[1])

        def surely(hunks: list[Hunk]) -> bool:
            part = patch.only(hunks)
            return quickly(hunks) and compared.setdefault(part.digest, self._compare(part)).result == "cures"

        kept = patch.only(trimming.trim(patch.hunks, story, quickly))
        if kept.digest not in compared:
            compared[kept.digest] = self._compare(kept)
        if compared[kept.digest].result != "cures":
            # A part passed by luck.
            kept = patch.only(trimming.trim(patch.hunks, story, surely))
        return kept, compared[kept.digest]

    def _compare(self, patch: Patch) -> Comparison:
        def run(with_patch: bool) -> Ran:
            return self.runner.run(self.check, patch=patch if with_patch else None)

        return comparison.compare(run, self.terms.repeat)

    def _passes_every_run(self, patch: Patch, runs: int) -> bool:
        return all(passes(self.runner.run(self.check, patch=patch)) for _ in range(runs))

    def _run_guard(self, patch: Patch) -> tuple[GuardResult, str]:
        """Return the guard's result with a patch, and how that is worse, if it is."""
        if self.baseline is None:
            return GuardResult(exit_code=0), ""
        if patch.digest not in self._guard_results:
            ran = self.runner.run(guards.to_the_end(self.guard), patch=patch)
            result = guards.read(ran.exit_code, output_of(ran))
            worse = "it ran out of time" if ran.timed_out else guards.how_worse(self.baseline, result)
            if worse and not ran.timed_out and self._is_flaky_like(result):
                worse = ""
            self._guard_results[patch.digest] = result, worse
        return self._guard_results[patch.digest]

    def _is_flaky_like(self, result: GuardResult) -> bool:
        """Return whether the same tests sometimes fail with no patch."""
        for _ in range(_GUARD_RETRIES if result.failed else 0):
            ran = self.runner.run(guards.to_the_end(self.guard))
            if not guards.how_worse(guards.read(ran.exit_code, output_of(ran)), result):
                return True
        return False

    def _fields(self, patch: Patch, found: Comparison) -> dict[str, Any]:
        return {
            "result": found.result,
            "reason": found.reason,
            "patch": patch.text,
            "patch_id": patch.digest,
            "without": comparison.arm(found.without),
            "patched": comparison.arm(found.patched),
            "output": shortened(output_of(found.patched[-1]), _OUTPUT_CHARACTERS) if found.patched else "",
            "sandboxed": self.runner.sandboxed,
        }


def _does_less(ran: Ran, whole: Comparison) -> bool:
    """Return whether a part of a patch leaves much less output than both the whole of it and no patch do."""
    full, before = whole.patched[-1], whole.failing[-1]
    for path, (size, _) in full.written.items():
        least = min(size, before.written.get(path, (size, ""))[0])
        if _in_every(path, whole.patched) and ran.written.get(path, (0, ""))[0] < 0.9 * least:
            return True
    return ran.stdout.count("\n") < min(full.stdout.count("\n"), before.stdout.count("\n")) // 2


def _output_remarks(found: Comparison) -> tuple[list[str], bool]:
    """Compare the files that the check writes in the two arms, where each arm writes them the same every time."""
    before, after = _steady(found.failing), _steady(found.patched)
    same = [path for path in before if after.get(path) == before[path]]
    remarks = [f"The check writes the same {', '.join(same[:5])} with and without the patch."] if same else []
    changed = [path for path in before if path in after and path not in same]
    for path in changed[:5]:
        sizes = f"{before[path][0]:,} bytes without it, {after[path][0]:,} with it"
        remarks.append(f"The patch changes what the check writes to {path} ({sizes}).")
    return remarks, bool(changed)


def _steady(runs: list[Ran]) -> Written:
    return {path: kept for path, kept in runs[0].written.items() if all(ran.written.get(path) == kept for ran in runs)}


def _in_every(path: str, runs: list[Ran]) -> bool:
    return all(path in ran.written for ran in runs)


def _paths(hunks: list[Hunk]) -> list[str]:
    return list(dict.fromkeys(hunk.path for hunk in hunks))


def _place(hunk: Hunk) -> str:
    return f"{hunk.path}:{max(1, hunk.line)}"
