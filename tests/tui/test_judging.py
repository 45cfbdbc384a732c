"""The instruments on the screen."""

from cockpit.lab.lab import Lab
from cockpit.tui.page import Ref
from cockpit.tui.reader import Reader
from cockpit.tui.text import plain
from tests.protocol.building import hypothesis
from tests.support import fence
from tests.threads.acting import inbox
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


def test_each_view_has_its_figures(cockpit, thread):
    three_rivals(cockpit)
    wanted = {
        "score": "Test Discriminability        12/20",
        "confidence": "43 if it supports  23 if not",
        "calibration": "Too little data",
        "leaderboard": "Test designer",
    }
    for ref, page in Reader(Lab(cockpit.root)).read(thread, list(map(Ref, wanted))).pages.items():
        assert any(wanted[ref.kind] in plain(line.text) for line in page.lines), ref


async def test_the_next_best_test_follows_a_prior_and_a_result(cockpit, thread):
    async with running(cockpit.root, SMALL) as ui:
        assert "Next best test" not in ui.text
        three_rivals(cockpit)
        await ui.see("Next best test T1 Warm")
        await ui.choose("Set a hyp")
        await ui.answer("H3")
        await ui.answer("50%")
        await ui.see("Next best test T2 Timer", "H3 [red]clock", "50% set")
        await ui.choose("What if")
        await ui.answer("H3")
        await ui.press("c")
        await ui.see("50 → 35 if T1 challenges")
        await ui.press("escape")
        cockpit.json("test", "execute", "T2", "--result", "It was b.", "--potency-pass")
        await ui.choose("Bind a")
        await ui.press("enter", "m", "s", "v")
        await ui.see("H1 leads", "-1 ✗", "Next best test T1 Warm")


async def test_feedback_and_a_program(cockpit, thread):
    three_rivals(cockpit)
    async with running(cockpit.root, SMALL) as ui:
        await ui.choose("feedback")
        await ui.press("s")
        await ui.choose("Start a res")
        await ui.answer("Speed")
        await ui.see("RP-SPEED-001", "Hypothesis funnel")
        await ui.choose("Change a pro")
        await ui.press("enter", "down", "enter")
        await ui.answer("Busy")
        await ui.choose("Programs:")
        await ui.press("enter")
        await ui.see("Paused: Busy", "12 F")
    assert "potency_check" in inbox(cockpit, "RedForest")[-1]
