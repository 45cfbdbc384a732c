"""A thread's score, and its agents' rubrics and gates, from folds that are already at hand."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cockpit.instruments import coverage, gates, rubric
from cockpit.instruments.gates import GATES, Fault
from cockpit.instruments.rubric import Card, Contribution
from cockpit.instruments.score import Score, score
from cockpit.instruments.sources import Sources
from cockpit.instruments.work import Work
from cockpit.lab.corpus.catalogue import Catalogue
from cockpit.lab.names import OPERATOR
from cockpit.threads.citing.project import Project
from cockpit.threads.findings import evidence
from cockpit.threads.state import ThreadState

_NOT_JSON = ("INVALID_JSON", "CUT_OFF", "TOO_DEEP")


@dataclass(frozen=True)
class Scorecard:
    thread: str
    score: Score
    cards: list[Card]
    faults: list[Fault]
    work: Work
    # By operator card, the items that it was applied to.
    applied: dict[str, list[str]] = field(default_factory=dict)

    @property
    def operators(self) -> dict[str, list[str]]:
        return coverage.used(self.work, self.applied)

    @property
    def warnings(self) -> list[str]:
        return coverage.warnings(self.work, self.operators)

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
        rest: dict[str, Any] = {"roles": [card.to_json() for card in self.cards], "gates": self.gates_json()}
        rest |= {"operators_used": self.operators, "warnings": self.warnings}
        return {"thread_id": self.thread, **self.score.to_json(), **rest}


def judge(
    root: Path, state: ThreadState, pack: evidence.Pack, catalogue: Catalogue, roles: dict[str, str | None]
) -> Scorecard:
    transcript = frozenset(catalogue.transcript.sections) if catalogue.transcript else None
    known, project = evidence.anchors(pack.records.values()), Project(root, state.created_at)
    work = Work(state.artifact, Sources(transcript, known, catalogue.has_passage, project.check))
    answered_at = {step.stamp.author: step.stamp.message for step in state.steps.values() if step.stamp.message}
    unreadable = dict.fromkeys(
        (remark.sender, remark.message)
        for remark in state.rejections
        if remark.about.code in _NOT_JSON and answered_at.get(remark.sender, 0) <= (remark.message or 0)
    )
    faults = gates.faults(work, unreadable)
    cards = [rubric.card(work, given, faults) for given in _contributions(state, state.strangers | roles)]
    return Scorecard(state.id, score(work), cards, faults, work)


def _contributions(state: ThreadState, roles: dict[str, str | None]) -> list[Contribution]:
    """Those with a role, and any other agent who has written: one that was since removed, say."""
    given = {name: Contribution(name, role) for name, role in roles.items() if role}
    for step in state.steps.values():
        if not step.seed:
            own = given.setdefault(step.stamp.author, Contribution(step.stamp.author, ""))
            kept = [delta for index, delta in enumerate(step.deltas) if index not in step.excluded]
            own.deltas += kept
            own.sent.setdefault(step.stamp.message or step.stamp.seq, []).extend(kept)
            own.messages += 1
    for remark in state.rejections:
        own = given.setdefault(remark.sender, Contribution(remark.sender, ""))
        own.rejected += 1
        own.sent.setdefault(remark.message or 0, []).append(None)
    return [one for name, one in given.items() if name != OPERATOR]
