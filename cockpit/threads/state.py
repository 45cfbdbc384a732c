"""A thread's research, as a fold over its events."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, ClassVar, NamedTuple, Self

from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.protocol import merge
from cockpit.protocol.artifact import Artifact, Stamp
from cockpit.protocol.deltas import BadDelta, Delta, Rejection, Repair
from cockpit.protocol.ids import IdBook
from cockpit.protocol.schema import CRITIQUES, TESTS
from cockpit.threads import events as e
from cockpit.threads.answers.events import AskEnded, AskResumed, AskStarted


@dataclass
class Step:
    """The deltas of one message or one command."""

    stamp: Stamp
    deltas: list[Delta]
    excluded: set[int] = field(default_factory=set)
    seed: bool = False


class Remark(NamedTuple):
    """A repair or a rejection, with the message that it is about."""

    sender: str
    message: int | None
    about: Repair | Rejection

    def to_json(self) -> dict[str, Any]:
        return {"sender": self.sender, "message_id": self.message, **self.about.model_dump()}


@dataclass
class Merged:
    artifact: Artifact = field(default_factory=Artifact)
    # Deltas from messages; and deltas that no longer apply, since what they built on was left out.
    applied: int = 0
    orphans: list[Remark] = field(default_factory=list)
    contributors: dict[str, str] = field(default_factory=dict)

    def take(self, step: Step) -> None:
        for index, delta in enumerate(step.deltas):
            if index in step.excluded:
                continue
            try:
                merge.apply(self.artifact, delta, step.stamp)
            except BadDelta as error:
                self.orphans.append(Remark(step.stamp.author, step.stamp.message, error.at(delta.line)))
            else:
                self.applied += step.stamp.message is not None
                if not step.seed:
                    self.contributors[step.stamp.author] = step.stamp.time


@dataclass
class Round:
    number: int = 1
    seq: int = 0
    blind: bool = False
    deadline: float | None = None
    # The only members that it asks. Empty means all.
    only: list[str] = field(default_factory=list)
    revealed: bool = False
    answered: set[str] = field(default_factory=set)
    # Everyone who has written at all.
    heard: set[str] = field(default_factory=set)
    published: bool = False
    critiqued: bool = False
    stopped: str = ""
    # By sender: how often their deltas were sent back, and whether the latest is "repairing" or "given up".
    returns: dict[str, int] = field(default_factory=dict)
    trouble: dict[str, str] = field(default_factory=dict)
    # By sender, then by turn: the deltas that have been applied.
    digests: dict[str, dict[str, set[str]]] = field(default_factory=dict)
    # By sender, in a blind round: the ids that their messages have taken since it opened.
    added: dict[str, list[str]] = field(default_factory=dict)

    @property
    def sealed(self) -> bool:
        return self.blind and not self.revealed


class Version(NamedTuple):
    number: int
    seq: int
    time: str


class Toggle(NamedTuple):
    step: int
    indexes: list[int]
    included: bool


class ThreadState(Fold):
    READS: ClassVar[tuple[type[Body], ...]] = (
        *(e.ThreadOpened, e.ThreadClosed, e.ThreadReopened, e.PolicySet, e.RoundOpened, e.RoundRevealed),
        *(e.RoundsStopped, e.MessageRead, e.ArtifactChanged, e.ArtifactInherited, e.DeltasToggled),
        *(e.ArtifactPublished, e.InterventionRecorded, AskStarted, AskResumed, AskEnded),
    )

    def __init__(self) -> None:
        super().__init__()
        self.id = self.created_at = self.updated_at = ""
        self.opened = e.ThreadOpened()
        self.closed = False
        # Whether `cockpit ask` started the thread, and whether it is running its rounds now.
        self.asked = self.asking = False
        # The round in which it last stopped doing so, or 0.
        self.inquiry_round = 0
        self.policy = e.RoundPolicy()
        self.rounds: list[Round] = []
        self.steps: dict[int, Step] = {}
        self.ids = IdBook()
        self.repairs: list[Remark] = []
        self.rejections: list[Remark] = []
        self.strangers: dict[str, str | None] = {}
        self.versions: list[Version] = []
        self.interventions: list[tuple[Event, e.InterventionRecorded]] = []
        self.undo_stack: list[Toggle] = []
        self.redo_stack: list[Toggle] = []
        # When each test's result was first known. An undo does not make it unknown again.
        self.first_result: dict[str, int] = {}
        self.examples: set[str] = set()
        # The artifact has changed since its last version.
        self.unpublished = True
        self._merged: Merged | None = Merged()
        # By reader, while a round is blind. They are kept up, since each message is held against its sender's.
        self._blind_views: dict[str | None, tuple[dict[int, Step], Merged]] = {}

    @property
    def round(self) -> Round:
        return self.rounds[-1] if self.rounds else Round()

    @property
    def merged(self) -> Merged:
        if self._merged is None:
            self._merged = self.merge_only(lambda step: True)
        return self._merged

    @property
    def artifact(self) -> Artifact:
        return self.merged.artifact

    def merge_only(self, wanted: Callable[[Step], bool]) -> Merged:
        merged = Merged()
        for step in filter(wanted, self.steps.values()):
            merged.take(step)
        return merged

    def seen_by(self, reader: str | None) -> Self:
        """While a round is blind: the thread as it was when the round opened, and what the reader and operator add."""
        if not self.round.sealed:
            return self
        if reader not in self._blind_views:
            steps = {seq: step for seq, step in self.steps.items() if self._shows(step, reader)}
            self._blind_views[reader] = steps, self.merge_only(lambda step: step.stamp.seq in steps)
        view = copy(self)
        (view.steps, view._merged), view._blind_views = self._blind_views[reader], {}
        return view

    def hidden_from(self, author: str) -> list[str]:
        """The ids that rivals' messages have taken in a round that is still blind."""
        if not self.round.sealed:
            return []
        return list(chain.from_iterable(ids for sender, ids in self.round.added.items() if sender != author))

    def learns_from(self, sender: str, read: e.MessageRead) -> bool:
        """False for plain talk from someone who has already been heard in the round."""
        if read.deltas or read.repairs or read.rejections or read.passed or read.examples:
            return True
        if read.stranger and (sender not in self.strangers or read.claimed_role not in (None, self.strangers[sender])):
            return True
        return sender not in self.round.heard

    def apply(self, event: Event, body: Any) -> None:
        if self._blind_views and isinstance(body, e.RoundOpened | e.RoundRevealed | e.DeltasToggled):
            self._blind_views = {}
        match body:
            case e.MessageRead():
                self._read(event, body)
            case e.ThreadOpened():
                self.id, self.opened = event.thread or "", body
                self.created_at, self.updated_at = self.created_at or event.time, event.time
            case e.ThreadClosed() | e.ThreadReopened():
                self.closed = isinstance(body, e.ThreadClosed)
            case AskStarted() | AskResumed() | AskEnded():
                self.asked, self.asking = True, not isinstance(body, AskEnded)
                self.inquiry_round = 0 if self.asking else self.round.number
            case e.PolicySet():
                self.policy, self.round.stopped = body.policy, ""
            case e.RoundOpened() if self.rounds and body.round == self.round.number:
                # A thread that existed before its kickoff starts in the round that it is in.
                self.round.seq, self.round.blind, self.round.deadline = event.seq, body.blind, body.deadline
                self.round.added = {}
            case e.RoundOpened():
                self.rounds.append(Round(body.round, event.seq, body.blind, body.deadline, body.only))
            case e.RoundRevealed():
                self.round.revealed = True
            case e.RoundsStopped():
                self.round.stopped = body.reason
            case e.ArtifactChanged():
                self._add(
                    Step(Stamp(event.seq, event.actor, event.time, self.round.number), body.deltas, seed=body.seed)
                )
                if not body.seed:
                    self._remember(Toggle(event.seq, list(range(len(body.deltas))), True), "do")
            case e.ArtifactInherited():
                for step in body.steps:
                    self._add(Step(step.stamp, step.deltas, set(step.excluded), step.seed))
            case e.DeltasToggled():
                self._toggle(event, body)
            case e.ArtifactPublished():
                self.versions.append(Version(body.version, event.seq, event.time))
                self.round.published, self.round.critiqued, self.unpublished = True, False, False
            case e.InterventionRecorded():
                self.interventions.append((event, body))

    def _read(self, event: Event, body: e.MessageRead) -> None:
        sender, current = event.actor, self.round
        self.examples.update(body.examples)
        if body.repairs or body.rejections:
            self.repairs += [Remark(sender, body.message, repair) for repair in body.repairs]
            self.rejections += [Remark(sender, body.message, rejection) for rejection in body.rejections]
        if body.stranger:
            self.strangers[sender] = body.claimed_role or self.strangers.get(sender)
        if body.deltas:
            self._add(Step(Stamp(event.seq, sender, event.time, body.round, body.message), body.deltas))
            current.digests.setdefault(sender, {}).setdefault(body.turn, set()).update(d.digest for d in body.deltas)
            if current.blind:
                current.added.setdefault(sender, []).extend(d.target for d in body.deltas if d.operation == "ADD")
        if body.round != current.number or body.aside:
            return
        current.heard.add(sender)
        if body.deltas or body.passed:
            current.answered.add(sender)
        if body.rejections:
            current.returns[sender] = current.returns.get(sender, 0) + body.returned
            current.trouble[sender] = "repairing" if body.returned else "given up"
        elif body.deltas or body.passed or any(repair.code == "REPEATED" for repair in body.repairs):
            current.trouble.pop(sender, None)

    def _add(self, step: Step) -> None:
        self.steps[step.stamp.seq] = step
        self.updated_at, self.unpublished = max(self.updated_at, step.stamp.time), True
        for delta in step.deltas:
            self.ids.note(delta, step.stamp.author, step.stamp.round)
            if delta.section == TESTS.name and delta.payload.get("status") in ("passed", "failed"):
                self.first_result.setdefault(delta.target, step.stamp.seq)
            elif delta.section == CRITIQUES.name and delta.operation == "ADD":
                self.round.critiqued = True
        if self._merged is not None:
            self._merged.take(step)
        for reader, (steps, merged) in self._blind_views.items():
            if self._shows(step, reader):
                steps[step.stamp.seq] = step
                merged.take(step)

    def _shows(self, step: Step, reader: str | None) -> bool:
        return step.seed or step.stamp.seq < self.round.seq or step.stamp.author in (reader, OPERATOR)

    def _toggle(self, event: Event, body: e.DeltasToggled) -> None:
        step = self.steps[body.step]
        step.excluded = step.excluded - set(body.indexes) if body.included else step.excluded | set(body.indexes)
        self._merged, self.updated_at, self.unpublished = None, max(self.updated_at, event.time), True
        self._remember(Toggle(body.step, body.indexes, body.included), body.action)

    def _remember(self, toggle: Toggle, action: str) -> None:
        if action == "undo":
            self.undo_stack.pop()
            self.redo_stack.append(toggle)
        else:
            self.undo_stack.append(toggle)
            self.redo_stack = self.redo_stack[:-1] if action == "redo" else []
