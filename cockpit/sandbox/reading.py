"""Turns a diff into a patch of the frozen project, and refuses one that reaches beyond its source files."""

import os
import posixpath
import re
from collections.abc import Iterable
from itertools import dropwhile

from cockpit.errors import CockpitError
from cockpit.sandbox.diffs import Section, bad_patch, read_sections
from cockpit.sandbox.files import LINK, PLAIN, File, parents
from cockpit.sandbox.frozen import Frozen, leaves
from cockpit.sandbox.patches import Change, Conflict, Patch, merged
from cockpit.sandbox.placing import apply_blocks

_MAX_NAME_BYTES = 255


def read_patch(frozen: Frozen, text: str) -> Patch:
    if not text.strip():
        return Patch()
    sections = read_sections(text)
    if not sections:
        raise bad_patch("The patch is not a unified diff. Start each file with `--- a/PATH`, `+++ b/PATH` and `@@`.")
    draft = _Draft(frozen)
    for section in sections:
        draft.take(section)
    patch = _checked(frozen, draft.files)
    if not patch:
        raise bad_patch("The patch changes nothing. Mark removed lines with `-` and added lines with `+`.")
    return patch


def join(frozen: Frozen, patches: Iterable[Patch]) -> Patch:
    files: dict[str, File | None] = {}
    for patch in patches:
        for change in patch.changes:
            try:
                files[change.path] = merged(change.old, change.new, files.get(change.path, change.old))
            except Conflict as where:
                raise bad_patch(f"The patches change {change.path} in different ways {where}. Write one.") from None
    return _checked(frozen, files)


def link_leads_outside(frozen: Frozen, path: str, file: File | None) -> bool:
    if not file or file.mode != LINK:
        return False
    target = os.fsdecode(file.data)
    # After a name that is itself a link, `..` could lead anywhere.
    if not target or "\0" in target or ".." in dropwhile(lambda part: part == "..", target.split("/")):
        return True
    reached = _followed(frozen, posixpath.join(posixpath.dirname(path), target))
    return target.startswith("/") or (reached != "." and leaves(reached)) or frozen.is_private(reached)


def _followed(frozen: Frozen, path: str) -> str:
    """Return the path that is reached through the project's own links."""
    real = os.path.realpath(frozen.source / path)
    return frozen.relative(real) or os.path.relpath(real, frozen.source)


def _checked(frozen: Frozen, files: dict[str, File | None]) -> Patch:
    patch = Patch.of(Change(path, frozen.source_file(path), file) for path, file in files.items())
    after = {change.path: change.new for change in patch.changes}
    for path, file in after.items():
        if not file:
            continue
        if link_leads_outside(frozen, path, file):
            raise bad_patch(f"The patch makes {path} a link that leads outside the project. Leave it out.")
        for parent in parents(path):
            if after.get(parent, parent in frozen.sources or os.path.isfile(frozen.source / parent)):
                raise bad_patch(f"The patch puts {path} inside {parent}, which is not a folder. Choose another path.")
        if path not in frozen.sources and os.path.isdir(frozen.source / path):
            inside = [one for one in frozen.sources if one.startswith(f"{path}/")]
            if (not inside and os.listdir(frozen.source / path)) or any(after.get(one, True) for one in inside):
                raise bad_patch(f"The patch writes {path}, which is a folder. Name a file.")
    return patch


class _Draft:
    """The files as the sections read so far have left them."""

    def __init__(self, frozen: Frozen) -> None:
        self._frozen = frozen
        self.files: dict[str, File | None] = {}
        # The folder that the paths so far were relative to.
        self._base: str | None = None

    def take(self, section: Section) -> None:
        """Apply a section under the first reading of its paths that works."""
        if _adds_from_nothing(section) and not any(self._file(new) for _, _, new in self._readings(section)):
            section.creates = True
        errors: list[tuple[bool, CockpitError]] = []
        for base, old, new in self._readings(section):
            try:
                self._apply(section, old, new)
            except CockpitError as error:
                if section.creates:
                    raise
                errors.append((old in self._frozen.sources, error))
            else:
                self._base = self._base if section.creates else base
                return
        raise max(errors, key=lambda found: found[0])[1]

    def _spellings(self, section: Section) -> list[tuple[str, str]]:
        """Return what the old and new names may mean, the likeliest first."""
        given = old, new = section.old_name, section.new_name
        if section.move:
            return [given]
        bare = (re.sub(r"^[ab]/", "", old), re.sub(r"^[ab]/", "", new))
        if section.creates:
            is_a_folder = not section.from_git and new.startswith("a/") and self._is_folder(self._frozen.folder, "a")
            found = [given if is_a_folder else bare]
        else:
            found = [given, bare] if old == new else [bare, given]
        if old.partition("/")[0] != new.partition("/")[0] and "/" in old and "/" in new:
            # As in `diff -ru before after`, or with git's other prefixes.
            found.append((old.partition("/")[2], new.partition("/")[2]))
        if self._frozen.relative(f"/{bare[1]}") and not bare[1].startswith("/"):
            # An absolute path that lost its slash to the prefix. A project at /app may have a folder `app`, though.
            found.insert(0 if len(self._frozen.root.parts) > 2 else len(found), (f"/{bare[0]}", f"/{bare[1]}"))
        return found

    def _readings(self, section: Section) -> list[tuple[str, str, str]]:
        for name in (section.old_name, section.new_name):
            if "\0" in name or any(len(os.fsencode(part)) > _MAX_NAME_BYTES for part in name.split("/")):
                raise bad_patch(f"{name[:80]!r} can't be a file's name. Give its path in the project.")
        spellings, folder = self._spellings(section), self._frozen.folder
        bases = [".", folder] if section.from_git else [folder, "."]
        if self._base:
            bases.insert(0, self._base)
        elif section.creates and not self._is_folder(folder, posixpath.dirname(spellings[0][1])):
            named_from_root = spellings[0][1].startswith(f"{folder}/")
            if named_from_root or self._is_folder(".", posixpath.dirname(spellings[0][1])):
                bases.insert(0, ".")
        return [
            (base, self._path(base, old), self._path(base, new))
            for old, new in dict.fromkeys(spellings)
            for base in dict.fromkeys(bases)
        ]

    def _is_folder(self, base: str, path: str) -> bool:
        return os.path.isdir(self._frozen.source / base / path)

    def _path(self, base: str, name: str) -> str:
        if name.startswith("/"):
            return self._frozen.relative(name) or name
        return posixpath.normpath(posixpath.join(base, name))

    def _file(self, path: str) -> File | None:
        return self.files[path] if path in self.files else self._frozen.source_file(path)

    def _allowed(self, path: str, *, follow: bool = False) -> str:
        """Return the path of the source file that `path` stands for. Raise BAD_PATCH if it may not be changed."""
        frozen, real = self._frozen, path
        if not leaves(path) and self.files.keys().isdisjoint(parents(path)):
            above, name = posixpath.split(path)
            real = _followed(frozen, path) if follow else posixpath.normpath(f"{_followed(frozen, above)}/{name}")
        if leaves(real):
            raise bad_patch(f"The patch names {path}, which is not a file in the project. Change only its own files.")
        if frozen.is_private(real):
            raise bad_patch(f"The patch changes {path}, which belongs to git or to the cockpit. Leave it out.")
        if frozen.is_ignored(real):
            raise bad_patch(f"The patch changes {path}, which is ignored or generated. Change the project's source.")
        return real

    def _apply(self, section: Section, old: str, new: str) -> None:
        is_move = old != new and (bool(section.move) or section.from_git)
        if not is_move:
            # As in `diff -u app.py.orig app.py`.
            old = new = old if not self._file(new) and self._file(old) else new
        old, new = self._allowed(old), self._allowed(new)
        before = self._file(old)
        if before and before.mode == LINK and not (is_move or section.deletes or _edits_link(section, before)):
            old = new = self._allowed(old, follow=True)
            before = self._file(old)
        if not before and not section.creates:
            raise bad_patch(f"The patch changes {old}, which the project does not have. {self._hint(old)}")
        if (section.creates and before and before.data) or (is_move and self._file(new)):
            raise bad_patch(f"The patch creates {new}, which already exists. Give a diff against that file.")
        if section.deletes:
            self.files[old] = None
            return
        if section.literal is not None:
            data = section.literal
        elif before:
            data = apply_blocks(old, before.data, section.blocks)
        else:
            data = b"".join(line for block in section.blocks for mark, line in block.lines if mark != "-")
        if is_move and section.move != "copy":
            self.files[old] = None
        self.files[new] = File(data, section.new_mode or (before.mode if before else PLAIN))

    def _hint(self, path: str) -> str:
        name = posixpath.basename(path)
        alike = [one for one in self._frozen.sources if posixpath.basename(one) == name]
        return f"Did you mean {' or '.join(alike[:3])}?" if alike else "For a new file, write `--- /dev/null`."


def _adds_from_nothing(section: Section) -> bool:
    """Say whether a section reads `@@ -0,0`, as a new file does whose `---` line is not /dev/null."""
    first = section.blocks[0] if len(section.blocks) == 1 and not section.move else None
    return bool(first and first.start == 0 and all(mark == "+" for mark, _ in first.lines))


def _edits_link(section: Section, link: File) -> bool:
    """Say whether a section changes where a link points, and not the file that it points to."""
    removed = b"".join(line for block in section.blocks for mark, line in block.lines if mark == "-")
    return section.literal is not None or removed == link.data
