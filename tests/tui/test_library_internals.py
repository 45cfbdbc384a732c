"""What the cockpit takes from its libraries' private parts. pyproject.toml's bounds move only while these pass."""

import sys

from pydantic import TypeAdapter

from cockpit.lab.pydantic_plugins import _LOADER
from tests.support import until
from tests.tui.driving import running


def test_pydantic_asks_the_module_that_is_stood_in_for(monkeypatch):
    asked = []
    monkeypatch.setattr(sys.modules[_LOADER], "get_plugins", lambda: asked.append(True) or ())
    assert TypeAdapter(list[int]).validate_python(["1"]) == [1]
    assert asked


async def test_textual_shows_the_screen_under_a_dialog_and_passes_a_notice_to_the_terminal(lab, thread, monkeypatch):
    monkeypatch.setenv("COCKPIT_NOTIFY_TERMINAL", "true")
    async with running(lab.root) as ui:
        await ui.see(thread)
        await ui.press("ctrl+p")
        await until(lambda: ui.app.screen is not ui.main)
        await ui.see(thread)
        written = []
        monkeypatch.setattr(ui.app._driver, "write", written.append)
        ui.app.alert("Ann needs\nyou")
        assert "\x1b]9;cockpit: Ann needs you\x07" in written
