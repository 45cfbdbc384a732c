"""The programs that only read, and which of their arguments are files."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cache
from itertools import takewhile

from cockpit.reflexes.gate import searches
from cockpit.reflexes.gate.arguments import Arguments, is_among, split, table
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
    # A print that is redirected. After a slash or a comment, its statement's end can't be told.
    "awk": re.compile(
        r"system|getline|ENVIRON|ARG[VC]|SYMTAB|@|\\\n"
        r"""|print(?:"(?:[^"\\]|\\.)*"|[^";}/#>|])*+(?:[>|]|[/#"][\s\S]*[>|])"""
    ),
    "jq": re.compile(r"(?<![.\w])env\b|\$\s*ENV|\bimport\b|\binclude\b"),
    "yq": re.compile(r"(?<![.\w])(?:(?:str)?env|load|eval|import|include|system)|\$\s*ENV"),
}


@dataclass(frozen=True)
class Reader:
    shows: str = "contents"
    values: str = ""
    files: str = ""
    script: str = ""
    refuses: str = ""
    most: int | None = None
    only: str = ""
    needs: str = ""
    operands: str = ""


@cache
def readers() -> dict[str, Reader]:
    """By the words that a command starts with."""
    found = {name: Reader(**spec) for names, spec in table()["readers"].items() for name in names.split()}
    for group in table()["subcommands"]:
        reader = Reader(**{key: value for key, value in group.items() if key not in ("of", "names")})
        found |= {f"{one} {name.strip()}": reader for one in group["of"] for name in group["names"].split(",")}
    return found


def reader_of(argv: list[str]) -> str:
    """Empty if it is none."""
    starts = (argv[:count] for count in (4, 3, 2, 1))
    return next((name for words in starts if (name := " ".join(words)) in readers() and name.split() == words), "")


def review(case: Case, name: str, given: list[str], cwd: str) -> None:
    reader = readers()[name]
    if name == "printf":
        # Only its first argument can be a flag.
        given = given[:1]
    elif name == "tar" and given and given[0].isalpha():
        given = [f"-{given[0].replace('f', '')}{'f' * ('f' in given[0])}", *given[1:]]
    elif " -m " in name:
        check_imports(case, cwd)
    if any(UNKNOWN in word for word in given) and (reader.shows != "nothing" or reader.refuses or reader.only):
        raise Unclear(f"what {name} is given is known only when it runs")
    arguments = split(given, f"{reader.values} {reader.files}")
    operands = [word for word in arguments.operands if name != "date" or not word.startswith("+")]
    exact = [flag for flag, _ in arguments.flags if flag not in reader.values.split() and flag != "--files"]
    if refused := next((flag for flag in exact if is_among(flag, reader.refuses)), None):
        case.ask(f"with {refused}, {name} does more than read")
    _check_bounds(case, name, reader, arguments, given)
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
    recurses = name in ("rg", "diff", "rgrep") or (
        "grep" in name and arguments.has("-r -R -d --recursive --dereference-recursive --directories")
    )
    for operand in operands + (["."] if operands == absent and (recurses or not contents) else []):
        real = case.read(operand, cwd, contents=contents)
        if recurses and contents and os.path.isdir(real):
            searches.check(case, real, searches.search_of(name, arguments, scripts + absent))


def check_imports(case: Case, cwd: str) -> None:
    """`python -m` looks for each module in the present folder first."""
    for entry in os.listdir(cwd) if os.path.isdir(cwd) else ():
        name, path = entry.partition(".")[0], os.path.join(cwd, entry)
        is_code = entry.endswith((".py", ".pyc", ".so")) or os.path.exists(f"{path}/__init__.py")
        if is_code and (name in sys.stdlib_module_names or name == "pip"):
            case.ask(f"python would run {entry} in place of its own module", "code")


def _check_bounds(case: Case, name: str, reader: Reader, arguments: Arguments, given: list[str]) -> None:
    known = f"{reader.only} {reader.values} {reader.files} {reader.needs}".split()
    if reader.only and (other := next((flag for flag, _ in arguments.flags if flag not in known), None)):
        case.ask(f"with {other}, {name} may do more than read", "code")
    # After an operand, some programs take a flag for one more.
    leading = split(list(takewhile(lambda word: word.startswith("-"), given)), f"{reader.values} {reader.files}")
    if reader.needs and not any(flag in reader.needs.split() for flag, _ in leading.flags):
        case.ask(f"without {reader.needs.split()[0]}, {name} does more than read", "code")
    for word in (*arguments.operands, *arguments.values(reader.files)) if reader.operands else ():
        if not re.fullmatch(reader.operands, word):
            case.ask(f"with {word}, {name} may do more than read", "code")


def _check_scripts(case: Case, name: str, scripts: list[str]) -> None:
    reaching = _REACHING.get("awk" if name.endswith("awk") else name)
    for script in scripts:
        if (name == "sed" and (len(script) > 1000 or not _PRINTING_SED.fullmatch(script))) or (
            reaching and reaching.search(script)
        ):
            case.ask(f"this {name} script may do more than print")
