"""`cockpit ledger` and `cockpit verify`."""

import sys
from dataclasses import asdict

from cockpit.cli.framework import Answer, Call, arg, command, path
from cockpit.lab.audit import note_export, verify_export, verify_lab
from cockpit.lab.names import OPERATOR
from cockpit.ledger.export import export_line
from cockpit.threads import rounds
from cockpit.threads.directory import Directory


@command("ledger export", "Print the ledger, an event a line; with --json, as one array")
def export(call: Call) -> int:
    call.take_in()
    if call.caller != OPERATOR:
        for thread in call.lab.ledger.fold(Directory).open():
            rounds.check_may_look(call.lab, thread, call.caller)
    out, as_array = sys.stdout.buffer, call.args.json
    out.write(b"[" if as_array else b"")
    note_export(call.lab, call.lab.ledger.head())
    for place, record in enumerate(call.lab.ledger.store.read()):
        out.write((b"," if as_array and place else b"") + export_line(record))
    out.write(b"]\n" if as_array else b"")
    return 0


@command("verify", "Check the lab's ledger, or an export of one", arg("file", "an export", nargs="?", type=path))
def verify(call: Call) -> Answer:
    verifier = verify_export(call.args.file, call.args.lab) if call.args.file else verify_lab(call.lab)
    unchecked = "Not checked: that no events were cut from the end."
    keys = list(verifier.keyring.keys)
    data = {"ok": verifier.ok, "events": verifier.events, "problems": list(map(asdict, verifier.problems))}
    lines = [f"event {problem.seq}: {problem.message}" for problem in verifier.problems]
    verdict = (
        f"{verifier.events} events verify, signed by {', '.join(keys)}. {unchecked}"
        if verifier.ok
        else "It does NOT verify."
    )
    return Answer(data | {"keys": keys, "not_checked": unchecked}, "\n".join([*lines, verdict]), int(not verifier.ok))
