"""The small modal screens: choose from a list, write a text, read and answer by key."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.app import ComposeResult
from textual.color import Color
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Region
from textual.renderables.background_screen import BackgroundScreen
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input

from cockpit.tui.looks.themes import Paint
from cockpit.tui.page import Line, Page
from cockpit.tui.text import Spans, clean, plain, spans, wrapped
from cockpit.tui.widgets.editing import Editor
from cockpit.tui.widgets.panels import PagePanel, Position

R = TypeVar("R")
# A row of a list, and what choosing it gives.
Option = tuple[Spans, R]

_GUARD_SECONDS = 0.4
_SCROLL_KEYS = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}


@lru_cache(maxsize=1024)
def _dimmed(style: Style | None, tint: Color) -> Style | None:
    [segment] = BackgroundScreen.process_segments([Segment(" ", style)], tint)
    return segment.style


def text_width(screen_width: int) -> int:
    """Inside a dialog's box, as the stylesheet sizes it."""
    return max(2, min(screen_width - 4, 110) - 4)


class Dialog(ModalScreen[R | None]):
    """A titled box. Escape, or a click outside it, gives None. A click on a hint that starts with enter is that key."""

    def __init__(self, paint: Paint, title: str, hint: str) -> None:
        super().__init__()
        self._paint, self._title, self._hint = paint, title, hint

    @property
    def is_ready(self) -> bool:
        return bool(self.size.area) and (self.focused is not None or not self.focus_chain)

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title, box.border_subtitle = Content(clean(self._title)), Content(self._hint)
            yield from self.parts()

    def parts(self) -> ComposeResult:
        return ()

    def render_lines(self, crop: Region) -> list[Strip]:
        """The screen below, dimmed. Textual's own way renders all of it through Rich again at each change."""
        stack = self.app.screen_stack
        rows = stack[stack.index(self) - 1]._compositor.render_strips() if self in stack else []
        tint, blank = self.styles.background, Strip.blank(crop.right)
        # Just after the terminal has grown, the screen below still has its old size.
        shown = ((rows[y] if y < len(rows) else blank).crop_extend(*crop.column_span, None) for y in crop.line_range)
        return [
            Strip([Segment(text, _dimmed(style, tint)) for text, style, _ in row], row.cell_length) for row in shown
        ]

    def give(self, result: R | None) -> None:
        if self.is_active:
            self.dismiss(result)

    def key_escape(self, event: events.Key) -> None:
        event.stop()
        self.give(None)

    def on_click(self, event: events.Click) -> None:
        box = self.query_one("#box")
        if event.widget is self:
            self.give(None)
        elif event.widget is box and event.screen_y == box.region.bottom - 1 and self._hint.startswith("enter"):
            self.app.simulate_key("enter")


class Sheet(PagePanel):
    """A page inside a dialog, sized by Textual."""

    def __init__(self, paint: Paint, *, choosing: bool) -> None:
        super().__init__(paint)
        self._choosing, self._waiting = choosing, (Page(()), Position())

    def fill(self, lines: list[Line], empty: str = "") -> None:
        self._waiting = Page((), lines, empty), Position()
        self.on_resize()

    def rows_needed(self, width: int) -> int:
        return sum(
            1 if line.wrap is None else len(wrapped(line.text, width, line.wrap)) for line in self._waiting[0].lines
        )

    def on_resize(self) -> None:
        page, position = self._waiting
        self.show(page, position, (self.size.width, self.size.height), active=self._choosing, empty=page.empty)

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(3)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-3)


class Picker(Dialog[R], Generic[R]):
    """Choose one. Typing filters a list, or is handed to a function that searches."""

    _rows = 1000

    def __init__(
        self,
        paint: Paint,
        title: str,
        options: Sequence[Option[R]] | Callable[[str], Awaitable[Sequence[Option[R]]]],
        *,
        empty: str,
        wrap: int | None,
    ) -> None:
        super().__init__(paint, title, "↑↓ choose · enter · esc")
        self._source, self._empty, self._wrap = options, empty, wrap
        if not callable(options):
            self._rows = max(3, len(options) + 1)
        self._options: Sequence[Option[R]] = ()
        self._answered = ""
        self._sheet = Sheet(paint, choosing=True)

    def parts(self) -> ComposeResult:
        yield Input(placeholder="type to search" if callable(self._source) else "type to filter", compact=True)
        yield self._sheet

    def on_mount(self) -> None:
        self.query_one(Input).cursor_blink = False
        self._look_up("")

    def on_resize(self) -> None:
        self.query_one("#box").styles.height = min(self._rows + 3, self.app.size.height * 4 // 5)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._look_up(event.value)

    async def on_input_submitted(self, event: Input.Submitted) -> None:
        if callable(self._source) and event.value != self._answered:
            await self._search(self._source, event.value)
        self._choose()

    def on_key(self, event: events.Key) -> None:
        if event.key in _SCROLL_KEYS:
            event.stop()
            self._sheet.move(_SCROLL_KEYS[event.key])

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._sheet and (place := self._sheet.place_at(event.y)) is not None:
            self._sheet.go_to(place)
            self._choose()

    def _choose(self) -> None:
        if self._options:
            self.give(self._options[self._sheet.position.cursor or 0][1])

    def _look_up(self, typed: str) -> None:
        if callable(self._source):
            search: Callable[[], Any] = partial(self._search, self._source, typed)
            self.run_worker(search, exclusive=True)
            return
        wanted = typed.lower().split()
        found = [option for option in self._source if all(word in plain(option[0]).lower() for word in wanted)]
        self._offer(sorted(found, key=lambda option: not plain(option[0]).lower().startswith(typed.lower())))

    async def _search(self, source: Callable[[str], Awaitable[Sequence[Option[R]]]], typed: str) -> None:
        self._offer(await source(typed))
        self._answered = typed

    def _offer(self, options: Sequence[Option[R]]) -> None:
        self._options = options
        self._sheet.fill([Line(text, wrap=self._wrap) for text, _ in options], self._empty)


class Ask(Dialog[str]):
    """Write a text. `keep` is called with it as it changes, so that a draft outlives the dialog."""

    def __init__(self, paint: Paint, title: str, about: list[Line], text: str, keep: Callable[[str], None]) -> None:
        super().__init__(paint, title, "enter · ctrl+j new line · ctrl+g editor · esc")
        self._about, self._text, self._keep = about, text, keep

    def parts(self) -> ComposeResult:
        if self._about:
            sheet = Sheet(self._paint, choosing=False)
            sheet.fill(self._about)
            sheet.styles.height = min(9, sheet.rows_needed(text_width(self.app.size.width)) + 1)
            yield sheet
        yield Editor(self._text)

    def on_text_area_changed(self) -> None:
        self._keep(self.query_one(Editor).text)

    def on_editor_submitted(self, event: Editor.Submitted) -> None:
        self.give(event.text)


class Notice(Dialog[str]):
    """Read something, and answer with one of `choices`: a word for each key. Gives the key.

    A key that was pressed before it was shown is no answer. Nor, if it is guarded, is one in its first moment,
    which may have been meant for the one before.
    """

    def __init__(
        self, paint: Paint, title: str, lines: list[Line], choices: Mapping[str, str], hint: str, *, guarded: bool
    ) -> None:
        super().__init__(paint, title, hint)
        self._lines, self._choices = lines, choices
        self._deaf_until = time.monotonic() + _GUARD_SECONDS * guarded
        self._sheet, self._buttons = Sheet(paint, choosing=False), Sheet(paint, choosing=False)

    def parts(self) -> ComposeResult:
        self._sheet.fill(self._lines)
        yield self._sheet
        if self._choices:
            self._buttons.fill(
                [
                    Line(spans((f" {key} ", "bold reverse accent"), f" {label}"), wrap=4)
                    for key, label in self._choices.items()
                ]
            )
            self._buttons.add_class("choices")
            yield self._buttons

    def on_resize(self) -> None:
        width = text_width(self.app.size.width)
        heights = [sheet.rows_needed(width) for sheet in (self._sheet, self._buttons)]
        self._buttons.styles.height = heights[1]
        self.query_one("#box").styles.height = min(self.size.height - 2, sum(heights) + 2 + bool(self._choices))

    def on_key(self, event: events.Key) -> None:
        event.stop()
        if (event.character or "") in self._choices:
            self._answer(event.character or "", event.time)
        elif rows := (_SCROLL_KEYS | {"j": 1, "k": -1, "space": 10}).get(event.key):
            self._sheet.scroll_rows(rows)
        elif event.key in ("escape", "q") or event.character == "?":
            self.give(None)

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._buttons and (place := self._buttons.place_at(event.y)) is not None:
            self._answer(list(self._choices)[place], event.time)

    def _answer(self, key: str, pressed_at: float) -> None:
        if pressed_at >= self._deaf_until:
            self.give(key)
