"""The help of a noun or a command. Unlike argparse's, it gives each flag one name and its others in passing."""

import shutil
import textwrap
from collections.abc import Iterable

from cockpit.cli import COMMANDS
from cockpit.cli.catalog import verbs_of
from cockpit.cli.framework import REGISTRY, Argument, path, positive, seconds
from cockpit.cli.parsing import EVERYWHERE, spellings

_WIDEST_TERM = 24


def of(words: tuple[str, ...]) -> str:
    if words[1:] or not (verbs := verbs_of(noun := words[0])):
        common = f"Every command takes {', '.join(map(_term, EVERYWHERE))} and --help."
        return "\n\n".join([*_command(words), common])
    about = next(group[noun][1] for group in COMMANDS.values() if noun in group)
    parts = [f"usage: cockpit {noun} COMMAND", _filled(f"{about}.")]
    parts += [_columns((name, one.summary) for name, one in verbs.items())]
    if words in REGISTRY:
        _, summary, *flags = _command(words)
        parts += [f"With no command:\n{summary}", *flags]
    return "\n\n".join([*parts, f"`cockpit {noun} COMMAND --help` tells more."])


def _command(words: tuple[str, ...]) -> list[str]:
    found = REGISTRY[words]
    placed = [one for one in found.arguments if one[0][0][0] != "-"]
    needed = [one for one in found.arguments if one[1].get("required")]
    others = [one for one in found.arguments if one not in (*placed, *needed)]
    line = ["usage: cockpit", *words, *map(_term, (*placed, *needed)), *["[FLAGS]"] * bool(others)]
    rows = [(_term(one).strip("[]"), _about(one)) for one in (*placed, *needed, *others)]
    rows += [("-- ...", found.rest)] * bool(found.rest)
    parts = (_filled(" ".join(line + ["[-- ...]"] * bool(found.rest)), "    "), _filled(f"{found.summary}."))
    return [*parts, *filter(None, [_columns(rows)])]


def _term(argument: Argument) -> str:
    (name, *_), options = argument
    if not name.startswith("-"):
        value: str = options.get("metavar", name.upper())
        return {"?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}..."}.get(options.get("nargs", ""), value)
    if options.get("action") not in (None, "append", "extend"):
        return name
    by_type = {path: "FILE", positive: "N", int: "N", float: "X", seconds: "TIME"}.get(options.get("type", str))
    value = options.get("metavar") or by_type or name.rpartition("-")[2].upper()
    return f"{name} [{value}]" if options.get("nargs") == "?" else f"{name} {value}"


def _about(argument: Argument) -> str:
    about, choices, others = argument[1]["help"].replace("%%", "%"), argument[1].get("choices"), spellings(argument)[1:]
    notes = [f"One of: {', '.join(map(str, choices))}"] if choices else []
    return ". ".join([about, *notes, *[f"Also {', '.join(others)}"] * bool(others)])


def _columns(given: Iterable[tuple[str, str]]) -> str:
    rows = list(given)
    width = min(_WIDEST_TERM, max((len(term) for term, _ in rows), default=0))
    indent, lines = " " * (width + 4), []
    for term, about in rows:
        lines += [f"  {term}"] * (len(term) > width)
        lines += [_filled(about, indent, indent if len(term) > width else f"  {term:<{width}}  ")]
    return "\n".join(lines)


def _filled(text: str, indent: str = "", first: str = "") -> str:
    width = max(60, min(100, shutil.get_terminal_size().columns))
    return textwrap.fill(
        text, width, initial_indent=first, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )
