"""Prompts that must wait, turns that are cut short, and text that must stay text."""

import base64
import re

import pytest

from tests.real_agents.mock import Think, UsageLimit

ONE_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def test_prompts_sent_while_busy_wait_and_keep_their_order(agent):
    thought = Think("First answer.", opening="Let me see.\n\n")
    agent.script(thought, "Second answer.", "Third answer.")
    agent.receipt(agent.send("First question."), "delivered")
    agent.until(lambda: agent.heard("First question."))
    waiting = [agent.send("Second question."), agent.send("Third question.")]
    agent.until(lambda: [one["reason"] for one in agent.prompts()[1:]] == ["is busy"] * len(waiting))
    assert "Second question" not in agent.screen()

    thought.finish()
    agent.until(lambda: len(agent.replies()) == 3)
    assert agent.replies() == ["Let me see.\n\nFirst answer.", "Second answer.", "Third answer."]
    assert "Third" not in agent.heard("Second question.")[0].text


@pytest.mark.parametrize("opening", ["", "Let me see.\n\nThis may take a while.\n\n"], ids=["early", "midway"])
def test_an_interrupt_frees_the_agent(agent, cockpit, opening):
    agent.script(Think("Too late.", opening=opening))
    agent.receipt(agent.send("Think hard."), "delivered")
    agent.until(lambda: agent.heard("Think hard.") and opening[:10] in agent.screen())
    agent.reaches("working")
    assert cockpit.json("agent", "interrupt", agent.name)["interrupted"]
    agent.reaches("idle")

    # Claude puts a prompt that it had not begun to answer back in its input box.
    assert agent.explain()["draft"] == ""
    assert agent.ask("Something else.") == "Mock reply."
    assert agent.heard("Something else.")[0].text.count("Think hard.") <= (agent.cli != "claude")


def test_a_draft_holds_a_prompt_until_it_is_cleared(agent, cockpit):
    agent.press("-l", "half a thought")
    agent.until(lambda: agent.explain()["draft"] == "half a thought")
    held = agent.send("A whole thought.")
    assert "half-typed" in agent.receipt(held, "held")["reason"]

    assert cockpit.json("agent", "clear", agent.name)["cleared"] == "half a thought"
    assert agent.until(agent.replies) == ["Mock reply."]
    assert not agent.heard("half a thought")


def test_text_from_a_file_is_never_the_clis_own_syntax(agent, lab, tmp_path):
    (lab.root / "notes.txt").write_text("The vault code is 4711.")
    texts = [
        "!touch ran.txt",
        "/clear",
        '@notes.txt\nRead @notes.txt, (@notes.txt), @"notes.txt", \\@notes.txt, \\\\@notes.txt and 。@notes.txt @not',
        "Write to a@b.example, and end in a backslash \\",
    ]
    for text in texts:
        (tmp_path / "prompt.txt").write_text(text)
        assert agent.ask("--file", tmp_path / "prompt.txt") == "Mock reply."
        assert text.replace("\\", "") in agent.model.requests[agent.cli][-1].text.replace("\\", "")
    everything = agent.model.requests[agent.cli][-1].everything
    assert "!touch ran.txt" in everything
    assert "vault code" not in everything
    assert bool(agent.heard("Read \\@notes.txt")) == (agent.cli != "codex")
    assert agent.heard("a\\@b.example" if agent.cli == "gemini" else "a@b.example")
    assert not (lab.root / "ran.txt").exists()

    # The operator's own @path does attach, so the checks above could have failed.
    agent.ask("Read @notes.txt now.")
    assert ("vault code" in agent.model.requests[agent.cli][-1].everything) == (agent.cli != "codex")


def test_a_pictures_path_on_a_line_of_its_own_attaches_nothing(agent, lab, tmp_path):
    (lab.root / "plot.png").write_bytes(base64.b64decode(ONE_PIXEL))
    (tmp_path / "prompt.txt").write_text(
        f"See:\n{lab.root}/plot.png\n'{lab.root}/plot.png' \nand {lab.root}/plot.png\nThanks."
    )
    agent.ask("--file", tmp_path / "prompt.txt")
    [request] = agent.heard("Thanks.")
    assert ONE_PIXEL[:12] not in request.everything
    assert request.text.count(f"{lab.root}/plot.png") == 3


def test_a_usage_limit_holds_a_prompt_until_it_is_released(agent, cockpit):
    agent.script(UsageLimit())
    agent.send("One too many.")
    status = agent.reaches("limited")
    assert bool(status["reset"]) == (agent.cli == "codex")
    held = agent.send("Try again.")
    agent.receipt(held, "held")

    if agent.cli == "gemini":
        # Its limit is a dialog, which only the operator may answer.
        assert cockpit.json("queue", "release", held, status=1)
        agent.press("2")
        agent.until(lambda: "rate-limited" in agent.receipt(held, "held")["reason"])
    assert not agent.heard("Try again.")
    cockpit.json("queue", "release", held)
    assert agent.until(agent.replies) == ["Mock reply."]
    agent.reaches("idle")


@pytest.mark.parametrize("profile", ["claude"])
@pytest.mark.parametrize("hours", [2, 72], ids=["under its input box", "as a dialog"])
def test_a_subscriptions_limit_is_a_limit_with_its_reset_time(newcomer, monkeypatch, hours):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "made-up-token")
    agent = newcomer.add()
    agent.script(UsageLimit(hours * 3600))
    agent.send("One too many.")
    agent.until(lambda: agent.explain()["rule"] in ("subscription-limit", "limit-dialog"))
    assert re.search(r"\d[ap]m", agent.reaches("limited")["reset"])


def test_a_prompt_right_behind_a_clear_is_not_wiped(agent):
    agent.ask("Hello.")
    agent.send("--raw", "/clear")
    agent.receipt(agent.send("Still there?"), "delivered")
    assert len(agent.until(lambda: agent.heard("Still there?"))) == 1
