"""The rulebook: every candidate, decision, eval, release and recall, as one fold."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal

from pydantic import ValidationError

from cockpit.errors import CockpitError, Refused
from cockpit.governance import events as e
from cockpit.governance import identity, wording
from cockpit.governance.register import Register
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Event
from cockpit.ledger.folds import Fold
from cockpit.ledger.keys import KeyRevoked, LabCreated

Status = Literal["pending", "held", "re-elicit", "promoted", "rejected", "superseded", "recalled"]
IN_QUEUE = ("pending", "held")
UNDECIDED = (*IN_QUEUE, "re-elicit")
_STATUS: dict[e.Verdict, Status] = {
    "promote": "promoted",
    "hold": "held",
    "reject": "rejected",
    "re-elicit": "re-elicit",
}


@dataclass
class Rule:
    proposed: e.CandidateProposed
    content: e.Content
    # Its proposal, rewordings, decisions and recall, in order.
    history: list[tuple[Event, Any]]
    status: Status = "pending"
    layer: e.Layer = "evidence"
    approver: str = ""
    superseded_by: str = ""

    @property
    def id(self) -> str:
        return self.proposed.id

    @property
    def overrides(self) -> list[str]:
        return [f"ovr_{seq}" for seq in sorted(map(int, self.proposed.overrides))]

    @property
    def decisions(self) -> int:
        return sum(isinstance(body, e.Decided) for _, body in self.history)

    def wordings(self) -> list[str]:
        contents = (getattr(body, "content", None) or getattr(body, "edited", None) for _, body in self.history)
        return [content.text for content in contents if content]

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "text": self.content.text,
            "layer": self.layer,
            "status": self.status,
            "scope": self.content.scope.model_dump(),
            "hash": self.content.hash,
            "kind": self.proposed.group[1] if self.proposed.group else None,
            "overrides": self.overrides,
            "proposed_by": self.proposed.by,
            "approver": self.approver or None,
            "supersedes": self.proposed.supersedes,
            "superseded_by": self.superseded_by or None,
        }


@dataclass
class Request:
    act: e.Act
    time: str
    signatures: dict[str, e.Signature] = field(default_factory=dict)
    cancelled: bool = False


def matches(thread: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(thread.casefold(), pattern.casefold()) for pattern in patterns)


class Rulebook(Fold):
    """Signatures are checked here, so an act that was appended without them has no effect."""

    READS = (
        *(LabCreated, KeyRevoked, e.CandidateProposed, e.CandidateReworded, e.EvalRun),
        *(e.Decided, e.Released, e.Recalled, e.ConsentSet, e.RegisterChanged),
        *(e.Requested, e.RequestSigned, e.RequestCancelled, e.RecallAnnounced),
    )

    def __init__(self) -> None:
        super().__init__()
        self.rules: dict[str, Rule] = {}
        self.evals: dict[str, e.EvalRun] = {}
        self.releases: dict[str, e.Released] = {}
        self.latest: dict[e.Channel, e.Released] = {}
        self.consent: dict[str, bool] = {}
        self.register = Register()
        self.requests: dict[str, Request] = {}
        self.announcements: dict[str, list[str]] = {}
        # By the fingerprint of a wording, the recalled rule that had it.
        self.withdrawn: dict[str, str] = {}
        # By event, why it was passed over.
        self.ignored: dict[int, str] = {}

    def get(self, rule_id: str) -> Rule:
        if (rule := self.rules.get(rule_id.strip().lower())) is None:
            raise CockpitError("UNKNOWN_RULE", f"There is no rule {rule_id[:80]!r}. `cockpit rules list` shows them.")
        return rule

    def release(self, version: str) -> e.Released:
        if (found := self.releases.get(version.strip().lower().removeprefix("v"))) is None:
            fix = "`cockpit rules releases` lists them."
            raise CockpitError("UNKNOWN_RELEASE", f"There is no release {version[:80]!r}. {fix}")
        return found

    def having(self, *statuses: str) -> list[Rule]:
        return [rule for rule in self.rules.values() if rule.status in statuses]

    def shipped(self, rule_id: str) -> list[e.Lock]:
        return [one.lock for one in self.releases.values() if any(entry.id == rule_id for entry in one.lock.rules)]

    def open_requests(self) -> dict[str, Request]:
        return {key: one for key, one in self.requests.items() if not one.cancelled and key not in self.register.used}

    def consents(self, source: str, *, named_only: bool) -> bool:
        """A person whose correction the operator entered goes by the operator's consent, until they have their own."""
        if source in self.consent:
            return self.consent[source]
        is_person = source.startswith((identity.HUMAN, identity.GROUP))
        vouched = source == identity.THE_OPERATOR or (is_person and not named_only)
        return vouched and self.consent.get(identity.THE_OPERATOR, True)

    def recalled_as(self, text: str) -> str | None:
        """The id of the recalled rule that it repeats."""
        alike = (one.id for one in self.having("recalled") if any(wording.repeats(text, old) for old in one.wordings()))
        return next(alike, None) or self.withdrawn.get(wording.fingerprint(text))

    def check_not_recalled(self, text: str) -> None:
        if old := self.recalled_as(text):
            fix = f"`cockpit rules why {old}` says why." if old in self.rules else "Propose another rule."
            raise Refused("RECALLED", f"That repeats {old}, which was recalled and can't come back. {fix}")

    def apply(self, event: Event, body: Any) -> None:
        match body:
            case LabCreated():
                self.register.lab_id = body.lab_id
            case KeyRevoked():
                self.register.revoked_keys.add(body.key_id)
            case e.CandidateProposed() if body.id not in self.rules:
                self.rules[body.id] = Rule(body, body.content, [(event, body)])
                for old in filter(None, map(self.rules.get, body.supersedes)):
                    if old.status in UNDECIDED:
                        old.status, old.superseded_by = "superseded", body.id
            case e.CandidateReworded() if (rule := self.rules.get(body.id)) and rule.status in UNDECIDED:
                rule.content, rule.status = body.content, "pending"
                rule.history.append((event, body))
            case e.EvalRun():
                self.evals[body.id] = body
            case e.Requested():
                self._request(event, body)
            case e.RequestSigned() if body.id in self.requests:
                self.requests[body.id].signatures[body.signature.identity] = body.signature
            case e.RequestCancelled() if body.id in self.requests:
                self.requests[body.id].cancelled = True
            case e.RecallAnnounced():
                self.announcements[body.id] = body.prompts
                self.withdrawn |= dict.fromkeys(body.fingerprints, body.id)
            case e.Act():
                self._act(event, body)

    def _request(self, event: Event, body: e.Requested) -> None:
        try:
            self.requests.setdefault(body.id, Request(e.ACTS[body.act_kind].model_validate(body.act), event.time))
        except (KeyError, ValidationError):
            self.ignored[event.seq] = "it asks for an act that this cockpit can't read"

    def _act(self, event: Event, act: e.Act) -> None:
        if fault := self.register.fault(act):
            self.ignored[event.seq] = f"the {act.ACTION} does not count: {fault}"
            return
        self.register.used.update(filter(None, [act.request]))
        if isinstance(act, e.ConsentSet):
            self.consent[act.source] = act.granted
        match act:
            case e.RegisterChanged():
                self.register.change(act)
            case e.Released():
                self.releases[act.lock.version] = self.latest[act.lock.channel] = act
                if act.lock.channel == "production" and not act.lock.rollback_to:
                    self.latest = {"production": act}
            case e.Recalled():
                for recalled in filter(None, map(self.rules.get, act.rules)):
                    recalled.status, recalled.layer = "recalled", "evidence"
                    recalled.history.append((event, act))
            case e.Decided() if (rule := self.rules.get(act.id)) and rule.status != "recalled":
                rule.history.append((event, act))
                # A wording that was since redacted is not what was approved.
                if rule.content.hash == act.hash:
                    rule.status, rule.layer, rule.approver = _STATUS[act.verdict], act.layer, act.approver
                    rule.content = act.edited or rule.content


def rulebook(lab: Lab) -> Rulebook:
    return lab.ledger.fold(Rulebook)


def is_recalled(lab: Lab, rule: Rule) -> bool:
    """True even if the recall itself was redacted."""
    return rule.status == "recalled" or lab.ledger.find(e.recall_key(rule.id)) is not None


def consents(lab: Lab, source: str) -> bool:
    return rulebook(lab).consents(source, named_only=lab.settings.rules.consent == "named")
