"""The instruments on the screen."""

import asyncio

from cockpit.lab.lab import Lab
from cockpit.tui.snapshot import Reader
from cockpit.tui.text import plain
from tests.protocol.building import hypothesis
from tests.research.acting import inbox
from tests.support import fence
from tests.tui.driving import running

SMALL = (80, 24)


def three_rivals(cockpit):
    score = {"likelihood_ratio": 3, "cost": 3, "speed": 3}
    cockpit.say("BlueLake", hypothesis("cache") + hypothesis("disk") + hypothesis("[red]clock"))
    for name, outcomes in (("Warm", {"H1": "a", "H2": "b", "H3": "b"}), ("Timer", {"H1": "b", "H2": "b", "H3": "a"})):
        cockpit.say("RedForest", fence("ADD", "tests", name=name, procedure=name, score=score, **outcomes))


def test_the_first_reading_leaves_the_ranking_to_the_second(cockpit, thread):
    three_rivals(cockpit)
    reader = Reader(Lab(cockpit.root))
    assert (plain(reader.read(thread, ()).next_test), reader.unfinished) == ("Next best test", True)
    assert plain(reader.read(thread, ()).next_test).startswith("Next best test T1 Warm") and not reader.unfinished


def test_the_next_best_test_follows_a_prior_and_a_result(cockpit, thread):
    async def use():
        async with running(cockpit.root, SMALL) as ui:
            assert "Next best test" not in ui.text
            three_rivals(cockpit)
            await ui.see("Next best test T1 Warm")
            await ui.choose("Set a hypothesis's prior")
            await ui.answer("clock")
            await ui.answer("50%")
            await ui.see("Next best test T2 Timer", "H3 [red]clock", "50% set")
            await ui.press("escape")
            await ui.choose("What if: suppose")
            await ui.answer("clock")
            await ui.press("c")
            await ui.see("50 → 35 if T1 challenges")
            await ui.press("escape")
            cockpit.json("test", "execute", "T2", "--result", "It was b.", "--potency-pass")
            await ui.choose("Bind a test's result")
            await ui.press("enter", "m", "s", "v")
            await ui.see("H1 leads", "-1 ✗", "Next best test T1 Warm")

    asyncio.run(use())


def test_the_views_feedback_and_a_program(cockpit, thread):
    async def use():
        async with running(cockpit.root, SMALL) as ui:
            for title, text in {
                "Score:": "Score 12/120, grade F",
                "Confidence:": "if it supports",
                "Calibration:": "Too little data",
                "Leaderboard:": "Test designer",
                "Programs:": "None yet",
            }.items():
                await ui.choose(title)
                await ui.see(text)
            await ui.choose("Send the agents feedback")
            await ui.press("s")
            await ui.choose("Start a research program")
            await ui.answer("Fast builds")
            await ui.see("RP-FAST-BUILDS-001", "Hypothesis funnel")
            await ui.choose("Change a program")
            await ui.press("enter")
            await ui.answer("Pause")
            await ui.answer("No runners.")
            await ui.choose("Programs:")
            await ui.press("enter")
            await ui.see("Paused: No runners.", "12 F")

    three_rivals(cockpit)
    asyncio.run(use())
    assert "potency_check" in inbox(cockpit, "RedForest")[-1]
    assert cockpit.json("program", "list")[0]["sessions"] == [thread]
