"""Styled text for the screen. It is built from plain strings and never parsed, so outside text stays text."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from cockpit.controls import CONTROL_OR_MARK
from panes.ansi import Pen

# Terminals disagree on the width of emoji that are joined, toned or made by a selector, and a row would drift.
_EMOJI_GLUE = re.compile("[\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff]|\u200d(?=[\u2190-\u2bff\U0001f000-\U0001faff])")
_WORD = re.compile(r"\S+\s*|\s+")


class Span(NamedTuple):
    """`look` is names from the theme, such as "bold bad", or a pane's own pen."""

    text: str
    look: str | Pen = ""


Spans = tuple[Span, ...]
Part = str | tuple[str, str | Pen] | None


def clean(text: str) -> str:
    """Controls and direction overrides become a visible mark."""
    if text.isprintable():
        return text
    return CONTROL_OR_MARK.sub("\ufffd", text.replace("\r\n", "\n")).replace("\t", "    ")


def showable(text: str) -> str:
    """For one row of the screen: clean, and of a width that every terminal agrees on."""
    if text.isascii() and text.isprintable():
        return text
    return clean(text if text.isascii() else _EMOJI_GLUE.sub("", text)).replace("\n", " ")


def spans(*parts: Part) -> Spans:
    """One line. Empty parts are left out."""
    pairs = [(part, "") if isinstance(part, str) else part for part in parts if part]
    return tuple([Span(showable(text), look) for text, look in pairs if text])


def plain(line: Iterable[Span]) -> str:
    return "".join(span.text for span in line)


def width_of(line: Iterable[Span]) -> int:
    return sum([_cells(span.text) for span in line])


def _cells(shown: str) -> int:
    """Rich would keep each text in a cache, and most are never seen again."""
    return len(shown) if shown.isascii() else cell_len(shown)


def padded(text: str, width: int) -> str:
    return plain(clipped(spans(text), width)) + " " * (width - cell_len(text))


def clipped(line: Spans, width: int) -> Spans:
    if width_of(line) <= width:
        return line
    kept, room = [], width - 1
    for text, look in line:
        piece = text if _cells(text) <= room else chop_cells(text[: 8 * width], room)[0] if room > 1 else ""
        kept.append(Span(piece, look))
        room -= _cells(piece)
        if piece != text:
            return (*kept, Span("…" if width > 0 else "", look))
    return tuple(kept)


@lru_cache(maxsize=256)
def wrapped(line: Spans, width: int, indent: int = 0) -> tuple[Spans, ...]:
    """Broken at spaces where possible. Rows after the first are indented."""
    if width_of(line) <= width:
        return (line,)
    indent = min(indent, width // 2)
    rows: list[list[Span]] = [[]]
    used = 0
    for word in _words(line, max(2, width - indent)):
        if used + _cells(word.text.rstrip()) > width and used > indent:
            rows.append([Span(" " * indent)])
            used = indent
        if rows[-1] and rows[-1][-1].look == word.look:
            rows[-1][-1] = Span(rows[-1][-1].text + word.text, word.look)
        else:
            rows[-1].append(word)
        used += _cells(word.text)
    return tuple(map(tuple, rows))


def _words(line: Spans, longest: int) -> Iterator[Span]:
    for text, look in line:
        for word in _WORD.findall(text):
            pieces = [word] if _cells(word.rstrip()) <= longest else chop_cells(word, longest)
            yield from (Span(piece, look) for piece in pieces)


def highlighted(line: Spans, wanted: str) -> Spans:
    pattern = re.compile(f"({re.escape(wanted)})", re.IGNORECASE)
    return tuple(
        Span(piece, "match" if place % 2 else look)
        for text, look in line
        for place, piece in enumerate(pattern.split(text))
        if piece
    )
