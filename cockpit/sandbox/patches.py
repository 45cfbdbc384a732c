"""A patch: some files as they were and as they become, from which its hunks and its text follow."""

import base64
import difflib
import hashlib
import io
import os
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

from cockpit.sandbox.files import LINK, File

NO_NEWLINE = b"\\ No newline at end of file\n"
_CONTEXT = 3
# Past this many lines, an exact comparison can take minutes.
_EXACT_LINES = 1500


class Conflict(Exception):
    """Two changes to one file can't both be made. The argument says where."""


@dataclass(frozen=True)
class Hunk:
    """One contiguous change. Its lines have no line endings. An insertion goes before `line`."""

    path: str
    line: int
    removed: tuple[str, ...]
    added: tuple[str, ...]
    creates: bool = False
    # Whether it stands for all that happens to a new, deleted, binary or mode-changed file.
    whole: bool = False
    content: bytes = field(default=b"", repr=False)


@dataclass(frozen=True)
class Change:
    path: str
    old: File | None
    new: File | None

    @cached_property
    def edits(self) -> list["Edit"]:
        return edits_between(_data(self.old), _data(self.new))

    @cached_property
    def hunks(self) -> list[Hunk]:
        old, new = _data(self.old), _data(self.new)
        if _is_binary(self.old) or _is_binary(self.new):
            return [Hunk(self.path, 1, (), (), creates=not self.old, whole=True, content=new)]
        lines = split_lines(old)
        hunks = [
            Hunk(self.path, one.start + 1, _shown(lines[one.start : one.end]), _shown(one.lines), content=one.content)
            for one in self.edits
        ]
        if self.old and self.new and self.old.mode == self.new.mode != LINK:
            return hunks
        removed = tuple(line for hunk in hunks for line in hunk.removed)
        added = tuple(line for hunk in hunks for line in hunk.added)
        return [Hunk(self.path, hunks[0].line if hunks else 1, removed, added, not self.old, True, new)]


@dataclass(frozen=True)
class Patch:
    """Two patches are equal if they make the same files, however they were written."""

    changes: tuple[Change, ...] = ()

    @staticmethod
    def of(changes: Iterable[Change]) -> "Patch":
        return Patch(tuple(sorted((one for one in changes if one.old != one.new), key=lambda one: one.path)))

    def __bool__(self) -> bool:
        return bool(self.changes)

    @cached_property
    def text(self) -> str:
        return "".join(map(_section, self.changes))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @property
    def files(self) -> list[str]:
        return [change.path for change in self.changes]

    @property
    def hunks(self) -> list[Hunk]:
        return [hunk for change in self.changes for hunk in change.hunks]

    def only(self, hunks: Iterable[Hunk]) -> "Patch":
        """Return the patch that makes just these hunks."""
        chosen: dict[str, set[Hunk]] = {}
        for hunk in hunks:
            chosen.setdefault(hunk.path, set()).add(hunk)
        return Patch.of(_narrowed(change, chosen[change.path]) for change in self.changes if change.path in chosen)


@dataclass(frozen=True, order=True)
class Edit:
    """Lines that take the place of the old lines from `start` up to `end`, counted from 0."""

    start: int
    end: int
    lines: tuple[bytes, ...]

    @property
    def content(self) -> bytes:
        return b"".join(self.lines)


def split_lines(data: bytes) -> list[bytes]:
    """Split after each line feed and nowhere else, as git does."""
    return io.BytesIO(data).readlines()


def edits_between(old_data: bytes, new_data: bytes) -> list[Edit]:
    old, new = split_lines(old_data), split_lines(new_data)
    shortest, head, tail = min(len(old), len(new)), 0, 0
    while head < shortest and old[head] == new[head]:
        head += 1
    while head + tail < shortest and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    matcher = difflib.SequenceMatcher(None, old, new, autojunk=len(new) > _EXACT_LINES)
    return [
        Edit(head + start, head + end, tuple(new[first:last]))
        for kind, start, end, first, last in matcher.get_opcodes()
        if kind != "equal"
    ]


def edited(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Return the data with each distinct edit made. Raise Conflict if two overlap."""
    lines, ordered = split_lines(data), sorted(set(edits))
    for first, second in pairwise(ordered):
        if second.start < first.end or first.start == second.end:
            raise Conflict(f"at line {second.start + 1}")
    for edit in reversed(ordered):
        lines[edit.start : edit.end] = edit.lines
    ended = [line if line.endswith(b"\n") else line + b"\n" for line in lines[:-1]]
    return b"".join(ended + lines[-1:])


def merged(base: File | None, ours: File | None, theirs: File | None) -> File | None:
    """Return the file with both sides' changes to `base`. Raise Conflict if they can't both be made."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if not (base and ours and theirs) or any(_is_binary(one) or one.mode == LINK for one in (base, ours, theirs)):
        raise Conflict("as a whole")
    data = edited(base.data, edits_between(base.data, ours.data) + edits_between(base.data, theirs.data))
    return File(data, theirs.mode if ours.mode == base.mode else ours.mode)


def _narrowed(change: Change, hunks: set[Hunk]) -> Change:
    if not change.old or hunks == set(change.hunks) or any(hunk.whole for hunk in hunks):
        return change
    edits = [Edit(one.line - 1, one.line - 1 + len(one.removed), tuple(split_lines(one.content))) for one in hunks]
    return Change(change.path, change.old, File(edited(change.old.data, edits), change.old.mode))


def _data(file: File | None) -> bytes:
    return file.data if file else b""


def _is_binary(file: File | None) -> bool:
    return b"\0" in _data(file)


def _shown(lines: Sequence[bytes]) -> tuple[str, ...]:
    return tuple(line.removesuffix(b"\n").removesuffix(b"\r").decode(errors="replace") for line in lines)


def _section(change: Change) -> str:
    path, old, new = change.path, change.old, change.new
    if old and new and (old.mode == LINK) != (new.mode == LINK):
        return _section(Change(path, old, None)) + _section(Change(path, None, new))
    before, after = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    header = f"diff --git {before} {after}\n"
    if new and not old:
        header += f"new file mode {new.mode:o}\n"
    elif old and not new:
        header += f"deleted file mode {old.mode:o}\n"
    elif old and new and old.mode != new.mode:
        header += f"old mode {old.mode:o}\nnew mode {new.mode:o}\n"
    if _data(old) == _data(new):
        return header
    body = _text_body(change)
    if body is None:
        return f"{header}index {_blob_id(old)}..{_blob_id(new)}\nGIT binary patch\n{_literal(_data(new))}\n"
    end = "\t\n" if " " in path else "\n"
    return f"{header}--- {before + end if old else _NOWHERE}+++ {after + end if new else _NOWHERE}{body}"


_NOWHERE = "/dev/null\n"


def _text_body(change: Change) -> str | None:
    """Return the hunks with their context, or None if they are not UTF-8 text."""
    if _is_binary(change.old) or _is_binary(change.new):
        return None
    groups: list[list[Edit]] = []
    for edit in change.edits:
        if groups and edit.start - groups[-1][-1].end <= 2 * _CONTEXT:
            groups[-1].append(edit)
        else:
            groups.append([edit])
    old, shift, out = split_lines(_data(change.old)), 0, []
    for group in groups:
        start, end = max(0, group[0].start - _CONTEXT), min(len(old), group[-1].end + _CONTEXT)
        growth = sum(len(edit.lines) - (edit.end - edit.start) for edit in group)
        out.append(f"@@ -{_span(start, end - start)} +{_span(start + shift, end - start + growth)} @@\n".encode())
        shift += growth
        for edit in group:
            out += _marked(b" ", old[start : edit.start]) + _marked(b"-", old[edit.start : edit.end])
            out += _marked(b"+", edit.lines)
            start = edit.end
        out += _marked(b" ", old[start:end])
    try:
        return b"".join(out).decode()
    except UnicodeDecodeError:
        return None


def _marked(mark: bytes, lines: Sequence[bytes]) -> list[bytes]:
    return [mark + line if line.endswith(b"\n") else mark + line + b"\n" + NO_NEWLINE for line in lines]


def _span(start: int, count: int) -> str:
    return str(start + 1) if count == 1 else f"{start + 1 if count else start},{count}"


def _quoted(name: str) -> str:
    if name.isprintable() and not {'"', "\\"} & set(name) and name == name.rstrip():
        return name
    spelled = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(name))
    return f'"{"".join(spelled)}"'


def _blob_id(file: File | None) -> str:
    if not file:
        return "0" * 40
    return hashlib.sha1(b"blob %d\0%s" % (len(file.data), file.data), usedforsecurity=False).hexdigest()


def _literal(data: bytes) -> str:
    packed, lines = zlib.compress(data), [f"literal {len(data)}\n"]
    for start in range(0, len(packed), 52):
        chunk = packed[start : start + 52]
        length = chr(ord("A") + len(chunk) - 1) if len(chunk) <= 26 else chr(ord("a") + len(chunk) - 27)
        lines.append(f"{length}{base64.b85encode(chunk, pad=True).decode()}\n")
    return "".join(lines)
