"""Reads JSON Lines transcripts, and the reply in Gemini's."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def records(path: Path, start: int = 0, end: int | None = None) -> Iterator[tuple[dict[str, Any], int]]:
    """Each whole record, with the offset after it. A line that is still being written is left for later."""
    try:
        with path.open("rb") as file:
            file.seek(start)
            for line in file:
                start += len(line)
                if not line.endswith(b"\n") or (end is not None and start > end):
                    return
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError):
                    record = None
                yield (record if isinstance(record, dict) else {}), start
    except OSError:
        return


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
    return reply
