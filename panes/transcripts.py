"""Reads a CLI's JSON Lines transcript as it grows, and gathers what the agent says in each turn."""

import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from panes.profile import SignalKind
from panes.signals import Said, Signal

INTERRUPTED = "it was interrupted"

# The one key of a record that is too long to read. Its value is the record's start, longer than any message may be.
OVERSIZED = "\0oversized"
_LINE_BYTES, _PIECE_BYTES = 32 * 2**20, 2**16


def records(path: Path, start: int = 0, end: int | None = None) -> Iterator[tuple[dict[str, Any], int]]:
    """Each whole record, with the offset after it. A line that is still being written is left for later."""
    try:
        with path.open("rb", buffering=_PIECE_BYTES) as file:
            file.seek(start)
            while line := file.readline(_LINE_BYTES):
                last = line
                while len(line) == _LINE_BYTES and last and not last.endswith(b"\n"):
                    last = file.readline(_PIECE_BYTES)
                start = file.tell()
                if not last.endswith(b"\n") or (end is not None and start > end):
                    return
                try:
                    record = json.loads(line) if last is line else {OVERSIZED: line.decode(errors="replace")}
                except (ValueError, RecursionError):
                    record = None
                yield (record if isinstance(record, dict) else {}), start
    except (OSError, ValueError):
        return


def oversized(record: dict[str, Any], kind: str) -> str:
    """The start of a record of this type that was too long to read, to be refused as the reply that it holds."""
    start = record.get(OVERSIZED)
    return start if isinstance(start, str) and re.search(rf'"(?:type|role)": ?"{kind}"', start[:500]) else ""


def text_of(content: Any) -> str:
    """Message content is a string, or a list of parts of which some are text."""
    if isinstance(content, list):
        return "".join(
            str(part.get("text", "")) for part in content if isinstance(part, dict) and not part.get("thought")
        )
    return content if isinstance(content, str) else ""


def table(value: Any) -> dict[str, Any]:
    """Return the value if it is a JSON object, and otherwise an empty one."""
    return value if isinstance(value, dict) else {}


def time_of(record: dict[str, Any]) -> float:
    try:
        return datetime.fromisoformat(record["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return time.time()


@dataclass
class Transcript(ABC):
    """A place in one transcript. Its fields can be saved as JSON and hold no text. Each CLI has a subclass."""

    path: str
    offset: int = 0
    session_id: str = ""
    # The latest turn, whether it has yet to end, and the time of its latest record.
    turn: str = ""
    is_open: bool = False
    active_at: float = 0
    # The agent's latest words called no tool, so they may be the turn's last.
    may_be_over: bool = False
    # By message id: where the record of each of the open turn's messages starts.
    messages: dict[str, int] = field(default_factory=dict)
    # It belongs to a subagent, or to a CLI that was run with no screen.
    is_inner: bool = False

    def read(self) -> Iterator[Signal]:
        """Yield the signals in what has been written since the last call."""
        try:
            size = Path(self.path).stat().st_size
        except (OSError, ValueError):
            return
        if size < self.offset:
            # It was written anew. Whoever takes the signals can tell the old ones by their times.
            vars(self).update(vars(type(self)(self.path)))
        if size == self.offset:
            return
        for record, end in records(Path(self.path), self.offset):
            signals = list(self._take(record))
            self.offset = end
            yield from signals

    def close(self) -> Iterator[Signal]:
        """End the open turn, for a CLI that has come to rest without writing that it did."""
        if self.is_open:
            yield self._end(self.active_at) if self.may_be_over or not self.messages else self._cut_short()

    @property
    def expects_more(self) -> bool:
        return self.is_open

    @abstractmethod
    def _take(self, record: dict[str, Any]) -> Iterator[Signal]:
        """Yield the signals in one record, which starts at `offset`."""

    @abstractmethod
    def _words(self, record: dict[str, Any]) -> str:
        """Return what the agent says in a record that was passed to `_say`."""

    def _signal(self, kind: SignalKind, moment: float, **details: Any) -> Signal:
        return Signal(kind, moment, self.session_id, self.path, self.turn, **details)

    def _begin(self, turn: str, moment: float, **details: Any) -> Iterator[Signal]:
        if turn != self.turn:
            yield from Transcript.close(self)
        self.turn, self.is_open, self.active_at, self.may_be_over = turn, True, moment, False
        yield self._signal("submitted", moment, **details)

    def _say(self, message_id: str, record: dict[str, Any], *, may_be_last: bool) -> None:
        if self._words(record).strip():
            self.messages[message_id or str(self.offset)] = self.offset
        self.is_open, self.active_at, self.may_be_over = True, time_of(record), may_be_last

    def _end(self, moment: float, kind: SignalKind = "finished", **details: Any) -> Signal:
        found = (next(records(Path(self.path), start), ({}, 0))[0] for start in self.messages.values())
        said = tuple(Said(time_of(record), self._words(record)) for record in found)
        self.is_open, self.messages = False, {}
        return self._signal(kind, max([moment, *(one.time for one in said)]), said=said, **details)

    def _cut_short(self) -> Signal:
        return self._end(self.active_at, "failed", text="its turn was cut short")
