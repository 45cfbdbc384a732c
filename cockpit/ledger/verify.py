"""Checks a ledger or an export: order, chain, signatures and bodies."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from cockpit.errors import NewerFormat
from cockpit.ledger.canonical import strict_loads
from cockpit.ledger.events import ENVELOPE_VERSION, NO_PREVIOUS, SALT_BYTES, Record, commitment, sha256_hex
from cockpit.ledger.keys import KEY_KINDS, Keyring, LabCreated
from cockpit.ledger.redactions import Redacted

MAX_PROBLEMS = 100
_REQUIRED = {"v": int, "seq": int, "time": str, "actor": str, "kind": str, "key": str, "prev": str, "body": str}


@dataclass
class Problem:
    seq: int
    message: str


@dataclass
class Verifier:
    """Feed it records in order. It can be fed again later, to check only what is new."""

    events: int = 0
    problems: list[Problem] = field(default_factory=list)
    keyring: Keyring = field(default_factory=Keyring)
    next_seq: int = 0
    missing: set[int] = field(default_factory=set)
    # None after an unreadable event, whose successor should not be blamed for it.
    previous: str | None = NO_PREVIOUS

    @property
    def ok(self) -> bool:
        return not self.problems

    def check(self, records: Iterable[Record | str]) -> None:
        """A string stands for an event that could not be read, and says why."""
        for record in records:
            seq = self.next_seq
            self.next_seq += 1
            self.events += 1
            for message in self._faults(record, seq):
                if len(self.problems) < MAX_PROBLEMS:
                    self.problems.append(Problem(seq, message))
        self.problems += [Problem(seq, "its body is missing") for seq in sorted(self.missing)[:MAX_PROBLEMS]]
        self.problems.sort(key=lambda problem: problem.seq)
        self.missing.clear()
        if self.events == 0 and self.ok:
            self.problems.append(Problem(0, "there are no events, not even the lab's first"))

    def _faults(self, record: Record | str, expected: int) -> Iterator[str]:
        previous, self.previous = self.previous, None
        if isinstance(record, str):
            yield record
            return
        envelope = _envelope(record)
        if envelope is None:
            yield "its envelope is malformed"
            return
        self.previous = sha256_hex(record.envelope)

        if envelope["seq"] != expected:
            self.next_seq = envelope["seq"] + 1
            yield f"event {envelope['seq']} stands where {expected} should: events were dropped or reordered"
        elif previous is not None and envelope["prev"] != previous:
            yield "it does not follow from the event before it"
        if record[:4] != (envelope["seq"], envelope["kind"], envelope.get("thread"), envelope.get("idem")):
            yield "it is filed under another number, kind, thread or key than the signed ones"

        body = _committed_body(record, envelope)
        if record.body is None and record.salt is None and envelope["kind"] not in KEY_KINDS:
            self.missing.add(expected)
        elif body is None:
            yield "its body is missing" if record.body is None else "its body is not the one that was signed"
        elif envelope["kind"] == Redacted.KIND:
            self.missing.difference_update(Redacted.model_validate_json(body).events)
        first = envelope["kind"] == LabCreated.KIND
        if first != (expected == 0):
            yield f"a ledger opens with {LabCreated.KIND}, and has only one"
        elif first and body is not None:
            yield from self._enrol(envelope["kind"], body)
        if fault := self._signature_fault(record, envelope["key"]):
            yield fault
        elif envelope["kind"] in KEY_KINDS and not first and body is not None:
            yield from self._enrol(envelope["kind"], body)

    def _signature_fault(self, record: Record, key_id: str) -> str | None:
        key = self.keyring.keys.get(key_id)
        if key is None:
            return f"it is signed by {key_id!r}, a key that this lab never enrolled"
        if key_id in self.keyring.revoked:
            return f"it is signed by {key_id}, a revoked key"
        return None if key.signed(record.envelope, record.signature) else "its signature is wrong"

    def _enrol(self, kind: str, body: bytes) -> Iterator[str]:
        try:
            self.keyring.note(kind, body)
        except ValueError:
            yield "it names a malformed key"


def _envelope(record: Record) -> dict[str, Any] | None:
    try:
        envelope = strict_loads(record.envelope)
    except (ValueError, RecursionError):
        return None
    if not isinstance(envelope, dict):
        return None
    if type(envelope.get("v")) is int and envelope["v"] > ENVELOPE_VERSION:
        raise NewerFormat(f"Event {record.seq}", envelope["v"], ENVELOPE_VERSION)
    return envelope if all(type(envelope.get(name)) is kind for name, kind in _REQUIRED.items()) else None


def _committed_body(record: Record, envelope: dict[str, Any]) -> bytes | None:
    # The salt's fixed length keeps bytes from being moved between it and the body.
    if record.body is None or record.salt is None or len(record.salt) != SALT_BYTES:
        return None
    return record.body if commitment(record.salt, record.body) == envelope["body"] else None
