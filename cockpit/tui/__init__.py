"""The Textual app."""

from collections.abc import Callable
from pathlib import Path

# Runs on a thread of its own beside the app, and is given a function that shows the operator a line.
Guide = Callable[[Callable[[str], None]], None]


def run(root: Path, thread: str | None, *, guide: Guide | None = None) -> int:
    from cockpit.tui.app import CockpitApp

    app = CockpitApp(root, thread, guide=guide)
    app.run()
    return app.return_code or 0
