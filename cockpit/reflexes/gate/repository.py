"""Which guarded files a git repository holds: in its index, in a commit, or anywhere in its history.

Git is asked only with arguments of our own and with objects' names, in ways that run no hook, filter or driver.
"""

import hashlib
import os
import subprocess
import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from cockpit.lab.files import MIB
from cockpit.reflexes.gate.case import Case, Unclear

_GIT = ("git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never")
_CHANGES = (
    *("log", "--stdin", "--format=%x00%x00%H", "--name-only", "-z", "--root", "--diff-merges=separate"),
    *("--no-renames", "--no-show-signature", "--no-ext-diff", "--no-color"),
)
_HISTORY_SECONDS = 300
_WHILE_READING_SECONDS = 0.03


@dataclass
class _Known:
    """What was learned of one repository under one policy. Commits never change, so history is read only once."""

    guarded: dict[str, bool] = field(default_factory=dict)
    tips: set[str] = field(default_factory=set)
    # By commit: the guarded files that it changed.
    changes: dict[str, set[str]] = field(default_factory=dict)
    reading: Future[None] | None = None


@lru_cache(maxsize=32)
def _known(top: str, project: str, policy: str) -> _Known:
    return _Known()


class Repository:
    """Paths are from the top of the working tree."""

    def __init__(self, case: Case, top: str) -> None:
        self._case, self.top = case, top
        self._known = _known(top, case.ground.project, case.policy.version)

    def resolve(self, words: list[str]) -> list[str]:
        """The objects that the leading words name. One that a range leaves out starts with ^."""
        return self._git("rev-parse", "--revs-only", *words).split()

    def any_is_a_file(self, objects: list[str]) -> bool:
        return "blob" in self._git("cat-file", "--batch-check=%(objecttype)", given=[f"{one}^{{}}" for one in objects])

    @cached_property
    def index(self) -> dict[str, str]:
        """By path, its blob."""
        return self._entries(self._git("ls-files", "--stage", "-z"), 1)

    def in_commit(self, name: str) -> dict[str, str]:
        return self._entries(self._git("ls-tree", "-r", "-z", name.lstrip("^")), 2)

    def on_disk(self) -> dict[str, str]:
        return {path: _blob_of(f"{self.top}/{path}", len(blob)) for path, blob in self.index.items()}

    def changed_by(self, objects: list[str], most: int | None) -> set[str]:
        """By the latest `most` commits that lead to these, or with 0 by these alone."""
        if most is not None:
            changes = self._changes(objects, f"--max-count={most}" if most else "--no-walk")
            return set().union(*changes.values())
        if not (changes := self._history([one for one in objects if one[0] != "^"])):
            return set()
        return {
            path for one in self._git("rev-list", "--stdin", given=objects).split() for path in changes.get(one, ())
        }

    def ever(self, objects: list[str]) -> set[str]:
        """Under any ref or entry of a reflog, or on the way to these objects."""
        tips = self._git("rev-list", "--no-walk", "--all", "--reflog").split()
        changes = self._history([*tips, *(one.lstrip("^") for one in objects)])
        return set(self.index).union(*changes.values())

    def _history(self, tips: list[str]) -> dict[str, set[str]]:
        """A long history is read on a thread that outlasts this review, so that a later one finds it done."""
        known = self._known
        while not known.tips.issuperset(tips):
            waited = known.reading is not None and not known.reading.done()
            if known.reading is None or not waited:
                known.reading = Future()
                threading.Thread(target=self._read_history, args=(tips, known.reading), daemon=True).start()
            try:
                known.reading.result(_WHILE_READING_SECONDS if waited else self._left)
            except TimeoutError:
                raise Unclear("the Gate is still looking for secrets in this repository's history") from None
        return known.changes

    def _read_history(self, tips: list[str], done: Future[None]) -> None:
        known = self._known
        try:
            unread = [*(set(tips) - known.tips), *(f"^{tip}" for tip in known.tips)]
            known.changes = known.changes | self._changes(unread, "--ignore-missing", _HISTORY_SECONDS)
            known.tips = known.tips | set(tips)
            done.set_result(None)
        except Exception as error:
            done.set_exception(error)

    def _changes(self, objects: list[str], how: str, seconds: float | None = None) -> dict[str, set[str]]:
        found = dict[str, set[str]]()
        for part in self._git(*_CHANGES, how, given=objects, seconds=seconds).split("\0\0") if objects else ():
            commit, _, names = part.strip("\0").partition("\0")
            if guarded := set(filter(self._is_guarded, names.removeprefix("\n").split("\0"))):
                found.setdefault(commit, set()).update(guarded)
        return found

    def _entries(self, listing: str, column: int) -> dict[str, str]:
        entries = (entry.partition("\t") for entry in listing.split("\0"))
        return {path: about.split()[column] for about, _, path in entries if self._is_guarded(path)}

    def _is_guarded(self, path: str) -> bool:
        if (known := self._known.guarded.get(path)) is None:
            known = self._known.guarded[path] = bool(path) and self._case.is_guarded(f"{self.top}/{path}")
        return known

    @property
    def _left(self) -> float:
        return max(0.01, self._case.deadline - time.monotonic())

    def _git(self, *arguments: str, given: Iterable[str] = (), seconds: float | None = None) -> str:
        try:
            done = subprocess.run(
                [*_GIT, "-C", self.top, *arguments],
                input="".join(f"{line}\n" for line in given).encode(),
                env={key: value for key, value in os.environ.items() if key[:4] != "GIT_"} | {"LC_ALL": "C"},
                capture_output=True,
                timeout=seconds or self._left,
            )
        except (OSError, subprocess.TimeoutExpired):
            raise Unclear("git could not be asked in time what the repository holds") from None
        # What git takes for no repository has nothing to show.
        if done.returncode and b"not a git repository" not in done.stderr:
            raise Unclear(f"git {arguments[0]} could not say what the repository holds")
        return os.fsdecode(done.stdout)


def _blob_of(path: str, digits: int) -> str:
    """Empty, and so like no blob, for what is not a small plain file."""
    if os.path.islink(path) or not os.path.isfile(path) or os.path.getsize(path) > MIB:
        return ""
    with open(path, "rb") as file:
        held = file.read()
    return hashlib.new("sha1" if digits == 40 else "sha256", b"blob %d\0%s" % (len(held), held)).hexdigest()
