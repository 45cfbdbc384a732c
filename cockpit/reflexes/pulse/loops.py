"""Repeated commands, repeated failures and rounds without progress. All of it is counting."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

WINDOW = 20
FAILURES = "failures"
# Times, durations and addresses differ between two runs that are otherwise the same.
_NOISE = re.compile(
    r"\d+:\d\d(?::\d\d)?(?:[.,]\d+)?|\d+(?:\.\d+)? ?(?:[mµn]?s|sec\w*)\b|0x[0-9a-f]+|PGID: \d+|/tmp/\S+"
)
_WAITS = re.compile(r"\b(?:sleep|wait|watch)\b|fetch_inbox|get_status|(?i:bash|task)_?(?i:output)|write_stdin")


class Step(NamedTuple):
    """One tool call. `action` and `result` are fingerprints."""

    label: str
    action: str
    result: str
    failed: bool
    # It changed a file, so what follows is a new attempt.
    wrote: bool = False


class Loop(NamedTuple):
    """`key` is the same for as long as it is the same loop."""

    key: str
    reason: str
    advice: str


def fingerprint(text: str, *, exact: bool = False) -> str:
    plain = text if exact else " ".join(_NOISE.sub("", text).split())
    return hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:12]


def in_steps(steps: Sequence[Step], repeats: int) -> Loop | None:
    """The loop that the last step is part of."""
    last, recent = steps[-1], steps[-WINDOW:]
    if _WAITS.search(last.label):
        return None
    if last.failed:
        same = _since(recent, [one.action == last.action and not one.failed for one in recent])
        count = sum(one.failed and (one.action, one.result) == (last.action, last.result) for one in same)
        if count >= repeats:
            advice = "Read the error again, and test your idea of its cause before another try."
            return Loop(f"failure {last.action}", f"`{last.label}` has failed the same way {count} times", advice)
        if (count := len(_since(recent, [not one.failed for one in recent]))) >= 2 * repeats:
            return Loop(FAILURES, f"{count} tool calls in a row have failed", "Find what they have in common.")
        return None
    # The same write made again and again is a loop too, so only a different one starts afresh.
    same = _since(recent, [one.wrote and one.action != last.action for one in recent])
    if (count := sum((one.action, one.result) == (last.action, last.result) for one in same)) >= repeats:
        reason = f"`{last.label}` has run {count} times with the same result"
        return Loop(f"repeat {last.action}", reason, "Use what it told you, or try something else.")
    return None


def in_rounds(moved: Sequence[bool], rounds: int) -> Loop | None:
    """`moved` says of each finished round whether it changed the artifact."""
    count = next((number for number, one in enumerate(reversed(moved)) if one), len(moved))
    if count < rounds:
        return None
    advice = "Name a test that would kill a live hypothesis, or say that the question is settled."
    reason = "the last round" if count == 1 else f"the last {count} rounds"
    return Loop(f"rounds {len(moved) - count}", f"{reason} changed nothing in the artifact", advice)


def _since(steps: Sequence[Step], resets: Sequence[bool]) -> Sequence[Step]:
    return steps[max((number + 1 for number, one in enumerate(resets) if one), default=0) :]
