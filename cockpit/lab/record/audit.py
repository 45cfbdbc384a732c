"""Verifies a lab's ledger, or an export, and holds it against the checkpoints that were kept outside it."""

from collections.abc import Iterable, Iterator
from contextlib import closing, suppress

from cockpit.errors import CockpitError, StoreAway
from cockpit.lab.lab import Lab, find_root, is_lab
from cockpit.lab.record import outside
from cockpit.lab.record.outside import Checkpoints
from cockpit.lab.record.report import Report, Trust
from cockpit.ledger.epochs import Continued
from cockpit.ledger.events import Record, sha256_hex
from cockpit.ledger.keys import KEY_KINDS
from cockpit.ledger.notes import SignedCheckpoint
from cockpit.ledger.tree import Mismatch, Tree
from cockpit.ledger.verify import Verifier

_NO_TRUST = Trust()
_CARRY_ON = "Put the latest copy back, or go on from this one as a new log with `cockpit ledger continue --reason WHY`."
RESTORE = "Restore the lab from a backup, with `cockpit import`."
WHOSE_KEY = "whose key that is. Give --key what `cockpit key show` prints in the lab."


def tree_of(lab: Lab) -> Tree:
    return Tree(lab.ledger.store, lab.cache / "tree-1")


def new_verifier(trust: Trust = _NO_TRUST) -> Verifier:
    given = [trust.checkpoint.checkpoint.size] if trust.checkpoint else []
    return Verifier(sizes_for=lambda origin: [*Checkpoints(origin).sizes(), *given])


def verify_lab(lab: Lab, trust: Trust = _NO_TRUST, *, quick: bool = False) -> Report:
    """`quick` trusts the events under the latest outside checkpoint, if there is one."""
    return Audit(lab, trust, quick=quick).run()


class Audit:
    """Run it again to check only what has been added since."""

    def __init__(self, lab: Lab, trust: Trust = _NO_TRUST, *, quick: bool = False) -> None:
        self._lab, self._trust, self._quick = lab, trust, quick
        self.verifier = new_verifier(trust)
        self._begun = False

    def run(self) -> Report:
        try:
            # What is kept outside is looked at first, or a seal made meanwhile would seem to be cut off.
            sealed, rewound = outside.last_seal(self._lab), self._lab.ledger.store.rewound()
            self._advance()
        except CockpitError as error:
            if error.code not in ("LEDGER_DAMAGED", "LEDGER_MISSING"):
                raise
            self.verifier.report(self.verifier.next_seq, str(error))
            return judged("lab", self.verifier, by_outside=False)
        report = judged("lab", self.verifier, self._trust)
        origin, seq = sealed
        if report.ok and origin and origin not in self.verifier.origins:
            report.fail(0, f"this folder held the log {origin}, and this is another: the ledger was replaced")
        elif report.ok and origin == self.verifier.origin and seq >= self.verifier.next_seq:
            report.fail(self.verifier.next_seq, f"it was cut off: this lab sealed an epoch at event {seq}")
        elif report.ok and rewound:
            cause, _, report.fix = rewound[1].rpartition(". ")
            report.fail(min(rewound[0], self.verifier.next_seq), cause[0].lower() + cause[1:])
        if report.ok and self._lab.home.url:
            self._keep_last_seal()
        return report

    def _keep_last_seal(self) -> None:
        """Another host may have made it. Each host that has checked it keeps it too."""
        signed, kept = self.verifier.last_seal, Checkpoints(self.verifier.origin)
        if signed and signed.checkpoint.origin == kept.origin and not kept.path(signed.checkpoint.size).exists():
            with suppress(OSError):
                kept.keep(signed)

    def records(self, after: int) -> Iterator[Record]:
        return self._lab.ledger.store.read(after=after)

    def _advance(self) -> None:
        faults = []
        if not self._begun and not (self._quick and self._resume()):
            self.verifier = new_verifier(self._trust)
            with suppress(CockpitError):
                self.verifier.expect(self._lab.ledger.origin())
            faults = self._database_faults()
        elif self.verifier.origin:
            self.verifier.expect(self.verifier.origin)
        verifier, self._begun = self.verifier, True
        verifier.check(self.records(verifier.next_seq - 1 if verifier.next_seq else -(2**63)))
        if faults:
            verifier.report(verifier.next_seq, f"the database is damaged ({faults[0]}). Restore it from a backup")

    def _database_faults(self) -> list[str]:
        store = self._lab.ledger.store
        try:
            return store.faults()
        except StoreAway:
            raise
        except CockpitError as error:
            # Reading the events may still name the first bad one.
            return [str(error.__cause__ or error)]

    def _resume(self) -> bool:
        """Take up from the latest outside checkpoint. False if it can't be, and a full check must say why."""
        ledger, verifier = self._lab.ledger, self.verifier
        if (signed := Checkpoints(ledger.origin()).latest()) is None:
            return False
        at, tree = signed.checkpoint, tree_of(self._lab)
        if (last := ledger.store.get(at.size - 1)) is None:
            return False
        try:
            verifier.tree = tree.frontier(at)
            tree.inclusion(last.seq, last.envelope, at)
            for record in list(ledger.store.read(kinds=(*KEY_KINDS, Continued.KIND))):
                if record.seq < at.size:
                    tree.inclusion(record.seq, record.envelope, at)
                    verifier.check_alone(record)
        except Mismatch:
            return False
        verifier.since = verifier.next_seq = at.size
        verifier.previous, verifier.roots[at.size] = sha256_hex(last.envelope), at.root
        return verifier.ok


def verify_export(records: Iterable[Record | str], lab_named: str | None, trust: Trust = _NO_TRUST) -> Report:
    """Inside the lab that it came from, it must also agree with that lab's history."""
    verifier = new_verifier(trust)
    verifier.check(records)
    report, own = judged("export", verifier, trust), False
    if report.ok and (root := find_root(lab_named)) and is_lab(root):
        # An export matters most when its lab can no longer be read.
        with suppress(CockpitError), closing(Lab(root)) as lab:
            if own := lab.ledger.keyring().lab_id == verifier.keyring.lab_id:
                _hold_against_lab(report, lab, verifier)
    if not (trust.key or own or report.details["checkpoint"]):
        report.unchecked.append(WHOSE_KEY)
    return report


def judged(subject: str, verifier: Verifier, trust: Trust = _NO_TRUST, *, by_outside: bool = True) -> Report:
    """The verdict on a ledger that `verifier` has read to its end."""
    report = Report(subject, verifier.events, list(verifier.problems), list(verifier.keyring.keys))
    if subject == "lab" and not trust.key:
        report.fix = _CARRY_ON if verifier.ok else RESTORE
    report.keys = [key_id for key_id in report.keys if key_id in verifier.signers]
    kept = Checkpoints(verifier.origin)
    sizes = sorted(verifier.expected.get(verifier.origin, ())) if by_outside else []
    if trust.checkpoint and kept.get(given := trust.checkpoint.checkpoint.size) is None:
        sizes = [size for size in sizes if size != given]
    held = [_hold_against_kept(report, verifier, kept, sizes)] if sizes and report.ok else []
    if trust.checkpoint and report.ok:
        held.append(_hold(report, verifier, trust.checkpoint, "the given checkpoint", 0))
    if trust.key and report.ok:
        # Enrolling a key proves nothing: anyone can enrol another's.
        if trust.key.name in verifier.origins and trust.key.key.id in verifier.signers:
            report.checked.append("It is the ledger of the given key.")
        else:
            report.fail(0, f"it is not the ledger of the given key: {trust.key.name} signed none of it")
    _describe(report, verifier, max(held, default=0), by_outside)
    return report


def _hold_against_kept(report: Report, verifier: Verifier, kept: Checkpoints, sizes: list[int]) -> int:
    """The latest covers all that the others do. They only serve to narrow down where two histories part."""
    try:
        if (latest := kept.get(sizes[-1])) is None:
            return 0
        agreed = 0
        if verifier.roots.get(sizes[-1]) != latest.checkpoint.root:
            for signed in filter(None, (kept.get(size) for size in sizes if size in verifier.roots)):
                if verifier.roots[signed.checkpoint.size] != signed.checkpoint.root:
                    latest = signed
                    break
                agreed = signed.checkpoint.size
    except CockpitError as error:
        report.fail(verifier.next_seq, str(error))
        return 0
    return _hold(report, verifier, latest, "the outside checkpoint", agreed)


def _hold(report: Report, verifier: Verifier, signed: SignedCheckpoint, name: str, agreed: int) -> int:
    """The first `agreed` events are known to be right. Returns how many the checkpoint covers."""
    origin, size, root = signed.checkpoint
    if origin not in verifier.origins:
        report.fail(0, f"{name} is of another log, {origin}")
    elif size > verifier.next_seq:
        what = "it was cut off, or an older copy was restored"
        what = what if report.subject == "lab" else f"the {report.subject} is a true but incomplete prefix"
        report.fail(verifier.next_seq, f"{what}: it has {verifier.next_seq} events, and {name} covers {size}")
    elif verifier.roots.get(size) != root:
        cause = "history was rewritten, or another copy of this lab has carried on"
        report.fail(agreed, f"events {agreed} to {size - 1} are not those that {name} signed: {cause}")
    elif not signed.signers(verifier.keyring.keys.values()):
        report.fail(size - 1, f"{name} has no good signature by a key of this lab")
    else:
        report.checked.append(f"It agrees with {name}, which covers {size} events.")
    return size


def _describe(report: Report, verifier: Verifier, covered: int, by_outside: bool) -> None:
    if not covered and not by_outside:
        report.unchecked.append("that it is the latest copy. Give --checkpoint one that you kept.")
    elif not covered:
        report.unchecked.append("that no events were cut from the end, since there is no outside checkpoint here.")
    else:
        report.unchecked.append(f"that no events were cut from the end after event {covered - 1}, the last one sealed.")
    if verifier.since:
        report.unchecked.append(f"the {verifier.since} events under that checkpoint. Leave out --quick for those.")
    if len(verifier.origins) > 1:
        report.checked.append(f"It is a copy that carried on as a new log, {verifier.origin}.")
    if joined := verifier.keyring.joined:
        names = (f"{one} ({verifier.keyring.enrolments[one].name[:60]!r})" for one in joined)
        report.checked.append(f"Enrolled by themselves, while enrolment was open: {', '.join(names)}.")
    if verifier.redacted:
        report.checked.append(f"Redacted, each with a signed record: {verifier.redacted} of the bodies.")
    if verifier.backdated:
        report.checked.append(f"The clock went back at {verifier.backdated} of the events. Their order is by number.")
    report.details |= {
        "origin": verifier.origin,
        "checkpoint": covered or None,
        "since": verifier.since,
        "self_enrolled": list(verifier.keyring.joined),
        "epochs": verifier.epochs,
        "redacted": verifier.redacted,
        "backdated": verifier.backdated,
    }


def _hold_against_lab(report: Report, lab: Lab, verifier: Verifier) -> None:
    last = lab.ledger.store.get(verifier.next_seq - 1)
    if last is None:
        report.fail(lab.ledger.head() + 1, "the export is true, but this lab's own ledger ends before it")
    elif sha256_hex(last.envelope) != verifier.previous:
        report.fail(last.seq, "it is not the event that this lab holds")
    elif last.seq < (exported := outside.last_export(lab)):
        message = f"the export is a true but incomplete prefix: this lab's latest export goes on to event {exported}"
        report.fail(last.seq + 1, message)
