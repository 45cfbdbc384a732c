"""Turns, from transcripts that the real CLIs wrote against the mock model. The records are trimmed. No tmux runs."""

import json
import re
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from cockpit.agents.prompt_events import PromptAttempted, PromptQueued, PromptReceipt, TurnEnded, TurnStarted
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import AgentAdded, AgentLaunched, AgentStopped, Roster
from cockpit.agents.sightings import Sighting
from cockpit.mail import messages
from cockpit.threads import turns, waits
from cockpit.threads.intake import Intake
from panes.resets import reset_time
from panes.rollouts import Rollout
from panes.transcripts import time_of
from tests.panes.test_signals import PASTED, PROMPT, append, fire, now
from tests.support import THREAD, fence

FOLDERS = {"claude": ".claude/projects/lab", "codex": ".codex/sessions/2020/01/02", "gemini": ".gemini/tmp/lab/chats"}
DELTA = fence("ADD", "hypothesis_slate", name="Cold cache", claim="It is cold.", mechanism="So.", anchors=["inference"])
# Each of these has a Stop hook that sends it back, an error, an interrupt, a compaction and a restart.
ENDINGS = ["Ok four.", "Ok five.", "Ok resumed."]
REPLIES = {
    "claude": [
        *("Before block.\n\nAfter block.", "Before error.\n\nMock reply.", "Before int.\n\nHalf said.\n\nMore.\n\n"),
        *ENDINGS,
    ],
    "codex": ["Before block.\n\nAfter block.", "Before error.", "Before int.", *ENDINGS],
    "gemini": ["Before block.\n\nAfter block.", "Before error.", "Before int.", *ENDINGS],
    "claude-background": [
        *("Starting.\n\nWaiting.", "It finished.", "Waiting for it.", "Sub finished."),
        *("Both done.", "Serving.", "Five said."),
    ],
    "gemini-compaction": [
        *(f"Answer {number}." for number in range(4)),
        *("Mock reply.", "Big first.\n\nBig second.", "Whole text."),
    ],
}


class Recording:
    """Plays a transcript to the agent Amber, which has been sent each prompt in it, as if it were written now."""

    def __init__(self, lab, name, purpose="message", **rewordings):
        self.lab, self.cli = lab, name.partition("-")[0]
        self.path = Path.home() / FOLDERS[self.cli] / f"{name}.jsonl"
        text = Path(__file__).with_name("transcripts").joinpath(f"{name}.jsonl").read_text()
        for old, new in rewordings.items():
            text = text.replace(f'"{old}"', json.dumps(new))
        self.record(AgentAdded(name="Amber", profile=self.cli, pane=True, role="hypothesis_generator"))
        self.record(AgentLaunched(name="Amber", launch="L1"))
        self.prompts = list(dict.fromkeys(re.findall(r"Cockpit prompt (p-\w{8})", text)))
        self.purpose, self.left = purpose, [json.loads(line) for line in text.splitlines()]
        shift = time.time() + 1 - min(time_of(one) for one in self.left if "timestamp" in one)
        for one in (one for one in self.left if "timestamp" in one):
            one["timestamp"] = datetime.fromtimestamp(time_of(one) + shift, UTC).isoformat()
            for key, scale in (("completed_at", 1), ("completed_at_ms", 1000)):
                if key in one.get("payload", {}):
                    one["payload"][key] += int(shift * scale)

    def record(self, body, actor="operator"):
        self.lab.ledger.append(body, actor=actor, thread=THREAD)

    def write_next(self):
        record = self.left.pop(0)
        for prompt in self.prompts:
            if prompt in json.dumps(record) and prompt not in self.lab.ledger.fold(Prompts, THREAD).all:
                self.record(PromptQueued(id=prompt, agent="Amber", text="Think.", purpose=self.purpose, round=1))
                self.record(PromptAttempted(id=prompt))
        append(self.path, record)
        return json.dumps(record)

    def play(self, until=None):
        """Write the records up to the first that holds these words, and take them in."""
        while self.left and (until or "\0") not in self.write_next():
            pass
        Intake(self.lab).run()

    def tend(self, state, seconds_later=0):
        agent = self.lab.ledger.fold(Roster).get("Amber")
        return waits.tend(self.lab, agent, self.conversation, Sighting(state, 0), time.time() + seconds_later)

    @property
    def conversation(self):
        return self.lab.ledger.fold(Prompts, THREAD).of("Amber")

    @property
    def replies(self):
        return [one.sent.body for one in messages.in_thread(self.lab, THREAD) if one.sender == "Amber"]

    def sent(self, purpose):
        return [one for one in self.conversation.sent if one.queued.purpose == purpose]


@pytest.mark.parametrize("name", REPLIES)
@pytest.mark.parametrize("way", ["at once", "as it grows", "with no saved place"])
def test_each_reply_is_all_that_its_turn_said_and_enters_once(lab, thread, name, way):
    played = Recording(lab, name)
    while played.left and way != "at once":
        played.play(until="{")
        if way == "with no saved place":
            shutil.rmtree(lab.cache, ignore_errors=True)
    played.play()
    played.record(AgentStopped(name="Amber"))
    for _ in range(2):
        played.play()
        assert played.replies == REPLIES[name]
        shutil.rmtree(lab.cache)
    serving = 1 if name == "claude-background" else 0
    assert len([one for one in played.sent("message") if not one.ended]) == serving
    assert len(played.sent("brief")) == (0 if name in ("gemini", "claude-background") else 1)


@pytest.mark.parametrize(("name", "until"), [("codex", "codex_error_info"), ("gemini", "API Error")])
def test_an_error_is_quoted_and_spends_no_repair(lab, thread, name, until):
    played = Recording(lab, name, "kickoff", **{"After block.": DELTA})
    played.play(until)
    assert "The request is bad." in played.conversation.no_reply
    assert (played.conversation.last_typed.ended, played.sent("repair")) == (True, [])


def test_a_hook_that_is_ahead_of_the_transcript_adds_nothing_twice(lab, thread):
    played = Recording(lab, "claude")
    played.play(until="Cockpit prompt")
    stop = {"hook_event_name": "Stop", "transcript_path": str(played.path), "prompt_id": played.conversation.turn.turn}
    fire(lab, "claude", stop | {"last_assistant_message": "After block."})
    Intake(lab).run()
    assert played.replies == []
    played.play(until="turn_duration")
    assert played.replies == REPLIES["claude"][:1]


def test_a_hooks_reply_is_used_if_the_transcript_stops_showing_turns(lab, thread):
    played = Recording(lab, "claude")
    played.play(until="turn_duration")
    played.record(PromptQueued(id=PROMPT, agent="Amber", text="Think."))
    played.record(PromptAttempted(id=PROMPT))
    turn = {"transcript_path": str(played.path), "prompt_id": "second"}
    fire(lab, "claude", turn | {"hook_event_name": "UserPromptSubmit", "prompt": PASTED})
    fire(lab, "claude", turn | {"hook_event_name": "Stop", "last_assistant_message": "Only the hook has this."})
    Intake(lab).run()
    turns.close_unanswered(lab, lab.ledger.fold(Roster).get("Amber"))
    assert (played.replies[1:], played.conversation.no_reply) == (["Only the hook has this."], "")


def test_turns_that_an_earlier_release_heard_by_hook_are_not_entered_again(lab, thread):
    played = Recording(lab, "gemini")
    # Its records are dated from the agent's start, and before the events that tell of them.
    played.left = [one | {"timestamp": now()} for one in played.left]
    while played.left:
        played.write_next()
    for prompt in played.prompts:
        played.record(TurnStarted(turn=f"t{prompt}", prompt=prompt, transcript=str(played.path)), "Amber")
        played.record(TurnEnded(turn=f"t{prompt}", prompt=prompt), "Amber")
    played.play()
    assert (played.replies, len(list(lab.ledger.read(kinds=["turn.started"])))) == ([], len(played.prompts))


def test_a_subagents_copy_of_the_conversation_is_never_followed(lab, thread):
    played = Recording(lab, "codex-limit")
    inner = Path(__file__).with_name("transcripts").joinpath("codex-subagent.jsonl").read_text().splitlines()
    append(played.path.with_name("a-subagent.jsonl"), json.loads(inner[0]), *played.left)
    played.play(until="Cockpit prompt")
    assert list(played.conversation.transcripts) == [str(played.path)]
    assert played.replies == []


def test_the_turns_that_a_fork_copies_keep_their_own_times(tmp_path):
    copied = Path(__file__).with_name("transcripts") / "codex-subagent.jsonl"
    forked_at = time_of(json.loads(copied.read_text().partition("\n")[0]))
    [first, *_] = (one for one in Rollout(str(copied)).read() if one.said)
    assert (first.said[0].text, first.time < forked_at - 5) == ("Big second.", True)


class TestBackgroundTasks:
    def test_the_later_part_answers_the_same_prompt(self, lab, thread):
        played = Recording(lab, "claude-background", "kickoff", **{"It finished.": DELTA})
        played.play(until="turn_duration")
        [prompt] = played.conversation.sent
        turns.close_unanswered(lab, lab.ledger.fold(Roster).get("Amber"))
        assert played.tend("idle", 500) > time.time() + 500
        assert (prompt.ended, played.sent("repair"), played.conversation.no_reply) == (False, [], "")
        played.play(until="turn_duration")
        assert {one.sent.prompt for one in messages.in_thread(lab, THREAD) if one.sender == "Amber"} == {prompt.id}
        assert (played.conversation.sent[0].ended, played.sent("repair")) == (True, [])

    @pytest.mark.parametrize(
        ("said", "seconds", "repairs"), [(DELTA, 70, 0), ("Waiting.", 610, 1)], ids=["deltas", "none"]
    )
    def test_one_that_goes_on_is_waited_for_only_so_long(self, lab, thread, said, seconds, repairs):
        played = Recording(lab, "claude-background", "kickoff", **{"Waiting.": said})
        played.play(until="turn_duration")
        played.tend("idle", seconds - 20)
        played.tend("working", seconds)
        assert not played.conversation.sent[0].ended
        played.tend("idle", seconds)
        assert (played.conversation.sent[0].ended, len(played.sent("repair"))) == (True, repairs)
        # What it says when the task does end is heard, and need hold no deltas.
        played.play(until="turn_duration")
        assert (played.replies[1:], len(played.sent("repair"))) == (["It finished."], repairs)


class TestLimits:
    @pytest.mark.parametrize(
        ("name", "until"), [("codex", "usage_limit"), ("gemini", "quota"), ("claude", "quotaLimits")]
    )
    def test_a_prompt_waits_for_the_reset_and_is_queued_again_once(self, lab, thread, name, until):
        played = Recording(lab, f"{name}-limit")
        played.play(until)
        prompt_id, reset = played.prompts[-1], played.conversation.limit.until - time.time()
        assert re.search("limit|quota", played.conversation.no_reply)
        played.tend("limited", reset - 5)
        assert (played.conversation.last_typed.ended, played.conversation.queue) == (False, [])

        for _ in range(2):
            played.tend("limited", reset + 5)
            shutil.rmtree(lab.cache, ignore_errors=True)
            Intake(lab).run()
        assert [(one.id, one.released, one.waiting) for one in played.conversation.queue] == [(prompt_id, True, True)]

    def test_a_prompt_that_meets_the_limit_twice_is_queued_a_third_time(self, lab, thread):
        played = Recording(lab, "gemini-limit")
        again = [one for one in played.left if re.search("Seven|API Error", json.dumps(one))]
        played.play()
        played.tend("limited", 1000)
        played.record(PromptAttempted(id=played.prompts[-1]))
        # It is typed again before the recording's own times have passed, so those must not count as the second try.
        stamp = played.conversation.heard_until
        for number, one in enumerate(again, 1):
            append(played.path, one | {"timestamp": datetime.fromtimestamp(stamp + number, UTC).isoformat()})
        played.play()
        played.tend("limited", 2000)
        assert [(one.id, one.ended) for one in played.conversation.queue] == [(played.prompts[-1], False)]

    def test_claudes_own_retry_answers_the_prompt(self, lab, thread):
        played = Recording(lab, "claude-limit")
        played.play()
        played.tend("idle", 10**6)
        assert (played.replies, played.conversation.last_typed.ended, played.conversation.queue) == (
            ["Went on."],
            True,
            [],
        )

    @pytest.mark.parametrize(
        ("words", "expected"),
        [
            ("or try again at 10:28 AM.", "2027-01-02T10:29"),
            ("try again at 9:05 AM.", "2027-01-03T09:06"),
            ("try again at Jan 5th, 2027 3:04 PM.", "2027-01-05T15:05"),
            ("You've hit your 5-hour limit · resets 3pm (Europe/Paris)", "2027-01-02T14:01"),
            ("resets Feb 1, 12am (UTC)", "2027-02-01T00:01"),
            ("at 6:30\u202fPM GMT+5:30", "2027-01-02T13:01"),
            ("Your quota will reset after 2h3m0s.", "2027-01-02T12:29"),
            ("try again in 1 day 2 hours 4 minutes.", "2027-01-03T12:30"),
            ("resets 3pm (No/Where)", None),
            ("You've hit your 5-hour limit", None),
        ],
    )
    def test_a_reset_is_read_from_the_clis_words(self, words, expected):
        # Words that name no zone are in this machine's.
        zone = UTC if re.search(r"\(|GMT", words) else None
        said_at = datetime(2027, 1, 2, 10, 26, tzinfo=zone).timestamp()
        reset = datetime.fromisoformat(expected).replace(tzinfo=zone).timestamp() if expected else 0
        assert reset_time(words, said_at) == reset


def test_an_agent_that_nothing_reports_is_named_with_the_cause_until_it_is_heard(lab, thread):
    played = Recording(lab, "claude")
    played.record(PromptQueued(id="p-00000000", agent="Amber", text="Think."))
    played.record(PromptAttempted(id="p-00000000"))
    played.record(PromptReceipt(id="p-00000000", status="delivered"))
    played.tend("working", 5)
    assert not played.conversation.unheard
    played.tend("working", 100)
    assert f"no transcript in {Path.home()}/.claude" in played.conversation.unheard
    played.play(until="turn_duration")
    assert not played.conversation.unheard


def test_a_debate_waits_for_the_speech_that_follows_a_background_task(lab, cockpit):
    def hook(event, **payload):
        fire(lab, "claude", {"hook_event_name": event, **payload})

    cockpit.json("loop", "start", "--thread-id", THREAD, "--question", "Why?", "--statement", "The cache is cold.")
    for name in ("Amber", "Coral"):
        lab.ledger.append(AgentAdded(name=name, profile="claude", pane=True), actor="operator", thread=THREAD)
    cockpit.json("debate", "start", "H1", "--for", "Amber", "--against", "Coral", "--rounds", "1")
    [prompt] = lab.ledger.fold(Prompts, THREAD).of("Amber").sent
    lab.ledger.append(PromptAttempted(id=prompt.id), actor="operator", thread=THREAD)
    hook("UserPromptSubmit", prompt=f"Cockpit prompt {prompt.id}:")
    hook("Stop", last_assistant_message="I will look first.", background_tasks=[{"status": "running"}])
    assert cockpit.json("debate", "show")["speaker"] == "Amber"
    hook("UserPromptSubmit", prompt="<task-notification>")
    hook("Stop", last_assistant_message="The log shows no hits.")
    assert cockpit.json("debate", "show")["speaker"] == "Coral"
    assert "The log shows no hits." in lab.ledger.fold(Prompts, THREAD).of("Coral").sent[0].text
