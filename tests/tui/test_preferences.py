"""Layouts, themes, keys and the mouse."""

import pytest
from textual import events
from textual.color import Color

from cockpit.lab import places
from cockpit.tui.actions import ACTIONS
from cockpit.tui.looks.preferences import Preferences
from cockpit.tui.page import PANELS, Ref
from tests.support import until
from tests.tui.driving import investigate, running


def configure(relative, text, encoding="utf-8"):
    path = places.user_config() / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def preferences(root):
    return Preferences(root, {action.id: action.keys for action in ACTIONS.values()})


def widths(ui):
    return [cell.region.width for cell, _ in ui.main.workspace.shown]


def luminance(colour):
    parts = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized]
    return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05


def test_the_shipped_files_load_and_every_theme_is_legible(tmp_path):
    loaded = preferences(tmp_path)
    assert loaded.problems == []
    assert loaded.layouts.keys() == {"supervise", "review", "focus", "wall", "narrow"}
    assert loaded.themes.keys() == {"dark", "light", "high-contrast", "colour-blind"}
    for theme in loaded.themes.values():
        for name in ("text", "muted", "accent", "good", "warn", "bad", "info"):
            pair = luminance(getattr(theme.colours, name)), luminance(theme.colours.background)
            assert max(pair) / min(pair) >= 4.5, (theme.description, name)


def test_default_keys_are_distinct_and_pass_through_tmux_and_ssh():
    keys = [key for action in ACTIONS.values() for key in action.keys]
    assert len(keys) == len(set(keys))
    assert {key for key in keys if "+" in key[1:]} == {"ctrl+p", "ctrl+q", "shift+tab"}


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("themes/dark.toml", '[colours]\ntext = "#ffffff"\naccent = "blue"\n', "dark.toml, line 3: colours.accent"),
        ("themes/mine.toml", "dark = true\n[colours\n", "mine.toml, line 2"),
        (
            "layouts/review.toml",
            'split = "rows"\n[[parts]]\npanel = "lint"\n[[parts]]\npanel = "nope"\n',
            "review.toml, line 5",
        ),
        ("layouts/mine.toml", 'split = "rows"\n', "mine.toml, line 1"),
        ("layouts/later.toml", 'format = 2\npanel = "lint"\n', "later.toml has format version 2"),
        ("keys.toml", '[keys]\nzoom = "Z"\nfly = "F"\n', "keys.toml, line 3: keys.fly"),
        ("keys.toml", '[keys]\nzoom = "hyper+z"\n', "keys.toml, line 2: keys.zoom has the unknown key"),
        ("keys.toml", '[keys]\nzoom = "Z"\nhelp = "Z"\n', "keys.toml, line 3: keys.help has the key 'Z'"),
    ],
)
def test_a_broken_file_names_its_line_and_the_default_stands(tmp_path, name, text, expected):
    default = preferences(tmp_path)
    configure(name, text)
    loaded = preferences(tmp_path)
    (problem,) = loaded.problems
    assert expected in problem
    assert (loaded.themes, loaded.layouts, loaded.keys) == (default.themes, default.layouts, default.keys)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    configure("themes/Café.TOML", 'description = "Crème"\r\n[colours]\r\naccent = "#AA00FF"\r\n', encoding)
    theme = preferences(tmp_path).themes["café"]
    assert (theme.description, theme.colours.accent, theme.colours.text) == ("Crème", "#AA00FF", "#d9dee6")


async def test_edits_to_the_users_files_show_while_the_app_runs(cockpit, thread):
    async with running(cockpit.root) as ui:
        configure("themes/dark.toml", '[colours]\nbackground = "#102030"\n')
        configure("layouts/supervise.toml", 'panel = "mail"\n')
        configure("keys.toml", '[keys]\nreview = "b"\nbroadcast = ["ctrl+e"]\n')
        await ui.see("Mail 3", "ctrl+e broadcast")
        await until(lambda: ui.app.screen.get_style_at(50, 20).bgcolor.triplet == (16, 32, 48))
        await ui.press("b")
        await ui.see("Artifact draft")
        (cockpit.root / "cockpit.toml").write_text("[ui\n")
        await ui.see("✗")
        await ui.press("!")
        await ui.see("line 1")


async def test_resize_by_key_and_mouse_then_save(cockpit, thread):
    async with running(cockpit.root) as ui:
        await ui.press("r", ">")
        assert widths(ui) == [64, 56]
        await ui.pilot.mouse_down(offset=(63, 10))
        await ui.pilot.hover(offset=(40, 10))
        await ui.pilot.mouse_up(offset=(40, 10))
        assert widths(ui) == [40, 80]
        await ui.press("v")
        await ui.answer("timeline")
        await ui.choose("Save this layout")
        await ui.answer("Mine")
    (cockpit.root / "cockpit.toml").write_text('[ui]\nlayout = "mine"\n')
    async with running(cockpit.root) as ui:
        await ui.see("Timeline")
        assert widths(ui) == [40, 80]


async def test_the_mouse_focuses_opens_scrolls_and_presses_hints(cockpit, thread):
    investigate(cockpit)
    async with running(cockpit.root, (120, 30)) as ui:
        y, row = next((y, row) for y, row in enumerate(ui.rows) if "H3 Only the clock" in row)
        await ui.pilot.double_click(offset=(row.index("Only"), y))
        await ui.see("Artifact")
        assert ui.main.line.item == "H3"
        top = ui.main.page.position.top
        ui.app.post_message(events.MouseScrollUp(None, 90, 10, 0, 0, 0, False, False, False))
        await until(lambda: ui.main.page.position.top == top - 3)
        await ui.pilot.click(offset=(ui.rows[-1].index("help"), 29))
        await ui.see("This panel: artifact")


async def test_jump_mode_and_switching_layouts(cockpit, thread):
    async with running(cockpit.root) as ui:
        await ui.press("g", "d")
        assert ui.main.workspace.arrangement.focused.ref.kind == "lint"
        seen = set()
        for _ in range(5):
            await ui.press("l")
            seen.add(ui.main.workspace.arrangement.name)
        assert len(seen) == 5


async def test_every_empty_view_says_what_to_do(cockpit):
    cockpit.json("mail", "send", "--body", "Hello.")
    async with running(cockpit.root) as ui:
        for kind in PANELS.keys() - {"panes", "pane"}:
            ui.main.replace(Ref(kind))
            ui.main.redraw()
            await ui.settle()
            page = ui.main.page.page
            assert page.lines or ui.main.with_keys(page.empty) != page.empty or "`cockpit " in page.empty, kind


async def test_a_tiny_terminal_gets_a_message_and_recovers(cockpit, thread):
    async with running(cockpit.root, (20, 5)) as ui:
        await ui.see("20x5")
        await ui.pilot.resize_terminal(2, 1)
        await ui.press("r", "?", "escape", "b", "escape", "escape")
        await ui.pilot.resize_terminal(80, 24)
        await ui.see("Hypotheses", "Lint")


async def test_plain_ascii(cockpit, thread, monkeypatch):
    monkeypatch.setenv("COCKPIT_UI_ASCII", "1")
    investigate(cockpit)
    async with running(cockpit.root) as ui:
        for keys in (
            [],
            ["M"],
            ["m"],
            ["H"],
            ["F"],
            ["r"],
            ["?"],
            ["escape", "ctrl+p"],
            ["escape", "N"],
            ["escape", "b"],
        ):
            await ui.press(*keys)
            assert ui.text.isascii(), ui.text


async def test_a_broken_profile_is_named_on_the_first_form(tmp_path):
    configure("profiles/claude.toml", "[x\n")
    async with running(tmp_path / "new", (200, 24)) as ui:
        await ui.see("✗", "Expected", "What should the agents find out?")
