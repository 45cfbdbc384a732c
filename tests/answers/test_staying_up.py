"""An inquiry outlives its terminal and its supervisor, and stops when it is told to."""

import json
import os
import shutil
import signal

import pytest

from cockpit.agents import supervision
from cockpit.lab.lab import Lab
from tests.answers.group import CHECK, QUESTION, TOTAL, Group, hypothesis, offered_test, true_fix
from tests.crew import Crew
from tests.support import Cockpit, run_here, wait_for, write_profile


def started(group, *flags):
    """Start `ask` in a process of its own, and return it once both agents have their prompts."""
    process = Cockpit(group.root).process("ask", QUESTION, "--check", CHECK, *group.flags, "--json", *flags)
    wait_for(lambda: len(list(group.root.glob(".cockpit/mail/*/inbox/*.md"))) == 2)
    return process


def test_it_ends_with_no_command_after_its_terminal_and_its_supervisor_are_killed(project):
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    process = started(group)
    process.send_signal(signal.SIGHUP)
    process.communicate()
    lab = Lab(project)
    group.answer_waiting()
    wait_for(lambda: lab.ledger.store.last("ask.stage_closed") > 0)
    os.kill(Crew(lab).supervisor_pid(), signal.SIGKILL)
    with group.answering():
        wait_for(lambda: not supervision.open_work(lab), 60)
    assert (group.run("session", "answer")["outcome"], len(group.prompts)) == ("confirmed", 3)
    wait_for(lambda: not supervision.is_running(lab))


def test_asking_the_same_again_follows_the_running_inquiry(project):
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    process = started(group)
    found = group.ask()
    assert json.loads(process.communicate()[0]) == found
    assert len(group.run("session", "list")) == 1


@pytest.mark.parametrize("how", ["ctrl+c", "session stop", "down"])
def test_the_operator_stops_it_and_it_can_go_on(project, how):
    group = Group(project, Ann=[None, hypothesis(patch=true_fix())], Bob=[None])
    process = started(group)
    assert json.loads(run_here("session", "advance", "--json").out)["error"]["code"] == "ASK_RUNNING"
    assert "Waiting for Ann and Bob" in wait_for(
        lambda: "Waiting" in (out := run_here("session", "status").out) and out
    )
    process.send_signal(signal.SIGINT) if how == "ctrl+c" else run_here(*how.split())
    found = json.loads(process.communicate()[0])
    assert (process.returncode, found["outcome"], found["reason"]) == (1, "stopped", "The operator stopped it.")
    assert group.run("ask")["outcome"] == "confirmed"


def test_a_blocked_agent_and_a_dead_one_are_passed_over(project, monkeypatch):
    monkeypatch.setenv("COCKPIT_ROUNDS_BLOCKED_SECONDS", "1")
    lab = Lab.create(project)
    write_profile(
        lab, "asks", 'extends = "generic"\n[launch]\ncommand = ["sh", "-c", "printf \'Go on? [y/n] \'; cat"]\n'
    )
    write_profile(lab, "dies", 'extends = "generic"\n[launch]\ncommand = ["sh", "-c", "read line; exit 3"]\n')
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    assert group.ask("--agent", "Stuck=asks", "--agent", "Gone=dies")["outcome"] == "confirmed"
    assert "Stuck is passed over: it asks yes or no" in group.progress
    assert group.progress.count("Gone is passed over") == 1
    assert {one["state"] for one in group.run("agent", "list")} == {"external", "dead"}


def test_closing_the_thread_frees_its_copies_and_the_answer_stays(project):
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    group.ask()
    group.run("session", "close")
    assert list(Lab(project).private.glob("*/RS-*")) == []
    assert group.run("session", "reproduce")["ok"]
    assert group.run("session", "answer", "--apply")["applied"] == ["shop.py"]


def test_it_follows_a_project_that_is_renamed_and_a_copy_never_changes_the_original(project, tmp_path):
    at_start = offered_test("git log --oneline | grep -c Start", {"H1": "exit == 0"}, rev="HEAD")
    group = Group(project, Ann=[hypothesis(patch=true_fix()) + at_start])
    process = started(group)
    os.chdir(moved := project.rename(tmp_path / "moved"))
    group.root = moved
    with group.answering():
        found = json.loads(process.communicate()[0])
    assert (found["outcome"], found["answer"]["tests"], project.exists()) == ("confirmed", ["T1"], False)

    copy = shutil.copytree(moved, tmp_path / "copy", ignore=shutil.ignore_patterns("run"))
    assert Cockpit(copy).json("session", "answer", "--apply")["applied"] == ["shop.py"]
    assert [(folder / "shop.py").read_text() == TOTAL for folder in (moved, copy)] == [True, False]
