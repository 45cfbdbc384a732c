from tests.ledger.helping import cut_from, tamper
from tests.tui.driving import running


async def test_the_header_follows_the_ledger_and_a_view_explains_a_failure(lab, cockpit, thread):
    async with running(cockpit.root, (80, 24)) as ui:
        assert ui.rows[0].rstrip().endswith("ledger ✓")
        await ui.choose("Ledger check")
        await ui.see("Not checked: that no events were cut")
        await ui.press("s")
        await ui.see("Sealed")
        [epoch] = cockpit.json("list-epochs")

        with lab.ledger.store.transaction():
            lab.ledger.store.insert(lab.ledger.store.get(3)._replace(seq=epoch["size"] + 1, idem=None, kind="other"))
        await ui.see("ledger ✗", f"does not verify at event {epoch['size'] + 1}")

        cut_from(lab, epoch["size"] - 1)
        tamper(lab, "UPDATE bodies SET salt = zeroblob(16) WHERE seq = 2")
        await ui.choose("Ledger check")
        await ui.press("c")
        await ui.see("Event 2: its body is not the one that was signed", "Restore the lab")
