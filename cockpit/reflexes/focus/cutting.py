"""Chooses the lines of a long output that are worth an agent's attention, and marks the rest as gaps."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from cockpit.instruments.words import stems

_ALARM = re.compile(
    r"(?i:\b(?:errors?|fail(?:ed|ures?|s|ing)?|fatal|panic(?:ked)?|traceback|denied|segmentation fault|timed out"
    r"|not ok|aborted)\b)|\w(?:Error|Exception)\b|^E {2,}"
)
_ALL_CLEAR = re.compile(r"(?i)\b(?:0|no) (?:errors?|fail\w*)|\b(?:errors?|fail\w*)[=:] ?0\b|\bPASSED\b|\.\.\. ok$")
_WARNING = re.compile(r"(?i)warn|deprecat")
_NUMBERS = re.compile(r"0x[0-9a-f]+|[0-9a-f]{7,}|\d+")
_HEAD, _TAIL, _BEFORE, _AFTER, _TRACE = 5, 12, 2, 4, 40
# A line longer than this is shown in part.
_WIDE = 1000
_GAP_CHARACTERS = 40


@dataclass(frozen=True)
class Cut:
    """`ranges` are the lines kept: first and last, from 1."""

    lines: list[str]
    ranges: list[tuple[int, int]]

    @property
    def kept(self) -> int:
        return sum(last - first + 1 for first, last in self.ranges)

    def view(self) -> str:
        shown, next_line = [], 1
        for first, last in [*self.ranges, (len(self.lines) + 1, 0)]:
            if first > next_line:
                shown.append(f"[… lines {next_line}-{first - 1} left out …]")
            shown += [_narrowed(self.lines[number - 1], number) for number in range(first, last + 1)]
            next_line = last + 1
        return "\n".join(shown)


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n")


def cut(text: str, task: str, budget: int) -> Cut:
    """To about `budget` characters. `task` is whatever says what the reader is after."""
    lines, kept, room = lines_of(text), set[int](), budget

    def keep(first: int, last: int) -> bool:
        nonlocal room
        new = [one for one in range(max(first, 0), min(last + 1, len(lines))) if one not in kept]
        cost = sum(min(len(lines[one]), _WIDE + 2 * _GAP_CHARACTERS) + 1 for one in new)
        cost += _GAP_CHARACTERS * (bool(new) and not (new[0] - 1 in kept or new[-1] + 1 in kept))
        if fits := cost <= room:
            room -= cost
            kept.update(new)
        return fits

    # The two ends say what ran and how it came out, but must leave room for what lies between.
    ends = [len(lines) - 1, 0, *range(len(lines) - 2, len(lines) - _TAIL - 1, -1), *range(1, _HEAD)]
    for number in ends:
        if room > budget * 0.7:
            keep(number, number)
    for number in _by_interest(lines, task):
        if room < _GAP_CHARACTERS:
            break
        if not keep(number - _BEFORE, _block_end(lines, number)):
            keep(number, number)
    return Cut(lines, _ranges(sorted(kept)))


def _by_interest(lines: list[str], task: str) -> list[int]:
    """Best first. Of lines that differ only in their numbers, the first and the last stand for all."""
    alike: dict[str, list[int]] = {}
    for number, line in enumerate(lines):
        alike.setdefault(_NUMBERS.sub("0", line[:200]), []).append(number)
    relevance = _relevance([lines[numbers[0]] for numbers in alike.values()], task)
    named = set(re.findall(r"\b(?=[\w.-]*\d)\w[\w.-]{2,}\w", task))
    scores: dict[int, float] = {}
    for numbers in alike.values():
        line = lines[numbers[0]]
        alarm = 6 if _ALARM.search(line[:_WIDE]) and not _ALL_CLEAR.search(line[:_WIDE]) else 0
        # Among lines that are mostly alike, one that is like no other is news.
        odd = len(numbers) == 1 and len(alike) * 10 < len(lines)
        if score := (alarm or 1.5 * bool(_WARNING.search(line[:_WIDE]))) + relevance(line) + odd:
            scores |= {numbers[-1]: score / 2, numbers[0]: score}
    for name in sorted(named)[:20]:
        if len(holders := [number for number, line in enumerate(lines) if name in line]) <= 10:
            scores |= {number: scores.get(number, 0) + 5 for number in holders}
    return sorted(scores, key=lambda number: (-scores[number], number))


def _relevance(lines: list[str], task: str) -> Callable[[str], float]:
    """A word of the task counts for more the fewer lines hold it."""
    wanted = {stem for stem in stems(task) if len(stem) > 2}
    if not wanted:
        return lambda line: 0
    shared = {line: stems(line[:_WIDE]) & wanted for line in lines}
    counts = Counter(stem for found in shared.values() for stem in found)
    rare = {stem: count for stem, count in counts.items() if count <= max(3, len(lines) // 10)}
    return lambda line: min(5, sum(3 / (1 + math.log(rare[stem])) for stem in shared[line] if stem in rare))


def _block_end(lines: list[str], number: int) -> int:
    """A stack trace is kept with the line that starts it and the line that ends it."""
    end = number + 1
    while end < min(len(lines), number + _TRACE) and lines[end][:1] in (" ", "\t"):
        end += 1
    return max(end, number + _AFTER)


def _ranges(numbers: list[int]) -> list[tuple[int, int]]:
    ranges: list[tuple[int, int]] = []
    for number in numbers:
        first = ranges.pop()[0] if ranges and ranges[-1][1] == number else number + 1
        ranges.append((first, number + 1))
    return ranges


def _narrowed(line: str, number: int) -> str:
    if len(line) <= _WIDE + 2 * _GAP_CHARACTERS:
        return line
    return f"{line[: _WIDE // 2]}[… {len(line) - _WIDE} characters of line {number} left out …]{line[-_WIDE // 2 :]}"
