"""A reply is all that the agent said in its turn, however the turn went and however the CLI was set up."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from tests.real_agents import own
from tests.real_agents.mock import Call, Failure, Parts, Reasoning, Think, When
from tests.support import THREAD, fence

EVERY_PROFILE = pytest.mark.parametrize("profile", ["claude", "codex", "codex-hooks", "gemini"])
_CACHE = {"name": "Cold cache", "claim": "It is cold.", "mechanism": "So.", "anchors": ["inference"]}
DELTA = fence("ADD", "hypothesis_slate", **_CACHE).strip()
_FREEDOM = {
    "claude": ["--permission-mode=manual", "--allowedTools=Bash"],
    "codex": ["--dangerously-bypass-hook-trust", "--sandbox=danger-full-access"],
    "gemini": ["--yolo"],
}
_SETTINGS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}


def free(agent, *options):
    """Add the agent, with leave to run commands and hooks unasked."""
    return agent.add(*(f"--arg={flag}" for flag in _FREEDOM[agent.cli]), *options)


def shell(agent, command, **more):
    name, key = {"claude": ("Bash", "command"), "codex": ("exec_command", "cmd")}.get(
        agent.cli, ("run_shell_command", "command")
    )
    return Call(name, {key: command, **more})


def configure(agent, settings):
    own.put(_SETTINGS[agent.cli], settings)


def kick_off(agent, cockpit, *options):
    """Start a thread whose one member is the agent, with leave to run commands."""
    member = {"name": agent.name, "profile": agent.profile, "role": "hypothesis_generator", "args": _FREEDOM[agent.cli]}
    Path("roster.json").write_text(json.dumps({"agent": [member]}))
    start = ("session", "start", "--thread-id", THREAD, "--question", "Why is the build slow?")
    cockpit.json(*start, "--roster", Path("roster.json").absolute(), *options)


def purposes(agent):
    return [one["purpose"] for one in agent.prompts()]


def need(agent):
    return agent.until(lambda: agent.status()["needs_you"])


@EVERY_PROFILE
def test_deltas_before_a_tool_call_are_heard(newcomer, cockpit):
    agent = newcomer
    agent.script(Parts(Reasoning("A private thought."), DELTA, shell(agent, "echo checked")), "Done, see above.")
    kick_off(agent, cockpit)
    assert agent.until(agent.replies) == [f"{DELTA}\n\nDone, see above."]
    assert cockpit.json("session", "compile")["applied"] == 1
    assert agent.ask("And now?") == "Mock reply."
    assert purposes(agent) == ["kickoff", "message"]


@EVERY_PROFILE
def test_a_turn_that_the_users_hook_sends_back_is_one_reply(newcomer, cockpit, tmp_path):
    block = shlex.quote(json.dumps({"decision": "block", "reason": "Run the tests first."}))
    # It takes a while, as a hook that runs tests does.
    command = f"cat >/dev/null; if mkdir {tmp_path}/blocked 2>/dev/null; then sleep 4; echo {block}; fi"
    event = "AfterAgent" if newcomer.cli == "gemini" else "Stop"
    configure(newcomer, {"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})
    newcomer.script("I suspect the cache.", DELTA)
    kick_off(newcomer, cockpit)
    assert newcomer.until(newcomer.replies) == [f"I suspect the cache.\n\n{DELTA}"]
    assert newcomer.ask("And now?") == "Mock reply."
    assert purposes(newcomer) == ["kickoff", "message"]


@EVERY_PROFILE
def test_words_before_an_error_or_an_interrupt_are_kept(newcomer, cockpit):
    agent = free(newcomer)
    errors = [Failure("The request is bad.")] * 10
    agent.script(Parts("Before the error.", shell(agent, "echo one")), *errors)
    assert agent.ask("One.") == "Before the error."
    assert "The request is bad." in need(agent)
    agent.model.drop_script(agent.cli)

    agent.script(Parts("Before the interrupt.", shell(agent, "echo two")), Think("Too late."))
    asked = len(agent.model.requests[agent.cli])
    agent.send("Two.")
    agent.until(lambda: len(agent.model.requests[agent.cli]) == asked + 2)
    agent.reaches("working")
    cockpit.json("agent", "interrupt", agent.name)
    assert agent.until(lambda: agent.replies()[1:]) == ["Before the interrupt."]
    assert "interrupted" in need(agent)
    assert agent.ask("Three.") == "Mock reply."


@pytest.mark.parametrize("profile", ["gemini"])
def test_an_error_that_only_speaks_of_a_quota_is_quoted_and_is_no_limit(agent):
    agent.script(Failure("The API requires a quota project, which is not set by default.", 403))
    agent.send("One.")
    assert "requires a quota project" in need(agent)
    assert agent.ask("Two.") == "Mock reply."


@EVERY_PROFILE
def test_a_cli_that_the_agent_runs_is_not_the_agent(newcomer, cockpit, lab):
    agent, closing = free(newcomer), Think("Outer words.")
    inner = {
        "claude": f"claude --settings {lab.run}/hooks-claude.json -p 'Inner job'",
        # Its login shell sets PATH anew.
        "codex": f"PATH={os.environ['PATH']} codex exec --skip-git-repo-check 'Inner job' </dev/null",
        "gemini": "gemini -p 'Inner job'",
    }[agent.cli]
    agent.script(shell(agent, inner), When("Inner job", "Inner words."), closing)
    agent.send("Ask another.")
    agent.until(lambda: any("Inner words." in one.everything for one in agent.model.requests[agent.cli]))
    assert agent.replies() == []
    closing.finish()
    assert agent.until(agent.replies) == ["Outer words."]

    assert cockpit.json("agent", "restart", agent.name)["outcome"] == "resumed"
    assert agent.ask("And now?") == "Mock reply."
    assert "Ask another." in agent.heard("And now?")[0].everything


@pytest.mark.parametrize("profile", ["codex"])
def test_a_subagent_that_inherits_the_conversation_is_not_heard(agent):
    spawn = Call("spawn_agent", {"task_name": "sub", "message": "Look."}, namespace="collaboration", direct=True)
    wait = Call("wait_agent", {}, namespace="collaboration", direct=True)
    agent.script(Parts(spawn, wait), "Inner words.", "Outer words.")
    assert agent.ask("Ask another.") == "Outer words."
    assert agent.ask("And now?") == "Mock reply."
    assert len(agent.replies()) == 2


def switch_hooks_off(agent, tmp_path):
    configure(agent, {"disableAllHooks": True} if agent.cli == "claude" else {"hooksConfig": {"enabled": False}})
    return []


def own_settings(agent, tmp_path):
    (tmp_path / "mine.json").write_text('{"showTurnDuration": false}')
    return [f"--arg=--settings={tmp_path}/mine.json"]


def no_codex_hooks(agent, tmp_path):
    return ["--arg=--disable=hooks"]


def wrapper(agent, tmp_path):
    """A script that drops every flag, and moves the CLI's own folder."""
    home, moved = Path.home(), tmp_path / "work-account"
    variable = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "gemini": "GEMINI_CLI_HOME"}[agent.cli]
    shutil.copytree(home / ".codex" if agent.cli == "codex" else home, moved)
    flags = " ".join([*_FREEDOM[agent.cli], *(["--no-daemon"] if agent.cli == "codex" else [])])
    (script := tmp_path / "wrapper").write_text(f"#!/bin/sh\n{variable}={moved} {agent.cli} {flags}\n")
    script.chmod(0o755)
    return ["--", script]


@pytest.mark.parametrize(
    ("profile", "setup"),
    [
        *(("claude", one) for one in (switch_hooks_off, own_settings, wrapper)),
        *(("gemini", one) for one in (switch_hooks_off, wrapper)),
        *(("codex-hooks", one) for one in (no_codex_hooks, wrapper)),
    ],
)
def test_an_agent_is_heard_with_no_hooks(newcomer, cockpit, lab, tmp_path, setup):
    options = setup(newcomer, tmp_path)
    who = ("--name", newcomer.name, "--profile", newcomer.profile, "--thread-id", THREAD)
    cockpit.json("agent", "add", *who, *(f"--arg={flag}" for flag in _FREEDOM[newcomer.cli]), *options)
    agent = newcomer
    agent.script(Parts("First.", shell(agent, "echo checked")), "Second.")
    assert agent.ask("One.") == "First.\n\nSecond."
    agent.receipt(agent.send("--raw", "/clear"), "delivered")
    agent.until(lambda: "Second." not in "".join(lab.tmux.frames([agent.status()["pane"]])[1][0].screen.lines))
    assert agent.ask("Two.") == "Mock reply."
    assert "One." not in agent.heard("Two.")[0].everything
    assert agent.status()["needs_you"] is None


@pytest.mark.parametrize("profile", ["claude"])
def test_with_no_transcript_the_hooks_are_heard_and_with_neither_the_cause_is_named(newcomer, cockpit):
    agent = newcomer.add("--env", "CLAUDE_CODE_SKIP_PROMPT_HISTORY=1")
    assert agent.ask("One.") == "Mock reply."
    assert agent.status()["needs_you"] is None

    configure(agent, {"disableAllHooks": True})
    cockpit.json("agent", "restart", agent.name)
    agent.until(lambda: "CLAUDE_CODE_SKIP_PROMPT_HISTORY" in (agent.status()["needs_you"] or ""))
    assert "CLAUDE_CODE_SKIP_PROMPT_HISTORY" in cockpit("doctor").out
