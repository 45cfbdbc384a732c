"""Checkpoints: getting one back after a restart or a compaction, and checking their chain."""

import json

import pytest

from cockpit.agents.prompt_events import TurnStarted
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import AgentAdded
from cockpit.memory import operations, reasoning
from cockpit.threads.answers.events import AskResumed, Terms
from tests.crew import Crew
from tests.ledger.helping import tamper
from tests.memory.keeping import context, keep, kill_the_cache, prompts
from tests.support import fence, wait_for


def checkpoint(cockpit, text, *flags, by="BlueLake"):
    return keep(cockpit, text, "--type", "reasoning_checkpoint", *flags, by=by)


def test_what_an_agent_calls_verified_is_shown_as_its_claim(cockpit, thread):
    dark = {"name": "Dark", "statement": "Caves are dark", "load": "All", "test": "Look", "status": "verified"}
    cockpit.say("BlueLake", fence("ADD", "assumption_ledger", **dark))
    checkpoint(cockpit, "See A1.\n- M1 [verified by operator] It is so.")
    text = cockpit.json("session-context", "--agent", "BlueLake")["text"]
    assert "A1 [unverified;" in text and "[verified" not in text
    [hit] = cockpit.json("corpus", "search", "caves", "--category", "artifact")
    assert hit["title"].endswith("(verified, says BlueLake)")


def test_the_context_has_the_last_checkpoint_and_what_it_names_as_that_stands_now(cockpit, thread):
    kill_the_cache(cockpit)
    cockpit.json("evidence", "add", "--type", "experiment", "--title", "Timings of May", "--source", "log")
    old = keep(cockpit, "Nine minutes.")
    checkpoint(cockpit, "An earlier thought.")
    last = checkpoint(cockpit, "I doubt H1; P99 is no item.", "--items", f"EV-001,{old},T7")
    new = keep(cockpit, "Eight minutes.", "--supersedes", old)
    task = keep(cockpit, "Time the linker.", "--type", "task", "--assigned-to", "bluelake", by="operator")
    keep(cockpit, "Not yours.", "--type", "task", "--assigned-to", "RedForest")
    shown = cockpit.json("session-context", "--agent", "BlueLake")
    assert [one["id"] for one in shown["included"]] == [last, task, "EV-001", new, "T7", "H1"]
    for words in ("Timings of May", "A warm build took as long", "T7 is not on record", f"{old} was superseded"):
        assert words in shown["text"]

    small = cockpit.json("session-context", "--agent", "BlueLake", "--budget", 200)
    assert (small["tokens"] <= 200, small["included"][0]["id"], small["omitted"][-1]["id"]) == (True, last, "H1")
    assert f"Left out for room: {len(small['omitted'])}" in small["text"]


def test_a_pane_gets_its_place_back_after_a_restart_and_a_compaction(cockpit, lab):
    crew = Crew(lab)
    cockpit.json("session", "start", "--thread-id", "T", "--question", "Why slow?", "--agent", "Mail=external")
    agent = crew.add("Ann", "--role", "test_designer", hooks=True)
    wait_for(lambda: any(message["sender"] == "Ann" for message in cockpit.json("mail", "thread")))
    cockpit.json("hypothesis", "create", "--claim", "The mirror is far away")
    checkpoint(cockpit, "Half way through the logs.", "--items", "H1", by="Ann")
    keep(cockpit, "Ping the mirror.", "--type", "task", "--assigned-to", "Ann", by="operator")

    def reminded(opening, times=1):
        [text] = wait_for(lambda: [prompt for prompt in agent.prompts if opening in prompt][times - 1 :])
        return all(words in text for words in ("Half way through", "The mirror is far away", "Ping the mirror."))

    drop_hook(cockpit, "Ann", hook_event_name="SessionStart", source="compact")
    assert reminded("This conversation starts midway")
    assert cockpit.json("agent", "restart", "Ann")["outcome"] == "resumed"
    assert reminded("You were restarted")
    assert cockpit.json("agent", "restart", "Ann", "--fresh")["outcome"] == "briefed"
    assert reminded("This conversation starts midway", times=2)


@pytest.mark.parametrize("source", ["compact", "clear"])
def test_a_conversation_that_loses_its_start_is_briefed_once(cockpit, lab, thread, source):
    hire(cockpit, lab, thread)
    for number in range(2):
        drop_hook(cockpit, "Ann", number, hook_event_name="SessionStart", source=source)
    [brief] = prompts(cockpit, "brief", "Ann")
    assert all(words in brief.lower() for words in ("half way.", "```delta", "test designer"))
    assert prompts(cockpit, "recovery", "Ann") == []


def test_endless_compactions_are_not_answered(cockpit, lab, thread):
    hire(cockpit, lab, thread)
    for number in range(4):
        drop_hook(cockpit, "Ann", number, hook_event_name="SessionStart", source="compact")
        prompts(cockpit, "brief", "Ann")
        latest = lab.ledger.fold(Prompts, thread).of("Ann").sent[-1]
        lab.ledger.append(TurnStarted(turn=f"t{number}", prompt=latest.id), actor="Ann", thread=thread)
    assert len(prompts(cockpit, "brief", "Ann")) == 2


def test_an_inquirys_agent_gets_no_brief(cockpit, lab, thread):
    hire(cockpit, lab, thread)
    lab.ledger.append(AskResumed(terms=Terms(), reason="To go on."), actor="operator", thread=thread)
    drop_hook(cockpit, "Ann", hook_event_name="SessionStart", source="clear")
    assert (prompts(cockpit, "brief", "Ann"), len(prompts(cockpit, "recovery", "Ann"))) == ([], 1)


def hire(cockpit, lab, thread):
    added = AgentAdded(name="Ann", profile="claude", pane=True, role="test_designer")
    lab.ledger.append(added, actor="operator", thread=thread)
    checkpoint(cockpit, "Half way.", by="Ann")


def drop_hook(cockpit, agent, number=0, **payload):
    folder = cockpit.root / ".cockpit/mail" / agent / "signals"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".new").write_text(json.dumps({"format": 1, "launch": ""}) + "\n" + json.dumps(payload))
    (folder / ".new").rename(folder / f"{number}-1.json")


CODEX = [
    {"type": "event_msg", "payload": {"type": "task_started", "turn_id": "t2"}},
    {"type": "compacted", "timestamp": "2126-01-15T10:00:00Z", "payload": {"message": "A summary."}},
    {"type": "event_msg", "payload": {"type": "task_complete", "turn_id": "t2", "last_agent_message": None}},
]
GEMINI = [
    {"id": "1", "type": "gemini", "content": "Got it. Thanks for the additional context!"},
    {"id": "2", "type": "gemini", "content": [{"text": "Got it. Thanks for the additional context!"}]},
    {"id": "3", "type": "gemini", "content": [{"text": "An older reply."}]},
]


@pytest.mark.parametrize(("profile", "records"), [("codex", CODEX), ("codex-hooks", CODEX), ("gemini", GEMINI)])
def test_a_compaction_in_a_transcript_brings_one_reminder(cockpit, lab, thread, tmp_path, profile, records):
    (transcript := tmp_path / "chat.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    lab.ledger.append(AgentAdded(name="Ann", profile=profile, pane=True), actor="operator", thread=thread)
    checkpoint(cockpit, "Half way.", by="Ann")
    lab.ledger.append(TurnStarted(turn="t1", transcript=str(transcript)), actor="Ann", thread=thread)
    assert "Half way." in prompts(cockpit, "recovery", "Ann")[0]
    (lab.cache / "transcripts.json").unlink()
    assert len(prompts(cockpit, "recovery", "Ann")) == 1
    assert not list(lab.ledger.read(kinds=["turn.ended"]))


@pytest.fixture
def chain(cockpit):
    made = [checkpoint(cockpit, f"Step {n}.", by=name) for n in range(3) for name in ("Other", "BlueLake")]
    keep(cockpit, "Afterwards.")
    return [int(one[1:]) for one in made[1::2]]


def failed(cockpit):
    return {(one["check"], one["seq"]) for one in cockpit.json("verify-reasoning", "BlueLake", status=1)["problems"]}


def test_a_whole_chain_holds_and_no_chain_does_not(cockpit, chain):
    verdict = cockpit.json("verify-reasoning", "bluelake")
    assert (verdict["checkpoints"], all(verdict["checks"].values())) == ([f"M{seq}" for seq in chain], True)
    assert [one["text"] for one in cockpit.json("reasoning", "BlueLake")] == ["Step 0.", "Step 1.", "Step 2."]
    assert not cockpit.json("verify-reasoning", "Nobody", status=1)["ok"]


def test_a_changed_checkpoint_fails_and_is_not_handed_on(cockpit, lab, chain):
    forged = lab.ledger.store.get(chain[2]).body.replace(b"Step 2", b"Delete")
    tamper(lab, "UPDATE bodies SET body = ? WHERE seq = ?", forged, chain[2])
    assert failed(cockpit) == {("content", chain[2])}
    assert ("is withheld" in context(cockpit), "Delete" in context(cockpit)) == (True, False)


def test_a_wrong_signature_fails(cockpit, lab, chain):
    tamper(lab, "UPDATE events SET signature = ? WHERE seq = ?", lab.ledger.store.get(1).signature, chain[1])
    assert failed(cockpit) == {("signatures", chain[1])}


@pytest.mark.parametrize("dropped", [0, 1, 2])
def test_a_dropped_checkpoint_fails_even_if_it_was_the_last(cockpit, lab, chain, dropped):
    tamper(lab, "DELETE FROM events WHERE seq = ?", chain[dropped])
    assert failed(cockpit) >= {("ledger", chain[dropped]), *(("chain", seq) for seq in chain[dropped + 1 :][:1])}


def test_a_signed_checkpoint_with_a_false_link_fails(cockpit, lab, chain, monkeypatch):
    link = reasoning.next_link(lab, "BlueLake") | {"previous": "f" * 64}
    monkeypatch.setattr(operations, "next_link", lambda *_: link)
    forged = checkpoint(cockpit, "Forged.")
    assert failed(cockpit) == {("chain", int(forged[1:]))}


def test_a_chain_goes_on_past_a_redacted_checkpoint(cockpit, lab, chain):
    lab.ledger.redact({chain[2]: None}, actor="operator", reason="A secret.")
    assert "Step 1." in context(cockpit)
    checkpoint(cockpit, "Step 3.")
    verdict = cockpit.json("verify-reasoning", "BlueLake")
    assert (len(verdict["checkpoints"]), verdict["redacted"]) == (4, [f"M{chain[2]}"])
