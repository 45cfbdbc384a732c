import subprocess
import sys

_LIST = "import sys, cockpit.cli.dispatch, cockpit.cli.setup, cockpit.tui.app; print(*sys.modules)"


def test_the_first_frame_needs_no_feature_code():
    loaded = subprocess.run([sys.executable, "-c", _LIST], capture_output=True, text=True, check=True).stdout.split()
    heavy = ("cockpit.tui.actions", "cockpit.tui.pages", "cockpit.protocol.lint", "cockpit.mail", "cockpit.instruments")
    assert "cockpit.tui.main" in loaded
    assert [name for name in loaded if name.startswith((*heavy, "cockpit.threads.status", "tantivy", "watchdog"))] == []
