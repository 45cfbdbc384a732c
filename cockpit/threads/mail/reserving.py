"""File reservations as an agent asks for them: by its own paths, and told only what it may know."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail import globs, reservations
from cockpit.mail.reservations import DEFAULT_SECONDS, Reservation, Reservations
from cockpit.threads.blind import Blindfold
from cockpit.threads.mail.addressing import proper_name


@dataclass
class Conflict:
    path: str
    holders: list[Reservation]

    def to_json(self) -> dict[str, Any]:
        return {"path": self.path, "holders": [holder.to_json() for holder in self.holders]}


@dataclass
class Granted:
    granted: list[Reservation]
    conflicts: list[Conflict]

    def to_json(self) -> dict[str, Any]:
        return {name: [one.to_json() for one in found] for name, found in vars(self).items()}


def reserve(
    lab: Lab,
    agent: str,
    paths: Sequence[str],
    *,
    seconds: float = DEFAULT_SECONDS,
    exclusive: bool = True,
    reason: str = "",
) -> Granted:
    """Every path is granted. Of two agents that race for one, the later is told of the conflict."""
    if not paths:
        raise CockpitError("USAGE", "There is nothing to reserve. Give at least one path or glob.")
    agent = proper_name(lab, agent)
    patterns = _patterns(lab, agent, paths)
    with lab.ledger.transaction():
        granted = reservations.reserve(lab, agent, patterns, seconds, exclusive=exclusive, reason=reason)
        held = active(lab, agent)
    conflicts = [Conflict(one.pattern, [other for other in held if one.conflicts_with(other)]) for one in granted]
    return Granted(granted, [conflict for conflict in conflicts if conflict.holders])


def release(lab: Lab, agent: str, paths: Sequence[str] = (), ids: Sequence[int] = ()) -> list[Reservation]:
    """With no paths and no ids, all of the agent's. The operator may release anyone's by id."""
    with lab.ledger.transaction():
        chosen = _chosen(lab, agent := proper_name(lab, agent), paths, ids)
        reservations.release(lab, chosen, agent)
    return chosen


def renew(
    lab: Lab, agent: str, paths: Sequence[str] = (), ids: Sequence[int] = (), *, seconds: float = DEFAULT_SECONDS / 2
) -> list[Reservation]:
    """Adds `seconds` to each. One that has expired must be reserved again, which looks for conflicts."""
    with lab.ledger.transaction():
        chosen = _chosen(lab, agent := proper_name(lab, agent), paths, ids)
        reservations.renew(lab, chosen, seconds, agent)
        return [one for one in active(lab, agent) if any(one.id == other.id for other in chosen)]


def active(lab: Lab, reader: str) -> list[Reservation]:
    """In a blind round the others' reasons are left out, since they would tell what a rival is thinking."""
    blindfold, held = Blindfold(lab, proper_name(lab, reader)), lab.ledger.fold(Reservations).active()
    return [replace(one, reason="") if blindfold.hides(one.id, one.agent) else one for one in held]


def rivals(lab: Lab) -> dict[int, list[Reservation]]:
    """By a reservation's id, those that it conflicts with."""
    found: dict[int, list[Reservation]] = {}
    for one, other in lab.ledger.fold(Reservations).conflicts():
        found.setdefault(one.id, []).append(other)
        found.setdefault(other.id, []).append(one)
    return found


def check(lab: Lab, agent: str, paths: Sequence[str]) -> list[Conflict]:
    """Who else holds these paths exclusively. Reserves nothing."""
    agent = proper_name(lab, agent)
    others = [one for one in active(lab, agent) if one.exclusive and one.agent != agent]
    found = [
        Conflict(pattern, [one for one in others if globs.overlap(pattern, one.pattern)])
        for pattern in _patterns(lab, agent, paths)
    ]
    return [conflict for conflict in found if conflict.holders]


def _chosen(lab: Lab, agent: str, paths: Sequence[str], ids: Sequence[int]) -> list[Reservation]:
    held, patterns = lab.ledger.fold(Reservations).active(), _patterns(lab, agent, paths)
    for one in held:
        if one.id in ids and agent not in (one.agent, OPERATOR):
            raise Refused("NOT_THE_HOLDER", f"Reservation {one.id} is {one.agent}'s. Ask them, or the operator.")
    everything = not paths and not ids
    return [one for one in held if one.id in ids or (one.agent == agent and (everything or one.pattern in patterns))]


def _patterns(lab: Lab, agent: str, paths: Sequence[str]) -> list[str]:
    return [reservations.pattern_of(path, roots_of(lab, agent)) for path in paths]


def roots_of(lab: Lab, agent: str) -> list[Path]:
    """Where its paths start from. A file in an agent's worktree is the same file as in the lab."""
    found = lab.ledger.fold(Roster).find(agent)
    roots: list[Path] = [lab.root]
    if found and (found.spec.branch or Path(found.spec.cwd).is_absolute()):
        roots.insert(0, lab.root / found.spec.cwd)
    return roots
