"""Points a run at its copy where the copy can't be mounted at the project's own path, as on macOS."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from cockpit.sandbox.files import LINK, File, is_within, read_file, walk, write_file
from cockpit.sandbox.frozen import Frozen
from cockpit.sandbox.toolchains import editable_files, editable_paths

_MAX_SCRIPT_BYTES = 64 * 1024
_LARGE_FOLDERS = (".git", "node_modules", "target", "site-packages")


def redirect(frozen: Frozen, copy: Path, command: str, env: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Rewrite the project's path in the copy's Python environments. Return the command and variables, rewritten too."""
    move_environments(copy, frozen.facts.root, str(copy))
    moved = _mover(frozen.facts.root, str(copy))
    # An environment outside the project can't be rewritten, but PYTHONPATH comes before its editable installs.
    outside = {os.path.dirname(folder) for folder in env.get("PATH", "").split(os.pathsep) if os.path.isabs(folder)}
    outside |= {f"{env.get('HOME')}/.local", env.get("VIRTUAL_ENV") or "/"}
    installed = [path for one in sorted(outside) for path in editable_paths(one) if is_within(path, frozen.facts.root)]
    imported = [os.path.dirname(path) if _is_module(path) else path for path in installed]
    variables = dict(env)
    if imported:
        variables["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, [env.get("PYTHONPATH"), *imported])))
    return moved(command), {name: moved(value) for name, value in variables.items()}


def move_environments(copy: Path, old: str, new: str) -> None:
    """Replace one folder's path by another in the scripts and editable installs of the environments in a copy."""
    moved = _mover(old, new)
    found = walk(copy, lambda folder: os.path.basename(folder) not in _LARGE_FOLDERS)
    for folder in [os.path.dirname(path) or "." for path, entry in found if entry.name == "pyvenv.cfg"]:
        scripts = [path for path, _ in walk(copy, lambda _: False, f"{folder}/bin")]
        for path in scripts + [os.path.relpath(file, copy) for file in editable_files(f"{copy}/{folder}")]:
            _rewrite(copy, path, moved)


def _mover(old: str, new: str) -> Callable[[str], str]:
    pattern = re.compile(rf"(?<![\w./-]){re.escape(old)}(?![\w.-])")
    return lambda text: pattern.sub(lambda _: new, text)


def _is_module(path: str) -> bool:
    return os.path.isfile(f"{path}/__init__.py") or not os.path.isdir(path)


def _rewrite(copy: Path, path: str, moved: Callable[[str], str]) -> None:
    file = read_file(copy, path)
    if file and (file.mode == LINK or (len(file.data) < _MAX_SCRIPT_BYTES and b"\0" not in file.data)):
        data = os.fsencode(moved(os.fsdecode(file.data)))
        if data != file.data:
            write_file(copy, path, File(data, file.mode))
