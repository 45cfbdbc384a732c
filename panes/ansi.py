"""Splits a captured line into runs of styled text. Only colours and attributes get through.

Rich has a decoder, but the supervisor reads screens too, and does without the UI's libraries.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

# A palette index, an RGB triple, or the terminal's default.
Colour = int | tuple[int, int, int] | None

_ESCAPE = re.compile(
    r"\x1b\[(?P<sgr>[0-9;:]*+)m"
    r"|\x1b\[[0-?]*+[ -/]*+[@-~]?"
    r"|\x1b[\]PX^_][^\x07\x1b]*+(?:\x07|\x1b\\)?"
    r"|\x1b[ -/]*+[0-~]?"
    r"|[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
)
_SETS = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 21: "underline", 7: "reverse", 8: "conceal", 9: "strike"}
_CLEARS = {22: {"bold", "dim"}, 23: {"italic"}, 24: {"underline"}, 27: {"reverse"}, 28: {"conceal"}, 29: {"strike"}}


class Pen(NamedTuple):
    colour: Colour = None
    background: Colour = None
    attributes: frozenset[str] = frozenset()


class Run(NamedTuple):
    text: str
    pen: Pen


Row = tuple[Run, ...]
_PLAIN = Pen()


def parse(capture: str) -> list[Row]:
    """tmux lets a style run on from one line into the next, so lines are read in order."""
    rows, pen = [], _PLAIN
    for line in capture.split("\n"):
        row, pen = _parse_line(line, pen)
        rows.append(row)
    return rows


@lru_cache(maxsize=1024)
def _parse_line(line: str, pen: Pen) -> tuple[Row, Pen]:
    runs, start = [], 0
    for escape in _ESCAPE.finditer(line):
        if escape.start() > start:
            runs.append(Run(line[start : escape.start()], pen))
        if escape["sgr"] is not None:
            pen = _restyled(pen, escape["sgr"])
        start = escape.end()
    if start < len(line):
        runs.append(Run(line[start:], pen))
    return tuple(_without_tabs(runs) if "\t" in line else runs), pen


def _without_tabs(runs: list[Run]) -> list[Run]:
    """From 3.6, tmux captures a tab as a tab."""
    expanded, column = [], 0
    for text, pen in runs:
        pieces = text.split("\t")
        for place, piece in enumerate(pieces):
            column += sum(map(_cells, piece))
            gap = 8 - column % 8 if place < len(pieces) - 1 else 0
            pieces[place], column = piece + " " * gap, column + gap
        expanded.append(Run("".join(pieces), pen))
    return expanded


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


@lru_cache(maxsize=1024)
def _restyled(pen: Pen, parameters: str) -> Pen:
    colour, background, attributes = pen
    codes = iter(parameters.split(";"))
    for part in codes:
        code, *details = (_number(piece) for piece in part.split(":"))
        if code in (38, 48, 58):
            if not details:
                details = [_number(next(codes, ""))]
                details += [_number(next(codes, "")) for _ in range(3 if details[0] == 2 else 1)]
            chosen = (details[-3], details[-2], details[-1]) if details[0] == 2 and len(details) > 3 else details[-1]
            colour, background = (chosen if code == 38 else colour), (chosen if code == 48 else background)
        elif code == 0:
            colour, background, attributes = _PLAIN
        elif code in _CLEARS or (code == 4 and details == [0]):
            attributes -= _CLEARS.get(code, {"underline"})
        elif code in _SETS:
            attributes |= {_SETS[code]}
        elif code // 10 in (3, 9):
            colour = _named_colour(code)
        elif code // 10 in (4, 10):
            background = _named_colour(code)
    return Pen(colour, background, attributes)


def _named_colour(code: int) -> int | None:
    return None if code % 10 > 7 else code % 10 + (8 if code >= 90 else 0)


def _number(digits: str) -> int:
    return min(int(digits[:4]), 255) if digits[:4].isdecimal() else 0
