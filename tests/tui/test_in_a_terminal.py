"""The real command, in a real terminal."""

import os
import signal

import pytest

from tests.support import Cockpit, wait_for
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
    terminal.see("distinct totals")
    wait_for(lambda: "Share it" not in terminal.text or terminal.press("s"))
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
    for _ in range(4):
        terminal = Terminal((80, 24), "--lab", cockpit.root)
        terminal.see("Hypotheses")
        for count in range(count + 1, count + 151):  # noqa: B020
            cockpit.drop("BlueLake", f"{count}.md", f"note {count}")
        wait_for(lambda: len(os.listdir(outbox)) < 140)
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
