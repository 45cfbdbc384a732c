"""Takes a memory, or a task's move, from a JSON file in an outbox, for an agent that can only write files."""

import json
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.memory.drafts import by_field, type_named
from cockpit.threads.directory import lookup
from cockpit.threads.memory import access
from corpus.decoding import decode
from corpus.errors import Unreadable

_FAULTS_OF_THE_FILE = (
    *("BAD_MEMORY", "UNKNOWN_MEMORY", "UNKNOWN_THREAD", "WHICH_THREAD", "NAME_TAKEN"),
    *("NOT_A_TASK", "ILLEGAL_MOVE", "NOT_YOURS"),
)


def take(lab: Lab, sender: str, data: bytes, once: str) -> bool:
    """False if the file is mail. Its folder names its author, whatever its `agent` says."""
    if (written := _memory_in(data)) is None:
        return False
    try:
        with lab.ledger.transaction():
            if not lab.ledger.find(once):
                _enter(lab, sender, written, once)
    except CockpitError as error:
        if error.code in _FAULTS_OF_THE_FILE:
            raise CockpitError("BAD_MAIL", str(error)) from error
        if error.code != "NO_CHANGE":
            raise
    return True


def _memory_in(data: bytes) -> dict[str, Any] | None:
    try:
        written = json.loads(decode(data))
    except (Unreadable, ValueError, RecursionError):
        return None
    if not isinstance(written, dict) or "type" not in (given := by_field(written)):
        return None
    # With nothing that mail needs, it is a memory whose type is misspelt, and is told so.
    is_letter = any(key.lower() in ("body", "body_md", "subject") for key in written)
    return given if type_named(given["type"]) or not is_letter else None


def _enter(lab: Lab, sender: str, given: dict[str, Any], once: str) -> None:
    if type_named(given["type"]) == "task" and "id" in given and "text" not in given:
        status, note, assignee = (str(given.get(key, "")) for key in ("status", "note", "assigned_to"))
        access.update_task(lab, sender, str(given["id"]), status, note=note, assign_to=assignee or None, once=once)
        return
    named = str(given.get("thread_id") or given.get("thread") or "").strip()
    if (thread := lookup(lab, named) if named else None) is None and named:
        raise CockpitError("UNKNOWN_THREAD", f"There is no thread {named[:80]!r}. Correct it, or leave thread_id out.")
    # One that is written like a letter loses nothing.
    if isinstance(subject := given.get("subject"), str) and isinstance(text := given.get("text", ""), str):
        given["text"] = f"{subject}\n\n{text}"
    to = given.get("to")
    if isinstance(to := to[0] if isinstance(to, list) and len(to) == 1 else to, str):
        given.setdefault("assigned_to", to)
    access.capture(lab, sender, given, thread=thread, via="file", once=once)
