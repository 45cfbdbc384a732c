"""One round of an inquiry: prompts its agents, waits for them, and passes over those that can't answer."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from cockpit.agents import queue
from cockpit.agents.prompts import NO_REPLY, Conversation, Prompt, Prompts
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import Sighting, observe, profile_of
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.protocol.phrases import duration
from cockpit.reflexes.calls import Calls
from cockpit.threads import rounds, sending, staffing
from cockpit.threads.answers import budget, prompts, wording
from cockpit.threads.answers.events import PassedOver, StageClosed, StageOpened
from cockpit.threads.answers.inquiry import StageRecord
from cockpit.threads.answers.more_runs import MoreRuns
from cockpit.threads.answers.work import CannotGoOn, Work
from cockpit.threads.attention import need_of
from cockpit.threads.directory import state_of
from cockpit.threads.events import RoundOpened
from panes.errors import PaneError

_LOOK_SECONDS = 1
# A CLI may report a turn a little after its screen shows the end.
_SILENCE_SECONDS = 5
_STUCK_STATES = ("approval", "blocked", "limited", "unknown", "unreachable")
_OWN_PURPOSES = ("kickoff", "round")


class Trouble(NamedTuple):
    # It follows the agent's name.
    reason: str
    # How long it may last.
    seconds: float


def able(work: Work) -> list[Agent]:
    """Return the agents that a new round can ask. One that was passed over must have come back since."""
    lab, members = work.lab, [agent for agent in rounds.members(work.lab, work.thread) if not agent.stopped]
    state, sightings, found = state_of(lab, work.thread), observe(lab, members), []
    for agent in members:
        passed = [one for one in work.inquiry.stages_since_begun() if agent.name in one.passed_over]
        since = [one for one in state.rounds if passed and one.number > passed[-1].opened.round]
        heard = any(agent.name in one.heard for one in since)
        if sightings[agent.name].state != "dead" and (not passed or heard or sightings[agent.name].state == "idle"):
            found.append(agent)
    return found


def begin(work: Work, opened: StageOpened) -> None:
    """Open a round. The first is the thread's own first round, which is blind."""
    lab = work.lab
    with work.transaction():
        state = state_of(lab, work.thread)
        opened.round = state.round.number + (1 if work.inquiry.stages else 0)
        if work.inquiry.stages:
            lab.ledger.append(RoundOpened(round=opened.round, only=opened.agents), actor=COCKPIT, thread=work.thread)
        work.record(opened)


def finish(work: Work) -> None:
    """Wait until each agent of the open round has answered or been passed over, and close it.

    Raises CannotGoOn if nobody answered and nobody else could. The round then stays open for a resumption.
    """
    troubled: dict[str, tuple[str, float]] = {}
    more_runs = MoreRuns(work)
    while waiting := _waiting(work, stage := work.inquiry.stages[-1]):
        work.doing(f"Waiting for {wording.listed([agent.name for agent in waiting])}")
        for agent in waiting:
            if reason := _prompt_if_due(work, stage, agent) or _overdue(work, stage, agent, troubled):
                _pass_over(work, stage, agent, reason)
        # A challenger that answers at once is not kept waiting for a run.
        is_slow = time.time() - stage.time >= _LOOK_SECONDS
        if _waiting(work, work.inquiry.stages[-1]) and not (is_slow and more_runs.run_one()):
            work.wake.wait(_LOOK_SECONDS)
            work.wake.clear()
    more_runs.record()
    state = state_of(work.lab, work.thread)
    heard = next(one.answered for one in state.rounds if one.number == stage.opened.round)
    is_challenge = stage.opened.stage == "challenge"
    # Half of an objection is no answer.
    answered = [
        name for name in stage.opened.agents if name in heard and not (is_challenge and name in stage.passed_over)
    ]
    others = [agent for agent in able(work) if agent.name not in stage.opened.agents]
    if not (answered or others or is_challenge):
        causes = "; ".join(f"{name} {reason}" for name, reason in stage.passed_over.items()) or "it has no agents"
        raise CannotGoOn(f"Nobody could answer round {stage.opened.round}: {causes}.")
    with work.transaction():
        if (state := state_of(work.lab, work.thread)).round.sealed:
            rounds.reveal(work.lab, state, "everyone had answered or been passed over")
        work.record(StageClosed(round=stage.opened.round, answered=answered))


def withdraw_prompts(lab: Lab, thread: str, agents: Sequence[Agent], reason: str) -> None:
    """Take the prompts that have not been typed out of these agents' queues."""
    for agent in agents:
        for prompt in list(lab.ledger.fold(Prompts, thread).of(agent.name).queue):
            if prompt.waiting and prompt.queued.purpose in budget.COUNTED:
                queue.give_receipt(lab, thread, prompt.id, "failed", reason)


def _waiting(work: Work, stage: StageRecord) -> list[Agent]:
    lab, current = work.lab, state_of(work.lab, work.thread).round
    if current.number != stage.opened.round:
        return []
    asked = [agent for agent in lab.ledger.fold(Roster).on(work.thread) if agent.name in stage.opened.agents]
    return [
        agent
        for agent in asked
        if agent.name not in stage.passed_over
        and (
            agent.name not in current.answered
            or agent.name in current.trouble
            or _is_in_turn(work, stage, agent)
            or _was_cut_off(work, stage, agent)
        )
    ]


def _is_in_turn(work: Work, stage: StageRecord, agent: Agent) -> bool:
    """Return whether it may still add to an answer that it gave through a tool."""
    last = _conversation(work, agent).last_typed
    if last is None or last.ended or last.queued.round != stage.opened.round or agent.stopped:
        return False
    return (last.attempted_at or 0) >= agent.launched_at and profile_of(work.lab, agent).replies.source != "outbox"


def _was_cut_off(work: Work, stage: StageRecord, agent: Agent) -> bool:
    """Return whether a challenger's turn ended in an error, after it had said only a part."""
    return stage.opened.stage == "challenge" and _conversation(work, agent).no_reply not in ("", NO_REPLY)


def _conversation(work: Work, agent: Agent) -> Conversation:
    return work.lab.ledger.fold(Prompts, work.thread).of(agent.name)


def _own_prompts(work: Work, stage: StageRecord, agent: Agent) -> list[Prompt]:
    sent = _conversation(work, agent).sent
    return [one for one in sent if one.queued.round == stage.opened.round and one.queued.purpose in _OWN_PURPOSES]


def _prompt_if_due(work: Work, stage: StageRecord, agent: Agent) -> str:
    """Prompt an agent, unless its present conversation has this round's prompt. Returns why it can't be."""
    lab, begun = work.lab, work.inquiry.begun_seq
    if stage.opened.fresh and agent.launched_at < stage.time:
        try:
            staffing.restart(lab, agent.name, COCKPIT, fresh=True)
        except (CockpitError, PaneError) as error:
            return f"could not be started in a new conversation ({error})"
        agent = lab.ledger.fold(Roster).get(agent.name)
    for prompt in _own_prompts(work, stage, agent):
        is_recent = prompt.sources[0] > begun
        is_in_conversation = (prompt.attempted_at or 0) >= agent.launched_at and (is_recent or not prompt.ended)
        if prompt.waiting or is_in_conversation or (is_recent and (prompt.status == "failed" or not agent.spec.pane)):
            return ""
    if budget.turns_left(lab, work.thread) < 1:
        raise CannotGoOn(budget.spent(work.inquiry.terms, turns=True))
    text, number = prompts.write(work, stage.opened, agent), stage.opened.round
    is_first = len(work.inquiry.stages) == 1
    subject = (
        f"KICKOFF: [{work.thread}] {work.standing.state.opened.question}"
        if is_first
        else f"ROUND {number}: [{work.thread}]"
    )
    with work.transaction():
        purpose = "kickoff" if is_first else "round"
        sending.prompt(lab, work.thread, agent, text, COCKPIT, subject=subject, purpose=purpose, round=number)
    return ""


def _overdue(work: Work, stage: StageRecord, agent: Agent, troubled: dict[str, tuple[str, float]]) -> str:
    """Return why to stop waiting for an agent, or nothing. `troubled` keeps since when each has been in trouble."""
    now, timeout = time.time(), work.inquiry.terms.timeout
    agent = work.lab.ledger.fold(Roster).get(agent.name)
    sighting = observe(work.lab, [agent])[agent.name]
    if trouble := _trouble(work, stage, agent, sighting):
        kind = sighting.state if sighting.state not in _STUCK_STATES else "stuck"
        if troubled.get(agent.name, ("", 0))[0] != kind:
            troubled[agent.name] = kind, now
        if now - troubled[agent.name][1] >= min(trouble.seconds, timeout):
            return trouble.reason
    else:
        troubled.pop(agent.name, None)
    last = _conversation(work, agent).last_typed
    if now - max(stage.time, (last and last.attempted_at) or 0) >= timeout:
        return trouble.reason if trouble else f"did not answer within {duration(timeout)}"
    return ""


def _trouble(work: Work, stage: StageRecord, agent: Agent, sighting: Sighting) -> Trouble | None:
    lab, conversation, current = work.lab, _conversation(work, agent), state_of(work.lab, work.thread).round
    own, need = _own_prompts(work, stage, agent), need_of(agent, sighting, conversation, current, Calls())
    if agent.stopped or sighting.state == "dead":
        return Trouble(sighting.note or "has ended", 0)
    if conversation.unheard:
        return Trouble(need.reason if need else "can't be heard", 0)
    if own and own[-1].status == "failed":
        return Trouble(f"did not get its prompt ({own[-1].reason})", 0)
    is_held = any(one.status == "held" for one in conversation.queue) or any(one.in_doubt for one in own[-1:])
    if sighting.state in _STUCK_STATES or (is_held and sighting.state != "working"):
        return Trouble(need.reason if need else "can't be sent its prompt", lab.usable_settings.rounds.blocked_seconds)
    last = conversation.last_typed
    is_silent = not conversation.queue and last is not None and last.ended and sighting.state == "idle"
    has_new_try = bool(own) and own[-1].sources[0] > work.inquiry.begun_seq > current.seq and not is_silent
    if current.trouble.get(agent.name) == "given up" and not has_new_try and not _is_in_turn(work, stage, agent):
        return Trouble("sent deltas that could not be read, and has had its tries at mending them", 0)
    if is_silent:
        return Trouble(need.reason if need else "ended its turn without an answer", _SILENCE_SECONDS)
    return None


def _pass_over(work: Work, stage: StageRecord, agent: Agent, reason: str) -> None:
    with work.transaction():
        withdraw_prompts(work.lab, work.thread, [agent], "the round went on without it")
        work.record(PassedOver(round=stage.opened.round, agent=agent.name, reason=reason.rstrip(".")))
    work.call_operator(agent.name, f"was passed over: it {reason}")
