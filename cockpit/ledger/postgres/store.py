"""The `Store` on PostgreSQL. It connects when it is first used, and again whenever it has to."""

import json
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from cockpit.errors import CockpitError
from cockpit.ledger.events import Record, sha256_hex
from cockpit.ledger.postgres.address import Address
from cockpit.ledger.postgres.link import Rows, Statement, Value
from cockpit.ledger.postgres.schema import THREAD_AND_KIND
from cockpit.ledger.postgres.session import NOTIFY, Session
from cockpit.ledger.postgres.witness import Seen, Witness
from cockpit.ledger.redactions import Redacted

_HEAD: Statement = ("SELECT seq, envelope FROM cockpit.events ORDER BY seq DESC LIMIT 1",)
# A row comparison and an inequality, where equality would do: no other index can then serve the order.
_LAST = "SELECT seq FROM cockpit.events WHERE kind >= $1 AND kind <= $1 ORDER BY kind DESC, seq DESC LIMIT 1"
_LAST_OF_EACH = "SELECT kind || '', max(seq) FROM cockpit.events WHERE seq > $1 GROUP BY 1"
_RECORDS = (
    "SELECT seq, kind, thread, idem, envelope, signature, salt, body FROM {} LEFT JOIN cockpit.bodies USING (seq)"
)
_SELECT = _RECORDS.format("cockpit.events")
# A few of each kind, merged, so that a rare kind costs nothing however many other events there are.
_OF_KINDS = """(
    SELECT found.* FROM unnest(string_to_array({kinds}, ' ')) AS wanted, LATERAL (
        SELECT * FROM cockpit.events WHERE ({key}, seq) > ({wanted}, $1) AND {key} <= {wanted}
        ORDER BY {key}, seq LIMIT $2
    ) AS found ORDER BY seq LIMIT $2
) AS page"""
_ANYWHERE = _OF_KINDS.format(kinds="$3", key="kind", wanted="wanted")
_IN_THREAD = _OF_KINDS.format(kinds="$4", key=THREAD_AND_KIND, wanted="$3 || ' ' || wanted")
# By whether a thread is named, and whether kinds are.
_PAGES = {
    (False, False): f"{_SELECT} WHERE seq > $1 ORDER BY seq LIMIT $2",
    (True, False): f"{_SELECT} WHERE (thread, seq) > ($3, $1) AND thread <= $3 ORDER BY thread, seq LIMIT $2",
    (False, True): f"{_RECORDS.format(_ANYWHERE)} ORDER BY seq",
    (True, True): f"{_RECORDS.format(_IN_THREAD)} ORDER BY seq",
}
_FIRST_PAGE, _LARGEST_PAGE, _PAGE_BYTES = 256, 8192, 8 * 2**20
_ANNOUNCE = """
    INSERT INTO cockpit.presence VALUES ($1, clock_timestamp() + $2::bigint * interval '1 ms', $3)
    ON CONFLICT (topic) DO UPDATE SET until = excluded.until, value = excluded.value
"""
_SWEEP = """
    DELETE FROM cockpit.presence WHERE topic IN (
        SELECT topic FROM cockpit.presence WHERE until < now() FOR UPDATE SKIP LOCKED
    )
"""
# While one of these lasts, the server keeps the rows that the latest redaction deleted.
_OLDER_SNAPSHOTS = f"""
    SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()
    AND age(backend_xmin) >= (SELECT age(xmin) FROM cockpit.events WHERE seq = ({_LAST}))
"""
_COUNTS = f"""
    SELECT count(*) = (SELECT count(*) FROM cockpit.events WHERE kind >= '')
        AND count(thread) = (SELECT count(*) FROM cockpit.events WHERE thread >= '')
        AND count(thread) = (SELECT count(*) FROM cockpit.events WHERE {THREAD_AND_KIND} >= '')
    FROM cockpit.events WHERE seq >= 0
"""
_WHOLE_TABLE_SECONDS, _SNAPSHOT_SECONDS = 3600, 2


class PostgresStore:
    shared = True

    def __init__(self, address: Address, first: str = "", witness: Witness | None = None) -> None:
        self.session = Session(address, first, witness)
        # The latest event that `last_of_each` has told of, or that was written here. The next call will start there.
        self._told: int | None = None
        # Inside a transaction nobody else writes, so these are asked for once, with the lock.
        self._head: tuple[int, bytes] | None = None
        self._news: tuple[int, dict[str, int]] | None = None
        self._announcements = 0

    def ensure_schema(self) -> None:
        """It asks first, since a member's role may create nothing."""
        try:
            self.head()
        except CockpitError as error:
            if error.code != "LEDGER_MISSING":
                raise
            self.session.create_schema()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        told = self._told
        with self.session.transaction(_HEAD, (_LAST_OF_EACH, 2**62 if told is None else told)) as (head, news):
            self._head = head[0] if head else None
            self._news = (self._head[0] if self._head else -1, {}) if told is None else (told, dict(news))
            if self._head:
                self.session.saw(*self._head)
            try:
                yield
            except BaseException:
                self._told = None
                raise

    def take_time(self) -> None:
        self.session.ask(("SET LOCAL idle_in_transaction_session_timeout = '10min'",))

    def insert(self, record: Record) -> None:
        written = Seen(record.seq, sha256_hex(record.envelope))
        self.session.queue(("INSERT INTO cockpit.events VALUES ($1, $2, $3, $4, $5, $6)", *record[:6]), written)
        if record.body is not None:
            self.session.queue(("INSERT INTO cockpit.bodies VALUES ($1, $2, $3)", record.seq, record.salt, record.body))
        assert self._news
        self._head, self._told = (record.seq, record.envelope), record.seq
        self._news[1][record.kind] = record.seq

    def head(self) -> tuple[int, bytes] | None:
        if self.session.writing:
            return self._head
        for seq, envelope in self.session.ask_and_check(_HEAD)[0]:
            self.session.saw(seq, envelope)
            return seq, envelope
        return None

    def get(self, seq: int) -> Record | None:
        return next(map(Record._make, self._rows(f"{_SELECT} WHERE seq = $1", seq)), None)

    def find(self, idem: str) -> Record | None:
        return next(map(Record._make, self._rows(f"{_SELECT} WHERE idem = $1", idem)), None)

    def last(self, kind: str) -> int:
        return next((int(seq) for (seq,) in self._rows(_LAST, kind)), -1)

    def last_of_each(self, *, after: int) -> list[tuple[str, int]]:
        if self.session.writing and self._news and after >= self._news[0]:
            found = [(kind, seq) for kind, seq in self._news[1].items() if seq > after]
        else:
            found = self._rows(_LAST_OF_EACH, after)
        self._told = max((seq for _, seq in found), default=after)
        return found

    def erase(self, seqs: Collection[int]) -> None:
        query = "DELETE FROM cockpit.bodies WHERE seq = ANY (string_to_array($1, ' ')::bigint[])"
        self.session.queue((query, " ".join(map(str, seqs))))

    def scrub(self) -> bool:
        deadline = time.monotonic() + _SNAPSHOT_SECONDS
        while (held := self._rows(_OLDER_SNAPSHOTS, Redacted.KIND)) and time.monotonic() < deadline:
            time.sleep(0.02)
        self._over_everything("SELECT FROM cockpit.scrub()")
        return not held

    def faults(self) -> list[str]:
        [(agree,)] = self._over_everything(_COUNTS)
        return ["an index hides some events"] * (not agree)

    def rewound(self) -> tuple[int, str] | None:
        self.head()
        return (lost.seq, self.session.rewound(lost)) if (lost := self.session.lost) else None

    def accept(self) -> None:
        self.session.accept()

    def envelopes(self, start: int, end: int) -> list[bytes]:
        query = "SELECT envelope FROM cockpit.events WHERE seq >= $1 AND seq < $2 ORDER BY seq"
        return [envelope for (envelope,) in self._rows(query, start, end)]

    def read(
        self, *, after: int = -1, thread: str | None = None, kinds: Collection[str] | None = None
    ) -> Iterator[Record]:
        """A page at a time, up to the head as it was at the start. No snapshot is held, since nothing changes.

        Only a redaction does. After one, the view is moved on to take in its record.
        """
        query, size, until = _PAGES[thread is not None, kinds is not None], _FIRST_PAGE, -1
        named = [one for one in (thread, None if kinds is None else " ".join(sorted(set(kinds)))) if one is not None]
        while True:
            page = self._rows(query, after, size, *named)
            if until < 0 and len(page) < size:
                yield from map(Record._make, page)
                return
            redaction, [(head, _)] = self.session.ask((_LAST, Redacted.KIND), _HEAD)
            moved_on = until < 0 or bool(redaction and redaction[0][0] > until)
            until = head if moved_on else until
            yield from (Record._make(row) for row in page if row[0] <= until)
            after = page[-1][0] if page else after
            if after >= until or (len(page) < size and not moved_on):
                return
            weight = sum(len(row[7] or b"") for row in page) + 1
            size = max(16, min(4 * size, _LARGEST_PAGE, size * _PAGE_BYTES // weight))

    def subscribe(self, changed: Callable[[], None]) -> Callable[[], None]:
        from cockpit.ledger.postgres.listening import Listener

        return Listener(self.session.address, changed).stop

    def announce(self, topic: str, value: object, *, seconds: float, wake: bool) -> None:
        statements: list[Statement] = [(_ANNOUNCE, topic, round(seconds * 1000), json.dumps(value).encode())]
        statements += [(_SWEEP,)] * (self._announcements % 100 == 0) + [NOTIFY] * wake
        self._announcements += 1
        self.session.ask(*statements)

    def announced(self, topic: str) -> object | None:
        return self._presence("topic = $1", topic).get(topic)

    def announcements(self, prefix: str) -> dict[str, object]:
        return self._presence("starts_with(topic, $1)", prefix)

    def fence(self, note: str) -> None:
        self.session.queue(("DELETE FROM cockpit.fence",))
        self.session.ask(("INSERT INTO cockpit.fence SELECT $1::text WHERE $1 <> ''", note), NOTIFY)

    def fenced(self) -> str:
        return next((str(note) for (note,) in self._rows("SELECT note FROM cockpit.fence")), "")

    def close(self) -> None:
        self.session.close()

    def _over_everything(self, query: str) -> Rows:
        """A bitmap scan reads the table in its own order, and not in the index's."""
        settings = {
            "statement_timeout": f"{_WHOLE_TABLE_SECONDS}s",
            "enable_bitmapscan": "on",
            "enable_indexscan": "off",
        }
        local = [("SELECT set_config($1, $2, true)", *setting) for setting in settings.items()]
        return self.session.ask(*local, (query,), seconds=_WHOLE_TABLE_SECONDS)[-1]

    def _presence(self, where: str, name: str) -> dict[str, object]:
        query = f"SELECT topic, value FROM cockpit.presence WHERE {where} AND until > clock_timestamp()"
        found = {}
        for topic, value in self._rows(query, name):
            try:
                found[topic] = json.loads(value)
            except (ValueError, RecursionError):
                continue
        return found

    def _rows(self, query: str, *values: Value) -> Rows:
        return self.session.ask((query, *values))[0]
