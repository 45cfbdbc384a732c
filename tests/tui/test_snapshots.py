"""A picture of each screen. After a change, look at the new ones: `make test ARGS="tests/tui --snapshot-update"`."""

import itertools
from pathlib import Path
from types import SimpleNamespace

import pytest

from cockpit.agents import queue
from cockpit.ledger import ledger
from cockpit.tui.app import CockpitApp
from cockpit.tui.pages import people
from tests.tui.driving import Driver, add_asker, add_pane, investigate, wait_idle

SMALL, LARGE = (80, 24), (200, 50)
# name -> (steps, a text that shows it is ready). A tuple is text to type.
SCREENS = {
    "artifact_and_history": (["r", "down", "enter"], "History of RT"),
    "diff": (["tab", "tab", "tab", "enter"], "Diff"),
    "contributions": (["ctrl+p", ("Compare two",), "enter", "enter", "enter"], "By RedForest"),
    "mail": (["m", "up"], "from GreenValley"),
    "source": (["r", "f", ("EV-001",), "enter", "enter"], "412 misses"),
    "timeline": (["H", "f", ("opened round 2",), "enter"], "Artifact at event"),
    "rounds": (["F", "end"], "r1 → r2"),
    "matrix": (["M"], "violated"),
    "comments": (["r", "f", ("cache key",), "enter", "c", ("Which key?",), "enter", "C"], "1 not sent"),
    "threads": (["t"], "Threads"),
    "broadcast": (["b", ("Attack H1 next.",), "tab"], "to BlueLake"),
    "search": (["/", ("cache",)], "Caches"),
    "palette": (["ctrl+p"], "Commands"),
    "help": (["r", "?"], "This panel"),
    "publish": (["P"], "Why publish"),
    "run_test": (["x", "enter"], "share the result"),
    "jump": (["g"], "go to that panel"),
}
LIVE_SCREENS = {
    "main": ([], "1 needs you"),
    "review": (["r"], "Artifact"),
    "approvals": (["a"], "Go to its pane"),
    "typing": (["i"], "TYPING"),
    "scrollback": (["s"], "not live"),
    "queue": (["Q"], "Prompt p-"),
    "focus": (["L", ("focus",), "enter"], "Agents"),
    "wall": (["L", ("wall",), "enter"], "Asker"),
}


@pytest.fixture(autouse=True)
def steady(isolation, monkeypatch):
    """The same times and ids on every run."""
    numbers = itertools.count(1)
    monkeypatch.setattr(ledger, "timestamp", lambda: f"2026-01-15T09:30:00.{next(numbers):03d}Z")
    monkeypatch.setattr(people, "time", SimpleNamespace(time=lambda: 0))
    ids = itertools.count(1)
    monkeypatch.setattr(queue, "secrets", SimpleNamespace(token_hex=lambda _: f"{next(ids):08x}"))


def taking(steps, *texts):
    async def run(pilot):
        ui = Driver(pilot)
        await ui.settle()
        await ui.see(*texts[1:])
        for step in steps:
            await (ui.type(*step) if isinstance(step, tuple) else ui.press(step))
        await ui.see(*texts[:1])
        await ui.settle()

    return run


@pytest.mark.parametrize("name", SCREENS)
def test_screen(snap_compare, cockpit, thread, tmp_path, name):
    investigate(cockpit)
    (tmp_path / "notes.md").write_text(
        "# Notes\n\n## Caches\n\nA cache whose key holds the date is cold each morning.\n"
    )
    cockpit.json("corpus", "add", tmp_path / "notes.md")
    assert snap_compare(CockpitApp(cockpit.root), terminal_size=SMALL, run_before=taking(*SCREENS[name]))


@pytest.mark.parametrize(
    ("name", "size"),
    [*((name, SMALL) for name in LIVE_SCREENS), ("main", LARGE), ("review", LARGE)],
    ids=lambda value: value if isinstance(value, str) else f"{value[0]}x{value[1]}",
)
def test_live_screen(snap_compare, cockpit, thread, tmp_path, name, size):
    investigate(cockpit)
    add_pane(cockpit, "Builder", "\\033[1;32m✓\\033[0m 412 targets built in \\033[33m18 min\\033[0m\\n")
    add_asker(cockpit, "Asker", tmp_path / "answer")
    wait_idle(cockpit, "Builder")
    cockpit.json("send", "--to", "Asker", "Carry on.", status=1)
    steps, ready = LIVE_SCREENS[name]
    assert snap_compare(
        CockpitApp(cockpit.root), terminal_size=size, run_before=taking(steps, ready, "412 targets", "○ idle", "held")
    )


@pytest.mark.parametrize("setting", ["THEME=light", "THEME=high-contrast", "THEME=colour-blind", "ASCII=true"])
def test_look(snap_compare, cockpit, thread, monkeypatch, setting):
    investigate(cockpit)
    monkeypatch.setenv(*f"COCKPIT_UI_{setting}".split("="))
    assert snap_compare(
        CockpitApp(cockpit.root), terminal_size=SMALL, run_before=taking(["tab"], "Cold cache", "Artifact")
    )


def test_first_run(snap_compare):
    assert snap_compare(CockpitApp(Path("my-project")), terminal_size=SMALL, run_before=taking([], "find out?"))
