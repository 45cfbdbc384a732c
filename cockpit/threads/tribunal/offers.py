"""Which personas are worth hearing now. They are only ever offered: no agent is prompted unasked."""

from collections.abc import Iterator

from cockpit.instruments import personas
from cockpit.instruments.personas import Offer, Trigger
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Event
from cockpit.ledger.folds import Fold
from cockpit.protocol.schema import HYPOTHESES, short_id
from cockpit.threads.findings import predictions
from cockpit.threads.findings.evidence import EvidenceRecorded
from cockpit.threads.state import ThreadState
from cockpit.threads.tribunal.record import debates


class _Support(Fold):
    """When each evidence record first spoke for each item."""

    READS = (EvidenceRecorded,)

    def __init__(self) -> None:
        super().__init__()
        self.since: dict[tuple[str, str], int] = {}

    def apply(self, event: Event, body: EvidenceRecorded) -> None:
        for written in body.record.supports or ():
            self.since.setdefault((body.record.id, short_id(written) or ""), event.seq)


def offers(lab: Lab, state: ThreadState) -> list[Offer]:
    if state.closed or state.round.sealed:
        return []
    heard = {
        (turn.seat.persona, debate.opened.item): turn.seq
        for debate in debates(lab, state.id).all.values()
        for turn in debate.turns.values()
        if turn.status != "missed"
    }
    return personas.offers(state.artifact, _triggers(lab, state), heard)


def _triggers(lab: Lab, state: ThreadState) -> Iterator[Trigger]:
    yield from personas.triggers_in(state.artifact)
    for lock in predictions.locks(lab, state.id).all.values():
        if not lock.revealed:
            yield Trigger(lock.seq, "prediction_locked", lock.locked.hypothesis)
    for (_, item_id), seq in lab.ledger.fold(_Support, state.id).since.items():
        if item_id.startswith(HYPOTHESES.prefix):
            yield Trigger(seq, "evidence_supports", item_id)
    for seq in (*(one.seq for one in state.rounds[1:]), *(one.seq for one in state.versions)):
        yield Trigger(seq, "phase_transition", "RT")
