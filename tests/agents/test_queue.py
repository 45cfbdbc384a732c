"""`send`, receipts, and the queue."""

import pytest

from cockpit.agents import queue
from cockpit.agents.prompt_events import PromptAttempted, PromptReleased, PromptWithdrawn
from cockpit.agents.prompts import Prompts
from tests.support import wait_for


def agents_of(receipts):
    return [receipt["agent"] for receipt in receipts]


def test_a_busy_agents_queue_can_be_seen_edited_and_cancelled_and_goes_in_order(crew):
    agent = crew.add("Ann", show="working")
    crew.reach("working", "Ann")
    first, second, third = (crew.cockpit.json("send", text)[0] for text in ("one", "two", "three"))
    assert (first["agent"], first["status"], first["reason"]) == ("Ann", "queued", "is busy")
    crew.cockpit.json("queue", "edit", first["prompt_id"], "uno")
    crew.cockpit.json("queue", "cancel", second["prompt_id"])
    assert crew.cockpit.json("send", "--wait", "0.2", "four", status=1)[0]["status"] == "queued"
    assert [one["text"] for one in crew.cockpit.json("queue", "list")] == ["uno", "three", "four"]
    assert (crew.status("Ann")["queued"], agent.received) == (3, b"")
    assert crew.cockpit.json("agent", "wait", "Ann", "--timeout", "0.1", status=1)["state"] == "working"

    agent.order(show="idle")
    crew.cockpit.json("agent", "wait", "Ann", "--until", "idle", "--timeout", "60")
    assert agent.prompts == ["uno", "three", "four"]
    assert crew.cockpit.error("queue", "edit", third["prompt_id"], "late", status=1)["code"] == "NOT_WAITING"
    statuses = [one["status"] for one in crew.cockpit.json("queue", "list", "--all")]
    assert statuses == ["delivered", "failed", "delivered", "delivered"]


def test_the_operator_alone_releases_one_prompt_through_a_limit(crew, monkeypatch):
    agent = crew.add("Ann", show="limited", on_submit="limited")
    crew.reach("limited", "Ann")
    first, second = (crew.settle(crew.send("Ann", text), "held") for text in ("one", "two"))
    assert first["reason"] == "is rate-limited"
    assert "ahead of" in crew.cockpit.error("queue", "release", second["prompt_id"], status=1)["message"]
    with monkeypatch.context() as in_pane:
        in_pane.setenv("COCKPIT_AGENT", "Ann")
        assert "Only the operator" in crew.cockpit.error("queue", "release", first["prompt_id"], status=1)["message"]
    crew.cockpit.json("queue", "release", first["prompt_id"])
    crew.settle(first, "delivered")
    crew.settle(second, "held")
    assert agent.prompts == ["one"]


def test_an_unknown_screen_holds_a_prompt_until_it_is_released(crew):
    agent = crew.add("Ann", hooks=True)
    crew.deliver("Ann", "zero")
    agent.order(show="unknown")
    crew.reach("unknown", "Ann")
    receipt = crew.settle(crew.send("Ann", "one"), "held")
    assert (receipt["reason"], b"one" in agent.received) == ("shows a screen that no rule knows", False)
    crew.cockpit.json("queue", "release", receipt["prompt_id"])
    crew.settle(receipt, "delivered")
    assert agent.prompts == ["zero", "one"]


def test_a_release_lapses_when_something_else_holds_the_prompt_and_a_withdrawn_prompt_waits_again(lab, thread):
    prompt_id = queue.enqueue(lab, thread, "BlueLake", "hello", "operator")
    for event in (PromptReleased, PromptAttempted, PromptWithdrawn):
        lab.ledger.append(event(id=prompt_id), actor="operator", thread=thread)
    prompt = queue.find(lab, prompt_id)
    assert (prompt.waiting, prompt.released) == (True, True)
    assert lab.ledger.fold(Prompts, thread).of("BlueLake").last_typed is None
    queue.give_receipt(lab, thread, prompt_id, "held", "is waiting for an approval")
    assert not queue.find(lab, prompt_id).released


def test_a_broadcast_goes_to_all_a_role_or_a_selection_and_is_kept(cockpit, lab, thread):
    assert agents_of(cockpit.json("send", "all")) == ["BlueLake", "RedForest", "GreenValley"]
    assert agents_of(cockpit.json("send", "--to", "test_designer", "role")) == ["RedForest"]
    assert agents_of(cockpit.json("send", "--to", "bluelake,critic,BlueLake", "some")) == ["BlueLake", "GreenValley"]
    assert [one["text"] for one in cockpit.json("send", "--history")] == ["all", "role", "some"]
    assert max((lab.mail / "RedForest" / "inbox").iterdir()).read_text().endswith("---\nrole")


def test_a_prompt_may_come_from_a_snippet_an_editor_or_a_file_in_any_encoding(cockpit, lab, thread, monkeypatch):
    (lab.root / "cockpit.toml").write_text('[snippets]\nattack = "Attack H1."\n')
    monkeypatch.setenv("EDITOR", "echo ' Then H2.' >>")
    cockpit.json("send", "--snippet", "attack", "--edit")
    (lab.root / "prompt.txt").write_bytes("Café\r\nnext".encode("utf-16"))
    cockpit.json("send", "--file", lab.root / "prompt.txt")
    assert [one["text"] for one in cockpit.json("send", "--history")] == ["Attack H1. Then H2.", "Café\r\nnext"]
    monkeypatch.setenv("EDITOR", "false")
    monkeypatch.setattr("tempfile.tempdir", str(lab.root))
    assert "Your text is in" in cockpit.error("send", "--edit", "draft")["message"]


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ([" \n"], "EMPTY_PROMPT"),
        (["\x1b\x03"], "EMPTY_PROMPT"),
        (["caf\udce9"], "BAD_TEXT"),
        (["x" * (2**20 + 1)], "TOO_LARGE"),
        (["--to", "BlueLake,Nobody", "hi"], "UNKNOWN_AGENT"),
        (["--file", "missing.txt"], "UNREADABLE"),
        (["--snippet", "none"], "UNKNOWN_SNIPPET"),
        (["--wait", "soon", "hi"], "USAGE"),
        ([], "USAGE"),
    ],
)
def test_a_bad_send_is_refused_and_reaches_nobody(cockpit, thread, words, code):
    assert cockpit.error("send", *words)["code"] == code
    assert cockpit.json("send", "--history") == []


def test_tail_follows_a_pane(crew):
    agent = crew.add("Ann", said="first")
    following = crew.cockpit.process("agent", "tail", "Ann", "--follow")
    try:
        assert any("first" in line for line in following.stdout)
        agent.order(said="second")
        assert any("second" in line for line in following.stdout)
    finally:
        following.kill()
        following.communicate()
    wait_for(lambda: crew.cockpit.json("agent", "tail", "Ann", "-n", "1")["lines"] == ["  ? for shortcuts"])


def test_an_uncertain_prompt_that_is_set_aside_is_not_said_to_have_failed(crew):
    agent = crew.add("Ann", show="working")
    crew.reach("working", "Ann")
    prompt = queue.find(crew.lab, crew.send("Ann", "once")["prompt_id"])
    with crew.lab.ledger.transaction():
        crew.lab.ledger.append(PromptAttempted(id=prompt.id), actor="cockpit", thread=prompt.thread)
        queue.give_receipt(crew.lab, prompt.thread, prompt.id, "uncertain", "nothing confirmed it")
    crew.need("Ann", prompt.id)
    crew.cockpit.json("queue", "cancel", prompt.id)
    shown = crew.cockpit.json("queue", "show", prompt.id)
    assert (shown["status"], shown["set_aside"], crew.cockpit.json("queue", "list")) == ("uncertain", True, [])
    assert crew.cockpit.error("queue", "cancel", prompt.id, status=1)["code"] == "NOT_WAITING"
    assert (crew.status("Ann")["needs_you"], agent.received) == (None, b"")
