"""Follows Codex's rollout files, which hold each turn's prompt and verbatim reply."""

import json
import os
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

from panes.framing import prompt_ids
from panes.signals import Signal, requested
from panes.transcripts import oversized, records, text_of

_RECENT_BYTES = 2**21


@dataclass
class Rollout:
    """A place in one file. It can be read again from the start, since signals carry Codex's turn ids."""

    path: Path
    offset: int = 0
    session_id: str = ""
    turn: str = ""
    # The last turn that had a prompt, and the last that was compacted.
    prompted: str = ""
    compacted: str = ""

    def read(self) -> Iterator[Signal]:
        for record in self._new_records():
            if start := oversized(record, "task_complete"):
                record = {"type": "event_msg", "payload": {"type": "task_complete", "last_agent_message": start}}
            if isinstance(record.get("payload"), dict) and (signal := self._signal(record, record["payload"])):
                self.prompted = self.turn if signal.kind == "submitted" else self.prompted
                yield signal

    def compactions(self) -> Iterator[Signal]:
        """Only those, of a rollout or of a Gemini chat. Each one's `turn` is a mark of its own."""
        return map(_compaction, filter(_is_compaction, self._new_records()))

    def _new_records(self) -> Iterator[dict[str, Any]]:
        try:
            if self.path.stat().st_size <= self.offset:
                return
        except OSError:
            return
        for record, offset in records(self.path, self.offset):
            self.offset = offset
            yield record

    def _signal(self, record: dict[str, Any], payload: dict[str, Any]) -> Signal | None:
        kind = payload.get("type")
        if record.get("type") == "session_meta":
            self.session_id = self.session_id or str(payload.get("id", ""))
        if _is_compaction(record):
            self.compacted = self.turn
            return _compaction(record)
        if record.get("type") != "event_msg":
            return None
        self.turn = str(payload.get("turn_id") or self.turn)
        signal = Signal("submitted", _time(record), self.session_id, str(self.path), self.turn)
        item = payload.get("item")
        if kind == "item_completed" and isinstance(item, dict) and item.get("type") == "UserMessage":
            return replace(signal, prompts=prompt_ids(text_of(item.get("content"))))
        if kind == "user_message":
            return replace(signal, prompts=prompt_ids(text_of(payload.get("message"))))
        if kind == "task_complete" and isinstance(error := payload.get("error"), dict):
            return replace(signal, kind="failed", text=str(error.get("message") or error.get("codex_error_info")))
        if kind == "task_complete":
            reply = text_of(payload.get("last_agent_message"))
            # `/compact` is a turn of its own, which owes no reply.
            upkeep = not reply and self.compacted == self.turn != self.prompted
            return None if upkeep else replace(signal, kind="finished", text=reply)
        return replace(signal, kind="failed", text="it was interrupted") if kind == "turn_aborted" else None


class RolloutFinder:
    """Finds the file that holds one of our prompts: Codex takes no session id and makes the file only then."""

    def __init__(self) -> None:
        self._seen: dict[Path, tuple[Rollout, set[str]]] = {}

    def find(self, codex_home: Path, prompts: Collection[str], launched_at: float, typed_at: float) -> Path | None:
        for path in _written_since(codex_home / "sessions", min(launched_at, typed_at), typed_at):
            rollout, first_prompts = self._seen.setdefault(path, (Rollout(path), set()))
            # Only a prompt's own header counts, not one that its text quotes.
            first_prompts.update(signal.prompts[0] for signal in rollout.read() if signal.prompts)
            if first_prompts.intersection(prompts):
                return path
        return None


def open_calls(path: Path) -> list[str]:
    """The commands and patches that the model has asked for in this turn, and that have no result yet."""
    try:
        return _open_calls(path, path.stat().st_size)
    except OSError:
        return []


@lru_cache(maxsize=32)
def _open_calls(path: Path, size: int) -> list[str]:
    calls: dict[str, str] = {}
    for record, _ in records(path, max(0, size - _RECENT_BYTES), size):
        payload = record.get("payload")
        if not isinstance(payload, dict):
            continue
        kind, call = str(payload.get("type")), str(payload.get("call_id"))
        if kind == "task_started":
            calls.clear()
        elif kind.endswith("_call_output"):
            calls.pop(call, None)
        elif kind == "custom_tool_call":
            calls[call] = text_of(payload.get("input"))
        elif kind == "function_call":
            with suppress(ValueError, RecursionError):
                calls[call] = requested(json.loads(text_of(payload.get("arguments"))))
    return list(calls.values())


def _written_since(sessions: Path, launched_at: float, since: float) -> Iterator[Path]:
    """Files are kept in a folder for the day on which their conversation began."""
    day = date.fromtimestamp(launched_at) - timedelta(days=1)
    while day <= date.today() + timedelta(days=1):
        try:
            with os.scandir(sessions / f"{day:%Y/%m/%d}") as entries:
                found = [entry for entry in entries if entry.name.endswith(".jsonl") and entry.stat().st_mtime >= since]
        except OSError:
            found = []
        yield from (Path(entry.path) for entry in found)
        day += timedelta(days=1)


def _is_compaction(record: dict[str, Any]) -> bool:
    """Gemini writes its shortened history out again, in parts, with this made-up answer to the summary."""
    if record.get("type") == "gemini" and isinstance(record.get("content"), list):
        return text_of(record["content"]) == "Got it. Thanks for the additional context!"
    return record.get("type") == "compacted"


def _compaction(record: dict[str, Any]) -> Signal:
    return Signal("compacted", _time(record), turn=str(record.get("id") or record.get("timestamp")))


def _time(record: dict[str, Any]) -> float:
    try:
        return datetime.fromisoformat(record["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return time.time()
