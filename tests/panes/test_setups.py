"""Screens under a user's own settings, with tall drafts, and at start-up. The states are model-labelled."""

import pytest

from panes.classify import classify, obstacle
from panes.framing import holds_paste
from panes.screen import Frame, Pane, Screen
from panes.tracker import Tracker
from tests.panes.test_classify import profile, sample

LAST_LINE = "End of prompt."


def judge(name, capture=None, title="", cursor=None):
    return classify(profile(name.partition("-")[0]), Screen(capture or sample(f"setups/{name}"), title, cursor))


@pytest.mark.parametrize(
    ("name", "title", "state"),
    [
        ("claude-vim-idle.ansi", "✳ Lab topic", "idle"),
        ("claude-vim-working.ansi", "◑ Lab topic", "working"),
        ("claude-status-line.ansi", "", "idle"),
        ("codex-no-status-line.ansi", "", "idle"),
        ("codex-vim-working.ansi", "", "working"),
        ("gemini-vim-insert.ansi", "", "idle"),
        ("gemini-vim-normal.ansi", "", "idle"),
        ("gemini-ruled.ansi", "", "idle"),
    ],
)
def test_each_has_its_state_and_no_draft(name, title, state):
    verdict = judge(name, title=title)
    assert (verdict.state, verdict.draft) == (state, "")


@pytest.mark.parametrize("name", ["codex-first-box.ansi", "codex-first-box-resuming.ansi"])
def test_codex_is_starting_while_a_dialog_may_yet_cover_its_first_box(name):
    assert judge(name).state == "starting"


def test_a_start_that_never_ends_calls_for_the_operator():
    pane = Pane("%1", "$1", "Ann", "T", "L1", False, "", 100, 36, (2, 33), 1, "", "")
    tracker = Tracker(profile("codex"), launched_at=100)
    tracker.see(Frame.of(pane, sample("setups/codex-first-box.ansi")), 100)
    assert [tracker.update(now).state for now in (101, 125, 135)] == ["starting", "starting", "unknown"]


@pytest.mark.parametrize(
    ("name", "reset"), [("claude-limit.ansi", "12:28pm"), ("claude-limit-dialog.ansi", "Jan 5, 11:03am (UTC)")]
)
def test_a_subscriptions_limit_has_its_reset_time(name, reset):
    verdict = judge(name)
    assert (verdict.state, verdict.reset) == ("limited", reset)
    assert bool(obstacle(verdict, released=True)) == ("dialog" in name)


def test_a_menu_is_still_a_menu_above_claudes_own_last_line():
    menu = sample("setups/claude-status-line.ansi").replace("❯ 12% used", "❯ 1. Yes")
    assert judge("claude", menu).state == "blocked"


@pytest.mark.parametrize("name", ["codex-long-draft.txt", "codex-scrolled-shaded.ansi", "claude-scrolled.ansi"])
def test_a_draft_that_has_scrolled_is_read_to_its_end(name):
    verdict = judge(name)
    assert (verdict.state, verdict.draft.endswith(LAST_LINE)) == ("idle", True)


def test_a_scrolled_draft_is_known_as_our_paste_only_if_it_ends_as_that_does():
    shown = judge("codex-scrolled-shaded.ansi").draft
    assert holds_paste(shown, "a\n\n  b\n" * 30 + LAST_LINE)
    assert not holds_paste(f"{shown} and more", "a\n\n  b\n" * 30 + LAST_LINE)
    assert judge("claude-scrolled-midway.ansi").draft.split() == ["word"] * 27


def test_a_shaded_box_that_has_lost_its_footer_is_known_by_the_cursor():
    capture = "• Mock reply.\n\n› A draft:\n  one\n\n  End of prompt.\n\n" + " " * 70 + "⚠ 1 warning · f2 to view"
    assert judge("codex", capture, cursor=(5, 5)).draft == "A draft:\none\n\nEnd of prompt."
    assert judge("codex", capture, cursor=(0, 0)).state == "unknown"


def test_a_dialog_right_under_a_prompt_is_no_part_of_a_draft():
    dialog = '  Field 1/1\n  Allow the lab MCP server to run tool "a"?\n  › 1. Allow\n    2. Cancel\n  enter to submit'
    capture = f"\n\n› Cockpit prompt p-1:\n  {LAST_LINE}\n\n{dialog}"
    assert judge("codex", capture, cursor=(17, 9)).state == "approval"
