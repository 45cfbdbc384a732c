"""No command reports what it has not seen, and a paste that a dialog covered is not lost."""

import json
import os
from pathlib import Path

import pytest

from cockpit.agents import controls
from tests.support import wait_for, write_profile

ESCAPE, CTRL_C = "\x1b", "\x03"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(controls, "_EFFECT_SECONDS", 0.5)


def test_an_interrupt_presses_until_the_turn_stops_or_says_that_it_did_not(crew, impatient, unsupervised):
    vim = crew.add("Vim", show="working", ignored=ESCAPE)
    crew.add("Deaf", show="working", ignored=ESCAPE * 2)
    assert crew.cockpit.json("agent", "interrupt", "Vim")["interrupted"]
    assert (vim.received, "Interrupted" in crew.screen("Vim")) == (2 * ESCAPE.encode(), True)
    assert crew.cockpit.error("agent", "interrupt", "Deaf", status=1)["code"] == "NOT_INTERRUPTED"


def test_clear_says_when_it_could_not_or_could_not_see(crew, impatient, unsupervised):
    agent = crew.add("Ann", draft="half typed", ignored=CTRL_C)
    for show, code in (("working", "AGENT_WORKING"), ("unknown", "DIALOG_OPEN"), ("idle", "NOT_CLEARED")):
        agent.order(show=show)
        wait_for(lambda show=show: crew.cockpit.json("agent", "explain", "Ann")["state"] in (show, "starting"))
        assert crew.cockpit.error("agent", "clear", "Ann", status=1)["code"] == code
    assert agent.received == CTRL_C.encode()


def test_an_agent_that_dies_as_it_starts_is_reported_with_its_last_words(crew, unsupervised):
    program = ("sh", "-c", "echo No conversation found; exit 1", "-")
    adding = ("agent", "add", "--name", "Ann", "--profile", "claude", "--", *program)
    for command in (adding, ("agent", "restart", "Ann")):
        error = crew.cockpit.error(*command, status=1)
        assert (error["code"], "No conversation found" in error["message"]) == ("AGENT_DIED", True)
    assert [one["outcome"] for one in crew.cockpit.json("session", "resume", status=1)] == ["failed"]


def test_a_paste_that_a_dialog_covered_is_submitted_once_it_has_gone_unless_it_was_changed(crew):
    agents = {name: crew.add(name, on_paste="trust") for name in ("Kept", "Swallowed", "Changed")}
    receipts = crew.cockpit.json("send", "--wait", "40", "hello", status=1)
    assert [one["status"] for one in receipts] == ["uncertain"] * 3
    agents["Changed"].order(show="idle", draft="my own words")
    agents["Swallowed"].order(show="idle", draft="", on_paste="")
    agents["Kept"].order(show="idle")
    for receipt in receipts[:2]:
        crew.settle(receipt, "delivered")
    assert [agent.prompts for agent in agents.values()] == [["hello"], ["hello"], []]
    assert [agent.logged("answers") for agent in agents.values()] == [[]] * 3


def test_a_restart_has_the_last_launchs_variables_and_no_secret_is_stored(crew, monkeypatch, tmp_path):
    secret = "made-up-value-4711"
    with monkeypatch.context() as first_shell:
        for name, value in {"CLAUDE_CONFIG_DIR": "/first", "ANTHROPIC_API_KEY": secret, "REGION": "one"}.items():
            first_shell.setenv(name, value)
        first_shell.setenv("PATH", f"/first/bin:{os.environ['PATH']}")
        agent = crew.add("Ann", hooks=True)
        crew.deliver("Ann", "hello")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", "/second")

    def restarted():
        crew.cockpit.json("agent", "restart", "Ann")
        env = agent.start["env"]
        return env["CLAUDE_CONFIG_DIR"], env["PATH"].split(":")[0], env["REGION"], env["ANTHROPIC_API_KEY"]

    assert restarted() == ("/first", "/first/bin", "one", secret)
    crew.cockpit.json("down")
    assert crew.cockpit.error("agent", "restart", "Ann")["code"] == "NO_LOGIN"
    monkeypatch.setenv("ANTHROPIC_API_KEY", "rotated")
    monkeypatch.setenv("REGION", "two")
    assert restarted() == ("/first", "/first/bin", "two", "rotated")
    files = [path for top in (crew.lab.root, crew.lab.private) for path in top.rglob("*") if path.is_file()]
    assert [path for path in files if secret.encode() in path.read_bytes()] == []


def test_the_users_own_settings_flag_is_left_to_them_and_the_hooks_come_as_a_plugin(crew, unsupervised):
    words = crew.add("Ann", "--arg=--settings=mine.json").start["argv"]
    [plugin] = [word.partition("=")[2] for word in words if word.startswith("--plugin-dir=")]
    assert [word for word in words if word.startswith("--settings")] == ["--settings=mine.json"]
    assert "Stop" in json.loads(Path(plugin, "hooks/hooks.json").read_bytes())["hooks"]


def test_a_read_only_agents_arguments_come_last_and_name_files_outside_the_project(crew, unsupervised, tmp_path):
    write_profile(crew.lab, "mine", 'extends = "claude"\nlaunch = {read_only_args = ["{files}/p"], files.p = "deny"}')
    agent, roster = crew.stand_in("Ann"), tmp_path / "roster.json"
    member = {"name": "Ann", "profile": "mine", "command": agent.command(), "args": ["--own"], "read_only": True}
    roster.write_text(json.dumps({"agent": [member]}))
    crew.cockpit.json("session", "start", "--question", "Why?", "--roster", roster)
    *_, own, policy = agent.start["argv"]
    assert (own, Path(policy).read_text(), Path(policy).is_relative_to(crew.lab.root)) == ("--own", "deny", False)
