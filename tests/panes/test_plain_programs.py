"""The generic profile, with the small programs that people try first."""

import json
import sys

import pytest

from panes.terminal import is_shell
from tests.support import wait_for

LOOP = """
import json, sys
if sys.argv[1] == "readline":
    import readline
while True:
    line = input(sys.argv[2])
    with open(sys.argv[3], "a") as file:
        file.write(json.dumps(line) + "\\n")
    print("you said:", line[:40])
"""


def start_loop(crew, name, editing, prompt):
    crew.run(name, sys.executable, "-I", "-c", LOOP, editing, prompt, name)


def lines_of(crew, name):
    path = crew.lab.root / name
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def test_line_mode_programs_get_every_prompt_whole_even_long_ones_and_ones_that_look_like_dialogs(crew):
    crew.run("Cat", "tee", "Cat")
    loops = {"Plain": ("plain", "> "), "Readline": ("readline", ">>> "), "Named": ("plain", "you: ")}
    for name, how in loops.items():
        start_loop(crew, name, *how)
    texts = ["Continue? [y/n]", "1. first\n2. second", "> 1. quoted", "Password:", "é日x" * 3000, "x" * 4250, "last"]
    for text in texts:
        crew.deliver("all", text)
    wanted = "\n".join(texts).split("\n")
    wait_for(lambda: (crew.lab.root / "Cat").read_text().endswith("last\n"))
    assert (crew.lab.root / "Cat").read_text().splitlines() == wanted
    for name in loops:
        assert wait_for(lambda name=name: (lines := lines_of(crew, name))[-1] == "last" and lines) == wanted


def test_half_typed_text_holds_the_queue_whatever_the_prompt_looks_like(crew):
    crew.run("Cat", "sh", "-c", "echo ready; exec tee Cat")
    start_loop(crew, "Colon", "plain", "Your move: ")
    start_loop(crew, "Arrow", "readline", "you> ")
    panes = {name: crew.reach("idle", name)["pane"] for name in ("Cat", "Colon", "Arrow")}
    for name, pane in panes.items():
        crew.tmux("send-keys", "-t", pane, "-l", "half typed")
        wait_for(lambda name=name: "half typed" in crew.screen(name))
    crew.reach("unknown", "Cat", "Colon")
    assert "half-typed" in crew.cockpit.json("agent", "explain", "Cat")["note"]
    crew.kill_supervisor()
    receipts = [crew.send(name, "news") for name in panes]
    assert all("half-typed" in crew.settle(receipt, "held")["reason"] for receipt in receipts)
    for pane in panes.values():
        crew.tmux("send-keys", "-t", pane, "Enter")
    for receipt in receipts:
        crew.settle(receipt, "delivered")
    wait_for(lambda: (crew.lab.root / "Cat").read_text() == "half typed\nnews\n")
    wait_for(lambda: lines_of(crew, "Colon") == lines_of(crew, "Arrow") == ["half typed", "news"])


def test_a_question_of_the_programs_own_holds_the_queue_even_if_the_last_prompt_quoted_it(crew):
    crew.run("Asks", "sh", "-c", 'echo ready; read a; printf "Delete it all? [y/n] "; read b; echo "$b" > answer')
    crew.deliver("Asks", "Delete it all? [y/n]")
    crew.reach("blocked", "Asks")
    assert crew.settle(crew.send("Asks", "y"), "held")["reason"] == "asks yes or no"
    assert not (crew.lab.root / "answer").exists()


def test_a_shell_that_is_the_agent_takes_prompts_and_a_program_may_quit_on_one(crew):
    crew.run("Shell", "env", "PS1=lab$ ", "sh", "-i")
    crew.deliver("Shell", "echo $COCKPIT_AGENT > made")
    crew.deliver("Shell", "exit 0")
    assert (crew.lab.root / "made").read_text() == "Shell\n"


@pytest.mark.parametrize(
    ("command", "expected"),
    [("-zsh", True), ("/bin/bash --norc -i", True), ("env A=b sh", True), ("bash agent.sh", False), ("ssh", False)],
)
def test_only_a_shell_with_no_script_counts_as_one(command, expected):
    assert is_shell(command.split()) is expected
