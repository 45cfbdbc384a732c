"""A prompt that reaches Codex while it starts is waited for: no second Enter, and no second prompt."""

from tests.panes.test_classify import judge, sample


def test_a_prompt_that_waits_in_the_input_box():
    box = sample("codex/bigpaste-100x36.ansi").rstrip("\n").rpartition("\n")[0]
    assert judge("codex", f"{box}\n  Waiting for startup  · esc cancel").state == "working"


def test_a_prompt_that_waits_above_it():
    waiting = "• Queued follow-up inputs\n  ↳ Cockpit prompt p-1:\n    hello\n    shift+← edit last queued message\n"
    top, rule, rest = sample("codex/idle.txt").partition("─" * 10)
    assert judge("codex", f"{top}{waiting}\n{rule}{rest}").state == "working"
    assert judge("codex", f"{top}{waiting}\n• Mock reply.\n\n{rule}{rest}").state == "idle"
