"""Moves each agent's queue: says why its first prompt waits, or types it."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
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
from panes.deliver import UNCONFIRMED, Delivery, Outcome
from panes.errors import PaneError
from panes.framing import to_paste
from panes.terminal import is_shell
from panes.tracker import Tracker

if TYPE_CHECKING:
    from cockpit.supervisor.doorkeeper import Doorkeeper

_RETRY_SECONDS = 0.1
# A CLI reports the end of a turn a moment after its screen shows it.
_TURN_END_SECONDS = 1
_TURN_START_SECONDS = 3


def _reports_due(conversation: Conversation, sighting: Sighting) -> float:
    """Until when an idle screen may be ahead of, or behind, what its CLI has yet to report."""
    last = conversation.last_typed
    if conversation.turn and last and last.status == "delivered" and not (last.turn or last.queued.raw):
        return (last.attempted_at or 0) + _TURN_START_SECONDS
    return sighting.since + _TURN_END_SECONDS if conversation.turn_open else 0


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

    def serve(
        self, agent: Agent, conversation: Conversation, tracker: Tracker | None, sighting: Sighting, now: float
    ) -> float | None:
        """Returns a time at which to be asked again, if only time stands in the way."""
        if agent.name not in self.typing and (cut_off := [one for one in conversation.queue if one.in_flight]):
            for prompt in cut_off:
                self._receipt(prompt, Outcome("uncertain", "the supervisor stopped while it was being typed"))
            # The next prompt must be judged on a conversation that holds these receipts.
            return now
        pane = tracker.frame.pane if tracker and tracker.frame else None
        if self._door and not self._door.admits(agent, conversation, pane, idle=sighting.state != "working"):
            return now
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
        if reason is None and now < (reported_by := _reports_due(conversation, sighting)):
            return reported_by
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

        def current() -> Prompt:
            return lab.ledger.fold(Prompts, prompt.thread).all[prompt.id]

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
        try:
            try:
                # Or `agent clear` could wipe the paste before its Enter.
                with ExitStack() as keyboard:
                    await asyncio.to_thread(keyboard.enter_context, controls.keyboard(lab, agent))
                    outcome = await delivery.run(frame)
            except PaneError as error:
                outcome = Outcome("uncertain", str(error)) if current().in_flight else None
            if outcome:
                self._receipt(prompt, outcome)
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
