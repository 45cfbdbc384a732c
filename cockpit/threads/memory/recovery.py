"""Gives an agent its place back, after a restart or when its CLI has shortened its conversation."""

from collections import defaultdict

from cockpit.agents import queue
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Agent
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.threads import compose, sending
from cockpit.threads.directory import state_of
from cockpit.threads.memory import recall

PURPOSE = "recovery"
_RESTORING = (PURPOSE, "brief")
_CAUSES = {
    "restarted": "You were restarted",
    "compacted": "Your conversation was compacted",
    "cleared": "Your conversation was cleared",
}


class ContextLost(Body):
    """The actor is the agent. `how` is "compacted" or "cleared"."""

    KIND = "memory.context_lost"
    how: str


class _Losses(Fold):
    READS = (ContextLost,)

    def __init__(self) -> None:
        super().__init__()
        # By agent and `how`: the event of the latest.
        self.last: defaultdict[tuple[str, str], int] = defaultdict(lambda: -1)

    def apply(self, event: Event, body: ContextLost) -> None:
        self.last[event.actor, body.how] = event.seq


def note_loss(lab: Lab, agent: Agent, how: str, once: str) -> None:
    """Record that an agent's conversation was "compacted" or "cleared", and queue what it needs to go on."""
    if lab.ledger.find(once):
        return
    with lab.ledger.transaction():
        conversation = lab.ledger.fold(Prompts, agent.thread).of(agent.name)
        # A hook, the transcript and the operator's own command may each tell of one loss.
        if (
            lab.ledger.find(once)
            or lab.ledger.fold(_Losses, agent.thread).last[agent.name, how] > conversation.turn_seq
        ):
            return
        lab.ledger.append(ContextLost(how=how), actor=agent.name, thread=agent.thread, once=once)
        # If these prompts themselves fill its context, a third would go on for ever.
        if how == "compacted" and [one.queued.purpose in _RESTORING for one in conversation.sent[-2:]] == [True, True]:
            return
        # Each prompt of an inquiry is complete in itself.
        needs_brief = agent.roles[agent.thread] and not state_of(lab, agent.thread).asking
        if not (needs_brief and _brief(lab, agent)):
            remind(lab, agent, how)


def remind(lab: Lab, agent: Agent, how: str) -> bool:
    """Queue its last checkpoint, what that names and its open tasks, ahead of all else. False if it has none."""
    with lab.ledger.transaction():
        state, conversation = state_of(lab, agent.thread), lab.ledger.fold(Prompts, agent.thread).of(agent.name)
        if state.closed or not (notes := recall.for_recovery(lab, agent.name)):
            return False
        for stale in [one for one in conversation.queue if one.queued.purpose == PURPOSE and one.waiting]:
            queue.give_receipt(lab, agent.thread, stale.id, "failed", "a newer reminder took its place")
        text = compose.recovery(agent.thread, agent.name, _CAUSES[how], notes)
        sending.prompt(lab, agent.thread, agent, text, COCKPIT, purpose=PURPOSE, round=state.round.number, first=True)
    return True


def _brief(lab: Lab, agent: Agent) -> bool:
    """Queue its role and the delta format again. False if a broken template or setting prevents that."""
    state, conversation = state_of(lab, agent.thread), lab.ledger.fold(Prompts, agent.thread).of(agent.name)
    if any(one.waiting and one.queued.purpose in ("brief", "kickoff") for one in conversation.queue[:1]):
        return True
    try:
        text = compose.brief(lab, state, sending.addressee(lab, agent, state.id), wants_answer=False)
    except CockpitError:
        return False
    if not state.closed:
        sending.prompt(lab, state.id, agent, text, COCKPIT, purpose="brief", round=state.round.number, first=True)
    return True
