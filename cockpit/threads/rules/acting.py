"""Carrying out what people decide: at once, or when enough of them have signed."""

from dataclasses import dataclass
from typing import Any

from cockpit.agents import supervision
from cockpit.errors import Refused
from cockpit.governance import approvals, dawn, identity, lockfiles, releases
from cockpit.governance import events as e
from cockpit.governance.book import rulebook
from cockpit.lab.lab import Lab
from cockpit.threads.rules import harness, recalling


@dataclass
class Outcome:
    act: e.Act
    applied: bool
    request: str = ""


def submit(lab: Lab, actor: str, act: e.Act) -> Outcome:
    """Where approvers are registered, this only makes the request that they sign."""
    identity.outside_a_pane(actor)
    with lab.ledger.transaction():
        check(lab, act)
        if approvals.are_required(lab):
            return Outcome(act, False, approvals.request(lab, actor, act))
        _apply(lab, actor, act)
    return Outcome(act, True)


def approve(lab: Lab, actor: str, request_id: str, signer: str | None, passphrase: str) -> Outcome:
    """Add one signature. The last that is needed applies the act, if it is still what was asked for."""
    identity.outside_a_pane(actor)
    asked = approvals.waiting(lab, request_id)
    signature = approvals.sign(lab, asked.act, approvals.signer(lab, asked, signer), passphrase)
    with lab.ledger.transaction():
        act = approvals.waiting(lab, request_id).act
        check(lab, act)
        lab.ledger.append(e.RequestSigned(id=act.request, signature=signature), actor=actor)
        signatures = approvals.valid_signatures(lab, approvals.waiting(lab, request_id))
        if enough := len(signatures) >= rulebook(lab).register.needed(act.approver):
            _apply(lab, actor, act := act.model_copy(update={"signatures": signatures}))
    return Outcome(act, enough, act.request)


def check(lab: Lab, act: e.Act) -> None:
    identity.decider(act.approver)
    match act:
        case e.Decided():
            dawn.check_decision(lab, act)
        case e.Released():
            releases.check(lab, act, harness.surroundings(lab))
        case e.ConsentSet():
            dawn.check_consent(lab, act)
        case e.Recalled():
            dawn.check_recall(lab, act)
        case e.RegisterChanged():
            approvals.check_change(lab, act)


def request_json(lab: Lab, request_id: str) -> dict[str, Any]:
    book = rulebook(lab)
    asked = book.requests[request_id]
    return {
        "request": request_id,
        "action": asked.act.ACTION,
        "approver": asked.act.approver,
        "signed_by": [one.identity for one in approvals.valid_signatures(lab, asked)],
        "needed": book.register.needed(asked.act.approver),
        "may_sign": approvals.yet_to_sign(lab, asked),
        "act": asked.act.model_dump(exclude={"v", "signatures", "request"}),
    }


def _apply(lab: Lab, actor: str, act: e.Act) -> None:
    if fault := rulebook(lab).register.fault(act):
        raise Refused("BAD_SIGNATURE", f"The {act.ACTION} was not applied: {fault}. Ask for it again.")
    lab.ledger.append(act, actor=actor)
    book, locks = rulebook(lab), [act.lock] if isinstance(act, e.Released) else []
    if isinstance(act, e.Recalled):
        for rule_id in act.rules.keys() - book.announcements.keys():
            recalling.announce(lab, actor, book.get(rule_id), act.reason)
            locks += book.shipped(rule_id)
        lab.ledger.after_commit(lambda: _wake(lab))
    lab.ledger.after_commit(lambda: _write(lab, locks))


def _write(lab: Lab, locks: list[e.Lock]) -> None:
    for lock in locks:
        lockfiles.write(lab, lock)


def _wake(lab: Lab) -> None:
    if lab.tmux.find_socket():
        supervision.ensure_running(lab)
