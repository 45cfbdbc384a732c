"""The events of a thread's research."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from cockpit.ledger.events import Body
from cockpit.protocol.artifact import Stamp
from cockpit.protocol.deltas import Delta, Rejection, Repair

InterventionType = Literal[
    "artifact_edit", "delta_exclusion", "delta_injection", "decision_override", "session_control", "role_reassignment"
]
InterventionSeverity = Literal["minor", "moderate", "major", "critical"]


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Intervention(_Part):
    type: InterventionType
    severity: InterventionSeverity
    rationale: str
    target: str = ""


class RoundPolicy(_Part):
    blind: bool = False
    deadline_seconds: float | None = None
    # Rounds advance unattended up to this one. None leaves them to the operator.
    max_rounds: int | None = None


class ThreadOpened(Body):
    KIND = "thread.opened"
    question: str = ""
    context: str = ""
    excerpt: str = ""
    unified: bool = False
    # The text of the user's own kickoff template.
    template: str = ""
    by_mail: bool = False
    forked_from: str = ""
    replay_of: str = ""


class ThreadClosed(Body):
    KIND = "thread.closed"


class ThreadReopened(Body):
    KIND = "thread.reopened"


class PolicySet(Body):
    KIND = "round.policy_set"
    policy: RoundPolicy


class RoundOpened(Body):
    KIND = "round.opened"
    round: int
    blind: bool = False
    # Seconds since the epoch.
    deadline: float | None = None
    # The only members that it asks. Empty means all.
    only: list[str] = []


class RoundRevealed(Body):
    KIND = "round.revealed"
    reason: str


class RoundsStopped(Body):
    KIND = "round.stopped"
    reason: str


class MessageRead(Body):
    """What a message was taken to say. Folds use this and never parse the message again."""

    KIND = "message.read"
    message: int
    parser: int
    round: int
    turn: str = ""
    deltas: list[Delta] = []
    repairs: list[Repair] = []
    rejections: list[Rejection] = []
    passed: bool = False
    # Digests of the deltas that a kickoff only shows, so that a copy of one is known for an example.
    examples: list[str] = []
    # Whether its author was sent the fixes.
    returned: bool = False
    # Its author is not on the thread's roster; the role that their subject claims.
    stranger: bool = False
    claimed_role: str | None = None
    # A speech in a debate, which is no answer to the round.
    aside: bool = False


class ArtifactChanged(Body):
    """Deltas that came from a command and not from a message."""

    KIND = "artifact.changed"
    deltas: list[Delta]
    # The question seeds the research thread; that is nobody's contribution and can't be undone.
    seed: bool = False


class InheritedStep(_Part):
    stamp: Stamp
    deltas: list[Delta]
    excluded: list[int] = []
    seed: bool = False


class ArtifactInherited(Body):
    """A fork's copy of its parent's steps, with their own authors and times."""

    KIND = "artifact.inherited"
    steps: list[InheritedStep]


class DeltasToggled(Body):
    """Leaves some of one step's deltas out of the artifact, or puts them back."""

    KIND = "artifact.toggled"
    action: Literal["exclude", "restore", "undo", "redo"]
    step: int
    indexes: list[int]
    included: bool


class ArtifactPublished(Body):
    KIND = "artifact.published"
    version: int
    markdown: str
    errors: int = 0


class ReportExported(Body):
    """`as_of` is the last event that the report knows of."""

    KIND = "report.exported"
    form: str
    sha256: str
    as_of: int


class InterventionRecorded(Body):
    """`event` is the change that it accounts for."""

    KIND = "intervention.recorded"
    intervention: Intervention
    event: int | None = None
    operator: str = ""
