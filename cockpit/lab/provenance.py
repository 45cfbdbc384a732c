"""Who really wrote an event. In a shared database a row may be anyone's, so a host checks one before it acts on it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum

from cockpit.lab import places
from cockpit.lab.lab import Lab
from cockpit.ledger.canonical import strict_loads
from cockpit.ledger.events import Body, Event, Record, commitment
from cockpit.ledger.folds import Fold, Redactions
from cockpit.ledger.keys import (
    KEY_KINDS,
    LAB,
    EnrolmentSet,
    KeyEnrolled,
    KeyJoined,
    KeyRevoked,
    Keyring,
    LabCreated,
    PublicKey,
    SigningKey,
    key_path,
)

_MOST_KEPT = 50_000


class Origin(IntEnum):
    """The least trusted first."""

    FORGED = 0
    ELSEWHERE = 1
    HERE = 2


@dataclass
class _Known:
    """The keys as the events that are properly signed have left them."""

    keyring: Keyring = field(default_factory=Keyring)
    read: int = 0
    enrolled_at: dict[str, int] = field(default_factory=dict)
    revoked_at: dict[str, int] = field(default_factory=dict)
    signer: SigningKey | None = None
    signers: dict[int, str] = field(default_factory=dict)


class _KeyEvents(Fold):
    """It keeps what is known, so that a rollback, which drops a fold, drops that too."""

    READS = (LabCreated, KeyEnrolled, KeyRevoked, EnrolmentSet, KeyJoined)

    def __init__(self) -> None:
        super().__init__()
        self.seqs: list[int] = []
        self.known = _Known()

    def apply(self, event: Event, body: Body) -> None:
        self.seqs.append(event.seq)


def origin(lab: Lab, seq: int) -> Origin:
    """Of the event as it now reads: a redaction's stand-in speaks with the voice of whoever redacted it."""
    stand_in = lab.ledger.fold(Redactions).stand_ins.get(seq)
    return weakest(_origin(lab, one) for one in (seq, stand_in) if one is not None)


def weakest(origins: Iterable[Origin]) -> Origin:
    return min(origins, default=Origin.FORGED)


def signed_here(lab: Lab, seq: int) -> bool:
    return _origin(lab, seq) is Origin.HERE


def signed_by(lab: Lab, seq: int) -> str:
    """The id of the key, or empty if no key that was then in force signed just this, at just this place."""
    known = _known(lab)
    if seq in known.signers:
        return known.signers[seq]
    if (record := lab.ledger.store.get(seq)) is None:
        return ""
    key = _checked(known, record)
    if len(known.signers) >= _MOST_KEPT:
        known.signers.clear()
    # A row that is not yet committed may never be.
    if not lab.ledger.has_uncommitted:
        known.signers[seq] = key
    return key


def is_forged(lab: Lab, record: Record) -> bool:
    return not _checked(_known(lab), record)


def in_force(lab: Lab, key_id: str) -> PublicKey | None:
    keyring = _known(lab).keyring
    return keyring.keys[key_id] if key_id in keyring.active(LAB) else None


def signer(lab: Lab) -> SigningKey:
    """This host's key, without asking the store each time."""
    if (key := _known(lab).signer) is None:
        key = lab.ledger.signer()
        _known(lab).signer = key
    return key


def _origin(lab: Lab, seq: int) -> Origin:
    if not (key := signed_by(lab, seq)):
        return Origin.FORGED
    return Origin.HERE if key_path(places.user_keys(), key).exists() else Origin.ELSEWHERE


def _known(lab: Lab) -> _Known:
    events = lab.ledger.fold(_KeyEvents)
    known = events.known
    for seq in events.seqs[known.read :]:
        if (record := lab.ledger.store.get(seq)) and record.body:
            _note_key(known, record)
        known.read, known.signer = known.read + 1, None
    return known


def _note_key(known: _Known, record: Record) -> None:
    keyring, body = known.keyring, record.body or b""
    with suppress(ValueError):
        if record.kind in (LabCreated.KIND, KeyJoined.KIND):
            key = PublicKey(KeyJoined.model_validate_json(body).public_key)
            may = record.seq == 0 if record.kind == LabCreated.KIND else not keyring.joining_refusal(key.id)
            genuine = may and _claimed_key(record) == key.id and key.signed(record.envelope, record.signature)
        else:
            genuine = bool(signer := _checked(known, record)) and not keyring.refusal(signer, record.kind)
        if genuine:
            keyring.note(record.kind, body)
            known.enrolled_at = dict.fromkeys(keyring.keys, record.seq) | known.enrolled_at
            known.revoked_at = dict.fromkeys(keyring.revoked, record.seq) | known.revoked_at


def _checked(known: _Known, record: Record) -> str:
    key = known.keyring.keys.get(_claimed_key(record))
    if key is None or not known.enrolled_at[key.id] <= record.seq <= known.revoked_at.get(key.id, record.seq):
        return ""
    may = known.keyring.enrolments[key.id].role == LAB or record.kind in KEY_KINDS
    return key.id if may and key.signed(record.envelope, record.signature) else ""


def _claimed_key(record: Record) -> str:
    """The key that the envelope names, if the envelope is this row's and commits to its body."""
    try:
        envelope = strict_loads(record.envelope)
        in_place = (envelope["seq"], envelope["kind"], envelope.get("thread")) == record[:3]
        whole = record.body is None or commitment(record.salt or b"", record.body) == envelope["body"]
        return str(envelope["key"]) if in_place and whole else ""
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""
