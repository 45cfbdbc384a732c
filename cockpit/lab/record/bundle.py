"""Some events, each with its inclusion proof. Of all the others, a bundle shows only hashes and their number."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import Any

from cockpit.errors import NewerFormat
from cockpit.lab.lab import Lab
from cockpit.lab.record import proving, sealing
from cockpit.lab.record.audit import WHOSE_KEY, tree_of
from cockpit.lab.record.report import Report, Trust
from cockpit.ledger import merkle
from cockpit.ledger.canonical import canonical_json, from_base64, strict_loads, to_base64
from cockpit.ledger.events import Record
from cockpit.ledger.export import MALFORMED, export_line, record_of
from cockpit.ledger.folds import Redactions
from cockpit.ledger.keys import KEY_KINDS
from cockpit.ledger.notes import Note, SignedCheckpoint, VerifierKey
from cockpit.ledger.verify import Verifier

NAME = "brenner-cockpit proof bundle"
LEFT_OUT = "that the lab left no event out when it made the bundle."
_FORMAT = 1


def lines(lab: Lab, seqs: Iterable[int], about: dict[str, Any], actor: str) -> Iterator[bytes]:
    """The key events go with them, and what is left of any that were redacted."""
    ledger, wanted = lab.ledger, set(seqs)
    key, stand_ins = ledger.signer(), ledger.fold(Redactions).stand_ins
    wanted |= {stand_ins.get(seq) or seq for seq in wanted} | {event.seq for event in ledger.read(kinds=KEY_KINDS)}
    signed, tree, verifier = sealing.covering(lab, max(wanted), actor), tree_of(lab), Verifier()
    header = {"format": NAME, "version": _FORMAT, "about": about, "checkpoint": str(signed.note)}
    made = [json.dumps(header, separators=(",", ":")).encode() + b"\n"]
    digest = hashlib.sha256(canonical_json(about))
    for record in (proving.record_at(lab, seq) for seq in sorted(wanted)):
        verifier.check_alone(record)
        if record.body is None and record.seq not in stand_ins:
            verifier.report(record.seq, "its body is missing")
        path = tree.inclusion(record.seq, record.envelope, signed.checkpoint)
        made.append(export_line(record, path=list(map(to_base64, path))))
        digest.update(_listed(record))
    sealing.require(Report("bundle", problems=verifier.problems))
    note = Note(_contents(signed, digest.hexdigest())).signed(signed.checkpoint.origin, key)
    return iter([*made, json.dumps({"contents": str(note)}).encode() + b"\n"])


def is_bundle(first_line: bytes) -> bool:
    try:
        return bool(strict_loads(first_line)["format"] == NAME)
    except MALFORMED:
        return False


def check(text: Iterable[bytes], name: str, trust: Trust) -> tuple[Report, list[Record]]:
    report, verifier, records = Report("bundle"), Verifier(), list[Record]()
    try:
        header, *rest, closing = (strict_loads(line) for line in text if line.strip())
        if header["version"] > _FORMAT:
            raise NewerFormat(name, header["version"], _FORMAT)
        if (header.keys() ^ {"format", "version", "about", "checkpoint"}) or closing.keys() != {"contents"}:
            raise ValueError("its first or its last line is not a bundle's")
        signed, contents = SignedCheckpoint.parse(header["checkpoint"]), Note.parse(closing["contents"])
        (origin, size, root), digest = signed.checkpoint, hashlib.sha256(canonical_json(header["about"]))
        for members in rest:
            path = list(map(from_base64, members.pop("path")))
            verifier.check_alone(record := record_of(members))
            if not merkle.is_included(merkle.leaf_hash(record.envelope), record.seq, size, path, root):
                verifier.report(record.seq, "it is not in the tree that the checkpoint signed")
            digest.update(_listed(record))
            records.append(record)
    except MALFORMED as error:
        report.fail(records[-1].seq + 1 if records else 0, f"the bundle is cut short or malformed: {error}")
        return report, []
    report.events, report.problems = len(records), verifier.problems
    keys = [verifier.keyring.keys[key_id] for key_id in verifier.keyring.active()]
    # Whoever chose the events also chose which key events to show, so a given key must itself have signed.
    keys = [trust.key.key] if trust.key else keys
    report.require_signed(signed, keys, 0)
    if trust.key and trust.key.name != origin:
        report.fail(0, f"it is of the log {origin}, and the key is of {trust.key.name}")
    listed = contents.text == _contents(signed, digest.hexdigest())
    if report.ok and not (listed and contents.signers(VerifierKey(origin, key) for key in keys)):
        report.fail(0, "it is not the selection that the lab signed: a line or a body was added, removed or moved")
    report.checked.append(f"Each is among the first {size} of {origin}.")
    report.unchecked += [LEFT_OUT, *([] if trust.key else [WHOSE_KEY])]
    report.compare(signed, trust)
    redacted = sum(record.body is None for record in records)
    report.details |= {"about": header["about"], "origin": origin, "checkpoint": size, "redacted": redacted}
    return report, records


def _listed(record: Record) -> bytes:
    return merkle.leaf_hash(record.envelope) + bytes([record.body is not None])


def _contents(signed: SignedCheckpoint, digest: str) -> str:
    return f"{NAME}\n{signed.checkpoint.size}\n{digest}\n"
