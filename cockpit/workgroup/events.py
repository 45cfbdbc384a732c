"""The events of a workgroup."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from cockpit.ledger.events import Body

KIB = 1024
TYPES = (
    *("FACT_CONFIRMED", "HYPOTHESIS", "HYPOTHESIS_REJECTED", "PARTIAL_RESULT", "ARTIFACT_PUBLISHED"),
    *("EVIDENCE_ATTACHED", "QUESTION_OPENED", "QUESTION_RESOLVED", "CONFLICT_RECORDED", "LOCAL_DECISION"),
    *("SCOPE_WARNING", "HANDOFF_READY", "CURRENT_BEST_MODEL"),
)
ROLES = ("controller", "worker", "reviewer", "observer")


class Policy(BaseModel):
    """How much context a member is given."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    ladder: list[int] = [32 * KIB, 64 * KIB, 128 * KIB, 256 * KIB, 512 * KIB, 1024 * KIB]
    coverage: float = 0.9
    min_gain: float = 0.05


class Change(Body):
    """Whatever moves the view. `version` is the one that it made."""

    version: int = 0


class EntryPosted(Change):
    """An entry's number is its version, and other entries refer to it by that."""

    KIND = "workgroup.posted"
    type: str
    text: str
    # The view version that its author had read.
    read: int
    scope: str = ""
    evidence: tuple[str, ...] = ()
    counterevidence: tuple[str, ...] = ()
    # Entries and items of the artifact that it takes a side on.
    about: tuple[str, ...] = ()
    # The most that the evidence lets its author claim.
    ceiling: str = ""
    confidence: float | None = None
    resolves: int | None = None
    supersedes: int | None = None
    # The `seq` that opened the blind round in which it was written.
    blind: int | None = None


class MemberJoined(Change):
    """Also gives a member new terms."""

    KIND = "workgroup.joined"
    name: str
    role: str
    scopes: tuple[str, ...] = ()
    expires: str | None = None
    granted_by: str
    # It may write here although it can write in another group.
    shared: bool = False
    replaces: str = ""


class MemberLeft(Change):
    KIND = "workgroup.left"
    name: str
    revoked: bool = False
    reason: str = ""


class PolicySet(Change):
    KIND = "workgroup.configured"
    policy: Policy


class StateSet(Change):
    """Freezing, thawing, closing or reopening. `view_sha256` is of the view just before it."""

    KIND = "workgroup.state_set"
    state: str
    view_sha256: str
    reason: str = ""


class HandoffMade(Body):
    """It holds no entry's text, only what is needed to build the handoff again and to know that it is the same."""

    KIND = "workgroup.handed_off"
    view_version: int
    at: str
    blind: int | None = None
    note: str = ""
    view_sha256: str
    # Of the handoff as JSON, and of the file that was written.
    sha256: str = ""
    file_sha256: str = ""


class ContextGiven(Body):
    """A receipt. It shows what was handed over, not that anyone read it."""

    KIND = "workgroup.context_given"
    member: str
    view_version: int
    budget: int
    bytes: int
    sha256: str
    # Runs of entry numbers, as [first, last].
    entries: list[list[int]]
    positions: list[str] = []
    omitted: int = 0
    via: str = ""
    # The `seq` of the handoff, if that is what was given.
    handoff: int | None = None


Json = dict[str, Any]
