"""A thread's score, its agents' rubrics and gates, and the feedback that follows from them."""

from dataclasses import dataclass
from typing import Any

from cockpit.agents.roster import Roster
from cockpit.errors import Refused
from cockpit.instruments import gates, rubric
from cockpit.instruments.gates import GATES, Fault
from cockpit.instruments.rubric import Card, Contribution
from cockpit.instruments.score import MAXIMUM, Score, score
from cockpit.instruments.sources import Sources
from cockpit.instruments.work import Work
from cockpit.lab.catalogue import Catalogue
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.threads import evidence, sending
from cockpit.threads.directory import open_state
from cockpit.threads.state import ThreadState

_NOT_JSON = ("INVALID_JSON", "CUT_OFF", "TOO_DEEP")
_MOST_FAULTS_SENT = 10


@dataclass(frozen=True)
class Scorecard:
    thread: str
    score: Score
    cards: list[Card]
    faults: list[Fault]

    @property
    def failed_gates(self) -> list[str]:
        return [gate for gate in GATES if any(fault.gate == gate for fault in self.faults)]

    def gates_json(self) -> list[dict[str, Any]]:
        return [
            {
                "name": gate,
                "rule": rule,
                "passed": gate not in self.failed_gates,
                "faults": [fault._asdict() for fault in self.faults if fault.gate == gate],
            }
            for gate, rule in GATES.items()
        ]

    def to_json(self) -> dict[str, Any]:
        rest = {"roles": [card.to_json() for card in self.cards], "gates": self.gates_json()}
        return {"thread_id": self.thread, **self.score.to_json(), **rest}


def scorecard(lab: Lab, state: ThreadState) -> Scorecard:
    roles = {agent.name: agent.roles[state.id] for agent in lab.ledger.fold(Roster).on(state.id)}
    return judge(state, evidence.pack(lab, state.id), lab.ledger.fold(Catalogue), roles)


def judge(state: ThreadState, pack: evidence.Pack, catalogue: Catalogue, roles: dict[str, str | None]) -> Scorecard:
    transcript = frozenset(catalogue.transcript.sections) if catalogue.transcript else None
    work = Work(state.artifact, Sources(transcript, evidence.anchors(pack.records.values()), catalogue.has_passage))
    answered_at = {step.stamp.author: step.stamp.message for step in state.steps.values() if step.stamp.message}
    unreadable = dict.fromkeys(
        (remark.sender, remark.message)
        for remark in state.rejections
        if remark.about.code in _NOT_JSON and answered_at.get(remark.sender, 0) <= (remark.message or 0)
    )
    faults = gates.faults(work, unreadable)
    cards = [rubric.card(work, given, faults) for given in _contributions(state, state.strangers | roles)]
    return Scorecard(state.id, score(work), cards, faults)


def _contributions(state: ThreadState, roles: dict[str, str | None]) -> list[Contribution]:
    """Those with a role, and any other agent who has written: one that was since removed, say."""
    given = {name: Contribution(name, role) for name, role in roles.items() if role}
    for step in state.steps.values():
        if not step.seed:
            own = given.setdefault(step.stamp.author, Contribution(step.stamp.author, ""))
            own.deltas += [delta for index, delta in enumerate(step.deltas) if index not in step.excluded]
            own.messages += 1
    for remark in state.rejections:
        given.setdefault(remark.sender, Contribution(remark.sender, "")).rejected += 1
    return [one for name, one in given.items() if name != OPERATOR]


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
