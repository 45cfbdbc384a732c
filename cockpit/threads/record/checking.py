"""Checks any file that a lab hands out."""

import re
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab, find_root, is_lab
from cockpit.lab.record import archive, audit, bundle, given
from cockpit.lab.record.report import Report, Trust
from cockpit.ledger import merkle
from cockpit.ledger.canonical import from_base64, strict_loads
from cockpit.ledger.events import Event
from cockpit.ledger.export import MALFORMED, read_export
from cockpit.ledger.keys import PublicKey
from cockpit.ledger.notes import PROOF_HEADER, Proof, SignedCheckpoint, VerifierKey
from cockpit.protocol import front_matter
from cockpit.threads.events import ArtifactPublished, ReportExported
from cockpit.threads.record.proofs import REPORT_MARK, as_saved, beside, report_digest


def verify_file(path: Path, lab_named: str | None, trust: Trust, passphrase: given.Passphrase) -> Report:
    """An export, an archive, a bundle, a proof, a checkpoint, an artifact or a report: its first line tells which."""
    if is_lab(path):
        with closing(Lab(path)) as lab:
            return audit.verify_lab(lab, trust)
    with given.opened(path, passphrase) as file:
        if archive.is_archive(file.peek()):
            report, _ = archive.read(file, str(path), trust, archive.Receiver())
            report.unchecked += [] if trust.key else [audit.WHOSE_KEY]
            return report
        rest = given.lines(file)
        first = next((line for line in rest if line.strip()), b"")
        second = next(rest, b"")
        lines = chain([first, second], rest)
        if bundle.is_bundle(first):
            return bundle.check(lines, str(path), _trust_in_lab(trust, lab_named, first))[0]
        is_report = re.match(rb'<!doctype html|\{\s+"format": \d', first + second)
        if not is_report and not first.startswith((b"---", b"# ", b"old ", PROOF_HEADER.encode(), b"brenner-cockpit/")):
            return audit.verify_export(read_export(lines), lab_named, trust)
        text = b"".join(lines).decode(errors="replace")
    # A report in Markdown begins as an artifact does, but names no checkpoint.
    if is_report or (as_saved(text)[-1].startswith(REPORT_MARK) and "\ncheckpoint: " not in text.partition("\n---")[0]):
        return _report(text, path, lab_named, trust)
    if text.startswith(("---", "# ")):
        return _artifact(text, path, lab_named, trust)
    if re.fullmatch(r"\S+\+[0-9a-f]{8}\+\S+", text.strip()):
        raise CockpitError("USAGE", f"{path} is a verifier key. Give it as --key, with the file to check.")
    if text.startswith("old "):
        return _consistency(given.as_written(text), lab_named, trust)
    return _proof_or_checkpoint(given.as_written(text), lab_named, trust)


def _lab(named: str | None) -> Lab | None:
    return Lab(root) if (root := find_root(named)) and is_lab(root) else None


def _keys_of_lab(lab_named: str | None, origin: str) -> list[PublicKey]:
    """None unless the log is that of the lab at hand."""
    if (lab := _lab(lab_named)) is None:
        return []
    with closing(lab):
        keyring = lab.ledger.keyring()
    return list(keyring.keys.values()) if origin.split("/")[1:2] == [keyring.lab_id] else []


def _trust_in_lab(trust: Trust, lab_named: str | None, header: bytes) -> Trust:
    """With no key given, the lab at hand knows its own."""
    with suppress(*MALFORMED):
        signed = SignedCheckpoint.parse(strict_loads(header)["checkpoint"])
        if not trust.key and (keys := _keys_of_lab(lab_named, signed.checkpoint.origin)):
            return replace(trust, key=[*signed.signers(keys), VerifierKey(signed.checkpoint.origin, keys[0])][0])
    return trust


def _proof_or_checkpoint(text: str, lab_named: str | None, trust: Trust) -> Report:
    is_proof = text.startswith(PROOF_HEADER)
    report = Report("proof" if is_proof else "checkpoint", events=int(is_proof))
    try:
        proof = Proof.parse(text) if is_proof else None
        signed = proof.signed if proof else SignedCheckpoint.parse(text)
    except ValueError as error:
        report.fail(0, str(error))
        return report
    (origin, size, root), seq = signed.checkpoint, proof.index if proof else 0
    if not (keys := [trust.key.key] if trust.key else _keys_of_lab(lab_named, origin)):
        fix = "Give --key what `cockpit key show` prints in the lab that made it."
        raise CockpitError("NO_KEY", f"A {report.subject} can be checked only with the key of {origin}. {fix}")
    report.require_signed(signed, keys if not trust.key or trust.key.name == origin else [], seq)
    if proof and not merkle.is_included(merkle.leaf_hash(proof.leaf), seq, size, proof.path, root):
        report.fail(seq, "it is not in the tree that the checkpoint signed")
    report.compare(signed, trust)
    report.details |= {"origin": origin, "checkpoint": size}
    if proof and report.ok:
        report.checked.append(
            f"Event {seq} is among the first {size} of {origin}: {proof.leaf.decode(errors='replace')}"
        )
        report.unchecked.append("the event's body, which a proof does not hold. A bundle does.")
    elif not proof:
        report.unchecked.append("that any ledger agrees with it. For that, give it to `cockpit verify --checkpoint`.")
    return report


def _consistency(text: str, lab_named: str | None, trust: Trust) -> Report:
    if trust.checkpoint is None:
        raise CockpitError("USAGE", "A consistency proof starts from a checkpoint that you kept. Give --checkpoint.")
    front, _, note = text.partition("\n\n")
    report, old = _proof_or_checkpoint(note, lab_named, Trust(trust.key)), trust.checkpoint.checkpoint
    report.subject, report.unchecked = "proof", ["the events themselves, which an export holds."]
    if report.ok:
        new, (opening, *lines) = SignedCheckpoint.parse(note).checkpoint, front.split("\n")
        path = [
            from_base64(line) if re.fullmatch(r"[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=", line) else b"" for line in lines
        ]
        if (opening, new.origin) != (f"old {old.size}", old.origin):
            report.fail(0, "it does not start from the given checkpoint")
        elif not merkle.is_consistent(old.size, old.root, new.size, new.root, path):
            report.fail(0, "its checkpoint does not extend the given one")
        else:
            report.checked.append(f"The first {new.size} events begin with the given checkpoint's {old.size}.")
    return report


def _artifact(text: str, path: Path, lab_named: str | None, trust: Trust) -> Report:
    """Against the lab at hand if it is that lab's, and otherwise against the proof beside the file."""
    try:
        meta = front_matter.split(text)[0] or {}
    except ValueError:
        meta = {}
    thread, named = str(meta.get("session_id")), str(meta.get("checkpoint", ""))
    if lab := _lab(lab_named):
        with closing(lab):
            versions = list(lab.ledger.read(thread=thread, kinds=[ArtifactPublished.KIND]))
            claimed = path.resolve().is_relative_to(lab.root / "artifacts") or (versions and not beside(path).exists())
            if claimed or _keys_of_lab(lab_named, named.partition(" ")[0]):
                return _held_against(audit.verify_lab(lab, trust), versions, text, meta)
    if not named:
        report = Report("artifact")
        report.fail(0, "it names no checkpoint: it is a draft, or it can be checked only in its own lab")
        return report
    return _held_against(*_proved_beside(path, ArtifactPublished.KIND, trust), text, meta)


def _proved_beside(path: Path, kind: str, trust: Trust) -> tuple[Report, list[Event]]:
    if not (proof := beside(path)).is_file():
        fix = f"Get {proof.name} from beside the original, or run this in its lab."
        raise CockpitError("NO_PROOF", f"{path} can't be checked alone. {fix}")
    with proof.open("rb") as file:
        report, records = bundle.check(given.lines(file), str(proof), trust)
    report.unchecked = [*(one for one in report.unchecked if one != bundle.LEFT_OUT), "whether a later version exists."]
    return report, [Event.of(one) for one in records if one.kind == kind and one.body and report.ok]


def _report(text: str, path: Path, lab_named: str | None, trust: Trust) -> Report:
    """Like an artifact, but the ledger holds only its hash."""
    digest = report_digest(text)
    if lab := _lab(lab_named):
        with closing(lab):
            exports = list(lab.ledger.read(kinds=[ReportExported.KIND]))
            claimed = path.resolve().is_relative_to(lab.root / "artifacts") or not beside(path).exists()
            if claimed or any(event.body(ReportExported).sha256 == digest for event in exports):
                return _among_exports(audit.verify_lab(lab, trust), exports, digest)
    return _among_exports(*_proved_beside(path, ReportExported.KIND, trust), digest)


def _among_exports(report: Report, exports: list[Event], digest: str) -> Report:
    report.subject = "report"
    if not report.ok:
        return report
    for event in exports:
        if (body := event.body(ReportExported)).sha256 == digest:
            report.checked.insert(0, f"It is {event.thread} as of event {body.as_of}, exported as event {event.seq}.")
            report.details |= {"thread_id": event.thread, "as_of": body.as_of, "seq": event.seq}
            return report
    report.fail(exports[-1].seq if exports else 0, "the file is not a report that the lab signed, or was changed since")
    report.fix = "Write it again with `cockpit session export`. Another lab's report needs its .proof file beside it."
    return report


def _held_against(report: Report, versions: list[Event], text: str, meta: dict[str, object]) -> Report:
    report.subject = "artifact"
    if not report.ok:
        return report
    published = [(event, event.body(ArtifactPublished)) for event in versions]
    for event, body in published:
        if as_saved(body.markdown) == as_saved(text):
            under = f", compiled from checkpoint {meta['checkpoint']}" if "checkpoint" in meta else ""
            report.checked.insert(0, f"It is v{body.version} of {event.thread}, published as event {event.seq}{under}.")
            if event.censored:
                report.unchecked.append("that it was published in just these words: some were redacted since.")
            report.details |= {"thread_id": event.thread, "version": body.version, "seq": event.seq}
            return report
    for event, body in published:
        if body.version == meta.get("version"):
            ours, theirs = as_saved(body.markdown), as_saved(text)
            pairs = enumerate(zip(ours, theirs, strict=False), 1)
            line = next((number for number, (a, b) in pairs if a != b), min(len(ours), len(theirs)) + 1)
            since = ", which has since been redacted" * event.censored
            report.fail(event.seq, f"the file differs from the published v{body.version}{since}, first at line {line}")
            return report
    report.fail(0, "it is not a version that was published")
    return report
