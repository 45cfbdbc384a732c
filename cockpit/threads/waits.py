"""Ends what an agent's turn waits for: a usage limit's reset, a background task, or any sign that it was heard."""

import re

from cockpit.agents import cli_homes, controls
from cockpit.agents.prompt_events import LimitDialogLeft, LimitReset, PromptReleased, TurnUnheard
from cockpit.agents.prompts import ASKS_FOR_DELTAS, Conversation, Prompt, Prompts
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import Sighting, profile_of
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.threads import following, turns
from cockpit.threads.directory import state_of
from panes.dialogs import read_request
from panes.resets import reset_time
from panes.transcript_search import FORMATS

# A turn that has given deltas probably left its task running on purpose, so it is waited for this much less.
_ANSWERED_SHARE = 0.1
# A CLI that looks busy may keep a prompt unrecorded until its MCP servers have started.
_UNHEARD_SECONDS = 90
_FIRST_HOOK_SECONDS = 3
# The name of the screen rule that fires only before a conversation's first prompt.
_NEW_CONVERSATION = "new-conversation"
_SCREEN_LAG_SECONDS = 3
_CLEARS = re.compile(r"\s*/(?:clear|new)(?:\s|$)")
# Gemini's, and Claude's when the reset is days away.
_HARMLESS_CHOICES = ("Keep trying", "Stop and wait for limit to reset")


def tend(lab: Lab, agent: Agent, conversation: Conversation, sighting: Sighting, now: float) -> float | None:
    """Do what is due for this agent, and return when more will be."""
    due = [_tend_pause(lab, agent, conversation, turn, sighting, now) for turn in list(conversation.paused)]
    if not agent.stopped:
        due += [_tend_limit(lab, agent, conversation, sighting, now), _answer_limit_dialog(lab, agent, sighting, now)]
        due.append(_notice_silence(lab, agent, conversation, sighting, now))
        _notice_clearing(lab, agent, conversation, sighting, now)
    return min((moment for moment in due if moment), default=None)


def _tend_pause(
    lab: Lab, agent: Agent, conversation: Conversation, turn: str, sighting: Sighting, now: float
) -> float | None:
    """End a turn whose background task goes on and on, as a server does, or has died with its agent."""
    paused, seconds = conversation.paused[turn], lab.usable_settings.panes.background_seconds
    due = paused.at + (seconds * _ANSWERED_SHARE if turns.gave_deltas(lab, agent, turn) else seconds)
    if sighting.state != "dead" and paused.at >= agent.launched_at:
        # While a subagent is at work, so is the agent.
        if sighting.state in ("working", "approval"):
            return None
        if now < due:
            return due
    turns.close_paused(lab, agent, turn)
    return None


def _tend_limit(lab: Lab, agent: Agent, conversation: Conversation, sighting: Sighting, now: float) -> float | None:
    """At a limit's reset, queue the prompts that met it again, and let the queue past the message on the screen."""
    if conversation.limit and now < conversation.limit.until:
        return conversation.limit.until
    if sighting.state not in ("idle", "limited") or sighting.forbids_release:
        return None
    first = conversation.queue[0] if conversation.queue else None
    is_stuck = first is not None and first.repeated and first.waiting and not first.released
    if conversation.limit or (is_stuck and sighting.state == "limited"):
        with lab.ledger.transaction():
            prompts = lab.ledger.fold(Prompts, agent.thread)
            if (current := prompts.of(agent.name)).limit and not current.turn_open:
                wanted = [one for one in current.deferred if _is_wanted(lab, prompts.all[one])]
                lab.ledger.append(LimitReset(agent=agent.name, repeat=wanted), actor=COCKPIT, thread=agent.thread)
            for prompt in lab.ledger.fold(Prompts, agent.thread).of(agent.name).queue[:1]:
                if prompt.waiting and not prompt.released and sighting.state == "limited":
                    lab.ledger.append(PromptReleased(id=prompt.id), actor=COCKPIT, thread=agent.thread)
    return None


def _is_wanted(lab: Lab, prompt: Prompt) -> bool:
    """Tell whether a prompt still has a use: the round that it asked about may have passed its deadline."""
    state = state_of(lab, prompt.thread)
    is_stale = prompt.queued.purpose in ASKS_FOR_DELTAS and 0 < prompt.queued.round < state.round.number
    # A kickoff also holds the agent's role, which no later round repeats.
    return bool(prompt.text) and not state.closed and (not is_stale or prompt.queued.purpose == "kickoff")


def _answer_limit_dialog(lab: Lab, agent: Agent, sighting: Sighting, now: float) -> float | None:
    """At the reset, leave a limit's dialog by the choice that changes neither the model nor the plan."""
    if sighting.state != "limited" or not sighting.forbids_release:
        return None
    due = reset_time(sighting.reset, sighting.since) or sighting.since + turns.UNKNOWN_RESET_SECONDS
    if now < due:
        return due
    if lab.ledger.find(once := f"limit-dialog:{agent.launch}:{due:.0f}"):
        return None
    try:
        with controls.keyboard(lab, agent):
            frame, verdict = controls.look(lab, agent)
            keys = [one.key for one in read_request(verdict.tail).choices if one.label in _HARMLESS_CHOICES]
            if keys and verdict.state == "limited" and verdict.covered:
                lab.ledger.append(LimitDialogLeft(agent=agent.name), actor=COCKPIT, thread=agent.thread, once=once)
                lab.tmux.press(frame.pane, keys[0])
    except Refused:
        return now + 1
    return None


def _notice_silence(lab: Lab, agent: Agent, conversation: Conversation, sighting: Sighting, now: float) -> float | None:
    """Record why an agent can't be heard: at once if it keeps no transcript, or else when nothing reports a prompt."""
    prompt, profile = conversation.last_typed, profile_of(lab, agent)
    layout = FORMATS.get(profile.replies.source)
    if not layout or conversation.unheard or not profile.typing.framed or sighting.state not in ("idle", "working"):
        return None
    hooks = "its hooks are switched off or were replaced, and " if profile.replies.hooks else ""
    is_new = conversation.turn_time < agent.launched_at
    if is_new and layout.off_variable and cli_homes.is_set(lab, agent, layout.off_variable):
        if now < (due := sighting.since + _FIRST_HOOK_SECONDS):
            return due
        if following.has_hooked(lab, agent):
            return None
        cause = f"{hooks}{layout.off_variable} turns its transcript off; unset that, and restart it"
    elif prompt and _is_unreported(agent, prompt):
        if not prompt.ended and now < (due := (prompt.attempted_at or 0) + _UNHEARD_SECONDS):
            return due
        folder = (cli_homes.in_use(lab, agent, layout) or cli_homes.usual(lab, agent, layout))[-1]
        fix = "see if a hook of yours blocked it, or share that folder if it runs in a container or elsewhere"
        cause = f"{hooks}no transcript in {folder} holds its prompt; {fix}"
    else:
        return None
    lab.ledger.append(TurnUnheard(cause=cause), actor=agent.name, thread=agent.thread)
    return None


def _is_unreported(agent: Agent, prompt: Prompt) -> bool:
    is_of_this_launch = (prompt.attempted_at or 0) >= agent.launched_at
    return is_of_this_launch and prompt.status == "delivered" and not (prompt.turn or prompt.queued.raw)


def _notice_clearing(lab: Lab, agent: Agent, conversation: Conversation, sighting: Sighting, now: float) -> None:
    """Brief an agent that was sent `/clear`, or whose screen shows a new conversation, ahead of its next prompt."""
    prompt, began = conversation.last_typed, max(conversation.turn_time, agent.launched_at)
    if prompt and prompt.queued.raw and prompt.status == "delivered" and (prompt.attempted_at or 0) > began:
        was_told = bool(_CLEARS.match(prompt.text)) and profile_of(lab, agent).replies.source in FORMATS
    else:
        was_told = False
    had_a_turn = conversation.turn_time > agent.launched_at and not conversation.turn_open
    # The screen may lag behind a first turn that was over in a moment.
    is_current = not sighting.draft and now > conversation.turn_time + _SCREEN_LAG_SECONDS
    if was_told or (sighting.rule == _NEW_CONVERSATION and had_a_turn and is_current):
        from cockpit.threads.memory import recovery

        recovery.note_loss(lab, agent, "cleared", f"cleared:{agent.launch}:{conversation.turn_seq}")
