"""Reads a memory from loose input: flags, an outbox file, a tool's arguments or an export."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.names import check_name, is_name
from cockpit.ledger.events import timestamp
from cockpit.memory.events import CHECKPOINT, PRIORITIES, TYPES, Note
from cockpit.memory.state import ID
from cockpit.protocol.schema import snake
from corpus.decoding import unix_lines, without_colours

MAX_TEXT_BYTES = 64 * 1024
_MAX_LIST = 200
_MAX_WORDS_CHARACTERS = 500
# Open Brain's and agent-brain's names for the same things.
_SYNONYMS = {
    "memory_type": "type",
    "content": "text",
    "raw_text": "text",
    "body": "text",
    "scope": "area",
    "evidence_ref": "evidence",
    "evidence_refs": "evidence",
    "memory_id": "name",
    "valid_to": "valid_until",
    "expires_at": "valid_until",
    "assignee": "assigned_to",
}
_SHORT_TYPES = {"checkpoint": CHECKPOINT, "summary": "session_summary"}
_SHORT_PRIORITIES = {"critical": "urgent", "medium": "normal"}


def type_named(written: object) -> str | None:
    name = snake(written[:80]) if isinstance(written, str) else ""
    return name if name in TYPES else _SHORT_TYPES.get(name)


def by_field(written: Mapping[str, Any]) -> dict[str, Any]:
    """With the keys in our spelling, and without those that are null."""
    return {_SYNONYMS.get(snake(key), snake(key)): value for key, value in written.items() if value is not None}


def read_note(written: Mapping[str, Any]) -> Note:
    """Keys that name no field are ignored, so nothing that an author writes can make its memory verified."""
    given = by_field(written)
    text = unix_lines(without_colours(_text(given, "text"))).replace("\0", "").strip()
    if not text:
        raise _bad("text", "is empty", "Say what should be remembered")
    if len(text.encode()) > MAX_TEXT_BYTES:
        cause = f"The memory is over the limit of {MAX_TEXT_BYTES // 1024} KiB."
        raise CockpitError("TOO_LARGE", f"{cause} Split it, or put it in the corpus with `cockpit corpus add`.")
    assignee, priority = _words(given, "assigned_to"), _words(given, "priority") or "normal"
    note = Note.model_validate(
        {
            "type": one_of(type_named(kind := given.get("type", "insight")) or str(kind), TYPES, "type"),
            "text": text,
            "area": _words(given, "area") or "general",
            "confidence": _confidence(given.get("confidence")),
            "valid_from": moment(_words(given, "valid_from"), "valid_from"),
            "valid_until": moment(_words(given, "valid_until"), "valid_until", day_ends=True),
            "supersedes": _list(given, "supersedes", r"[\s,;]+"),
            "evidence": _list(given, "evidence", r"\n"),
            "items": _list(given, "items", r"[\s,;]+"),
            "assigned_to": check_name(assignee, "an assignee") if assignee else None,
            "priority": one_of(_SHORT_PRIORITIES.get(priority.lower(), priority), PRIORITIES, "priority"),
            "task_id": _words(given, "task_id"),
            "name": _words(given, "name"),
        }
    )
    if note.valid_from and note.valid_until and note.valid_until <= note.valid_from:
        raise _bad("valid_until", "is not after its valid_from", "Correct one of them")
    if note.name and (ID.fullmatch(note.name) or not is_name(note.name)):
        raise _bad("name", f"can't be {note.name[:80]!r}", "Use letters, digits and '-', and not the form of an id")
    return note


def one_of(written: str, choices: Sequence[str], what: str) -> str:
    if (name := snake(written[:80])) not in choices:
        raise _bad(what, f"can't be {written[:80]!r}", f"Use one of: {', '.join(choices)}")
    return name


def moment(written: str, what: str, *, day_ends: bool = False) -> str | None:
    """A time with no zone is UTC. A last day is included whole."""
    if not written:
        return None
    try:
        found = datetime.fromisoformat(written.upper())
        if day_ends and len(written) <= len("2026-01-15"):
            found += timedelta(days=1) if found.date() < datetime.max.date() else timedelta()
        return timestamp(found.replace(tzinfo=found.tzinfo or UTC).astimezone(UTC))
    except (ValueError, OverflowError):
        raise _bad(what, f"can't be {written[:80]!r}", "Write 2026-01-15 or 2026-01-15T09:30Z") from None


def _confidence(written: object) -> float | None:
    if written is None or written == "":
        return None
    text = str(written).strip()
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = math.nan
    if not 0 <= value <= 1:
        raise _bad("confidence", f"can't be {text[:80]!r}", "Give a number from 0 to 1")
    return value


def _text(given: Mapping[str, Any], key: str) -> str:
    if isinstance(value := given.get(key, ""), list | dict):
        raise _bad(key, "is not text", "Put it in quotes")
    return str(value).encode(errors="replace").decode()


def _words(given: Mapping[str, Any], key: str) -> str:
    if len(words := " ".join(_text(given, key).split())) > _MAX_WORDS_CHARACTERS:
        raise _bad(key, f"is over the limit of {_MAX_WORDS_CHARACTERS} characters", "Shorten it")
    return words


def _list(given: Mapping[str, Any], key: str, separator: str) -> list[str]:
    members = value if isinstance(value := given.get(key, []), list) else [value]
    parts = [part for one in members if one is not None for part in re.split(separator, _text({key: one}, key))]
    found = list(dict.fromkeys(filter(None, (_words({key: part}, key) for part in parts))))
    if len(found) > _MAX_LIST:
        raise _bad(key, f"is over the limit of {_MAX_LIST} entries", "Name fewer")
    return found


def _bad(key: str, problem: str, fix: str) -> CockpitError:
    return CockpitError("BAD_MEMORY", f"A memory's {key} {problem}. {fix}.")
