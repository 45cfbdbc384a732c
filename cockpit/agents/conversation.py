"""One agent's prompts and turns, as the `Prompts` fold keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from sys import intern
from typing import Any, NamedTuple, Self

from cockpit.agents.prompt_events import (
    LimitMet,
    PromptEdited,
    PromptQueued,
    Receipt,
    TurnPaused,
    TurnStarted,
)
from cockpit.ledger.folds import Events

# Replies to these must hold deltas.
ASKS_FOR_DELTAS = ("kickoff", "round", "operator", "repair", "warning")
# The purpose of a prompt that only tells of new mail. It is no part of a round.
ABOUT_MAIL = "mail"
NO_REPLY = "no reply was captured"
_SCREENFUL = 4000
# A text too short to be worth letting go.
_SHORT = 100
_NO_MORE: Mapping[str, Any] = {}


class Queued(NamedTuple):
    """What a `PromptQueued` says besides its text. `more` holds the fields that other features add."""

    id: str
    agent: str
    purpose: str
    round: int
    batch: str
    typed: bool
    raw: bool
    operator: str
    more: Mapping[str, Any]

    @classmethod
    def of(cls, body: PromptQueued) -> Self:
        agent, purpose, operator = intern(body.agent), intern(body.purpose), intern(body.operator)
        more = body.model_extra or _NO_MORE
        return cls(body.id, agent, purpose, body.round, body.batch, body.typed, body.raw, operator, more)


@dataclass(slots=True)
class Prompt:
    """Once it is settled, its text is read from the ledger when asked for. So don't go through them all."""

    queued: Queued
    thread: str
    time: str
    _events: Events
    # The event that gave it its present text.
    _worded_at: int
    _text: str | None
    status: Receipt = "queued"
    reason: str = ""
    released: bool = False
    set_aside: bool = False
    attempted_at: float | None = None
    turn: str = ""
    # The agent is done with it. That is not so while its turn is paused, or while it waits for a limit's reset.
    ended: bool = False
    # It met a usage limit, and was queued a second time.
    repeated: bool = False
    # Every word of it is the operator's own, so it may use the CLI's syntax.
    typed: bool = False
    by: str = ""
    # The events that had a say in its text, or in its being typed. The first queued it.
    sources: tuple[int, ...] = ()
    # The digests of the deltas that its text shows, once someone has worked them out.
    examples: tuple[str, ...] | None = None

    @property
    def id(self) -> str:
        return self.queued.id

    @property
    def text(self) -> str:
        return self._read(self._worded_at) if self._text is None else self._text

    @property
    def edited(self) -> bool:
        return self._worded_at != self.sources[0]

    @property
    def first_text(self) -> str:
        return self._read(self.sources[0]) if self.edited else self.text

    def reword(self, seq: int, text: str) -> None:
        self._worded_at, self._text, self.examples = seq, text, None

    def let_text_go(self) -> None:
        if self._text and len(self._text) > _SHORT:
            self._text = None

    def _read(self, seq: int) -> str:
        if (event := self._events.get(seq)) is None or event.redacted:
            return ""
        return (event.body(PromptQueued) if seq == self.sources[0] else event.body(PromptEdited)).text

    @property
    def waiting(self) -> bool:
        """Nothing of it has been typed."""
        return self.status in ("queued", "held") and self.attempted_at is None

    @property
    def in_flight(self) -> bool:
        return self.status in ("queued", "held") and self.attempted_at is not None

    @property
    def in_doubt(self) -> bool:
        return self.status == "uncertain" and not self.set_aside

    def governed_by(self) -> dict[str, Any]:
        """The release and the rules that it carries. Until there is a release, a prompt has no such fields."""
        extra = self.queued.more
        if "rules" not in extra:
            return {}
        fields = {name: extra[name] for name in ("release", "shadow_rules") if name in extra}
        # An edit or a recall may have taken one out.
        text = self.text
        return fields | {"rules": [one for one in extra["rules"] if one in text]}

    def receipt_json(self) -> dict[str, Any]:
        return {"agent": self.queued.agent, "status": self.status, "reason": self.reason, "prompt_id": self.id}

    def to_json(self) -> dict[str, Any]:
        return {
            **self.receipt_json(),
            "thread_id": self.thread,
            "time": self.time,
            "purpose": self.queued.purpose,
            "text": self.text,
            "by": self.by,
            "operator": self.queued.operator,
            "set_aside": self.set_aside,
            **self.governed_by(),
        }


@dataclass
class Conversation:
    """One agent's side of it."""

    queue: list[Prompt] = field(default_factory=list)
    sent: list[Prompt] = field(default_factory=list)
    # Typed, but not yet seen in a turn.
    unseen: list[Prompt] = field(default_factory=list)
    last_typed: Prompt | None = None
    turn: TurnStarted | None = None
    turn_seq: int = -1
    turn_open: bool = False
    prompt_of: dict[str, str] = field(default_factory=dict)
    # With the event that last named each.
    transcripts: dict[str, int] = field(default_factory=dict)
    # Why the last turn gave no reply, or not a whole one.
    no_reply: str = ""
    # When the latest turn was recorded as started.
    turn_time: float = 0
    # Nothing that a transcript dates before this is news.
    heard_until: float = 0
    # By turn: those that wait for a background task.
    paused: dict[str, TurnPaused] = field(default_factory=dict)
    # The last message of the latest turn that had one.
    last_reply: tuple[str, int] | None = None
    # The usage limit that it waits at, and the ids of the prompts that are to be typed again at its reset.
    limit: LimitMet | None = None
    deferred: list[str] = field(default_factory=list)
    # Why its replies can't be heard at all.
    unheard: str = ""
    wakes_capped: bool = False
    _shown: tuple[object, str] = ((), "")

    def last_task(self) -> Prompt | None:
        """The last prompt typed, leaving out those that only told of mail."""
        if self.last_typed is None or self.last_typed.queued.purpose != ABOUT_MAIL:
            return self.last_typed
        return next((one for one in reversed(self.sent) if one.attempted_at and one.queued.purpose != ABOUT_MAIL), None)

    def outstanding(self) -> list[Prompt]:
        """The uncertain prompts, then the queue in order."""
        return [*(prompt for prompt in self.unseen if prompt.in_doubt), *self.queue]

    def lately_typed(self) -> str:
        """As much of the latest prompts as a screen could still show."""
        latest = list(islice((prompt for prompt in reversed(self.sent) if prompt.attempted_at), 5))
        if self._shown[0] != (sources := tuple(prompt.sources for prompt in latest)):
            self._shown = sources, "\n".join(prompt.text[-_SCREENFUL:] for prompt in latest)
        return self._shown[1]
