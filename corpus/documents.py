"""A document's text, its passages, and the anchors that name them."""

import hashlib
import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

_HEADING = re.compile(r"(#{1,6})\s+(\S.*)")
_NUMBERED = re.compile(r"##\s+(\d{1,6})\.\s+\S")
_ARTIFACT = re.compile(r"^# Brenner Protocol Artifact|^## \d\. (?:Research Thread|Hypothesis Slate)\s*$", re.M | re.I)
HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_PROSE_SUFFIXES = ("", ".md", ".markdown", ".mdx", ".txt", ".text", *HTML_SUFFIXES)
_FEW_WORDS = 40
_MANY_WORDS = 220


class Passage(NamedTuple):
    """`part` counts the pieces of a line that is too long to be one passage."""

    line: int
    part: int
    heading: str
    section: int | None
    text: str

    @property
    def places(self) -> range:
        """Of its lines, among the document's."""
        return range(self.line - 1, self.line + self.text.count("\n"))


@dataclass(frozen=True)
class Document:
    source: str
    text: str
    known_as: str = ""

    @cached_property
    def version(self) -> str:
        """Names this text for good: an anchor keeps its meaning when the file changes."""
        return self.known_as or "D-" + hashlib.sha256(self.text.encode()).hexdigest()[:10]

    @cached_property
    def title(self) -> str:
        found = re.search(r"^# +(\S.*)", self.text[:4096], re.MULTILINE) if self._has_headings else None
        return found[1].strip()[:200] if found else os.path.basename(self.source)

    @cached_property
    def _has_headings(self) -> bool:
        """In source code, a line that starts with # is a comment."""
        return os.path.splitext(self.source)[1].lower() in _PROSE_SUFFIXES

    def anchor(self, passage: Passage) -> str:
        return f"{self.version}#L{passage.line}" + (f".{passage.part}" if passage.part else "")

    def is_artifact(self) -> bool:
        return bool(_ARTIFACT.search(self.text))

    def numbered_sections(self) -> tuple[list[int], bool]:
        """The n of each `## n. Title`, and whether most of those sections hold `>` speech."""
        speaks: dict[int, bool] = {}
        for passage in self.passages() if re.search(r"##\s+\d", self.text) else ():
            if passage.section is not None:
                spoken = re.search(r"^ {0,3}>", passage.text, re.MULTILINE) is not None
                speaks[passage.section] = speaks.get(passage.section, False) or spoken
        return sorted(speaks), 2 * sum(speaks.values()) >= len(speaks) > 0

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def sections(self) -> dict[int, range]:
        """The places in `lines` of each numbered section, from its heading on."""
        found: dict[int, range] = {}
        for passage in self.passages():
            if (number := passage.section) is not None:
                found[number] = range(found.get(number, passage.places).start, passage.places.stop)
        return found

    @cached_property
    def _fences(self) -> list[int]:
        return [place for place, line in enumerate(self.lines) if line.startswith("```")] if "```" in self.text else []

    def passage_at(self, line: int, part: int = 0) -> Passage | None:
        """The passage that starts there. For a line in the middle of one, it is what follows from that line."""
        if not 1 <= line <= len(self.lines):
            return None
        return next((found for found in islice(self.passages(line), part + 1) if found.part == part), None)

    def passages(self, first_line: int = 1) -> Iterator[Passage]:
        """Paragraphs, joined when short and split when long. None crosses a heading or a page."""
        section, start, words, page = None, 0, 0, 1
        # A passage that starts inside a code block must end where it did when the whole text was read.
        fenced = first_line > 1 and bisect_left(self._fences, first_line - 1) % 2 == 1
        lines, has_headings, has_pages = self.lines, self._has_headings, self.source.lower().endswith(".pdf")
        heading = "page 1" * has_pages
        for place in range(first_line - 1, len(lines)):
            line, title, turned = lines[place], None, False
            count = len(line.split())
            if line.startswith(("#", "```", "\f")):
                fenced ^= line.startswith("```")
                title = _HEADING.match(line) if has_headings and not fenced else None
                turned = has_pages and line.startswith("\f")
            if words and (title or turned or words + count > _MANY_WORDS or (not count and words >= _FEW_WORDS)):
                yield Passage(start + 1, 0, heading, section, "\n".join(lines[start:place]).rstrip())
                words = 0
            if turned:
                heading = f"page {(page := page + 1)}"
            if title:
                numbered = _NUMBERED.match(line)
                heading = title[2].strip()[:200]
                section = int(numbered[1]) if numbered else section if len(title[1]) > 2 else None
            if count > _MANY_WORDS:
                for part, piece in enumerate(re.finditer(rf"(?:\S+\s*){{1,{_MANY_WORDS}}}", line)):
                    yield Passage(place + 1, part, heading, section, piece[0].rstrip())
            else:
                start = start if words else place
                words += count
        if words:
            yield Passage(start + 1, 0, heading, section, "\n".join(lines[start:]).rstrip())
