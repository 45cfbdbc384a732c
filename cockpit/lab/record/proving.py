"""Proofs for a stranger: that an event is in the log, and that one checkpoint extends another."""

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.record import sealing
from cockpit.lab.record.audit import tree_of
from cockpit.ledger.events import Record, damaged
from cockpit.ledger.notes import Proof, SignedCheckpoint


def record_at(lab: Lab, seq: int) -> Record:
    if (record := lab.ledger.store.get(seq)) is None:
        if seq <= lab.ledger.head():
            raise damaged(seq)
        raise CockpitError("UNKNOWN_EVENT", f"There is no event {seq}. Give a number from 0 to {lab.ledger.head()}.")
    return record


def prove(lab: Lab, seq: int, actor: str) -> Proof:
    leaf = record_at(lab, seq).envelope
    signed = sealing.covering(lab, seq, actor)
    return Proof(leaf, seq, tree_of(lab).inclusion(seq, leaf, signed.checkpoint), signed)


def consistency(lab: Lab, old: int, new: int | None) -> tuple[SignedCheckpoint, SignedCheckpoint, list[bytes]]:
    """Between two epochs, or from one to the latest."""
    first = sealing.by_size(lab, old)
    second = (sealing.latest(lab) or first) if new is None else sealing.by_size(lab, new)
    if second.size < first.size:
        raise CockpitError("USAGE", f"Epoch {old} is later than epoch {new}. Give the earlier one first.")
    signed = sealing.endorsed(lab, second)
    return first.signed, signed, tree_of(lab).consistency(first.signed.checkpoint, signed.checkpoint)
