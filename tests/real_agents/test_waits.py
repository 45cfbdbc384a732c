"""Turns that wait for a background task or a usage limit, and conversations that lose their start."""

import os
import signal
import time
from pathlib import Path

import pytest

from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Roster
from cockpit.agents.sightings import observe
from cockpit.threads import waits
from tests.real_agents import home
from tests.real_agents.mock import Call, Parts, Think, UsageLimit, When
from tests.real_agents.test_replies import DELTA, EVERY_PROFILE, kick_off, need, purposes, shell
from tests.support import THREAD

ONLY_CLAUDE = pytest.mark.parametrize("profile", ["claude"])
# Codex gives its reset to the minute, and Claude adds up to 90 s of its own.
_LIMIT_SECONDS = 150


def conversation(agent):
    return agent.lab.ledger.fold(Prompts, THREAD).of(agent.name)


def is_blind(cockpit):
    return cockpit.json("session", "status")["blind"]


@ONLY_CLAUDE
@pytest.mark.parametrize("task", ["command", "subagent"])
def test_a_turn_goes_on_after_its_background_task(newcomer, cockpit, tmp_path, task):
    agent, subagent = newcomer, Think("A subagent's words.")
    starts = {
        "command": shell(agent, f"until [ -e {tmp_path}/done ]; do sleep 0.1; done", run_in_background=True),
        "subagent": Call("Agent", {"description": "Look", "prompt": "Inner job", "subagent_type": "general-purpose"}),
    }
    agent.script(starts[task], When("Inner job", subagent), When("</task-notification>", DELTA), "Waiting for it.")
    kick_off(agent, cockpit, "--blind")
    assert agent.until(agent.replies) == ["Waiting for it."]
    assert (is_blind(cockpit), conversation(agent).last_typed.ended, agent.status()["needs_you"]) == (True, False, None)

    (tmp_path / "done").touch()
    subagent.finish()
    agent.until(lambda: not is_blind(cockpit))
    assert agent.replies() == ["Waiting for it.", DELTA]
    assert (purposes(agent), conversation(agent).last_typed.ended) == (["kickoff"], True)


@ONLY_CLAUDE
def test_a_task_that_never_ends_holds_neither_deltas_nor_the_round(newcomer, cockpit, lab):
    (lab.root / "cockpit.toml").write_text("[panes]\nbackground_seconds = 5\n")
    agent = newcomer
    agent.script(shell(agent, "sleep 1000", run_in_background=True), "The server is up.", DELTA)
    kick_off(agent, cockpit, "--blind")
    agent.until(lambda: not is_blind(cockpit))
    # The repair's turn does not wait for a task that an earlier turn started.
    assert (agent.replies(), purposes(agent)) == (["The server is up.", DELTA], ["kickoff", "repair"])
    assert not conversation(agent).paused


@ONLY_CLAUDE
def test_a_task_that_the_agent_stops_is_not_waited_for(newcomer, cockpit):
    agent, look = newcomer, Think("")
    agent.script(
        shell(agent, "sleep 1000", run_in_background=True),
        Parts(look, Call("ToolSearch", {"query": "select:TaskStop"})),
    )
    kick_off(agent, cockpit, "--blind")
    told = agent.until(
        lambda: [one.everything for one in agent.model.requests["claude"] if "with ID: " in one.everything]
    )
    agent.script(Call("TaskStop", {"task_id": told[0].partition("with ID: ")[2].partition(".")[0]}), DELTA)
    look.finish()
    agent.until(lambda: not is_blind(cockpit))
    assert (agent.replies(), conversation(agent).paused) == ([DELTA], {})


@ONLY_CLAUDE
def test_a_subagent_that_the_operator_interrupts_is_not_waited_for(newcomer, cockpit):
    agent = newcomer
    start = Call("Agent", {"description": "Look", "prompt": "Inner job", "subagent_type": "general-purpose"})
    agent.script(start, When("Inner job", Think("Too late.")), "Waiting for it.")
    kick_off(agent, cockpit)
    agent.until(agent.replies)
    agent.reaches("working")
    assert cockpit.json("agent", "interrupt", agent.name)["interrupted"]
    assert "interrupted" in need(agent)
    assert not conversation(agent).paused

    assert agent.ask("And now?") == "Mock reply."
    agent.until(lambda: conversation(agent).last_typed.ended)
    assert (purposes(agent), agent.status()["needs_you"]) == (["kickoff", "message"], None)


@pytest.mark.parametrize("profile", ["codex", "codex-hooks"])
def test_a_prompt_is_sent_again_at_a_limits_reset(newcomer, cockpit, lab):
    agent = newcomer
    agent.script(UsageLimit(5), DELTA)
    kick_off(agent, cockpit, "--blind")
    agent.until(lambda: conversation(agent).deferred)
    agent.until(lambda: "its prompt again" in (agent.status()["needs_you"] or ""))
    assert not conversation(agent).last_typed.ended
    supervisor = lab.tmux.run("list-panes", "-s", "-t", "=_cockpit", "-F", "#{pane_pid}").text
    os.kill(int(supervisor), signal.SIGKILL)

    assert agent.until(agent.replies, _LIMIT_SECONDS) == [DELTA]
    assert (purposes(agent), len(agent.heard("Why is the build slow?"))) == (["kickoff"], 2)
    agent.until(lambda: not is_blind(cockpit))


@pytest.mark.parametrize("profile", ["codex"])
def test_a_prompt_that_meets_a_limit_twice_is_still_kept(newcomer, cockpit):
    agent = newcomer
    agent.script(UsageLimit(5), UsageLimit(7200))
    kick_off(agent, cockpit)
    agent.until(lambda: conversation(agent).deferred and conversation(agent).last_typed.repeated, _LIMIT_SECONDS)
    assert conversation(agent).limit.until > time.time() + 7000
    assert not conversation(agent).last_typed.ended


@ONLY_CLAUDE
def test_a_prompt_is_not_sent_again_when_claude_goes_on_by_itself(newcomer, cockpit, monkeypatch):
    home.subscribe_claude(Path.home(), monkeypatch)
    agent = newcomer
    agent.script(UsageLimit(5), DELTA)
    kick_off(agent, cockpit, "--blind")
    agent.until(lambda: conversation(agent).deferred)
    assert agent.until(agent.replies, _LIMIT_SECONDS) == [DELTA]
    assert (conversation(agent).limit, conversation(agent).last_typed.ended) == (None, True)
    assert (purposes(agent), conversation(agent).last_typed.repeated) == (["kickoff"], False)


@pytest.mark.parametrize(("profile", "seconds"), [("claude", 3 * 86400), ("gemini", 7200)])
def test_a_limits_dialog_is_left_at_the_reset(newcomer, cockpit, lab, monkeypatch, seconds):
    home.subscribe_claude(Path.home(), monkeypatch)
    agent = newcomer
    agent.script(UsageLimit(seconds, told=True), DELTA)
    kick_off(agent, cockpit)

    def sighting():
        return observe(lab, [lab.ledger.fold(Roster).get(agent.name)])[agent.name]

    def tend_at(moment):
        """Do what the supervisor will do then."""
        waits.tend(lab, lab.ledger.fold(Roster).get(agent.name), conversation(agent), sighting(), moment)
        return list(lab.ledger.read(kinds=["turn.limit_dialog_left"]))

    agent.until(lambda: (seen := sighting()).state == "limited" and seen.forbids_release)
    reset = time.time() + seconds
    assert not tend_at(reset - 300)
    assert agent.until(lambda: tend_at(reset + 600) and agent.replies()) == [DELTA]
    # Gemini's turn goes on from its dialog. Claude's has ended, so it needs the prompt again.
    assert (purposes(agent), conversation(agent).last_typed.repeated) == (["kickoff"], agent.cli == "claude")


@EVERY_PROFILE
@pytest.mark.parametrize("loss", ["compacted", "cleared", "cleared by hand"])
def test_the_role_and_format_are_sent_again(newcomer, cockpit, loss):
    agent = newcomer
    # Gemini keeps a summary only if it is shorter than what the model says it was sent.
    agent.script(*(Parts(text, tokens=50_000) for text in (DELTA, "One.", "Two.", "Three.")))
    kick_off(agent, cockpit)
    agent.until(agent.replies)
    for number in range(3 if loss == "compacted" else 0):
        agent.ask(f"Question {number}.")
    agent.model.drop_script(agent.cli)
    agent.reaches("idle")

    if loss == "cleared by hand":
        agent.press("-l", "/clear")
        agent.until(lambda: agent.explain()["draft"])
        agent.until(lambda: not agent.explain()["draft"] or agent.press("Enter"))
    else:
        agent.send("--raw", "/clear" if loss == "cleared" else "/compress" if agent.cli == "gemini" else "/compact")
    [brief] = agent.until(lambda: [one for one in agent.prompts() if one["purpose"] == "brief"])
    [request] = agent.until(lambda: agent.heard(brief["prompt_id"]))
    assert ("hypothesis generator" in request.text.lower(), "```delta" in request.text) == (True, True)
    agent.send("And now?")
    agent.until(lambda: agent.heard("And now?") and conversation(agent).last_typed.ended)
    assert purposes(agent).count("brief") == 1
    assert agent.replies().count(DELTA) == 1


@pytest.mark.parametrize("profile", ["claude", "gemini"])
def test_a_prompt_held_behind_a_clear_typed_in_the_pane_follows_the_brief(newcomer, cockpit):
    agent = newcomer
    agent.script(DELTA)
    kick_off(agent, cockpit)
    agent.until(agent.replies)
    agent.reaches("idle")
    agent.press("-l", "/clear")
    agent.until(lambda: agent.explain()["draft"])
    agent.receipt(agent.send("Still there?"), "held")
    agent.until(lambda: agent.explain()["draft"] != "/clear" or agent.press("Enter"))
    [request] = agent.until(lambda: agent.heard("Still there?"))
    [brief] = [one for one in agent.prompts() if one["purpose"] == "brief"]
    assert brief["prompt_id"] in request.everything
