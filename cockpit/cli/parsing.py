"""Reads a command's arguments, and says how to mend a line that can't be read."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from cockpit.cli.catalog import nearest
from cockpit.cli.framework import Argument, Command, arg, flag, usage_error

LAB = arg("--lab --project-key", "the lab (default: the nearest one upward)", metavar="DIR")
THREAD = arg("--thread-id --session-id", "the thread (default: the only open one)", metavar="T")
EVERYWHERE = (LAB, THREAD, flag("--json", "print one JSON value"))
# What a flag is called elsewhere, here or in another tool, and what it may be called in this command.
_ELSEWHERE = {
    "--thread": ("--thread-id",),
    "--output": ("--out-file",),
    "--message": ("--body", "--text", "--note", "--reason"),
    "--text": ("--body",),
    "--body": ("--text",),
    "--file": ("--body-file", "--result-file", "--out-file"),
    "--agent": ("--to", "--member", "--name", "--sender"),
    "--from": ("--sender",),
    "--timeout": ("--wait",),
    "--wait": ("--watch", "--timeout"),
    "--force": ("--yes", "--reason"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise argparse.ArgumentError(None, message)


def parse(words: tuple[str, ...], found: Command, given: list[str]) -> argparse.Namespace:
    # A usage is given so that argparse spends no time on writing one.
    parser = _Parser(" ".join(("cockpit", *words)), usage="", add_help=False, allow_abbrev=False, exit_on_error=False)
    arguments = (*found.arguments, *EVERYWHERE)
    for names, options in arguments:
        parser.add_argument(*names, **options)
    try:
        # Only this way may a flag stand between two positional arguments. It knows nothing of `--`.
        return parser.parse_args(given) if "--" in given else parser.parse_intermixed_args(given)
    except argparse.ArgumentError as error:
        cause = _mistyped_flag(arguments, given) or _in_plain_words(error, arguments)
        raise usage_error(f"{cause} See `{parser.prog} --help`.") from None


def spellings(argument: Argument) -> tuple[str, ...]:
    names, options = argument
    two_way = options.get("action") is argparse.BooleanOptionalAction
    return (*names, f"--no-{names[0][2:]}") if two_way else names


def _mistyped_flag(arguments: Sequence[Argument], given: list[str]) -> str:
    """It comes before argparse's own complaint, which would be that the flag that was meant is missing."""
    known = [name for one in arguments for name in spellings(one) if name.startswith("--")]
    for word in given[: given.index("--")] if "--" in given else given:
        if (name := word.partition("=")[0]).startswith("--") and " " not in name and name not in known:
            near = [one for one in _ELSEWHERE.get(name, ()) if one in known] or nearest(name, known, 0.75)
            return f"There is no flag {name}." + (f" Did you mean {near[0]}?" if near else "")
    return ""


def _in_plain_words(error: argparse.ArgumentError, arguments: Sequence[Argument]) -> str:
    opening, _, rest = str(error).partition(": ")
    if opening == "the following arguments are required":
        about = {"/".join(names): options["help"] for names, options in arguments}
        about |= {options.get("metavar", ""): options["help"] for names, options in arguments if names[0][0] != "-"}
        missing = (f"{_first(name)} ({about.get(name, name)})".replace("%%", "%") for name in rest.split(", "))
        return f"Give {' and '.join(missing)}."
    if opening == "unrecognized arguments":
        return f"This is more than the command takes: {rest}. Put a text of several words in quotes."
    if not opening.startswith("argument "):
        return f"{error}."
    problem = "give it a value" if rest == "expected one argument" else rest
    return f"{_first(opening.removeprefix('argument '))}: {problem}."


def _first(names: str) -> str:
    return names.partition("/")[0] if names.startswith("-") else names.upper()
