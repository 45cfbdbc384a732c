"""The cockpit's start form is `ask`, in a real terminal."""

from tests.answers.group import CHECK, QUESTION, TOTAL, Group, hypothesis, true_fix
from tests.tui.driving import Terminal


def test_from_the_start_form_to_an_applied_fix(project):
    terminal = Terminal((80, 24))
    terminal.see("What should the agents find out?")
    terminal.press(QUESTION, "Tab", CHECK, "Enter")
    terminal.see("Finding the answer", "Reproduced", "Waiting for BlueLake and RedForest")
    group = Group(project, BlueLake=[hypothesis(patch=true_fix())], RedForest=[])
    with group.answering():
        terminal.see("Confirmed: The first price is skipped", "The cause", "Press Z to apply the fix")
    terminal.press("Z")
    terminal.see("This changes your project's own files.", "+    return sum(prices) * RATE")
    terminal.press("y")
    terminal.see("Applied the fix to shop.py")
    terminal.quit()
    assert (project / "shop.py").read_text() == TOTAL.replace("[1:]", "")
