import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import pytest

from cockpit.lab import places
from cockpit.lab.lab import Lab
from cockpit.ledger.epochs import Sealed
from cockpit.ledger.events import timestamp
from cockpit.ledger.notes import Checkpoint
from cockpit.ledger.notes import Note as SignedNote
from tests.ledger import stranger
from tests.ledger.helping import Note, close, copy_of, cut_from, fill, machine, problems, tamper
from tests.support import Cockpit


def kept():
    return sorted(places.user_state().glob("checkpoints/*/*.checkpoint"))


def causes(cockpit):
    return [epoch["cause"] for epoch in cockpit.json("list-epochs")]


def test_a_stop_and_a_request_seal_what_is_new_and_each_is_kept_outside(cockpit, thread):
    assert "no outside checkpoint" in cockpit.json("verify")["not_checked"]
    for words in (("session", "stop"), ("seal-epoch",), ("down",)):
        cockpit.say("BlueLake", "Hello.", "INFO: hello")
        cockpit.json(*words)
        cockpit.json(*words)
    assert causes(cockpit) == ["stop", "request", "stop"]
    assert [path.read_text() for path in kept()] == [epoch["checkpoint"] for epoch in cockpit.json("list-epochs")]
    assert cockpit.json("verify")["checkpoint"] == cockpit.json("list-epochs", "--limit", 1)[0]["size"]


@pytest.mark.parametrize(("minutes", "sealed"), [(-59, []), (-61, ["hourly"]), (61, ["hourly"])])
def test_an_event_is_sealed_within_the_hour_whichever_way_the_clock_went(lab, cockpit, minutes, sealed):
    cockpit.json("seal-epoch")
    with patch("cockpit.ledger.ledger.timestamp", lambda: timestamp(datetime.now(UTC) + timedelta(minutes=minutes))):
        fill(lab, 1)
    fill(lab, 1)
    report = cockpit.json("verify")
    assert (causes(cockpit)[1:], report["backdated"]) == (sealed, 1)


@pytest.mark.parametrize("first_lost", [4, 6])
def test_a_cut_tail_is_named_and_is_not_signed_over(lab, cockpit, first_lost):
    fill(lab, 5)
    cockpit.json("seal-epoch")
    cut_from(lab, first_lost)
    assert [seq for seq, _ in problems(cockpit)] == [seq for seq, _ in problems(cockpit, "--quick")] == [first_lost]
    assert cockpit.error("prove", 0, status=1)["code"] == "NOT_VERIFIED"
    with machine("other"):
        assert "no outside checkpoint" in cockpit.json("verify")["not_checked"]


def test_a_restored_copy_never_contradicts_its_log_and_can_carry_on_as_a_new_one(lab, cockpit, thread):
    agreed, old_key = cockpit.json("seal-epoch")["size"], cockpit("key", "show").out
    backup = copy_of(lab, "backup")
    fill(lab, 2)
    cockpit.json("seal-epoch")
    close(lab)
    shutil.rmtree(lab.root)
    backup.rename(lab.root)
    assert "older copy was restored" in problems(cockpit)[0][1]

    before = kept()
    for _ in range(3):
        cockpit.say("BlueLake", "Mail is still heard.", "INFO: hello")
    assert problems(cockpit)[0][0] == agreed
    for words in (("seal-epoch",), ("prove", lab.ledger.head()), ("session", "publish", "--reason", "r")):
        assert "ledger continue" in cockpit.error(*words, status=1)["message"]
    cockpit.json("down")
    assert kept() == before

    cockpit.json("ledger", "continue", "--reason", "the disk failed")
    new_key = cockpit("key", "show").out
    assert new_key.partition("+")[0] != old_key.partition("+")[0]
    assert stranger.open_proof(cockpit("prove", 1).out, new_key)[1] == 1
    assert problems(cockpit) == problems(cockpit, "--quick") == []


def test_another_labs_ledger_put_in_its_place_is_caught(lab, cockpit, tmp_path):
    cockpit.json("seal-epoch")
    close(lab)
    shutil.copy(Lab.create(tmp_path / "other").folder / "ledger.db", lab.folder)
    assert "was replaced" in problems(cockpit)[0][1]


def test_an_export_is_held_against_the_outside_checkpoint_a_given_one_and_a_given_key(lab, cockpit):
    fill(lab, 2)
    Path("early").write_text(cockpit("ledger", "export").out)
    cockpit.json("prove", 0)
    assert problems(cockpit, "early") == []
    fill(lab, 2)
    Path("kept").write_text(cockpit("ledger", "checkpoint").out)
    [(seq, message)] = problems(cockpit, "early")
    assert (seq, "true but incomplete prefix" in message) == (3, True)

    Path("whole").write_text(cockpit("ledger", "export").out)
    key, elsewhere = cockpit("key", "show").out, Cockpit(Path("nowhere"))
    with machine("other"):
        assert "whose key" in elsewhere.json("verify", "early")["not_checked"]
        assert problems(elsewhere, "whole", "--key", key, "--checkpoint", "kept") == []
        assert problems(elsewhere, "early", "--key", key, "--checkpoint", "kept")[0][0] == 3
        forger = Cockpit(Lab.create(Path("forged").absolute()).root)
        forger.json("key", "enroll", key)
        Path("forgery").write_text(forger("ledger", "export").out)
        assert "not the ledger of the given key" in problems(elsewhere, "forgery", "--key", key)[0][1]
        assert elsewhere.error("verify", "whole", "--key", key[:-3])["code"] == "BAD_KEY"
        assert elsewhere.error("verify", "whole", "--checkpoint", "whole")["code"] == "BAD_CHECKPOINT"


def test_a_quick_check_sees_what_is_new_and_says_what_it_trusted(lab, cockpit):
    fill(lab, 3)
    cockpit.json("seal-epoch")
    fill(lab, 2)
    tamper(lab, "UPDATE bodies SET body = '{}' WHERE seq = 2")
    report = cockpit.json("verify", "--quick")
    assert (report["events"], report["since"], "4 events under that" in report["not_checked"]) == (3, 4, True)
    tamper(lab, "UPDATE events SET signature = zeroblob(64) WHERE seq = 6")
    assert [[seq for seq, _ in problems(cockpit, *flags)] for flags in ((), ("--quick",))] == [[2, 6], [6]]
    assert cockpit.error("seal-epoch", status=1)["code"] == "NOT_VERIFIED"


def test_signatures_that_are_checked_in_batches_are_each_named(lab, cockpit, monkeypatch):
    monkeypatch.setattr("cockpit.ledger.verify._BATCH", 280)
    fill(lab, 600)
    tamper(
        lab,
        "UPDATE events SET signature = zeroblob(64 * (seq < 9)) WHERE seq IN (7, 8, 400, 599)",
    )
    assert [seq for seq, _ in problems(cockpit)] == [7, 8, 400, 599]


def test_a_false_seal_and_a_spoiled_outside_checkpoint_fail(lab, cockpit):
    cockpit.json("seal-epoch")
    [path] = kept()
    true = path.read_text()
    for spoiled in ("", true[:-9] + "AAAAAAA=\n"):
        path.write_text(spoiled)
        assert "outside checkpoint" in problems(cockpit)[0][1]
    path.write_text(true)
    origin = lab.ledger.origin()
    false = SignedNote(Checkpoint(origin, 2, bytes(32)).text).signed(origin, lab.ledger.signer())
    lab.ledger.append(Sealed(checkpoint=str(false), cause="request"), actor="a")
    assert problems(cockpit) == [(2, "its checkpoint is not of the events before it")]


def test_an_index_that_hides_an_event_from_the_folds_fails(lab, cockpit):
    lab.ledger.append(Note(), actor="a", thread="t")
    index = "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = {} WHERE name = 'events_by_kind'"
    whole = "'CREATE INDEX events_by_kind ON events (kind, seq)'"
    tamper(lab, index.format(f"{whole} || ' WHERE seq != 1'"))
    tamper(lab, f"REINDEX; {index.format(whole)}")
    assert "database is damaged" in problems(cockpit)[0][1]


def test_what_can_be_read_of_a_damaged_ledger_comes_out(lab, cockpit):
    fill(lab, 4)
    tamper(lab, "UPDATE events SET envelope = x'00' WHERE seq = 1; DELETE FROM events WHERE seq = 3")
    ran = cockpit("ledger", "export", "--json")
    assert (ran.status, [event["seq"] for event in json.loads(ran.out)], "Event 1" in ran.err) == (2, [0, 2, 4], True)
    assert cockpit.error("prove", 3)["code"] == "LEDGER_DAMAGED"


def test_a_file_of_another_kind_is_named_for_what_it_is(lab, cockpit, thread):
    Path("key").write_text(cockpit("key", "show").out)
    cockpit.json("ledger", "bundle", "--out", "bundle")
    elsewhere = Cockpit(Path("elsewhere"))
    assert "--key" in elsewhere.error("verify", "key")["message"]
    assert elsewhere.error("import", "bundle")["code"] == "NOT_AN_ARCHIVE"
    assert elsewhere.json("verify", lab.root, "--key", "key")["subject"] == "lab"
