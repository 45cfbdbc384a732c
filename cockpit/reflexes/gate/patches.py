"""Whether a git command would print lines of a guarded file that it does not name.

Revisions, paths and a count narrow the question only if every flag is known. Otherwise all of history is in it.
"""

import os
import re

from cockpit.reflexes.gate.arguments import Arguments, split
from cockpit.reflexes.gate.case import Case, within
from cockpit.reflexes.gate.repository import Repository
from cockpit.reflexes.gate.searches import may_match

_VALUES = "-n -S -G --grep --author --committer --since --until --after --before --max-count --skip --date"
_GREP_VALUES = "-e -f -m -A -B -C --max-depth --context --threads"
_SUMMARIES = (
    "-s --stat --numstat --shortstat --dirstat --summary --compact-summary --name-only --name-status --raw --quiet"
    " --no-patch"
)
_PATCHES = (
    "-p -u -U -W -c --cc --patch --unified --word-diff --color-words --function-context --check --binary"
    " --patch-with-stat"
)
_LAYOUT = (
    "-w -b -M -R -z -r -m --oneline --format --pretty --date --decorate --no-decorate --abbrev --abbrev-commit --color"
    " --no-color --cached --staged --ignore-all-space --ignore-space-change --ignore-blank-lines --minimal --patience"
    " --histogram --find-renames --no-renames --exit-code --no-ext-diff --no-prefix --color-moved --reverse"
    " --no-commit-id --relative-date --left-right --parents"
)
# These pass over commits, so a count no longer says how far back it goes.
_FILTERS = (
    "-S -G -i -E --grep --author --committer --since --until --after --before --skip --diff-filter --merges --no-merges"
    " --first-parent --graph --topo-order --date-order"
)
_KNOWN = {*f"{_SUMMARIES} {_PATCHES} {_LAYOUT} {_FILTERS} -n --max-count".split(), *(f"-{n}" for n in range(10))}
# These go further than the revisions and paths that are named, and print no patch by themselves.
_WIDER = {"--all", "--branches", "--tags", "--remotes", "--follow", "--simplify-by-decoration", "--source", "-g"}


def check(case: Case, verb: str, rest: list[str], cwd: str, top: str) -> None:
    repository, arguments = Repository(case, top), split(rest, _GREP_VALUES if verb == "grep" else _VALUES)
    paths = rest[rest.index("--") + 1 :] if "--" in rest else []
    words = arguments.operands[: len(arguments.operands) - len(paths)]
    flags = {flag for flag, _ in arguments.flags}
    if verb == "grep":
        found = _searched(repository, arguments, words, paths, cwd)
    elif not _prints_contents(verb, flags, words):
        return
    else:
        found = _printed(case, repository, verb, rest, words, paths, cwd)
    if case.ground.blind_since and flags & {"--all", "--branches", "--glob"}:
        case.ask("it would show the others' branches, and this round is blind")
    for path in sorted(found)[:3]:
        case.name(path, top)
        case.ask(f"git {verb} would show {case.shown(f'{top}/{path}')}, which may hold secrets", "secret")


def _prints_contents(verb: str, flags: set[str], words: list[str]) -> bool:
    if verb == "status":
        return any(flag == "-v" or (flag[:4] == "--ve") for flag in flags)
    if verb == "cat-file":
        return not flags & {"-t", "-s", "-e"}
    if verb not in ("diff", "show", "log", "whatchanged", "reflog", "stash", "diff-tree"):
        return False
    if flags & set(_PATCHES.split()) or flags - _KNOWN - _WIDER:
        return True
    # `show` prints a blob whatever its flags say.
    names_blob = verb == "show" and any(map(_may_be_a_blob, words))
    return verb in ("diff", "show") and (names_blob or not flags & set(_SUMMARIES.split()))


def _printed(
    case: Case, repository: Repository, verb: str, rest: list[str], words: list[str], paths: list[str], cwd: str
) -> set[str]:
    arguments = split(rest, _VALUES)
    flags = {flag for flag, _ in arguments.flags}
    if verb == "status":
        return _differing(repository, repository.resolve(["HEAD"]), staged=True, on_disk=True)
    # `HEAD:README.md` names its file, and was judged by that name.
    by_name = [word for word in words if verb in ("show", "cat-file") and re.match(r"[^:{]*:[^/]", word)]
    words = [word for word in words if word not in by_name and not (verb == "cat-file" and word in ("blob", "commit"))]
    revisions = [word for word in words if "--" in rest or not os.path.lexists(os.path.join(cwd, word))]
    objects = [one for word in revisions for one in repository.resolve([word]) or [""]]
    ambiguous = any(repository.resolve([word]) for word in words if word not in revisions)
    plain = flags <= _KNOWN and all(objects) and not ambiguous
    paths, objects = [*paths, *(word for word in words if word not in revisions)], list(filter(None, objects))
    if any(map(_may_be_a_blob, revisions)) and objects and repository.any_is_a_file([o.lstrip("^") for o in objects]):
        case.ask("it names a file by its hash, so the Gate can't tell which")
        return set()
    if verb == "cat-file":
        return repository.ever([]) if any(flag.startswith("--b") for flag in flags) else set()
    if not plain or verb not in ("diff", "show", "log"):
        found = repository.ever(objects)
        return _among(found, paths, cwd, repository.top) if flags <= _KNOWN | {"--all"} and not ambiguous else found
    if by_name and not objects:
        return set()
    if verb == "diff":
        cached = bool(flags & {"--cached", "--staged"})
        sides = objects or (repository.resolve(["HEAD"]) if cached else [])
        found = _differing(repository, sides, staged=cached or not sides, on_disk=not cached and len(sides) < 2)
    elif flags & set(_SUMMARIES.split()) and not flags & set(_PATCHES.split()):
        return set()
    else:
        counts = arguments.values("-n --max-count") + [word[1:] for word in rest if re.fullmatch(r"-\d+", word)]
        counted = len(counts) == 1 and counts[0].isdecimal() and not (paths or flags & set(_FILTERS.split()))
        walks = verb == "log" or counts or any(one[0] == "^" for one in objects)
        most = int(counts[0]) if counted and int(counts[0]) < 500 else None if walks else 0
        found = repository.changed_by(objects or repository.resolve(["HEAD"]), most)
    return _among(found, paths, cwd, repository.top)


def _differing(repository: Repository, commits: list[str], *, staged: bool, on_disk: bool) -> set[str]:
    sides = [repository.in_commit(one) for one in commits]
    sides += [repository.index] * staged + ([repository.on_disk()] if on_disk else [])
    # Before the first commit, the index is compared with nothing.
    sides += [{}] * (len(sides) == 1)
    return {path for side in sides for path in side if any(other.get(path) != side[path] for other in sides)}


def _searched(repository: Repository, arguments: Arguments, words: list[str], paths: list[str], cwd: str) -> set[str]:
    patterns = arguments.values("-e")
    if not arguments.has("-e -f"):
        patterns, words = words[:1], words[1:]
    objects = [one for word in words for one in repository.resolve([word])]
    on_disk = repository.index if not objects else {}
    found = {path for one in objects for path in repository.in_commit(one)} | set(on_disk)
    if not objects and not arguments.has("-v -f --invert-match --not --cached"):
        # A flag that is not known here may have had its value taken for the pattern.
        patterns += [word for word in words if not os.path.lexists(os.path.join(cwd, word))]
        found = {path for path in found if may_match(f"{repository.top}/{path}", patterns)}
    unknown = any(flag[:2] == "--" and value is None and flag != "--cached" for flag, value in arguments.flags)
    return _among(found, paths or ([] if objects or unknown else words), cwd, repository.top)


def _among(found: set[str], paths: list[str], cwd: str, top: str) -> set[str]:
    """Git's `*` crosses folders. Of its other magic, any might match."""
    if not paths or any(re.search(r"^:|[\[\\?]", path) for path in paths):
        return found
    wanted = [os.path.normpath(os.path.join(os.path.realpath(cwd), path)) for path in paths]
    wanted += map(os.path.realpath, list(wanted))
    globs = re.compile("|".join(re.escape(one).replace(r"\*", ".*") for one in wanted), re.IGNORECASE | re.DOTALL)
    return {one for one in found if any(within(f"{top}/{one}", path) for path in wanted) or globs.match(f"{top}/{one}")}


def _may_be_a_blob(word: str) -> bool:
    return bool(re.match(r"[\da-fA-F]{4,}\b", word))
