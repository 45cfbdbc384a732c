"""The coach, the guided loop, the cards and debates, by keyboard."""

import pytest
from textual.geometry import Region

from tests.support import until
from tests.threads.acting import everyone, inbox, items, rivals_and_a_test
from tests.tui.driving import running


@pytest.fixture
def slate(cockpit, thread):
    rivals_and_a_test(cockpit)


async def test_the_hint_yields_to_a_notice_and_is_turned_off_in_two_keys(cockpit, slate, monkeypatch):
    monkeypatch.delenv("COCKPIT_COACH_LEVEL")
    cockpit.json("assumption", "create", "--statement", "It adds up.", "--calculation", "2 * 3 = 60")
    async with running(cockpit.root, (80, 24)) as ui:
        await ui.see("Coach: A1's arithmetic does not work out.")
        row = next(place for place, text in enumerate(ui.rows) if "Coach:" in text)
        everyone(cockpit)
        await until(lambda: "Everyone has answered" in ui.rows[row])
        assert "Coach" not in ui.text
        await ui.pilot.resize_terminal(200, 24)
        await until(lambda: "Everyone has answered" in ui.rows[row] and "Coach: A1" in ui.rows[row])
        await ui.choose("coach")
        await ui.see("it comes to 6,")
        # A dialog is drawn before the screen below it has grown.
        assert [row.cell_length for row in ui.app.screen.render_lines(Region(0, 0, 250, 30))] == [250] * 30
        await ui.press("o")
        await until(lambda: "Coach:" not in ui.text)


async def test_the_loop_is_left_and_resumed_and_a_card_is_sent(cockpit, slate):
    async with running(cockpit.root, (80, 24)) as ui:
        await ui.choose("guided loop")
        await ui.press("enter", "a", "enter")
        await ui.answer("So.")
        await ui.see("H1 (cache) changed: mechanism", "too short to test")
        await ui.press("a")
        await ui.answer("The rule")
        await ui.see("What machinery")
        await ui.press("escape")
        await ui.choose("guided loop")
        await ui.see("resume at Level-Split")
        await ui.press("enter", "a")
        await ui.answer("Server")
        await ui.press("enter")
        await ui.see("▸ Exclude")
        assert (items(cockpit)["H1"]["program_level"], items(cockpit)["H1"]["interpreter_level"]) == (
            "The rule",
            "Server",
        )
        await ui.press("escape")
        await ui.choose("apply an op")
        await ui.answer("H2")
        await ui.answer("amplify")
        await ui.press("s")
        await ui.see("Amplify is on its way to RedForest")
        assert "### H2" in inbox(cockpit, "RedForest")[-1]


async def test_a_debate_is_started_followed_and_chaired(cockpit, slate):
    async with running(cockpit.root) as ui:
        await ui.choose("start a debate")
        await ui.press("enter", "enter", "y")
        await ui.see("BlueLake has the floor")
        await ui.press("J", "a")
        await ui.answer("Green")
        await ui.answer("Why?")
        cockpit.say("BlueLake", "POINT: [bold]No hits.", "Mine")
        cockpit.say("GreenValley", "OBJECTION: One log.", "Mine")
        await ui.see(
            "point: [bold]No hits.", "You asked: Why?", "objection C1: One log.", "1 objection · 0 concessions"
        )
        await ui.press("J", "x", "enter")
        await ui.see("stopped: the operator ended it", "Dissent   C1 One log.")
