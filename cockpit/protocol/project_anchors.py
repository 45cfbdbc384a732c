"""Citations of the project itself: lines of a file, as in `src/cache.py:12-20`, and commits."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

_LINES = re.compile(
    r"(?<![^\s(\[`'\",;])([^\s:()\[\]`'\",;]{1,300}+):L?(\d{1,9})(?:[-–]L?(\d{1,9})|:\d{1,9})?(?!\w|\.\d|/)"
)
_FILE_NAME = re.compile(r"/|\.[A-Za-z]\w*$")
_COMMIT = re.compile(r"(?<![\w#./:-])([Cc]ommit:? ?)?([0-9a-f]{7,40})(?![\w/-]|\.\d)")
_EXTERNAL = re.compile(r"\[external:[^\]]{1,500}\]", re.IGNORECASE)
_MOST_CHECKED = 20


class Place(NamedTuple):
    """Lines of the file `name`, or, with no lines, the commit `name`."""

    name: str
    lines: tuple[int, int] | None = None

    def __str__(self) -> str:
        if self.lines is None:
            return self.name
        first, last = self.lines
        return f"{self.name}:{first}" if first == last else f"{self.name}:{first}-{last}"


# It returns what is wrong with a place: "" if nothing is, and None if that can't be known.
CheckPlace = Callable[[Place], str | None]


def unchecked(_: Place) -> None:
    """Stand in for the check where the project is not at hand."""


def cited(text: str, check: CheckPlace) -> dict[str, str | None]:
    """Return each place that an anchor cites, with the check's answer.

    What may be no citation at all, such as `step:2` or a long number, counts only if the project has it.
    """
    name, _, rest = text.strip().rpartition(":")
    # Only the project can say that a space is part of a path.
    found = _LINES.fullmatch(f"file:{rest}") if " " in name and len(name) < 300 else None
    if found and check(whole := Place(name, _range(found))) == "":
        return {str(whole): ""}
    answers = ((place, certain, check(place)) for place, certain in islice(_places(text), _MOST_CHECKED))
    return {str(place): problem for place, certain, problem in answers if certain or problem == ""}


def _places(written: str) -> Iterator[tuple[Place, bool]]:
    """Yield what reads like a place, and whether it can be nothing else."""
    text = _EXTERNAL.sub("", written)
    for found in _LINES.finditer(text):
        yield Place(found[1], _range(found)), bool(_FILE_NAME.search(found[1]))
    for found in _COMMIT.finditer(text):
        stands_alone = found[2] == text.strip(" `") and not found[2].isdecimal()
        yield Place(found[2]), bool(found[1]) or stands_alone


def _range(found: re.Match[str]) -> tuple[int, int]:
    return int(found[2]), int(found[3] or found[2])
