"""The programs that only read, and which of their arguments are files."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from cockpit.lab.files import MIB
from cockpit.reflexes.gate.case import Case, Unclear
from cockpit.reflexes.gate.words import UNKNOWN

# A bracket that holds a delimiter or a backslash ends in different places for different seds, so it is left out.
_BRACKET = r"\[(?:\[:[a-z]+:\]|[^\]\[\\\n/|#@])+\]"
_ADDRESS = rf"(?:\d+(?:~\d+)?|\$|\+\d+|/(?:[^/\\\n\[]|\\.|{_BRACKET})*/I?)"
_SUBSTITUTE = (
    rf"s(?P<by>[/|#@])(?:(?!(?P=by))[^\\\n\[]|\\.|{_BRACKET})*(?P=by)"
    r"(?:(?!(?P=by))[^\\\n]|\\.)*(?P=by)[gpiI\d]*"
)
_PRINTING_SED = re.compile(
    rf"(?>\s*(?:{_ADDRESS}(?:,{_ADDRESS})?)?\s*!?\s*(?:\{{|(?:[pdqn=}}]|{_SUBSTITUTE})\s*(?:;|$|(?=\}}))))+\s*"
)
_REACHING = {
    "awk": re.compile(r"system|getline|ENVIRON|ARG[VC]|SYMTAB|@|\\\n|print[\s\S]*[>|]"),
    "jq": re.compile(r"(?<![.\w])env\b|\$\s*ENV|\bimport\b|\binclude\b"),
}
# The text that a pattern starts with, which any match must hold in every dialect of regular expression.
_LITERAL = re.compile(r"(?:\^|\\b)?((?:[\w :=,'\"/<>#@-](?!\\?[?*{+]|\(\?#|\\[QE]))*)")


@dataclass(frozen=True)
class Reader:
    shows: str = "contents"
    values: str = ""
    files: str = ""
    script: str = ""
    refuses: str = ""
    most: int | None = None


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
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def readers() -> dict[str, Reader]:
    return {name: Reader(**spec) for names, spec in table()["readers"].items() for name in names.split()}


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


def review(case: Case, name: str, given: list[str], cwd: str) -> None:
    reader = readers()[name]
    if name == "printf":
        # Only its first argument can be a flag.
        given = given[:1]
    if any(UNKNOWN in word for word in given) and (reader.shows != "nothing" or reader.refuses):
        raise Unclear(f"what {name} is given is known only when it runs")
    arguments = split(given, f"{reader.values} {reader.files}")
    operands = [word for word in arguments.operands if name != "date" or not word.startswith("+")]
    exact = [flag for flag, _ in arguments.flags if flag not in reader.values.split() and flag != "--files"]
    if refused := next((flag for flag in exact if is_among(flag, reader.refuses)), None):
        case.ask(f"with {refused}, {name} does more than read")
    if reader.most is not None and len(operands) > reader.most:
        case.ask(f"with {operands[reader.most]}, {name} does more than read")
    scripts = arguments.values("-e --regexp --expression")
    if reader.script and not any(flag in reader.script.split() for flag, _ in arguments.flags):
        scripts, operands = operands[:1], operands[1:]
    elif name == "sed" and not scripts:
        raise Unclear("sed's script is not plain to see")
    # The value of a flag that is not known here may have been taken for the script, and the script for a file.
    absent = [operand for operand in operands if not os.path.lexists(os.path.join(cwd, operand))]
    _check_scripts(case, name, scripts if name == "sed" else scripts + absent)
    if name == "sed" and arguments.has("-i --in-place"):
        for operand in operands:
            case.write(operand, cwd)
    for flag, value in arguments.flags:
        if value and (
            flag in reader.files.split() or (flag not in reader.values.split() and reader.shows != "nothing")
        ):
            case.read(value, cwd)
    if reader.shows == "nothing":
        return
    contents = reader.shows == "contents" and not (name == "rg" and arguments.has("--files") and not scripts)
    searches = name in ("rg", "diff") or (
        "grep" in name and arguments.has("-r -R -d --recursive --dereference-recursive --directories")
    )
    for operand in operands + (["."] if operands == absent and (searches or not contents) else []):
        real = case.read(operand, cwd, contents=contents)
        if searches and contents and os.path.isdir(real):
            _check_search(case, name, arguments, scripts + absent, real)


def _check_scripts(case: Case, name: str, scripts: list[str]) -> None:
    reaching = _REACHING.get("awk" if name.endswith("awk") else name)
    for script in scripts:
        if (name == "sed" and (len(script) > 1000 or not _PRINTING_SED.fullmatch(script))) or (
            reaching and reaching.search(script)
        ):
            case.ask(f"this {name} script may do more than print")


def _check_search(case: Case, name: str, arguments: Arguments, patterns: list[str], folder: str) -> None:
    globs = arguments.values("-g --glob" if name == "rg" else "--include")
    hidden = name != "rg" or arguments.has("-. -u -g -t --hidden --unrestricted --glob --iglob --type")
    links = name == "diff" or arguments.has("-L --follow" if name == "rg" else "-R -S --dereference-recursive")
    others = name == "diff" or arguments.has("-v -f -z --invert-match --file --passthru --passthrough --null-data")
    globs += globs_of_types(arguments.values("-t --type")) if name == "rg" else []
    only = [] if arguments.has("--iglob --exclude") or "--type-add" in dict(arguments.flags) else globs
    check_search(case, folder, [] if others else patterns, only, hidden=hidden, links=links)


def globs_of_types(types: list[str]) -> list[str]:
    return [glob for name in types for glob in table()["types"].get(name, "*").split()]


def check_search(
    case: Case, folder: str, patterns: list[str], only: list[str], *, hidden: bool = True, links: bool = False
) -> None:
    """A search of a folder reads the secrets in it, unless it passes over their names or can't match a line of them."""
    only = [name for glob in only for name in _names_in(glob)]
    by_name = bool(only) and all(re.fullmatch(r"[\w.*-]+", glob) for glob in only)
    for path in case.guarded_below(folder, hidden=hidden, links=links):
        if by_name and not any(fnmatch(os.path.basename(path), glob) for glob in only):
            continue
        if os.path.islink(path) or _may_match(path, patterns):
            case.name(path, folder)
            case.ask(f"its search would show {case.shown(path)}, which may hold secrets", "secret")
            return


def _names_in(glob: str) -> list[str]:
    """`src/**/*.{py,md}` matches no more than `*.py` and `*.md` do."""
    found = re.fullmatch(r"(?:[\w.*-]+/)*(\*\.)(?:\{([\w,]+)\}|(\w+))", glob)
    return [found[1] + ending for ending in (found[2] or found[3]).split(",")] if found else [glob]


def _may_match(path: str, patterns: list[str]) -> bool:
    choices = [choice for pattern in patterns for choice in re.split(r"\||\n", pattern)]
    literals = [found[1].casefold() for choice in choices if (found := _LITERAL.match(choice))]
    if not literals or not all(literals) or not os.path.isfile(path):
        return True
    try:
        with open(path, "rb") as file:
            held = file.read(MIB)
    except OSError:
        return True
    text = held.replace(b"\0", b"").decode(errors="replace").casefold()
    return len(held) == MIB or any(literal in text for literal in literals)
