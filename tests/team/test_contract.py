"""What holds on SQLite, run again on PostgreSQL: the store's contract, and the tests that lean on it most."""

import re

import psycopg
import pytest

from cockpit.lab.lab import Lab
from cockpit.ledger.postgres.link import Link
from tests.ledger.helping import Note, fill
from tests.ledger.test_ledger import (  # noqa: F401
    Notes,
    test_a_newer_body_verifies_but_is_not_misread,
    test_an_envelope_holds_no_free_text_and_equal_bodies_look_different,
    test_keys_rotate_and_the_last_one_cannot_be_revoked,
    test_one_key_appends_once,
    test_unknown_fields_and_any_text_are_kept,
)
from tests.ledger.test_store import *  # noqa: F403
from tests.support import wait_for


@pytest.fixture
def lab(database, tmp_path, isolation, monkeypatch):
    monkeypatch.setenv("COCKPIT_STORE", database.url)
    lab = Lab.create(tmp_path / "lab")
    assert lab.ledger.store.shared
    yield lab
    lab.close()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE cockpit.events SET kind = 'x'",
        "DELETE FROM cockpit.events WHERE seq = 1",
        "TRUNCATE cockpit.events",
        "UPDATE cockpit.bodies SET body = 'x'",
        "DELETE FROM cockpit.bodies WHERE seq = 1",
        "TRUNCATE cockpit.bodies",
        "INSERT INTO cockpit.events VALUES (99, 'x', NULL, NULL, '', '')",
        "INSERT INTO cockpit.events VALUES (1, 'x', NULL, NULL, '', '')",
    ],
)
def test_the_database_refuses_even_its_administrator_a_change_a_gap_or_a_fork(lab, database, statement):
    lab.ledger.redact({fill(lab, 1)[0]: None}, actor="a", reason="an earlier redaction excuses nothing")
    before = list(lab.ledger.store.read())
    with pytest.raises(psycopg.Error, match=r"append-only|gap|duplicate key"):
        database.sql(statement)
    assert list(lab.ledger.store.read()) == before


def test_an_append_takes_two_round_trips_and_one_more_with_a_key(lab, monkeypatch):
    fill(lab, 1), fill(lab, 1)
    trips, run = [], Link.run
    monkeypatch.setattr(Link, "run", lambda *given, **named: trips.append(1) or run(*given, **named))
    lab.ledger.append(Note(), actor="a")
    assert len(trips) == 2
    lab.ledger.append(Note(), actor="a", once="k")
    assert len(trips) == 5


def test_a_failed_transaction_leaves_nothing_and_a_fold_still_follows_another_writer(lab, second):
    with pytest.raises(ZeroDivisionError), lab.ledger.transaction():
        lab.ledger.append(Note(text="lost"), actor="a")
        _ = len(lab.ledger.fold(Notes).texts) / 0
    second.append(Note(text="theirs"), actor="a")
    with lab.ledger.transaction():
        lab.ledger.append(Note(text="ours"), actor="a")
        assert lab.ledger.fold(Notes).texts == ["theirs", "ours"]


def test_a_redacted_secret_leaves_the_tables_files_and_every_host_reads_on(ada, bob, database):
    def in_files():
        [(folder,)] = database.sql("CHECKPOINT", "SELECT oid FROM pg_database WHERE datname = current_database()")
        return any(
            b"tangerine-4711" in file.read_bytes() for file in (database.server.data / f"base/{folder}").iterdir()
        )

    ada.json("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "A=external:test_designer")
    seq = ada.say("A", "the password is tangerine-4711", "A note")
    assert in_files()
    outcome = bob.json("redact", seq, "--reason", "pasted")
    assert not outcome["unfinished"] and any("write-ahead log" in line for line in outcome["may_remain"])
    assert not in_files()
    (copy := ada.root / ".cockpit/run/supervisor.log").write_text("It said tangerine-4711.")
    ada.json("redact", "--text", "tangerine-4711", "--reason", "pasted")
    assert "tangerine" not in copy.read_text()
    assert ada.json("verify")["redacted"] and "tangerine" not in ada("mail", "thread").out


def test_a_scrub_says_so_when_an_old_snapshot_keeps_the_body(lab, database, monkeypatch):
    monkeypatch.setattr("cockpit.ledger.postgres.store._SNAPSHOT_SECONDS", 0)
    [seq] = fill(lab, 1)
    with database.server.connect(database.name) as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        lab.ledger.redact({seq: None}, actor="a", reason="a test")
        assert not lab.ledger.store.scrub()
    wait_for(lab.ledger.store.scrub)


def test_a_workgroup_write_that_is_stale_on_another_host_is_refused(ada, bob):
    agents = ("--agent", "A=external:test_designer", "--agent", "B=external:adversarial_critic")
    ada.json("session", "start", "--thread-id", "T", "--question", "Why?", *agents)
    version = bob.json("workgroup", "context", "--member", "B")["view_version"]
    post = ("workgroup", "post", "--type", "HYPOTHESIS", "--expected-view-version", version)
    ada.json(*post, "--member", "A", "--text", "It is the cache.")
    assert bob.error(*post, "--member", "B", "--text", "It is the disk.", status=1)["code"] == "CONTEXT_STALE"


def test_in_a_large_lab_no_query_starts_workers_or_passes_over_other_events(lab, database):
    store, session = lab.ledger.store, lab.ledger.store.session
    database.tamper(
        "INSERT INTO cockpit.events SELECT n, 'common', 'T', NULL, '', '' FROM generate_series(2, 20000) AS n",
        "ANALYZE",
    )
    # These make workers as tempting as they are with a million events.
    costs = (
        "parallel_setup_cost",
        "parallel_tuple_cost",
        "min_parallel_index_scan_size",
        "min_parallel_table_scan_size",
    )
    session.ask(*((f"SET {cost} = 0",) for cost in costs))
    for wanted in ({"kinds": ["rare"]}, {"thread": "U"}, {"thread": "T", "kinds": ["rare"]}):
        assert list(store.read(**wanted)) == []
    assert (store.last("rare"), store.last_of_each(after=20000), store.find("none")) == (-1, [], None)
    query = "SELECT name, parameter_types::text FROM pg_prepared_statements WHERE statement ~ 'FROM cockpit.events'"
    for name, types in session.ask((query,))[0]:
        numbers = iter([20000, 256] if "," not in types else [-1, 256])
        values = [str(next(numbers)) if kind == "bigint" else "'U'" for kind in types.strip("{}").split(",") if kind]
        if len(values) == 4:
            values[2] = "'T'"
        call = f"({', '.join(values)})" * bool(values)
        plan = "\n".join(line for (line,) in session.ask((f'EXPLAIN (ANALYZE, BUFFERS) EXECUTE "{name}"{call}',))[0])
        assert "Gather" not in plan and max(map(int, re.findall(r"(?:hit|read)=(\d+)", plan)), default=0) < 30, plan


def test_an_index_that_hides_an_event_fails_verification(lab, cockpit, database):
    ready = "UPDATE pg_index SET indisready = {} WHERE indexrelid = 'cockpit.events_by_thread_and_kind'::regclass"
    database.sql(ready.format("false"))
    lab.close()
    lab.ledger.append(Note(), actor="a", thread="T")
    database.sql(ready.format("true"))
    assert "an index hides" in cockpit.json("verify", status=1)["problems"][0]["message"]
