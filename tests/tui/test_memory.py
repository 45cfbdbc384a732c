"""The memory's views, and the warning about a hypothesis that was already killed."""

from tests.memory.keeping import COLD_AGAIN, keep, kill_the_cache, next_thread, propose, statuses
from tests.tui.driving import running


async def test_a_kill_in_another_thread_is_noticed_and_a_memory_is_reviewed(cockpit, thread):
    kill_the_cache(cockpit)
    cockpit.json("undo")
    again = next_thread(cockpit)
    cockpit.say("BlueLake", propose(COLD_AGAIN))
    claim = keep(cockpit, "Only [bold]Linux[/bold] runners are slow.")
    async with running(cockpit.root, (200, 40), again) as ui:
        await ui.see("1 of 1 alive")
        assert "repeats" not in ui.text
        cockpit.json("session", "reopen", "--thread-id", thread)
        cockpit.json("redo", "--thread-id", thread)
        await ui.see(f"H1 repeats H1 of {thread}, killed by T1 (Warm it)")
        await ui.choose("Similar hypotheses")
        await ui.see("The compiler cache is cold")

        await ui.choose("Memory: what")
        await ui.see(f"{claim} unverified", "Only [bold]Linux[/bold] runners")
        await ui.press("Y")
        await ui.answer("promote")
        await ui.answer("Saw the logs.")
        await ui.see("1 verified", "operator: promote, Saw the logs.")

        await ui.choose("Keep a memory")
        for answer in ("task", "Read the log.", "BlueLake"):
            await ui.answer(answer)
        await ui.see("Open tasks 1", "pending · BlueLake  Read the log.")
        keep(cockpit, "Half way.", "--type", "checkpoint")
        await ui.choose("Verify an agent")
        await ui.answer("BlueLake")
        await ui.see("BlueLake's chain holds")
    assert statuses(cockpit)[claim] == "active"
