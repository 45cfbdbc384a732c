"""A lab's keys: showing, rotating, enrolling and revoking them, and those that are kept under a passphrase."""

import io
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from cockpit.errors import CockpitError, Refused
from cockpit.lab import places
from cockpit.lab.files import MIB, read_text
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_name, spelled
from cockpit.lab.record import sealing
from cockpit.ledger import cipher
from cockpit.ledger.canonical import strict_loads
from cockpit.ledger.durable import write_durably
from cockpit.ledger.keys import (
    APPROVER,
    KEY_KINDS,
    LAB,
    RECOVERY,
    KeyEnrolled,
    KeyRevoked,
    PublicKey,
    SigningKey,
    key_path,
)
from cockpit.ledger.notes import VerifierKey


def shown(lab: Lab) -> VerifierKey:
    """The key that this machine's proofs verify under: its own, or else the one that sealed last."""
    ledger = lab.ledger
    if own := ledger.own_key():
        return VerifierKey(ledger.origin(), own.public)
    keyring, last = ledger.keyring(), sealing.latest(lab)
    signers = last.signed.signers(keyring.keys.values()) if last else []
    return signers[0] if signers else VerifierKey(ledger.origin(), keyring.keys[keyring.active()[0]])


def given(written: str) -> VerifierKey:
    """A verifier key, or the name of a file that holds one."""
    try:
        return VerifierKey.parse(written)
    except ValueError as error:
        fault = error
    with suppress(OSError):
        if (file := Path(os.path.expanduser(written))).is_file():
            try:
                return VerifierKey.parse(read_text(file, MIB, "a key"))
            except ValueError as error:
                fault = error
    cause = f"{written[:200]!r} is neither a verifier key nor a file that holds one: {fault}."
    raise CockpitError("BAD_KEY", f"{cause} `cockpit key show` prints one.")


def listed(lab: Lab) -> list[dict[str, Any]]:
    keyring, origin, since, until = lab.ledger.keyring(), lab.ledger.origin(), {}, {}
    for event in lab.ledger.read(kinds=KEY_KINDS):
        body = strict_loads(event.raw_body or b"")
        if event.kind == KeyRevoked.KIND:
            until[body["key_id"]] = event.seq
        elif "public_key" in body:
            since[PublicKey(body["public_key"]).id] = event.seq
    return [
        {
            "id": key_id,
            "role": keyring.enrolments[key_id].role,
            "name": keyring.enrolments[key_id].name,
            "enrolled": since[key_id],
            "self_enrolled": key_id in keyring.joined,
            "revoked": until.get(key_id),
            "here": key_path(places.user_keys(), key_id).exists() or _locked_path(key_id).exists(),
            "verifier_key": str(VerifierKey(origin, key)),
        }
        for key_id, key in keyring.keys.items()
    ]


def generate(lab: Lab) -> VerifierKey:
    """A key for this machine, which signs once a machine that can write has enrolled it."""
    origin, key = lab.ledger.origin(), SigningKey()
    key.save(places.user_keys())
    return VerifierKey(origin, key.public)


def enrol(lab: Lab, key: PublicKey, actor: str, *, role: str = LAB, name: str = "") -> None:
    with lab.ledger.transaction():
        _check_new(lab, key, role, name)
        name = name and check_name(name, "a key")
        lab.ledger.append(KeyEnrolled(public_key=key.encoded, role=role, name=name), actor=actor)


def rotate(lab: Lab, actor: str) -> tuple[str, VerifierKey]:
    """Replace this machine's key. Returns the old one's id. Its file stays, for other copies of the lab."""
    ledger = lab.ledger
    # The old key's last checkpoint, for those who know only that key.
    sealing.seal(lab, actor, "key")
    with ledger.transaction():
        old, new = ledger.signer().public.id, generate(lab)
        ledger.append(KeyEnrolled(public_key=new.key.encoded, name=ledger.keyring().enrolments[old].name), actor=actor)
        ledger.append(KeyRevoked(key_id=old), actor=actor)
    sealing.seal(lab, actor, "key")
    return old, new


def revoke(lab: Lab, named: str, actor: str) -> str:
    """By id or by name. Returns the id."""
    ledger = lab.ledger
    with ledger.transaction():
        keyring = ledger.keyring()
        live = {key_id: one.name for key_id, one in keyring.enrolments.items() if key_id not in keyring.revoked}
        found = [key_id for key_id, name in live.items() if spelled(named, filter(None, (key_id, name)))]
        if not found:
            raise CockpitError("UNKNOWN_KEY", f"{named!r} is not a key in force. `cockpit key list` shows them.")
        if [key_id for key_id in keyring.active() if key_path(places.user_keys(), key_id).exists()] == found:
            raise Refused("LAST_KEY", f"{named} is this machine's only key. Replace it with `cockpit key rotate`.")
        ledger.append(KeyRevoked(key_id=found[0]), actor=actor)
    sealing.seal(lab, actor, "key")
    return found[0]


def add_locked(lab: Lab, role: str, name: str, passphrase: str, actor: str, out: Path | None) -> tuple[str, Path]:
    """An approver's or a recovery key. Returns its id and its file."""
    key, locked = SigningKey(), io.BytesIO()
    path = out or _locked_path(key.public.id)
    if path.resolve().is_relative_to(lab.root) or path.exists():
        raise CockpitError("BAD_PATH", f"{path} exists, or is inside the lab. Name a new file elsewhere.")
    encryptor = cipher.Encryptor(locked, passphrase)
    encryptor.write(key.pem())
    encryptor.finish()
    with lab.ledger.transaction():
        enrol(lab, key.public, actor, role=role, name=name)
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_durably(path, locked.getvalue())
    return key.public.id, path


def approver(lab: Lab, name: str) -> PublicKey | None:
    keyring = lab.ledger.keyring()
    named = (key_id for key_id in keyring.active(APPROVER) if spelled(name, [keyring.enrolments[key_id].name]))
    return next(map(keyring.keys.get, named), None)


def unlock(key: PublicKey | Path, passphrase: str) -> SigningKey:
    path = key if isinstance(key, Path) else _locked_path(key.id)
    with path.open("rb") as file:
        if file.peek().startswith(cipher.MAGIC):
            return SigningKey.from_pem(cipher.decrypted(file, passphrase, str(path)).read(MIB), path)
    raise CockpitError("BAD_KEY", f"{path} is not a key under a passphrase. Give the file that `key add` wrote.")


def recover(lab: Lab, recovery: SigningKey, actor: str, *, revoke_others: bool) -> VerifierKey:
    """Let this machine write, on the word of a recovery key."""
    others = lab.ledger.keyring().active()
    if recovery.public.id not in lab.ledger.keyring().active(RECOVERY):
        raise Refused("BAD_KEY", "That is not a recovery key of this lab. `cockpit key list` shows those in force.")
    new = generate(lab)
    lab.ledger.append_as(recovery, KeyEnrolled(public_key=new.key.encoded), actor=actor)
    with lab.ledger.transaction():
        for key_id in others if revoke_others else ():
            lab.ledger.append(KeyRevoked(key_id=key_id), actor=actor)
    return new


def _check_new(lab: Lab, key: PublicKey, role: str, name: str) -> None:
    keyring = lab.ledger.keyring()
    if key.id in keyring.keys:
        raise Refused("NO_CHANGE", f"{key.id} was enrolled before. Make another with `cockpit key generate`.")
    if role == APPROVER and not name:
        raise CockpitError("USAGE", "An approver's key needs a name. Give it with --name.")
    if name and spelled(
        name, (one.name for key_id, one in keyring.enrolments.items() if key_id not in keyring.revoked)
    ):
        raise Refused("NAME_TAKEN", f"A key is named {name} already. Revoke it first, or choose another name.")


def _locked_path(key_id: str) -> Path:
    return places.user_keys() / f"{key_id}.locked"
