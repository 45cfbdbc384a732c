"""Where governed learning stands, and the way from a rule back to its evidence."""

from collections import Counter
from typing import Any, get_args

from cockpit.governance import active, approvals, evals, lockfiles, releases
from cockpit.governance import events as e
from cockpit.governance.book import IN_QUEUE, Rule, Status, consents, rulebook
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Event
from cockpit.ledger.keys import APPROVER
from cockpit.threads.rules import capture, harness, learning


def queue(lab: Lab) -> list[dict[str, Any]]:
    """The candidates that wait, each with its evidence and the rules that it may conflict with."""
    by_id, book = {one.id: one for one in capture.overrides(lab)}, rulebook(lab)
    return [
        rule.to_json()
        | {
            "evidence": [by_id[one].to_json() for one in rule.overrides if one in by_id],
            "rationale": rule.proposed.rationale,
            "overlaps": _overlaps(lab, rule),
        }
        for rule in book.having(*IN_QUEUE)
    ]


def why(lab: Lab, rule_id: str) -> dict[str, Any]:
    book = rulebook(lab)
    rule = book.get(rule_id)
    return rule.to_json() | {
        "evidence": [one.to_json() for one in learning.evidence(lab, rule)],
        "rationale": rule.proposed.rationale,
        "overlaps": _overlaps(lab, rule),
        "history": [_step(event, body) for event, body in rule.history],
        "evals": [evals.to_json(run) for run in book.evals.values() if rule.id in run.rules],
        "releases": [release_json(lab, book.releases[lock.version]) for lock in book.shipped(rule.id)],
    }


def release_json(lab: Lab, release: e.Released) -> dict[str, Any]:
    book, lock = rulebook(lab), release.lock
    return lock.model_dump(exclude={"harness", "instructions", "format"}) | {
        "hash": lock.hash,
        "current": book.latest.get(lock.channel) is release,
        "recalled": [one.id for one in lock.rules if one.id in book.rules and book.rules[one.id].status == "recalled"],
        "signed_by": [one.identity for one in release.signatures],
        "lock": str(lockfiles.folder(lab, lock) / lockfiles.LOCK_NAME),
    }


def sources(lab: Lab) -> list[dict[str, Any]]:
    counts, stated = Counter(one.by for one in capture.overrides(lab)), rulebook(lab).consent
    return [
        {"source": name, "consents": consents(lab, name), "stated": name in stated, "overrides": counts[name]}
        for name in sorted(counts.keys() | stated.keys())
    ]


def approvers(lab: Lab) -> list[dict[str, Any]]:
    register = rulebook(lab).register
    return [
        {
            "identity": name,
            "key_id": one.key.id,
            "key_revoked": one.key.id in register.revoked_keys,
            "groups": {group: register.needed(group) for group in one.groups},
        }
        for name, one in register.approvers.items()
    ]


def problems(lab: Lab) -> list[str]:
    """What is not as it was signed."""
    book = rulebook(lab)
    found = [f"Event {seq} is ignored: {fault}." for seq, fault in book.ignored.items()]
    for release in book.latest.values():
        changed = lockfiles.problems(lab, release.lock)
        found += [f"{path} is not as it was released. `cockpit rules restore` puts it back." for path in changed]
    return found


def status(lab: Lab) -> dict[str, Any]:
    """Files are held against the latest release that reaches prompts, else the latest in shadow."""
    book, counts = rulebook(lab), Counter(rule.status for rule in rulebook(lab).rules.values())
    live = [one.lock for one in book.releases.values() if one.lock.channel != "shadow"]
    lock = live[-1] if live else active.lock_on(lab, "shadow")
    own, found = harness.instructions(lab), problems(lab)
    registered = {one.key.id for one in book.register.approvers.values()}
    return {
        "ok": not found,
        "problems": found,
        "overrides": len(capture.overrides(lab)),
        "rules": {name: counts[name] for name in get_args(Status)},
        "layers": {name: sum(one.layer == name for one in book.rules.values()) for name in get_args(e.Layer)},
        "queue": [rule.id for rule in book.having(*IN_QUEUE)],
        "active": [one.to_json() for one in active.of_lock(lab, active.lock_on(lab, "production"))],
        "channels": {channel: release_json(lab, one) for channel, one in book.latest.items()},
        "signed_approvals": approvals.are_required(lab),
        "unregistered_keys": [one for one in lab.ledger.keyring().active(APPROVER) if one not in registered],
        "requests": list(book.open_requests()),
        "compared_with": lock.version if lock else None,
        "harness_changes": releases.changes(lock.harness, harness.harness(lab)) if lock else {},
        "instruction_changes": releases.changes(lock.instructions, own) if lock else dict.fromkeys(own, "unlocked"),
    }


def _overlaps(lab: Lab, rule: Rule) -> list[str]:
    """The live rules that were mined from the same task family and tag."""
    others = (one for one in rulebook(lab).having(*IN_QUEUE, "promoted") if one is not rule and one.proposed.group)
    return [one.id for one in others if one.proposed.group[::2] == rule.proposed.group[::2]]


def _step(event: Event, body: Any) -> dict[str, Any]:
    step: dict[str, Any] = {"event": event.seq, "time": event.time}
    if not isinstance(body, e.Act):
        action = "proposed" if isinstance(body, e.CandidateProposed) else "reworded"
        return step | {"action": action, "by": body.by, "text": body.content.text}
    step |= {"action": "recall", "by": body.approver, "reason": body.reason}
    step["signed_by"] = [one.identity for one in body.signatures]
    if isinstance(body, e.Decided):
        step |= {"action": body.verdict, "layer": body.layer} | ({"text": body.edited.text} if body.edited else {})
    return step
