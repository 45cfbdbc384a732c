"""A thread's prompts, their receipts, and the turns that answer them."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

from cockpit.agents.roster import AgentRemoved
from cockpit.ledger.events import Body, Event, epoch_seconds
from cockpit.ledger.folds import Fold

Receipt = Literal["queued", "held", "delivered", "uncertain", "failed"]
# Replies to these must hold deltas.
ASKS_FOR_DELTAS = ("kickoff", "round", "operator", "repair", "warning")
# The purpose of a prompt that only tells of new mail. It is no part of a round.
ABOUT_MAIL = "mail"
NO_REPLY = "no reply was captured"
_SCREENFUL = 4000


class PromptQueued(Body):
    KIND = "prompt.queued"
    id: str
    agent: str
    text: str
    # kickoff, round, operator, debate, repair, warning, recovery, brief, recall, mail or message
    purpose: str = "message"
    round: int = 0
    # Shared by the prompts of one broadcast.
    batch: str = ""
    typed: bool = False
    raw: bool = False
    first: bool = False
    # The name of the operator who sent it, if they have one.
    operator: str = ""


class PromptEdited(Body):
    KIND = "prompt.edited"
    id: str
    text: str
    # Whether the operator typed the new text.
    typed: bool = True


class PromptReleased(Body):
    KIND = "prompt.released"
    id: str


class PromptAttempted(Body):
    """Written before the paste. With no receipt after it, the prompt may or may not have arrived."""

    KIND = "prompt.attempted"
    id: str


class PromptWithdrawn(Body):
    """tmux refused the paste, because the pane had just changed. Nothing was typed, so the prompt waits again."""

    KIND = "prompt.withdrawn"
    id: str


class PromptReceipt(Body):
    KIND = "prompt.receipt"
    id: str
    status: Receipt
    reason: str = ""
    # The operator has looked into an uncertain prompt. That does not say whether it arrived.
    set_aside: bool = False


class WakesCapped(Body):
    """Whether mail is waiting for an agent that mail has woken as often as it may."""

    KIND = "prompt.wakes_capped"
    agent: str
    capped: bool


class TurnStarted(Body):
    """The actor is the agent."""

    KIND = "turn.started"
    turn: str
    prompt: str = ""
    session_id: str = ""
    transcript: str = ""


class TurnEnded(Body):
    """`problem` says why there is no reply."""

    KIND = "turn.ended"
    turn: str
    prompt: str = ""
    message: int | None = None
    problem: str = ""


@dataclass
class Prompt:
    queued: PromptQueued
    thread: str
    time: str
    text: str
    status: Receipt = "queued"
    reason: str = ""
    released: bool = False
    set_aside: bool = False
    attempted_at: float | None = None
    turn: str = ""
    ended: bool = False
    # Every word of it is the operator's own, so it may use the CLI's syntax.
    typed: bool = False
    by: str = ""
    # The events that had a say in its text, or in its being typed. The first queued it.
    sources: list[int] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.queued.id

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
        extra = self.queued.model_extra or {}
        if "rules" not in extra:
            return {}
        fields = {name: extra[name] for name in ("release", "shadow_rules") if name in extra}
        # An edit or a recall may have taken one out.
        return fields | {"rules": [one for one in extra["rules"] if one in self.text]}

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
    no_reply: str = ""
    wakes_capped: bool = False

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
        typed = (prompt.text[-_SCREENFUL:] for prompt in reversed(self.sent) if prompt.attempted_at)
        return "\n".join(islice(typed, 5))


class Prompts(Fold):
    READS = (
        *(PromptQueued, PromptEdited, PromptReleased, PromptAttempted, PromptWithdrawn, PromptReceipt),
        *(TurnStarted, TurnEnded, AgentRemoved, WakesCapped),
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
            prompt = self.all[body.id] = Prompt(body, event.thread or "", event.time, body.text, typed=body.typed)
            prompt.by, prompt.sources = event.actor, [event.seq]
            conversation = self.of(body.agent)
            conversation.sent.append(prompt)
            conversation.queue.insert(0 if body.first else len(conversation.queue), prompt)
        elif isinstance(body, TurnStarted):
            self._start_turn(self.of(event.actor), event.seq, body)
        elif isinstance(body, TurnEnded):
            self._end_turn(self.of(event.actor), body)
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
            prompt.sources.append(event.seq)
        if isinstance(body, PromptEdited):
            prompt.text, prompt.typed = body.text, prompt.typed and body.typed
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
        if status not in ("queued", "held"):
            conversation = self.of(prompt.queued.agent)
            conversation.queue = [other for other in conversation.queue if other is not prompt]

    def _start_turn(self, conversation: Conversation, seq: int, body: TurnStarted) -> None:
        conversation.turn_seq = seq
        conversation.turn, conversation.turn_open, conversation.no_reply = body, True, ""
        if body.transcript:
            conversation.transcripts[body.transcript] = seq
        if prompt := self.all.get(body.prompt):
            # A CLI that is slow to report may have been given up on.
            prompt.ended = False
        self._answering(conversation, body.turn, body.prompt)

    def _end_turn(self, conversation: Conversation, body: TurnEnded) -> None:
        prompt = self.all.get(body.prompt)
        # Mail may well call for no words.
        silent = prompt is not None and prompt.queued.purpose == ABOUT_MAIL and body.problem == NO_REPLY
        conversation.no_reply = "" if silent else body.problem
        if conversation.turn and conversation.turn.turn == body.turn:
            conversation.turn_open = False
        if prompt:
            prompt.ended = True
        if body.message is not None:
            self._answering(conversation, body.turn, body.prompt)

    def _answering(self, conversation: Conversation, turn: str, prompt_id: str) -> None:
        """The CLI's own word is the best receipt there is, even after an `uncertain`."""
        if prompt := self.all.get(prompt_id):
            prompt.turn, conversation.prompt_of[turn] = turn, prompt_id
            conversation.unseen = [other for other in conversation.unseen if other is not prompt]
            self._settle(prompt, "delivered", "")
