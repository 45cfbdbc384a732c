"""Finds the stretches of a message that may hold deltas. One pass, so time is linear in the text.

A CommonMark parser would miss much of what models write: bare JSON, `:::` fences, and a fence left open.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cockpit.protocol.loose_json import STRING, depth_change

_FENCE = re.compile(r"(`{3,}+|~{3,}+|:{3,}+)[ \t]*+([^\s`{\[]*+)")
_LINE_START = re.compile(r"[ \t]*+(?:(?:[-*+]|\d{1,3}[.)])[ \t]++)?")
_BARE_START = re.compile(r"(?:DELTA(?:\[\w*\])?:[ \t]*)?(?=[{\[]\s*+(?:$|[{\"'“‘]|\w++\s*+:))", re.IGNORECASE)
_STRING_OR_RUN = re.compile(rf"{STRING}|(?P<run>`{{3,}}+|~{{3,}}+|:{{3,}}+)")
# Longer runs all count as this long, or each new length could cost a scan to the end of the message.
_LONGEST_RUN = 8
_JSON_LABELS = {"", "json", "jsonc", "json5", "jsonl", "js", "javascript"}
_YAML_LABELS = {"yaml", "yml"}
_YAML_DELTA = re.compile(r"[ -]*+operation: *+[\"']?(?:ADD|EDIT|KILL)\b")
# A fence with one of these labels shows other fences; one with a language's label that meets a delta was left open.
_SHOWING_LABELS = {"", "markdown", "md", "text", "txt", "plaintext", "example"}
_SHOWING_TAG = re.compile(r"<!--|<(blockquote|example|thinking|think)>", re.IGNORECASE)
# Every block has one of these, in its label or as a key.
_TELLING_WORDS = ("delta", "section", "target", "operation")
_SECTION_KEY = re.compile(r"\b(?:section|target_?id)\W{0,2}:", re.IGNORECASE)
_OPERATION_KEY = re.compile(r"\b(?:operation|op|action)\W{0,2}:", re.IGNORECASE)


@dataclass
class Block:
    """`line` is where `text` starts. `repairs` says how the block strays from a plain `delta` fence."""

    line: int
    text: str = ""
    labelled: bool = False
    quoted: bool = False
    repairs: list[tuple[str, str]] = field(default_factory=list)


def looks_like_delta(text: str) -> bool:
    return bool(_SECTION_KEY.search(text) and _OPERATION_KEY.search(text))


def is_prose(message: str) -> bool:
    """It certainly holds no block, and no word that stands for one."""
    return not any(map(message.lower().__contains__, _TELLING_WORDS))


def find_blocks(message: str) -> Iterator[Block]:
    """Blocks in order. A quoted one is an example: it is reported and never applied."""
    if is_prose(message):
        return
    scanner = _Scanner(message.replace("\r\n", "\n").replace("\r", "\n").split("\n"))
    while scanner.row < len(scanner.lines):
        block = scanner.next_block()
        if block and (block.labelled or looks_like_delta(block.text)):
            yield block


def _is_delta_label(label: str) -> bool:
    words = set(re.split(r"[^a-z0-9]+", label.lower())) - {""}
    return bool(words & {"delta", "deltas"}) and words <= {"delta", "deltas", "brenner", *_JSON_LABELS}


def _shown_until(line: str, column: int) -> str:
    """The end of the HTML comment or quoting tag that opens here, if one does."""
    found = _SHOWING_TAG.match(line, column)
    return "" if not found else f"</{found[1].lower()}>" if found[1] else "-->"


class _Scanner:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.row = 0
        # Above 0 after a block that closed in the middle of a line.
        self.column = 0
        # What a scan to the end has shown, so that none is repeated: closers that never come, and nesting that fails.
        self._missing: set[str] = set()
        self._nests = True

    def next_block(self) -> Block | None:
        line, column = self.lines[self.row], self.column
        start = _match_end(_LINE_START, line, column)
        if column == 0 and line.startswith(">", start):
            return self._quotation()
        if column == 0 and (closer := _shown_until(line, start)):
            return self._shown(closer)
        if (fence := _FENCE.match(line, start)) and (fence[2] or fence[1][0] != ":"):
            return self._fenced(fence)
        if column == 0 and (bare := _BARE_START.match(line, start)):
            return self._bare(bare.end())
        # Most lines are prose, and looking for a text is far quicker than looking for a pattern.
        may_open = column or "```" in line or "~~~" in line or ":::" in line
        for fence in _FENCE.finditer(line, start) if may_open else ():
            if _is_delta_label(fence[2]) and self._json_follows(fence.end()):
                block = self._fenced(fence)
                # Inside a code span or quotation marks.
                block.quoted = line.endswith(("` ", '"', "“"), 0, fence.start())
                return block
            is_code = fence[1][0] == "`" and fence[2].isalnum() and not _is_delta_label(fence[2])
            if is_code and not line[fence.end() : fence.end() + 80].strip():
                return self._fenced(fence)  # or its closing fence would be taken for an opening one
        self._next_row()
        return None

    def _next_row(self) -> None:
        self.row, self.column = self.row + 1, 0

    def _json_follows(self, column: int) -> bool:
        """Tells a fence that opens mid-line from a sentence that only mentions one."""
        line = self.lines[self.row]
        rest = line[column : column + 80].strip()
        if not rest and len(line) - column <= 80 and self.row + 1 < len(self.lines):
            rest = self.lines[self.row + 1].lstrip()
        return rest.startswith(("{", "["))

    def _quotation(self) -> Block:
        first = self.row
        while self.row < len(self.lines) and self.lines[self.row].lstrip().startswith(">"):
            self._next_row()
        self.row = max(self.row, first + 1)
        return Block(first + 1, "\n".join(self.lines[first : self.row]), quoted=True)

    def _shown(self, closer: str) -> Block:
        """One that is never closed hides only its own line."""
        first = self.row
        rows = () if closer in self._missing else range(first, len(self.lines))
        last = next((row for row in rows if closer in self.lines[row].lower()), None)
        if last is None:
            self._missing.add(closer)
        self.row = (last or first) + 1
        return Block(first + 1, "\n".join(self.lines[first : self.row]), quoted=True)

    def _fenced(self, fence: re.Match[str]) -> Block:
        run, label, line = fence[1][:_LONGEST_RUN], fence[2], self.lines[self.row]
        after = line[fence.end() : fence.end() + 80].strip().lower()
        labelled = _is_delta_label(label) or (label.lower() in _JSON_LABELS and after in ("delta", "deltas"))
        inline = after.startswith(("{", "[")) and not re.fullmatch(r"\[[\w -]*\]", after)
        if label.lower() in _YAML_LABELS and self._holds_yaml_delta():
            labelled = True  # so that it is rejected with a fix, and not passed over as an example
        elif not labelled and not (label.lower() in _JSON_LABELS and (inline or self._holds_json())):
            return self._foreign(fence)
        if inline:
            self.column = fence.end()
        else:
            self._next_row()
        block = Block(self.row + 1, labelled=labelled)
        if label != "delta" or run[0] == "~":
            block.repairs.append(("FENCE", f"read a {run[:3]}{label[:20]} fence as a delta block"))
        elif fence.start() and line[fence.start() - 1] in " \t" and not line[: min(fence.start(), 80)].strip():
            block.repairs.append(("FENCE", "read an indented fence as a delta block"))
        self._fill(block, run)
        return block

    def _holds_json(self) -> bool:
        for row in range(self.row + 1, len(self.lines)):
            if text := self.lines[row].strip():
                return text.startswith(("{", "[", "//", "/*")) or text.lower() == "delta"
        return False

    def _holds_yaml_delta(self) -> bool:
        return self.row + 1 < len(self.lines) and bool(_YAML_DELTA.match(self.lines[self.row + 1]))

    def _fill(self, block: Block, run: str) -> None:
        parts: list[str] = []
        first, closed = self.row, False
        while self.row < len(self.lines) and not closed:
            line, column = self.lines[self.row], self.column
            opener = _FENCE.match(line, _match_end(_LINE_START, line, 0)) if column == 0 else None
            if opener and (_is_delta_label(opener[2]) or opener[2] == "json"):
                break
            if parts and line.startswith(">") and not parts[-1].strip():
                break
            for found in _STRING_OR_RUN.finditer(line, column):
                if found["run"] and found["run"].startswith(run):
                    parts.append(line[column : found.start()])
                    self.column, closed = found.end(), True
                    break
                if not found["run"] and run in found[0] and not any(code == "INNER_FENCE" for code, _ in block.repairs):
                    block.repairs.append(("INNER_FENCE", "kept a fence that stands inside a JSON string as text"))
            else:
                parts.append(line[column:])
                self._next_row()
        if not closed:
            if (end := _end_of_json(parts)) < len(parts):
                # What follows is prose again, but for a closing fence that is only too short.
                self.row, self.column = first + end + (set(parts[end].strip()) == {run[0]}), 0
                del parts[end:]
            block.repairs.append(("UNCLOSED_FENCE", "read whole JSON whose fence was never closed"))
        block.text = "\n".join(parts)

    def _foreign(self, fence: re.Match[str]) -> Block:
        """Skip a fence that holds something else. A delta in it is on show, not meant."""
        run, label, first = fence[1][:_LONGEST_RUN], fence[2].lower(), self.row
        if self.lines[first].find(run, fence.end()) >= 0:
            self.column = self.lines[first].find(run, fence.end()) + len(run)
            return Block(first + 1)
        # An underline of tildes, or an admonition that is left open, is no fence at all.
        doubtful = run[0] != "`" and (not label or label not in _SHOWING_LABELS)
        end = None if doubtful and run in self._missing else self._end_of_foreign(run, label)
        if end is None and doubtful:
            self._missing.add(run)
        self.row, self.column = end or (first + 1 if doubtful else len(self.lines)), 0
        return Block(first + 1, "\n".join(self.lines[first : self.row]), quoted=True)

    def _end_of_foreign(self, run: str, label: str) -> int | None:
        """The row after it. Models nest fences of one length; where that leaves it open, its first closer ends it."""
        first, inner_open, first_closer = self.row, False, None
        for row in range(first + 1, len(self.lines)):
            inner = _FENCE.match(self.lines[row].strip())
            if inner is None or not inner[1].startswith(run):
                continue
            if _is_delta_label(inner[2]):
                # A stray bare fence, with a gap after it, wraps nothing.
                if label not in _SHOWING_LABELS or not (label or self.lines[first + 1].strip()):
                    return row
                inner_open = self._nests
            elif not inner[2]:
                if not inner_open:
                    return row + 1
                inner_open, first_closer = False, first_closer or row + 1
        self._nests &= first_closer is None
        return first_closer

    def _bare(self, column: int) -> Block:
        block = Block(self.row + 1, repairs=[("FENCE", "read unfenced JSON as a delta block")])
        parts: list[str] = []
        depth = 0
        while self.row < len(self.lines):
            line = self.lines[self.row][column:]
            fresh_start = parts and not parts[-1].strip() and line[:1].strip()
            if parts and (_FENCE.match(line.lstrip()) or fresh_start):
                break
            parts.append(line)
            depth, column = depth + depth_change(line), 0
            self._next_row()
            if depth <= 0:
                break
        block.text = "\n".join(parts)
        return block


def _end_of_json(lines: list[str]) -> int:
    """The first line that is outside any bracket and starts no more JSON."""
    depth = 0
    for number, line in enumerate(lines):
        if number and depth <= 0 and line.strip() and not line.lstrip().startswith(("{", "[", ",", "//")):
            return number
        depth += depth_change(line)
    return len(lines)


def _match_end(pattern: re.Pattern[str], line: str, column: int) -> int:
    found = pattern.match(line, column)
    return found.end() if found else column
