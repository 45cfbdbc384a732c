"""Signed approvals: the approvers' register, and requests that wait for their signatures."""

import re
import secrets
from collections.abc import Sequence

from cockpit.errors import CockpitError, Refused
from cockpit.governance import identity
from cockpit.governance.book import Request, rulebook
from cockpit.governance.events import Act, RegisterChanged, RequestCancelled, Requested, Signature
from cockpit.governance.register import possession
from cockpit.lab.lab import Lab
from cockpit.ledger.canonical import to_base64
from cockpit.ledger.keys import APPROVER, PublicKey, SigningKey


def are_required(lab: Lab) -> bool:
    """Redacting the register does not turn them off."""
    return lab.ledger.store.last(RegisterChanged.KIND) >= 0


def check_signable(lab: Lab, approver: str) -> None:
    register = rulebook(lab).register
    if len(able := register.signers(approver)) < (needed := register.needed(approver)):
        cause = f"This lab needs signed approvals, and {approver} has {len(able)} of the {needed} keys that it takes."
        raise Refused("UNKNOWN_APPROVER", f"{cause} `cockpit rules approver list` shows who can sign.")


def request(lab: Lab, actor: str, act: Act) -> str:
    """Asking twice for the same gives the one request."""
    check_signable(lab, act.approver)
    for request_id, waiting in rulebook(lab).open_requests().items():
        if waiting.act.model_dump(exclude={"request"}) == act.model_dump(exclude={"request"}):
            return request_id
    act = act.model_copy(update={"request": f"req_{secrets.token_hex(6)}"})
    lab.ledger.append(Requested(id=act.request, act_kind=act.KIND, act=act.model_dump()), actor=actor)
    return act.request


def waiting(lab: Lab, request_id: str) -> Request:
    book, key = rulebook(lab), request_id.strip().lower()
    if key not in book.requests:
        raise CockpitError("UNKNOWN_REQUEST", f"There is no request {key[:80]!r}. `cockpit rules approve` lists them.")
    if key not in book.open_requests():
        fate = "cancelled" if book.requests[key].cancelled else "applied, and a signature is good for one use"
        raise Refused("REQUEST_USED", f"{key} was {fate}. Make a new request.")
    return book.requests[key]


def cancel(lab: Lab, actor: str, request_id: str) -> None:
    identity.outside_a_pane(actor)
    with lab.ledger.transaction():
        lab.ledger.append(RequestCancelled(id=waiting(lab, request_id).act.request), actor=actor)


def valid_signatures(lab: Lab, asked: Request) -> list[Signature]:
    return [one for one in asked.signatures.values() if rulebook(lab).register.holds(asked.act, one)]


def yet_to_sign(lab: Lab, asked: Request) -> list[str]:
    signed = {one.identity for one in valid_signatures(lab, asked)}
    return [name for name in rulebook(lab).register.signers(asked.act.approver) if name not in signed]


def signer(lab: Lab, asked: Request, named: str | None) -> str:
    able = yet_to_sign(lab, asked)
    fix = f"Give --identity with one of: {', '.join(able) or 'nobody'}."
    if named is None and len(able) != 1:
        raise CockpitError("WHICH_APPROVER", f"Say who signs {asked.act.request}. {fix}")
    if (name := identity.spelled(named) if named else able[0]) not in able:
        raise Refused("BAD_SIGNATURE", f"{name} has signed already, or can't sign for {asked.act.approver}. {fix}")
    return name


def sign(lab: Lab, act: Act, name: str, passphrase: str) -> Signature:
    register = rulebook(lab).register
    key = _unlock(register.approvers[name].key, name, passphrase)
    return Signature(identity=name, value=to_base64(key.sign(act.statement(register.lab_id))))


def registration(
    lab: Lab, actor: str, named: str, groups: Sequence[str], passphrase: str, approver: str | None
) -> RegisterChanged:
    """Takes the approver's key of that name, or makes one. The first approver registers themselves."""
    from cockpit.lab.record import keychain

    identity.outside_a_pane(actor)
    name = identity.in_namespace(named, identity.HUMAN)
    groups = sorted({identity.in_namespace(group, identity.GROUP) for group in groups})
    if who := are_required(lab) and identity.decider(approver):
        _check_authority(lab, who, {*groups, *_groups_of(lab, name)})
    key_name = re.sub(r"[^\w-]", "-", name.removeprefix(identity.HUMAN))[:80]
    if (public := keychain.approver(lab, key_name)) is None:
        key_id, _ = keychain.add_locked(lab, APPROVER, key_name, passphrase, actor, None)
        public = lab.ledger.keyring().keys[key_id]
    proof = _unlock(public, name, passphrase).sign(possession(rulebook(lab).register.lab_id, name))
    return RegisterChanged(
        approver=who or name,
        change="add",
        identity=name,
        public_key=public.encoded,
        groups=groups,
        possession=to_base64(proof),
    )


def revocation(named: str, approver: str | None) -> RegisterChanged:
    return RegisterChanged(approver=identity.decider(approver), change="revoke", identity=identity.spelled(named))


def threshold(group: str, count: int, approver: str | None) -> RegisterChanged:
    group = identity.in_namespace(group, identity.GROUP)
    return RegisterChanged(
        approver=identity.decider(approver or group), change="threshold", identity=group, threshold=count
    )


def check_change(lab: Lab, act: RegisterChanged) -> None:
    register = rulebook(lab).register
    touched = {act.identity} if act.change == "threshold" else {*act.groups, *_groups_of(lab, act.identity)}
    if register.approvers:
        _check_authority(lab, act.approver, touched)
    if act.change == "threshold" and act.threshold > len(members := register.signers(act.identity)):
        cause = f"{act.identity} has {len(members)} members, so it could never give {act.threshold} signatures."
        raise Refused("BAD_THRESHOLD", f"{cause} Add members with `cockpit rules approver add --group`.")
    if act.change == "revoke" and act.identity not in register.approvers:
        raise Refused("UNKNOWN_APPROVER", f"{act.identity} is not an approver. See `cockpit rules approver list`.")
    if act.change == "revoke" and len(register.approvers) == 1:
        raise Refused("LAST_APPROVER", f"{act.identity} is the only approver. Add another first.")
    if any(name != act.identity and one.key.encoded == act.public_key for name, one in register.approvers.items()):
        raise Refused("NAME_TAKEN", f"The key for {act.identity} is another approver's. Choose another name.")
    for group in set(_groups_of(lab, act.identity)) - set(act.groups):
        if 1 < register.needed(group) > len(set(register.signers(group)) - {act.identity}):
            raise Refused(
                "BAD_THRESHOLD", f"Without {act.identity}, {group} could not sign. Lower its threshold first."
            )


def _groups_of(lab: Lab, name: str) -> list[str]:
    known = rulebook(lab).register.approvers.get(name)
    return known.groups if known else []


def _check_authority(lab: Lab, approver: str, groups: set[str]) -> None:
    """One member could otherwise lower a threshold, fill the group with keys of their own, or found a group of one."""
    check_signable(lab, approver)
    register = rulebook(lab).register
    guarded = [name for name in register.identities() if register.needed(name) > 1]
    for group in sorted(groups):
        if group in guarded and approver != group:
            raise Refused("NEEDS_MISSION_GROUP", f"Only {group} changes its own members. Give --approver {group}.")
        if guarded and approver not in guarded and group not in register.identities():
            cause = f"{group} is new, and could promote to controlled with one signature."
            raise Refused("NEEDS_MISSION_GROUP", f"{cause} Give --approver {guarded[0]}.")


def _unlock(key: PublicKey, name: str, passphrase: str) -> SigningKey:
    from cockpit.lab.record import keychain

    try:
        unlocked = keychain.unlock(key, passphrase)
    except FileNotFoundError as error:
        raise Refused("NO_KEY", f"The key of {name} is not at {error.filename}. Copy it there.") from error
    except CockpitError as error:
        raise Refused("BAD_SIGNATURE", f"Nothing was signed for {name}. {error}") from error
    if unlocked.public.id != key.id:
        raise Refused("BAD_SIGNATURE", f"The key file of {name} holds another key. Restore it from a backup.")
    return unlocked
