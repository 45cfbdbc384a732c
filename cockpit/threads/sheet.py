"""An answer laid out for reading, once for both faces: the CLI prints it, and the TUI colours and links it."""

import textwrap
import unicodedata
from bisect import bisect_left
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

# Text, or text with the name of a theme's look.
Part = str | tuple[str, str]


class Row(NamedTuple):
    parts: tuple[Part, ...] = ()
    # None keeps it to one line; a number wraps it, with that indent.
    wrap: int | None = None
    # Where it leads: an item, or else another view with its argument.
    item: str = ""
    view: tuple[str, str] | None = None

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part[0] for part in self.parts).replace("\n", " ")


@dataclass(frozen=True)
class Sheet:
    title: str
    rows: list[Row]

    def text(self, width: int) -> str:
        lines = (
            row.text.rstrip()
            if row.wrap is None
            else textwrap.fill(row.text, width, subsequent_indent=" " * row.wrap, break_on_hyphens=False)
            for row in self.rows
        )
        return "\n".join([self.title, "", *lines])


BLANK = Row()


def row(*parts: Part, wrap: int | None = None, item: str = "", view: tuple[str, str] | None = None) -> Row:
    return Row(parts, wrap, item, view)


def heading(text: str) -> list[Row]:
    return [BLANK, row((text, "bold"))]


def note(text: str, look: str = "muted") -> Row:
    return row((text, look), wrap=0)


def bar(share: float, width: int, look: str = "accent") -> tuple[Part, Part]:
    """Only nothing looks empty, and only everything looks full. Full blocks would merge with the bar above."""
    filled = min(width - (share < 1), max(share > 0, round(share * width)))
    return ("▆" * filled, look), ("·" * (width - filled), "muted")


def cut(text: str, width: int) -> str:
    """Padded or shortened to a width in a terminal's cells."""
    ends = list(accumulate(map(_cells, text), initial=0))
    if ends[-1] <= width:
        return text + " " * (width - ends[-1])
    kept = bisect_left(ends, width) - 1
    return text[:kept] + "…".ljust(width - ends[kept])


def _cells(character: str) -> int:
    """Rich measures text too, but no command should wait for its import."""
    return 0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")


def percent(share: float) -> str:
    """Never rounded to a certainty."""
    return "<1%" if share < 0.005 else ">99%" if share >= 0.995 else f"{share:.0%}"
