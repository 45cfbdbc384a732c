"""Advisory reservations of files. They lock nothing: one that conflicts is granted, and everyone is told."""

import os
import posixpath
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import combinations
from pathlib import Path
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event, timestamp
from cockpit.ledger.folds import Fold
from cockpit.mail import globs

DEFAULT_SECONDS = 3600
MAX_SECONDS = 30 * 86400
MAX_HELD = 200
_MAX_PATTERN = 500


class FilesReserved(Body):
    """The actor holds it, and the event's `seq` is its id."""

    KIND = "reservation.made"
    pattern: str
    exclusive: bool
    reason: str = ""
    expires: str


class ReservationRenewed(Body):
    KIND = "reservation.renewed"
    id: int
    expires: str


class ReservationsReleased(Body):
    KIND = "reservation.released"
    ids: list[int]


@dataclass
class Reservation:
    id: int
    agent: str
    pattern: str
    exclusive: bool
    reason: str
    expires: str

    def conflicts_with(self, other: "Reservation") -> bool:
        contested = self.agent != other.agent and (self.exclusive or other.exclusive)
        return contested and globs.overlap(self.pattern, other.pattern)

    def to_json(self) -> dict[str, Any]:
        held = {"id": self.id, "agent": self.agent, "path_pattern": self.pattern, "exclusive": self.exclusive}
        return held | {"reason": self.reason, "expires_ts": self.expires}


class Reservations(Fold):
    READS = (FilesReserved, ReservationRenewed, ReservationsReleased)

    def __init__(self) -> None:
        super().__init__()
        self._unreleased: dict[int, Reservation] = {}
        self._conflicts: tuple[list[int], list[tuple[Reservation, Reservation]]] = [], []

    def apply(self, event: Event, body: FilesReserved | ReservationRenewed | ReservationsReleased) -> None:
        if isinstance(body, FilesReserved):
            made = Reservation(event.seq, event.actor, body.pattern, body.exclusive, body.reason, body.expires)
            self._unreleased[made.id] = made
        elif isinstance(body, ReservationsReleased):
            for number in body.ids:
                self._unreleased.pop(number, None)
        elif body.id in self._unreleased:
            self._unreleased[body.id].expires = body.expires

    def active(self, agent: str | None = None) -> list[Reservation]:
        now = timestamp()
        return [one for one in self._unreleased.values() if one.expires > now and agent in (None, one.agent)]

    def conflicts(self) -> list[tuple[Reservation, Reservation]]:
        """The earlier of each pair comes first."""
        held = self.active()
        if (ids := [one.id for one in held]) != self._conflicts[0]:
            self._conflicts = ids, [(one, other) for one, other in combinations(held, 2) if one.conflicts_with(other)]
        return self._conflicts[1]


def pattern_of(written: str, roots: Sequence[Path]) -> str:
    """One spelling for each place. `roots` are copies of one project, such as a worktree and the lab."""
    text = unicodedata.normalize("NFC", written.strip())
    if not text or len(text) > _MAX_PATTERN or not text.isprintable():
        raise _bad(written, f"Give a path or a glob of up to {_MAX_PATTERN} characters, such as src/**/*.py.")
    anywhere = "/" not in text and globs.is_glob(text) and text != "**"
    pattern = posixpath.normpath(text)
    if pattern.startswith("/"):
        real = Path(os.path.realpath(pattern))
        inside = [
            path.relative_to(root) for root in roots for path in (Path(pattern), real) if path.is_relative_to(root)
        ]
        pattern = inside[0].as_posix() if inside else ".."
    if pattern.split("/")[0] == "..":
        raise _bad(written, f"It is outside the lab. Give a path under {roots[0]}.")
    try:
        globs.alternatives(pattern)
    except ValueError as error:
        raise _bad(written, f"Split it: {error}.") from error
    if pattern == ".":
        return "**"
    if text.endswith("/") or any(os.path.isdir(root / pattern) for root in roots):
        return f"{pattern}/**"
    return f"**/{pattern}" if anywhere else pattern


def reserve(
    lab: Lab, agent: str, patterns: Sequence[str], seconds: float, *, exclusive: bool, reason: str
) -> list[Reservation]:
    """Reserving a pattern again replaces the agent's earlier reservation of it."""
    expires, patterns = _after(datetime.now(UTC), seconds), list(dict.fromkeys(patterns))
    with lab.ledger.transaction():
        held = lab.ledger.fold(Reservations).active(agent)
        if len({*patterns, *(one.pattern for one in held)}) > MAX_HELD:
            cause = f"{agent} would be over the limit of {MAX_HELD} reservations."
            raise CockpitError("TOO_LARGE", f"{cause} Release some, or use a wider glob.")
        release(lab, [one for one in held if one.pattern in patterns], agent)
        for pattern in patterns:
            made = FilesReserved(
                pattern=pattern, exclusive=exclusive, reason=" ".join(reason.split())[:300], expires=expires
            )
            lab.ledger.append(made, actor=agent)
        return [one for one in lab.ledger.fold(Reservations).active(agent) if one.pattern in patterns]


def renew(lab: Lab, held: Collection[Reservation], seconds: float, actor: str) -> None:
    with lab.ledger.transaction():
        for one in held:
            later = min(_after(datetime.fromisoformat(one.expires), seconds), _after(datetime.now(UTC), MAX_SECONDS))
            lab.ledger.append(ReservationRenewed(id=one.id, expires=later), actor=actor)


def release(lab: Lab, held: Collection[Reservation], actor: str) -> None:
    if held:
        lab.ledger.append(ReservationsReleased(ids=[one.id for one in held]), actor=actor)


def pass_on(lab: Lab, old: str, new: str, actor: str) -> None:
    """Each keeps its terms and its expiry. Its reason is not copied, since that was the other's word."""
    with lab.ledger.transaction():
        release(lab, held := lab.ledger.fold(Reservations).active(old), actor)
        for one in held:
            made = FilesReserved(pattern=one.pattern, exclusive=one.exclusive, expires=one.expires)
            lab.ledger.append(made, actor=new)


def _after(moment: datetime, seconds: float) -> str:
    if not 1 <= seconds <= MAX_SECONDS:
        raise CockpitError("BAD_EXPIRY", "A reservation lasts from 1 second to 30 days. Give a time in that range.")
    return timestamp(moment + timedelta(seconds=seconds))


def _bad(written: str, fix: str) -> CockpitError:
    return CockpitError("BAD_PATTERN", f"{written[:100]!r} can't be reserved. {fix}")
