"""Checks a cited line or commit against the project: the lab's git repository, or else its folder."""

import os
import subprocess
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from cockpit.protocol.phrases import counted
from cockpit.protocol.project_anchors import Place

_GIT_SECONDS = 10
# How long git's answers are used again. A commit that was missing may be made or fetched.
_FRESH_SECONDS = 30
_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Project:
    root: Path
    # When the thread began. A line that was there then is still a true citation once the fix has removed it.
    since: str = ""

    def check(self, place: Place) -> str | None:
        """Return what is wrong with a cited place: "" if nothing is, and None for a commit outside git."""
        if place.lines is None:
            if self._repository() is None:
                return None
            return "" if self._git("cat-file", "-t", f"{place.name}^{{commit}}") else "the project has no such commit"
        first, last = place.lines
        if not 1 <= first <= last:
            return "that is no range of lines"
        top = self._repository() or self.root
        paths = [path for folder in (self.root, top) if (path := _within(top, folder / place.name))]
        if not paths:
            return "that is outside the project"
        lengths = [length for path in paths if (length := _length(path)) is not None]
        if max(lengths, default=0) < last and self._repository():
            lengths += self._lengths_by_git(top, paths, place.name)
        if not lengths:
            return "the project has no such file"
        return "" if last <= max(lengths) else f"the file has {counted(max(lengths), 'line')}"

    def _lengths_by_git(self, top: Path, paths: list[Path], name: str) -> list[int]:
        """Return the lengths of the tracked files whose paths end in `name`, and of the file as the thread began."""
        tracked = self._git("ls-files", "-z", "--full-name", "--", f":(top)*/{name}") or b""
        others = [_within(top, top / os.fsdecode(one)) for one in tracked.split(b"\0")[:20] if one]
        lengths = [_length(path) for path in others if path]
        if self.since and (commit := self._git("rev-list", "-1", f"--before={self.since}", "HEAD")):
            for path in dict.fromkeys(paths):
                then = self._git("cat-file", "blob", f"{commit.decode().strip()}:{path.relative_to(top)}")
                lengths.append(None if then is None else len(then.splitlines()))
        return [length for length in lengths if length is not None]

    def _repository(self) -> Path | None:
        return next((one for one in (self.root, *self.root.parents) if os.path.exists(one / ".git")), None)

    def _git(self, *arguments: str) -> bytes | None:
        return _git(self.root, arguments, int(time.monotonic() / _FRESH_SECONDS))


@lru_cache(maxsize=256)
def _git(folder: Path, arguments: tuple[str, ...], _period: int) -> bytes | None:
    try:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, timeout=_GIT_SECONDS)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout


def _within(top: Path, path: Path) -> Path | None:
    try:
        real = Path(os.path.realpath(path))
    except ValueError:
        return None
    return real if real.is_relative_to(top) else None


def _length(path: Path) -> int | None:
    try:
        status = path.stat()
        return _count_lines(path, status.st_mtime_ns, status.st_size) if path.is_file() else None
    except OSError:
        return None


@lru_cache(maxsize=1024)
def _count_lines(path: Path, _modified: int, _size: int) -> int:
    count, ending = 0, b"\n"
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            count, ending = count + chunk.count(b"\n"), chunk[-1:]
    return count if ending == b"\n" else count + 1
