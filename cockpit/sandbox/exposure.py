"""Decides what a confined run sees of the host's files. Whatever is not named here does not exist for it."""

import os
import re
import stat
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cache
from pathlib import Path

from cockpit.sandbox.files import is_within, walk
from cockpit.sandbox.frozen import Frozen
from cockpit.sandbox.grants import Grants, holds_secret
from cockpit.sandbox.toolchains import SYSTEM, homes, needed_paths

_LAB_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
    "XDG_CACHE_HOME": ".cache",
}
_CREDENTIALS = ("credentials", "credentials.toml", ".netrc", ".env", ".git-credentials", ".git/config")
_SETTINGS = ("config", "config.toml", ".npmrc", "etc/npmrc", "pip.conf", ".condarc", "uv.toml")


class Access(Enum):
    READ = "read"
    # Readable, and writes are thrown away.
    TOOL = "tool"
    WRITE = "write"
    HIDDEN = "hidden"
    # A settings file, shown without the lines that hold secrets.
    FILTERED = "filtered"
    # The project, the home folder and /tmp: the run has its own.
    OWN = "own"


@dataclass
class Exposure:
    home: str
    # Real paths. Each rules what lies below it, up to the next one.
    paths: dict[str, Access]
    # The links on the way to them, with their targets.
    links: dict[str, str]

    def ruling(self, path: str) -> str:
        """Return the nearest named path at or above `path`, or "" if there is none."""
        while path not in self.paths and path != "/":
            path = os.path.dirname(path)
        return path if path in self.paths else ""

    def shows(self, path: str) -> bool:
        return self.paths.get(self.ruling(path)) in (Access.READ, Access.TOOL, Access.WRITE)

    def hide(self, paths: Iterable[str], how: Access = Access.HIDDEN) -> None:
        for path in sorted(filter(os.path.exists, paths)):
            real = os.path.realpath(path)
            if real not in self.paths and self.shows(real):
                self.paths[real] = how


def exposure_of(frozen: Frozen, env: Mapping[str, str], grants: Grants) -> Exposure:
    home, root = homes(env)[0], frozen.facts.root
    system = [path for path in SYSTEM if os.path.exists(path)]
    tools = needed_paths(frozen, env)
    history = [path for path in frozen.facts.objects if not is_within(path, root)]
    python = [sys.base_prefix] if grants.ports else []
    granted = {
        path: writable for path, writable in grants.places().items() if not is_within(os.path.realpath(path), root)
    }
    named = [*system, *tools, *python, *granted, env.get("HOME", home), env.get("PWD", root)]
    seen = Exposure(home, {}, {link: os.readlink(link) for path in named for link in _links_to(path)})

    for path in sorted(map(os.path.realpath, system)):
        if not seen.shows(path):
            seen.paths[path] = Access.READ
    seen.paths |= {path: Access.OWN for path in ("/tmp", home, root) if path != "/"}
    seen.hide(homes(env))
    for path in sorted(map(os.path.realpath, tools)):
        if not seen.shows(path) or path == "/usr/local":
            seen.paths[path] = Access.TOOL if os.path.isdir(path) else Access.READ
            seen.hide(homes(env))
    for path in map(os.path.realpath, python + history):
        if not seen.shows(path):
            seen.paths[path] = Access.READ
    folders = {*map(os.path.realpath, tools)}
    seen.hide(file for folder in folders for name in _CREDENTIALS if os.path.isfile(file := f"{folder}/{name}"))
    seen.hide(filter(_has_secret, (f"{folder}/{name}" for folder in folders for name in _SETTINGS)), Access.FILTERED)
    seen.hide(_private_system_files())

    for path, writable in granted.items():
        seen.paths[os.path.realpath(path)] = Access.WRITE if writable else Access.READ
    # A socket is granted by its own name or its folder's, and not by a wider folder's.
    opened = set(map(os.path.realpath, granted)) - {"/tmp", "/run", *homes(env)}
    seen.hide(path for path in _sockets() if os.path.dirname(os.path.realpath(path)) not in opened)
    # No grant of a folder above them opens these.
    seen.hide([*_lab_folders(env), str(frozen.store.parent), str(frozen.store), *frozen.facts.leave_out])
    return seen


def _links_to(path: str, depth: int = 0) -> list[str]:
    """Return each link that the kernel follows on its way to `path`."""
    found, reached = [], "/"
    for name in path.split("/") if os.path.isabs(path) and depth < 8 else []:
        step = os.path.normpath(os.path.join(reached, name))
        if os.path.islink(step):
            found += [step, *_links_to(os.path.join(reached, os.readlink(step)), depth + 1)]
            step = os.path.realpath(step)
        reached = step
    return found


def _lab_folders(env: Mapping[str, str]) -> list[str]:
    found = [f"{home}/{usual}/brenner-cockpit" for home in homes(env) for usual in _LAB_FOLDERS.values()]
    for source in (env, os.environ):
        found += [f"{source[name]}/brenner-cockpit" for name in [*_LAB_FOLDERS, "XDG_RUNTIME_DIR"] if name in source]
        found.append(source.get("COCKPIT_RUNTIME_DIR") or f"/tmp/cockpit-{os.getuid()}")
    return found


def without_secrets(path: str) -> str:
    lines = Path(path).read_text(errors="replace").splitlines(keepends=True)
    return "".join(line for line in lines if not _is_secret(line))


def _is_secret(line: str) -> bool:
    return holds_secret(line) or "_auth" in line


def _has_secret(path: str) -> bool:
    try:
        return os.path.isfile(path) and _is_secret(Path(path).read_text(errors="replace"))
    except OSError:
        return False


@cache
def _private_system_files() -> list[str]:
    """Return what this user may read in /etc and others may not, such as /etc/shadow for root."""
    private: set[str] = set()
    for path, entry in walk(Path("/etc"), lambda folder: folder not in private):
        with suppress(OSError):
            if not entry.is_symlink() and not entry.stat().st_mode & stat.S_IROTH and os.access(entry.path, os.R_OK):
                private.add(path)
    return [f"/etc/{path}" for path in private]


def _sockets() -> list[str]:
    """Return the host's bound Unix sockets. An overlay stops a connection to one, but a read-only mount doesn't."""
    try:
        table = os.fsdecode(Path("/proc/net/unix").read_bytes())
    except OSError:
        return []
    return [path for path in set(re.findall(r"^(?:\S+ +){7}(/.*)", table, re.MULTILINE)) if _is_socket(path)]


def _is_socket(path: str) -> bool:
    try:
        return stat.S_ISSOCK(os.lstat(path).st_mode)
    except OSError:
        return False
