"""Gives an agent its place back, after a restart or when its CLI has shortened its conversation."""

from cockpit.agents import queue
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Agent
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import Body
from cockpit.threads import compose, sending
from cockpit.threads.directory import state_of
from cockpit.threads.memory import recall

PURPOSE = "recovery"
_CAUSES = {
    "restarted": "You were restarted",
    "compacted": "Your conversation was compacted",
    "cleared": "Your conversation was cleared",
}


class ContextLost(Body):
    """The actor is the agent. `how` is "compacted" or "cleared"."""

    KIND = "memory.context_lost"
    how: str


def note_loss(lab: Lab, agent: Agent, how: str, once: str) -> None:
    with lab.ledger.transaction():
        if lab.ledger.find(once):
            return
        lab.ledger.append(ContextLost(how=how), actor=agent.name, thread=agent.thread, once=once)
        if how == "cleared" and agent.roles[agent.thread] and _brief(lab, agent):
            return
        latest = lab.ledger.fold(Prompts, agent.thread).of(agent.name).sent[-2:]
        # If reminders themselves fill its context, a third would go on for ever.
        if [one.queued.purpose for one in latest] != [PURPOSE, PURPOSE] or how == "cleared":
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
    """It has lost its role and the delta format too. False if a broken template or setting prevents that."""
    state = state_of(lab, agent.thread)
    try:
        text = compose.brief(lab, state, sending.addressee(lab, agent, state.id), wants_answer=False)
    except CockpitError:
        return False
    if not state.closed:
        sending.prompt(lab, state.id, agent, text, COCKPIT, purpose="brief", round=state.round.number, first=True)
    return True
