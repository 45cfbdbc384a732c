"""Sealing an epoch: signing the tree of every committed event, and keeping that checkpoint outside the lab."""

from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any, Self

from cockpit.errors import CockpitError, Refused
from cockpit.lab.files import locked
from cockpit.lab.lab import Lab
from cockpit.lab.record import outside
from cockpit.lab.record.audit import RESTORE, Audit
from cockpit.lab.record.outside import Checkpoints
from cockpit.lab.record.report import Report
from cockpit.ledger.canonical import to_base64
from cockpit.ledger.epochs import Continued, Sealed
from cockpit.ledger.events import Event, damaged, sha256_hex
from cockpit.ledger.notes import Checkpoint, Note, SignedCheckpoint


@dataclass(frozen=True)
class Epoch:
    """Known by its size, which is also the `seq` of the event that sealed it."""

    event: Event
    cause: str
    signed: SignedCheckpoint

    @classmethod
    def of(cls, event: Event) -> Self:
        body = event.body(Sealed)
        try:
            return cls(event, body.cause, SignedCheckpoint.parse(body.checkpoint))
        except ValueError as error:
            raise damaged(event.seq) from error

    @property
    def size(self) -> int:
        return self.signed.checkpoint.size

    @property
    def digest(self) -> str:
        """What is anchored: the SHA-256 of the checkpoint's three lines."""
        return sha256_hex(self.signed.note.text.encode())

    def to_json(self) -> dict[str, Any]:
        origin, size, root = self.signed.checkpoint
        return {
            "epoch": size,
            "time": self.event.time,
            "actor": self.event.actor,
            "cause": self.cause,
            "origin": origin,
            "size": size,
            "root": to_base64(root),
            "digest": self.digest,
            "checkpoint": str(self.signed.note),
        }


def epochs(lab: Lab) -> list[Epoch]:
    return list(map(Epoch.of, lab.ledger.read(kinds=[Sealed.KIND])))


def latest(lab: Lab) -> Epoch | None:
    event = lab.ledger.get(lab.ledger.store.last(Sealed.KIND))
    return Epoch.of(event) if event else None


def by_size(lab: Lab, size: int) -> Epoch:
    event = lab.ledger.get(size)
    if event is None or event.kind != Sealed.KIND:
        raise CockpitError("UNKNOWN_EPOCH", f"There is no epoch {size}. `cockpit list-epochs` lists them.")
    return Epoch.of(event)


def seal(lab: Lab, actor: str, cause: str, *, covering: int = -1) -> Epoch:
    """Seal the whole ledger. With nothing new but the last seal, that one is returned, unless it is `covering`.

    Inside a transaction, it must come before any append: only what is durably committed may be signed.
    """
    ledger, audit = lab.ledger, Audit(lab, quick=True)
    assert not ledger.has_uncommitted
    ledger.signer()
    # The bulk of the checking is done before other writers are shut out.
    require(audit.run())
    with ledger.transaction(), _signing(kept := Checkpoints(ledger.origin())):
        require(audit.run())
        tree, key = audit.verifier.tree, ledger.signer()
        if (last := latest(lab)) and covering < last.size == ledger.head() and kept.get(last.size):
            return last
        checkpoint = Checkpoint(kept.origin, tree.size, tree.root())
        signed = SignedCheckpoint(checkpoint, Note(checkpoint.text).signed(kept.origin, key))
        # Outside first. If the event is then lost, the checkpoint is still true.
        kept.keep(signed)
        event = ledger.append(Sealed(checkpoint=str(signed.note), cause=cause), actor=actor)
        ledger.after_commit(lambda: outside.note_seal(lab, kept.origin, event.seq))
    return Epoch(event, cause, signed)


def chosen(lab: Lab, size: int | None, actor: str) -> Epoch:
    """The named epoch, or else one of the whole ledger. A lab that can't be written has only its latest."""
    if size is not None:
        return by_size(lab, size)
    try:
        return seal(lab, actor, "request")
    except CockpitError as error:
        if error.code in ("NO_KEY", "LEDGER_UNWRITABLE") and (last := latest(lab)):
            return last
        raise


def seal_on_stop(lab: Lab, actor: str) -> None:
    """Nothing may keep agents from being stopped. Whatever prevents the seal, `verify` and the header report."""
    with suppress(CockpitError, OSError):
        seal(lab, actor, "stop")


def covering(lab: Lab, seq: int, actor: str) -> SignedCheckpoint:
    """A checkpoint over event `seq`, signed by this machine's key if it has one, and kept outside the lab."""
    last = latest(lab)
    if last is None or last.size <= seq:
        return seal(lab, actor, "proof", covering=seq).signed
    return endorsed(lab, last)


def endorsed(lab: Lab, epoch: Epoch) -> SignedCheckpoint:
    """Another machine may have sealed it. This one adds its own signature only once it has checked the ledger."""
    kept = Checkpoints(epoch.signed.checkpoint.origin)
    key = lab.ledger.own_key()
    known = kept.get(epoch.size)
    if known and known.checkpoint == epoch.signed.checkpoint and (key is None or known.signers([key.public])):
        return known
    with _signing(kept):
        require(Audit(lab, quick=epoch.size > max(kept.sizes(), default=0)).run())
        if kept.origin != lab.ledger.origin():
            return epoch.signed
        signed = epoch.signed._replace(note=epoch.signed.note.signed(kept.origin, key)) if key else epoch.signed
        kept.keep(signed)
    return signed


def continue_as_new_log(lab: Lab, actor: str, reason: str) -> Epoch:
    """For a restored or copied lab. Its events stay; its checkpoints get a new origin, so that none contradict."""
    audit = Audit(lab)
    report = audit.run()
    if not audit.verifier.ok:
        require(report)
    abandoned = None
    lab.ledger.store.accept()
    with suppress(CockpitError):
        abandoned = Checkpoints(lab.ledger.origin()).latest()
    event = lab.ledger.append(Continued(reason=reason, abandoned=str(abandoned.note) if abandoned else ""), actor=actor)
    outside.note_seal(lab, lab.ledger.origin(), event.seq)
    outside.note_export(lab, -1)
    return seal(lab, actor, "continue")


def _signing(kept: Checkpoints) -> AbstractContextManager[None]:
    """Two copies of one lab have a write lock each, so they need this one in common."""
    return locked(kept.folder / ".lock", seconds=60)


def require(report: Report, deed: str = "signed") -> None:
    if report.problems:
        first = report.problems[0]
        cause = f"The ledger does not verify, so nothing was {deed}. Event {first.seq}: {first.message.rstrip('.')}."
        raise Refused("NOT_VERIFIED", f"{cause} {report.fix or RESTORE}")
