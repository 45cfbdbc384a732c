"""Proofs of research: a bundle for a thread or a prediction, and checking any file that a lab hands out."""

from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab import audit
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab, find_root, is_lab
from cockpit.lab.record import archive, bundle, given, sealing
from cockpit.lab.record.report import Report, Trust
from cockpit.ledger import merkle
from cockpit.ledger.canonical import strict_loads, to_base64
from cockpit.ledger.events import Event
from cockpit.ledger.export import MALFORMED, read_export
from cockpit.ledger.keys import PublicKey
from cockpit.ledger.notes import PROOF_HEADER, Checkpoint, Proof, SignedCheckpoint, VerifierKey
from cockpit.protocol import front_matter
from cockpit.threads.events import ArtifactPublished

PROOF_SUFFIX = ".proof"


def thread_bundle(lab: Lab, thread: str, actor: str) -> Iterator[bytes]:
    seqs = [record.seq for record in lab.ledger.store.read(thread=thread)]
    return bundle.lines(lab, seqs, {"thread": thread}, actor)


def prediction_bundle(lab: Lab, thread: str, lock_id: str, actor: str) -> Iterator[bytes]:
    """The lock, its amendments, the event that first gave its test's result, and its reveal."""
    from cockpit.threads import predictions
    from cockpit.threads.directory import state_of

    lock = predictions.locks(lab, thread).get(lock_id)
    result = state_of(lab, thread).first_result.get(lock.locked.test)
    seqs = [lock.seq, result, lock.revealed and lock.revealed[0], *(seq for seq, _ in lock.amendments)]
    about = {"thread": thread, "prediction": lock.locked.id, "locked_seq": lock.seq, "result_seq": result}
    return bundle.lines(lab, filter(None, seqs), about, actor)


def seal_sources(lab: Lab, actor: str) -> Checkpoint:
    """What a version is about to be compiled from. No text can name a checkpoint that covers itself."""
    return sealing.seal(lab, actor, "publish").signed.checkpoint


def naming(checkpoint: Checkpoint, artifact: str) -> str:
    """With the checkpoint as the last line of its front matter."""
    line = f'checkpoint: "{checkpoint.origin} {checkpoint.size} {to_base64(checkpoint.root)}"'
    return artifact.replace("\n---\n", f"\n{line}\n---\n", 1)


def attest(lab: Lab, published: Event, path: Path, actor: str) -> None:
    """Seal a version that was just published, and write its proof beside it. The version stands if that fails."""
    proof = path.with_name(path.name + PROOF_SUFFIX)
    with suppress(CockpitError, OSError):
        proof.unlink(missing_ok=True)
        sealing.seal(lab, actor, "publish")
        about = {"thread": published.thread, "artifact_seq": published.seq}
        write_whole(proof, b"".join(bundle.lines(lab, [published.seq], about, actor)).decode())


def verify_file(path: Path, lab_named: str | None, trust: Trust, passphrase: given.Passphrase) -> Report:
    """An export, an archive, a bundle, a proof, a checkpoint or an artifact: its first line tells which."""
    with given.opened(path, passphrase) as file:
        if archive.is_archive(file.peek()):
            report, _ = archive.read(file, str(path), trust, archive.Receiver())
            report.unchecked += [] if trust.key else [audit.WHOSE_KEY]
            return report
        rest = given.lines(file)
        first = next((line for line in rest if line.strip()), b"")
        lines = chain([first], rest)
        if bundle.is_bundle(first):
            return bundle.check(lines, str(path), _trust_in_lab(trust, lab_named, first))[0]
        if not first.startswith((b"---", b"# ", PROOF_HEADER.encode(), b"brenner-cockpit/")):
            return audit.verify_export(read_export(lines), lab_named, trust)
        text = b"".join(lines).decode(errors="replace")
    if text.startswith(("---", "# ")):
        return _artifact(text, path, lab_named, trust)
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
            return Trust([*signed.signers(keys), VerifierKey(signed.checkpoint.origin, keys[0])][0])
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
    report.details |= {"origin": origin, "checkpoint": size}
    if proof and report.ok:
        report.checked.append(
            f"Event {seq} is among the first {size} of {origin}: {proof.leaf.decode(errors='replace')}"
        )
        report.unchecked.append("the event's body, which a proof does not hold. A bundle does.")
    elif not proof:
        report.unchecked.append("that any ledger agrees with it. For that, give it to `cockpit verify --checkpoint`.")
    return report


def _artifact(text: str, path: Path, lab_named: str | None, trust: Trust) -> Report:
    """Against the lab at hand if it is that lab's, and otherwise against the proof beside the file."""
    try:
        meta = front_matter.split(text)[0] or {}
    except ValueError:
        meta = {}
    thread, named, beside = str(meta.get("session_id")), str(meta.get("checkpoint", "")), Path(f"{path}{PROOF_SUFFIX}")
    if lab := _lab(lab_named):
        with closing(lab):
            versions = list(lab.ledger.read(thread=thread, kinds=[ArtifactPublished.KIND]))
            if _keys_of_lab(lab_named, named.partition(" ")[0]) or (versions and not beside.exists()):
                return _held_against(audit.verify_lab(lab, trust), versions, text, meta)
    if not named:
        report = Report("artifact")
        report.fail(0, "it names no checkpoint: it is a draft, or it can be checked only in its own lab")
        return report
    if not beside.is_file():
        fix = f"Get {beside.name} from beside the original, or run this in its lab."
        raise CockpitError("NO_PROOF", f"{path} can't be checked alone. {fix}")
    with beside.open("rb") as file:
        report, records = bundle.check(given.lines(file), str(beside), trust)
    versions = [Event.of(one) for one in records if one.kind == ArtifactPublished.KIND and one.body and report.ok]
    report.unchecked = [*([] if trust.key else [audit.WHOSE_KEY]), "whether a later version was published."]
    return _held_against(report, versions, text, meta)


def _held_against(report: Report, versions: list[Event], text: str, meta: dict[str, object]) -> Report:
    report.subject = "artifact"
    if not report.ok:
        return report
    published = [(event, event.body(ArtifactPublished)) for event in versions]
    for event, body in published:
        if _as_saved(body.markdown) == _as_saved(text):
            under = f", compiled from checkpoint {meta['checkpoint']}" if "checkpoint" in meta else ""
            report.checked.insert(0, f"It is v{body.version} of {event.thread}, published as event {event.seq}{under}.")
            if event.censored:
                report.unchecked.append("that it was published in just these words: some were redacted since.")
            report.details |= {"thread_id": event.thread, "version": body.version, "seq": event.seq}
            return report
    for event, body in published:
        if body.version == meta.get("version"):
            ours, theirs = _as_saved(body.markdown), _as_saved(text)
            pairs = enumerate(zip(ours, theirs, strict=False), 1)
            line = next((number for number, (a, b) in pairs if a != b), min(len(ours), len(theirs)) + 1)
            since = ", which has since been redacted" * event.censored
            report.fail(event.seq, f"the file differs from the published v{body.version}{since}, first at line {line}")
            return report
    report.fail(0, "it is not a version that was published")
    return report


def _as_saved(text: str) -> list[str]:
    """Git and editors change line ends, which changes no word."""
    return text.encode(errors="replace").decode().replace("\r\n", "\n").rstrip("\n").split("\n")
