"""The Textual app."""

import signal
from collections.abc import Callable
from pathlib import Path

from cockpit import collector

# Runs on a thread of its own beside the app, and is given a function that shows the operator a line.
Guide = Callable[[Callable[[str], None]], None]


def run(root: Path, thread: str | None, *, guide: Guide | None = None) -> int:
    collector.pause()
    from cockpit.tui.app import CockpitApp

    app = CockpitApp(root, thread, guide=guide)

    def end(number: int, _: object) -> None:
        # A test's command has a session of its own, so it would outlive a hang-up.
        app.runs.stop_all(wait=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, end)
    try:
        app.run()
    finally:
        app.runs.stop_all(wait=True)
    if app.moved_to and app.main:
        return run(app.moved_to, app.main.thread)
    if app.failure:
        raise app.failure
    return app.return_code or 0
