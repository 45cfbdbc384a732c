"""Bringing agents back, and taking them off."""

import json
import shutil

from panes.terminal import is_alive
from tests.support import wait_for


def session_of(start):
    words = start["argv"]
    return next((flag, words[words.index(flag) + 1]) for flag in ("--resume", "--session-id") if flag in words)


def outcomes(reports):
    return {report["agent"]: report["outcome"] for report in reports}


def test_after_a_reboot_each_agent_is_resumed_or_briefed_with_its_queue_intact(crew):
    crew.cockpit.json("session", "start", "--thread-id", "T", "--question", "Why slow?", "--agent", "Mail=external")
    hooked = crew.add("Hooked", "--env", "TOKEN=s3cret", hooks=True)
    plain = crew.add("Plain", "--role", "test_designer", look="plain")
    crew.deliver("Hooked,Plain", "before")
    wait_for(lambda: any(message["sender"] == "Hooked" for message in crew.cockpit.json("mail", "thread")))
    for agent in (hooked, plain):
        agent.order(show="approval")
    crew.reach("approval", "Hooked")
    crew.reach("blocked", "Plain")
    crew.send("Hooked,Plain", "queued")
    crew.kill_server()
    shutil.rmtree(crew.lab.runtime)
    assert "cockpit session resume" in crew.reach("dead", "Plain", "Hooked")["needs_you"]
    assert crew.send("Hooked,Plain", "while down")["status"] == "held"

    reports = crew.cockpit.json("session", "resume")
    assert outcomes(reports) == {"Hooked": "resumed", "Plain": "briefed"}
    assert "can't resume" in reports[1]["detail"]
    crew.deliver("Hooked,Plain", "after")
    first, second = hooked.logged("starts")
    assert session_of(second) == ("--resume", session_of(first)[1])
    assert second["env"]["TOKEN"] == "s3cret"
    assert "s3cret" not in crew.cockpit("ledger", "export").out
    assert hooked.prompts == ["before", "queued", "while down", "after"]
    assert ("Why slow?" in plain.prompts[2], plain.prompts[3:]) == (True, ["queued", "while down", "after"])
    assert outcomes(crew.cockpit.json("session", "resume")) == {"Hooked": "running", "Plain": "running"}


def test_two_resumes_at_once_start_each_agent_once_and_one_that_fails_stops_no_other(crew, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    crew.add("Homeless", "--cwd", folder)
    agent = crew.add("Ann")
    assert agent.start
    assert crew.cockpit.json("session", "stop")["stopped"] == ["Homeless", "Ann"]
    folder.rmdir()
    resumes = [crew.cockpit.process("session", "resume", "--json") for _ in range(2)]
    reports = [outcomes(json.loads(resume.communicate()[0])) for resume in resumes]
    assert sorted(report["Ann"] for report in reports) == ["restarted", "running"]
    assert ([report["Homeless"] for report in reports], resumes[0].returncode) == (["failed"] * 2, 1)
    crew.deliver("Ann", "hello")
    assert len(agent.logged("starts")) == 2


def test_restart_replaces_the_process_and_remove_frees_the_name(crew):
    agent = crew.add("Ann", hooks=True)
    crew.deliver("Ann", "hello")
    wait_for(lambda: crew.cockpit.json("mail", "thread"))
    pid = agent.start["pid"]
    assert crew.cockpit.json("agent", "restart", "Ann")["outcome"] == "resumed"
    assert not is_alive(pid)
    wait_for(lambda: len(agent.logged("starts")) == 2)
    agent.order(show="working")
    crew.reach("working", "Ann")
    crew.send("Ann", "never")
    crew.cockpit.json("agent", "remove", "Ann")
    assert (crew.cockpit.json("agent", "list"), crew.lab.tmux.panes()) == ([], [])
    assert len(crew.cockpit.json("mail", "thread")) == 1

    crew.add("Ann")
    assert crew.cockpit.json("agent", "restart", "Ann")["outcome"] == "restarted"
    crew.deliver("Ann", "new")
    assert agent.prompts == ["hello", "new"]
