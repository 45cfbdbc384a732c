"""Prediction locks. The ledger's order proves that a lock came before its result."""

from dataclasses import dataclass, field
from typing import Any, Literal

from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event, sha256_hex, timestamp
from cockpit.ledger.folds import Fold
from cockpit.protocol.artifact import as_text
from cockpit.protocol.links import expected_of
from cockpit.protocol.schema import HYPOTHESES, TESTS
from cockpit.threads.directory import open_state
from cockpit.threads.state import ThreadState

Outcome = Literal["confirmed", "refuted", "inconclusive"]
TYPES = ("qualitative", "quantitative", "comparative", "temporal", "null")
# Points off an integrity of 100, by how far the amendment lets its author escape the result.
PENALTIES = {"clarification": 10, "scope_change": 25, "reinterpretation": 35, "retraction": 60}
_OUTCOME_OF_VERDICT: dict[str, Outcome] = {"matched": "confirmed", "violated": "refuted"}


class PredictionLocked(Body):
    """`seal` is the SHA-256 of the text followed by `locked_at`."""

    KIND = "prediction.locked"
    id: str
    test: str
    hypothesis: str
    text: str
    probability: float
    type: str
    locked_at: str
    seal: str


class PredictionRevealed(Body):
    KIND = "prediction.revealed"
    id: str
    outcome: Outcome
    observed: str


class PredictionAmended(Body):
    KIND = "prediction.amended"
    id: str
    type: str
    text: str
    reason: str


@dataclass
class Lock:
    seq: int
    author: str
    locked: PredictionLocked
    revealed: tuple[int, PredictionRevealed] | None = None
    amendments: list[tuple[int, PredictionAmended]] = field(default_factory=list)

    @property
    def integrity(self) -> int:
        return max(0, 100 - sum(PENALTIES.get(amendment.type, 0) for _, amendment in self.amendments))

    def to_json(self, state: ThreadState) -> dict[str, Any]:
        return self.locked.model_dump(exclude={"v"}) | {
            "author": self.author,
            "state": "amended" if self.amendments else "revealed" if self.revealed else "locked",
            "locked_seq": self.seq,
            "result_seq": state.first_result.get(self.locked.test),
            "outcome": self.revealed and self.revealed[1].outcome,
            "observed": self.revealed and self.revealed[1].observed,
            "amendments": [{"seq": seq, **body.model_dump(exclude={"v", "id"})} for seq, body in self.amendments],
            "integrity": self.integrity,
        }


class LocksInherited(Body):
    """A fork's copy of its parent's locks. They keep their own `seq`, which is what proves their order."""

    KIND = "prediction.inherited"
    locks: list[Lock]


class Locks(Fold):
    READS = (PredictionLocked, PredictionRevealed, PredictionAmended, LocksInherited)

    def __init__(self) -> None:
        super().__init__()
        self.all: dict[str, Lock] = {}

    def apply(self, event: Event, body: Any) -> None:
        if isinstance(body, LocksInherited):
            self.all |= {found.locked.id: found for found in body.locks}
        elif isinstance(body, PredictionLocked):
            self.all[body.id] = Lock(event.seq, event.actor, body)
        elif isinstance(body, PredictionRevealed):
            self.all[body.id].revealed = event.seq, body
        else:
            self.all[body.id].amendments.append((event.seq, body))

    def get(self, lock_id: str) -> Lock:
        if found := self.all.get(lock_id.upper()):
            return found
        fix = f"Use one of: {', '.join(self.all)}." if self.all else "Seal one with `cockpit prediction lock`."
        raise CockpitError("UNKNOWN_LOCK", f"There is no prediction lock {lock_id!r}. {fix}")


def read_probability(written: str) -> float:
    written = written.strip()
    try:
        return float(written[:-1]) / 100 if written.endswith("%") else float(written)
    except ValueError:
        raise CockpitError("USAGE", f"{written[:40]!r} is not a probability. Write one such as 0.8 or 80%.") from None


def check_probability(probability: float) -> float:
    if not 0 <= probability <= 1:
        raise CockpitError("BAD_PROBABILITY", f"{probability:g} is not a probability. Give one from 0 to 1, or as 80%.")
    return probability


def locks(lab: Lab, thread: str) -> Locks:
    return lab.ledger.fold(Locks, thread)


def inherit(lab: Lab, thread: str, actor: str, parent: str, seq: int) -> None:
    if found := lab.ledger.fold_until(Locks, parent, seq).all:
        lab.ledger.append(LocksInherited(locks=list(found.values())), actor=actor, thread=thread)


def lock(
    lab: Lab, thread: str, actor: str, test_id: str, hypothesis_id: str, *, probability: float, text: str, kind: str
) -> Lock:
    """With no text, what is sealed is the outcome that the test expects under the hypothesis."""
    from cockpit.threads.editing.changes import find_item

    check_probability(probability)
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        test, hypothesis = find_item(state, test_id, TESTS), find_item(state, hypothesis_id, HYPOTHESES)
        if test.id in state.first_result:
            cause = f"{test.id}'s result is already in the ledger (event {state.first_result[test.id]})."
            raise Refused("TOO_LATE", f"{cause} Lock a prediction for a test that has not been run.")
        for other in locks(lab, thread).all.values():
            if (other.author, other.locked.test, other.locked.hypothesis) == (actor, test.id, hypothesis.id):
                fix = f"Change it with `cockpit prediction amend {other.locked.id}`."
                raise Refused("ALREADY_LOCKED", f"{actor} has locked {hypothesis.id} on {test.id}. {fix}")
        text, now = text.strip() or expected_of(test, hypothesis.id), timestamp()
        if not text:
            raise CockpitError("NO_PREDICTION", f"{test.id} expects nothing of {hypothesis.id}. Give it with --text.")
        locked = PredictionLocked(
            id=f"L{len(locks(lab, thread).all) + 1}",
            test=test.id,
            hypothesis=hypothesis.id,
            text=text,
            probability=probability,
            type=kind,
            locked_at=now,
            seal=sha256_hex((text + now).encode()),
        )
        lab.ledger.append(locked, actor=actor, thread=thread)
    return locks(lab, thread).get(locked.id)


def reveal(lab: Lab, thread: str, actor: str, lock_id: str, outcome: Outcome | None, observed: str) -> Lock:
    """What is not given is taken from the test's bound result."""
    from cockpit.threads.editing.changes import find_item

    with lab.ledger.transaction():
        state, found = open_state(lab, thread), locks(lab, thread).get(lock_id)
        if found.revealed:
            raise Refused(
                "ALREADY_REVEALED", f"{found.locked.id} was revealed as {found.revealed[1].outcome}. Amend it instead."
            )
        test, hypothesis = find_item(state, found.locked.test, TESTS), found.locked.hypothesis
        outcome = outcome or _OUTCOME_OF_VERDICT.get(as_text(test.mapping("verdicts").get(hypothesis)))
        observed = observed or as_text(test.mapping("actual_outcomes").get(hypothesis)) or test.text("result")
        observed = observed or as_text(test.mapping("last_run").get("summary"))
        if not outcome or not observed:
            fix = f"Run `cockpit test bind {test.id} {hypothesis}` first, or give --outcome and --observed."
            raise Refused("NO_RESULT", f"{test.id} has no result bound to {hypothesis}. {fix}")
        lab.ledger.append(
            PredictionRevealed(id=found.locked.id, outcome=outcome, observed=observed), actor=actor, thread=thread
        )
    return locks(lab, thread).get(lock_id)


def amend(lab: Lab, thread: str, actor: str, lock_id: str, *, kind: str, text: str, reason: str) -> Lock:
    """The sealed text stays as it was; the amendment stands beside it."""
    with lab.ledger.transaction():
        open_state(lab, thread)
        amended = PredictionAmended(id=locks(lab, thread).get(lock_id).locked.id, type=kind, text=text, reason=reason)
        lab.ledger.append(amended, actor=actor, thread=thread)
    return locks(lab, thread).get(lock_id)


def changed_late(lab: Lab, state: ThreadState) -> list[tuple[str, str]]:
    """Each prediction that changed after its result, as the test's id and what happened."""
    late = [
        (change.item, f"{change.stamp.author} changed {change.item}'s {change.field} after its result")
        for change in (state.artifact.history if state.first_result else ())
        if change.field.startswith(("expected_outcomes", "checks", "control"))
        # A change in the very message that reports the result was made knowing it.
        and change.stamp.seq >= state.first_result.get(change.item, 2**63)
        and change.stamp.seq != state.artifact.items[change.item].added.seq
    ]
    for found in locks(lab, state.id).all.values():
        known_at = min(state.first_result.get(found.locked.test, 2**63), found.revealed[0] if found.revealed else 2**63)
        if any(seq > known_at for seq, _ in found.amendments):
            late.append(
                (found.locked.test, f"The lock {found.locked.id} on {found.locked.test} was amended after its result")
            )
    return list(dict.fromkeys(late))
