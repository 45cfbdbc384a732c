"""States over time, from live panes, on both ways of watching."""

import os
import signal

import pytest

from cockpit.agents.prompts import Prompts
from panes.tracker import SETTLE_SECONDS, Tracker
from tests.support import wait_for

QUOTED_MENU = "It showed:\nDo you want to proceed?\n❯ 1. Yes\n  2. No\ntab to amend · esc to cancel"


@pytest.fixture(params=["control", "poll"])
def backend(request, monkeypatch):
    monkeypatch.setenv("COCKPIT_PANES_WATCH", request.param)


def frames_of(crew, agent, scenes):
    """What tmux shows for each scene."""
    pane, frames = wait_for(crew.lab.tmux.panes)[0], {}
    for scene in scenes:
        agent.order(show=scene, said=f"scene {scene}.")
        wait_for(lambda scene=scene: f"scene {scene}." in crew.screen(agent.name))
        frames[scene] = crew.lab.tmux.frame(pane)
    return frames


def test_each_state_is_shown_with_its_details(crew, backend, monkeypatch):
    monkeypatch.setenv("COCKPIT_PANES_STALL_SECONDS", "1")
    agent = crew.add("Ann")
    assert crew.reach("idle", "Ann")["needs_you"] is None
    crew.supervisor_pid()
    agent.order(show="limited")
    limited = crew.reach("limited", "Ann")
    assert (limited["reset"], "3pm" in limited["needs_you"]) == ("3pm (UTC)", True)
    agent.order(show="unknown")
    crew.reach("unknown", "Ann")
    assert crew.cockpit.json("agent", "explain", "Ann")["rule"] is None
    agent.order(show="working")
    stalled = wait_for(lambda: (status := crew.status("Ann"))["stalled"] and status)
    assert (stalled["state"], stalled["state_seconds"] >= 1, "stalled" in stalled["needs_you"]) == (
        "working",
        True,
        True,
    )
    agent.order(exit=3)
    dead = wait_for(lambda: (status := crew.status("Ann"))["note"] == "exited with status 3" and status)
    assert (dead["state"], dead["last_lines"][-1]) == ("dead", "last words")
    (receipt,) = crew.cockpit.json("send", "hello", status=1)
    assert (receipt["status"], "cockpit agent restart Ann" in receipt["reason"]) == ("failed", True)


def test_a_death_at_once_or_by_a_signal_is_shown_and_the_rest_keep_running(crew, backend):
    survivor, victim = crew.add("Survivor"), crew.add("Victim")
    crew.run("Instant", "sh", "-c", "echo no such flag; exit 64")
    os.kill(victim.start["pid"], signal.SIGKILL)
    crew.reach("dead", "Victim", "Instant")
    wait_for(lambda: crew.status("Instant")["note"] == "exited with status 64")
    assert crew.status("Instant")["last_lines"] == ["no such flag"]
    receipts = crew.cockpit.json("send", "--wait", "40", "hello", status=1)
    assert [receipt["status"] for receipt in receipts] == ["delivered", "failed", "failed"]
    assert survivor.prompts == ["hello"]


def test_pitfall_stuck_on_running_after_esc(crew, backend):
    crew.add("Ann", hooks=True, on_submit="working")
    crew.deliver("Ann", "think")
    crew.reach("working", "Ann")
    wait_for(lambda: crew.lab.ledger.fold(Prompts, "COORD-general").of("Ann").turn_open)
    assert crew.cockpit.json("agent", "interrupt", "Ann")["interrupted"]
    assert crew.cockpit.json("agent", "wait", "Ann", "--until", "idle", "--timeout", "30")["state"] == "idle"
    crew.need("Ann", "without an answer")


def test_pitfall_stuck_on_running_after_esc_is_idle_within_two_polls(crew):
    frames = frames_of(crew, crew.add("Ann"), ["working", "interrupted"])
    tracker = Tracker(crew.lab.profiles.get("claude"), 0, signal=("submitted", 100))
    tracker.see(frames["working"], 100)
    assert tracker.update(100).state == "working"
    tracker.see(frames["interrupted"], 102)
    assert [tracker.update(now).state for now in (102, 102.25)] == ["working", "idle"]


def test_pitfall_flapping_while_subagents_work(crew):
    frames = frames_of(crew, crew.add("Ann"), ["working", "subagents", "idle"])
    tracker, states, now = Tracker(crew.lab.profiles.get("claude"), 0), [], 100
    # An idle-looking frame flashes by between the others.
    for scene in [*["working", "idle", "subagents", "subagents", "subagents", "idle"] * 5, *["idle"] * 3]:
        tracker.see(frames[scene], now := now + SETTLE_SECONDS * 0.7)
        states.append(tracker.update(now).state)
    assert states == ["working"] * 31 + ["idle"] * 2


def test_pitfall_flapping_notifies_once_for_one_need(crew):
    (crew.lab.root / "cockpit.toml").write_text("[notify]\ncommand = 'echo \"$COCKPIT_NOTIFY_MESSAGE\" >> told'\n")
    agent, told = crew.add("Ann", show="working"), crew.lab.root / "told"
    crew.reach("working", "Ann")
    for scene in ["subagents", "idle", "working"] * 3:
        agent.order(show=scene)
    for said in ("one", "two", "three"):
        agent.order(show="approval", said=said)
        wait_for(told.exists)
    agent.order(show="trust")
    wait_for(lambda: "trust" in told.read_text())
    assert told.read_text().splitlines() == ["Ann asks for an approval", "Ann asks whether to trust this folder"]


def test_pitfall_a_question_shows_as_busy(crew):
    crew.add("Asks", show="question")
    crew.add("Quotes", said=QUOTED_MENU)
    assert crew.reach("approval", "Asks")["needs_you"] == "asks for an approval"
    assert crew.reach("idle", "Quotes")["needs_you"] is None
    assert "❯ 1. Yes" in crew.screen("Quotes")


def test_with_no_supervisor_a_quiet_program_is_idle_and_has_been_for_a_while(crew):
    crew.add("Ann", look="plain")
    wait_for(lambda: (status := crew.status("Ann"))["state"] == "idle" and status["state_seconds"] > 1.5)
    crew.kill_supervisor()
    status = crew.status("Ann")
    assert (status["state"], status["state_seconds"] > 0.5) == ("idle", True)
