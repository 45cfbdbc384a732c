"""The real command, in a real terminal."""

import os
import signal

import pytest

from tests.support import Cockpit, fence, wait_for
from tests.tui.driving import Terminal, add_pane, wait_idle


@pytest.mark.parametrize("size", [(80, 24), (200, 50)])
def test_the_whole_demo_by_keyboard_alone(tmp_path, size):
    terminal, cockpit = Terminal(size, "demo", "--manual", "--lab", tmp_path / "demo"), Cockpit(tmp_path / "demo")
    terminal.see("Press N for the next round", "scripted · ready", "Race in the worker pool")
    terminal.press("N", "Enter")
    terminal.see("Press x to run T1", "3/3")
    terminal.press("x", "Enter")
    terminal.see("repeat.py 1")
    terminal.press("y")
    terminal.see("A hypothesis is dead", "killed")
    terminal.press("r")
    terminal.see("Artifact draft", "scripted")
    terminal.press("P")
    terminal.see("Publish?")
    terminal.press("y")
    terminal.see("Artifact v1")
    terminal.press("b", "Anything else?", "Enter")
    terminal.see("NO DELTAS", "✓ delivered")
    terminal.quit()

    assert [agent["state"] in ("idle", "working") for agent in cockpit.json("agent", "list")] == [True] * 3
    assert "~~H1: Race in the worker pool~~" in next((cockpit.root / "artifacts").glob("*/artifact.md")).read_text()
    again = Terminal(size, "--lab", cockpit.root)
    again.see("round 2", "2 of 3 alive", "scripted · ready")


def test_killing_the_app_while_it_takes_in_mail_loses_and_doubles_nothing(cockpit, thread):
    outbox, count = cockpit.root / ".cockpit/mail/BlueLake/outbox", 0
    for _ in range(3):
        terminal = Terminal((80, 24), "--lab", cockpit.root)
        terminal.see("Hypotheses")
        for count in range(count + 1, count + 81):  # noqa: B020
            cockpit.drop("BlueLake", f"{count}.md", f"note {count}")
        wait_for(lambda: len(os.listdir(outbox)) < 75)
        os.kill(int(terminal.fact("pane_pid")), signal.SIGKILL)
    bodies = [one["body"] for one in cockpit.json("mail", "thread") if one["sender"] == "BlueLake"]
    assert sorted(bodies) == sorted(f"note {number}" for number in range(1, count + 1))
    assert cockpit.json("verify")["ok"]


def test_attach_and_the_editor_suspend_the_app_and_return_to_it(cockpit, thread, tmp_path):
    add_pane(cockpit, "Echo", "ready\\n")
    wait_idle(cockpit, "Echo")
    terminal = Terminal((100, 30), "--lab", cockpit.root, EDITOR="sed -i s/draft/final/")
    terminal.see("ready")
    terminal.press("A")
    terminal.see("ctrl+] leaves")
    terminal.press("C-]")
    terminal.see("Hypotheses")
    terminal.press("B", "the draft", "C-g")
    terminal.see("the final")
    terminal.press("Enter")
    terminal.see("Echo ✓ delivered", "│the final")
    terminal.quit()


def test_with_no_terminal_it_says_what_to_use(cockpit, thread):
    process = cockpit.process()
    assert "session status" in process.communicate()[1] and process.returncode == 2


def test_first_run_starts_panes_and_the_app_brings_back_a_killed_supervisor(tmp_path):
    (tmp_path / "bin").mkdir()
    (project := tmp_path / "project").mkdir()
    os.chdir(project)
    (stub := tmp_path / "bin" / "codex").write_text("#!/bin/sh\necho stub of $COCKPIT_AGENT; exec cat\n")
    stub.chmod(0o755)
    terminal = Terminal((200, 50), PATH=f"{stub.parent}:{os.environ['PATH']}")
    terminal.see("Agent CLIs found: codex")
    terminal.press("Why so slow?", "Enter")
    terminal.see("stub of BlueLake", "stub of RedForest", "Finding the answer")

    def supervisors():
        return (
            Cockpit(project)
            .process("tmux", "list-panes", "-s", "-t", "=_cockpit:", "-F", "#{pane_pid}")
            .communicate()[0]
            .split()
        )

    (first,) = wait_for(lambda: len(found := supervisors()) == 1 and found)
    os.kill(int(first), signal.SIGKILL)
    wait_for(lambda: set(supervisors()) - {first})
    terminal.quit()


@pytest.mark.parametrize("ending", ["quit", "hang-up"])
def test_a_running_test_ends_with_the_app_and_counts_as_blocked(cockpit, thread, tmp_path, ending):
    pid = tmp_path / "pid"
    cockpit.say(
        "RedForest", fence("ADD", "discriminative_tests", name="Long", command=f"echo $$ > {pid}; exec sleep 600")
    )
    terminal = Terminal((100, 30), "--lab", cockpit.root)
    terminal.see("T1")
    terminal.press("x", "Enter")
    terminal.see("RedForest proposes")
    terminal.press("y")
    terminal.see("Running T1")
    wait_for(lambda: pid.exists() and pid.read_text())
    if ending == "quit":
        terminal.press("q")
        terminal.see("T1 is still running")
        terminal.press("y")
    else:
        os.kill(int(terminal.fact("pane_pid")), signal.SIGHUP)
    wait_for(lambda: terminal.fact("pane_dead") == "1")
    assert cockpit.json("test", "show", "T1")["status"] == "blocked"
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)
