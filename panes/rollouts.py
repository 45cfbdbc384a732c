"""Follows Codex's rollout files, which hold each turn's prompt and every message of its reply."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from panes.framing import prompt_ids
from panes.resets import reset_time
from panes.signals import Said, Signal
from panes.transcripts import INTERRUPTED, Transcript, oversized, table, text_of, time_of

_COPY_SECONDS = 5


@dataclass
class Rollout(Transcript):
    def _take(self, record: dict[str, Any]) -> Iterator[Signal]:
        payload = table(record.get("payload"))
        if start := oversized(record, "task_complete"):
            yield from self._complete({"last_agent_message": start}, time_of(record))
        elif oversized(record, "AgentMessage"):
            self._say("", record, may_be_last=True)
        elif record.get("type") == "session_meta" and not self.session_id:
            source = payload.get("source")
            self.session_id, self.is_inner = text_of(payload.get("id")), source == "exec" or "subagent" in table(source)
        elif record.get("type") == "compacted":
            yield self._signal("compacted", time_of(record))
        elif record.get("type") == "event_msg":
            yield from self._take_event(record, payload)

    def _take_event(self, record: dict[str, Any], payload: dict[str, Any]) -> Iterator[Signal]:
        item = table(payload.get("item")) if payload.get("type") == "item_completed" else {}
        kind, turn = item.get("type") or payload.get("type"), text_of(payload.get("turn_id")) or self.turn
        moment = _first_written(record, payload)
        if kind in ("UserMessage", "user_message"):
            text = text_of(item.get("content") or payload.get("message"))
            yield from self._begin(turn, moment, prompts=prompt_ids(text))
            return
        if turn != self.turn and kind in ("task_started", "task_complete", "turn_aborted"):
            yield from self.close()
            self.turn = turn
        if kind in ("AgentMessage", "agent_message", "Plan"):
            self._say(text_of(item.get("id")), record, may_be_last=item.get("phase") != "commentary")
        elif kind == "task_complete":
            yield from self._complete(payload, moment)
        elif kind == "turn_aborted":
            yield replace(self._end(moment, "failed", text=INTERRUPTED), time=moment)

    def _words(self, record: dict[str, Any]) -> str:
        payload = table(record.get("payload"))
        item = table(payload.get("item"))
        words = item.get("content") or item.get("text") or payload.get("message")
        return oversized(record, "AgentMessage") or text_of(words)

    def _complete(self, payload: dict[str, Any], moment: float) -> Iterator[Signal]:
        was_open, last = self.is_open, text_of(payload.get("last_agent_message"))
        if error := table(payload.get("error")):
            text = str(error.get("message") or error.get("codex_error_info"))
            is_limit = error.get("codex_error_info") == "usage_limit_exceeded" or "status: 429" in text
            signal = self._end(moment, "failed", text=text, reset=reset_time(text, moment) if is_limit else None)
        else:
            signal = self._end(moment)
        if last and not signal.said:
            signal = replace(signal, said=(Said(moment, last),))
        # `/compact` is a turn of its own, with no prompt and no reply.
        if was_open or signal.said or error:
            yield replace(signal, time=moment)


def _first_written(record: dict[str, Any], payload: dict[str, Any]) -> float:
    """Return when the event happened. A fork copies the earlier turns into its file, and stamps them anew."""
    stamp, seconds, milliseconds = time_of(record), payload.get("completed_at"), payload.get("completed_at_ms")
    if isinstance(milliseconds, int):
        seconds = milliseconds // 1000
    return seconds if isinstance(seconds, int) and 0 < seconds < stamp - _COPY_SECONDS else stamp
