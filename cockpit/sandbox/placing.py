"""Finds where a diff's blocks belong in a file, by their lines rather than by their numbers."""

import codecs
from collections.abc import Sequence
from contextlib import suppress

from cockpit.sandbox.diffs import Block, bad_patch
from cockpit.sandbox.patches import Conflict, Edit, edited, split_lines


def apply_blocks(path: str, data: bytes, blocks: Sequence[Block]) -> bytes:
    """Return the file with the blocks applied. Raise BAD_PATCH if one has no place, or no clear one."""
    lines, edits, after, offset = split_lines(data), [], 0, 0
    for block in blocks:
        if all(mark == " " for mark, _ in block.lines):
            continue
        start, block, exact = _place(path, lines, block, after, offset)
        edits += _edits(lines, block, start, exact)
        after = edits[-1].end
        offset = offset if block.start is None else start - block.start
    try:
        return edited(data, edits)
    except Conflict as where:
        raise bad_patch(f"Two hunks change {path} {where}. Make them one hunk.") from None


def _loosely(line: bytes) -> str:
    """Return a line as a model would repeat it: without its ending, trailing spaces, byte order mark or encoding."""
    line = line.removeprefix(codecs.BOM_UTF8).rstrip()
    return line.decode("utf-8" if _is_utf8(line) else "latin-1")


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _place(path: str, lines: list[bytes], block: Block, after: int, offset: int) -> tuple[int, Block, bool]:
    """Return where the block starts, the part of it that matched, and whether it did so byte for byte."""
    old = _old_lines(block)
    if not old:
        if lines and block.start is None:
            raise bad_patch(f"A hunk for {path} has no context and no line number. Add the lines around it.")
        return min((block.start or 0) + offset, len(lines)), block, not lines
    if block.start is not None and lines[block.start : block.start + len(old)] == old and not offset:
        return block.start, block, True
    if starts := _matches(lines, old):
        start = _chosen(path, lines, block, starts, after, offset)
        return start, block, lines[start : start + len(old)] == old
    # Models misremember the far ends of the context. Without them, the place must be the only one.
    for spare in (2, 1):
        shorter = _with_context(block, spare)
        if len(starts := _matches(lines, _old_lines(shorter))) == 1:
            return starts[0], shorter, False
    raise bad_patch(f"A hunk does not match {path}: {_mismatch(lines, old)} Copy its lines exactly from the file.")


def _old_lines(block: Block) -> list[bytes]:
    return [line for mark, line in block.lines if mark != "+"]


def _matches(lines: list[bytes], old: list[bytes]) -> list[int]:
    have, want = list(map(_loosely, lines)), list(map(_loosely, old))
    return [at for at, line in enumerate(have) if want and line == want[0] and have[at : at + len(want)] == want]


def _with_context(block: Block, count: int) -> Block:
    changed = [at for at, (mark, _) in enumerate(block.lines) if mark != " "]
    first = max(0, changed[0] - count)
    start = None if block.start is None else block.start + first
    return Block(start, block.heading, block.lines[first : changed[-1] + 1 + count])


def _chosen(path: str, lines: list[bytes], block: Block, starts: list[int], after: int, offset: int) -> int:
    if len(starts) == 1:
        return starts[0]
    expected = None if block.start is None else block.start + offset
    if expected in starts:
        return expected
    headings = [at for at, line in enumerate(lines) if block.heading and block.heading in _loosely(line)]
    if len(headings) == 1 and (below := [at for at in starts if at >= headings[0]]):
        return below[0]
    starts = [at for at in starts if at + len(_old_lines(block)) > after] or starts
    if expected is not None:
        return min(starts, key=lambda at: abs(at - expected))
    if len(starts) > 1:
        places = ", ".join(str(at + 1) for at in starts[:5])
        raise bad_patch(f"A hunk fits {path} in several places (lines {places}). Add context or line numbers.")
    return starts[0]


def _mismatch(lines: list[bytes], old: list[bytes]) -> str:
    have, want = list(map(_loosely, lines)), list(map(_loosely, old))
    best, place = 0, 0
    for at in (at for at, line in enumerate(have) if line == want[0]):
        count = next((n for n, line in enumerate(want) if have[at + n : at + n + 1] != [line]), 0)
        if count > best:
            best, place = count, at + count
    if not best:
        return f"the file has no line {want[0][:200]!r}."
    found = repr(have[place][:200]) if place < len(have) else "past the end of the file"
    return f"it expects {want[best][:200]!r} at line {place + 1}, which is {found}."


def _edits(lines: list[bytes], block: Block, at: int, exact: bool) -> list[Edit]:
    edits: list[Edit] = []
    for mark, line in block.lines:
        if mark != " ":
            last = edits.pop() if edits and edits[-1].end == at else Edit(at, at, ())
            added = (line if exact else _as_in(lines, at, line),) if mark == "+" else ()
            edits.append(Edit(last.start, at + 1 if mark == "-" else at, last.lines + added))
        if mark != "+":
            at += 1
    if not exact:
        edits = [_with_same_ends(lines, block, edit) for edit in edits]
    return edits


def _as_in(lines: list[bytes], at: int, line: bytes) -> bytes:
    """Return an added line in the file's encoding, and with the line ending of its neighbours."""
    if not line.isascii() and not _is_utf8(b"".join(lines)):
        with suppress(UnicodeError):
            line = line.decode().encode("latin-1")
    near = [one for one in lines[max(0, at - 2) : at + 1] if one.endswith(b"\n")]
    if not near or not line.endswith(b"\n"):
        return line
    return line[:-1].removesuffix(b"\r") + (b"\r\n" if near[-1].endswith(b"\r\n") else b"\n")


def _with_same_ends(lines: list[bytes], block: Block, edit: Edit) -> Edit:
    """Keep the file's byte order mark and its lack of a final newline, where the diff overlooked them."""
    added = list(edit.lines)
    if added and edit.start == 0 < edit.end and lines[0].startswith(codecs.BOM_UTF8):
        added[0] = codecs.BOM_UTF8 + added[0].removeprefix(codecs.BOM_UTF8)
    overlooked = all(line.endswith(b"\n") for _, line in block.lines)
    if added and overlooked and edit.start < edit.end == len(lines) and not lines[-1].endswith(b"\n"):
        added[-1] = added[-1].removesuffix(b"\n").removesuffix(b"\r")
    return Edit(edit.start, edit.end, tuple(added))
