"""Slips that a script or a tired operator makes, and what is said of each."""

import json
import os
import signal

from cockpit.lab.lab import Lab
from tests.support import fence, wait_for


def test_an_empty_list_of_recipients_does_not_mean_everyone(cockpit, thread):
    assert cockpit.error("send", "--to", "", "hello")["code"] == "USAGE"
    assert cockpit.json("send", "--history") == []


def test_cut_utf8_is_rejected_and_not_garbled(cockpit, thread):
    path = cockpit.drop("BlueLake", "cut.md", "The café run took 5 µs, and so did the next café".encode()[:-1])
    assert all(one["sender"] == "operator" for one in cockpit.json("mail", "thread"))
    assert "damaged" in (path.parent.with_name("rejected") / "cut.md.why.txt").read_text()


def test_a_mistyped_test_runs_nothing_and_a_timed_out_one_kills_nothing(cockpit, thread, tmp_path):
    cockpit.say(
        "RedForest", fence("ADD", "hypothesis_slate", claim="So.") + fence("ADD", "discriminative_tests", name="A")
    )
    assert cockpit("experiment", "run", "--test-id", "T9", "--", "touch", tmp_path / "ran").status == 2
    assert not (tmp_path / "ran").exists()
    cockpit.json("experiment", "record", "--test-id", "T1", "--exit-code", "143", "--timed-out")
    assert cockpit.error("hypothesis", "kill", "H1", "--test", "T1", "--reason", "r", status=1)["code"] == "NO_RESULT"


def test_a_cut_export_is_caught_in_its_lab_and_an_older_whole_one_is_not_blamed(cockpit, thread, tmp_path):
    lines = cockpit("ledger", "export").out.splitlines(keepends=True)
    (tmp_path / "whole").write_text("".join(lines))
    (tmp_path / "cut").write_text("".join(lines[:-2]))
    cockpit.say("BlueLake", "NO DELTAS")
    assert cockpit.json("verify", tmp_path / "whole")["ok"]
    (problem,) = cockpit.json("verify", tmp_path / "cut", status=1)["problems"]
    assert problem["seq"] == json.loads(lines[-2])["seq"] and "incomplete prefix" in problem["message"]


def needs(cockpit, name):
    return next(agent for agent in cockpit.json("agent", "list") if agent["name"] == name)["needs_you"] or ""


def test_an_agent_that_only_talks_or_has_left_a_shell_is_flagged(cockpit, thread):
    cockpit.json("agent", "add", "--name", "Talker", "--role", "critic", "--", "sh", "-c", "echo ready; exec cat")
    cockpit.json("agent", "add", "--name", "Left", "--", "sh", "-c", "echo done; exec sh")
    cockpit.json("agent", "wait", "Talker")
    cockpit.drop("Talker", "talk.md", "I just talk.")
    wait_for(lambda: "no deltas" in needs(cockpit, "Talker"))
    wait_for(lambda: "exited to a shell" in needs(cockpit, "Left"))


def test_text_left_unseen_by_a_crash_is_not_submitted_with_the_next_prompt(cockpit, thread, tmp_path):
    (profiles := cockpit.root / ".cockpit/profiles").mkdir(exist_ok=True)
    (profiles / "slow.toml").write_text('extends = "generic"\n[typing]\nenter_delay = 600\n')
    log = tmp_path / "bytes"
    cockpit.json(
        "agent",
        "add",
        "--name",
        "Mute",
        "--profile",
        "slow",
        "--",
        "sh",
        "-c",
        f"stty raw -echo; echo ready; exec cat > {log}",
    )
    cockpit("send", "--to", "Mute", "--wait", "0", "first")
    wait_for(lambda: log.exists() and log.read_text())
    os.kill(int(cockpit.json("tmux", "list-panes", "-t", "=_cockpit:", "-F", "#{pane_pid}")["stdout"]), signal.SIGKILL)
    cockpit("send", "--to", "Mute", "--wait", "0", "second")
    wait_for(lambda: [one["status"] for one in cockpit.json("queue", "list")] == ["uncertain", "held"])
    assert log.read_text() == "first"


def test_an_agents_variables_from_a_newer_release_are_refused(cockpit, thread):
    cockpit.json("agent", "add", "--name", "Kept", "--env", "PORT=1", "--", "cat")
    (Lab(cockpit.root).private / "environment/Kept.json").write_text('{"format": 2, "env": {"PORT": "1"}}')
    assert cockpit.error("agent", "restart", "Kept")["code"] == "NEWER_FORMAT"
