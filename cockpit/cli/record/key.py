"""`cockpit key`."""

from cockpit.cli.framework import Answer, Call, arg, command, flag, path, table
from cockpit.cli.guards import PASSPHRASE_FILE, operator_only, passphrase
from cockpit.lab.record import joining, keychain
from cockpit.ledger.keys import APPROVER, LAB, RECOVERY
from cockpit.ledger.notes import VerifierKey

_CHANGES = "changes the lab's keys"
_WAITING = arg("key", "its id, as that host's operator gave it to you")


def _about(key: VerifierKey) -> dict[str, str]:
    return {"verifier_key": str(key), "origin": key.name, "id": key.key.id, "public_key": key.key.encoded}


@command("key show", "Print the lab's C2SP verifier key")
def show(call: Call) -> Answer:
    key = keychain.shown(call.lab)
    return Answer(_about(key), str(key))


@command("key list", "List every key that the lab has had")
def list_(call: Call) -> Answer:
    keys = keychain.listed(call.lab)
    rows = (
        [
            *(key["id"], key["role"], key["name"], f"enrolled{' itself' * key['self_enrolled']} at {key['enrolled']}"),
            "in force" if key["revoked"] is None else f"revoked at {key['revoked']}",
            "on this machine" * key["here"],
        ]
        for key in keys
    )
    return Answer(keys, table(rows))


@command("key rotate", "Replace this machine's key with a new one")
def rotate(call: Call) -> Answer:
    operator_only(call, _CHANGES)
    old, new = keychain.rotate(call.lab, call.actor)
    return Answer(_about(new) | {"revoked": old}, f"{old} is revoked. Back up the new key, and hand this out:\n{new}")


@command("key revoke", "Let a key sign nothing more. What it has signed stands", arg("key", "its id or its name"))
def revoke(call: Call) -> Answer:
    operator_only(call, _CHANGES)
    key_id = keychain.revoke(call.lab, call.args.key, call.actor)
    text = f"{key_id} is revoked."
    if joining.policy(call.lab) == "open":
        text += (
            " Enrolment is open, so whoever has the database's password can enrol another."
            " Change that password, or run `cockpit key policy approval`."
        )
    return Answer({"revoked": key_id}, text)


@command("key generate", "Make a key for this machine, for one that can write to enrol")
def generate(call: Call) -> Answer:
    key = keychain.generate(call.lab)
    text = f"On a machine that can write to this lab, run:\n  cockpit key enroll {key}"
    return Answer(_about(key), text if call.lab.home.url else f"{text}\nThen copy the lab here again.")


@command(
    "key enroll",
    "Let another machine's key sign",
    arg("key", "the verifier key from `cockpit key generate`, or a file that holds it"),
    arg("--name", "what to call it", default=""),
    arg("--role", "what it may do (default: lab)", choices=(LAB, APPROVER, RECOVERY), default=LAB, type=str.lower),
)
def enroll(call: Call) -> Answer:
    operator_only(call, _CHANGES)
    key = keychain.given(call.args.key)
    keychain.enrol(call.lab, key.key, call.actor, role=call.args.role, name=call.args.name)
    return Answer(_about(key), f"{key.key.id} is enrolled.")


@command(
    "key add",
    "Make and enrol a key that is kept under a passphrase",
    arg("role", "what it is for", choices=(APPROVER, RECOVERY), type=str.lower),
    arg("--name", "whose it is", default=""),
    arg("--out-file --out", "where to write it (default: beside the lab's key)", type=path, metavar="FILE"),
    PASSPHRASE_FILE,
)
def add(call: Call) -> Answer:
    operator_only(call, _CHANGES)
    args, lab = call.args, call.lab
    key_id, file = keychain.add_locked(lab, args.role, args.name, passphrase(call, new=True), call.actor, args.out_file)
    text = f"{key_id} is enrolled, and is in {file}." + " Keep that file off this machine." * (args.role == RECOVERY)
    return Answer({"id": key_id, "role": args.role, "name": args.name, "path": str(file)}, text)


@command(
    "key recover",
    "Let this machine write, on the word of a recovery key",
    arg("file", "the recovery key", type=path),
    flag("--revoke-others", "also revoke every other machine's key, as when one was stolen"),
    PASSPHRASE_FILE,
)
def recover(call: Call) -> Answer:
    operator_only(call, _CHANGES)
    lab, recovery = call.lab, keychain.unlock(call.args.file, passphrase(call))
    key = keychain.recover(lab, recovery, call.actor, revoke_others=call.args.revoke_others)
    return Answer(_about(key), f"This machine can now write. Its verifier key is:\n{key}")


@command(
    "key policy",
    "Show or set how a host joins a team's lab",
    arg(
        "enrolment",
        "open: it enrols its own key on first write; approval: a member approves it",
        nargs="?",
        choices=("open", "approval"),
        type=str.lower,
    ),
)
def policy(call: Call) -> Answer:
    changed = False
    if call.args.enrolment:
        operator_only(call, _CHANGES)
        changed = joining.set_policy(call.lab, call.args.enrolment, call.actor)
    now = joining.policy(call.lab)
    how = "it has the database's password" if now == "open" else "a member has approved its key"
    return Answer({"enrolment": now, "changed": changed}, f"{now}: a new host can write once {how}.")


@command("key request", "Ask a member to approve this host's key", arg("--name", "what to call it", default=""))
def request(call: Call) -> Answer:
    operator_only(call, _CHANGES)
    key = joining.ask(call.lab, call.args.name)
    text = f"Asked. Have a member run this, and tell them the id yourself:\n  cockpit key approve {key.id}"
    return Answer(_about(VerifierKey(call.lab.ledger.origin(), key)), text)


@command("key requests", "List the hosts that wait for approval")
def requests(call: Call) -> Answer:
    waiting = [{"id": one.key.id, "name": one.name, "time": one.time} for one in joining.requests(call.lab)]
    return Answer(waiting, table((list(one.values()) for one in waiting), "No host is waiting."))


@command("key approve", "Enrol a waiting host's key", _WAITING, arg("--name", "what to call it", default=""))
def approve(call: Call) -> Answer:
    operator_only(call, _CHANGES)
    one = joining.approve(call.lab, call.args.key, call.args.name, call.actor)
    return Answer({"id": one.key.id, "name": one.name}, f"{one.key.id} is enrolled, as {one.name}.")


@command("key deny", "Drop a waiting host's request", _WAITING)
def deny(call: Call) -> Answer:
    operator_only(call, _CHANGES)
    one = joining.deny(call.lab, call.args.key)
    return Answer({"id": one.key.id, "name": one.name}, f"The request of {one.name} is dropped.")
