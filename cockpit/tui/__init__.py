"""The Textual app."""

import gc
from collections.abc import Callable
from pathlib import Path

# Runs on a thread of its own beside the app, and is given a function that shows the operator a line.
Guide = Callable[[Callable[[str], None]], None]


def run(root: Path, thread: str | None, *, guide: Guide | None = None) -> int:
    # Start-up makes many objects and no garbage, so collecting would only delay the first frame.
    gc.disable()
    from cockpit.tui.app import CockpitApp

    app = CockpitApp(root, thread, guide=guide)
    gc.freeze()
    gc.enable()
    app.run()
    return app.return_code or 0
