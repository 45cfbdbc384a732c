import gc
import json
import sqlite3
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from cockpit.errors import CockpitError, NewerFormat, Refused
from cockpit.lab import places
from cockpit.lab.corpus.catalogue import Catalogue, FolderAdded
from cockpit.lab.lab import Lab
from cockpit.lab.record.audit import verify_lab
from cockpit.ledger.canonical import canonical_json
from cockpit.ledger.folds import Fold, Redactions
from cockpit.ledger.keys import KeyEnrolled, KeyRevoked, SigningKey
from tests.ledger.helping import Note, tamper


class LaterNote(Note):
    VERSION = 2


class Notes(Fold):
    READS = (Note,)

    def __init__(self):
        super().__init__()
        self.texts = []

    def apply(self, event, body):
        self.texts.append(body.text)


def test_the_collector_stays_on_when_another_threads_fold_ends_as_this_one_begins(lab, monkeypatch):
    lab.ledger.append(Note(text="one"), actor="a")
    gc.enable()
    # It was paused when this thread looked, and is on again by the next line.
    with monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", lambda: False)
        assert lab.ledger.fold(Notes).texts == ["one"]
    on = gc.isenabled()
    gc.enable()
    assert on


def test_canonical_json_has_one_spelling_and_one_line():
    assert canonical_json({"b": [1, 0.5], "a": "é\n\u2028\x9b"}) == '{"a":"é\\n\\u2028\\u009b","b":[1,0.5]}'.encode()


def test_an_envelope_holds_no_free_text_and_equal_bodies_look_different(lab):
    seqs = [lab.ledger.append(Note(text="secret"), actor="a", thread="t", once=f"secret {n}").seq for n in (1, 2)]
    one, other = (lab.ledger.store.get(seq).envelope for seq in seqs)
    assert b"secret" not in one
    assert list(json.loads(one)) == ["actor", "body", "idem", "key", "kind", "prev", "seq", "thread", "time", "v"]
    assert json.loads(one)["body"] != json.loads(other)["body"]
    with pytest.raises(CockpitError, match="not a name"):
        lab.ledger.append(Note(), actor="free text")


def test_one_key_appends_once(lab):
    first = lab.ledger.append(Note(text="a"), actor="a", once="k")
    assert lab.ledger.append(Note(text="b"), actor="a", once="k") == first
    assert lab.ledger.fold(Notes).texts == ["a"]


def test_a_failed_transaction_leaves_nothing_in_the_store_or_a_fold(lab):
    ledger, done = lab.ledger, []
    with pytest.raises(ZeroDivisionError), ledger.transaction():
        ledger.append(Note(text="lost"), actor="a")
        ledger.after_commit(lambda: done.append(1))
        _ = len(ledger.fold(Notes).texts) / 0
    ledger.append(Note(text="kept"), actor="a")
    assert (ledger.fold(Notes).texts, ledger.head(), done) == (["kept"], 1, [])


def test_folds_go_by_thread_and_stop_at_any_event(lab):
    for text, thread in ("a1", "b2", "c1"):
        lab.ledger.append(Note(text=text), actor="a", thread=thread)
    assert lab.ledger.fold(Notes, "1").texts == ["a", "c"]
    assert lab.ledger.fold_until(Notes, None, 2).texts == ["a", "b"]


def test_unknown_fields_and_any_text_are_kept(lab):
    text = "\x00\ud800\r\n😀"
    body = lab.ledger.get(lab.ledger.append(Note(text=text, later={"x": 1}), actor="a").seq).body(Note)
    assert (body.text, body.later, verify_lab(lab).ok) == (text, {"x": 1}, True)


def test_a_newer_body_verifies_but_is_not_misread(lab):
    lab.ledger.append(LaterNote(), actor="a")
    assert verify_lab(lab).ok
    with pytest.raises(NewerFormat, match="Upgrade"):
        lab.ledger.fold(Notes)


def test_a_redacted_body_is_passed_over_and_a_censored_one_reads_as_its_stand_in(lab):
    ledger, other = lab.ledger, Lab(lab.root).ledger
    gone, struck, _ = (ledger.append(Note(text=text), actor="a", once=text).seq for text in "abc")
    assert other.fold(Notes).texts == ["a", "b", "c"]
    first = ledger.redact({gone: None, struck: {"v": 1, "text": "x"}}, actor="a", reason="pasted")
    assert other.fold(Notes).texts == ["x", "c"]
    assert [(event.seq, event.censored) for event in other.read(kinds=[Note.KIND])] == [(2, True), (3, False)]
    assert other.find("a").redacted and verify_lab(lab).ok
    with pytest.raises(Refused, match="was redacted"):
        other.get(gone).body(Note)
    ledger.redact({first.seq: None}, actor="a", reason="the reason held it too")
    assert other.fold(Notes).texts == ["x", "c"]
    ledger.redact({struck: {"v": 1, "text": 7}}, actor="a", reason="a stand-in that does not fit")
    assert (other.fold(Notes).texts, ledger.store.get(first.seq - 1).body, verify_lab(lab).ok) == (["c"], None, True)


def test_writers_in_several_processes_make_one_chain(lab):
    script = (
        "import sys, pathlib; from cockpit.lab.lab import Lab; from cockpit.threads.events import ThreadClosed\n"
        "ledger = Lab(pathlib.Path(sys.argv[1])).ledger\n"
        "for n in range(20): ledger.append(ThreadClosed(), actor='a', once=str(n) if n % 2 else None)"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, lab.root]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    report = verify_lab(lab)
    assert (report.problems, report.events) == ([], 1 + 10 + 3 * 10)


def test_keys_rotate_and_the_last_one_cannot_be_revoked(lab):
    [first], second = lab.ledger.keyring().active(), SigningKey()
    second.save(places.user_keys())
    lab.ledger.append(KeyEnrolled(public_key=second.public.encoded), actor="a")
    lab.ledger.append(KeyRevoked(key_id=first), actor="a")
    last = lab.ledger.append(Note(), actor="a")
    assert json.loads(lab.ledger.store.get(last.seq).envelope)["key"] == second.public.id
    with pytest.raises(Refused):
        lab.ledger.append(KeyRevoked(key_id=second.public.id), actor="a")
    assert (verify_lab(lab).ok, lab.ledger.head()) == (True, last.seq)


def test_the_key_is_private_and_without_it_a_lab_is_read_only(lab, cockpit, thread):
    [key] = places.user_keys().iterdir()
    assert (key.stat().st_mode & 0o777, key.is_relative_to(lab.root)) == (0o600, False)
    key.unlink()
    assert cockpit.json("session", "status")["round"] == 1
    assert cockpit.json("verify")["ok"]
    assert str(key) in cockpit.error("session", "advance", status=1)["message"]


def test_the_database_refuses_to_change_an_event(lab):
    database = sqlite3.connect(lab.folder / "ledger.db")
    for statement in ("UPDATE events SET kind = 'x'", "DELETE FROM events"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            database.execute(statement)
    database.close()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE bodies SET body = '{\"v\":1}'",
        "UPDATE bodies SET salt = zeroblob(16)",
        "DELETE FROM bodies",
        "DELETE FROM events",
        "UPDATE events SET kind = 'other'",
        "UPDATE events SET thread = 'other'",
        "UPDATE events SET idem = 'other'",
        "UPDATE events SET signature = zeroblob(64)",
        "UPDATE events SET envelope = replace(CAST(envelope AS TEXT), 'operator', 'intruder')",
        "UPDATE events SET envelope = x'ff00'",
    ],
)
def test_an_edited_database_fails_at_that_event_and_nothing_crashes(lab, cockpit, thread, statement):
    tamper(lab, f"{statement} WHERE seq = 3")
    report = cockpit.json("verify", status=1)
    assert (report["ok"], report["problems"][0]["seq"]) == (False, 3)
    assert {cockpit(*words).status for words in (("session", "compile"), ("ledger", "export"))} <= {0, 2}


def test_a_newer_or_ruined_database_is_named(lab, cockpit):
    tamper(lab, "PRAGMA user_version = 2")
    assert cockpit.error("verify")["code"] == "NEWER_FORMAT"
    other = Lab.create(lab.root / "other")
    (other.folder / "ledger.db").write_bytes(b"not a database" * 100)
    assert cockpit.error("session", "list", "--lab", other.root)["code"] == "LEDGER_DAMAGED"


def test_a_kept_fold_follows_another_writer_and_outlives_a_rollback(lab):
    other = Lab(lab.root).ledger
    assert lab.ledger.fold(Catalogue).folders == {}
    with pytest.raises(ZeroDivisionError), lab.ledger.transaction():
        lab.ledger.append(FolderAdded(source="/undone"), actor="Ann")
        lab.ledger.fold(Redactions)
        raise ZeroDivisionError
    other.append(FolderAdded(source="/theirs"), actor="Bob")
    with lab.ledger.transaction():
        lab.ledger.append(FolderAdded(source="/ours"), actor="Ann")
        assert list(lab.ledger.fold(Catalogue).folders) == ["/theirs", "/ours"]
    other.redact({1: None}, actor="operator", reason="A test.")
    assert list(lab.ledger.fold(Catalogue).folders) == ["/ours"]


def test_a_writer_gives_up_on_a_lock_that_is_never_freed_and_can_write_later(lab, monkeypatch):
    monkeypatch.setattr("cockpit.ledger.sqlite._BUSY_SECONDS", 0.02)
    other = Lab(lab.root)
    with lab.ledger.transaction(), pytest.raises(CockpitError) as raised:
        other.ledger.append(Note(text="late"), actor="a")
    assert raised.value.code == "LEDGER_BUSY"
    assert other.ledger.append(Note(text="late"), actor="a").seq == lab.ledger.head()


def test_an_envelope_is_canonical_and_signed_as_openssl_would_sign_it(lab):
    record = lab.ledger.store.get(lab.ledger.append(Note(text="x"), actor="Zoë-名", thread="t:1", once="a").seq)
    assert record.envelope == canonical_json(json.loads(record.envelope))
    key = lab.ledger.signer()
    assert load_pem_private_key(key.pem(), None).sign(record.envelope) == record.signature
    for pem in (key.pem(), key.pem().replace(b"\n", b"\r\n")):
        assert SigningKey.from_pem(pem, "key").public.id == key.public.id
    with pytest.raises(CockpitError, match="not an Ed25519"):
        SigningKey.from_pem(key.pem().replace(b"MC4C", b"MC5D"), "key")
