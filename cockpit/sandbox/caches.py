"""Tells caches, dependencies and build folders from source files, with or without git."""

import os
import posixpath
from pathlib import Path

from cockpit.sandbox.files import delete, walk

# These are neither frozen nor shown to runs: each could answer for code that has since changed.
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store", ".coverage"}
_DEPENDENCIES = {"node_modules", ".venv", ".tox", ".nox", ".gradle", ".next", ".zig-cache", ".stack-work"}
_MARKS = ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "CMakeCache.txt", ".rustc_info.json")
_BUILDERS_OF_TARGET = ("Cargo.toml", "pom.xml", "build.sbt")


def is_cache(path: str) -> bool:
    return path.endswith((".pyc", ".pyo")) or not _CACHES.isdisjoint(path.split("/"))


def is_build_folder(folder: str) -> bool:
    """Say whether a folder holds dependencies, or the output of a tool that notices when a source has changed."""
    above, name = os.path.split(folder)
    if name in _DEPENDENCIES or name.endswith(".egg-info"):
        return True
    if name == "target" and any(os.path.lexists(f"{above}/{one}") for one in _BUILDERS_OF_TARGET):
        return True
    return any(os.path.lexists(f"{folder}/{mark}") for mark in _MARKS)


def bytecode_folder(path: str) -> str:
    return posixpath.join(posixpath.dirname(path), "__pycache__")


def drop_bytecode(top: Path, path: str) -> None:
    """Delete what Python compiled from a file. It compares only the size and whole seconds."""
    if path.endswith(".py"):
        stem = posixpath.basename(path).removesuffix("py")
        for cached, entry in walk(top, lambda _: False, bytecode_folder(path)):
            if entry.name.startswith(stem):
                delete(top, cached)
