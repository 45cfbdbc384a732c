"""An agent's chain of reasoning checkpoints: how each is linked to the last, and how a successor checks them."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab.lab import Lab
from cockpit.ledger.canonical import strict_loads
from cockpit.ledger.events import NO_PREVIOUS, Event, Record, commitment, sha256_hex
from cockpit.ledger.folds import Redactions
from cockpit.ledger.keys import Keyring
from cockpit.memory.events import Checkpointed

CHECKS = {
    "content": "each body is the one that was signed",
    "signatures": "each is signed by a key of this lab",
    "chain": "each names the one before it",
    "ledger": "the ledger that holds them is whole",
}


@dataclass
class Fault:
    seq: int
    check: str
    message: str


@dataclass
class Verdict:
    agent: str
    # The `seq` of each checkpoint, and of those whose bodies were redacted.
    checkpoints: list[int] = field(default_factory=list)
    redacted: list[int] = field(default_factory=list)
    problems: list[Fault] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return bool(self.checkpoints) and not self.problems

    def lines(self) -> list[str]:
        """For a person."""
        if not self.checkpoints and not self.problems:
            return [none_yet(self.agent)]
        lines = [f"{self.agent}'s chain {'holds' if self.ok else 'FAILS'}. Checkpoints: {len(self.checkpoints)}."]
        for name, demand in CHECKS.items():
            faults = [f"    event {fault.seq}: {fault.message}" for fault in self.problems if fault.check == name]
            lines += [f"{'✗' if faults else '✓'} {name}: {demand}", *faults]
        return [*lines, *(f"Not checked: {what}" for what in self.not_checked)]

    def to_json(self) -> dict[str, Any]:
        checks = {name: all(fault.check != name for fault in self.problems) for name in CHECKS}
        ids = {name: [f"M{seq}" for seq in getattr(self, name)] for name in ("checkpoints", "redacted")}
        return {"ok": self.ok, **asdict(self), **ids, "checks": checks}


class _Link(NamedTuple):
    record: Record
    envelope: dict[str, Any]


def none_yet(agent: str) -> str:
    return f"{agent} has no checkpoint. `cockpit capture TEXT --type checkpoint --items H1,T1` keeps one."


def next_link(lab: Lab, agent: str) -> dict[str, Any]:
    """The fields by which an agent's next checkpoint names its last."""
    return _naming(([None, *_chain(lab, agent)])[-1])


def fault_of(lab: Lab, agent: str) -> str:
    """The first thing that is wrong with the chain itself, if anything is. It does not read the rest of the ledger."""
    return next((f"M{fault.seq} fails its check: {fault.message}" for fault in _check_chain(lab, agent).problems), "")


def verify(lab: Lab, agent: str) -> Verdict:
    """The whole ledger is checked too, since only that shows a last checkpoint that was dropped or disowned."""
    from cockpit.lab.record import audit

    verdict, whole = _check_chain(lab, agent), audit.verify_lab(lab)
    named = {(fault.seq, fault.message) for fault in verdict.problems}
    others = [one for one in whole.problems if (one.seq, one.message) not in named]
    verdict.problems += [Fault(one.seq, "ledger", one.message) for one in others]
    if verdict.redacted:
        verdict.not_checked.append("what a redacted checkpoint said, and the link that it held.")
    verdict.not_checked += ["who typed them, since the lab's key signs for every agent.", *whole.unchecked]
    return verdict


def _check_chain(lab: Lab, agent: str) -> Verdict:
    verdict, keyring, before = Verdict(agent), lab.ledger.keyring(), None
    redactions = lab.ledger.fold(Redactions).stand_ins
    for link in _chain(lab, agent):
        seq = link.record.seq
        verdict.checkpoints.append(seq)
        if link.record.body is None and seq in redactions:
            verdict.redacted.append(seq)
        elif fault := _body_fault(link, before):
            verdict.problems.append(fault)
        if not _is_signed(link, keyring):
            verdict.problems.append(Fault(seq, "signatures", "its signature is wrong"))
        before = link
    return verdict


def _body_fault(link: _Link, before: _Link | None) -> Fault | None:
    record, expected = link.record, _naming(before)
    if record.body is None or record.salt is None:
        return Fault(record.seq, "content", "its body is missing, and no redaction accounts for it")
    if commitment(record.salt, record.body) != link.envelope.get("body"):
        return Fault(record.seq, "content", "its body is not the one that was signed")
    try:
        body = Event.of(record).body(Checkpointed)
    except NewerFormat:
        raise
    except CockpitError:
        return Fault(record.seq, "content", "its body can't be read")
    if body.previous_seq != expected["previous_seq"]:
        named, found = (f"M{seq}" if seq else "nothing" for seq in (body.previous_seq, expected["previous_seq"]))
        return Fault(record.seq, "chain", f"it follows {named}, but {found} comes before it")
    if body.previous != expected["previous"]:
        return Fault(record.seq, "chain", f"M{body.previous_seq} is not the checkpoint that it followed")
    return None


def _is_signed(link: _Link, keyring: Keyring) -> bool:
    key = keyring.keys.get(str(link.envelope.get("key")))
    return key is not None and key.signed(link.record.envelope, link.record.signature)


def _naming(link: _Link | None) -> dict[str, Any]:
    if link is None:
        return {"previous_seq": None, "previous": NO_PREVIOUS}
    return {"previous_seq": link.record.seq, "previous": sha256_hex(link.record.envelope)}


def _chain(lab: Lab, agent: str) -> Iterator[_Link]:
    """From the stored records, so that a redacted checkpoint is still a link."""
    for record in lab.ledger.store.read(kinds=[Checkpointed.KIND]):
        try:
            envelope = strict_loads(record.envelope)
            if envelope["actor"].casefold() == agent.casefold():
                yield _Link(record, envelope)
        except (ValueError, KeyError, TypeError, AttributeError):
            continue  # whose it was can't be told; the check of the whole ledger names it
