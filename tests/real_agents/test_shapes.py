"""Prompts of every shape and length arrive whole, and a draft of any shape can be seen and cleared."""

import pytest

from panes.screen import squeezed
from tests.real_agents.test_replies import kick_off
from tests.support import fence
from tests.tui.driving import Terminal

RULE = "─" * 100
SHAPES = {
    "one word": "Why?",
    "one long line": "word " * 150,
    "no spaces": "x" * 790,
    **{
        f"{count} short lines": "".join(f"{n}\n\n" for n in range(count // 2)) for count in (6, 14, 18, 20, 22, 60, 300)
    },
    "numbered lines": "".join(f"{n % 9 + 1}. Yes\n" for n in range(60)),
    "blank lines": "first" + "\n" * 70 + "last",
    "indented": "".join(f'{" " * (n % 9)}"k": {n},\n\t\n' for n in range(30)),
    "wide characters": "漢字🧪é\u0301 " * 120,
    "a dialog's words": "Do you want to proceed?\n❯ 1. Yes\n› 2. No\nenter to confirm · esc to cancel [y/n]",
    "an input box": f"{RULE}\n❯ \n› Ask\n > Type\n{RULE}\n  ? for shortcuts\n{'▀' * 40}\n╭─╮",
    "a turn's words": "⠋ Thinking... (esc to cancel, 2s)\n• Working (2s • esc to interrupt)\n✻ Busy…",
    "just folded": "abcdefghi\n" * 99,
    "200 KB": "".join(f"Line {n} of a long report, which goes on for a while.\n" for n in range(4000)),
}


@pytest.mark.parametrize("terminal", ["usual", "small", "shaded"])
def test_each_shape_is_cleared_as_a_draft_and_delivered_as_a_prompt(newcomer, cockpit, lab, tmp_path, terminal):
    if terminal == "small":
        (lab.root / "cockpit.toml").write_text("[panes]\nwidth = 50\nheight = 14\n")
    agent = newcomer.add()
    if terminal == "shaded":
        # Then tmux tells the CLI its colours, as it does while a person is attached.
        lab.tmux.run("set", "-g", "window-style", "fg=#000000,bg=#ffffff")
        cockpit.json("agent", "restart", agent.name)
    for name, text in SHAPES.items():
        print(name)
        agent.reaches("idle")
        lab.tmux.paste(lab.tmux.panes()[0], f"A draft:\n{text}\nEnd of prompt.")
        agent.until(lambda: agent.explain()["draft"])
        assert cockpit.json("agent", "clear", agent.name)["cleared"]

        (tmp_path / "prompt.txt").write_text(text)
        assert agent.ask("--file", tmp_path / "prompt.txt") == "Mock reply."
        heard = agent.model.requests[agent.cli][-1].text
        assert squeezed(text).replace("\u0301", "") in squeezed(heard).replace("\u0301", "")
        assert "A draft" not in heard


@pytest.mark.parametrize("profile", ["codex"])
def test_a_result_that_is_shared_from_the_cockpit_arrives(newcomer, cockpit):
    agent = newcomer
    agent.script(fence("ADD", "discriminative_tests", name="Count", procedure="Count.", command="seq 9000 9060"))
    kick_off(agent, cockpit)
    agent.until(agent.replies)
    terminal = Terminal((100, 30), "--lab", cockpit.root)
    terminal.see("Count")
    terminal.press("x")
    terminal.see("Run a test")
    terminal.press("Enter")
    terminal.see("share the result")
    terminal.press("y")
    agent.until(lambda: agent.heard("9060"))
    assert agent.ask("And now?") == "Mock reply."
    terminal.quit()
