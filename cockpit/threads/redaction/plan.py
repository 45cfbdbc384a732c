"""Works out what a redaction must cover: the named bodies, what was made from them, and copies of their text."""

import base64
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.lab.record.proving import record_at
from cockpit.ledger.events import Event, epoch_seconds
from cockpit.ledger.redactions import NEVER_REDACTED, Redacted, StandIn
from cockpit.threads.redaction import shapes, traces
from cockpit.threads.redaction.traces import Phrase, Traces

# By kind, the member that names the event which it was made from, or is a part of.
_MADE_FROM = {"message.read": "message", "mail.attached": "message", "corpus.added": "text_seq"}
_MADE_FROM |= {"debate.turn_spoken": "message"}
# One text is often recorded several times in one step: as a prompt to each agent, and as mail.
_TEXT = {"prompt.queued": "text", "mail.sent": "body", "artifact.published": "markdown"}
_ONE_STEP_SECONDS = 2
_MOST_PHRASES = 200_000


def body_of(event: Event) -> dict[str, Any]:
    body: dict[str, Any] = json.loads(event.raw_body or b"{}")
    return body


class Plan:
    def __init__(self, lab: Lab, seqs: Sequence[int], texts: Sequence[str]) -> None:
        self._lab, self._seen = lab, -1
        # By `seq`: the event, and what is to be left of its body.
        self.changes: dict[int, tuple[Event, dict[str, Any] | None]] = {}
        self.whole: set[int] = set()
        # Earlier events with a key-like word of the named ones. It came from there, so they are not copies.
        self.earlier: list[int] = []
        # Events that hold the text in an id or a name, which can't be changed.
        self.stuck: list[int] = []
        # Later events that repeat a word which might be the secret, but might as well not.
        self.repeated: list[int] = []
        self._texts = texts
        for event in self._with_relatives(map(self._named, seqs)):
            self.whole.add(event.seq)
            self.changes[event.seq] = event, shapes.emptied(event.kind, body_of(event))
        sure, likely, doubtful = self._own_phrases()
        self._doubtful = Traces(doubtful)
        given = {words for text in texts for words, _ in traces.lines_in(text)}
        self.sure, self.traces = Traces(sure | given, texts), Traces(sure | likely | given, texts)
        self.catch_up()

    def catch_up(self) -> None:
        """Look for copies in the events that have come since the last look."""
        for event in self._lab.ledger.read(after=self._seen) if self.traces or self._doubtful else ():
            self._seen = event.seq
            if event.seq not in self.whole and event.kind not in (*NEVER_REDACTED, StandIn.KIND):
                self._look_in(event)
                self._note_doubt(event)

    def _named(self, seq: int) -> Event:
        record = record_at(self._lab, seq)
        if record.kind in NEVER_REDACTED:
            raise Refused("NOT_REDACTABLE", f"Event {seq} is a {record.kind}: it holds no text, and `verify` needs it.")
        event = self._lab.ledger.get(seq)
        assert event is not None
        if event.raw_body is None and not event.redacted:
            raise CockpitError("LEDGER_DAMAGED", f"Event {seq} has lost its body. Run `cockpit verify`.")
        return self._named(body_of(event)["event"]) if event.kind == StandIn.KIND and event.raw_body else event

    def _with_relatives(self, named: Iterable[Event]) -> Iterator[Event]:
        ledger = self._lab.ledger
        found = {event.seq: event for event in named if not event.redacted}
        for event in list(found.values()):
            if event.kind in ("message.read", "corpus.added", "debate.turn_spoken"):
                source = ledger.get(body_of(event)[_MADE_FROM[event.kind]])
                found |= {source.seq: source} if source and not source.redacted else {}
        for event in list(found.values()):
            found |= {twin.seq: twin for twin in self._twins(event)}
        for event in ledger.read(after=min(found), kinds=list(_MADE_FROM)) if found else ():
            if body_of(event).get(_MADE_FROM[event.kind]) in found:
                found[event.seq] = event
        return iter(found.values())

    def _twins(self, event: Event) -> Iterator[Event]:
        if event.kind == "thread.opened":
            changes = self._lab.ledger.read(after=event.seq, thread=event.thread, kinds=["artifact.changed"])
            yield from [change for change in changes if body_of(change).get("seed")][:1]
        elif event.kind in _TEXT and not _is_own_work(event.kind, body := body_of(event)):
            for other in self._lab.ledger.read(thread=event.thread, kinds=list(_TEXT)):
                near = abs(epoch_seconds(other.time) - epoch_seconds(event.time)) <= _ONE_STEP_SECONDS
                if near and other.actor == event.actor and body_of(other)[_TEXT[other.kind]] == body[_TEXT[event.kind]]:
                    yield other

    def _own_phrases(self) -> tuple[set[Phrase], set[Phrase], set[Phrase]]:
        """Those that can only be copies, those that someone might also say by chance, and those only to warn of."""
        tokens, sure, likely, doubtful = (set[Phrase]() for _ in range(4))
        sources = [(event, body_of(event)) for event, _ in self.changes.values()]
        composed = any(_is_composed(event.kind, body) for event, body in sources)
        for event, body in sources:
            for text in shapes.words_of(event.kind, body):
                for words, is_odd in traces.tokens_in(text):
                    (tokens if is_odd else likely).add(words)
                    doubtful.add(words)
                for words, is_odd in traces.passwords_in(text):
                    (tokens if is_odd else doubtful).add(words)
                for words, is_long in () if composed else traces.lines_in(text):
                    if len(sure) + len(likely) < _MOST_PHRASES:
                        (sure if is_long else likely).add(words)
        candidates, old, names = Traces(tokens | sure | likely | doubtful), set[Phrase](), set[str]()
        for event in self._lab.ledger.read() if candidates else ():
            names.update((event.actor, event.thread or ""))
            if event.seq >= min(self.whole):
                break
            if event.kind != StandIn.KIND:
                old |= (known := candidates.found_in((event.raw_body or b"").decode()))
                if known & tokens and any(
                    Traces(tokens).found_in(text) for text in shapes.words_of(event.kind, body_of(event))
                ):
                    self.earlier.append(event.seq)
        old.update(map(traces.phrase, names))
        return (tokens | sure) - old, likely - old, doubtful - tokens - old

    def _note_doubt(self, event: Event) -> None:
        if self._doubtful and self._doubtful.may_be_in((event.raw_body or b"").decode()):
            left = self.changes[event.seq][1] if event.seq in self.changes else body_of(event)
            if any(map(self._doubtful.found_in, shapes.words_of(event.kind, left))):
                self.repeated.append(event.seq)

    def _look_in(self, event: Event) -> None:
        if event.kind == "mail.attached":
            with suppress(KeyError, ValueError):
                text = base64.b64decode(body_of(event)["base64"]).decode(errors="replace")
                if self.sure.strike(text) != text:
                    self.changes[event.seq] = event, None
            return
        if not self.traces.may_be_in((event.raw_body or b"").decode()):
            return
        body = body_of(event)
        copies = _source_of(body) in self.whole or not _is_own_work(event.kind, body)
        left = shapes.struck(event.kind, body, (self.traces if copies else self.sure).strike)
        if left != body:
            self.changes[event.seq] = event, None if event.kind == Redacted.KIND else left
        if any(text in json.dumps([left, event.actor, event.thread], ensure_ascii=False) for text in self._texts):
            self.stuck.append(event.seq)


def _source_of(body: dict[str, Any]) -> int | None:
    """The event that its text was copied from. A memory names it under `source`."""
    source = body.get("source")
    return source.get("seq") if isinstance(source, dict) else body.get("source_seq")


def _is_own_work(kind: str, body: dict[str, Any]) -> bool:
    """Not put together by the cockpit from what others wrote."""
    if kind == "mail.sent":
        return body.get("source") != "cockpit"
    return kind.startswith(("message.read", "debate.")) or not shapes.keeps_shape(kind)


def _is_composed(kind: str, body: dict[str, Any]) -> bool:
    """Its lines are a template's, or others' work, which are not to be struck from the rest of the lab."""
    return kind == "artifact.published" or (kind == "prompt.queued" and body.get("purpose") != "message")
