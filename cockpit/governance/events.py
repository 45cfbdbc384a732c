"""What governed learning records."""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from cockpit.ledger.canonical import canonical_json
from cockpit.ledger.events import Body, sha256_hex

Kind = Literal["refining", "substituting"]
Layer = Literal["evidence", "advisory", "controlled"]
Verdict = Literal["promote", "hold", "reject", "re-elicit"]
Channel = Literal["shadow", "trial", "production"]
Half = Literal["held_in", "held_out"]
GENERAL = "general"
LOCK_FORMAT = 1


def content_hash(value: object) -> str:
    return f"sha256:{sha256_hex(canonical_json(value))}"


class Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Scope(Part):
    """No roles means every role, and no threads every thread. A thread may be a glob."""

    task_family: str = GENERAL
    roles: list[str] = []
    threads: list[str] = []


class Content(Part):
    text: str
    scope: Scope

    @property
    def hash(self) -> str:
        return content_hash(self.model_dump())


class OverrideRecorded(Body):
    KIND = "rules.override"
    by: str
    draft: str
    final: str
    reason: str
    tags: list[str]
    kind: Kind
    task_family: str = GENERAL
    task: str = ""


class CandidateProposed(Body):
    KIND = "rules.candidate"
    id: str
    content: Content
    by: str
    # The task family, kind and first tag that it was mined from. An agent's proposal has none.
    group: list[str] = []
    # By the event of each override, who made it.
    overrides: dict[str, str] = {}
    rationale: str = ""
    supersedes: list[str] = []


class CandidateReworded(Body):
    KIND = "rules.reworded"
    id: str
    content: Content
    by: str


class Rates(Part):
    """The share of runs that passed. A typed-in result has only its change."""

    before: float | None = None
    after: float | None = None
    delta: float


class Trial(Part):
    case: str
    half: Half
    # How many of the repeats passed.
    before: int = 0
    after: int = 0


class EvalRun(Body):
    KIND = "rules.eval_run"
    id: str
    by: str
    # The hashes of the rules in production, the rules proposed, and the cases.
    current: str
    proposed: str
    cases: str
    rules: list[str]
    runner: str = ""
    judge: str = ""
    repeats: int = 0
    trials: list[Trial] = []
    held_in: Rates | None = None
    held_out: Rates | None = None
    attested: bool = False
    error: str = ""


class Signature(Part):
    identity: str
    value: str


class Act(Body):
    """What only people may do. Once there is an approver, it counts only with the signatures of a request."""

    ACTION: ClassVar[str]
    approver: str
    reason: str = ""
    request: str = ""
    signatures: list[Signature] = []

    def statement(self, lab_id: str) -> bytes:
        """What is signed. The reason is left out, so that it can be redacted."""
        fields = self.model_dump(exclude={"reason", "signatures"}, exclude_defaults=True)
        return b"brenner-cockpit rules v1\n" + canonical_json({"lab": lab_id, "kind": self.KIND, "act": fields})


class Decided(Act):
    KIND, ACTION = "rules.decided", "decision"
    id: str
    verdict: Verdict
    layer: Layer
    # Of the rule as it was reviewed, and how many decisions it had had.
    hash: str
    after: int
    edited: Content | None = None


class Entry(Part):
    id: str
    hash: str
    layer: Layer
    approver: str
    overrides: list[str]


class Lock(Part):
    format: int
    version: str
    channel: Channel
    threads: list[str]
    rules: list[Entry]
    # By name, the hashes of the role prompts, the profiles and the Gate's policy; and of the agents' own files.
    harness: dict[str, str]
    instructions: dict[str, str]
    eval: str
    attested: bool
    approver: str
    # The release before it, on any channel.
    previous: str
    rollback_to: str

    @property
    def hash(self) -> str:
        return content_hash(self.model_dump())


class Released(Act):
    KIND, ACTION = "rules.released", "release"
    lock: Lock
    # The lab's key, and its signature of the lock's hash.
    key_id: str
    signature: str


class Recalled(Act):
    KIND, ACTION = "rules.recalled", "recall"
    # By id, the hash of each rule.
    rules: dict[str, str]


class ConsentSet(Recalled):
    """Withdrawing it recalls `rules`."""

    KIND, ACTION = "rules.consent", "change of consent"
    source: str
    granted: bool


class RegisterChanged(Act):
    KIND, ACTION = "rules.approver", "change to the approvers"
    change: Literal["add", "revoke", "threshold"]
    identity: str
    public_key: str = ""
    groups: list[str] = []
    threshold: int = 0
    # The new key's signature of its own registration.
    possession: str = ""


ACTS: dict[str, type[Act]] = {one.KIND: one for one in (Decided, Released, Recalled, ConsentSet, RegisterChanged)}


class Requested(Body):
    KIND = "rules.requested"
    id: str
    act_kind: str
    act: dict[str, Any]


class RequestSigned(Body):
    KIND = "rules.signed"
    id: str
    signature: Signature


class RequestCancelled(Body):
    KIND = "rules.cancelled"
    id: str


class RulesServed(Body):
    """The actor asked for the active rules, so a recall must reach it."""

    KIND = "rules.served"
    rules: list[str]
    release: str


class RecallAnnounced(Body):
    """The prompts that told of a recall. Its idempotency key outlasts any redaction, and keeps the rule out."""

    KIND = "rules.announced"
    id: str
    prompts: list[str]
    # Of its wordings, which may be redacted later.
    fingerprints: list[str] = []


def recall_key(rule_id: str) -> str:
    return f"rules.recalled:{rule_id}"
