"""What a check found, what it rested on, and what it could not see."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from cockpit.ledger.keys import PublicKey
from cockpit.ledger.notes import SignedCheckpoint, VerifierKey
from cockpit.ledger.verify import Problem


@dataclass(frozen=True)
class Trust:
    """What the person who checks has from elsewhere."""

    key: VerifierKey | None = None
    checkpoint: SignedCheckpoint | None = None


@dataclass
class Report:
    # lab, export, archive, artifact, report, bundle, proof or checkpoint
    subject: str
    events: int = 0
    problems: list[Problem] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    # What to do if there are problems.
    fix: str = ""
    details: dict[str, Any] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def not_checked(self) -> str:
        return "".join(f"Not checked: {what}\n" for what in self.unchecked).rstrip()

    def fail(self, seq: int, message: str) -> None:
        self.problems.append(Problem(seq, message))
        self.problems.sort(key=lambda problem: problem.seq)

    def require_signed(self, signed: SignedCheckpoint, keys: Iterable[PublicKey], seq: int) -> None:
        if not (signers := signed.signers(keys)):
            self.fail(seq, "its checkpoint has no good signature by the lab's key")
            self.fix = "If the lab has changed its key, give --key the one that it had when this was made."
        self.keys = list(dict.fromkeys([*self.keys, *(signer.key.id for signer in signers)]))

    def compare(self, signed: SignedCheckpoint, trust: Trust) -> None:
        """With no ledger at hand, a given checkpoint can be compared only with one of its own size."""
        if trust.checkpoint is None:
            return
        ours, given = signed.checkpoint, trust.checkpoint.checkpoint
        if ours == given:
            self.checked.append("Its checkpoint is the given one.")
        elif ours.origin != given.origin or ours.size == given.size:
            self.fail(0, "its checkpoint contradicts the given one")
        else:
            low, high = sorted((ours.size, given.size))
            self.unchecked.append(f"the given checkpoint. Ask for `cockpit ledger consistency {low} {high}`.")

    def to_json(self) -> dict[str, Any]:
        own = {"ok": self.ok, "events": self.events, "problems": list(map(asdict, self.problems)), "keys": self.keys}
        return own | {"subject": self.subject, "checked": self.checked, "not_checked": self.not_checked} | self.details

    def to_text(self) -> str:
        if self.problems:
            return "\n".join(
                [
                    *(f"event {one.seq}: {one.message}" for one in self.problems),
                    f"It does NOT verify. {self.fix}".strip(),
                ]
            )
        count = "1 event verifies" if self.events == 1 else f"{self.events} events verify"
        verdict = count if self.subject in ("lab", "export", "archive", "bundle") else f"The {self.subject} verifies"
        return "\n".join([f"{verdict}, signed by {', '.join(self.keys)}.", *self.checked, self.not_checked])
