"""One supervisor, which may be killed at any moment."""

import os
import shutil
import signal
import subprocess
import sys

from cockpit.agents import supervision
from cockpit.agents.prompt_events import PromptAttempted
from cockpit.lab.files import write_whole
from cockpit.threads.answers import storage
from panes.terminal import is_alive
from tests.support import fence, wait_for, write_profile

SLOW_PROFILE = 'extends = "claude"\n[typing]\nenter_delay = 600\n'


def test_pitfall_one_message_is_typed_twice_by_racing_deliverers(crew):
    agent = crew.add("Ann", show="working")
    crew.reach("working", "Ann")
    receipt = crew.send("Ann", "once")
    crew.kill_supervisor()
    rivals = [subprocess.Popen([sys.executable, "-P", "-m", "cockpit.supervisor", crew.lab.root]) for _ in range(3)]
    try:
        agent.order(show="idle")
        wait_for(lambda: sum(rival.poll() is None for rival in rivals) == 1)
        crew.settle(receipt, "delivered")
        crew.deliver("Ann", "next")
        assert agent.prompts == ["once", "next"]
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def test_pitfall_one_message_is_typed_twice_after_a_kill_between_paste_and_enter(crew):
    write_profile(crew.lab, "claude", SLOW_PROFILE)
    agent = crew.add("Ann")
    crew.reach("idle", "Ann")
    receipt = crew.send("Ann", "once", "--wait", "0")
    wait_for(lambda: b"once" in agent.received)
    assert crew.cockpit.error("queue", "cancel", receipt["prompt_id"], status=1)["code"] == "NOT_WAITING"
    write_profile(crew.lab, "claude", 'extends = "claude"\n')
    crew.kill_supervisor()
    crew.need("Ann", receipt["prompt_id"])
    assert "supervisor stopped" in crew.settle(receipt, "uncertain")["reason"]

    agent.order(draft="")
    crew.deliver("Ann", "next")
    assert (agent.prompts, agent.received.count(b"once")) == (["next"], 1)
    crew.settle(crew.cockpit.json("queue", "resend", receipt["prompt_id"]), "delivered")
    assert crew.cockpit.error("queue", "resend", receipt["prompt_id"], status=1)["code"] == "NOT_RESENDABLE"
    assert agent.prompts == ["next", "once"]


def test_killing_the_supervisor_again_and_again_loses_no_reply_and_doubles_no_prompt(crew):
    agent = crew.add("Ann", hooks=True, show="working")
    crew.reach("working", "Ann")
    receipts = [crew.send("Ann", f"prompt {number}") for number in range(6)]
    agent.order(show="idle")
    moments = [
        lambda: agent.prompts,
        lambda: len(list(crew.lab.ledger.read(kinds=[PromptAttempted.KIND]))) >= 3,
        lambda: agent.received.count(b"prompt 4"),
    ]

    def clearing_what_is_left(condition):
        if any(one["status"] == "held" for one in crew.cockpit.json("queue", "list")):
            crew.cockpit.json("agent", "clear", "Ann")
        return condition()

    for moment in moments:
        wait_for(lambda moment=moment: clearing_what_is_left(moment), 60)
        crew.kill_supervisor()
    wait_for(lambda: clearing_what_is_left(lambda: "prompt 5" in agent.prompts), 60)
    assert agent.prompts == sorted(set(agent.prompts))
    wait_for(lambda: len(crew.cockpit.json("mail", "thread")) >= len(agent.prompts))
    assert [message["body"] for message in crew.cockpit.json("mail", "thread")] == ["Noted."] * len(agent.prompts)
    for number, receipt in enumerate(receipts):
        crew.settle(receipt, "delivered" if f"prompt {number}" in agent.prompts else "uncertain")


def test_it_answers_a_kickoff_through_the_hook_with_no_command_running(crew):
    crew.cockpit.json("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "Mail=external")
    reply = 'A "guess" \\ é\n' + fence(
        "ADD", "hypothesis_slate", name="Cache", claim="It is cold.", mechanism="Evicted."
    )
    agent = crew.add("Ann", "--role", "hypothesis_generator", hooks=True, reply=reply)
    inbox = crew.lab.mail / "operator" / "inbox"
    assert wait_for(lambda: list(inbox.glob("*-Ann.md")))[0].read_text().endswith(reply)
    assert "Why?" in agent.prompts[0]
    assert crew.cockpit.json("session", "compile")["applied"] == 1


def test_it_leaves_with_the_last_agent_and_comes_back_with_the_next(crew):
    agent = crew.add("Ann")
    pid = crew.supervisor_pid()
    agent.order(exit=0)
    wait_for(lambda: not is_alive(pid))
    assert crew.status("Ann")["state"] == "dead"
    assert not supervision.is_running(crew.lab)
    crew.cockpit.json("agent", "restart", "Ann")
    wait_for(lambda: supervision.is_running(crew.lab))


def test_open_work_keeps_it_taking_in_mail_with_no_agent_alive(crew):
    start = ("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "A=external:test_designer")
    crew.cockpit.json(*start)
    # While this is held, no loop finds that there is no such inquiry and closes it.
    with storage.working(crew.lab, "ask/T.1", seconds=0):
        supervision.add_work(crew.lab, "ask/T.1")
        assert supervision.open_work(crew.lab) == ["ask/T.1"]
        pid = crew.supervisor_pid()
        write_whole(crew.lab.mail / "A" / "outbox" / "reply.md", "It is the cache.")
        wait_for(lambda: list((crew.lab.mail / "operator" / "inbox").glob("*-A.md")))
        assert is_alive(pid)
    supervision.remove_work(crew.lab, "ask/T.1")
    wait_for(lambda: not is_alive(pid))
    assert not supervision.is_running(crew.lab)


def test_one_that_was_killed_while_it_started_does_not_keep_the_next_away(crew):
    crew.add("Ann")
    crew.kill_server()
    crew.cockpit.json("session", "resume")
    assert "_cockpit" in crew.tmux("list-sessions")


def test_a_broken_config_or_profile_is_named_and_the_rest_keeps_running(crew):
    boxed, plain = crew.add("Boxed"), crew.add("Plain", look="plain")
    crew.reach("idle", "Boxed", "Plain")
    (crew.lab.root / "cockpit.toml").write_text("[panes]\nwidth = wide\n")
    write_profile(crew.lab, "claude", 'extends = "claude"\n\n[[rule]]\nname = "x"\nstate = "sleepy"\n')
    crew.kill_supervisor()
    supervision.ensure_running(crew.lab)
    assert "claude.toml, line 5" in wait_for(lambda: crew.cockpit("agent", "list").out.partition("! Boxed")[2])
    crew.deliver("Plain", "hello")
    crew.settle(crew.send("Boxed", "hello"), "held")
    assert (boxed.received, plain.prompts) == (b"", ["hello"])
    assert "cockpit.toml, line 2" in crew.cockpit.error("agent", "add", "--name", "New", "--", "cat")["message"]
    assert [agent["name"] for agent in crew.cockpit.json("agent", "list")] == ["Boxed", "Plain"]
    assert crew.cockpit.json("down") == {"stopped": ["Boxed", "Plain"]}


def test_a_supervisor_that_is_suspended_stalls_no_agent(crew):
    agent = crew.add("Ann")
    crew.deliver("Ann", "hello")
    os.kill(pid := crew.supervisor_pid(), signal.SIGSTOP)
    try:
        agent.order(flood=True)
        for _ in range(30):
            agent.order()
        agent.order(flood=False)
    finally:
        os.kill(pid, signal.SIGCONT)
    crew.deliver("Ann", "again")
    assert agent.prompts == ["hello", "again"]


def test_deleting_the_lab_ends_its_agents(crew):
    pids = [crew.add("Ann").start["pid"], crew.supervisor_pid()]
    crew.deliver("Ann", "hello")
    wait_for(lambda: shutil.rmtree(crew.lab.root, ignore_errors=True) or not any(map(is_alive, pids)))
