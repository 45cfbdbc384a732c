"""Which git commands only read."""

import os
import re
from fnmatch import fnmatch
from pathlib import Path

from cockpit.reflexes.gate import patches, searches
from cockpit.reflexes.gate.arguments import is_among, split
from cockpit.reflexes.gate.case import Case, Unclear, holds_secret, within
from cockpit.reflexes.gate.words import UNKNOWN

_READS = re.compile(
    r"status|log|show|diff|blame|annotate|grep|shortlog|describe|whatchanged|cherry|version|merge-base|name-rev"
    r"|rev-(parse|list)|ls-(files|tree)|cat-file|show-(ref|branch)|for-each-ref|count-objects|check-ignore|diff-tree"
    r"|check-attr|check-ref-format"
)
_NAMES_ONLY = ("status", "tag", "branch", "ls-files", "ls-tree", "check-ignore")
_REFUSED = (
    "--output --ext-diff --textconv --filters --open-files-in-pager --no-index --help --show-signature --untracked"
    " --recurse-submodules --submodule --no-exclude-standard"
)
_VALUES = "-n -e -S -G --grep --author --format --pretty --since --until --date"
_LISTING = (
    "-a -r -v -l -n --all --remotes --verbose --list --show-current --merged --no-merged --contains --points-at --sort"
    " --format --no-color --color --no-contains --column"
)
_SUBCOMMANDS = {
    "stash": ("list", "show"),
    "worktree": ("list",),
    "submodule": ("status",),
    "reflog": ("show", ""),
    "notes": ("list", "show"),
}
_LOOKS = re.compile(r"(?:color\.\w+|core\.quote[Pp]ath)=\w+|core\.pager=(?:cat)?")
_DESTROYS = re.compile(r"reset|clean|checkout|restore|rm|rebase|filter-\w+|gc|prune|update-ref|stash|reflog|switch")
_NETWORK = re.compile(r"push|fetch|pull|clone|ls-remote|send-email|submodule")


def review(case: Case, given: list[str], cwd: str) -> None:
    if any(UNKNOWN in word for word in given):
        raise Unclear("what git is given is known only when it runs")
    while given and given[0].startswith("-") and given != ["--version"]:
        if given[0] == "-C" and given[1:]:
            cwd, given = case.read(given[1], cwd, contents=False), given[2:]
        elif given[0] == "-c" and given[1:] and _LOOKS.fullmatch(given[1]):
            given = given[2:]
        elif given[0] in ("--no-pager", "-P", "--no-optional-locks"):
            given = given[1:]
        else:
            raise Unclear(f"git's {given[0]} can change what it runs")
    if not given or given == ["--version"]:
        return
    verb, rest = given[0], given[1:]
    arguments = split(rest, "")
    if not _only_reads(verb, rest):
        for operand in arguments.operands:
            case.name(operand, cwd)
        if _NETWORK.fullmatch(verb):
            case.ask(f"git {verb} reaches another machine", "network")
        else:
            case.ask(
                f"git {verb} " + ("can destroy work" if _DESTROYS.fullmatch(verb) else "may change the repository")
            )
        return
    case.read(".", cwd, contents=False)
    if refused := next((flag for flag, _ in arguments.flags if flag == "-O" or is_among(flag, _REFUSED)), None):
        case.ask(f"with {refused}, git {verb} does more than read the repository")
    operands = arguments.operands
    if verb in ("remote", "config") and (top := top_of(cwd)) and holds_secret(f"{top}/.git/config"):
        case.read(".git/config", top)
    if verb == "grep":
        operands = operands[not arguments.has("-e -f") :]
    _check_unnamed(case, verb, rest, operands, cwd)
    values = [value for flag, value in arguments.flags if value and flag not in _VALUES.split()]
    values += [word[2:] for word in rest if re.match(r"-[LfX].", word)]
    for word in (*operands, *values):
        # A file may follow a revision, as in HEAD:.env.
        for part in {word, word.rpartition(":")[2], word.rpartition(")")[2]}:
            case.read(part, cwd, contents=verb not in _NAMES_ONLY)
            # Git expands a quoted glob by itself, and its `*` crosses folders.
            if verb not in _NAMES_ONLY and re.search(r"[*?\[]", part):
                for path in case.guarded_below(real := os.path.realpath(cwd)):
                    if fnmatch(os.path.relpath(path, real), os.path.normpath(part)):
                        case.read(path, cwd)


def _check_unnamed(case: Case, verb: str, rest: list[str], operands: list[str], cwd: str) -> None:
    top, reals = top_of(cwd), [os.path.realpath(os.path.join(cwd, one)) for one in operands]
    if top:
        patches.check(case, verb, rest, cwd, top)
    if verb == "diff" and not all(within(real, top) for real in reals):
        # Git then compares folders as `diff -r` does.
        for real in filter(os.path.isdir, reals):
            searches.check(case, real, searches.Search([], binary=True))
    for owner in re.findall(r"\bcockpit/[^/\s]+/(\w+)", " ".join(operands)) if case.ground.blind_since else ():
        if owner != case.ground.agent and not any(map(os.path.lexists, reals)):
            case.ask(f"it reads {owner}'s branch, and this round is blind")


def top_of(cwd: str) -> str:
    """The top of the working tree. Empty outside one."""
    real = Path(os.path.realpath(cwd))
    return next((str(folder) for folder in (real, *real.parents) if (folder / ".git").exists()), "")


def _only_reads(verb: str, rest: list[str]) -> bool:
    arguments = split(rest, "")
    if verb in ("branch", "tag"):
        listing = all(flag in _LISTING.split() for flag, _ in arguments.flags)
        lists = arguments.has("-l --list --merged --no-merged --contains --points-at")
        return listing and (lists or not arguments.operands)
    if verb == "symbolic-ref":
        return len(arguments.operands) == 1 and all(flag in ("-q", "--short") for flag, _ in arguments.flags)
    if verb == "remote":
        return rest in ([], ["-v"], ["--verbose"], ["show"]) or rest[0] == "get-url"
    if verb == "config" and sorted(rest) in (["--list", "--local"], ["--local", "-l"]):
        return True
    if verb == "config":
        return bool(
            re.fullmatch(
                r"(?:--get |get )?(?:user\.(?:name|email)|(?:core|branch|init|remote)\.[\w.]+)", " ".join(rest)
            )
        )
    if verb in _SUBCOMMANDS:
        first = (arguments.operands or [""])[0] if verb == "reflog" else (rest or [""])[0]
        return first in _SUBCOMMANDS[verb] or (verb == "reflog" and first.isdecimal())
    return bool(_READS.fullmatch(verb))
