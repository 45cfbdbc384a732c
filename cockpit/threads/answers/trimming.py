"""Drops the hunks that a cure does not need, so that a broad revert proves no story."""

import keyword
import re
from collections.abc import Callable, Sequence

from cockpit.instruments.words import stems
from cockpit.sandbox.patches import Hunk

_COMMENT = re.compile(r"\s*(?:#|//|/\*|\*)")


def trim(hunks: Sequence[Hunk], story: str, suffices: Callable[[list[Hunk]], bool]) -> list[Hunk]:
    """Return a part of the hunks that suffices, and from which no more can be dropped.

    Large groups are tried first. Where either of two would do, the one that the story speaks of stays.
    """
    kept, tried = sorted(hunks, key=lambda hunk: is_about(story, [hunk])), set[frozenset[Hunk]]()
    size = max(1, len(kept) // 2)
    while len(kept) > 1:
        before, start = len(kept), 0
        while start < len(kept):
            rest = _with_moved_lines(kept[:start] + kept[start + size :], kept)
            is_new = 0 < len(rest) < len(kept) and frozenset(rest) not in tried
            tried.add(frozenset(rest))
            if is_new and suffices(rest):
                kept = rest
            else:
                start += size
        if size == 1 and len(kept) == before:
            break
        size = max(1, size // 2)
    return [hunk for hunk in hunks if hunk in kept]


def is_about(story: str, hunks: Sequence[Hunk]) -> bool:
    """Return whether a story shares a word with what these hunks change, or with their files' names."""
    names = [hunk.path.rpartition("/")[2].partition(".")[0] for hunk in hunks]
    changed = " ".join([*names, *(line for hunk in hunks for line in (*hunk.removed, *hunk.added))])
    return bool(_stems(story) & _stems(changed))


def _with_moved_lines(rest: list[Hunk], whole: list[Hunk]) -> list[Hunk]:
    """Add the hunks that put back elsewhere what `rest` only deletes. Half of a move would skip the work."""
    deleted = {name for hunk in rest if not _names(hunk.added) for name in _names(hunk.removed)}
    return [hunk for hunk in whole if hunk in rest or deleted & (_names(hunk.added) - _names(hunk.removed))]


def _names(lines: Sequence[str]) -> set[str]:
    code = " ".join(line for line in lines if not _COMMENT.match(line))
    return set(re.findall(r"[A-Za-z_]\w{2,}", code)) - {*keyword.kwlist, "self", "const", "let", "var"}


def _stems(text: str) -> frozenset[str]:
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text)
    return stems(" ".join(word for word in words if not keyword.iskeyword(word)))
