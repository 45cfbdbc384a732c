"""Keeps the Gate to this host's own records. Another host's approval counts once this one has recorded it."""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import TypeVar

from cockpit.agents.roster import Agent
from cockpit.lab import hosts
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.ledger.events import Event, epoch_seconds
from cockpit.ledger.folds import Fold
from cockpit.reflexes.decisions import ReflexDecided
from cockpit.reflexes.gate.permits import ActionHeld, DecisionAnswered, HoldEnded, Holds

R = TypeVar("R")
_RECENT = 12


class _Permits(Fold):
    READS = (ActionHeld, DecisionAnswered)

    def __init__(self) -> None:
        super().__init__()
        # By decision, the events that hold it or answer it.
        self.about: dict[int, list[int]] = defaultdict(list)
        self.seqs: list[int] = []

    def apply(self, event: Event, body: ActionHeld | DecisionAnswered) -> None:
        self.about[body.decision].append(event.seq)
        self.seqs.append(event.seq)


class _Rulings(Fold):
    READS = (ReflexDecided,)

    def __init__(self) -> None:
        super().__init__()
        self.of: dict[str, deque[Event]] = defaultdict(lambda: deque(maxlen=_RECENT))

    def apply(self, event: Event, body: ReflexDecided) -> None:
        if body.reflex == "gate" and "action" in body.inputs:
            self.of[body.agent].append(event)


def on_own_word(lab: Lab, agent: Agent, rule: Callable[[], R]) -> R:
    """The Gate's ruling, with no permit that was written elsewhere. It rules again if one came meanwhile."""
    while True:
        before = len(lab.ledger.fold(_Permits, agent.thread).seqs)
        _void_foreign(lab, agent)
        ruling = rule()
        if all(hosts.is_own_word(lab, seq) for seq in lab.ledger.fold(_Permits, agent.thread).seqs[before:]):
            return ruling


def rulings_are_own(lab: Lab, agent: Agent) -> bool:
    """The Gate may approve a dialog by itself on the strength of those since the agent's launch."""
    rulings = list(lab.ledger.fold(_Rulings, agent.thread).of[agent.name])
    return all(hosts.is_own_word(lab, one.seq) for one in rulings if epoch_seconds(one.time) >= agent.launched_at)


def _void_foreign(lab: Lab, agent: Agent) -> None:
    for held in list(lab.ledger.fold(Holds, agent.thread).open.values()):
        events = [held.decision, *lab.ledger.fold(_Permits, agent.thread).about[held.decision]]
        if held.agent == agent.name and not all(hosts.is_own_word(lab, seq) for seq in events):
            lab.ledger.append(HoldEnded(decision=held.decision, outcome="lapsed"), actor=COCKPIT, thread=agent.thread)
