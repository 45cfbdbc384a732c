"""Checks a ledger or an export: order, chain, signatures, bodies, redactions and seals."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json

from cockpit.errors import NewerFormat
from cockpit.ledger.canonical import strict_loads
from cockpit.ledger.epochs import Continued, Sealed, origin_of
from cockpit.ledger.events import (
    CACHED_STRINGS,
    ENVELOPE_VERSION,
    IDENTIFIER,
    NO_PREVIOUS,
    SALT_BYTES,
    Body,
    Record,
    commitment,
    sha256_hex,
)
from cockpit.ledger.keys import KEY_KINDS, KeyJoined, Keyring, LabCreated, PublicKey
from cockpit.ledger.merkle import Frontier, leaf_hash
from cockpit.ledger.notes import Checkpoint, SignedCheckpoint
from cockpit.ledger.redactions import NEVER_REDACTED, Redacted

if TYPE_CHECKING:
    from concurrent.futures import Future

MAX_PROBLEMS = 100
_REQUIRED = {"v": int, "seq": int, "time": str, "actor": str, "kind": str, "key": str, "prev": str, "body": str}
_BATCH = 4096
_MANY = 256

# An event's number, and a key with the envelope that it should have signed, and the signature.
_Signature = tuple[int, PublicKey, bytes, bytes]


@dataclass
class Problem:
    seq: int
    message: str


@dataclass
class Verifier:
    """Feed it records in order. It can be fed again later, to check only what is new."""

    # Given a log's name, the sizes of the checkpoints that it will be held against. Their roots are kept in `roots`.
    sizes_for: Callable[[str], Iterable[int]] = lambda origin: ()
    expected: dict[str, set[int]] = field(default_factory=dict)
    cores: int = min(8, os.cpu_count() or 1)
    events: int = 0
    problems: list[Problem] = field(default_factory=list)
    keyring: Keyring = field(default_factory=Keyring)
    next_seq: int = 0
    # None after an unreadable event, whose successor should not be blamed for it.
    previous: str | None = NO_PREVIOUS
    tree: Frontier = field(default_factory=Frontier)
    roots: dict[int, bytes] = field(default_factory=dict)
    # The names that the log has had. Only a continued copy has more than one.
    origins: list[str] = field(default_factory=list)
    # The ids of the keys that signed something.
    signers: set[str] = field(default_factory=set)
    epochs: int = 0
    last_seal: SignedCheckpoint | None = None
    redacted: int = 0
    # Events stamped earlier than the one before them. That is a clock's fault, not the ledger's.
    backdated: int = 0
    # Where a check that trusts a checkpoint began.
    since: int = 0
    _time: str = ""
    _sizes: set[int] = field(default_factory=set)
    _missing: set[int] = field(default_factory=set)
    _signatures: list[_Signature] = field(default_factory=list)
    _sifting: "list[Future[list[_Signature]]]" = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def origin(self) -> str:
        return self.origins[-1] if self.origins else ""

    def expect(self, origin: str) -> None:
        """Call this before the events are fetched, or a seal that is made meanwhile would seem to be cut off."""
        self.expected[origin] = set(self.sizes_for(origin))
        self._sizes |= self.expected[origin]
        if self.tree.size in self._sizes:
            self.roots[self.tree.size] = self.tree.root()

    def check(self, records: Iterable[Record | str]) -> None:
        """A string stands for an event that could not be read, and says why."""
        try:
            for record in records:
                seq = self.next_seq
                self.next_seq += 1
                self.events += 1
                self.report(seq, *self._faults(record, seq))
                # A larger batch only pays when it is shared among cores.
                if len(self._signatures) >= (_MANY if self.cores == 1 else _BATCH):
                    self._check_signatures(wait=False)
        finally:
            self._check_signatures()
        for seq in sorted(self._missing)[:MAX_PROBLEMS]:
            self.report(seq, "its body is missing, and no redaction accounts for it")
        self._missing.clear()
        if self.next_seq == 0 and self.ok:
            self.report(0, "there are no events, not even the lab's first")

    def check_alone(self, record: Record) -> None:
        """One event out of its chain, which something else must prove. Key events must come before what they sign."""
        if (envelope := _envelope(record)) is None:
            self.report(record.seq, "its envelope is malformed")
        else:
            self.report(record.seq, *self._own_faults(record, envelope, record.seq))
        self._check_signatures()
        self._missing.clear()

    def report(self, seq: int, *messages: str) -> None:
        """Problems are kept in the order of their events, and only the first hundred."""
        if messages:
            self.problems += [Problem(seq, message) for message in messages]
            self.problems.sort(key=lambda problem: problem.seq)
            del self.problems[MAX_PROBLEMS:]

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
        self.backdated += envelope["time"] < self._time
        self._time = envelope["time"]
        yield from self._own_faults(record, envelope, expected)
        self.tree.add(leaf_hash(record.envelope))
        if self.tree.size in self._sizes:
            self.roots[self.tree.size] = self.tree.root()

    def _own_faults(self, record: Record, envelope: dict[str, Any], seq: int) -> Iterator[str]:
        kind = envelope["kind"]
        if record[:4] != (envelope["seq"], kind, envelope.get("thread"), envelope.get("idem")):
            yield "it is filed under another number, kind, thread or key than the signed ones"
        body = _committed_body(record, envelope)
        if record.body is None and record.salt is None and kind not in NEVER_REDACTED:
            self._missing.add(seq)
        elif body is None:
            yield "its body is missing" if record.body is None else "its body is not the one that was signed"
        first = kind == LabCreated.KIND
        if first != (seq == 0):
            yield f"a ledger opens with {LabCreated.KIND}, and has only one"
        elif first and body is not None:
            yield from self._take_in(kind, body, seq)
        if kind == KeyJoined.KIND:
            yield from self._joining_faults(record, envelope["key"], body, seq) if body is not None else ()
            return
        if fault := self.keyring.refusal(envelope["key"], kind):
            yield fault
            return
        key = self.keyring.keys[envelope["key"]]
        self.signers.add(key.id)
        if kind not in _BINDING:
            self._signatures.append((seq, key, record.envelope, record.signature))
        elif not key.signed(record.envelope, record.signature):
            yield "its signature is wrong"
        elif kind == Continued.KIND:
            self._become(origin_of(self.keyring.lab_id, record.envelope))
        elif body is not None and not first:
            yield from self._take_in(kind, body, seq)

    def _joining_faults(self, record: Record, signer: str, body: bytes, seq: int) -> Iterator[str]:
        try:
            key = PublicKey(_known(KeyJoined, body, seq).public_key)
        except (ValueError, RecursionError):
            yield "it names a malformed key"
            return
        if fault := self.keyring.joining_refusal(key.id):
            yield fault
        elif key.id != signer or not key.signed(record.envelope, record.signature):
            yield "it is not signed by the key that it enrols"
        else:
            self.signers.add(key.id)
            yield from self._take_in(KeyJoined.KIND, body, seq)

    def _take_in(self, kind: str, body: bytes, seq: int) -> Iterator[str]:
        try:
            if kind == Redacted.KIND:
                gone = self._missing.intersection(_known(Redacted, body, seq).events)
                self._missing -= gone
                self.redacted += len(gone)
            elif kind == Sealed.KIND:
                yield from self._seal_faults(SignedCheckpoint.parse(_known(Sealed, body, seq).checkpoint), seq)
            else:
                self.keyring.note(kind, body)
                if kind == LabCreated.KIND:
                    self._become(origin_of(self.keyring.lab_id))
        except (ValueError, RecursionError):
            yield "it names a malformed key" if kind in KEY_KINDS else f"it is a malformed {kind}"

    def _become(self, origin: str) -> None:
        self.origins.append(origin)
        if origin not in self.expected:
            self.expect(origin)

    def _seal_faults(self, signed: SignedCheckpoint, seq: int) -> Iterator[str]:
        self.epochs, self.last_seal = self.epochs + 1, signed
        self.roots[seq] = self.tree.root()
        if not signed.signers(self.keyring.keys[key_id] for key_id in self.keyring.active()):
            yield "its checkpoint is not signed by a key of this lab"
        # After an earlier fault every root differs, and saying so would bury that fault.
        elif self.ok and signed.checkpoint != Checkpoint(self.origin, seq, self.roots[seq]):
            yield "its checkpoint is not of the events before it"

    def _check_signatures(self, *, wait: bool = True) -> None:
        """A large batch is sifted on other threads, while the next is being read."""
        doubtful = [one for share in self._sifting for one in share.result()]
        waiting, self._signatures, self._sifting = self._signatures, [], []
        if len(waiting) >= _MANY:
            from concurrent.futures import ThreadPoolExecutor

            pool = ThreadPoolExecutor(self.cores)
            self._sifting = [pool.submit(_doubtful, waiting[core :: self.cores]) for core in range(self.cores)]
            pool.shutdown(wait=False)
        else:
            doubtful += waiting
        for seq, key, envelope, signature in doubtful:
            if not key.signed(envelope, signature):
                self.report(seq, "its signature is wrong")
        if wait and self._sifting:
            self._check_signatures()


# These change how later events are judged, so their signatures can't wait for a batch.
_BINDING = {*KEY_KINDS, Redacted.KIND, Sealed.KIND, Continued.KIND}


def _doubtful(signatures: list[_Signature]) -> list[_Signature]:
    """libsodium is twice as quick as OpenSSL and runs on several cores. It is also the stricter, so it only sifts."""
    from nacl.bindings import crypto_sign_open
    from nacl.exceptions import BadSignatureError

    doubtful = []
    for one in signatures:
        _, key, envelope, signature = one
        try:
            if crypto_sign_open(signature + envelope, key.raw) != envelope:
                doubtful.append(one)
        except BadSignatureError:
            doubtful.append(one)
    return doubtful


def _known(model: type[Body], body: bytes, seq: int) -> Any:
    data = strict_loads(body)
    if (version := Body.model_validate(data).v) > model.VERSION:
        raise NewerFormat(f"Event {seq} ({model.KIND})", version, model.VERSION)
    return model.model_validate(data)


def _envelope(record: Record) -> dict[str, Any] | None:
    try:
        envelope = from_json(record.envelope, cache_strings=CACHED_STRINGS)
        # The quick parser lets a repeated key through, which would leave a comma over.
        if isinstance(envelope, dict) and len(envelope) != record.envelope.count(b",") + 1:
            envelope = strict_loads(record.envelope)
    except (ValueError, TypeError, RecursionError):
        return None
    if not isinstance(envelope, dict) or not isinstance(record.signature, bytes):
        return None
    if type(envelope.get("v")) is int and envelope["v"] > ENVELOPE_VERSION:
        raise NewerFormat(f"Event {record.seq}", envelope["v"], ENVELOPE_VERSION)
    # These become paths, in a lab that is imported from a stranger.
    for name in (envelope.get("actor"), envelope.get("thread", "-")):
        if not isinstance(name, str) or not IDENTIFIER.fullmatch(name) or name in (".", ".."):
            return None
    return envelope if list(map(type, map(envelope.get, _REQUIRED))) == list(_REQUIRED.values()) else None


def _committed_body(record: Record, envelope: dict[str, Any]) -> bytes | None:
    # The salt's fixed length keeps bytes from being moved between it and the body.
    if record.body is None or record.salt is None or len(record.salt) != SALT_BYTES:
        return None
    return record.body if commitment(record.salt, record.body) == envelope["body"] else None
