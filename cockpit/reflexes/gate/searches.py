"""What a search of a folder would show, beyond the files that a plain read may."""

import os
import re
from dataclasses import dataclass, field
from fnmatch import fnmatch

from cockpit.lab.files import MIB
from cockpit.reflexes.gate.arguments import Arguments, table
from cockpit.reflexes.gate.case import Case

_PLAIN_GLOB = re.compile(r"[\w.*-]+")
_BRACKET = re.compile(r"\[\^?(?:\[:[a-z]+:\]|[^\]\[\\\n])+\]")
# Dialects of regular expression differ on these, or they can make a whole group optional.
_UNSURE = re.compile(r"(?<!\\)\[|\\[^\WwWsSdDbB]|\)\\?[?*{]|\(\\?[?*]|\\\\")
_TEXT = r"(?:[\w :=,'\"/#@-](?!\\?[?*{+]))+"


@dataclass(frozen=True)
class Search:
    # With none, any line may be shown.
    patterns: list[str]
    # Globs for the names of the files that it opens, and of the files and folders that it passes over.
    only: list[str] = field(default_factory=list)
    but_files: list[str] = field(default_factory=list)
    but_folders: list[str] = field(default_factory=list)
    hidden: bool = True
    links: bool = False
    # It prints lines of binary files too, such as the ledger.
    binary: bool = False


def search_of(name: str, arguments: Arguments, patterns: list[str]) -> Search:
    if name == "diff":
        return Search([], links=True, binary=True)
    inverts = arguments.has("-v -f -z --invert-match --file --passthru --passthrough --null-data")
    patterns, binary = [] if inverts else patterns, arguments.has("-a -z --text --binary-files --null-data")
    if name != "rg":
        only, but = arguments.values("--include"), arguments.values("--exclude")
        links = arguments.has("-R -S --dereference-recursive")
        # Where both are given, their order decides.
        names = ([], []) if only and (but or arguments.values("--exclude-from")) else (only, but)
        return Search(patterns, *names, [] if links else arguments.values("--exclude-dir"), True, links, binary)
    globs, links = arguments.values("-g --glob"), arguments.has("-L --follow")
    hidden = arguments.has("-. -u -g -t --hidden --unrestricted --glob --iglob --type")
    if arguments.has("--iglob") or "--type-add" in dict(arguments.flags):
        return Search(patterns, hidden=hidden, links=links, binary=binary)
    but = [glob[1:].rstrip("/") for glob in globs] if all(glob[:1] == "!" for glob in globs) and not links else []
    only = [glob for glob in globs if glob[:1] != "!"] + globs_of_types(arguments.values("-t --type"))
    files = [glob[1:] for glob in globs if but and glob[-1] != "/"]
    return Search(patterns, only, files, but, hidden, links, binary)


def globs_of_types(types: list[str]) -> list[str]:
    return [glob for name in types for glob in table()["types"].get(name, "*").split()]


def check(case: Case, folder: str, search: Search) -> None:
    """It is harmless if it passes over those files, or can't match a line of them."""
    only = [name for glob in search.only for name in _names_in(glob)]
    only = only if all(map(_PLAIN_GLOB.fullmatch, only)) else []
    but_files, but_folders = (
        list(filter(_PLAIN_GLOB.fullmatch, one)) for one in (search.but_files, search.but_folders)
    )
    for path in case.guarded_below(folder, hidden=search.hidden, links=search.links, but=but_folders):
        name = os.path.basename(path)
        if (only and not any(fnmatch(name, glob) for glob in only)) or any(fnmatch(name, glob) for glob in but_files):
            continue
        sealed = not case.is_guarded(path) and case.is_anothers(path)
        if os.path.islink(path) or may_match(path, search.patterns, binary=search.binary or not sealed):
            case.name(path, folder)
            if sealed:
                top = case.shown(path).partition("/")[0]
                case.ask(f"its search would show the others' work in a blind round: leave {top} out of it")
            else:
                case.ask(f"its search would show {case.shown(path)}, which may hold secrets", "secret")
            return


def may_match(path: str, patterns: list[str], *, binary: bool = True) -> bool:
    if not os.path.isfile(path):
        return True
    try:
        with open(path, "rb") as file:
            held = file.read(1024)
            # A byte-order mark makes it text for ripgrep.
            if not binary and b"\0" in held and not held.startswith((b"\xff\xfe", b"\xfe\xff")):
                return False
            held += file.read(MIB)
    except OSError:
        return True
    text = held.replace(b"\0", b"").decode(errors="replace").casefold()
    choices = [choice for pattern in patterns for line in pattern.split("\n") for choice in _required(line)]
    return len(held) > MIB or not choices or any(all(piece in text for piece in choice) for choice in choices)


def _required(pattern: str) -> list[list[str]]:
    """Any match holds all the pieces of text of one of these lists, in every dialect."""
    simple = pattern if "\\[" in pattern else _BRACKET.sub(".", pattern)
    if _UNSURE.search(simple):
        starts = (re.match(rf"(?:\^|\\b)?({_TEXT})", one) for one in pattern.split("|"))
        return [
            [found[1].casefold()] if found and "(?" not in pattern and "\\Q" not in pattern else [] for found in starts
        ]
    choices = (re.sub(r"\\?\{[^}]*\}?", "*", one) for one in simple.split("|"))
    return [re.findall(_TEXT, re.sub(r"\\[^?+]", ".", one).casefold()) for one in choices]


def _names_in(glob: str) -> list[str]:
    """`src/**/*.{py,md}` matches no more than `*.py` and `*.md` do."""
    found = re.fullmatch(r"(?:[\w.*-]+/)*(\*\.)(?:\{([\w,]+)\}|(\w+))", glob)
    return [found[1] + ending for ending in (found[2] or found[3]).split(",")] if found else [glob]
