"""The two kinds of panel: a page of lines with a cursor, and an agent's live pane. Both draw a row at a time."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from cockpit.tui.looks.themes import Paint
from cockpit.tui.page import Line, Listing, Page
from cockpit.tui.text import Spans, clipped, highlighted, plain, spans, wrapped
from cockpit.tui.widgets.fit import visible_rows
from cockpit.tui.widgets.rows import Drawn, Rows
from panes.screen import Screen

_MARGIN = 2


@dataclass
class Position:
    """Where a reader is in a page. `cursor` is None until the page has been seen."""

    cursor: int | None = None
    top: int = 0
    # The other end of a selection.
    mark: int | None = None
    # An item or a section to go to as soon as the page is there.
    seek: str = ""
    finding: str = ""


class PagePanel(Rows):
    def __init__(self, paint: Paint, *, id: str | None = None) -> None:
        super().__init__(paint, id=id)
        self.page, self.position = Page(()), Position()
        self._empty, self._active = "", False
        self._width = self._height = 0
        self._rows: list[tuple[Spans, ...]] = []
        self._starts: Sequence[int] = [0]
        self._wrapped: dict[tuple[Spans, int, int], tuple[Spans, ...]] = {}

    @property
    def line(self) -> Line | None:
        return self.page.lines[self.position.cursor or 0] if self.page.lines else None

    @property
    def selection(self) -> list[Line]:
        ends = [end for end in (self.position.cursor, self.position.mark) if end is not None]
        return list(self.page.lines[min(ends) : max(ends) + 1]) if ends else []

    def show(self, page: Page, position: Position, size: tuple[int, int], *, active: bool, empty: str = "") -> None:
        """`size` is that of the text. The caller knows it before Textual has laid the widget out."""
        held = self.line if position is self.position and page is not self.page else None
        at_end = held is not None and page.start == -1 and position.cursor == len(self.page.lines) - 1
        if page is not self.page or size[0] != self._width:
            self._wrap(page, max(2, size[0]))
        resized = size != (self._width, self._height)
        self.page, self.position, (self._width, self._height), self._active, self._empty = (
            page,
            position,
            size,
            active,
            empty,
        )
        if not page.lines:
            self._redraw()
        elif position.seek or position.cursor is None or at_end:
            found, position.seek = self.find_item(position.seek) if position.seek else None, ""
            self.go_to(
                page.start % len(page.lines) if found is None else found, to_top=found is not None or page.start > 0
            )
        elif (
            held
            and held.item
            and (found := self.find_item(held.item, held.field)) is not None
            and not self._is_at(held)
        ):
            self.go_to(found)
        elif resized or position.cursor >= len(page.lines):
            self.go_to(position.cursor)
        else:
            self._redraw()

    def find_item(self, item: str, field: str = "") -> int | None:
        """The line of that field, else the item's first. `item` may also be a section's name."""
        places = [place for place, line in enumerate(self.page.lines) if item == (line.item or line.field)]
        return next(
            (place for place in places if self.page.lines[place].field == field != ""), places[0] if places else None
        )

    def go_to(self, place: int, *, to_top: bool = False) -> None:
        if not self.page.lines:
            return
        position = self.position
        position.cursor = max(0, min(place, len(self.page.lines) - 1))
        first, end = self._starts[position.cursor : position.cursor + 2]
        margin = min(_MARGIN, self._height // 4)
        position.top = first - margin if to_top else min(max(position.top, end + margin - self._height), first - margin)
        self._redraw()

    @property
    def cursor_row(self) -> int:
        return self._starts[self.position.cursor or 0] - self.position.top

    def align(self, place: int, row: int) -> None:
        """Put the cursor on a line, and that line on a row."""
        self.position.cursor, self.position.top = place, self._starts[place] - row
        self._redraw()

    def move(self, lines: int) -> None:
        """Within a line that is taller than the panel, scroll; and skip blank lines."""
        place = self.position.cursor or 0
        if not self.page.lines:
            return
        first, end = self._starts[place : place + 2]
        if end - first > self._height and (
            end > self.position.top + self._height if lines > 0 else first < self.position.top
        ):
            self.scroll_rows(lines)
            return
        place += lines
        while 0 < place < len(self.page.lines) - 1 and not self.page.lines[place].text:
            place += 1 if lines > 0 else -1
        self.go_to(place)

    def scroll_rows(self, rows: int) -> None:
        """The cursor is carried along, so that it stays in sight."""
        position, before = self.position, self.position.top
        position.top = max(0, min(position.top + rows, self._starts[-1] - self._height))
        if self.page.lines:
            first, last = self._line_at(position.top), self._line_at(position.top + self._height - 1)
            wanted = (position.cursor or 0) if position.top != before else last if rows > 0 else first
            position.cursor = max(first, min(wanted, last))
        self._redraw()

    def turn_page(self, pages: int) -> None:
        self.scroll_rows(pages * max(1, self._height - 2))

    def place_at(self, row: int) -> int | None:
        """The line on a row of the panel."""
        return self._line_at(self.position.top + row) if 0 <= row < self._starts[-1] - self.position.top else None

    def find_next(self, step: int, *, here_too: bool = False) -> bool:
        wanted, count, start = self.position.finding.lower(), len(self.page.lines), self.position.cursor or 0
        for distance in range(0 if here_too else 1, count + 1 if wanted and count else 0):
            if wanted in plain(self.page.lines[place := (start + step * distance) % count].text).lower():
                self.go_to(place)
                return True
        return False

    def _wrap(self, page: Page, width: int) -> None:
        """A new page is mostly the last one, so that one's wrapped lines are used again."""
        earlier, self._wrapped, self._rows = self._wrapped, {}, []
        if isinstance(page.lines, Listing):
            self._starts = range(len(page.lines) + 1)
            return
        for line in page.lines:
            rows: tuple[Spans, ...] = (line.text,)
            if line.wrap is not None:
                key = line.text, width, line.wrap
                rows = self._wrapped[key] = earlier.get(key) or wrapped(*key)
            self._rows.append(rows)
        self._starts = list(accumulate(map(len, self._rows), initial=0))

    def _is_at(self, held: Line) -> bool:
        place = self.position.cursor or 0
        return place < len(self.page.lines) and (self.page.lines[place].item, self.page.lines[place].field) == (
            held.item,
            held.field,
        )

    def _line_at(self, row: int) -> int:
        return min(bisect_right(self._starts, row), len(self.page.lines)) - 1

    def _redraw(self) -> None:
        position, ground = self.position, "pane_background" if self.page.on_pane_ground else "background"
        if not self.page.lines:
            self.draw([(row, ground) for row in wrapped(spans((self._empty, "muted")), max(2, self._width))], ground)
            return
        position.top = max(0, min(position.top, self._starts[-1] - self._height))
        ends = [end for end in (position.cursor, position.mark) if end is not None] if self._active else []
        rows: list[Drawn] = []
        for row in range(position.top, min(position.top + self._height, self._starts[-1])):
            place = self._line_at(row)
            line = self.page.lines[place]
            text = (
                clipped(line.text, self._width) if line.wrap is None else self._rows[place][row - self._starts[place]]
            )
            chosen = bool(ends) and min(ends) <= place <= max(ends)
            rows.append(
                (highlighted(text, position.finding) if position.finding else text, "selection" if chosen else ground)
            )
        self.draw(rows, ground)

    def where(self) -> Spans:
        """For the border: whether there is more above or below."""
        above, below = self.position.top > 0, self.position.top + self._height < self._starts[-1]
        return (
            spans((f"{'↑' * above}{'↓' * below} {(self.position.cursor or 0) + 1}/{len(self.page.lines)}", "muted"))
            if above or below
            else ()
        )


class LivePanel(Rows):
    def __init__(self, paint: Paint) -> None:
        super().__init__(paint)
        self._shown: object = None

    def show(self, screen: Screen | None, size: tuple[int, int], *, typing: bool, otherwise: str) -> None:
        if self._shown != (wanted := (screen, size, typing, otherwise)):
            self._shown, width = wanted, max(2, size[0])
            rows = visible_rows(screen, width, size[1], cursor=typing) if screen else wrapped(spans(otherwise), width)
            self.draw([(row, "pane_background") for row in rows], "pane_background")
