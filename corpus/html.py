"""The readable text of an HTML page, with its headings written as Markdown's."""

import codecs
import re
from contextlib import suppress
from html.parser import HTMLParser

from corpus.decoding import decode, unix_lines

_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "iframe"}
_HEADINGS = {f"h{level}": "#" * level + " " for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "section", "article", "aside", "header", "footer", "main", "blockquote", "pre", "hr"),
    *("table", "ul", "ol", "dl", "figure", "figcaption", "details", "summary", "address", "form", "body"),
}
_LINES = {"br", "li", "tr", "dt", "dd", "caption"}
# No character has such a number, and Python refuses to read a long enough one.
_ENDLESS_NUMBER = re.compile(r"&#[0-9]{100,};?")
_CHARSET = re.compile(rb"""<(?:meta[^>]{0,200}charset|\?xml[^>]{0,60}encoding)\s*=\s*["']?([\w-]{1,30})""", re.I)


def looks_like_html(data: bytes) -> bool:
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype\s+html|html[\s>])", data[:200], re.IGNORECASE))


def html_text(data: bytes) -> str:
    page = _Page()
    page.feed(_ENDLESS_NUMBER.sub("\ufffd", unix_lines(_decoded(data))))
    page.close()
    return page.text()


def _decoded(data: bytes) -> str:
    """A declared charset is often stale, so it is asked only about bytes that are not UTF-8."""
    with suppress(UnicodeDecodeError):
        data.decode()
        return decode(data)
    if declared := _CHARSET.search(data[:4096]):
        with suppress(LookupError, UnicodeError):
            name = codecs.lookup(declared[1].decode()).name
            if not name.startswith("utf"):
                return data.decode("cp1252" if name == "iso8859-1" else name)
    return decode(data)


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._lines: list[str] = []
        self._line: list[str] = []
        self._title: list[str] = []
        self._lead = ""
        self._depth = dict.fromkeys(("unseen", "title", "pre", "blockquote"), 0)

    def text(self) -> str:
        self._end_line()
        body, title = "\n".join(self._lines).strip("\n"), " ".join("".join(self._title).split())
        return f"# {title}\n\n{body}\n" if title and body and not body.startswith("# ") else f"{body}\n"

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Older Pythons raise on an unknown `<![…`, which a browser takes for a comment."""
        try:
            return super().parse_marked_section(i, report)
        except AssertionError:
            return self.parse_bogus_comment(i)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._edge(tag, 1)
        self._lead = _HEADINGS.get(tag, self._lead)

    def handle_endtag(self, tag: str) -> None:
        self._edge(tag, -1)
        self._lead = "" if tag in _HEADINGS else self._lead

    def handle_data(self, data: str) -> None:
        if not self._depth["unseen"]:
            (self._title if self._depth["title"] else self._line).append(data)

    def _edge(self, tag: str, step: int) -> None:
        if tag in _BLOCKS or tag in _HEADINGS or tag in _LINES:
            self._end_line()
            if tag not in _LINES and self._lines and self._lines[-1]:
                self._lines.append("")
        elif tag in ("td", "th"):
            self._line.append(" ")
        if (name := "unseen" if tag in _UNSEEN else tag) in self._depth:
            self._depth[name] = max(0, self._depth[name] + step)

    def _end_line(self) -> None:
        written, self._line = "".join(self._line), []
        if self._depth["pre"] and written.strip():
            self._lines += ["```", *written.strip("\n").split("\n"), "```"]
        elif line := " ".join(written.split()):
            self._lines.append((self._lead or "> " * bool(self._depth["blockquote"])) + line)
