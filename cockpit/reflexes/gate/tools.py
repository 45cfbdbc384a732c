"""What each of the CLIs' tools does with its input."""

import os
import re
import shlex
from fnmatch import fnmatch
from typing import Any

from cockpit.reflexes.gate import searches, words
from cockpit.reflexes.gate.case import Case, Unclear
from cockpit.reflexes.gate.shell import review_script

PATCH_START = "*** Begin Patch"
PATCHED_FILE = re.compile(r"^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): *(.*?)\s*$", re.MULTILINE)
_PATCH_COMMAND = re.compile(r"apply_patch <<'(\w+)'\n(\*\*\* Begin Patch\n(?:(?!\1\n)[^\n]*\n)*)\1\n?")
_PATH_KEYS = ("file_path", "absolute_path", "notebook_path", "path", "dir_path")
# Names are without their case and underscores.
_KINDS = {
    "shell": "bash shell runshellcommand execcommand shellcommand localshell",
    "read": "read readfile notebookread viewimage",
    "list": "ls listdirectory listdir glob",
    "search": "grep grepsearch searchfilecontent",
    "write": "write writefile",
    "edit": "edit multiedit replace notebookedit",
    "patch": "applypatch",
    "network": "webfetch websearch googlewebsearch",
    "inert": "todowrite todoread writetodos updateplan toolsearch bashoutput taskoutput tasklist taskget taskcreate "
    "taskupdate updatetopic",
    # These have a dialog of their own, or start an agent whose tools come to the Gate in their turn.
    "passed": "askuserquestion askuser requestuserinput enterplanmode exitplanmode task agent",
}
_OWN_TOOL = re.compile(r"mcp__cockpit__(?!\w*__)\w+|mcp_cockpit_\w+")


def kind_of(tool: str) -> str:
    name = tool.casefold().replace("_", "")
    return next((kind for kind, names in _KINDS.items() if name in names.split()), "")


def script_of(given: dict[str, Any]) -> str:
    """Empty if there is none, or more than one."""
    match [given[key] for key in ("command", "cmd", "patch", "input") if key in given]:
        case [str(script)]:
            return script
        case [list(argv)] if all(isinstance(word, str) for word in argv):
            return shlex.join(argv)
    return ""


def review_tool(case: Case, tool: str, given: dict[str, Any], cwd: str) -> None:
    kind, script = kind_of(tool), script_of(given)
    for rule in case.policy.rule:
        about = fnmatch(tool.casefold(), rule.tool.casefold()) or (rule.pattern and rule.pattern.search(script))
        if about and rule.verdict != "allow":
            case.find(rule.verdict, rule.said)
    paths = [_path(given[key]) for key in _PATH_KEYS if given.get(key) is not None]
    if kind == "shell":
        _shell(case, given, script, cwd)
    elif kind == "patch":
        _patch(case, script, cwd)
    elif kind in ("read", "write", "edit") and not any(paths):
        raise Unclear("it names no file")
    elif kind in ("write", "edit"):
        for path in paths:
            _change(case, path, cwd, whole=kind == "write" or _replaces_all(given), shown=_has_diff(given))
    elif kind in ("read", "list", "search"):
        for path in paths or ["."]:
            _look(case, kind, given, case.read(path, cwd, contents=kind != "list"))
    elif kind == "network":
        case.ask(f"{tool} sends data over the network", "network")
    elif kind == "passed" or _OWN_TOOL.fullmatch(tool):
        case.marks.add("passed")
    elif any(rule.verdict == "allow" and fnmatch(tool.casefold(), rule.tool.casefold()) for rule in case.policy.rule):
        for path in paths:
            case.read(path, cwd)
    elif kind != "inert":
        case.ask(f"the Gate does not know the tool {tool}", "code")


def _shell(case: Case, given: dict[str, Any], script: str, cwd: str) -> None:
    if not script.strip():
        raise Unclear("it has no command")
    for key in ("workdir", "dir_path", "directory", "cwd"):
        if given.get(key):
            cwd = case.read(_path(given[key]), cwd, contents=False)
    if given.get("dangerouslyDisableSandbox") or given.get("sandbox_permissions") not in (None, "use_default"):
        case.ask("it asks to leave its CLI's sandbox")
    if given.get("shell") or given.get("env"):
        case.ask("it chooses its own shell or environment")
    if patch := _PATCH_COMMAND.fullmatch(script):
        _patch(case, patch[2], cwd)
    else:
        case.read(".", cwd, contents=False)
        case.paths.clear()
        review_script(case, script, cwd)


def _look(case: Case, kind: str, given: dict[str, Any], real: str) -> None:
    keys = ("pattern",) if kind == "list" else ("glob", "include", "include_pattern")
    globs = [_text(given[key]) for key in keys if given.get(key)]
    for glob in globs:
        if ".." in glob or re.search(r"[{,][/~]", glob):
            case.ask(f"{glob} may reach outside the project")
        case.read(words.plain(os.path.expanduser(glob)), real, contents=kind != "list")
    if kind == "search" and os.path.isdir(real):
        types = searches.globs_of_types([_text(given["type"])] if given.get("type") else [])
        searches.check(case, real, searches.Search([_text(given.get("pattern", ""))], globs + types))


def _change(case: Case, path: str, cwd: str, *, whole: bool, shown: bool) -> None:
    if not case.write(path, cwd):
        return
    real = case.name(path, cwd)
    if not shown:
        case.ask(f"it writes {case.shown(real)}, with no diff to check")
    elif whole and os.path.lexists(real):
        case.ask(f"it replaces all of {case.shown(real)}, with no diff to check")
    else:
        case.marks.add("edit")


def _replaces_all(edit: Any) -> bool:
    """An edit that names no old text is a write of the whole file."""
    if isinstance(edit, dict) and isinstance(edits := edit.get("edits"), list):
        return any(map(_replaces_all, edits))
    return not (isinstance(edit, dict) and edit.get("old_string"))


def _has_diff(given: Any) -> bool:
    match given:
        case {"edits": [_, *_] as edits}:
            return all(map(_has_diff, edits))
        case {"old_string": str(), "new_string": str()} | {"content": str()}:
            return True
    return False


def _patch(case: Case, patch: str, cwd: str) -> None:
    if not patch.lstrip().startswith(PATCH_START) or not (files := PATCHED_FILE.findall(patch)):
        raise Unclear("it is not a patch that names its files")
    if len(files) != len(re.findall(r"(?im)^\s*\*\*\* *(?:add|update|delete|move)", patch)):
        raise Unclear("not all of the patch's files are plain to see")
    for does, path in files:
        if does == "Delete File":
            case.delete(path, cwd, recursive=False)
        else:
            _change(
                case,
                os.path.expanduser(path),
                cwd,
                whole=does != "Update File",
                shown=bool(re.search(r"(?m)^[+-]", patch)),
            )


def _path(value: Any) -> str:
    """A CLI may trim a path, expand it or take it for a URL, and so open another file than the one that is judged."""
    if re.search(r"""^[\s$@'"]|\s$|^\w+:/|%[\da-fA-F]{2}""", path := _text(value)):
        raise Unclear(f"a CLI may read the path {path!r:.60} in another way")
    return os.path.expanduser(path)


def _text(value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise Unclear(f"{value!r:.40} is not a path or a pattern")
    return value
