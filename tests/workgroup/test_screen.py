"""The workgroup in the TUI."""

from tests.tui.driving import running
from tests.workgroup.working import BLUE, GREEN, RED


async def test_the_view_follows_the_group_and_the_operator_settles_a_conflict(team, cockpit):
    async with running(cockpit.root) as ui:
        await ui.choose("Workgroup: who")
        await ui.see("Nothing has been posted", f"{GREEN}: worker")
        claim = team.post(BLUE, "HYPOTHESIS", "[bold]Cold\x1b[2J cache")
        team.post(RED, "HYPOTHESIS_REJECTED", "A warm build is slow too.", "--about", claim)
        conflict = team.post(GREEN, "CONFLICT_RECORDED", "The logs differ.", "--evidence-ref", "two.log")
        await ui.see("[bold]Cold\ufffd[2J cache", f"✓ holds   {BLUE}", f"✗ rejects {RED}", "open conflict")
        await ui.go_to("The logs differ")
        await ui.see("evidence two.log")
        await ui.choose("Resolve this entry")
        await ui.answer("One log was older.")
        await ui.see("WG-4 resolves WG-3")
        await ui.choose("Freeze, thaw")
        await ui.press("enter")
        await ui.see("Workgroup frozen")
        assert "open conflict" not in ui.text
    assert team("get-entry", conflict)["status"] == "resolved"
