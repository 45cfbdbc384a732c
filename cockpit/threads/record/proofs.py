"""Proofs of research: bundles for a thread, a prediction, a published version and a report."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.record import bundle, sealing
from cockpit.ledger.canonical import to_base64
from cockpit.ledger.events import Event
from cockpit.ledger.notes import Checkpoint
from cockpit.threads.events import ReportExported

PROOF_SUFFIX = ".proof"
# The last words of a report begin so.
REPORT_MARK = "Made by Brenner Cockpit from its ledger"


def thread_bundle(lab: Lab, thread: str, actor: str) -> Iterator[bytes]:
    seqs = [record.seq for record in lab.ledger.store.read(thread=thread)]
    return bundle.lines(lab, seqs, {"thread": thread}, actor)


def prediction_bundle(lab: Lab, thread: str, lock_id: str, actor: str) -> Iterator[bytes]:
    """The lock, its amendments, the event that first gave its test's result, and its reveal."""
    from cockpit.threads.directory import state_of
    from cockpit.threads.findings import predictions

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
    with suppress(CockpitError, OSError):
        beside(path).unlink(missing_ok=True)
        sealing.seal(lab, actor, "publish")
        about = {"thread": published.thread, "artifact_seq": published.seq}
        write_whole(beside(path), b"".join(bundle.lines(lab, [published.seq], about, actor)))


def sign_report(lab: Lab, thread: str, exported: ReportExported, path: Path, actor: str) -> Path:
    """Record a report that was just written, and write the proof of that beside it."""
    beside(path).unlink(missing_ok=True)
    seq = lab.ledger.append(exported, actor=actor, thread=thread).seq
    write_whole(beside(path), b"".join(bundle.lines(lab, [seq], {"thread": thread, "report_seq": seq}, actor)))
    return beside(path)


def beside(path: Path) -> Path:
    return Path(f"{path}{PROOF_SUFFIX}")


def as_saved(text: str) -> list[str]:
    """Its lines. Git and editors change line ends, which changes no word."""
    return text.encode(errors="replace").decode().replace("\r\n", "\n").rstrip("\n").split("\n")


def report_digest(text: str) -> str:
    return hashlib.sha256("".join(f"{line}\n" for line in as_saved(text)).encode()).hexdigest()
