"""Each agent's lasting copy of the project. It is not trusted: no link is followed, and git never runs there."""

import hashlib
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.sandbox import layers
from cockpit.sandbox.caches import drop_bytecode, is_build_folder, is_cache
from cockpit.sandbox.diffs import MAX_FILE_BYTES, bad_patch
from cockpit.sandbox.files import (
    LINK,
    PLAIN,
    File,
    copy_over,
    file_clock,
    is_file_or_link,
    is_within,
    parents,
    read_file,
    walk,
    write_file,
)
from cockpit.sandbox.frozen import Frozen, leaves
from cockpit.sandbox.git import ask_ignore_rules, listed
from cockpit.sandbox.locks import locked, scratch_folder
from cockpit.sandbox.patches import Change, Conflict, Patch, merged
from cockpit.sandbox.reading import link_leads_outside


def copy_path(frozen: Frozen, name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        name = "-" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
    return frozen.store / "copies" / name


def notes_of(frozen: Frozen, name: str) -> Path:
    """Return the folder for what we keep about a copy, out of its agent's reach."""
    folder = frozen.store / "notes" / copy_path(frozen, name).name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def copy_of(frozen: Frozen, name: str) -> Path:
    copy = copy_path(frozen, name)
    if copy.is_symlink():
        copy.unlink()
    if copy.is_dir():
        return copy
    notes = notes_of(frozen, name)
    with locked(notes), scratch_folder(frozen.store) as scratch:
        if not copy.is_dir():
            draft = scratch / "copy"
            draft.mkdir()
            copy_over(frozen.source, draft)
            for layer in layers.prepared(frozen):
                copy_over(layer, draft, _outside_build_folders(frozen, layer))
            (notes / "made").write_text(str(file_clock(scratch)))
            copy.parent.mkdir(exist_ok=True)
            draft.rename(copy)
    return copy


def _outside_build_folders(frozen: Frozen, top: Path, *, with_ignored: bool = False) -> Callable[[str], bool]:
    def is_wanted(path: str) -> bool:
        if path in frozen.sources or path in frozen.source_folders:
            return True
        if frozen.is_borrowed(path) and (not with_ignored or is_build_folder(f"{frozen.root}/{path}")):
            return False
        return not (is_cache(path) or is_build_folder(f"{top}/{path}"))

    return is_wanted


def files_of(frozen: Frozen, top: Path, *, with_ignored: bool = False) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the files and links of a copy, without git's, the lab's, caches and build folders."""
    is_wanted = _outside_build_folders(frozen, top, with_ignored=with_ignored)
    for path, entry in walk(top, lambda folder: not frozen.is_private(folder) and is_wanted(folder)):
        if is_file_or_link(entry) and (path in frozen.sources or not (is_cache(path) or frozen.is_private(path))):
            with suppress(OSError):
                yield path, entry.stat(follow_symlinks=False)


def touched(frozen: Frozen, name: str) -> tuple[dict[str, os.stat_result], set[str]]:
    """Return the files that may have changed since a copy was made, and the source files that it lacks."""
    copy = copy_of(frozen, name)
    made = int((notes_of(frozen, name) / "made").read_text())
    found = dict(files_of(frozen, copy))
    # A folder that was renamed brings old files to new paths.
    renamed = {one for one in frozen.source_folders if _changed_at(f"{copy}/{one}") >= made}
    suspects = {
        path: status
        for path, status in found.items()
        if status.st_ctime_ns >= made
        or path not in frozen.sources
        or (renamed and not renamed.isdisjoint(parents(path)) and _was_moved(frozen, path, status))
    }
    return suspects, frozen.sources.keys() - found.keys()


def _changed_at(path: str) -> int:
    try:
        return os.lstat(path).st_ctime_ns
    except OSError:
        return 0


def _was_moved(frozen: Frozen, path: str, status: os.stat_result) -> bool:
    original = os.lstat(f"{frozen.source}/{path}")
    return (original.st_size, original.st_mtime_ns) != (status.st_size, status.st_mtime_ns)


def changes(frozen: Frozen, name: str) -> Patch:
    if not copy_path(frozen, name).is_dir():
        return Patch()
    copy, (suspects, missing) = copy_of(frozen, name), touched(frozen, name)
    prepared = layers.prepared(frozen)
    new = {path for path in suspects if path not in frozen.sources}
    unwanted = {path for path in new if frozen.is_ignored(path) or layers.prepared_file(prepared, path, None)}
    unwanted |= _ignored_by_rule(frozen, new - unwanted)
    found = []
    for path in (suspects.keys() | missing) - unwanted:
        if path in suspects and suspects[path].st_size > MAX_FILE_BYTES:
            raise bad_patch(
                f"{path} in your copy is over 64 MiB, which is too large for a patch. Delete or restore it."
            )
        old, now = frozen.source_file(path), read_file(copy, path)
        with suppress(Conflict):
            # What the setup command did to a source file is not the agent's change.
            now = merged(layers.prepared_file(prepared, path, old), old, now)
        if not link_leads_outside(frozen, path, now):
            found.append(Change(path, old, now))
    return Patch.of(found)


def _ignored_by_rule(frozen: Frozen, paths: set[str]) -> set[str]:
    """Return the paths that the frozen .gitignore files cover. git refuses to be asked about one below a link."""
    asked = [f"./{path}" for path in paths if frozen.sources.keys().isdisjoint(parents(path))]
    asked = [path for path in asked if os.path.realpath(frozen.source / path) == str(frozen.source / path)]
    if not asked:
        return set()
    options = ("check-ignore", "--no-index", "-z", "--stdin")
    return {path[2:] for path in ask_ignore_rules(frozen.store, frozen.source, *options, feed=listed(asked))}


def write(frozen: Frozen, name: str, path: str, text: str) -> None:
    copy, inner = _locate(frozen, name, path)
    before = read_file(copy, inner)
    _save(copy, inner, File(_encoded(text), before.mode if before and before.mode != LINK else PLAIN))


def replace(frozen: Frozen, name: str, path: str, old: str, new: str) -> None:
    copy, inner = _locate(frozen, name, path)
    before = read_file(copy, inner)
    if not before:
        raise CockpitError("BAD_EDIT", f"Your copy has no file {path}. Check the path, or write the whole file.")
    sought, put = _encoded(old), _encoded(new)
    if b"\r\n" in before.data and b"\r" not in sought + put and (b"\n" not in sought or sought not in before.data):
        sought, put = sought.replace(b"\n", b"\r\n"), put.replace(b"\n", b"\r\n")
    count = before.data.count(sought) if sought else 0
    if not count:
        raise CockpitError("BAD_EDIT", f"{path} does not hold the text to replace. Copy it exactly from the file.")
    if count > 1:
        raise CockpitError("BAD_EDIT", f"{path} holds that text {count} times. Include more of the lines around it.")
    _save(copy, inner, File(before.data.replace(sought, put), before.mode))


def _encoded(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise CockpitError("BAD_EDIT", "The text holds half of a surrogate pair. Send valid Unicode.") from None


def _locate(frozen: Frozen, name: str, path: str) -> tuple[Path, str]:
    copy, inner = copy_of(frozen, name), "."
    if b"\0" not in _encoded(path):
        wanted = posixpath.normpath(posixpath.join(copy, frozen.folder, path))
        if is_within(wanted, frozen.facts.root):
            wanted = posixpath.join(copy, os.path.relpath(wanted, frozen.root))
        real = os.path.realpath(wanted)
        inner = os.path.relpath(real, frozen.root if is_within(real, frozen.facts.root) else copy)
    if leaves(inner):
        raise CockpitError("OUTSIDE_COPY", f"{path!r} is not a file in your copy. Give a path inside the project.")
    if frozen.is_private(inner):
        raise CockpitError("OUTSIDE_COPY", f"{path} belongs to git or to the cockpit. Edit the project's own files.")
    return copy, inner


def _save(copy: Path, path: str, file: File) -> None:
    try:
        if os.path.isdir(copy / path):
            raise CockpitError("BAD_EDIT", f"{path} is a folder. Name a file.")
        write_file(copy, path, file)
    except OSError as error:
        raise CockpitError("BAD_EDIT", f"{path} can't be written: {error.strerror}. Check the path.") from error
    drop_bytecode(copy, path)
