"""One connection. It sends several statements in one round trip, and never waits without a deadline.

It drives libpq's pipeline itself: psycopg's cursors would wait for ever on a server that is frozen but still connected.
"""

import os
import select
import threading
import time
from typing import Any

import psycopg
from psycopg import pq
from psycopg.adapt import Transformer
from psycopg.conninfo import conninfo_to_dict

from cockpit.errors import CockpitError
from cockpit.ledger.postgres import failures
from cockpit.ledger.postgres.address import Address

CONNECT_SECONDS = 5
# The server drops a host that says nothing for this long inside a transaction, which frees the log for the others.
FROZEN_SECONDS = 20.0
LOCK_SECONDS = 30.0
ANSWER_SECONDS = 15.0

Value = int | str | bytes | None
# Its text, and then its parameters.
Statement = tuple[str, *tuple[Value, ...]]
Rows = list[tuple[Any, ...]]

_KEEPALIVE = {"keepalives_idle": 10, "keepalives_interval": 3, "keepalives_count": 3, "tcp_user_timeout": 20_000}
# Every query here has one right index, whatever the statistics say.
_PLANNER = ("jit", "enable_seqscan", "enable_bitmapscan", "enable_hashjoin", "enable_mergejoin")


class Link:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._prepared: dict[str, bytes] = {}
        self._turn = threading.Lock()
        try:
            self._connection = psycopg.connect(autocommit=True, **_options(address))
        except (psycopg.Error, UnicodeError) as error:
            # Not chained: psycopg's error holds the connection's parameters.
            raise failures.not_connected(address, str(error)) from None
        self._wire, self._loader = self._connection.pgconn, Transformer(self._connection)
        self._wire.enter_pipeline_mode()
        self.run(_session())

    def __del__(self) -> None:
        if hasattr(self, "_connection"):
            self.close()

    @property
    def closed(self) -> bool:
        return self._connection.closed

    @property
    def socket(self) -> int:
        return self._wire.socket

    def run(self, *statements: Statement, seconds: float = 0) -> list[Rows]:
        """Each statement's rows. The server may be silent for `seconds` longer than usual."""
        with self._turn:
            return self._run(statements, seconds)

    def _run(self, statements: tuple[Statement, ...], seconds: float) -> list[Rows]:
        try:
            known = dict(self._prepared)
            names = [self._send(statement, known) for statement in statements]
            self._wire.pipeline_sync()
            results = iter(self._results(ANSWER_SECONDS + seconds))
        except (psycopg.OperationalError, TimeoutError) as error:
            self.close()
            raise failures.away(self._address, str(error)) from None
        except BaseException:
            # Its answers would be taken for the next question's.
            self.close()
            raise
        answers = []
        for statement, name in zip(statements, names, strict=True):
            if name:
                self._rows(next(results))
                self._prepared[statement[0]] = name
            answers.append(self._rows(next(results)))
        return answers

    def notified(self) -> bool:
        """Whether a notification has come since the last call."""
        try:
            self._wire.consume_input()
        except psycopg.OperationalError as error:
            self.close()
            raise failures.away(self._address, str(error)) from None
        return bool(list(iter(self._wire.notifies, None)))

    def roll_back(self) -> None:
        if not self.closed and self._wire.transaction_status != pq.TransactionStatus.IDLE:
            self.run(("ROLLBACK",))

    def close(self) -> None:
        self._connection.close()

    def _send(self, statement: Statement, known: dict[str, bytes]) -> bytes:
        """Returns the name that it is being prepared under, the first time."""
        text, values, fresh = statement[0], list(map(_binary, statement[1:])), b""
        if (name := known.get(text)) is None:
            name = fresh = known[text] = os.urandom(8).hex().encode()
            self._wire.send_prepare(name, text.encode())
        self._wire.send_query_prepared(name, values, [pq.Format.BINARY] * len(values), pq.Format.BINARY)
        return fresh

    def _results(self, seconds: float) -> list[pq.abc.PGresult]:
        wire, results = self._wire, list[pq.abc.PGresult]()
        while wire.flush():
            self._wait(select.POLLIN | select.POLLOUT, seconds)
        while True:
            while wire.is_busy():
                self._wait(select.POLLIN, seconds)
            if (result := wire.get_result()) is None:
                if wire.status == pq.ConnStatus.BAD:
                    raise psycopg.OperationalError("the server closed the connection")
            elif result.status == pq.ExecStatus.PIPELINE_SYNC:
                return results
            else:
                results.append(result)

    def _wait(self, events: int, seconds: float) -> None:
        poll, start = select.poll(), time.monotonic()
        poll.register(self._wire.socket, events)
        if not poll.poll(seconds * 1000):
            raise TimeoutError(f"it gave no answer in {time.monotonic() - start:.0f} s")
        self._wire.consume_input()

    def _rows(self, result: pq.abc.PGresult) -> Rows:
        if result.status == pq.ExecStatus.FATAL_ERROR:
            raise self._refusal(result)
        if not result.ntuples:
            return []
        self._loader.set_pgresult(result)
        return self._loader.load_rows(0, result.ntuples, tuple)

    def _refusal(self, result: pq.abc.PGresult) -> CockpitError:
        # The primary message alone, since the detail may quote a row.
        state, said = map(result.error_field, (pq.DiagnosticField.SQLSTATE, pq.DiagnosticField.MESSAGE_PRIMARY))
        message = (said or result.error_message).decode(errors="replace")
        return failures.refused(self._address, (state or b"08").decode(), message)


def _options(address: Address) -> dict[str, Any]:
    """They hold the password, so they are kept in no variable, which a traceback might show."""
    defaults: dict[str, Any] = {"fallback_application_name": "cockpit", **_KEEPALIVE}
    if "PGCONNECT_TIMEOUT" not in os.environ:
        defaults["connect_timeout"] = CONNECT_SECONDS
    return defaults | conninfo_to_dict(address.url) | address.secrets | {"client_encoding": "UTF8"}


def _binary(value: Value) -> bytes | None:
    """A number goes as a bigint. Text that the server would refuse can name nothing that it holds."""
    if isinstance(value, int):
        return max(-(2**63), min(value, 2**63 - 1)).to_bytes(8, signed=True)
    return value.replace("\0", "?").encode(errors="replace") if isinstance(value, str) else value


def _session() -> Statement:
    settings = dict.fromkeys(_PLANNER, "off") | {
        # In a large lab a generic plan would start workers, for 30 ms, to find that nothing is new.
        "max_parallel_workers_per_gather": "0",
        "plan_cache_mode": "force_generic_plan",
        "default_transaction_isolation": "read committed",
        "search_path": "pg_catalog",
        "idle_in_transaction_session_timeout": f"{FROZEN_SECONDS * 1000:.0f}",
        "lock_timeout": f"{LOCK_SECONDS * 1000:.0f}",
        "statement_timeout": f"{(LOCK_SECONDS + ANSWER_SECONDS) * 1000:.0f}",
        **{f"tcp_{name.removeprefix('tcp_')}": str(value) for name, value in _KEEPALIVE.items()},
    }
    calls = [f"set_config('{name}', '{value}', false)" for name, value in settings.items()]
    # An append is durable whatever the server's default is. A stricter setting is left as it is.
    durable = "set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)"
    return (f"SELECT {', '.join(calls)}, {durable}",)
