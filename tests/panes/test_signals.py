"""Replies, from recorded hook payloads and transcripts, through the real hook and intake. No tmux runs."""

import json
import os
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

from cockpit import hook
from cockpit.agents.prompt_events import PromptAttempted, PromptQueued
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import AgentAdded, AgentLaunched
from panes import transcripts
from panes.rollouts import Rollout
from tests.support import THREAD

PROMPT = "p-0123abcd"
PASTED = f"Cockpit prompt {PROMPT}:\nThink.\nEnd of prompt."
REPLY = 'A "quote", a back\\slash,\ttabs, naïve 漢字 🧪 and\u2028a line separator.\n\n' + "long " * 400


def recorded(cli, event):
    lines = Path(__file__).with_name("payloads").joinpath(f"{cli}.jsonl").read_bytes().splitlines()
    return next(payload for payload in map(json.loads, lines) if payload.get("hook_event_name") == event)


def now():
    return datetime.now(UTC).isoformat()


def append(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.fixture
def prompted(lab, thread, tmp_path):
    """Enrols the agent Amber, as if its pane had just been sent a prompt."""

    def enrol(profile):
        for body in (
            AgentAdded(name="Amber", profile=profile, pane=True),
            AgentLaunched(name="Amber", launch="L1", codex_home=str(tmp_path / "codex")),
            PromptQueued(id=PROMPT, agent="Amber", text="Think."),
            PromptAttempted(id=PROMPT),
        ):
            lab.ledger.append(body, actor="operator", thread=thread)

    return enrol


def fire(lab, profile, payload, **changes):
    identity = {"COCKPIT_LAB": str(lab.root), "COCKPIT_AGENT": "Amber", "COCKPIT_PROFILE": profile}
    done = subprocess.run(
        [sys.executable, "-I", "-S", hook.__file__, profile],
        input=payload if isinstance(payload, bytes) else json.dumps(payload).encode(),
        env=os.environ | identity | {"COCKPIT_LAUNCH": "L1"} | changes,
        capture_output=True,
    )
    # A CLI takes a hook's output or failure as an instruction.
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def replies(cockpit):
    return [message["body"] for message in cockpit.json("mail", "thread") if message["sender"] == "Amber"]


def conversation(lab):
    return lab.ledger.fold(Prompts, THREAD).of("Amber")


@pytest.mark.parametrize("profile", ["claude", "codex-hooks"])
def test_a_hooks_reply_enters_once_and_verbatim(prompted, cockpit, lab, tmp_path, profile):
    prompted(profile)
    submitted, stop = (recorded(profile.partition("-")[0], event) for event in ("UserPromptSubmit", "Stop"))
    fire(lab, profile, submitted | {"prompt": f'<pasted_content id="1">\n{PASTED}\n</pasted_content>'})
    fire(lab, profile, stop)
    signals = lab.mail / "Amber" / "signals"
    shutil.copytree(signals, tmp_path / "copy")
    assert replies(cockpit) == [stop["last_assistant_message"]]
    assert conversation(lab).last_typed.status == "delivered"

    # As if intake had been killed between its commit and removing the files.
    shutil.copytree(tmp_path / "copy", signals, dirs_exist_ok=True)
    assert len(replies(cockpit)) == 1
    assert list(signals.iterdir()) == []


def test_with_no_supervisor_geminis_hook_ends_its_turn(prompted, cockpit, lab, tmp_path):
    prompted("gemini")
    chat = tmp_path / "chat.jsonl"
    for prompt, reply in ((PASTED, REPLY), ("Typed by hand.", "Second."), ("Over the quota.", None)):
        fire(lab, "gemini", recorded("gemini", "BeforeAgent") | {"transcript_path": str(chat), "prompt": prompt})
        append(chat, {"type": "user", "content": [{"text": prompt}], "timestamp": now()})
        if reply:
            append(chat, *({"type": "gemini", "content": text, "timestamp": now()} for text in ("", reply)))
        fire(lab, "gemini", recorded("gemini", "AfterAgent") | {"transcript_path": str(chat)})
    assert replies(cockpit) == [REPLY, "Second."]
    assert conversation(lab).no_reply == "no reply was captured"


@pytest.mark.parametrize("start", ["startup", "resume"])
def test_a_cli_that_the_agent_runs_is_not_heard_but_a_cleared_conversation_is(prompted, cockpit, lab, start):
    def session(name, event, **more):
        fire(lab, "claude", {"hook_event_name": event, "session_id": name, **more})

    prompted("claude")
    session("own", "SessionStart", source="startup")
    session("own", "UserPromptSubmit", prompt=PASTED)
    session("inner", "SessionStart", source=start)
    session("inner", "UserPromptSubmit", prompt=PASTED)
    assert replies(cockpit) == []
    session("own", "Stop", last_assistant_message="Outer words.")
    session("inner", "Stop", last_assistant_message="Inner words.")
    session("later", "SessionStart", source="startup")
    session("later", "Stop", last_assistant_message="From the background.")
    session("cleared", "SessionStart", source="clear")
    session("cleared", "UserPromptSubmit", prompt="Typed by hand.")
    session("cleared", "Stop", last_assistant_message="Second.")
    assert replies(cockpit) == ["Outer words.", "Second."]
    assert conversation(lab).turn.session_id == "cleared"


def test_with_hooks_alone_a_turn_waits_for_its_background_task(prompted, cockpit, lab):
    prompted("claude")
    fire(lab, "claude", {"hook_event_name": "UserPromptSubmit", "prompt_id": "a", "prompt": PASTED})
    stop = {"hook_event_name": "Stop", "prompt_id": "a", "last_assistant_message": "Waiting."}
    fire(lab, "claude", stop | {"background_tasks": [{"type": "shell", "status": "running"}]})
    assert (replies(cockpit), conversation(lab).last_typed.ended) == (["Waiting."], False)
    fire(lab, "claude", {"hook_event_name": "UserPromptSubmit", "prompt_id": "b", "prompt": "<task-notification>"})
    fire(lab, "claude", stop | {"prompt_id": "b", "last_assistant_message": "Done."})
    assert (replies(cockpit), conversation(lab).last_typed.ended) == (["Waiting.", "Done."], True)


def test_a_failed_turn_says_why_and_is_no_reply(prompted, cockpit, lab):
    prompted("claude")
    fire(lab, "claude", recorded("claude", "StopFailure"))
    assert replies(cockpit) == []
    assert "429" in conversation(lab).no_reply


def test_a_bad_payload_is_set_aside_and_the_next_is_heard(prompted, cockpit, lab):
    prompted("claude")
    for payload in (b"", b"\xff not json", b"[1]", b"[" * 100_000):
        fire(lab, "claude", payload)
    fire(lab, "claude", recorded("claude", "Stop") | {"last_assistant_message": REPLY})
    assert replies(cockpit) == [REPLY]
    assert list((lab.mail / "Amber" / "rejected").iterdir())


def test_the_hook_ignores_other_sessions_and_a_deleted_lab(lab, tmp_path):
    for changes in ({"COCKPIT_AGENT": ""}, {"COCKPIT_PROFILE": "claude"}, {"COCKPIT_LAB": str(tmp_path / "gone")}):
        fire(lab, "gemini", recorded("gemini", "AfterAgent"), **changes)
    assert not list(tmp_path.rglob("signals/*"))


def event(**payload):
    return {"timestamp": now(), "type": "event_msg", "payload": payload}


def turn(number, prompt, reply):
    message = {"type": "UserMessage", "content": [{"type": "text", "text": prompt}]}
    yield event(type="item_completed", turn_id=f"turn-{number}", item=message)
    yield event(type="task_complete", turn_id=f"turn-{number}", last_agent_message=reply)


def test_codexs_rollout_is_found_by_the_prompt_and_read_once(prompted, cockpit, lab, tmp_path):
    prompted("codex")
    day = tmp_path / "codex" / "sessions" / f"{date.today():%Y/%m/%d}"
    append(day / "rollout-a.jsonl", *turn(9, f"Cockpit prompt p-99999999:\nIt was told:\n{PASTED}", "Not ours."))
    ours = day / "rollout-b.jsonl"
    append(ours, {"type": "session_meta", "payload": {"id": "s1"}}, *turn(1, PASTED, REPLY))
    assert replies(cockpit) == [REPLY]

    append(ours, *turn(2, "Typed by hand.", "Second."))
    whole = ours.read_bytes()
    ours.write_bytes(whole[:-9])
    assert replies(cockpit) == [REPLY]
    ours.write_bytes(whole)
    assert replies(cockpit) == [REPLY, "Second."]
    shutil.rmtree(lab.cache)
    assert replies(cockpit) == [REPLY, "Second."]


def test_a_record_too_long_to_hold_still_ends_its_turn_and_the_next_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "_LINE_BYTES", 200)
    said = [{"type": "task_complete", "last_agent_message": text} for text in ("a" * 1000, "b")]
    append(path := tmp_path / "rollout", {"image": "x" * 387}, *({"type": "event_msg", "payload": one} for one in said))
    long, short = Rollout(str(path)).read()
    assert (long.kind, len(long.said[0].text), short.said[0].text) == ("finished", 200, "b")
