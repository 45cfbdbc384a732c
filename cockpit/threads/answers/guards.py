"""Reads a guard's output test by test, and tells whether a patch has made it worse."""

import re

from cockpit.protocol.phrases import counted
from cockpit.threads.answers.events import GuardResult
from corpus.decoding import without_colours

# The lines that name one test, in the output of pytest, unittest, cargo, go, TAP, jest and node.
_FAILED = re.compile(
    r"^(?:FAILED|ERROR) (\S+::.+?|\S+\.py)(?: - .*)?$|^(\S+::.+?) (?:FAILED|ERROR)\b|^(?:FAIL|ERROR): (\w+ \(.+)$"
    r"|^test (.+) \.\.\. FAILED|^\s*--- FAIL: (\S+)|^\s*not ok \d+ -? ?(.+)$"
    r"|^\s*[✕✖×] (?!failing tests)(.+?)(?: \([\d.]+ ?m?s\))?$",
    re.MULTILINE,
)
_PASSED = re.compile(
    r"^PASSED (\S+::.+)$|^(\S+::.+?) PASSED\b|^(\w+ \(.+\)) \.\.\. ok$|^test (.+) \.\.\. ok$|^\s*--- PASS: (\S+)"
    r"|^\s*ok \d+ -? ?((?:(?!# (?:SKIP|TODO)).)+)$|^\s*[✓✔] (.+?)(?: \([\d.]+ ?m?s\))?$",
    re.MULTILINE,
)
_COUNTS = {
    "passed": re.compile(r"\b(\d+) pass(?:ed|ing)\b|^[#ℹ] pass (\d+)", re.MULTILINE),
    "failed": re.compile(r"\b(\d+) (?:fail(?:ed|ing)|errors?)\b|^[#ℹ] fail (\d+)", re.MULTILINE),
}
_UNITTEST = re.compile(r"^Ran (\d+) tests? in .*\s+^(?:OK|FAILED)(.*)", re.MULTILINE)
_MOST_NAMES = 20_000
# For each runner, the flags that end it at the first failure.
_FAIL_FAST = {
    "pytest": r" (?:-x|--exitfirst|--maxfail[= ]\d+)(?!\S)|(?<= -)x(?=[qvs]+(?!\S))|(?<= -[qvs])x(?=[qvs]*(?!\S))",
    "unittest": r" (?:-f|--failfast)(?!\S)|(?<= -)f(?=v(?!\S))|(?<= -v)f(?!\S)",
    "go test": r" --?failfast(?!\S)",
    "jest|vitest|mocha": r" --bail(?:[= ]\d+)?(?!\S)",
}
_STOPPED_EARLY = re.compile(
    r"stopping after \d+ failures|^error: test failed, to rerun(?![\s\S]*targets? failed)", re.MULTILINE
)


def to_the_end(command: str) -> str:
    """Return a guard that runs all its tests. One that ends at an old failure would hide what a patch breaks."""
    for runner, flags in _FAIL_FAST.items():
        for call in re.findall(rf"\b(?:{runner})\b[^;&|\n]*", command):
            command = command.replace(call, re.sub(flags, "", call))
    return re.sub(r"\bcargo test\b(?![^;&|\n]*--no-fail-fast)", "cargo test --no-fail-fast", command)


def read(exit_code: int, output: str) -> GuardResult:
    text = without_colours(output).replace("\r\n", "\n")
    failed, passed = _names(_FAILED, text), _names(_PASSED, text)
    counts: dict[str, int | None] = {}
    for name, pattern in _COUNTS.items():
        found = pattern.findall(text)
        counts[name] = sum(int(one or other) for one, other in found) if found else None
    if summaries := _UNITTEST.findall(text):
        notes = " ".join(note for _, note in summaries)
        counts["passed"] = sum(int(ran) for ran, _ in summaries) - sum(map(int, re.findall(r"=(\d+)", notes)))
        counts["failed"] = sum(map(int, re.findall(r"[(,] ?(?:failures|errors)=(\d+)", notes)))
    return GuardResult(
        exit_code=exit_code,
        failed=failed,
        passed=passed,
        passed_count=counts["passed"],
        failed_count=counts["failed"],
        stopped_early=bool(exit_code and _STOPPED_EARLY.search(text)),
    )


def can_tell(before: GuardResult) -> bool:
    """Return whether a worse result could be seen. A guard that fails, and names and counts nothing, hides one."""
    return before.exit_code == 0 or bool(not before.stopped_early and (before.passed or before.passed_count))


def how_worse(before: GuardResult, after: GuardResult) -> str:
    """Return how a result is worse than an earlier one, or nothing if it is not."""
    if broken := [name for name in after.failed if name not in before.failed]:
        return f"{_listed(broken)} now {'fails' if len(broken) == 1 else 'fail'}"
    if before.exit_code == 0 and after.exit_code != 0:
        return f"it passed, and now ends with status {after.exit_code}"
    if lost := sorted(set(before.passed) - set(after.passed)):
        return f"{_listed(lost)} no longer {'passes' if len(lost) == 1 else 'pass'}"
    if (after.passed_count or 0) < (before.passed_count or 0):
        return f"{counted(after.passed_count or 0, 'test')} passed, where {before.passed_count} did"
    if before.failed_count is not None and (after.failed_count or 0) > before.failed_count:
        return f"{counted(after.failed_count or 0, 'test')} failed, where {before.failed_count} did"
    return ""


def how_skipped(before: GuardResult, after: GuardResult) -> str:
    """For a check that is a test suite, return how its tests went missing in place of passing, or nothing."""
    is_suite = bool(before.failed) or before.passed_count is not None
    needed = (before.passed_count or 0) + (before.failed_count or 0)
    if is_suite and before.failed_count and (after.passed_count or 0) < needed:
        return "makes the check's failing tests skip or vanish, and not pass"
    return ""


def describe(result: GuardResult) -> str:
    """Return a result in a few words, such as `12 passed, 1 failed`."""
    passed, failed = result.passed_count or len(result.passed), result.failed_count or len(result.failed)
    if not (passed or failed):
        return "passes" if result.exit_code == 0 else f"fails with status {result.exit_code}"
    return f"{passed} passed" + (f", {failed} failed" if failed else "")


def _names(pattern: re.Pattern[str], text: str) -> list[str]:
    return sorted({"".join(groups).strip()[:200] for groups in pattern.findall(text)})[:_MOST_NAMES]


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
