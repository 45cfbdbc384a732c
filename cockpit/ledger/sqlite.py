"""The default store: one SQLite file, synced at each commit."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from cockpit.errors import CockpitError, NewerFormat
from cockpit.ledger import bells, journal
from cockpit.ledger.events import Record
from cockpit.ledger.redactions import Redacted
from cockpit.ledger.store import moved_away

SCHEMA_VERSION = 1
_BUSY_SECONDS = 30
_EAGER_FOR, _EAGER_RETRY, _PATIENT_RETRY = 0.006, 0.0002, 0.04
_FENCED = "fenced"
_FEW_EVENTS = 200
_BATCH_ROWS, _BATCH_BYTES = 200, 2**20

# Bodies have a table of their own, so that a large one costs nothing until it is read
# and so that one can be removed while the envelopes stay immutable.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS events (
    seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, thread TEXT, idem TEXT,
    envelope BLOB NOT NULL, signature BLOB NOT NULL
);
CREATE TABLE IF NOT EXISTS bodies (seq INTEGER PRIMARY KEY, salt BLOB NOT NULL, body BLOB NOT NULL);
CREATE UNIQUE INDEX IF NOT EXISTS events_by_idem ON events (idem) WHERE idem IS NOT NULL;
CREATE INDEX IF NOT EXISTS events_by_thread ON events (thread, seq, kind);
CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind, seq);
CREATE TRIGGER IF NOT EXISTS events_never_change BEFORE UPDATE ON events
    BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
CREATE TRIGGER IF NOT EXISTS events_never_leave BEFORE DELETE ON events
    BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
_SELECT = (
    "SELECT seq, kind, thread, idem, CAST(envelope AS BLOB), CAST(signature AS BLOB),"
    " CAST(salt AS BLOB), CAST(body AS BLOB) FROM events {index} LEFT JOIN bodies USING (seq)"
)


class SqliteStore:
    """`runtime` is a private folder for bells and presence, which need not outlive a reboot."""

    shared = False

    def __init__(self, path: Path, runtime: Path) -> None:
        self._path = path
        self._runtime, self._bells = runtime, runtime / "bells"
        with self._explained():
            self._db = journal.connect(path, _BUSY_SECONDS)
            (version,) = self._db.execute("PRAGMA user_version").fetchone()
            if version > SCHEMA_VERSION:
                raise NewerFormat(str(path), version, SCHEMA_VERSION)
            # In KiB. The cockpit has a connection for each of its threads, and the system caches the file anyway.
            self._db.execute("PRAGMA cache_size = -256")
            if version == 0:
                self._db.executescript(_SCHEMA)
            self._has_log = journal.uses_wal(self._db)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._explained():
            self._begin()
            changes = self._db.total_changes
            try:
                yield
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")
        if self._db.total_changes != changes:
            bells.ring(self._bells)
            if journal.is_checkpoint_due(self._path):
                # The commit stands even if this fails, and the next one tries again.
                with suppress(CockpitError), self.transaction():
                    journal.checkpoint(self._path)

    def take_time(self) -> None:
        pass

    def insert(self, record: Record) -> None:
        self._db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", record[:6])
        if record.body is not None:
            self._db.execute("INSERT INTO bodies VALUES (?, ?, ?)", (record.seq, record.salt, record.body))

    def head(self) -> tuple[int, bytes] | None:
        with self._explained():
            query = "SELECT seq, CAST(envelope AS BLOB) FROM events ORDER BY seq DESC LIMIT 1"
            row = self._db.execute(query).fetchone()
        return (row[0], row[1]) if row else None

    def get(self, seq: int) -> Record | None:
        return self._one("seq", seq) if 0 <= seq < 2**63 else None

    def find(self, idem: str) -> Record | None:
        return self._one("idem", idem)

    def last(self, kind: str) -> int:
        with self._explained():
            (seq,) = self._db.execute("SELECT max(seq) FROM events WHERE kind = ?", [kind]).fetchone()
        return -1 if seq is None else int(seq)

    def last_of_each(self, *, after: int) -> list[tuple[str, int]]:
        # Asked before every fold, and mostly of no rows at all, for which GROUP BY would still set up a sort.
        query = "SELECT kind, seq FROM events NOT INDEXED WHERE seq > ? ORDER BY seq"
        with self._explained():
            return list(dict(self._db.execute(query, [after])).items())

    def erase(self, seqs: Collection[int]) -> None:
        self._db.execute("PRAGMA secure_delete = ON")
        self._db.executemany("DELETE FROM bodies WHERE seq = ?", [(seq,) for seq in seqs])

    def scrub(self) -> bool:
        with self._explained():
            # A page that was split may still hold an old copy of a row, so the file is written afresh.
            self._db.execute("VACUUM")
            busy, _, _ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy

    def faults(self) -> list[str]:
        with self._explained():
            return [line for (line,) in self._db.execute("PRAGMA integrity_check(5)") if line != "ok"]

    def rewound(self) -> tuple[int, str] | None:
        """Whoever can replace this file can change whatever else its host remembers."""
        return None

    def accept(self) -> None:
        pass

    def envelopes(self, start: int, end: int) -> list[bytes]:
        query = "SELECT CAST(envelope AS BLOB) FROM events WHERE seq >= ? AND seq < ? ORDER BY seq"
        with self._explained():
            return [envelope or b"" for (envelope,) in self._db.execute(query, (start, end))]

    def read(
        self, *, after: int = -1, thread: str | None = None, kinds: Collection[str] | None = None
    ) -> Iterator[Record]:
        where, index = "seq > ?", ""
        values: list[object] = [after]
        if kinds is not None:
            where, index = f"{where} AND kind IN ({','.join('?' * len(kinds))})", "INDEXED BY events_by_kind"
            values += kinds
        if thread is not None:
            # A first look for kinds that are rare in the lab need not go over the whole of a long thread.
            if kinds is None or after >= 0 or not self._are_few(where, values):
                index = "INDEXED BY events_by_thread"
            where += " AND thread = ?"
            values.append(thread)
        select = self._select if self._has_log else self._select_in_batches
        return select(f"{where} ORDER BY seq", values, index)

    def subscribe(self, changed: Callable[[], None]) -> Callable[[], None]:
        return bells.listen(self._bells, changed)

    def announce(self, topic: str, value: object, *, seconds: float, wake: bool) -> None:
        # A cleaner may take the folder just now. Readers do without presence until it is next announced.
        with suppress(FileNotFoundError):
            bells.make_private(self._runtime)
            draft = self._runtime / f".{topic}.{os.getpid()}"
            draft.write_text(json.dumps({"until": time.time() + seconds, "value": value}))
            draft.replace(self._runtime / f"{topic}.json")
        if wake:
            bells.ring(self._bells)

    def announced(self, topic: str) -> object | None:
        try:
            notice = json.loads((self._runtime / f"{topic}.json").read_bytes())
            return notice["value"] if notice["until"] > time.time() else None
        except (OSError, ValueError, KeyError):
            return None

    def announcements(self, prefix: str) -> dict[str, object]:
        topics = (path.stem for path in self._runtime.glob("*.json") if path.name.startswith(prefix))
        return {topic: value for topic in topics if (value := self.announced(topic)) is not None}

    def fence(self, note: str) -> None:
        self._db.execute("DROP TRIGGER IF EXISTS fenced")
        self._db.execute("DROP TABLE IF EXISTS fence")
        if note:
            self._db.execute("CREATE TABLE fence AS SELECT ? AS note", [note])
            self._db.execute(
                f"CREATE TRIGGER fenced BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, '{_FENCED}'); END"
            )

    def fenced(self) -> str:
        with self._explained():
            if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'fence'").fetchone():
                return ""
            return str(self._db.execute("SELECT note FROM fence").fetchone()[0])

    def close(self) -> None:
        self._db.close()

    def _begin(self) -> None:
        """SQLite's own wait leaves the lock idle while writers queue for it.

        Here a newcomer tries often for as long as a usual commit takes, and so gets the lock as it comes free.
        Those further back try rarely, which leaves the processor to the few that are writing.
        """
        self._db.execute("PRAGMA busy_timeout = 0")
        try:
            began = time.monotonic()
            while True:
                try:
                    self._db.execute("BEGIN IMMEDIATE")
                    return
                except sqlite3.OperationalError as error:
                    waited = time.monotonic() - began
                    if not error.sqlite_errorname.startswith("SQLITE_BUSY") or waited >= _BUSY_SECONDS:
                        raise
                time.sleep(_EAGER_RETRY if waited < _EAGER_FOR else _PATIENT_RETRY)
        finally:
            self._db.execute(f"PRAGMA busy_timeout = {int(_BUSY_SECONDS * 1000)}")

    def _are_few(self, where: str, values: list[object]) -> bool:
        query = f"SELECT 1 FROM events INDEXED BY events_by_kind WHERE {where} LIMIT 1 OFFSET {_FEW_EVENTS}"
        with self._explained():
            return not self._db.execute(query, values).fetchall()

    def _one(self, column: str, value: object) -> Record | None:
        with self._explained():
            row = self._db.execute(f"{_SELECT.format(index='')} WHERE {column} = ?", [value]).fetchone()
        return Record._make(row) if row else None

    def _select(self, where: str, values: list[object], index: str) -> Iterator[Record]:
        with self._explained():
            yield from map(Record._make, self._db.execute(f"{_SELECT.format(index=index)} WHERE {where}", values))

    def _select_in_batches(self, where: str, values: list[object], index: str) -> Iterator[Record]:
        """Without the log, an open query would keep every writer out for as long as the caller takes over its rows.

        Only a redaction changes a row between two batches. After one, the view is moved on to take in its record.
        """
        query, (after, *rest), redaction = f"SELECT seq FROM events {index} WHERE {where}", values, None
        while (latest := self.last(Redacted.KIND)) != redaction:
            redaction = latest
            with self._explained():
                seqs, done = [seq for (seq,) in self._db.execute(query, [after, *rest])], 0
                while done < len(seqs):
                    batch = self._batch(seqs[done : done + _BATCH_ROWS])
                    done, after = done + len(batch), batch[-1].seq
                    yield from batch

    def _batch(self, seqs: list[int]) -> list[Record]:
        """Return the first of these events, as many as are worth holding at once."""
        query = f"{_SELECT.format(index='')} WHERE seq IN ({','.join('?' * len(seqs))}) ORDER BY seq"
        records, size = [], 0
        with closing(self._db.execute(query, seqs)) as rows:
            for record in map(Record._make, rows):
                records.append(record)
                if (size := size + len(record.body or b"")) > _BATCH_BYTES:
                    break
        if not records:
            raise sqlite3.DatabaseError(f"event {seqs[0]} is in an index but not in its table")
        return records

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if str(error) == _FENCED:
                raise moved_away(self._path, self.fenced()) from error
            code, fix = _diagnose(getattr(error, "sqlite_errorname", ""))
            raise CockpitError(code, f"The ledger {self._path} can't be used: {error}. {fix}") from error


def _diagnose(name: str) -> tuple[str, str]:
    if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
        return "LEDGER_BUSY", "Another process is holding it; end that process or try again."
    if name.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
        return "LEDGER_UNWRITABLE", "Check that its disk has free space."
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
        return "LEDGER_UNWRITABLE", "Make its folder writable."
    return "LEDGER_DAMAGED", "Restore it from a backup."
