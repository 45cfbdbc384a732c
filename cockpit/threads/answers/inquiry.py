"""An inquiry's state, and the verdicts on a thread's tests, as folds over their events."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import Event, epoch_seconds
from cockpit.ledger.folds import Fold
from cockpit.threads.answers import events as e

_QUICK_SECONDS = 0.5


@dataclass
class StageRecord:
    opened: e.StageOpened
    seq: int
    time: float
    # By agent, why the stage stopped waiting for it.
    passed_over: dict[str, str] = field(default_factory=dict)
    # None until the stage is closed.
    answered: list[str] | None = None


class Inquiry(Fold):
    READS = (
        *(e.AskStarted, e.AskResumed, e.SetupRan, e.CheckRan, e.GuardRan, e.PatchTried, e.StageOpened, e.PassedOver),
        *(e.StageClosed, e.RunRequested, e.RunAnswered, e.CheckAccepted, e.AskEnded, e.PatchApplied),
    )

    def __init__(self) -> None:
        super().__init__()
        self.terms, self.source = e.Terms(), e.Source()
        # The latest start or resumption. Its `seq` is -1 for a thread that is run by hand.
        self.begun_seq, self.begun_at = -1, 0.0
        self.setup_ran = ""
        self.checks: list[e.CheckRan] = []
        self.guards: list[e.GuardRan] = []
        self.accepted: set[str] = set()
        self.trials: list[e.PatchTried] = []
        self.stages: list[StageRecord] = []
        self.requests: dict[int, tuple[float, e.RunRequested]] = {}
        self.granted: dict[int, bool] = {}
        self.ended: e.AskEnded | None = None
        self.applied = False

    @property
    def exists(self) -> bool:
        return self.begun_seq >= 0

    @property
    def running(self) -> bool:
        return self.exists and self.ended is None

    @property
    def check(self) -> e.CheckRan | None:
        """Return the frozen check: the operator's if they gave one, and else the latest of an agent's that failed."""
        failed = (one for one in reversed(self.checks) if one.failures and not one.void)
        return next((one for one in failed if self.terms.check in ("", one.command)), None)

    @property
    def check_is_accepted(self) -> bool:
        check = self.check
        return check is not None and (check.author == OPERATOR or check.command in (self.terms.check, *self.accepted))

    @property
    def guard(self) -> e.GuardRan | None:
        """Return the frozen guard: the operator's if they gave one, and else the agents' that passes the most tests."""
        usable = (one for one in self.guards if not one.void and self.terms.guard in ("", one.command))
        return max(usable, key=lambda one: one.result.passed_count or len(one.result.passed), default=None)

    @property
    def basis(self) -> str:
        """Return a digest of all that a patch's trial depends on, besides the patch."""
        check, guard, terms = self.check, self.guard, self.terms
        return digest_of(check and check.command, guard and guard.command, terms.protect, terms.allow_edit, terms.setup)

    @property
    def open_stage(self) -> StageRecord | None:
        return self.stages[-1] if self.stages and self.stages[-1].answered is None else None

    def is_only_faster(self, tried: e.PatchTried) -> bool:
        """Return whether a patch failed the check while making it much quicker, as a cure can on a busy machine."""
        seconds = self.check.seconds if self.check else 0
        return tried.result == "fails" and seconds > _QUICK_SECONDS and 0 < tried.patched.seconds < seconds / 2

    def stages_since_begun(self) -> list[StageRecord]:
        return [stage for stage in self.stages if stage.seq > self.begun_seq]

    def apply(self, event: Event, body: Any) -> None:
        match body:
            case e.AskStarted() | e.AskResumed():
                self._begin(event, body)
            case e.SetupRan():
                self.setup_ran = body.command
            case e.CheckRan():
                self.checks.append(body)
            case e.GuardRan():
                self.guards.append(body)
            case e.CheckAccepted():
                self.accepted.add(body.command)
            case e.PatchTried():
                key = body.hypothesis, body.offered, body.basis
                self.trials = [*(one for one in self.trials if (one.hypothesis, one.offered, one.basis) != key), body]
            case e.StageOpened():
                self.stages.append(StageRecord(body, event.seq, epoch_seconds(event.time)))
            case e.PassedOver() if self.stages:
                self.stages[-1].passed_over[body.agent] = body.reason
            case e.StageClosed() if self.stages:
                self.stages[-1].answered = body.answered
            case e.RunRequested():
                self.requests[event.seq] = epoch_seconds(event.time), body
            case e.RunAnswered():
                self.granted[body.request_seq] = body.granted
            case e.AskEnded():
                self.ended = body
            case e.PatchApplied():
                self.applied = True

    def _begin(self, event: Event, body: e.AskStarted | e.AskResumed) -> None:
        self.terms, self.ended = body.terms, None
        self.begun_seq, self.begun_at = event.seq, epoch_seconds(event.time)
        if body.source:
            self.source, self.setup_ran, self.checks, self.guards = body.source, "", [], []
        # What held it up may have been mended, so whatever came to nothing is tried again.
        self.checks = [one for one in self.checks if one.failures and not one.void]
        self.guards = [one for one in self.guards if not one.void]
        self.trials = [one for one in self.trials if one.result != "inconclusive" and not self.is_only_faster(one)]
        self.trials = [one for one in self.trials if not (one.held and one.offered in self.terms.admitted)]
        self.requests = {seq: request for seq, request in self.requests.items() if self.granted.get(seq)}
        if stage := self.open_stage:
            stage.seq, stage.time, stage.passed_over = event.seq + 1, self.begun_at, {}


class Judgements(Fold):
    READS = (e.TestJudged,)

    def __init__(self) -> None:
        super().__init__()
        self.all: list[e.TestJudged] = []
        # By test.
        self.latest: dict[str, e.TestJudged] = {}

    def apply(self, event: Event, body: e.TestJudged) -> None:
        self.all.append(body)
        self.latest[body.test] = body


def inquiry_of(lab: Lab, thread: str) -> Inquiry:
    return lab.ledger.fold(Inquiry, thread)


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
