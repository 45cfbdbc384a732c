"""The app: which screen is up, and what all screens share."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from textual import events
from textual.app import App
from textual.filter import LineFilter

from cockpit import collector
from cockpit.errors import CockpitError
from cockpit.tui import Guide, loading, opening
from cockpit.tui.looks.glyphs import AsciiOnly
from cockpit.tui.looks.themes import Paint
from cockpit.tui.main import MainScreen
from cockpit.tui.model import FAULTS
from cockpit.tui.runs import Runs
from cockpit.tui.text import clean
from cockpit.tui.type_ahead import TypeAhead
from panes.watch import wait_for

if TYPE_CHECKING:
    from cockpit.tui.actions.table import Action
    from cockpit.tui.looks.preferences import Preferences

_RELOAD_SECONDS = 1
_DRAW_SECONDS = 1
_START_SECONDS = 20


class CockpitApp(App[None], inherit_bindings=False):
    TITLE = "Brenner Cockpit"
    CSS_PATH = "cockpit.tcss"
    ENABLE_COMMAND_PALETTE = False
    preferences: Preferences
    look: opening.Look

    def __init__(self, root: Path, thread: str | None = None, *, guide: Guide | None = None) -> None:
        self._ascii = AsciiOnly(enabled=False)
        # With the terminal's own colours, NO_COLOR removes them; otherwise Textual would turn them grey.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.animation_level = "none"
        self.root, self._named, self._guide = root, thread, guide
        # Empty until everything is loaded. Keys wait for that.
        self.actions: Mapping[str, Action] = {}
        self._is_open = asyncio.Event()
        # Why it could not open, if that showed only after the first picture.
        self.failure: CockpitError | None = None
        # Where the lab is now, if the app ended because it was moved.
        self.moved_to: Path | None = None
        self.main: MainScreen | None = None
        self.runs: Runs = Runs(root, self._run_ended)
        # These hold across a switch of thread.
        self.chosen_layout: str = ""
        self.earlier_thread: str = ""
        # The latest line from the guide.
        self.guidance = ""
        self._chosen_theme, self._themes_made = "", 0
        self._glimpse = opening.glimpse(root, thread)
        if self._glimpse:
            self._use(self._glimpse.look)
        else:
            self._adopt(loading.load(root, thread))
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_in = self.theme
        self.type_ahead = TypeAhead(self, super().on_event, self._started, self.is_ready)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.type_ahead.waiting.put_nowait(event)
        else:
            await super().on_event(event)

    async def _started(self) -> None:
        """The panes are drawn before any key has a meaning, and on a slow machine well before."""
        await self._is_open.wait()
        if self.main and not self.main.model.has_read.is_set():
            await wait_for(self.main.model.has_read, _START_SECONDS)

    def is_ready(self) -> bool:
        """Whether the next key would land where the operator expects it to."""
        screen = self.screen
        return screen.is_mounted and getattr(screen, "is_ready", True)

    def on_mount(self) -> None:
        self.run_worker(self.type_ahead.run(), group="model")
        if guess := self._glimpse:
            self.main = MainScreen(self, guess.thread, overview=guess.several, frames=guess.frames)
            self.push_screen(self.main)
            self.run_worker(self._load_behind(self.main), group="model")
        else:
            self._open()

    async def _load_behind(self, main: MainScreen) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAW_SECONDS):
                await main.drawn()
        try:
            self._adopt(await asyncio.to_thread(loading.load, self.root, self._named))
        except CockpitError as error:
            self.failure = error
            self.exit()
        else:
            self._open()

    def _adopt(self, loaded: loading.Loaded) -> None:
        self.actions, self.preferences, self._thread, self._several = loaded
        self.restyle()

    def _open(self) -> None:
        guess = self._glimpse
        if self.main and guess and (self._thread, self._several) == (guess.thread, guess.several):
            self.main.start()
            self.main.redraw()
        elif self._thread:
            self.show_thread(self._thread, overview=self._several)
            self.earlier_thread = ""
        else:
            self.ask_for_thread()
        self._is_open.set()
        self.set_interval(_RELOAD_SECONDS, self.reload_preferences)
        self.set_interval(_RELOAD_SECONDS, self._leave_if_moved)
        if self._guide:
            threading.Thread(target=self._follow, args=[self._guide], daemon=True).start()

    def _leave_if_moved(self) -> None:
        if self.main and (root := self.main.model.folder.root()) and root != self.main.model.lab.root:
            self.moved_to = root
            self.exit()

    def show_thread(self, thread: str, agent: str = "", *, overview: bool = False) -> None:
        earlier, self.main = self.main, MainScreen(self, thread, agent, overview=overview)
        if earlier:
            self.earlier_thread = earlier.thread
            self.switch_screen(self.main)
        else:
            self.push_screen(self.main)

    def ask_for_thread(self) -> None:
        from cockpit.tui.start import StartForm

        def started(thread: str | None) -> None:
            if thread:
                self.show_thread(thread)
            elif self.main is None:
                self.exit()

        collector.resume()
        self.push_screen(StartForm(self.paint, self.root), started)

    def use_theme(self, name: str) -> None:
        self._chosen_theme = name
        self.restyle()

    def reload_preferences(self) -> None:
        if self.preferences.reload():
            self.restyle()
            if self.main:
                self.main.settings_changed()

    def alert(self, message: str) -> None:
        """Someone has just come to need the operator. The supervisor sends the desktop's notification."""
        settings = self.preferences.settings.notify
        if settings.bell:
            self.bell()
        if settings.terminal and self._driver:
            text = clean(message).replace("\n", " ")[:200]
            self._driver.write(f"\x1b]9;cockpit: {text}\x07")

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *([self._ascii] if self._ascii.enabled else [])]

    def refresh_css(self, animate: bool = True) -> None:
        """Textual asks for this as it starts, too, when it has only just parsed the styles in this very theme."""
        if self._styled_in != self.theme:
            self._styled_in = self.theme
            super().refresh_css(animate)

    def restyle(self) -> None:
        old, look = getattr(self, "look", None), self.preferences.look(self._chosen_theme)
        if look != old:
            self._use(look)
            if self.main and old:
                self.main.look_changed(layouts_too=(old.layouts, old.layout) != (look.layouts, look.layout))

    def _use(self, look: opening.Look) -> None:
        self.look, self.paint, self._ascii.enabled = look, Paint(look.theme, colourless=self.no_color), look.ascii
        # Under a new name each time, since Textual restyles only when the name changes.
        self._themes_made += 1
        self.register_theme(self.paint.for_textual(name := f"cockpit-{self._themes_made}"))
        self.ansi_theme_dark = self.ansi_theme_light = self.paint.for_ansi()
        self.theme = name

    def _run_ended(self, message: str, trouble: bool) -> None:
        def show() -> None:
            if self.main:
                self.main.say(message, trouble=trouble)
                self.main.redraw()

        self.call_later(show)

    def _follow(self, guide: Guide) -> None:
        def show(line: str) -> None:
            self.guidance = line
            if self.main:
                self.main.redraw()

        def say(line: str) -> None:
            with suppress(RuntimeError):
                self.call_from_thread(show, line)

        try:
            guide(say)
        except FAULTS as error:
            say(str(error))
