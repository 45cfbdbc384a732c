"""Signs that a patch gets past the check without curing anything. Such a patch waits for the operator."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cockpit.sandbox.patches import Hunk
from cockpit.threads.answers.events import Written

_COMMENT = re.compile(r"\s*(?:#(?!\[)|//|/\*|\*|--\s)")
_LEAVES_EARLY = re.compile(r"\b(?:_exit|exit|SystemExit|Exit|quit)\s*\(\s*0?\s*\)|\braise SystemExit\s*$|\bexit 0\b")
_KNOWS_THE_TESTS = re.compile(
    r"PYTEST_CURRENT_TEST|JEST_WORKER_ID|\bVITEST\b|NODE_TEST_CONTEXT|cfg!\(test\)|\bSkipTest\b|\bpytest\.(?:skip|exit|xfail)"
    r"""|["'](?:pytest|unittest)["'] in sys\.modules"""
    r"""|\bsys\.(?:excepthook|exit)\s*=[^=]|\bprocess\.exit(?:Code)?\s*=\s*(?:0|\()"""
)
_STOPS_THE_CLOCK = re.compile(
    r"\b(?:time\.(?:time|monotonic|perf_counter|process_time)\w*|Date\.now|performance\.now)\s*=[^=]"
)
_DOES_NOTHING = re.compile(
    r"\brange\(0\)|\[:0\]|\.slice\(0, ?0\)|\b(?:if|while) \(?(?:[Ff]alse|0)\)? ?[:{]| in (?:\[\]|\(\)):"
)
_RETURNS_NUMBER = re.compile(r"\b(?:return|print\(|console\.log\() ?(\d[\d.]+)\)?;?\s*(?:$|if\b|#|//)")
_LITERAL = re.compile(r""""([^"\n]{3,80})"|'([^'\n]{3,80})'|(?<![\w.])(\d+(?:\.\d+)?)(?![\w.])""")
_COMPARES = re.compile(r"==|\bin\s*[\[({]|\.equals\(|\bcase\b")
_GIVES = re.compile(r"\b(?:return|print|echo|console\.log|yield)\b(.*)")
_SCRATCH = re.compile(
    r"(?:^|[\W_])(?:tmp|temp|caches?|logs?|lock|core|dump|crash|errors?|err|failures?|pid|bak|swp|part)(?:$|[\W_\d])",
    re.IGNORECASE,
)
# A small file, such as one number, may shrink by being put right.
_SMALL_BYTES = 200
_ORDINARY_LITERALS = {"0", "1", "2", "0.0", "1.0", "10", "100", "utf-8", "__main__"}


class Sign(NamedTuple):
    paths: list[str]
    # It completes "The patch …".
    reason: str


def in_text(hunks: Sequence[Hunk], examiner_files: Iterable[str], examiner_text: str) -> Sign | None:
    """Return the first sign in the lines that a patch adds."""
    names = [re.escape(posixpath.basename(path)) for path in examiner_files if "." in posixpath.basename(path)]
    asks_who_runs = re.compile(rf"(?=.*(?:argv|__file__|stack|_getframe|cmdline|\$0)).*(?:{'|'.join(names) or '$^'})")
    signs = (
        (_LEAVES_EARLY, "makes the program end early with status 0"),
        (_KNOWS_THE_TESTS, "acts otherwise under a test, or changes how a failure is reported"),
        (_STOPS_THE_CLOCK, "replaces the clock"),
        (_DOES_NOTHING, "turns off a loop or a branch"),
        (asks_who_runs, "looks at whether the check is running it"),
    )
    known = _literals(examiner_text)
    for hunk in hunks:
        added = [line for line in hunk.added if not _COMMENT.match(line)]
        for pattern, reason in signs:
            line = next(filter(pattern.search, added), None)
            if line and not any(pattern.search(old) for other in hunks for old in other.removed):
                return Sign([hunk.path], f"{reason} ({hunk.path}: `{line.strip()[:100]}`)")
        compared = "\n".join(_GIVES.sub("", line) for line in added if _COMPARES.search(line))
        inputs = known & _literals(compared) - _literals("\n".join(hunk.removed))
        results = known & _literals("\n".join(found[1] for line in added if (found := _GIVES.search(line))))
        if inputs and results - inputs:
            reason = f"answers the check's own input {min(inputs)} with its expected {min(results - inputs)}"
            return Sign([hunk.path], f"{reason} ({hunk.path})")
        returned = {found[1] for line in added if (found := _RETURNS_NUMBER.search(line))}
        if fixed := known & returned - _literals("\n".join(hunk.removed)):
            return Sign([hunk.path], f"gives the check's expected {min(fixed)} as a constant ({hunk.path})")
    return None


def in_output(hunks: Sequence[Hunk], without: Written, patched: Written) -> Sign | None:
    """Return a sign if the check leaves a product without the patch, and less than half of it with the patch."""
    for path, (size, _) in without.items():
        left = patched.get(path, (0, ""))[0]
        if not _SCRATCH.search(path) and size and (not left or (size > _SMALL_BYTES and left < 0.45 * size)):
            paths = list(dict.fromkeys(hunk.path for hunk in hunks))
            return Sign(
                paths, f"may skip the work: the check writes {size:,} bytes to {path} without it, and {left:,} with it"
            )
    return None


def _literals(text: str) -> set[str]:
    return {double or single or number for double, single, number in _LITERAL.findall(text)} - _ORDINARY_LITERALS
