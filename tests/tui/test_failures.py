from cockpit.errors import Refused
from cockpit.threads import staffing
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
