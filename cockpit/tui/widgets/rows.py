"""The widget that everything on the main screen is drawn with."""

from typing import NamedTuple

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from cockpit.tui.looks.themes import Edge, Paint
from cockpit.tui.text import Spans, clipped, spans, width_of

# A row's text, and the colour behind it.
Drawn = tuple[Spans, str]
_SINGLE, _DOUBLE = tuple("╭╮╰╯─│"), tuple("╔╗╚╝═║")


class Frame(NamedTuple):
    title: Spans
    subtitle: Spans
    look: str
    padding: int = 0
    double: bool = False


class Rows(Widget):
    """Shows rows of spans, and repaints only those that change.

    It draws its own frame. With Textual's border, a new title or focus would render every row again.
    """

    ALLOW_SELECT = False

    def __init__(self, paint: Paint, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._paint, self._ground = paint, "background"
        self._drawn: list[Drawn] = []
        self._frame: Frame | None = None

    def draw(self, rows: list[Drawn], ground: str = "background") -> None:
        old, self._drawn = self._drawn, rows
        if ground != self._ground:
            self._ground = ground
            self.refresh()
        elif changed := [y for y in range(max(len(old), len(rows))) if old[y : y + 1] != rows[y : y + 1]]:
            top = changed[0] + (self._frame is not None)
            self.refresh(Region(0, top, self.outer_size.width, changed[-1] - changed[0] + 1))

    def enclose(self, frame: Frame) -> None:
        old, self._frame = self._frame, frame
        width, height = self.outer_size
        if old is None or old[2:] != frame[2:]:
            self.refresh()
            return
        for y, changed in ((0, old.title != frame.title), (height - 1, old.subtitle != frame.subtitle)):
            if changed:
                self.refresh(Region(0, y, width, 1))

    def repaint(self, paint: Paint) -> None:
        self._paint = paint
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        width, height = self.outer_size
        rows, filters = (self._row(y, width, height) for y in crop.line_range), self.get_line_filters()
        strips = [self._paint.strip(line, width, ground, edge, *filters) for line, ground, edge in rows]
        return strips if crop.column_span == (0, width) else [strip.crop(*crop.column_span) for strip in strips]

    def _row(self, y: int, width: int, height: int) -> tuple[Spans, str, Edge | None]:
        frame = self._frame
        if frame is None:
            line, ground = self._drawn[y] if y < len(self._drawn) else ((), self._ground)
            return line, ground, None
        top_left, top_right, bottom_left, bottom_right, across, down = _DOUBLE if frame.double else _SINGLE
        if 0 < y < height - 1:
            line, ground = self._drawn[y - 1] if y <= len(self._drawn) else ((), self._ground)
            return line, ground, Edge(down, frame.look, frame.padding)
        label = clipped(frame.subtitle if y else frame.title, max(0, width - 6))
        label = (*spans(" "), *label, *spans(" ")) if label else ()
        rule = across * (width - 3 - width_of(label))
        left, right = (bottom_left + rule, across + bottom_right) if y else (top_left + across, rule + top_right)
        return (*spans((left, frame.look)), *label, *spans((right, frame.look))), "background", None
