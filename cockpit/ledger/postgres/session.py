"""A store's dealings with its server: connecting again, transactions, and noticing a database that is not the same."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cockpit.errors import CockpitError, NewerFormat, Refused, StoreAway
from cockpit.ledger.events import sha256_hex
from cockpit.ledger.postgres import link, schema
from cockpit.ledger.postgres.address import Address
from cockpit.ledger.postgres.link import Link, Rows, Statement
from cockpit.ledger.postgres.witness import Seen, Witness

# How long a commit whose answer was lost waits for the server, to learn what became of it.
SETTLE_SECONDS = 20.0
_BEGIN: list[Statement] = [("BEGIN",), (f"SELECT FROM pg_advisory_xact_lock({schema.LOCK_KEY})",)]
_DIGEST = "SELECT encode(sha256(envelope), 'hex') FROM cockpit.events WHERE seq = $1"
NOTIFY: Statement = (f"NOTIFY {schema.CHANNEL}",)


class Session:
    """`first` is the SHA-256 of the lab's first envelope, if the database must hold that lab and no other."""

    def __init__(self, address: Address, first: str, witness: Witness | None) -> None:
        self.address, self._first, self._witness = address, first, witness
        self._link: Link | None = None
        self._failure: tuple[float, CockpitError] | None = None
        # What this process saw, and what an earlier one saw that is no longer there.
        self._seen: Seen | None = None
        self.lost: Seen | None = None
        self.writing = False
        self._queued: list[Statement] = []
        self._written: Seen | None = None
        self._found: tuple[int, bytes] | None = None

    def create_schema(self) -> None:
        fresh = Link(self.address)
        try:
            [[(encoding,)]] = fresh.run(("SELECT current_setting('server_encoding')",))
            if encoding not in ("UTF8", "SQL_ASCII"):
                cause = f"The database {self.address.brief} is in {encoding}, which can't hold every name."
                raise CockpitError("STORE_ENCODING", f"{cause} Make one with `createdb -E UTF8 -T template0`.")
            fresh.run(*_BEGIN, (schema.CREATE,), ("COMMIT",), seconds=link.LOCK_SECONDS)
        finally:
            fresh.close()

    def ask(self, *statements: Statement, seconds: float = 0) -> list[Rows]:
        """Outside a transaction they must be safe to run twice: a connection that has died unnoticed is replaced."""
        if self.writing:
            assert self._link
            queued, self._queued = self._queued, []
            return self._link.run(*queued, *statements, seconds=seconds)[len(queued) :]
        if self._link and not self._link.closed:
            with suppress(StoreAway):
                return self._link.run(*statements, seconds=seconds)
            self.close()
        return self._connect().run(*statements, seconds=seconds)

    def ask_and_check(self, *statements: Statement, seconds: float = 0) -> list[Rows]:
        """In the same round trip, see that the database still holds what this process and this host last saw."""
        seen, kept = self._seen, self._witness.read() if self._witness else None
        marks = list({one for one in (seen, kept) if one})
        # First, so that they add nothing to the time for which a lock is held.
        answers = self.ask(*((_DIGEST, one.seq) for one in marks), *statements, seconds=seconds)
        found = dict(zip(marks, answers, strict=False))
        if seen:
            self._require(seen, found[seen])
        self.lost = kept if kept and found[kept] != [(kept.digest,)] else None
        return answers[len(marks) :]

    def queue(self, statement: Statement, written: Seen | None = None) -> None:
        """Inside a transaction: it goes with the next question, or with the commit."""
        assert self.writing
        self._queued.append(statement)
        self._written = written or self._written
        if len(self._queued) >= 1000:
            self.ask()

    @contextmanager
    def transaction(self, *questions: Statement) -> Iterator[list[Rows]]:
        """One round trip takes the lock and answers `questions`. One more writes what was queued, and commits."""
        try:
            _, _, *answers = self.ask_and_check(*_BEGIN, *questions, seconds=link.LOCK_SECONDS)
            if self.lost:
                raise Refused("STORE_REWOUND", f"Nothing was written. {self.rewound(self.lost)}")
            self.writing, self._written = True, None
            yield answers
            self._commit()
        except BaseException:
            self._roll_back()
            raise
        finally:
            self.writing, self._queued, found, self._found = False, [], self._found, None
            if found:
                self.saw(*found)

    def saw(self, seq: int, envelope: bytes) -> None:
        """An event that is committed. Noting it waits until the lock is free."""
        if self.writing:
            self._found = seq, envelope
        else:
            self._note(Seen(seq, sha256_hex(envelope)))

    def rewound(self, seen: Seen) -> str:
        return (
            f"The database {self.address.brief} no longer holds event {seen.seq} as this host saw it: an older copy "
            "was restored, or history was rewritten. Put the latest copy back, or accept this one with "
            "`cockpit ledger continue --reason WHY`."
        )

    def accept(self) -> None:
        """Take the database as it now is."""
        self._seen = self.lost = None
        if self._witness:
            self._witness.forget()

    def close(self) -> None:
        if self._link:
            self._link.close()

    def _note(self, seen: Seen) -> None:
        if self._seen is None or seen.seq > self._seen.seq:
            self._seen = seen
            if self._witness and not self.lost:
                self._witness.write(seen)

    def _connect(self) -> Link:
        """After a slow failure it fails at once for as long again, so that a loop is not held up at each step."""
        if self._failure and time.monotonic() < self._failure[0]:
            raise self._failure[1].with_traceback(None)
        start, fresh = time.monotonic(), None
        try:
            self._recognise(fresh := Link(self.address))
        except BaseException as error:
            if fresh:
                fresh.close()
            if isinstance(error, StoreAway) and (took := time.monotonic() - start) > 1:
                self._failure = time.monotonic() + took, error
            raise
        self._link = fresh
        return fresh

    def _recognise(self, fresh: Link) -> None:
        [[(version,)]] = fresh.run(("SELECT coalesce(max(version), 0) FROM cockpit.version",))
        if version > schema.VERSION:
            raise NewerFormat(f"The database {self.address.brief}", version, schema.VERSION)
        first, still = fresh.run((_DIGEST, 0), (_DIGEST, self._seen.seq if self._seen else -1))
        if self._first and first != [(self._first,)]:
            raise CockpitError(
                "LEDGER_MISSING",
                f"The database {self.address.brief} holds {'another lab' if first else 'no events'}, not this "
                "folder's lab. Check the URL, or restore the database. To join another lab, use a new folder.",
            )
        if self._seen:
            self._require(self._seen, still)

    def _require(self, seen: Seen, still: Rows) -> None:
        """What this process has worked out from the events that are gone is wrong, so it can't even read on."""
        if still != [(seen.digest,)]:
            raise Refused("STORE_REWOUND", f"{self.rewound(seen)} Then start this program again.")

    def _commit(self) -> None:
        assert self._link
        if self._link.closed:
            raise StoreAway("STORE_AWAY", f"The database {self.address.brief} went away. Nothing was written.")
        try:
            self.ask(*[NOTIFY] * bool(self._written), ("COMMIT",))
        except StoreAway:
            self.writing = False
            self.close()
            if not self._written or not self._was_committed(self._written):
                raise
        if self._written:
            self._note(self._written)

    def _was_committed(self, written: Seen) -> bool:
        """The lock is free only once the old connection's transaction has ended, one way or the other."""
        deadline = time.monotonic() + SETTLE_SECONDS
        while True:
            try:
                _, _, found, _ = self.ask(*_BEGIN, (_DIGEST, written.seq), ("COMMIT",), seconds=link.LOCK_SECONDS)
                return found == [(written.digest,)]
            except CockpitError as error:
                self.close()
                if time.monotonic() >= deadline:
                    cause = f"The database {self.address.brief} went away while event {written.seq} was being written."
                    fix = "When it is back, look whether that took effect before you try again."
                    raise StoreAway("STORE_UNCERTAIN", f"{cause} {fix}") from error
                time.sleep(0.1)

    def _roll_back(self) -> None:
        if self._link:
            try:
                self._link.roll_back()
            except CockpitError:
                self.close()
