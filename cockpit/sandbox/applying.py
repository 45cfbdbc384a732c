"""Applies a patch to the user's real files: all of it, or none."""

import os
from contextlib import suppress
from pathlib import Path

from cockpit.errors import CockpitError, Refused
from cockpit.sandbox.caches import drop_bytecode
from cockpit.sandbox.files import File, delete_empty_parents, folder_of, read_file, write_file
from cockpit.sandbox.patches import Change, Conflict, Patch, edits_between, merged


def apply_to_project(root: Path, patch: Patch) -> None:
    needed = Patch.of(_rebased(root, change) for change in patch.changes)
    if not needed:
        raise Refused("ALREADY_APPLIED", f"The files in {root} already have this patch. There is nothing to do.")
    done: list[Change] = []
    try:
        for change in sorted(needed.changes, key=lambda one: one.new is not None):
            _put(root, change.path, change.new)
            done.append(change)
    except BaseException as error:
        for earlier in reversed(done):
            with suppress(OSError):
                _put(root, earlier.path, earlier.old)
        if isinstance(error, OSError):
            raise _conflict(f"{change.path} can't be written ({error.strerror}).") from error
        raise


def _rebased(root: Path, change: Change) -> Change:
    """Return the change that gives the user's file, as it is now, the patch's edits."""
    now = read_file(root, change.path)
    if now and change.old and change.new and _has_edits(change.old, change.new, now):
        return Change(change.path, now, now)
    try:
        return Change(change.path, now, merged(change.old, change.new, now))
    except Conflict as where:
        raise _conflict(f"{change.path} has changed {where} since the question was asked.") from None


def _has_edits(old: File, new: File, now: File) -> bool:
    """Say whether `now` is `new` with later edits elsewhere, so that an insertion is not made twice."""
    try:
        merged(new, old, now)
    except Conflict:
        return False
    undone = {(edit.start, edit.end) for edit in edits_between(new.data, old.data)}
    later = edits_between(new.data, now.data)
    return (
        now.mode == new.mode
        and undone.isdisjoint((edit.start, edit.end) for edit in later)
        and _distance(new, now) < _distance(old, now)
    )


def _distance(first: File, second: File) -> int:
    return sum(edit.end - edit.start + len(edit.lines) for edit in edits_between(first.data, second.data))


def _put(root: Path, path: str, file: File | None) -> None:
    if file:
        write_file(root, path, file)
        # Python's bytecode would hide an edit that keeps the size and falls in the same second.
        drop_bytecode(root, path)
        return
    with folder_of(root, path) as (folder, name):
        os.unlink(name, dir_fd=folder)
    delete_empty_parents(root, path)


def _conflict(cause: str) -> CockpitError:
    return Refused("PATCH_CONFLICT", f"{cause} Nothing was changed. Apply the patch by hand, or ask again.")
