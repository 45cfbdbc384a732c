"""Who may sign, and whether an act has the signatures that it needs."""

from dataclasses import dataclass, field

from cockpit.governance.events import Act, RegisterChanged, Signature
from cockpit.governance.identity import GROUP
from cockpit.ledger.canonical import from_base64
from cockpit.ledger.keys import PublicKey


@dataclass
class Approver:
    key: PublicKey
    groups: list[str]


def is_signed(key: PublicKey, message: bytes, signature: str) -> bool:
    try:
        return key.signed(message, from_base64(signature))
    except ValueError:
        return False


def possession(lab_id: str, identity: str) -> bytes:
    return f"brenner-cockpit approver v1\n{lab_id}\n{identity}".encode()


@dataclass
class Register:
    lab_id: str = ""
    approvers: dict[str, Approver] = field(default_factory=dict)
    thresholds: dict[str, int] = field(default_factory=dict)
    revoked_keys: set[str] = field(default_factory=set)
    # The requests that have been applied.
    used: set[str] = field(default_factory=set)

    def signers(self, approver: str) -> list[str]:
        """Who can sign for a person or a group."""
        able = ((name, one) for name, one in self.approvers.items() if one.key.id not in self.revoked_keys)
        return [name for name, one in able if approver == name or approver in one.groups]

    def identities(self) -> list[str]:
        return [*self.approvers, *sorted({group for one in self.approvers.values() for group in one.groups})]

    def needed(self, approver: str) -> int:
        return self.thresholds.get(approver, 1) if approver.startswith(GROUP) else 1

    def holds(self, act: Act, signature: Signature) -> bool:
        if signature.identity not in self.signers(act.approver):
            return False
        return is_signed(self.approvers[signature.identity].key, act.statement(self.lab_id), signature.value)

    def fault(self, act: Act) -> str:
        """Why the act does not count, if it doesn't."""
        if isinstance(act, RegisterChanged) and act.change == "add" and not self._is_owned(act):
            return f"the key of {act.identity} did not sign its own registration"
        if not self.approvers:
            return ""
        if act.request in self.used:
            return f"the signatures of {act.request} were used before"
        good = {one.identity for one in act.signatures if act.request and self.holds(act, one)}
        if len(good) < (needed := self.needed(act.approver)):
            return f"it has {len(good)} valid of the {needed} signatures that {act.approver} needs"
        return ""

    def change(self, act: RegisterChanged) -> None:
        if act.change == "add":
            self.approvers[act.identity] = Approver(PublicKey(act.public_key), act.groups)
        elif act.change == "revoke":
            self.approvers.pop(act.identity, None)
        else:
            self.thresholds[act.identity] = act.threshold

    def _is_owned(self, act: RegisterChanged) -> bool:
        try:
            return is_signed(PublicKey(act.public_key), possession(self.lab_id, act.identity), act.possession)
        except ValueError:
            return False
