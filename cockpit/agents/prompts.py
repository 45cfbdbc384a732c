"""A thread's prompts, their receipts, and the turns that answer them."""

from sys import intern
from typing import Any

from cockpit.agents.conversation import ABOUT_MAIL, ASKS_FOR_DELTAS, NO_REPLY, Conversation, Prompt, Queued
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
from cockpit.agents.roster import AgentAdded, AgentLaunched, AgentRemoved
from cockpit.ledger.events import Body, Event, epoch_seconds
from cockpit.ledger.folds import Rereading

__all__ = ["ABOUT_MAIL", "ASKS_FOR_DELTAS", "NO_REPLY", "Conversation", "Prompt", "Prompts", "Queued"]


class Prompts(Rereading):
    READS = (
        *(PromptQueued, PromptEdited, PromptReleased, PromptAttempted, PromptWithdrawn, PromptReceipt),
        *(TurnStarted, TurnPaused, TurnEnded, TurnUnheard, LimitMet, LimitReset),
        *(AgentAdded, AgentLaunched, AgentRemoved, WakesCapped),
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
        elif isinstance(body, AgentLaunched):
            self.of(body.name).unheard = ""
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
