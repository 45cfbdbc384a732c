"""What the setup command and warming runs wrote. Later runs see these layers, and can't change them.

A layer has a folder for the project, one for the home folder, and one for each toolchain that was written to.
"""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from cockpit.sandbox.caches import is_build_folder
from cockpit.sandbox.files import (
    File,
    delete,
    folder_of,
    is_file_or_link,
    read_file,
    status_of,
    walk,
)
from cockpit.sandbox.frozen import Frozen

PROJECT, HOME = "project", "home"
_SETUP_MARK = "setup"
_MAX_LAYERS = 8
_HOME_CACHES = (".cache/go-build", ".cache/ccache", ".cache/sccache", ".cache/zig")


def all_layers(frozen: Frozen) -> list[Path]:
    """Return the layers, oldest first."""
    return sorted((frozen.store / "layers").glob("[0-9]*"))


def prepared(frozen: Frozen) -> list[Path]:
    """Return the project's folder in each layer that a setup command wrote, oldest first."""
    return [layer / PROJECT for layer in all_layers(frozen) if (layer / _SETUP_MARK).exists()]


def prepared_file(prepared_folders: list[Path], path: str, otherwise: File | None) -> File | None:
    """Return a file as the setup commands left it."""
    for folder in reversed(prepared_folders):
        if status_of(folder, path):
            return read_file(folder, path)
    return otherwise


def keep_setup(frozen: Frozen, written: Path, since: int) -> None:
    """Make a layer of all that a run wrote."""
    delete(written / PROJECT, ".git")
    _drop_older(written / PROJECT, since)
    _drop_older(written / HOME, since)
    (written / _SETUP_MARK).touch()
    for number in count(len(all_layers(frozen))):
        if _publish(frozen, written, number):
            return


def keep_caches(frozen: Frozen, written: Path, since: int, below: list[Path]) -> None:
    """Make a layer of the build folders and bytecode that a run wrote over the layers `below`, and of nothing else."""
    if len(below) >= _MAX_LAYERS:
        return
    layer, caches = written.with_name("layer"), set[str]()
    for path, entry in walk(written / PROJECT, lambda folder: folder not in caches and folder != ".git"):
        if not entry.is_dir(follow_symlinks=False):
            if path in frozen.sources and entry.stat(follow_symlinks=False).st_ctime_ns >= since:
                # What it built may come from its own edits.
                return
        elif path not in frozen.source_folders and (
            entry.name == "__pycache__" or is_build_folder(entry.path) or is_build_folder(f"{frozen.root}/{path}")
        ):
            caches.add(path)
    tools = [one.name for one in written.iterdir() if one.name not in (PROJECT, HOME)]
    # The folders above a cache are made anew: the run's own may be marked as hiding the frozen ones.
    moves = [f"{PROJECT}/{path}" for path in caches] + [f"{HOME}/{path}" for path in _HOME_CACHES] + tools
    layer.mkdir()
    for path in moves:
        with suppress(OSError), folder_of(written, path) as (above, name):
            if not os.path.islink(written / path) and _drop_older(written / path, since):
                (layer / path).parent.mkdir(parents=True, exist_ok=True)
                os.rename(name, layer / path, src_dir_fd=above)
    if any(layer.iterdir()):
        # If another run has added a layer meanwhile, this one is dropped: two halves of builds need not fit.
        _publish(frozen, layer, len(below))


def _drop_older(top: Path, since: int) -> bool:
    """Delete the files that a plain copy began with. Say whether any are left."""
    any_left = False
    for _, entry in walk(top):
        if is_file_or_link(entry):
            if entry.stat(follow_symlinks=False).st_ctime_ns < since:
                with suppress(PermissionError):
                    os.unlink(entry.path)
            else:
                any_left = True
    return any_left


def _publish(frozen: Frozen, folder: Path, number: int) -> bool:
    target = frozen.store / "layers" / f"{number:04}"
    target.parent.mkdir(exist_ok=True)
    try:
        folder.rename(target)
    except OSError:
        if target.exists():
            return False
        raise
    return True
