"""Moves each agent's queue: says why its first prompt waits, or types it."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from cockpit.agents import controls, queue
from cockpit.agents.prompt_events import PromptAttempted, PromptWithdrawn, Receipt
from cockpit.agents.prompts import Conversation, Prompt, Prompts
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import Sighting
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.supervisor.prompt_reflexes import PromptReflexes
from panes.classify import obstacle
from panes.deliver import COVERED, UNCONFIRMED, UNSETTLED, Delivery, Outcome
from panes.errors import PaneError
from panes.framing import holds_paste, to_paste
from panes.terminal import is_shell
from panes.tracker import Tracker

if TYPE_CHECKING:
    from cockpit.supervisor.doorkeeper import Doorkeeper

_RETRY_SECONDS = 0.1
# A CLI reports the end of a turn a moment after its screen shows it.
_TURN_END_SECONDS = 1
_TURN_START_SECONDS = 3
_REDRAW_SECONDS, _LONGEST_REDRAW_SECONDS = 1.5, 10
# How long an input box must stay empty before a paste counts as lost: to a dialog, and to a CLI that was too busy.
_LOST_SECONDS = {COVERED: 3, UNSETTLED: 60}


@dataclass(frozen=True)
class _Unentered:
    """A prompt that was pasted into an input box, and never had its Enter."""

    prompt: Prompt
    delivery: Delivery
    reason: str
    since: float


def _reports_due(conversation: Conversation, sighting: Sighting) -> float:
    """Until when an idle screen may be ahead of, or behind, what its CLI has yet to report."""
    last = conversation.last_typed
    if conversation.turn and last and last.status == "delivered" and not (last.turn or last.queued.raw):
        return (last.attempted_at or 0) + _TURN_START_SECONDS
    return sighting.since + _TURN_END_SECONDS if conversation.turn_open else 0


def _redrawn_by(conversation: Conversation, tracker: Tracker | None, by_hand_at: float) -> float:
    """Return until when a command such as /clear may still redraw the screen, which would wipe a paste."""
    if tracker is None or not tracker.profile.input_box:
        return 0
    last = conversation.last_typed
    entered_at = max(by_hand_at, (last.attempted_at or 0) if last and last.queued.raw else 0)
    return min(tracker.changed_at + _REDRAW_SECONDS, entered_at + _LONGEST_REDRAW_SECONDS)


def _leftover(agent: Agent, conversation: Conversation, tracker: Tracker) -> str | None:
    """With no input box to look into, a paste that had no Enter could be submitted by the next prompt's."""
    last = conversation.last_typed
    if tracker.profile.input_box or last is None or not last.in_doubt or last.reason == UNCONFIRMED:
        return None
    same_launch = (last.attempted_at or 0) >= agent.launched_at
    return f"may still hold the text of {last.id}; look, then cancel or resend that" if same_launch else None


class Courier:
    def __init__(self, lab: Lab, wake: Callable[[], None], door: "Doorkeeper | None") -> None:
        self._lab, self._wake, self._door = lab, wake, door
        self.typing: dict[str, asyncio.Task[None]] = {}
        self._reflexes = PromptReflexes(lab)
        self._unentered: dict[str, _Unentered] = {}
        # By agent: when a command of the CLI's own left its input box. Infinite while one is there.
        self._commands: dict[str, float] = {}

    def serve(
        self, agent: Agent, conversation: Conversation, tracker: Tracker | None, sighting: Sighting, now: float
    ) -> float | None:
        """Returns a time at which to be asked again, if only time stands in the way."""
        self._note_command(agent, tracker, now)
        if agent.name not in self.typing and (cut_off := [one for one in conversation.queue if one.in_flight]):
            for prompt in cut_off:
                self._receipt(prompt, Outcome("uncertain", "the supervisor stopped while it was being typed"))
            # The next prompt must be judged on a conversation that holds these receipts.
            return now
        pane = tracker.frame.pane if tracker and tracker.frame else None
        if self._door and not self._door.admits(agent, conversation, pane, idle=sighting.state != "working"):
            return now
        if tracker and agent.name not in self.typing and (again := self._take_up(agent, tracker, now)):
            return again
        if not (waiting := [prompt for prompt in conversation.queue if prompt.waiting]):
            return None
        # As it is now, which is what was admitted. It may be edited before it is typed.
        first = replace(waiting[0])
        if tracker is None or tracker.frame is None:
            reason: str | None = sighting.note or "is starting"
        else:
            reason = (
                "is being sent another prompt"
                if agent.name in self.typing
                else obstacle(tracker.verdict, released=first.released) or _leftover(agent, conversation, tracker)
            )
        redrawn_by = _redrawn_by(conversation, tracker, self._commands.get(agent.name, 0))
        ready_at = max(_reports_due(conversation, sighting), redrawn_by)
        if reason is None and now < ready_at:
            return ready_at
        if reason is None:
            assert tracker
            due = self._reflexes.are_due(agent, first)
            if not due and (stopped := self._gated(agent, first)):
                queue.give_receipt(self._lab, first.thread, first.id, *stopped)
                return None
            work = self._review(agent, first) if due else self._deliver(agent, first, tracker)
            self.typing[agent.name] = asyncio.create_task(work)
            return None
        in_due_course = sighting.state in ("starting", "working") or agent.name in self.typing
        # One reason for all the ways of being busy, or each flicker of a screen would be an event.
        reason = "is busy" if in_due_course else reason
        status: Receipt = "queued" if in_due_course else "held"
        if news := [prompt for prompt in waiting if (prompt.status, prompt.reason) != (status, reason)]:
            with self._lab.ledger.transaction():
                for prompt in news:
                    queue.give_receipt(self._lab, prompt.thread, prompt.id, status, reason)
        return None

    def _note_command(self, agent: Agent, tracker: Tracker | None, now: float) -> None:
        """Note when the operator enters a command in the pane, which frees the queue before it has run."""
        if tracker and tracker.verdict.draft.startswith("/"):
            self._commands[agent.name] = math.inf
        elif self._commands.get(agent.name) == math.inf:
            self._commands[agent.name] = now

    def _take_up(self, agent: Agent, tracker: Tracker, now: float) -> float | None:
        """Finish a delivery that a dialog or a busy CLI cut short. Return a time, if the queue must wait."""
        if (left := self._unentered.get(agent.name)) is None:
            return None
        if left.delivery.pane.launch != agent.launch or not self._current(left.prompt).in_doubt:
            del self._unentered[agent.name]
            return None
        if tracker.verdict.state != "idle":
            return None
        draft, lost_at = tracker.verdict.draft, max(tracker.since, left.since) + _LOST_SECONDS[left.reason]
        if not draft and now < lost_at:
            return lost_at
        del self._unentered[agent.name]
        # A CLI that reports its prompts has not reported this one, so the dialog swallowed it.
        swallowed = not draft and left.reason == COVERED and left.delivery.reported is not None
        if swallowed or holds_paste(draft, left.delivery.text):
            delivery = replace(left.delivery, begin=lambda: self._current(left.prompt).in_doubt)
            self.typing[agent.name] = asyncio.create_task(
                self._type(agent, left.prompt, tracker, delivery, pasted=not swallowed)
            )
        return None

    def _current(self, prompt: Prompt) -> Prompt:
        return self._lab.ledger.fold(Prompts, prompt.thread).all[prompt.id]

    def _gated(self, agent: Agent, prompt: Prompt) -> tuple[Receipt, str] | None:
        settings = self._lab.settings.reflexes
        if settings.gate == "off":
            return None
        from cockpit.reflexes.gate.policy import policy_files

        if not policy_files(self._lab.root, settings):
            return None
        from cockpit.threads.reflexes.gating import before_prompt

        rule = partial(before_prompt, self._lab, agent, prompt)
        if self._door is None:
            return rule()
        from cockpit.threads.team.guarding import on_own_word

        return on_own_word(self._lab, agent, rule)

    async def _review(self, agent: Agent, prompt: Prompt) -> None:
        """The prompt is then judged afresh, since its agent's screen may have changed meanwhile."""
        try:
            await self._reflexes.act(agent, prompt)
        finally:
            del self.typing[agent.name]
            self._wake()

    async def _deliver(self, agent: Agent, prompt: Prompt, tracker: Tracker) -> None:
        lab, text, profile, frame = self._lab, prompt.text, tracker.profile, tracker.frame
        assert frame

        current = partial(self._current, prompt)

        def begin() -> bool:
            with lab.ledger.transaction():
                if unchanged := current().waiting and current().sources == prompt.sources:
                    lab.ledger.append(PromptAttempted(id=prompt.id), actor=COCKPIT, thread=prompt.thread)
            return unchanged

        def reported() -> bool:
            self._wake()
            return current().status == "delivered"

        reports = profile.replies.source != "outbox" and profile.typing.framed and not prompt.queued.raw
        typed = prompt.typed and (self._door is None or self._door.is_from_here(prompt))
        pasted = to_paste(text, prompt.id, profile.typing, typed=typed, raw=prompt.queued.raw)
        delivery = Delivery(
            lab.tmux,
            profile,
            frame.pane,
            pasted,
            prompt.released,
            begin,
            reported if reports else None,
            earlier=tracker.sent,
            shell=is_shell(agent.spec.command or profile.launch.command),
        )
        await self._type(agent, prompt, tracker, delivery, pasted=False)

    async def _type(self, agent: Agent, prompt: Prompt, tracker: Tracker, delivery: Delivery, *, pasted: bool) -> None:
        lab, frame, current = self._lab, tracker.frame, partial(self._current, prompt)
        assert frame
        try:
            try:
                # Or `agent clear` could wipe the paste before its Enter.
                with ExitStack() as keyboard:
                    await asyncio.to_thread(keyboard.enter_context, controls.keyboard(lab, agent))
                    outcome = await (delivery.finish() if pasted else delivery.run(frame))
            except PaneError as error:
                outcome = Outcome("uncertain", str(error)) if current().in_flight else None
            if outcome:
                self._receipt(prompt, outcome)
                if outcome.reason in _LOST_SECONDS and delivery.profile.input_box:
                    self._unentered[agent.name] = _Unentered(prompt, delivery, outcome.reason, time.time())
            elif current().in_flight:
                lab.ledger.append(PromptWithdrawn(id=prompt.id), actor=COCKPIT, thread=prompt.thread)
            if current().status == "delivered":
                tracker.took_prompt()
                self._reflexes.shadow(prompt)
            # The next prompt must be judged on a frame from after this one.
            await asyncio.sleep(_RETRY_SECONDS)
        except Exception:
            logging.exception("%s could not be delivered", prompt.id)
            await asyncio.sleep(1)
        finally:
            del self.typing[agent.name]
            self._wake()

    def _receipt(self, prompt: Prompt, outcome: Outcome) -> None:
        queue.give_receipt(self._lab, prompt.thread, prompt.id, outcome.status, outcome.reason)
