"""A project, frozen as it was when a question was asked, with the agents' copies of it and their patches."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from cockpit.sandbox import applying, copies, freezing, history, reading
from cockpit.sandbox.files import LINK, remove_tree
from cockpit.sandbox.frozen import Frozen, load_facts
from cockpit.sandbox.patches import Patch


class Project(Frozen):
    @classmethod
    def freeze(
        cls,
        folder: Path,
        store: Path,
        *,
        within: Path,
        leave_out: Sequence[Path] = (),
        commit: str = "",
        uncommitted: str = "",
    ) -> "Project":
        """Freeze the project around `folder` into `store`, replacing what was there. The project is only read.

        Its root is the git top level, or else `within`. With `commit`, that commit and the diff `uncommitted` are
        frozen instead of the working tree. No copy or run sees the paths in `leave_out`.
        """
        return cls(store.resolve(), freezing.freeze(folder, store, within, leave_out, commit, uncommitted))

    @classmethod
    def open(cls, store: Path) -> "Project":
        return cls(store.resolve(), load_facts(store))

    def moved_to(self, root: Path) -> "Project":
        """Note that the user's project is now at another path, and return it as it then is."""

        def moved(path: str) -> str:
            return str(root / Path(path).relative_to(self.root)) if Path(path).is_relative_to(self.root) else path

        facts = self.facts
        leave_out, objects = list(map(moved, facts.leave_out)), list(map(moved, facts.objects))
        project = Project(self.store, dataclasses.replace(facts, root=str(root), leave_out=leave_out, objects=objects))
        if objects:
            history.point_at_objects(project)
        project.save()
        return project

    def remove(self) -> None:
        (self.store / "project.json").unlink(missing_ok=True)
        remove_tree(self.store)

    def has(self, path: str) -> bool:
        """Say whether a root-relative path is a frozen source file, or a folder that holds one."""
        path = os.path.normpath(path)
        return path in self.sources or path in self.source_folders

    def read(self, path: str) -> bytes | None:
        """Return a frozen source file. A link is followed only to another one."""
        file = self.source_file(os.path.normpath(path))
        if file and file.mode == LINK:
            file = self.source_file(os.path.relpath(os.path.realpath(self.source / path), self.source))
        return file.data if file and file.mode != LINK else None

    def uncommitted(self, skip: Callable[[str, bool], bool]) -> tuple[str, list[str]]:
        """Return the diff from the commit to the frozen files, and the changed paths that it leaves out.

        `skip` is given each changed path, and whether the commit has it.
        """
        return history.uncommitted_changes(self, skip)

    def copy_path(self, name: str) -> Path:
        return copies.copy_path(self, name)

    def copy_of(self, name: str) -> Path:
        """Return the root of an agent's lasting copy, making it on first use."""
        return copies.copy_of(self, name)

    def changes(self, name: str) -> Patch:
        """Return what an agent has changed in its copy, without ignored files, caches and links that lead outside."""
        return copies.changes(self, name)

    def write(self, name: str, path: str, text: str) -> None:
        copies.write(self, name, path, text)

    def replace(self, name: str, path: str, old: str, new: str) -> None:
        """Replace the one place where `old` stands in a file of an agent's copy."""
        copies.replace(self, name, path, old, new)

    def read_patch(self, text: str) -> Patch:
        """Read a unified diff as models write them. Blank text is the empty patch."""
        return reading.read_patch(self, text)

    def join(self, patches: Iterable[Patch]) -> Patch:
        return reading.join(self, patches)

    def apply_to_project(self, patch: Patch) -> None:
        applying.apply_to_project(self.root, patch)
