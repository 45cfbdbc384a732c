"""A host that has no key of the lab's: the key that it would sign with, and its request to be let in."""

import re
import socket
from pathlib import Path

from cockpit.errors import Refused
from cockpit.ledger.durable import write_durably
from cockpit.ledger.events import timestamp
from cockpit.ledger.keys import Keyring, SigningKey, key_path
from cockpit.ledger.store import Store

REQUESTS = "key-request."
_REQUEST_SECONDS = 7 * 86400


def candidate(folder: Path, keyring: Keyring) -> SigningKey:
    """The same key each time, until the lab has enrolled it. Call it under the ledger's lock."""
    note = folder / f"{keyring.lab_id}.candidate"
    key_id = note.read_text(errors="replace") if note.exists() else ""
    if key_id.isalnum() and key_id not in keyring.keys and key_path(folder, key_id).exists():
        return SigningKey.load(key_path(folder, key_id))
    (key := SigningKey()).save(folder)
    write_durably(note, key.public.id.encode())
    return key


def free_name(keyring: Keyring, key_id: str, wanted: str = "") -> str:
    name = re.sub(r"[^\w-]+", "-", wanted or socket.gethostname().partition(".")[0])[:40].strip("-") or "host"
    taken = {one.name.casefold() for other, one in keyring.enrolments.items() if other not in keyring.revoked}
    return f"{name}-{key_id[:4]}" if name.casefold() in taken else name


def request(store: Store, key: SigningKey, name: str) -> None:
    """It is unsigned, and lets nobody in: a member compares the key's id with its owner, and enrols it."""
    value = {"public_key": key.public.encoded, "name": name, "time": timestamp()}
    store.announce(f"{REQUESTS}{key.public.id}", value, seconds=_REQUEST_SECONDS, wake=True)


def awaiting(key_id: str) -> Refused:
    return Refused(
        "NO_KEY",
        "This lab can be read and verified here, but a member must approve this host before it writes. "
        f"It has asked. Have one of them run: cockpit key approve {key_id}",
    )


def revoked(key_id: str) -> Refused:
    cause = f"This host's key, {key_id}, was revoked, so the lab can be read and verified here but not written."
    return Refused("NO_KEY", f"{cause} `cockpit key request` asks a member to approve a new one.")
