"""The operator's answers to the Gate. An approval holds for one action, in one folder, on the same files, once."""

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Literal

from cockpit.lab.files import MIB
from cockpit.lab.lab import FOLDER
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold

_HASHED_BYTES = 8 * MIB
_LISTED_FOLDERS = 200
_MOST_PATHS = 200


class ActionHeld(Body):
    """Stopped until the operator answers: a prompt, or a tool call whose CLI can't be made to ask."""

    KIND = "reflex.held"
    decision: int
    agent: str
    launch: str
    # The digest of the exact action and its folder.
    action: str
    prompt: str = ""


class DecisionAnswered(Body):
    """What the operator said to the action that a decision was about."""

    KIND = "reflex.answered"
    decision: int
    granted: bool


class HoldEnded(Body):
    KIND = "reflex.hold_ended"
    decision: int
    outcome: Literal["used", "lapsed"]


class Holds(Fold):
    READS = (ActionHeld, DecisionAnswered, HoldEnded)

    def __init__(self) -> None:
        super().__init__()
        self.open: dict[int, ActionHeld] = {}
        self.answers: dict[int, bool] = {}

    def apply(self, event: Event, body: ActionHeld | DecisionAnswered | HoldEnded) -> None:
        if isinstance(body, ActionHeld):
            self.open[body.decision] = body
            return
        if isinstance(body, DecisionAnswered):
            self.answers[body.decision] = body.granted
        if isinstance(body, HoldEnded) or not body.granted:
            self.open.pop(body.decision, None)

    def of(self, agent: str, action: str) -> ActionHeld | None:
        return next((held for held in self.open.values() if (held.agent, held.action) == (agent, action)), None)


def fingerprints(paths: Iterable[str]) -> dict[str, str]:
    return {path: _fingerprint(path) for path in islice(paths, _MOST_PATHS)}


def changed(files: Mapping[str, str]) -> list[str]:
    return [path for path, was in files.items() if _fingerprint(path) != was]


def _fingerprint(path: str) -> str:
    """Where the path leads, and what is there: a file's bytes, or the names, sizes and times in a folder."""
    digest = hashlib.sha256()
    with suppress(OSError, ValueError):
        digest.update(os.fsencode(real := os.path.realpath(path)))
        status = os.stat(real)

        digest.update(str(status.st_mode).encode())
        if stat.S_ISREG(status.st_mode):
            with open(real, "rb") as file:
                digest.update(file.read(_HASHED_BYTES) if status.st_size <= _HASHED_BYTES else _stamp(real))
        elif stat.S_ISDIR(status.st_mode):
            for folder, folders, names in islice(os.walk(real), _LISTED_FOLDERS):
                folders[:] = sorted(set(folders) - {FOLDER, ".git"})
                digest.update(os.fsencode(folder) + b"".join(_stamp(f"{folder}/{name}") for name in sorted(names)))
    return digest.hexdigest()[:24]


def _stamp(path: str) -> bytes:
    status = os.lstat(path)
    return os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}\n")
