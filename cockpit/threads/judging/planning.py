"""What the operator believes, and the contest of hypotheses and tests that follows from it."""

from collections.abc import Mapping, Sequence
from typing import Any

from cockpit.errors import CockpitError, Refused
from cockpit.instruments import confidence, trials
from cockpit.instruments.beliefs import LEAST_PRIOR, MOST_PRIOR, Contest
from cockpit.instruments.confidence import Effect, Outlook
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_operator
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.protocol.artifact import Item
from cockpit.protocol.schema import HYPOTHESES, TESTS
from cockpit.threads.directory import open_state, state_of
from cockpit.threads.editing.changes import Author, Changed, change, delta, find_item
from cockpit.threads.findings import predictions
from cockpit.threads.state import ThreadState


class PriorsSet(Body):
    """All the priors that the operator has stated, by hypothesis. It replaces the last such event."""

    KIND = "priors.set"
    priors: dict[str, float]


class Priors(Fold):
    READS = (PriorsSet,)

    def __init__(self) -> None:
        super().__init__()
        self.stated: dict[str, float] = {}

    def apply(self, event: Event, body: PriorsSet) -> None:
        self.stated = body.priors


def contest(lab: Lab, state: ThreadState) -> Contest:
    integrity: dict[tuple[str, str], int] = {}
    for lock in predictions.locks(lab, state.id).all.values():
        key = lock.locked.test, lock.locked.hypothesis
        integrity[key] = min(lock.integrity, integrity.get(key, 100))
    return Contest(state.artifact, lab.ledger.fold(Priors, state.id).stated, integrity, state.first_result)


def inherit(lab: Lab, thread: str, actor: str, parent: str, seq: int) -> None:
    if stated := lab.ledger.fold_until(Priors, parent, seq).stated:
        lab.ledger.append(PriorsSet(priors=stated), actor=actor, thread=thread)


def set_priors(lab: Lab, thread: str, actor: str, given: Mapping[str, float | None]) -> Contest:
    """None returns a hypothesis to its even share. Those not named keep what was set before."""
    check_operator(actor, "set priors")
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        before = contest(lab, state)
        stated = {one: value for one, value in before.stated.items() if one in before.priors}
        for written, value in given.items():
            if value is None:
                stated.pop(find_item(state, written, HYPOTHESES).id, None)
            else:
                stated[_competitor(state, before, written).id] = predictions.check_probability(value)
        if (total := sum(stated.values())) > 1 + 1e-9:
            listed = ", ".join(f"{one} {value:.0%}" for one, value in stated.items())
            fix = "Lower some of them, or clear them with `cockpit prior reset`."
            raise CockpitError("BAD_PROBABILITY", f"The priors would add up to {total:.0%} ({listed}). {fix}")
        if stated != before.stated:
            lab.ledger.append(PriorsSet(priors=stated), actor=actor, thread=thread)
    return contest(lab, state_of(lab, thread))


def beliefs_json(found: Contest) -> list[dict[str, Any]]:
    """A lone survivor has no rival to be weighed against, so it has no probability."""
    chances = found.probabilities if len(found.rivals) > 1 else {}
    return [
        {
            "hypothesis": item.id,
            "name": item.title,
            "state": item.state,
            "stated": found.stated.get(item.id),
            "prior": round(found.priors[item.id], 6),
            "probability": round(chances[item.id], 6) if item.id in chances else None,
        }
        for item in found.hypotheses
    ]


def prior_notes(found: Contest) -> list[str]:
    stated = {one: value for one, value in found.stated.items() if one in found.priors}
    if not stated:
        return ["No prior is set, so even odds are a guess."] if found.priors else []
    held = [one for one, value in stated.items() if not LEAST_PRIOR <= value <= MOST_PRIOR]
    notes = [f"No result can move a certainty, so the prior of {', '.join(held)} is held within 1% to 99%."]
    scaled = any(abs(found.priors[one] - value) > 0.015 for one, value in stated.items())
    return notes * bool(held) + ["The priors are scaled to add up to 100%."] * scaled


def chosen(state: ThreadState, found: Contest, written: str | None) -> list[Item]:
    return [_competitor(state, found, written)] if written else found.hypotheses


def what_if(
    state: ThreadState, found: Contest, written: str | None, assumed: Sequence[tuple[str, Effect]] = ()
) -> list[Outlook]:
    """Stores nothing."""
    if assumed and not written:
        raise CockpitError("USAGE", "A result supports or challenges one hypothesis. Name it: `cockpit what-if H1 …`.")
    results = [(find_item(state, test, TESTS), effect) for test, effect in assumed]
    for place, (test, _) in enumerate(results):
        if not trials.is_open(test) or any(test is earlier for earlier, _ in results[:place]):
            known = ", ".join(one.id for one in found.open_tests) or "there is none"
            raise CockpitError("NOT_OPEN", f"{test.id} can't have another result. Name each open test once: {known}.")
    items = [item for item in chosen(state, found, written) if written or item.id in found.rivals]
    if written and items[0].killed:
        raise Refused("TARGET_KILLED", f"{items[0].id} is killed, so no result can move it. Name a live hypothesis.")
    return [confidence.what_if(found, item, results) for item in items]


def state_boldness(lab: Lab, thread: str, actor: str, test_id: str, hypothesis_id: str, level: str) -> Changed:
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        test, hypothesis = find_item(state, test_id, TESTS), find_item(state, hypothesis_id, HYPOTHESES)
        if test.id in state.first_result:
            raise Refused("TOO_LATE", f"{test.id}'s result is known. State boldness on a test that has not been run.")
        if hypothesis.id not in trials.expected(test):
            fix = "Give it one in the test's expected_outcomes first."
            raise Refused("NO_PREDICTION", f"{test.id} expects no outcome under {hypothesis.id}. {fix}")
        edit = delta("EDIT", TESTS, test.id, {"boldness": {hypothesis.id: level}})
        return change(lab, thread, Author(actor), [edit], routine=True)


def _competitor(state: ThreadState, found: Contest, written: str) -> Item:
    item = find_item(state, written, HYPOTHESES)
    if item.id not in found.priors:
        known = ", ".join(found.priors) or "there is none"
        raise Refused("NOT_COMPETING", f"{item.id} is {item.state}, so it is not competing. Name one that is: {known}.")
    return item
