from cockpit.agents import supervision
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.threads import intake, staffing
from tests.support import until
from tests.tui.driving import running


async def test_a_failure_to_stop_the_agents_is_not_replaced_by_a_count(cockpit, thread, monkeypatch):
    def refuse(*_):
        raise Refused("BUSY", "The lab is busy.")

    monkeypatch.setattr(staffing, "stop", refuse)
    async with running(cockpit.root) as ui:
        said = []
        monkeypatch.setattr(ui.main, "say", lambda message, **_: said.append(message))
        await ui.choose("Stop this thread's agents")
        await ui.see("Stop the agents?")
        await ui.press("y")
        await until(lambda: said and not ui.main.busy and not ui.main.is_between_steps)
        assert said == ["The lab is busy."]


async def test_mail_that_a_stuck_supervisor_leaves_is_taken_in_by_the_cockpit(cockpit, thread):
    lab = Lab(cockpit.root)
    with supervision.supervisor_lock(lab):
        assert intake.supervisor_keeps_up(lab)
        async with running(cockpit.root) as ui:
            await ui.press("m")
            cockpit.drop("BlueLake", "a.md", "Left waiting")
            await ui.see("Left waiting")
    assert not intake.supervisor_keeps_up(lab)
