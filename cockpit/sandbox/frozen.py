"""What a store holds about a frozen project, and where."""

import json
import os
import posixpath
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from cockpit.errors import CockpitError, NewerFormat
from cockpit.sandbox.caches import is_cache
from cockpit.sandbox.files import File, is_within, parents, read_file

FORMAT = 1
STORE_PARTS = frozenset(
    {"project.json", "project.draft", "sources.json", "source", "history", "index", "rules"}
    | {"layers", "copies", "notes", "runs"}
)
# Wherever they are: a large repository may hold several labs.
PRIVATE_NAMES = frozenset({".git", ".cockpit"})


@dataclass
class Facts:
    root: str
    folder: str
    commit: str = ""
    digest: str = ""
    leave_out: list[str] = field(default_factory=list)
    # Ignored folders and very large files, which runs see where they are, copy-on-write.
    borrowed: list[str] = field(default_factory=list)
    # Untracked files that were too large to freeze, and the submodules and other repositories inside this one.
    large: list[str] = field(default_factory=list)
    nested: list[str] = field(default_factory=list)
    # Those of the nested repositories that differ from what the commit records.
    unrecorded: list[str] = field(default_factory=list)
    # The user's git object folders, which the copies read and never write.
    objects: list[str] = field(default_factory=list)
    format: int = FORMAT


class Frozen:
    def __init__(self, store: Path, facts: Facts) -> None:
        self.store = store
        self.facts = facts
        self.root = Path(facts.root)
        self.folder = facts.folder
        # The frozen files. No command ever writes here.
        self.source = store / "source"
        # The folders that this process has failed to mount as overlays.
        self.no_overlay: set[str] = set()
        self.left_out = [os.path.relpath(path, facts.root) for path in facts.leave_out if is_within(path, facts.root)]

    @property
    def commit(self) -> str:
        return self.facts.commit

    @property
    def digest(self) -> str:
        return self.facts.digest

    @cached_property
    def sources(self) -> dict[str, int]:
        """Each source file's path, with the `ctime` that the user's file had when it was frozen."""
        found: dict[str, int] = json.loads((self.store / "sources.json").read_bytes())
        return found

    @cached_property
    def source_folders(self) -> set[str]:
        holders = {path.rpartition("/")[0] for path in self.sources} - {""}
        return holders.union(*map(parents, holders))

    def source_file(self, path: str) -> File | None:
        return read_file(self.source, path) if path in self.sources else None

    def is_private(self, path: str) -> bool:
        """Say whether a path is git's or the lab's. Some file systems ignore case."""
        folded = path.casefold()
        return not PRIVATE_NAMES.isdisjoint(folded.split("/")) or any(
            is_within(folded, one.casefold()) for one in self.left_out
        )

    def is_borrowed(self, path: str) -> bool:
        return not self._borrowed.isdisjoint([path, *parents(path)])

    @cached_property
    def _borrowed(self) -> set[str]:
        return set(self.facts.borrowed)

    def is_ignored(self, path: str) -> bool:
        """Say whether a path is a cache, or something of the project's that was not frozen as source."""
        if path in self.sources:
            return False
        return is_cache(path) or self.is_borrowed(path) or read_file(self.source, path) is not None

    def relative(self, absolute: str) -> str | None:
        """Return the root-relative form of an absolute path in the project or in an agent's copy."""
        path, copies = posixpath.normpath(absolute), str(self.store / "copies")
        # The root may be reached through a link, as /tmp is on macOS.
        for form in (path, os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))):
            if is_within(form, self.facts.root):
                return os.path.relpath(form, self.root)
            if is_within(form, copies):
                return os.path.relpath(form, copies).partition("/")[2] or "."
        return None

    def save(self) -> None:
        (self.store / "sources.json").write_text(json.dumps(self.sources))
        draft = self.store / "project.draft"
        draft.write_text(json.dumps(asdict(self.facts)))
        draft.rename(self.store / "project.json")


def load_facts(store: Path) -> Facts:
    try:
        stored = json.loads((store / "project.json").read_bytes())
        if stored["format"] > FORMAT:
            raise NewerFormat(f"The frozen project in {store}", stored["format"], FORMAT)
        if (store / "source").is_dir():
            return Facts(**stored)
    except (OSError, ValueError, TypeError, KeyError):
        pass
    raise CockpitError("NO_PROJECT", f"The frozen copy of the project is gone from {store}. Ask the question again.")


def leaves(path: str) -> bool:
    """Say whether a normalised path is not below the folder that it is relative to."""
    return path in (".", "..") or path.startswith(("/", "../"))
