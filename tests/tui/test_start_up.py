import subprocess
import sys

from cockpit.lab import places
from cockpit.tui import opening
from cockpit.tui.app import CockpitApp
from cockpit.tui.looks.preferences import Preferences
from tests.support import until
from tests.tui.driving import add_pane, running

_LIST = "import sys, cockpit.cli.dispatch, cockpit.cli.setup, cockpit.tui.app; print(*sys.modules)"


def test_the_first_frame_needs_no_ledger_and_no_feature():
    loaded = subprocess.run([sys.executable, "-c", _LIST], capture_output=True, text=True, check=True).stdout.split()
    heavy = ("pydantic", "cryptography", "watchdog", "cockpit.ledger", "cockpit.threads", "cockpit.tui.actions")
    assert "cockpit.tui.main" in loaded
    # The stand-in from cockpit/lab/pydantic_plugins.py, and no part of pydantic.
    loaded.remove("pydantic.plugin._loader")
    assert [name for name in loaded if name.startswith(heavy)] == []


async def test_a_first_picture_of_the_wrong_thread_is_corrected(cockpit, thread):
    add_pane(cockpit, "Echo", "ready\\n")
    cockpit.json("session", "start", "--thread-id", "Later", "--question", "And?", "--agent", "Ann=external:critic")
    async with running(cockpit.root) as ui:
        await ui.see("Threads")
        assert (ui.app._glimpse.thread, ui.main.thread, ui.app.earlier_thread) == (thread, "Later", "")


async def test_a_fault_that_shows_only_after_the_first_picture_is_kept_for_the_command_to_print(lab, cockpit, thread):
    add_pane(cockpit, "Echo", "ready\\n")
    (lab.folder / "ledger.db").rename(lab.folder / "elsewhere")
    app = CockpitApp(lab.root)
    async with app.run_test():
        assert (await until(lambda: app.failure)).code == "LEDGER_MISSING"


def test_a_first_picture_uses_ones_own_theme_only_as_it_was_checked(lab, cockpit, thread, monkeypatch):
    add_pane(cockpit, "Echo", "ready\\n")
    monkeypatch.setattr("panes.watch._GLANCE_SECONDS", 30)
    monkeypatch.setenv("COCKPIT_UI_THEME", "mine")
    (theme := places.user_config() / "themes" / "Mine.toml").parent.mkdir(parents=True)
    theme.write_text('[colours]\naccent = "#123456"\n', encoding="utf-16")
    assert opening.glimpse(lab.root, None) is None
    look = Preferences(lab.root, {}).look("")
    assert (opening.glimpse(lab.root, None).look, look.theme.colours.accent) == (look, "#123456")
    theme.write_text('[colours]\naccent = "no colour"\n')
    assert opening.glimpse(lab.root, None) is None


async def test_a_first_picture_of_several_threads_is_the_overview(cockpit, thread, monkeypatch):
    monkeypatch.setattr("panes.watch._GLANCE_SECONDS", 30)
    add_pane(cockpit, "Echo", "ready\\n")
    cockpit.json("session", "start", "--thread-id", "Later", "--question", "And?", "--agent", "Ann=external:critic")
    cockpit.json("agent", "add", "--thread-id", "Later", "--name", "Cat", "--", "cat")
    async with running(cockpit.root) as ui:
        await ui.see("Threads")
        assert ui.app._glimpse[:2] == ("Later", True)
