"""`cockpit ledger`, `verify`, `prove`, `seal-epoch`, `list-epochs`, `export` and `import`."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from cockpit.cli.framework import Answer, Call, arg, command, flag, path, positive, table, usage_error, warn
from cockpit.cli.guards import EPOCH, PASSPHRASE_FILE, event_number, may_see_everything, operator_only, passphrase
from cockpit.errors import CockpitError
from cockpit.lab.record import outside, proving, sealing
from cockpit.lab.record.audit import verify_lab
from cockpit.lab.record.report import Trust
from cockpit.ledger.canonical import to_base64
from cockpit.ledger.export import export_line

_TRUST = (
    arg("--key", "the verifier key that it must be signed by, or a file that holds it"),
    arg("--checkpoint", "a checkpoint that you kept, which it must extend", type=path, metavar="FILE"),
)


def _trust(call: Call) -> Trust:
    if call.args.key is None and call.args.checkpoint is None:
        return Trust()
    from cockpit.lab.record import given, keychain

    key = None if call.args.key is None else keychain.given(call.args.key)
    return Trust(key, given.checkpoint(call.args.checkpoint) if call.args.checkpoint else None)


def _take_in_if_possible(call: Call) -> None:
    """The record must come out of a lab that is full or damaged too."""
    with suppress(OSError, CockpitError):
        call.take_in()


@command("ledger export", "Print the ledger, an event a line; with --json, as one array")
def export(call: Call) -> int:
    _take_in_if_possible(call)
    may_see_everything(call)
    out, as_array, store = sys.stdout.buffer, call.args.json, call.lab.ledger.store
    outside.note_export(call.lab, call.lab.ledger.head())
    out.write(b"[" if as_array else b"")
    between, status = b"", 0
    for record in store.read():
        try:
            out.write(between + export_line(record))
            between = b"," if as_array else b""
        except CockpitError as error:
            warn(f"{error} The export goes on without it.")
            status = 2
    out.write(b"]\n" if as_array else b"")
    return status


@command(
    "verify",
    "Check the lab's ledger, or a file that a lab handed out",
    arg("file", "an export, archive, artifact, bundle, proof or checkpoint, or a lab", nargs="?", type=path),
    *_TRUST,
    flag("--quick", "check only the events since the latest outside checkpoint"),
    PASSPHRASE_FILE,
)
def verify(call: Call) -> Answer:
    if call.args.quick and (call.args.file or call.args.checkpoint or call.args.key):
        raise usage_error("--quick checks the lab against its own checkpoint, and nothing else. Leave it out.")
    if call.args.file:
        from cockpit.threads.record.checking import verify_file

        report = verify_file(call.args.file, call.args.lab, _trust(call), lambda: passphrase(call))
    else:
        report = verify_lab(call.lab, _trust(call), quick=call.args.quick)
    return Answer(report.to_json(), report.to_text(), int(not report.ok))


@command("prove", "Print a C2SP tlog-proof that an event is in the ledger", arg("seq", "its number", type=event_number))
def prove(call: Call) -> Answer | int:
    proof = proving.prove(call.lab, call.args.seq, call.actor)
    origin, size, root = proof.signed.checkpoint
    data = {"seq": proof.index, "origin": origin, "size": size, "root": to_base64(root), "proof": str(proof)}
    return Answer(data, str(proof))


@command("seal-epoch", "Sign a checkpoint of the whole ledger, and keep it outside the lab")
def seal_epoch(call: Call) -> Answer:
    call.take_in()
    epoch = sealing.seal(call.lab, call.actor, "request")
    kept = outside.Checkpoints(epoch.signed.checkpoint.origin).path(epoch.size)
    text = f"Epoch {epoch.size} seals events 0 to {epoch.size - 1}. Keep a copy of {kept} off this machine."
    return Answer(epoch.to_json() | {"path": str(kept)}, text)


@command("list-epochs", "List the sealed epochs, oldest first", arg("--limit", "only the latest N", type=positive))
def list_epochs(call: Call) -> Answer:
    found = sealing.epochs(call.lab)[-(call.args.limit or 0) :]
    rows = (
        [one.size, one.event.time, one.cause, one.event.actor, to_base64(one.signed.checkpoint.root)] for one in found
    )
    return Answer([one.to_json() for one in found], table(rows, "No epoch is sealed yet. Run `cockpit seal-epoch`."))


@command("ledger checkpoint", "Print an epoch's checkpoint, as a C2SP signed note", EPOCH)
def checkpoint(call: Call) -> Answer:
    epoch = sealing.chosen(call.lab, call.args.epoch, call.actor)
    note = str(sealing.endorsed(call.lab, epoch).note)
    return Answer(epoch.to_json() | {"checkpoint": note}, note)


@command(
    "ledger consistency",
    "Prove that a later epoch extends an earlier one",
    arg("old", "the earlier epoch", type=positive),
    arg("new", "the later one (default: the latest)", type=positive, nargs="?"),
)
def consistency(call: Call) -> Answer:
    old, new, proof = proving.consistency(call.lab, call.args.old, call.args.new)
    hashes, sizes = list(map(to_base64, proof)), {"old_size": old.checkpoint.size, "new_size": new.checkpoint.size}
    data = sizes | {"path": hashes, "old_checkpoint": str(old.note), "new_checkpoint": str(new.note)}
    return Answer(data, "\n".join([f"old {old.checkpoint.size}", *hashes, "", str(new.note)]))


@command(
    "ledger bundle",
    "Prove one thread, or one locked prediction, and show nothing of the other threads",
    arg("--prediction", "a lock's id, such as L1", metavar="ID"),
    arg("--out-file --out", "write it here", type=path, metavar="FILE"),
)
def bundle(call: Call) -> Answer | int:
    from cockpit.ledger.durable import write_durably
    from cockpit.threads.record import proofs

    lab, thread, lock, out = call.lab, call.state.id, call.args.prediction, call.args.out_file
    made = (
        proofs.thread_bundle(lab, thread, call.actor)
        if lock is None
        else proofs.prediction_bundle(lab, thread, lock, call.actor)
    )
    lines = list(made)
    if out:
        write_durably(out, b"".join(lines))
        return Answer({"path": str(out), "events": len(lines) - 2}, f"Wrote {len(lines) - 2} proved events to {out}.")
    if call.args.json:
        return Answer({"bundle": b"".join(lines).decode(), "events": len(lines) - 2}, "")
    sys.stdout.buffer.writelines(lines)
    return 0


@command(
    "ledger continue",
    "Let a restored or copied lab carry on, as a new log",
    arg("--reason", "why; it is recorded", required=True),
)
def continue_(call: Call) -> Answer:
    operator_only(call, "starts a new log")
    epoch = sealing.continue_as_new_log(call.lab, call.actor, call.args.reason)
    text = f"This lab is now the log {epoch.signed.checkpoint.origin}. Hand out `cockpit key show` again."
    return Answer(epoch.to_json(), text)


@command("ledger redactions", "List what was redacted, by whom and why")
def redactions(call: Call) -> Answer:
    from cockpit.ledger.folds import Redactions

    found = call.lab.ledger.fold(Redactions).records
    data = [{"seq": e.seq, "time": e.time, "actor": e.actor} | body.model_dump(exclude={"v"}) for e, body in found]
    rows = ([e.seq, e.time, e.actor, f"events {json.dumps(body.events)[1:-1][:60]}", body.reason] for e, body in found)
    return Answer(data, table(rows, "Nothing has been redacted."))


@command(
    "export",
    "Write the whole lab to one archive. Safe while agents work",
    arg("file", "the archive to write", type=path),
    flag("--encrypt", "under a passphrase, with AES-256-GCM and scrypt"),
    flag("--with-key", "put this machine's signing key in it, to move the lab (needs --encrypt)"),
    PASSPHRASE_FILE,
)
def export_lab(call: Call) -> Answer:
    from cockpit.lab.record import archive

    args = call.args
    _take_in_if_possible(call)
    may_see_everything(call)
    if args.with_key:
        operator_only(call, "exports the lab's key")
    secret = passphrase(call, new=True) if args.encrypt or args.passphrase_file else None
    written = archive.write(call.lab, args.file, call.actor, passphrase=secret, with_key=args.with_key)
    text = f"Wrote {written.events} events and {written.files} files to {args.file}{', encrypted' * bool(secret)}."
    keyless = " It holds no signing key: back that up too, or make a recovery key with `cockpit key add`."
    data = asdict(written) | {"path": str(args.file), "encrypted": bool(secret), "with_key": args.with_key}
    return Answer(data, text + keyless * (not args.with_key))


@command(
    "import",
    "Make a lab from an archive or an export, in this folder or in --lab. It is verified first",
    arg("file", "the archive", type=path),
    flag("--decrypt", "accepted, and not needed: an encrypted archive is recognised"),
    *_TRUST,
    PASSPHRASE_FILE,
)
def import_lab(call: Call) -> Answer:
    from cockpit.lab.record.restoring import restore

    root = Path(os.path.expanduser(call.args.lab or os.environ.get("COCKPIT_LAB") or ".")).resolve()
    restored = restore(call.args.file, root, lambda: passphrase(call), _trust(call))
    for warning in restored.warnings:
        warn(warning)
    caution = "Its settings and profiles can name commands to run: read them first if the lab is not yours."
    data = restored.report.to_json() | {"lab": str(root), "warnings": restored.warnings}
    return Answer(data, f"Made a lab in {root}. {restored.report.to_text()}\n{caution}")
