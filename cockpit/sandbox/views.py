"""Builds the folders that a run sees: overlays where they can be mounted, and plain copies elsewhere."""

import errno
import hashlib
import os
import re
import stat
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from cockpit.sandbox import copies, layers
from cockpit.sandbox.caches import bytecode_folder, drop_bytecode
from cockpit.sandbox.diffs import bad_patch
from cockpit.sandbox.files import (
    File,
    copy_file,
    copy_over,
    delete,
    folder_of,
    is_within,
    make_folder,
    parents,
    status_of,
    write_file,
)
from cockpit.sandbox.frozen import Frozen
from cockpit.sandbox.history import files_at
from cockpit.sandbox.launching import Unmounted
from cockpit.sandbox.patches import Conflict, Patch, merged


class View:
    def __init__(self, frozen: Frozen, scratch: Path, *, overlays: bool) -> None:
        self._frozen = frozen
        self.overlays = overlays
        self.scratch = scratch
        # Listed before any file is patched, so that a patched file is newer than all that they hold.
        self.layers = layers.all_layers(frozen)
        self.written = scratch / "written"
        # The folder that takes the project's writes, and the one at which the whole project appears.
        self.upper = self.project = self.written / layers.PROJECT
        # What the keeper mounts: the target, the upper and work folders, and the lower ones from the top down.
        self.mounts: list[tuple[str, str, str, list[str]]] = []
        self.upper.mkdir(parents=True)

    def show_throw_away(self, patch: Patch | None, rev: str, command: str) -> None:
        frozen = self._frozen
        if self.overlays:
            self.project = self._overlay(layers.PROJECT, self.upper, [frozen.source, *self._borrowed_layers()])
        else:
            _clone(frozen.source, self.upper)
            self._copy_borrowed(self.upper)
            self._copy_layers(layers.PROJECT, self.upper)
        prepared = layers.prepared(frozen)
        files = {path: frozen.source_file(path) for path in _edited_since(frozen)}
        files |= files_at(frozen, rev, command, self.scratch) if rev else {}
        for change in patch.changes if patch else ():
            try:
                files[change.path] = merged(change.old, change.new, files.get(change.path, change.old))
            except Conflict as where:
                raise bad_patch(f"The patch does not fit {change.path} at {rev}, which differs {where}.") from None
        for path, file in files.items():
            old = frozen.source_file(path)
            with suppress(Conflict):
                files[path] = merged(old, file, layers.prepared_file(prepared, path, old))
        self._put(files)

    def show_copy(self, name: str) -> None:
        frozen = self._frozen
        self.upper = self.project = copies.copy_of(frozen, name)
        if self.overlays:
            self.project = self._overlay(layers.PROJECT, self.upper, self._borrowed_layers())
        else:
            self._copy_borrowed(self.upper)
            for layer in layers.prepared(frozen):
                copy_over(layer, self.upper, lambda path: _is_free_or_folder(self.upper, path))
        # A build in a lower layer may be newer than the agent's edit, and bytecode knows only whole seconds.
        edited = [path for path in copies.touched(frozen, name)[0] if path in frozen.sources]
        for path in {*edited, *_edited_since(frozen)}:
            with suppress(OSError), folder_of(self.upper, path) as (folder, last):
                os.utime(last, dir_fd=folder, follow_symlinks=False)
            self._hide_bytecode(path)

    def home(self) -> tuple[Path, Path]:
        """Return the folder that takes the writes to the run's home, and the one at which that home appears."""
        upper = self.written / layers.HOME
        upper.mkdir()
        if self.overlays and self._parts(layers.HOME):
            return upper, self._overlay(layers.HOME, upper, [])
        self._copy_layers(layers.HOME, upper)
        return upper, upper

    def toolchain(self, path: str) -> Path:
        """Return a copy-on-write view of a folder outside the project."""
        key = toolchain_key(path)
        if any(point != path and is_within(point, path) for point in self._mount_points):
            raise Unmounted(key)
        (self.written / key).mkdir()
        return self._overlay(key, self.written / key, [Path(path)])

    @cached_property
    def _mount_points(self) -> list[str]:
        """An overlay would not show what is mounted inside its lower folder, such as a container's volume."""
        points = [line.split(b" ")[4] for line in Path("/proc/self/mountinfo").read_bytes().splitlines()]
        return [os.fsdecode(re.sub(rb"\\(\d{3})", lambda code: bytes([int(code[1], 8)]), one)) for one in points]

    def _parts(self, key: str) -> list[Path]:
        return [layer / key for layer in self.layers if (layer / key).is_dir()]

    def _overlay(self, key: str, upper: Path, lowers: list[Path]) -> Path:
        lowers = [*reversed(self._parts(key)), *lowers]
        if not lowers:
            return upper
        target, work = self.scratch / key, self.scratch / f"{key}.work"
        target.mkdir()
        work.mkdir()
        self.mounts.append((str(target), str(upper), str(work), list(map(str, lowers))))
        return target

    def _copy_layers(self, key: str, target: Path) -> None:
        for part in self._parts(key):
            copy_over(part, target)

    def _borrowed_layers(self) -> list[Path]:
        """Return the user's own folder, under a layer that deletes all of it but the borrowed paths."""
        frozen, mask = self._frozen, self.scratch / "mask"
        if not frozen.facts.borrowed:
            return []
        inner = [
            os.path.relpath(point, frozen.root) for point in self._mount_points if is_within(point, frozen.facts.root)
        ]
        holders = {""}.union(*map(parents, frozen.facts.borrowed))
        shown = holders | set(frozen.facts.borrowed)
        if any(point in shown or frozen.is_borrowed(point) for point in inner):
            raise Unmounted(layers.PROJECT)
        hidden = {path for path in frozen.left_out if os.path.dirname(path) in holders or frozen.is_borrowed(path)}
        for holder in holders:
            (mask / holder).mkdir(parents=True, exist_ok=True)
            with suppress(OSError):
                hidden.update(os.path.join(holder, name) for name in os.listdir(frozen.root / holder))
        for path in sorted(hidden - shown):
            with suppress(NotADirectoryError, FileExistsError):
                os.makedirs(os.path.dirname(f"{mask}/{path}"), exist_ok=True)
                _make_whiteout(f"{mask}/{path}")
        return [mask, frozen.root]

    def _copy_borrowed(self, target: Path) -> None:
        frozen = self._frozen
        for path in frozen.facts.borrowed:
            found = status_of(frozen.root, path)
            if not found or status_of(target, path):
                continue
            if parents(path):
                make_folder(target, parents(path)[-1])
            if not stat.S_ISDIR(found.st_mode):
                copy_file(f"{frozen.root}/{path}", f"{target}/{path}")
            elif any(path in parents(private) for private in frozen.left_out):
                copy_over(frozen.root, target, lambda inner: not frozen.is_private(inner), path)
            else:
                make_folder(target, path)
                _clone(frozen.root / path, target / path)

    def _put(self, files: Mapping[str, File | None]) -> None:
        """Write and delete files. Each written one is newer than every build, so build tools compile it again."""
        written = {path: file for path, file in files.items() if file}
        holders = set[str]().union(*map(parents, written))
        for path in sorted(files.keys() - written.keys() - holders):
            self._remove(_emptied(self._frozen, path, files, holders))
        for path, file in written.items():
            if parents(path):
                make_folder(self.upper, parents(path)[-1])
            delete(self.upper, path)
            write_file(self.upper, path, file)
            self._hide_bytecode(path)

    def _remove(self, path: str) -> None:
        delete(self.upper, path)
        if self.overlays:
            with suppress(OSError), folder_of(self.upper, path, make=True) as (folder, name):
                _make_whiteout(name, folder)

    def _hide_bytecode(self, path: str) -> None:
        drop_bytecode(self.upper, path)
        if path.endswith(".py") and self.overlays:
            stem, folder = os.path.basename(path).removesuffix("py"), bytecode_folder(path)
            for part in self._parts(layers.PROJECT):
                with suppress(OSError):
                    for name in os.listdir(part / folder):
                        if name.startswith(stem):
                            self._remove(f"{folder}/{name}")


def _make_whiteout(path: str, folder: int | None = None) -> None:
    """Make the mark by which a layer deletes a name. A file system that refuses it can't hold a layer."""
    try:
        os.mknod(path, stat.S_IFCHR, dir_fd=folder)
    except OSError as error:
        if error.errno in (errno.EPERM, errno.ENOTSUP, errno.EINVAL, errno.ENOSYS):
            raise Unmounted(layers.PROJECT) from error
        raise


def toolchain_key(path: str) -> str:
    return "tool-" + hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def is_toolchain_key(name: str) -> bool:
    return name.startswith("tool-")


def _emptied(frozen: Frozen, path: str, files: Mapping[str, File | None], holders: set[str]) -> str:
    """Return the outermost folder that deleting `path` empties, or else `path`. Python imports an empty folder."""
    for folder in reversed(parents(path)):
        inside = (one for one in frozen.sources if one.startswith(f"{folder}/"))
        needed = folder in holders or any(
            folder in (one, *parents(one)) for one in (frozen.folder, *frozen.facts.borrowed)
        )
        if needed or any(files.get(one, True) for one in inside):
            break
        path = folder
    return path


def _edited_since(frozen: Frozen) -> list[str]:
    """Return the source files that the user has changed since, and may have built where a run sees it."""
    edited, root = [], frozen.facts.root
    for path, changed in frozen.sources.items():
        try:
            if os.lstat(f"{root}/{path}").st_ctime_ns != changed:
                edited.append(path)
        except OSError:
            continue
    return edited


def _is_free_or_folder(top: Path, path: str) -> bool:
    found = status_of(top, path)
    return not found or stat.S_ISDIR(found.st_mode)


def _clone(source: Path, target: Path) -> None:
    """Copy a folder's contents into an empty one, sharing their blocks where the file system can."""
    options = ["-cRpP"] if sys.platform == "darwin" else ["-a", "--no-preserve=ownership", "--reflink=auto"]
    if subprocess.run(["/bin/cp", *options, f"{source}/.", target], capture_output=True).returncode:
        copy_over(source, target)
