"""Reads JSON Lines transcripts, and the reply in Gemini's."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
    return start if isinstance(start, str) and re.search(rf'"type": ?"{kind}"', start[:500]) else ""


def text_of(content: Any) -> str:
    """Message content is a string, or a list of parts of which some are text."""
    if isinstance(content, list):
        return "".join(
            str(part.get("text", "")) for part in content if isinstance(part, dict) and not part.get("thought")
        )
    return content if isinstance(content, str) else ""


def gemini_reply(path: Path, size: int | None) -> str:
    """The last thing the model said, unless the user has spoken since."""
    reply = ""
    for record, _ in records(path, end=size):
        if record.get("type") in ("user", "gemini"):
            reply = text_of(record.get("content")) if record["type"] == "gemini" else ""
        reply = oversized(record, "gemini") or reply
    return reply
