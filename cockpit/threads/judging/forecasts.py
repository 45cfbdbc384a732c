"""Everyone's locked predictions, held against what happened."""

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.instruments import trials
from cockpit.instruments.calibration import Calibration, Forecast, calibrate
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, spelled
from cockpit.threads.directory import state_of
from cockpit.threads.findings import predictions
from cockpit.threads.findings.predictions import Lock, LocksInherited, PredictionLocked


def calibrations(lab: Lab, thread: str | None = None, name: str | None = None) -> list[Calibration]:
    """Over the whole lab unless a thread is given. The operator comes first."""
    events = lab.ledger.read(thread=thread, kinds=[PredictionLocked.KIND, LocksInherited.KIND])
    by_author: dict[str, dict[int, Forecast]] = {OPERATOR: {}}
    for each in dict.fromkeys(event.thread or "" for event in events):
        for lock in predictions.locks(lab, each).all.values():
            # A fork has copies of its parent's locks, and each counts once.
            own = by_author.setdefault(lock.author, {})
            if lock.seq not in own or own[lock.seq].happened is None:
                own[lock.seq] = Forecast(each, lock.locked.id, lock.locked.probability, _happened(lab, each, lock))
    if name is not None:
        known = [*by_author, *lab.ledger.fold(Roster).specs]
        if (found := spelled(name, known)) is None:
            listed = ", ".join(list(dict.fromkeys(known))[:30])
            raise CockpitError("UNKNOWN_AGENT", f"There is no agent {name!r} in this lab. Use one of: {listed}.")
        by_author = {found: by_author.get(found, {})}
    return [calibrate(author, list(own.values())) for author, own in by_author.items()]


def _happened(lab: Lab, thread: str, lock: Lock) -> bool | None:
    """A bound result settles a lock that was never revealed, so that nobody can reveal only their hits."""
    if lock.revealed:
        return {"confirmed": True, "refuted": False}.get(lock.revealed[1].outcome)
    test = state_of(lab, thread).artifact.items.get(lock.locked.test)
    return trials.verdicts(test).get(lock.locked.hypothesis) if test else None
