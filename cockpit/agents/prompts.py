"""A thread's prompts, their receipts, and the turns that answer them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from sys import intern
from typing import Any, NamedTuple, Self

from cockpit.agents.prompt_events import (
    LimitMet,
    LimitReset,
    PromptAttempted,
    PromptEdited,
    PromptQueued,
    PromptReceipt,
    PromptReleased,
    PromptWithdrawn,
    Receipt,
    TurnEnded,
    TurnPaused,
    TurnStarted,
    TurnUnheard,
    WakesCapped,
)
from cockpit.agents.roster import AgentAdded, AgentRemoved
from cockpit.ledger.events import Body, Event, epoch_seconds
from cockpit.ledger.folds import Events, Rereading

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


class Prompts(Rereading):
    READS = (
        *(PromptQueued, PromptEdited, PromptReleased, PromptAttempted, PromptWithdrawn, PromptReceipt),
        *(TurnStarted, TurnPaused, TurnEnded, TurnUnheard, LimitMet, LimitReset),
        *(AgentAdded, AgentRemoved, WakesCapped),
    )

    def __init__(self) -> None:
        super().__init__()
        self.all: dict[str, Prompt] = {}
        self._conversations: dict[str, Conversation] = {}

    def of(self, agent: str) -> Conversation:
        return self._conversations.setdefault(agent, Conversation())

    def apply(self, event: Event, body: Any) -> None:
        if isinstance(body, PromptQueued):
            if body.id in self.all:
                return
            prompt = Prompt(Queued.of(body), intern(event.thread or ""), event.time, self.events, event.seq, body.text)
            prompt.typed, prompt.by, prompt.sources = body.typed, event.actor, (event.seq,)
            self.all[prompt.id] = prompt
            conversation = self.of(body.agent)
            conversation.sent.append(prompt)
            conversation.queue.insert(0 if body.first else len(conversation.queue), prompt)
        elif isinstance(body, TurnStarted):
            self._start_turn(self.of(event.actor), event, body)
        elif isinstance(body, TurnEnded | TurnPaused):
            self._end_turn(self.of(event.actor), event, body)
        elif isinstance(body, TurnUnheard):
            self.of(event.actor).unheard = body.cause
        elif isinstance(body, LimitMet):
            self.of(event.actor).limit = body
            if waiting := self.all.get(body.prompt):
                waiting.ended = False
                self.of(event.actor).deferred.append(waiting.id)
        elif isinstance(body, LimitReset):
            self._end_limit(self.of(body.agent), body.repeat)
        elif isinstance(body, AgentAdded):
            # A conversation that it takes up may have earlier turns, which are not its replies.
            self.of(body.name).heard_until = epoch_seconds(event.time)
        elif isinstance(body, AgentRemoved):
            # A later agent of the same name must not inherit its conversation.
            self._conversations.pop(body.name, None)
        elif isinstance(body, WakesCapped):
            self.of(body.agent).wakes_capped = body.capped
        elif body.id in self.all:
            self._change(self.all[body.id], event, body)

    def _change(self, prompt: Prompt, event: Event, body: Body) -> None:
        conversation = self.of(prompt.queued.agent)
        if isinstance(body, PromptEdited | PromptReleased | PromptWithdrawn):
            prompt.sources += (event.seq,)
        if isinstance(body, PromptEdited):
            prompt.reword(event.seq, body.text)
            prompt.typed = prompt.typed and body.typed
        elif isinstance(body, PromptReleased):
            prompt.released = True
        elif isinstance(body, PromptAttempted):
            prompt.attempted_at, prompt.status, prompt.reason = epoch_seconds(event.time), "queued", "being typed"
            conversation.last_typed = prompt
            conversation.unseen.append(prompt)
        elif isinstance(body, PromptWithdrawn):
            prompt.attempted_at, prompt.reason = None, ""
            conversation.unseen = [other for other in conversation.unseen if other is not prompt]
            typed = (other for other in conversation.sent if other.attempted_at)
            conversation.last_typed = max(typed, key=lambda other: other.attempted_at or 0, default=None)
        elif isinstance(body, PromptReceipt) and prompt.status != "delivered":
            prompt.set_aside = body.set_aside
            self._settle(prompt, body.status, body.reason)

    def _settle(self, prompt: Prompt, status: Receipt, reason: str) -> None:
        prompt.status, prompt.reason = status, reason
        # A release is for the screen that the operator saw, not for whatever holds the prompt next.
        prompt.released = prompt.released and status != "held"
        conversation = self.of(prompt.queued.agent)
        if status not in ("queued", "held") and any(other is prompt for other in conversation.queue):
            conversation.queue = [other for other in conversation.queue if other is not prompt]
            prompt.let_text_go()

    def _start_turn(self, conversation: Conversation, event: Event, body: TurnStarted) -> None:
        conversation.turn_seq, conversation.turn_time = event.seq, epoch_seconds(event.time)
        conversation.turn, conversation.turn_open = body, True
        conversation.no_reply = conversation.unheard = ""
        conversation.paused.pop(body.turn, None)
        if body.transcript:
            conversation.transcripts.pop(body.transcript, None)
            conversation.transcripts[body.transcript] = event.seq
        conversation.deferred = [other for other in conversation.deferred if other != body.prompt]
        if not conversation.deferred:
            conversation.limit = None
        if (prompt := self.all.get(body.prompt)) is None:
            return
        if not body.resumed:
            # A CLI that is slow to report may have been given up on.
            prompt.ended = False
            # The clock may have been set back.
            conversation.heard_until = min(conversation.heard_until, body.at or conversation.heard_until)
        if (earlier := self.all.get(conversation.prompt_of.get(body.turn, ""))) and earlier is not prompt:
            # The CLI took this prompt into a turn that was under way, and will answer both at once.
            earlier.ended = True
        self._answering(conversation, body.turn, body.prompt)

    def _end_turn(self, conversation: Conversation, event: Event, body: TurnEnded | TurnPaused) -> None:
        prompt = self.all.get(body.prompt)
        ended_at = epoch_seconds(event.time) if body.at is None else body.at
        conversation.heard_until = max(conversation.heard_until, ended_at)
        if conversation.turn and conversation.turn.turn == body.turn:
            conversation.turn_open = False
        if body.message is not None:
            conversation.last_reply, conversation.unheard = (body.turn, body.message), ""
            self._answering(conversation, body.turn, body.prompt)
        if isinstance(body, TurnPaused):
            conversation.paused[body.turn] = body
            return
        # The end of a wait says nothing of the turns since.
        if conversation.paused.pop(body.turn, None) is None or body.problem:
            # Mail may well call for no words.
            silent = prompt is not None and prompt.queued.purpose == ABOUT_MAIL and body.problem == NO_REPLY
            conversation.no_reply = "" if silent else body.problem
        if prompt:
            prompt.ended = True

    def _end_limit(self, conversation: Conversation, repeat: list[str]) -> None:
        for prompt in (self.all[one] for one in reversed(conversation.deferred)):
            if prompt.id in repeat:
                prompt.status, prompt.reason, prompt.attempted_at, prompt.turn = "queued", "", None, ""
                prompt.repeated, prompt.released, conversation.no_reply = True, False, ""
                conversation.queue.insert(0, prompt)
            else:
                prompt.ended = True
        conversation.limit, conversation.deferred = None, []

    def _answering(self, conversation: Conversation, turn: str, prompt_id: str) -> None:
        """The CLI's own word is the best receipt there is, even after an `uncertain`."""
        if prompt := self.all.get(prompt_id):
            prompt.turn, conversation.prompt_of[turn] = turn, prompt.id
            conversation.unseen = [other for other in conversation.unseen if other is not prompt]
            self._settle(prompt, "delivered", "")
