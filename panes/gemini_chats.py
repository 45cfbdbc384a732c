"""Follows Gemini's chat file. It does not record that a turn has ended well, so the caller must `close` such a turn."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from panes.framing import prompt_ids
from panes.resets import reset_time
from panes.signals import Signal
from panes.transcripts import INTERRUPTED, Transcript, oversized, text_of, time_of

# What Gemini itself says to its model, in the user's name.
_OWN_INPUT = ("<session_context>", "Please continue.", "System: ")
_LIMIT = re.compile(r"quota|usage limit|RESOURCE_EXHAUSTED|\b429\b", re.IGNORECASE)
# Other errors speak of quotas too, such as the 403 that asks for a quota project.
_OTHER_CODE = re.compile(r'"code\\*":\s*(?!429)\d')


@dataclass
class GeminiChat(Transcript):
    # Input with no prompt id, and its time. It may be a new turn, or the summary that starts a shortened history.
    typed: str = ""
    typed_at: float = 0
    # The records are those of earlier turns, written out again after a compaction.
    rewriting: bool = False
    # A hook of the user's has sent the agent back, so the next input is that hook's reason.
    sent_back: bool = False

    def close(self) -> Iterator[Signal]:
        yield from self._begin_typed()
        yield from super().close()

    @property
    def expects_more(self) -> bool:
        return self.is_open or bool(self.typed)

    def _take(self, record: dict[str, Any]) -> Iterator[Signal]:
        kind, content = record.get("type"), record.get("content")
        if "sessionId" in record:
            self.session_id, self.is_inner = text_of(record["sessionId"]), record.get("kind") == "subagent"
        elif is_compaction(record):
            self.rewriting, self.typed = True, ""
            yield self._signal("compacted", time_of(record))
        elif "$patch" in record:
            self.rewriting = False
        # What the model has just said is a string. What is written out again is a list.
        elif (kind == "gemini" and isinstance(content, str)) or oversized(record, "gemini"):
            self.rewriting = False
            yield from self._begin_typed()
            self._say(text_of(record.get("id")), record, may_be_last=not record.get("toolCalls"))
        elif kind == "user" and not self.rewriting:
            yield from self._take_input(record, text_of(content))
        elif kind in ("error", "warning", "info"):
            yield from self._take_notice(text_of(content), time_of(record))

    def _words(self, record: dict[str, Any]) -> str:
        return oversized(record, "gemini") or text_of(record.get("content"))

    def _take_input(self, record: dict[str, Any], text: str) -> Iterator[Signal]:
        sent_back, self.sent_back = self.sent_back, False
        if prompts := prompt_ids(text):
            # Gemini has no ids for turns, so its hooks and this file agree on the prompt's.
            yield from self._begin_typed()
            yield from self._begin(prompts[0], time_of(record), prompts=prompts)
        elif sent_back or not text or text.startswith(_OWN_INPUT):
            self.may_be_over = False
        else:
            self.typed, self.typed_at = text_of(record.get("id")) or f"at-{self.offset}", time_of(record)

    def _take_notice(self, text: str, moment: float) -> Iterator[Signal]:
        if text.startswith("Agent execution blocked"):
            self.sent_back, self.may_be_over = self.may_be_over, False
        elif text.startswith("Request cancelled"):
            yield from self._begin_typed()
            yield self._end(moment, "failed", text=INTERRUPTED)
        elif text.startswith("[API Error"):
            yield from self._begin_typed()
            error = text.removeprefix("[").partition("]\n")[0].removesuffix("]")
            is_limit = _LIMIT.search(text) and not _OTHER_CODE.search(text)
            yield self._end(moment, "failed", text=error, reset=reset_time(text, moment) if is_limit else None)

    def _begin_typed(self) -> Iterator[Signal]:
        if turn := self.typed:
            self.typed = ""
            yield from self._begin(turn, self.typed_at)


def is_compaction(record: dict[str, Any]) -> bool:
    """Tell whether this is the made-up answer that Gemini puts after the summary in a shortened history."""
    content = record.get("content") if record.get("type") == "gemini" else None
    return isinstance(content, list) and text_of(content) == "Got it. Thanks for the additional context!"
