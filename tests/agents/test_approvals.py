"""Answering permission dialogs, in real tmux, with a stand-in that logs every byte."""

import json
import subprocess
import sys

import pytest

from cockpit import hook
from cockpit.agents import approvals
from tests.support import wait_for


@pytest.fixture
def asker(crew):
    return crew.add("Amber", show="approval")


def request_of(cockpit):
    [request] = wait_for(lambda: cockpit.json("approvals"))
    return request


def decisions(cockpit):
    return [event for event in cockpit.json("ledger", "export") if event["kind"] == "approval.decided"]


def test_an_answer_is_one_key_and_is_in_the_ledger(asker, cockpit, monkeypatch):
    request = request_of(cockpit)
    assert "touch made.txt" in request["request"]
    assert request["choices"] == [{"key": "1", "label": "Yes"}, {"key": "2", "label": "No"}]
    assert f"cockpit approvals answer {request['id']} CHOICE" in cockpit("approvals").out
    assert cockpit.error("approvals", "answer", request["id"], "Enter")["code"] == "BAD_CHOICE"
    with monkeypatch.context() as in_a_pane:
        in_a_pane.setenv("COCKPIT_AGENT", "Amber")
        assert cockpit.error("approvals", "answer", request["id"], "yes", status=1)["code"] == "OPERATOR_ONLY"

    assert cockpit.json("approvals", "answer", request["id"], "no")["choice"] == "No"
    assert asker.received == b"2"
    [event] = decisions(cockpit)
    assert "touch made.txt" in json.dumps(event)

    # The same words again are another request.
    asker.order(show="approval")
    assert cockpit.error("approvals", "answer", request["id"], "yes", status=1)["code"] == "APPROVAL_STALE"
    assert asker.received == b"2"


def test_a_stale_request_sends_no_key(asker, cockpit):
    request = request_of(cockpit)
    for now_showing in ("question", "trust", "idle"):
        asker.order(show=now_showing)
        wait_for(lambda: "touch made.txt" not in cockpit("agent", "tail", "Amber").out)
        assert cockpit.error("approvals", "answer", request["id"], "yes", status=1)["code"] == "APPROVAL_STALE"
    assert (asker.received, decisions(cockpit)) == (b"", [])


def test_the_hooks_exact_text_is_shown_only_for_its_own_dialog_and_is_part_of_the_id(asker, cockpit, lab):
    def report(command):
        payload = {"hook_event_name": "PermissionRequest", "tool_input": {"command": command}}
        subprocess.run(
            [sys.executable, hook.__file__, "claude"], input=json.dumps(payload).encode(), env=asker.start["env"]
        )
        wait_for(lambda: cockpit.json("approvals") and not list((lab.mail / "Amber" / "signals").iterdir()))
        return request_of(cockpit)

    before = report("touch")
    after = report("touch made.txt")
    assert (before["exact"], after["exact"]) == ("", "touch made.txt")
    # The dialog reads the same, but the command is another.
    assert report("touch  made.txt")["id"] != after["id"]
    assert cockpit.error("approvals", "answer", after["id"], "yes", status=1)["code"] == "APPROVAL_STALE"
    assert cockpit.json("approvals", "answer", before["id"], "yes")["key"] == "1"
    assert asker.received == b"1"


def test_of_two_racing_answers_one_is_sent(asker, cockpit):
    request = request_of(cockpit)
    racers = [cockpit.process("approvals", "answer", request["id"], key, "--json") for key in "12"]
    answers = [json.loads(racer.communicate(timeout=60)[0]) for racer in racers]
    [winner] = [answer for answer in answers if "error" not in answer]
    assert (asker.received.decode(), len(decisions(cockpit))) == (winner["key"], 1)


def test_a_key_that_the_dialog_ignores_is_reported_and_not_repeated(crew, cockpit, tmp_path, monkeypatch):
    monkeypatch.setattr(approvals, "_CLOSE_SECONDS", 0.2)
    dialog = " Do you want to proceed?\\r\\n ❯ 1. Yes\\r\\n ↓ 1 more line"
    keys = tmp_path / "keys"
    script = f"stty raw -echo; printf '{dialog}'; cat > '{keys}'"
    crew.run("Amber", "sh", "-c", script, flags=("--profile", "claude"))
    request = request_of(cockpit)
    assert "hides a part" in cockpit("approvals").out

    # The choice that refuses is out of sight, so `no` is the profile's key for it.
    assert cockpit.error("approvals", "answer", request["id"], "no", status=1)["code"] == "APPROVAL_UNCONFIRMED"
    assert wait_for(lambda: keys.exists() and keys.read_bytes()) == b"\x1b"
