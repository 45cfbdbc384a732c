"""Moving about: focus, cursor, zoom, sizes, layouts and themes."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from cockpit.tui.actions.table import Group
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Moving about")
_GROW = {"wider": (">", 4, True), "narrower": ("<", -4, True), "taller": ("+ =", 2, False), "shorter": ("-", -2, False)}


@actions.add("back", "escape backspace", "Go back", lambda main: main.can_go_back, "back")
def back(main: MainScreen) -> None:
    main.back()


def _cycle(step: int, main: MainScreen) -> None:
    workspace = main.workspace
    if workspace.arrangement.zoomed:
        workspace.arrangement.focus = (workspace.arrangement.focus + step) % len(workspace.arrangement.slots)
    elif workspace.current:
        workspace.point_at(workspace.shown[(workspace.shown.index(workspace.current) + step) % len(workspace.shown)][0])


actions.add("next_panel", "tab right", "Focus the next panel")(partial(_cycle, 1))
actions.add("previous_panel", "shift+tab left", "Focus the previous panel")(partial(_cycle, -1))


@actions.add("jump", "g", "Jump to a panel by its letter")
def jump(main: MainScreen) -> None:
    main.workspace.pointing.jumping = True


@actions.add("zoom", "z", "Zoom the focused panel, or return it to its place")
def zoom(main: MainScreen) -> None:
    main.workspace.arrangement.zoomed ^= True


def _move(lines: int, main: MainScreen) -> None:
    if main.page:
        main.page.move(lines)
        main.follow_cursor()
    else:
        main.step_agent(lines)


def _turn(pages: int, main: MainScreen) -> None:
    if main.page:
        main.page.turn_page(pages)
        main.follow_cursor()
    elif pages < 0:
        main.run("scrollback")


def _end(place: int, main: MainScreen) -> None:
    if main.page:
        main.page.go_to(place)
        main.follow_cursor()


actions.add("down", "down j", "Move down")(partial(_move, 1))
actions.add("up", "up k", "Move up")(partial(_move, -1))
actions.add("page_down", "pagedown space", "Page down")(partial(_turn, 1))
actions.add("page_up", "pageup", "Page up")(partial(_turn, -1))
actions.add("top", "home", "Go to the top")(partial(_end, 0))
actions.add("bottom", "end G", "Go to the bottom")(partial(_end, 2**31))


def _grow(cells: int, upright: bool, main: MainScreen) -> None:
    main.workspace.arrangement.grow(main.workspace.area, cells, upright=upright)


for _name, (_keys, _cells, _upright) in _GROW.items():
    actions.add(_name, _keys, f"Make the focused panel {_name}")(partial(_grow, _cells, _upright))


@actions.add("next_layout", "l", "Switch to the next layout")
def next_layout(main: MainScreen) -> None:
    names, current = list(main.preferences.layouts), main.workspace.arrangement.name
    main.use_layout(names[(names.index(current) + 1) % len(names) if current in names else 0])
    main.say(f"Layout: {main.workspace.arrangement.name}")


async def _pick(main: MainScreen, title: str, known: Mapping[str, Any]) -> str | None:
    return await main.pick(
        title, [(spans(f"{name:<16}", (one.description, "muted")), name) for name, one in known.items()]
    )


@actions.add("layout", "L", "Choose a layout")
async def layout(main: MainScreen) -> None:
    if name := await _pick(main, "Layout", main.preferences.layouts):
        main.use_layout(name)


@actions.add("save_layout", "", "Save this layout as your own")
async def save_layout(main: MainScreen) -> None:
    if name := await main.ask("Save this layout as", "layout"):
        path = main.preferences.save_layout(name.strip(), main.workspace.arrangement.as_layout())
        main.cockpit.restyle()
        main.use_layout(path.stem)
        main.say(f"Saved {path}. Set ui.layout to start with it.")


@actions.add("theme", "T", "Choose a theme")
async def theme(main: MainScreen) -> None:
    if name := await _pick(main, "Theme", main.preferences.themes):
        main.cockpit.use_theme(name)
        main.say(f'To keep it, set theme = "{name}" under [ui] in cockpit.toml.')


@actions.add("palette", "ctrl+p :", "Open the command palette")
async def palette(main: MainScreen) -> None:
    offered = [action for action in main.actions.values() if action.id != "palette" and action.applies(main)]
    options = [(spans(action.title, (f"  {main.key_for(action.id)}", "accent")), action.id) for action in offered]
    if chosen := await main.pick("Commands", options):
        main.run(chosen)


@actions.add("help", "? f1", "Help for the focused panel, and every key")
async def show_help(main: MainScreen) -> None:
    from cockpit.tui.widgets.help import help_lines

    if await main.tell("Help", help_lines(main), {"h": "The handbook and glossary"}, "↑↓ scroll · esc"):
        main.run("handbook")


@actions.add("quit", "q ctrl+q", "Quit. The agents keep running")
async def leave(main: MainScreen) -> None:
    running = ", ".join(main.cockpit.runs.running)
    if running and not await main.confirm(
        "Quit?", f"{running} is still running. It is stopped, and counts as blocked."
    ):
        return
    main.app.exit()
