"""Who may join a team's lab: its policy, and the hosts that wait for a member's approval."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from cockpit.errors import CockpitError, Refused
from cockpit.lab import stores
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_name
from cockpit.lab.record import keychain, sealing
from cockpit.ledger import enrolment
from cockpit.ledger.events import epoch_seconds
from cockpit.ledger.keys import EnrolmentSet, PublicKey

Policy = Literal["open", "approval"]


@dataclass
class Request:
    """Anyone with the database's password can write one. Only the id, which is the key's hash, can't be made up."""

    key: PublicKey
    name: str
    time: str


def policy(lab: Lab) -> Policy:
    return "open" if lab.ledger.store.shared and lab.ledger.keyring().open else "approval"


def set_policy(lab: Lab, wanted: Policy, actor: str) -> bool:
    """False if it was so already."""
    if wanted == "open":
        _require_shared(lab, "Move it to PostgreSQL with `cockpit store migrate`.")
    with lab.ledger.transaction():
        if lab.ledger.keyring().open == (wanted == "open"):
            return False
        lab.ledger.append(EnrolmentSet(enrolment=wanted), actor=actor)
    sealing.seal(lab, actor, "key")
    return True


def arrive(lab: Lab, *, want_approval: bool) -> tuple[str, list[str]]:
    """After `init`: where this host stands, and any warnings. A new URL for the same lab is remembered."""
    ledger, warnings = lab.ledger, []
    address, events = stores.address_of(lab.root, lab.home), ledger.head() + 1
    assert address
    text = f"{lab.root} shares the lab in {address.brief}, which has {events} events."
    if want_approval and policy(lab) == "open":
        warnings.append("The lab was there already, with open enrolment. `cockpit key policy approval` ends that.")
    if ledger.own_key() is None and policy(lab) == "open" and not ledger.revoked_here():
        text += " This host will enrol its own key on its first write."
    elif ledger.own_key() is None:
        try:
            ledger.signer()
        except CockpitError as error:
            warnings.append(str(error))
    if address.url != lab.home.url:
        lab.settle(lab.home._replace(url=address.url))
    return text, warnings


def ask(lab: Lab, name: str) -> PublicKey:
    _require_shared(lab, "Use `cockpit key generate`, and have its key enrolled.")
    if key := lab.ledger.own_key():
        raise Refused("NO_CHANGE", f"This host can write already, with the key {key.public.id}.")
    return lab.ledger.ask_to_join(name and check_name(name, "a key")).public


def requests(lab: Lab) -> list[Request]:
    known, found = lab.ledger.keyring().keys, []
    asked: dict[str, Any] = lab.ledger.store.announcements(enrolment.REQUESTS)
    for value in asked.values():
        with suppress(CockpitError, KeyError, TypeError, ValueError, AttributeError):
            epoch_seconds(value["time"])
            request = Request(PublicKey(value["public_key"]), check_name(value["name"], "a key"), value["time"])
            found += [request] * (request.key.id not in known)
    return sorted(found, key=lambda request: request.time)


def approve(lab: Lab, key_id: str, name: str, actor: str) -> Request:
    request = _waiting(lab, key_id)
    with lab.ledger.transaction():
        request.name = name or enrolment.free_name(lab.ledger.keyring(), request.key.id, request.name)
        keychain.enrol(lab, request.key, actor, name=request.name)
    _withdraw(lab, request)
    return request


def deny(lab: Lab, key_id: str) -> Request:
    _withdraw(lab, request := _waiting(lab, key_id))
    return request


def _waiting(lab: Lab, key_id: str) -> Request:
    """Never by name, which whoever asks has chosen."""
    for request in requests(lab):
        if request.key.id == key_id.strip().lower():
            return request
    raise CockpitError("UNKNOWN_KEY", f"No key with the id {key_id!r} is waiting. `cockpit key requests` lists them.")


def _withdraw(lab: Lab, request: Request) -> None:
    lab.ledger.store.announce(f"{enrolment.REQUESTS}{request.key.id}", None, seconds=0, wake=True)


def _require_shared(lab: Lab, fix: str) -> None:
    if not lab.ledger.store.shared:
        raise Refused("NOT_SHARED", f"This lab is in SQLite, where no host can join by itself. {fix}")
