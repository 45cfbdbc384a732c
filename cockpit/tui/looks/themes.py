"""Themes: a few named colours, from which every style on screen is made."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.color import Color as TextualColor
from textual.filter import LineFilter
from textual.strip import Strip
from textual.theme import Theme as TextualTheme

from cockpit.tui.text import Spans
from panes.ansi import Colour, Pen

# The sixteen colours that a pane's program may name.
_ANSI = (
    "1d1f24 e0605c 62bf6e dbb657 5c9cf0 c07be0 4fb9c2 cfd3da 6b7280 ff837f 86e093 f5d67b 85b8ff dba0f7 79dbe3 ffffff"
)


class Colours(NamedTuple):
    background: str
    surface: str
    selection: str
    border: str
    text: str
    muted: str
    accent: str
    good: str
    warn: str
    bad: str
    info: str
    pane_background: str
    pane_text: str


class Theme(NamedTuple):
    description: str
    dark: bool
    colours: Colours

    @classmethod
    def of(cls, table: Mapping[str, Any]) -> "Theme":
        return cls(table["description"], table["dark"], Colours(**table["colours"]))


class Edge(NamedTuple):
    """A frame's side, at both ends of a row."""

    mark: str
    look: str
    padding: int


class _Row(Strip):
    __slots__ = ()

    def divide(self, cuts: Iterable[int]) -> Sequence[Strip]:
        """Asked for its whole, a strip would cache itself, and then outlive its use until a full collection."""
        inside = [cut for cut in cuts if cut <= self.cell_length]
        return [self] if inside == [self.cell_length] else super().divide(inside)


class Paint:
    """Turns spans into strips, in one theme."""

    def __init__(self, theme: Theme, *, colourless: bool = False) -> None:
        self.colours, self._dark, self._colourless = theme.colours, theme.dark, colourless
        self._style = lru_cache(maxsize=2048)(self._make_style)
        # Two or three screenfuls: each strip carries caches of its own, of some kilobytes.
        self.strip = lru_cache(maxsize=384)(self._make_strip)

    def for_textual(self, name: str) -> TextualTheme:
        colours = self.colours
        return TextualTheme(
            name=name,
            dark=self._dark,
            primary=colours.accent,
            accent=colours.accent,
            foreground=colours.text,
            background=colours.background,
            surface=colours.surface,
            panel=colours.border,
            success=colours.good,
            warning=colours.warn,
            error=colours.bad,
            variables={"text-muted": colours.muted, "input-selection-background": colours.selection},
        )

    def for_ansi(self) -> TerminalTheme:
        palette = [_rgb(f"#{digits}") for digits in _ANSI.split()]
        return TerminalTheme(_rgb(self.colours.background), _rgb(self.colours.text), palette[:8], palette[8:])

    def _make_strip(self, line: Spans, width: int, ground: str, edge: Edge | None, *filters: LineFilter) -> Strip:
        side = [Segment(edge.mark, self._style(edge.look, "background"))] if edge else []
        gap = [Segment(" " * edge.padding, self._style("", ground))] if edge and edge.padding else []
        inside = max(0, width - 2 * (1 + edge.padding)) if edge else width
        text = Strip([Segment(text, self._style(look, ground)) for text, look in line])
        whole = Strip([*side, *gap, *text.adjust_cell_length(inside, self._style("", ground)), *gap, *side])
        segments = list(whole.crop(0, width))
        for line_filter in filters:
            segments = line_filter.apply(segments, TextualColor.parse(self.colours.background))
        return _Row(segments)

    def _make_style(self, look: str | Pen, ground: str) -> Style:
        colours = self.colours
        style = Style(
            color=colours.pane_text if ground == "pane_background" else colours.text, bgcolor=getattr(colours, ground)
        )
        if self._colourless and ground == "selection":
            style += Style(reverse=True)
        if isinstance(look, Pen):
            flags = Style.parse(" ".join(look.attributes)) if look.attributes else None
            return style + Style(color=_colour(look.colour), bgcolor=_colour(look.background)) + flags
        for name in look.split():
            if name == "match":
                style += Style(color=colours.warn, reverse=True, bold=True)
            else:
                style += Style(color=getattr(colours, name)) if name in Colours._fields else Style.parse(name)
        return style


def _colour(colour: Colour) -> Color | None:
    if colour is None:
        return None
    return Color.from_ansi(colour) if isinstance(colour, int) else Color.from_rgb(*colour)


def _rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue
