"""One connection to a ledger: appending signed events in transactions, and reading them."""

import math
import os
import secrets
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from cockpit.errors import CockpitError, Refused
from cockpit.ledger import enrolment
from cockpit.ledger.canonical import canonical_json
from cockpit.ledger.epochs import EPOCH_SECONDS, Continued, Sealed, origin_of
from cockpit.ledger.events import (
    ENVELOPE_VERSION,
    IDENTIFIER,
    NO_PREVIOUS,
    SALT_BYTES,
    Body,
    Event,
    Record,
    commitment,
    epoch_seconds,
    sha256_hex,
    timestamp,
)
from cockpit.ledger.folds import F, KeptFolds, Redactions, feed
from cockpit.ledger.keys import KEY_KINDS, EnrolmentSet, KeyJoined, Keyring, LabCreated, SigningKey, key_path
from cockpit.ledger.news import News
from cockpit.ledger.redactions import NEVER_REDACTED, Redacted, StandIn
from cockpit.ledger.store import Store

_JOINED = nullcontext()


class Ledger:
    """One connection to a ledger, for use by one thread at a time. Private keys are looked for in `keys`.

    `overdue` is called after a commit that finds an event which has gone an hour without a seal. `host_name` says
    what this host's key is called when it enrols, if not after the machine. `announce` is told the actor before each
    event that is a thread's or `ATTRIBUTED`, in its transaction.
    """

    def __init__(
        self,
        store: Store,
        keys: Path,
        overdue: Callable[[], object] | None = None,
        host_name: Callable[[], str] = str,
        announce: Callable[[str], None] | None = None,
    ) -> None:
        self.store = store
        self._overdue = overdue
        self._host_name = host_name
        self._announce = announce
        self._next_try = 0.0
        # The time of the latest event of the transaction that is open.
        self._appended = ""
        # And its `seq` and envelope; and a `once` that is known not to have been used up to it.
        self._newest: tuple[int, bytes] | None = None
        self._unused: str | None = None
        self._key_folder = keys
        self._signer: SigningKey | None = None
        self._writing = False
        self._after_commit: list[Callable[[], None]] = []
        self._news = News(store)
        self._folds = KeptFolds()
        # The head at which the signer was last found to be enrolled.
        self._signer_chosen_at = -1
        self._oldest_unsealed = -math.inf

    def begin(self, actor: str, *, open_enrolment: bool = True) -> bool:
        """Write the first event, with a new key. False if there is one. Only a shared store has open enrolment."""
        with self.store.transaction():
            if self.store.head() is not None:
                return False
            key = SigningKey()
            key.save(self._key_folder)
            named = {"name": enrolment.free_name(Keyring(), "", self._host_name())} if self.store.shared else {}
            first = LabCreated(lab_id=secrets.token_hex(16), public_key=key.public.encoded).model_copy(update=named)
            self._insert(key, first, actor, None, None)
            if self.store.shared:
                self._insert(key, EnrolmentSet(enrolment="open" if open_enrolment else "approval"), actor, None, None)
            return True

    def transaction(self) -> AbstractContextManager[None]:
        """Make the reads and appends inside one atomic step. Nested blocks join the outer one."""
        return _JOINED if self._writing else self._transaction()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if self._signer is None and self.store.shared:
            self.signer()
        head = None
        try:
            with self.store.transaction():
                self._news.catch_up()
                self._writing, head = True, self._news.head
                if self._signer is None or self._news.may_have(KEY_KINDS, after=self._signer_chosen_at):
                    self.signer()
                    self._signer_chosen_at = head
                yield
        except BaseException:
            if head is not None:
                self._folds.roll_back(head)
                self._news, self._signer_chosen_at = News(self.store), -1
            raise
        finally:
            self._writing, appended, self._appended = False, self._appended, ""
            actions, self._after_commit, self._newest, self._unused = self._after_commit, [], None, None
        for action in actions:
            action()
        if appended:
            self.seal_if_due(epoch_seconds(appended))

    @property
    def has_uncommitted(self) -> bool:
        return bool(self._appended)

    def seal_if_due(self, now: float) -> None:
        """Never fails. A seal that could not be made is tried again after a while."""
        if (
            self._overdue is None
            or time.monotonic() < self._next_try
            or 0 <= now - self._oldest_unsealed < EPOCH_SECONDS
        ):
            return
        with suppress(CockpitError, OSError, ValueError):
            oldest = self.store.get(self.store.last(Sealed.KIND) + 1)
            self._oldest_unsealed = epoch_seconds(Event.of(oldest).time) if oldest else now
            # Either way, since the clock may have been put back.
            if abs(now - self._oldest_unsealed) >= EPOCH_SECONDS:
                self._next_try = time.monotonic() + EPOCH_SECONDS / 6
                self._overdue()

    def after_commit(self, action: Callable[[], None]) -> None:
        """Inside a transaction: run `action` once it has committed, and never if it fails."""
        self._after_commit.append(action)

    def append(self, body: Body, *, actor: str, thread: str | None = None, once: str | None = None) -> Event:
        """Append an event. If one was already appended with the same `once`, return that instead."""
        with self.transaction():
            if once is not None and once != self._unused and (earlier := self.find(once)):
                return earlier
            if (thread or body.ATTRIBUTED) and self._announce:
                self._announce(actor)
            assert self._signer is not None
            event = self._insert(self._signer, body, actor, thread, once)
            self._appended = event.time
            self._news.note(event.kind, event.seq)
            if body.KIND in KEY_KINDS:
                self.signer()
            return event

    def append_as(self, key: SigningKey, body: Body, *, actor: str) -> Event:
        """For a recovery key, which signs when this machine has no key of the lab's."""
        with self.store.transaction():
            if refusal := self.keyring().refusal(key.public.id, body.KIND):
                raise Refused("BAD_KEY", f"The event was not written: {refusal}. `cockpit key list` shows the keys.")
            return self._insert(key, body, actor, None, None)

    def redact(self, remains: Mapping[int, dict[str, Any] | None], *, actor: str, reason: str, rule: str = "") -> Event:
        """Remove these events' bodies. Each is read from now on as what `remains` gives for it, or not at all.

        This touches the store alone. Copies elsewhere are the business of `cockpit.threads.redaction`.
        """
        with self.transaction():
            earlier, gone, stand_ins = self.fold(Redactions).stand_ins, set(remains), dict[str, int]()
            for seq, left in remains.items():
                record = self.store.get(seq)
                if record is None:
                    raise CockpitError("UNKNOWN_EVENT", f"There is no event {seq}. The last is {self.head()}.")
                if record.kind in NEVER_REDACTED:
                    raise Refused("NOT_REDACTABLE", f"Event {seq} is a {record.kind}, which `verify` needs.")
                if record.kind == Redacted.KIND and record.body is not None:
                    # Its reason goes, and the new record accounts for what it did.
                    covered = Event.of(record).body(Redacted).events
                    gone.update(covered)
                    stand_ins |= {str(one): at for one in covered if one not in remains and (at := earlier[one])}
                elif left is not None:
                    stand_in = StandIn(event=seq, body=left)
                    stand_ins[str(seq)] = self.append(stand_in, actor=actor, thread=record.thread).seq
                if (replaced := earlier.get(seq)) is not None:
                    gone.add(replaced)
            self.store.erase(gone)
            body = Redacted(events=sorted(gone), reason=reason, stand_ins=stand_ins, rule=rule)
            return self.append(body, actor=actor)

    def find(self, once: str) -> Event | None:
        record = self.store.find(_idem(once))
        self._unused = once if self._writing and not record else None
        return self._event(record) if record else None

    def get(self, seq: int) -> Event | None:
        record = self.store.get(seq)
        return self._event(record) if record else None

    def head(self) -> int:
        """The last event's `seq`."""
        head = self.store.head()
        return head[0] if head else -1

    def mark(self, seq: int) -> str:
        """Names the history up to an event, for a cache to know it by: an envelope commits to all before it."""
        return "".join(map(sha256_hex, self.store.envelopes(seq, seq + 1))) if 0 <= seq < 2**62 else ""

    def read(
        self, *, after: int = -1, thread: str | None = None, kinds: Collection[str] | None = None
    ) -> Iterator[Event]:
        """Events in order, without those that are redacted."""
        events = map(self._event, self.store.read(after=after, thread=thread, kinds=kinds))
        return (event for event in events if not event.redacted)

    def last_redaction(self) -> int:
        """The `seq` of the latest redaction, or -1. Whatever was worked out before it changed is stale."""
        return self.store.last(Redacted.KIND)

    def fold(self, kind: type[F], thread: str | None = None, *, start: Callable[[], F] | None = None) -> F:
        """The up-to-date fold. It is kept, so asking again costs only the new events. `start` may give a saved one."""
        if not self._writing:
            self._news.catch_up()
        return self._folds.current(self, self._news, kind, thread, start)

    def fold_until(self, kind: type[F], thread: str | None, seq: int) -> F:
        """The fold as it stood just after event `seq`."""
        fold = kind()
        feed(fold, self, thread, fold.seen, seq)
        return fold

    def keyring(self) -> Keyring:
        keyring = Keyring()
        for event in self.read(kinds=KEY_KINDS):
            try:
                keyring.note(event.kind, event.raw_body or b"")
            except ValueError as error:
                message = f"Event {event.seq} holds a damaged key. Restore the lab from a backup."
                raise CockpitError("LEDGER_DAMAGED", message) from error
        return keyring

    def signer(self) -> SigningKey:
        """This machine's key, which it first enrols if it has none and may. Otherwise it refuses, with NO_KEY."""
        keyring = self.keyring()
        if key := self.own_key(keyring):
            return key
        if self.store.shared:
            if gone := self.revoked_here():
                raise enrolment.revoked(gone[0])
            if not self._writing:
                return self._join()
        active = keyring.active()
        wanted = key_path(self._key_folder, active[0]) if active else self._key_folder
        raise Refused(
            "NO_KEY",
            f"This lab can be read and verified here but not written: its signing key is not at {wanted}. "
            "To carry on, copy that file from the machine that has it, or run `cockpit key recover` with a recovery "
            "key, or have this machine's key enrolled (`cockpit key generate`).",
        )

    def own_key(self, keyring: Keyring | None = None) -> SigningKey | None:
        active = (keyring or self.keyring()).active()
        if self._signer and self._signer.public.id in active:
            return self._signer
        for key_id in active:
            if (path := key_path(self._key_folder, key_id)).exists():
                self._signer = SigningKey.load(path)
                if self._signer.public.id == key_id:
                    return self._signer
        self._signer = None
        return None

    def revoked_here(self) -> list[str]:
        """A host that holds a revoked key does not simply enrol another."""
        return sorted(one for one in self.keyring().revoked if key_path(self._key_folder, one).exists())

    def ask_to_join(self, name: str = "") -> SigningKey:
        """Leave a request for a member to approve. Returns the key that waits."""
        with self.store.transaction():
            key = enrolment.candidate(self._key_folder, keyring := self.keyring())
        enrolment.request(self.store, key, enrolment.free_name(keyring, key.public.id, name or self._host_name()))
        return key

    def origin(self) -> str:
        """The log's name in its checkpoints."""
        continued = self.store.get(self.store.last(Continued.KIND))
        return origin_of(self.keyring().lab_id, continued.envelope if continued else None)

    def _join(self) -> SigningKey:
        """In a transaction of its own, so that the key is enrolled whatever becomes of the write that needed it."""
        with self.store.transaction():
            # Another process of this host may have been first.
            if key := self.own_key(keyring := self.keyring()):
                return key
            key = enrolment.candidate(self._key_folder, keyring)
            if keyring.open:
                name = enrolment.free_name(keyring, key.public.id, self._host_name())
                self._insert(key, KeyJoined(public_key=key.public.encoded, name=name), "cockpit", None, None)
                return key
        if self.store.announced(f"{enrolment.REQUESTS}{key.public.id}") is None:
            self.ask_to_join()
        raise enrolment.awaiting(key.public.id)

    def _event(self, record: Record) -> Event:
        """A body that is missing with no record of its redaction is damage, and reading it says so."""
        event = Event.of(record)
        if record.body is not None:
            return event
        if record.kind == Redacted.KIND:
            event.redacted = record.seq < self.last_redaction()
        elif record.seq in (stand_ins := self.fold(Redactions).stand_ins):
            place = stand_ins[record.seq]
            stand_in = None if place is None else self.store.get(place)
            if stand_in and stand_in.body is not None:
                event.raw_body, event.censored = canonical_json(Event.of(stand_in).body(StandIn).body), True
            else:
                event.redacted = True
        return event

    def _insert(self, key: SigningKey, body: Body, actor: str, thread: str | None, once: str | None) -> Event:
        for name in (actor, thread):
            if name is not None and not IDENTIFIER.fullmatch(name):
                raise CockpitError("BAD_NAME", f"{name!r} is not a name. Use letters, digits, '.', '_' and '-'.")
        head = self._newest or self.store.head()
        seq, now = head[0] + 1 if head else 0, timestamp()
        salt, idem = os.urandom(SALT_BYTES), None if once is None else _idem(once)
        content = canonical_json({**body.model_dump(), "v": body.VERSION})
        members = {
            "actor": actor,
            "body": commitment(salt, content),
            "idem": idem,
            "key": key.public.id,
            "kind": body.KIND,
            "prev": sha256_hex(head[1]) if head else NO_PREVIOUS,
            "seq": seq,
            "thread": thread,
            "time": now,
            "v": ENVELOPE_VERSION,
        }
        # In order, and only identifiers and integers, so the quicker writer gives the canonical bytes.
        envelope = to_json({name: value for name, value in members.items() if value is not None})
        self.store.insert(Record(seq, body.KIND, thread, idem, envelope, key.sign(envelope), salt, content))
        self._newest, self._unused = (seq, envelope) if self._writing else None, None
        return Event(seq, now, actor, body.KIND, thread, content)


def _idem(once: str) -> str:
    return sha256_hex(once.encode(errors="surrogateescape"))[:32]
