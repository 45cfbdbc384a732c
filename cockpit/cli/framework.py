"""How a command is declared, what it is called with, and what it answers.

These are not dataclasses: importing that module would be a fifth of the time of a `session status`.
"""

import argparse
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from cockpit.controls import CONTROL
from cockpit.errors import CockpitError, Refused
from cockpit.lab.names import OPERATOR, check_name, split_names
from cockpit.protocol.phrases import clip

if TYPE_CHECKING:
    from cockpit.lab.lab import Lab
    from cockpit.threads.state import ThreadState


T = TypeVar("T")
_UNITS = {"m": 60, "min": 60, "h": 3600, "d": 86_400}


class Answer:
    """`data` is printed with --json, and `text` without."""

    def __init__(self, data: Any, text: str, status: int = 0) -> None:
        self.data, self.text, self.status = data, text, status


class Call:
    """`rest` is what followed `--`, for a command that runs another."""

    def __init__(self, args: argparse.Namespace, rest: list[str]) -> None:
        self.args, self.rest = args, rest

    @cached_property
    def lab(self) -> "Lab":
        from cockpit.lab.lab import Lab

        return Lab.find(self.args.lab)

    @cached_property
    def thread(self) -> str:
        """Waiting mail is taken in first, so that an answer is current with no supervisor running."""
        from cockpit.threads.directory import choose

        self.take_in()
        return choose(self.lab, self.args.thread_id)

    @property
    def named_thread(self) -> str | None:
        """For a command that covers the whole lab unless it is given a thread."""
        return self.thread if self.args.thread_id else None

    @property
    def state(self) -> "ThreadState":
        """For commands that show what agents have written."""
        from cockpit.threads import directory, rounds

        rounds.check_may_look(self.lab, self.thread, self.caller)
        return directory.state_of(self.lab, self.thread)

    @property
    def caller(self) -> str:
        """The agent whose pane this is run in, else the operator."""
        return check_name(os.environ.get("COCKPIT_AGENT") or OPERATOR, "an agent")

    @property
    def actor(self) -> str:
        """A command that takes --sender also takes AGENT_NAME, outside an agent's pane."""
        by_variable = hasattr(self.args, "sender") and self.caller == OPERATOR and os.environ.get("AGENT_NAME")
        return check_name(getattr(self.args, "sender", None) or by_variable or self.caller, "a sender")

    def thread_or_new(self, *, always: bool = False) -> str:
        """For a command that may come before `session start`. Where threads exist, an unknown id is a likely typo."""
        from cockpit.threads.directory import Directory
        from cockpit.threads.opening import open_if_new

        self.take_in()
        named = self.args.thread_id
        may_open = always or not self.lab.ledger.fold(Directory).threads
        if named and may_open and open_if_new(self.lab, named, self.actor):
            warn(f"{named} is a new thread. `cockpit session start --thread-id {named}` gives it its question.")
        return self.thread

    def take_in(self) -> None:
        from cockpit.threads.intake import take_in

        if not os.access(self.lab.folder, os.W_OK):
            return
        try:
            for refusal in take_in(self.lab).refused:
                warn(refusal)
        except Refused as error:
            if error.code != "NO_KEY":
                raise
            warn(f"Waiting mail was left where it is. {error}")


Handler = Callable[[Call], Answer | int]
Argument = tuple[tuple[str, ...], dict[str, Any]]


class Command(NamedTuple):
    summary: str
    arguments: Sequence[Argument]
    handler: Handler
    # The name, in help, of what may follow `--`.
    rest: str = ""


# By their words, such as ("session", "start").
REGISTRY: dict[tuple[str, ...], Command] = {}


def command(words: str, summary: str, *arguments: Argument, rest: str = "") -> Callable[[Handler], Handler]:
    """A handler returns an Answer, or an exit status if it has done its own printing."""

    def register(handler: Handler) -> Handler:
        REGISTRY[tuple(words.split())] = Command(summary, arguments, handler, rest)
        return handler

    return register


def arg(names: str, about: str, **options: Any) -> Argument:
    if options.get("required") and "type" not in options:
        options["type"] = some_text
    return tuple(names.split()), {"help": about, **options}


def flag(names: str, about: str) -> Argument:
    return arg(names, about, action="store_true")


def some_text(written: str) -> str:
    if not written.strip():
        raise argparse.ArgumentTypeError("it is empty; give it some text")
    return written


def seconds(written: str) -> float:
    found = re.fullmatch(r"(\d*\.?\d+) ?(s|m|min|h|d|)", written.strip().lower())
    if not found or not math.isfinite(value := float(found[1]) * _UNITS.get(found[2], 1)):
        raise argparse.ArgumentTypeError(f"{written!r} is not a length of time such as 30, 90s, 5m, 2h or 7d")
    return min(value, 1e9)


def positive(written: str) -> int:
    if not written.isdecimal() or not 1 <= int(written[:19]) < 2**62:
        raise argparse.ArgumentTypeError(f"{written!r} is not a whole number from 1 up")
    return int(written)


def between(least: float, most: float) -> Callable[[str], float]:
    def number(written: str) -> float:
        with suppress(ValueError):
            if least <= (value := float(written)) <= most:
                return value
        raise argparse.ArgumentTypeError(f"{written!r} is not a number from {least:g} to {most:g}")

    return number


def _some_names(written: str) -> list[str]:
    """An empty list would mean everyone, and is most likely a variable that was not set."""
    if found := split_names(written):
        return found
    raise argparse.ArgumentTypeError("it is empty; give at least one name, or leave it out")


def names(flag_name: str, about: str) -> Argument:
    """A comma-separated list, which may also be given several times."""
    return arg(flag_name, about, type=_some_names, action="extend", default=[], metavar="A,B")


def path(written: str) -> Path:
    return Path(os.path.expanduser(written))


SENDER = arg("--sender --by", "who is speaking (default: the operator, or this pane's agent)", metavar="NAME")


def usage_error(message: str) -> CockpitError:
    return CockpitError("USAGE", message)


def printable(text: str) -> str:
    """Outside text must not drive the terminal. The escapes that replace its controls are also valid in JSON."""
    return CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def warn(message: str) -> None:
    print(printable(f"cockpit: {message}"), file=sys.stderr)


def first(found: Sequence[T], limit: int, which: str = "first") -> Sequence[T]:
    if len(found) > limit:
        warn(f"These are the {which} {limit} of {len(found)}. --limit shows more.")
    return found[:limit]


def table(rows: Iterable[Sequence[object]], empty: str = "") -> str:
    cells = [[" ".join(str("" if cell is None else cell).split()) for cell in row] for row in rows]
    widths = [max(len(cell) for cell in column) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells) or empty


def clipped(text: str, width: int = 70) -> str:
    return clip(" ".join(text[: width * 8].split()), width)
