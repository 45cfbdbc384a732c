"""What a command's result shows, where that is easy to misread."""

import re
from typing import NamedTuple

TESTS, BUILD, LINT = "tests", "build", "lint"
_STARTS = r"(?:^|[;&|(\n]|-l?c ['\"])\s*(?:\w+=\S* +|(?:time|env|npx|timeout +\S+|(?:uv|poetry) run|bundle exec) +)*"
_PROGRAM = _STARTS + r"(?:[\w./~-]*/)?(?:python[\d.]* +-m +)?(?:{})(?![\w.-])"
_CHECKS = {
    TESTS: r"pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|bats|(?:run_?)?tests?\.sh"
    r"|(?:cargo|go|mvn|gradlew?|dotnet|swift|mix|bun|deno|make|just) +test|(?:npm|pnpm|yarn) +(?:run +)?test",
    LINT: r"ruff|mypy|pyright|flake8|pylint|eslint|shellcheck|cargo +clippy|go +vet|(?:make|npm +run|yarn|pnpm) +lint",
    BUILD: r"tsc|gcc|g\+\+|clang|ninja|(?:cargo|go|gradlew?|dotnet|swift|docker|make|npm +run|yarn|pnpm) +build"
    r"|make(?= *(?:$|[;&|]|2>|-j|all\b))",
}
_FAILED = {
    TESTS: r"\b[1-9]\d* (?:failed|failing|failures?)\b|\b[1-9]\d* errors? in [\d.]+s|^FAILED\b|^(?:--- )?FAIL\b"
    r"|^not ok \d|test result: FAILED|\b(?:Failures|Errors|Failed): +[1-9]|^make.*\*\*\*.*Error",
    LINT: r"\bFound [1-9]\d* errors?|\([1-9]\d* errors?|^error\b|: error\b",
    BUILD: r"^error\b|: (?:fatal )?error\b|BUILD FAIL|^make.*\*\*\*.*Error|build failed",
}
_PASSED = {
    TESTS: r"\b[1-9]\d* (?:passed|passing)\b|^OK\b|^ok\s+\S+\s+(?:[\d.]+s|\(cached\))$|^PASS\b"
    r"|\b[1-9]\d* examples?, 0 fail",
    LINT: r"All checks passed|Success: no issues",
    BUILD: r"BUILD SUCCESS|^\s*Finished\b|[Bb]uilt in|Successfully built",
}
_NONE_RAN = (
    r"no tests ran|collected 0 items|^Ran 0 tests|No tests found|no tests to run|\b0 passing|\b0 passed"
    r"|^[= ]*\d+ (?:skipped|deselected)(?:, \d+ (?:skipped|deselected|warnings?))* in "
)
_CRASHED = (
    r"^Traceback \(most recent call last\)|Segmentation fault|^panic: |^\S*sh: .*(?:command )?not found$"
    r"|No module named"
)
_SHOWS_FILES = re.compile(r"\s*(?:cat|head|tail|less|sed|awk|grep|rg|git|journalctl)\b")
_CUT = r"\[?\.\.\. ?\[?\d+ (?:lines|characters|chars) truncated|…\d+ (?:tokens|chars) truncated…|Output too large"
# What Gemini CLI puts after a command's own output.
_WRAPPING = re.compile(r"^(?:</untrusted_context>|Process Group PGID: \d+|Exit Code: \d+)$", re.MULTILINE)
END = 20_000


class Reading(NamedTuple):
    """`check` is what the command tests, if anything. `outcome` is passed, failed, empty (no test ran) or unknown."""

    check: str
    outcome: str
    # The line that says so.
    summary: str
    # What the reader might miss.
    warnings: list[str]


def read(command: str, output: str, failed: bool | None, *, interrupted: bool = False) -> Reading:
    """`failed` is what the exit status says, if the CLI gives it. An honest failure needs no warning."""
    check = next((name for name, program in _CHECKS.items() if re.search(_PROGRAM.format(program), command)), "")
    end = _WRAPPING.sub("", output[-END:])
    bad = _last_line(_FAILED[check], end) if check else ""
    good = _last_line(_PASSED[check], end) if check else ""
    crash = "" if good or _SHOWS_FILES.match(command) else _last_line(_CRASHED, end)
    empty = _last_line(_NONE_RAN, end) if check == TESTS and not (good or bad) else ""
    warnings = []
    if interrupted:
        warnings.append("The command was stopped before its end, so its output is partial.")
    if (bad or crash) and failed is False:
        hidden = " A pipe or a later command hid the status." if re.search(r"[|;]", command) else ""
        warnings.append(f"The exit status is 0, but the output reports a failure: {bad or crash!r}.{hidden}")
    elif bad and failed is None and "|" in command:
        warnings.append(f"The output reports a failure, whatever status the pipe returned: {bad!r}.")
    if empty:
        warnings.append(f"No test ran, so this shows nothing about the code: {empty!r}.")
    if re.search(_CUT, end) and not _SHOWS_FILES.match(command):
        warnings.append("Part of this output was cut. Don't conclude that something is absent from it.")
    # In `pytest && git push`, the status may be the other command's.
    broken = bad or crash or interrupted or (failed and not good)
    alone = not re.search(r"[|;]", command)
    outcome = (
        "empty" if empty else "failed" if broken else "passed" if good or (failed is False and alone) else "unknown"
    )
    return Reading(check, outcome, bad or crash or empty or good or end.strip().rpartition("\n")[2][:160], warnings)


def _last_line(pattern: str, text: str) -> str:
    found = list(re.finditer(pattern, text, re.MULTILINE))
    if not found:
        return ""
    start = text.rfind("\n", 0, found[-1].start()) + 1
    return text[start : start + 400].partition("\n")[0].strip("= \r")[:160]
