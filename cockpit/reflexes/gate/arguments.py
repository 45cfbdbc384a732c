"""A command's flags and operands, and the table of what programs do with them."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from cockpit.reflexes.gate.case import Unclear


@dataclass
class Arguments:
    flags: list[tuple[str, str | None]] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)

    def has(self, names: str) -> bool:
        return any(is_among(flag, names) for flag, _ in self.flags)

    def values(self, names: str) -> list[str]:
        return [value for flag, value in self.flags if flag in names.split() and value is not None]


@cache
def table() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("readers.toml").read_text(encoding="utf-8"))


def is_among(flag: str, names: str) -> bool:
    """A long flag may be cut short, as in `--outp`."""
    return any(name == flag or (flag.startswith("--") and name.startswith(flag)) for name in names.split())


def split(given: list[str], valued: str) -> Arguments:
    found, rest, takes = Arguments(), iter(given), valued.split()
    for word in rest:
        if word == "--":
            found.operands += rest
        elif word.startswith("--"):
            flag, equals, value = word.partition("=")
            if flag not in takes and is_among(flag, valued):
                raise Unclear(f"{flag} may be short for another flag")
            found.flags.append((flag, value if equals else next(rest, "") if flag in takes else None))
        elif word.startswith("-") and word != "-":
            for place, letter in enumerate(word[1:], 2):
                if f"-{letter}" in takes:
                    found.flags.append((f"-{letter}", word[place:] or next(rest, "")))
                    break
                found.flags.append((f"-{letter}", None))
        else:
            found.operands.append(word)
    return found
