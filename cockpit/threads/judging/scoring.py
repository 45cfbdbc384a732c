"""A thread's scorecard as it stands, and the feedback that follows from it."""

from dataclasses import replace

from cockpit.agents.roster import Roster
from cockpit.errors import Refused
from cockpit.instruments.score import MAXIMUM
from cockpit.lab.corpus.catalogue import Catalogue
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.threads import sending
from cockpit.threads.directory import open_state
from cockpit.threads.findings import evidence
from cockpit.threads.judging.marking import Scorecard, judge
from cockpit.threads.method import applying
from cockpit.threads.state import ThreadState

_MOST_FAULTS_SENT = 10


def scorecard(lab: Lab, state: ThreadState) -> Scorecard:
    roles = {agent.name: agent.roles[state.id] for agent in lab.ledger.fold(Roster).on(state.id)}
    found = judge(lab.root, state, evidence.pack(lab, state.id), lab.ledger.fold(Catalogue), roles)
    return replace(found, applied=applying.applied(lab, state.id))


def send_feedback(lab: Lab, thread: str, actor: str, names: list[str]) -> list[str]:
    """Each change goes to its role, and each fault to its author; or all to those named. Returns the prompts' ids."""
    state = open_state(lab, thread)
    if state.round.sealed:
        cause = f"Round {state.round.number} is blind, and feedback would tell of the others' answers."
        raise Refused("ROUND_BLIND", f"{cause} Send it when everyone has answered.")
    found, agents = scorecard(lab, state), sending.recipients(lab, thread, names)
    changes = [mark for mark in found.score.best_changes() if mark.criterion.role != OPERATOR]
    held, sent = {agent.roles[thread] for agent in agents}, []
    for agent in agents:
        # A change whose role nobody holds goes to everyone.
        own = [m for m in changes if names or m.criterion.role == agent.roles[thread] or m.criterion.role not in held]
        lines = [f"- {mark.change} It is worth {mark.missing} points." for mark in own]
        lines += [f"- Mend this: {f.reason}." for f in found.faults if f.author == agent.name][:_MOST_FAULTS_SENT]
        if lines:
            head = f"Feedback on {thread}, which scores {found.score.total} of {MAXIMUM}. These would help most:"
            tail = "Answer with deltas. Add only what you believe: copies and keywords earn nothing."
            text = "\n".join([head, "", *lines, "", tail])
            sent += sending.broadcast(lab, thread, [agent.name], text, actor, typed=False)
    if not sent:
        raise Refused("NO_FEEDBACK", "Nothing in the feedback is for these agents. `cockpit feedback` shows it.")
    return sent
