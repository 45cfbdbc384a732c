"""`cockpit store migrate`."""

import pytest

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.ledger.postgres.store import PostgresStore
from cockpit.ledger.sqlite import SqliteStore
from tests.ledger.helping import Note, events, fill, problems, tamper
from tests.support import THREAD


@pytest.fixture
def solo(new_host):
    """A lab on SQLite, with a thread, a redaction and a seal."""
    host = new_host("solo", url=None)
    host.json("session", "start", "--thread-id", THREAD, "--question", "Why?", "--agent", "A=external:test_designer")
    host.json("redact", host.say("A", "Naïve \\x00 bytes, and a secret.", "A note"), "--reason", "pasted")
    return host


def test_there_and_back_and_there_again_with_every_byte_and_proof(solo, new_host, database, tmp_path):
    fill(running := solo.open(), 600)
    (tmp_path / "proof").write_text(proof := solo("prove", 3).out)
    before, artifact = events(solo), solo.json("session", "compile")
    assert solo.json("store", "migrate", "--to", database.url)["events"] == len(before)
    assert not list(solo.root.rglob("ledger.db*"))
    with pytest.raises(CockpitError, match="Start this program again"):
        running.ledger.append(Note(), actor="a")
    bob = new_host("bob")
    for host in (solo, bob):
        assert (events(host), host("prove", 3).out, host.json("session", "compile")) == (before, proof, artifact)
        assert problems(host) == problems(host, tmp_path / "proof") == []
    assert bob.json("store", "status")["enrolment"] == "approval"
    solo.json("store", "migrate", "--to", "sqlite")
    assert (events(solo), solo("prove", 3).out, solo.json("store")["store"]) == (before, proof, "sqlite")
    assert new_host("late", init=False).error("init")["code"] == "STORE_MOVED"
    with (lab := solo.open()).ledger.transaction():
        lab.ledger.redact({len(before) - 2: None}, actor="a", reason="while it was away")
    solo.variables["COCKPIT_STORE"] = database.url
    solo.json("store", "migrate")
    assert events(bob) == events(solo) and problems(bob) == [] and events(bob)[len(before) - 2].get("body") is None


def test_a_team_lab_that_leaves_ends_open_enrolment_and_stops_the_other_hosts(ada, bob):
    bob.json("seal-epoch")
    before = events(ada)
    assert "still names the old store" in ada("store", "migrate", "sqlite").out
    assert ada.error("verify")["code"] == "STORE_MISMATCH"
    ada.variables["COCKPIT_STORE"] = None
    *same, last = events(ada)
    assert (same, last["kind"], ada.open().ledger.keyring().open, problems(ada)) == (before, "key.policy", False, [])
    assert bob.error("key", "policy", "approval", status=1)["code"] == "STORE_MOVED"
    assert bob.error("store", "migrate", "sqlite", status=1)["code"] == "STORE_MOVED"
    assert events(bob) == before and "has left" in bob("doctor").out


def test_a_lab_moves_to_another_database_and_the_other_hosts_follow(ada, bob, server):
    other = server.new_database()
    ada.json("store", "migrate", "--to", other.url)
    bob.variables["COCKPIT_STORE"] = other.url
    bob.json("init")
    ada.variables["COCKPIT_STORE"] = bob.variables["COCKPIT_STORE"] = None
    bob.json("seal-epoch")
    assert events(ada) == events(bob) and ada.json("store")["location"] == other.url


def test_a_backup_is_restored_on_a_new_machine_with_the_agents_of_its_key(ada, bob, new_host, server, tmp_path):
    ada.json("session", "start", "--thread-id", THREAD, "--question", "Why?", "--agent", "A=external:test_designer")
    bob.json("agent", "add", "--name", "B", "--profile", "external")
    new = new_host("new", url=None, init=False)
    for host in (ada, new):
        host.variables["COCKPIT_PASSPHRASE"] = "a long passphrase"
    ada.json("export", tmp_path / "backup", "--encrypt", "--with-key")
    new.json("import", tmp_path / "backup")
    new.json("store", "migrate", "--to", (restored := server.new_database()).url)
    assert events(new) == events(ada)
    assert [(one["agent"], one["status"]) for one in new.json("send", "Hello.")] == [
        ("A", "delivered"),
        ("B", "queued"),
    ]
    bob.variables["COCKPIT_STORE"] = restored.url
    assert bob.json("mail", "thread") and not new.json("queue", "list") and problems(bob) == []


@pytest.mark.parametrize(
    ("owner", "method", "call"),
    [(PostgresStore, "insert", 4), (PostgresStore, "fence", 2), (PostgresStore, "fence", 3), (Lab, "settle", 1)],
)
def test_a_move_that_is_interrupted_leaves_at_most_one_open_copy_and_can_be_finished(
    solo, database, monkeypatch, owner, method, call
):
    before, real, calls = events(solo), getattr(owner, method), []

    def interrupted(*arguments):
        calls.append(1)
        if len(calls) == call:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(owner, method, interrupted)
    assert solo("store", "migrate", database.url).status == 130
    [(copied, fenced)] = database.sql("SELECT count(*), EXISTS (SELECT FROM cockpit.fence) FROM cockpit.events")
    assert copied in (0, len(before)) and events(solo) == before
    assert not copied or fenced or solo.open().ledger.store.fenced()
    solo.json("store", "migrate", database.url)
    assert events(solo) == before and solo.json("session", "advance") and problems(solo) == []


def test_a_failed_move_to_sqlite_changes_nothing(ada, monkeypatch):
    real = SqliteStore.insert
    monkeypatch.setattr(SqliteStore, "insert", lambda store, record: real(store, record._replace(signature=b"")))
    assert "did not arrive as it was sent" in ada.error("store", "migrate", "sqlite")["message"]
    assert ada.json("seal-epoch") and not list(ada.root.rglob("ledger.db*"))


def test_what_is_written_just_before_a_move_takes_its_lock_goes_with_it(solo, database, monkeypatch):
    writer, real = solo.open(), SqliteStore.transaction

    def raced(store):
        monkeypatch.setattr(SqliteStore, "transaction", real)
        writer.ledger.append(Note(text="just in time"), actor="a")
        return real(store)

    monkeypatch.setattr(SqliteStore, "transaction", raced)
    solo.json("store", "migrate", database.url)
    assert events(solo)[-1]["kind"] == Note.KIND


def test_a_move_never_merges_overwrites_or_carries_damage(solo, ada, database, server):
    assert solo.error("store", "migrate", database.url, status=1)["code"] == "STORE_NOT_EMPTY"
    assert solo.error("store", "migrate", "sqlite", status=1)["code"] == "NO_CHANGE"
    assert solo.error("store", "migrate")["code"] == "USAGE"
    tamper(solo.open(), "UPDATE bodies SET body = '{}' WHERE seq = 2")
    assert solo.error("store", "migrate", server.new_database().url, status=1)["code"] == "NOT_VERIFIED"
    assert solo.json("store")["store"] == "sqlite" and problems(ada) == []
