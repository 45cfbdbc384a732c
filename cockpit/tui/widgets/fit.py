"""Fits a pane's screen into a tile. The pane itself is never resized, so its program never has to redraw."""

import re
from functools import lru_cache

from cockpit.tui.text import Span, Spans, showable, width_of, wrapped
from panes.ansi import Pen, Row
from panes.screen import Screen

# Padding and rules, which can shrink without a word being lost.
_FILLER = re.compile(r"([ ─━═╌▔▁▀▄])\1{2,}")
_PLAIN = Pen()


def visible_rows(screen: Screen, width: int, height: int, *, cursor: bool = False) -> list[Spans]:
    """The rows that end at the last one that is not blank, or at the cursor if it is shown below that."""
    x, y = screen.cursor if cursor and screen.cursor else (0, -1)
    shown: list[Spans] = []
    for place in reversed(range(min(len(screen.rows), max(len(screen.lines), y + 1)))):
        line = row_spans(screen.rows[place])
        fitted = _fitted(_with_cursor(line, x) if place == y else line, width)
        # A short tile has no room for the gap between a CLI's output and its input box.
        if not (height < len(screen.lines) and shown and not shown[0] and not line and place != y):
            shown[:0] = fitted
        if len(shown) >= height:
            break
    return shown[-height:] if height > 0 else []


@lru_cache(maxsize=1024)
def row_spans(row: Row) -> Spans:
    line = [Span(showable(text), pen) for text, pen in row]
    while line and isinstance(pen := line[-1].look, Pen) and pen.background is None and "reverse" not in pen.attributes:
        if text := line.pop().text.rstrip(" "):
            line.append(Span(text, pen))
            break
    return tuple(line)


@lru_cache(maxsize=1024)
def _fitted(line: Spans, width: int) -> tuple[Spans, ...]:
    excess, parts = width_of(line) - width, list(line)
    while excess > 0:
        runs = [
            (len(found[0]), place, found) for place, span in enumerate(parts) for found in _FILLER.finditer(span.text)
        ]
        if not runs:
            return wrapped(tuple(parts), width)
        length, place, found = max(runs, key=lambda run: run[:2])
        cut, text = min(excess, length - 2), parts[place].text
        parts[place] = Span(text[: found.start()] + text[found.start() + cut :], parts[place].look)
        excess -= cut
    return (tuple(parts),)


def _with_cursor(line: Spans, column: int) -> Spans:
    marked, used = [], 0
    for text, look in (*line, Span(" " * max(0, column + 1 - width_of(line)), _PLAIN)):
        place = next((n for n in range(len(text)) if used + width_of([Span(text[:n])]) == column), None)
        used += width_of([Span(text)])
        if place is None or not isinstance(look, Pen):
            marked.append(Span(text, look))
        else:
            under = Span(text[place], look._replace(attributes=look.attributes | {"reverse"}))
            marked += [Span(text[:place], look), under, Span(text[place + 1 :], look)]
    return tuple(span for span in marked if span.text)
