"""Releases: what one locks, when it may be made, and how two differ."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cockpit.errors import CockpitError, Refused
from cockpit.governance import active, evals, identity, lockfiles
from cockpit.governance.book import rulebook
from cockpit.governance.events import LOCK_FORMAT, Channel, Entry, Lock, Released
from cockpit.governance.overrides import Override
from cockpit.lab.lab import Lab
from cockpit.ledger.canonical import to_base64

# The version before the first, which holds no rule.
EMPTY = "0.0.0"


class Surroundings(NamedTuple):
    """What a release depends on that the rulebook does not hold."""

    overrides: Sequence[Override]
    harness: dict[str, str]
    instructions: dict[str, str]


def release(
    lab: Lab,
    around: Surroundings,
    approver: str | None,
    channel: Channel,
    *,
    threads: Sequence[str] = (),
    version: str = "",
    eval_id: str = "",
    without: Sequence[str] = (),
    reason: str = "",
) -> Released:
    who = identity.decider(approver)
    if (channel == "trial") != bool(threads):
        raise CockpitError("USAGE", "A trial, and no other channel, takes the threads that it is for: --threads A,B.")
    entries = [one.entry for one in active.proposed(lab, without)]
    if not entries and not active.lock_on(lab, channel):
        raise Refused("NOTHING_TO_RELEASE", "No rule is promoted. Promote a candidate with `cockpit rules dawn`.")
    passed, attested = _gate(lab, around, channel, threads, entries, eval_id)
    fields = {"channel": channel, "threads": list(threads), "rules": entries, "eval": passed, "attested": attested}
    return _signed(lab, around, who, reason, version, rollback_to="", **fields)


def rollback(lab: Lab, approver: str | None, channel: Channel, to: str, reason: str = "") -> Released:
    """A new version with an earlier one's rules, less any recalled since. They passed the gate then.

    It accepts no change to the locked files, so those stay flagged.
    """
    who, book = identity.decider(approver), rulebook(lab)
    if (current := active.lock_on(lab, channel)) is None:
        raise Refused("NO_RELEASE", f"Nothing is released on {channel}. `cockpit rules releases` lists the releases.")
    versions = [EMPTY, *(version for version, one in book.releases.items() if one.lock.channel == channel)]
    # A second rollback goes further back, and does not undo the first.
    to = to or versions[max(0, versions.index(_origin(lab, current) or EMPTY) - 1)]
    old = None if to == EMPTY else book.release(to).lock
    if old and old.channel != channel:
        raise Refused("WRONG_CHANNEL", f"{old.version} was on {old.channel}, not {channel}. Release it there instead.")
    return _signed(
        *(lab, current, who, reason, ""),
        channel=channel,
        threads=old.threads if old else [],
        rules=_still_approved(lab, old),
        eval=old.eval if old else "",
        attested=bool(old and old.attested),
        rollback_to=old.version if old else EMPTY,
    )


def check(lab: Lab, act: Released, around: Surroundings) -> None:
    book, lock = rulebook(lab), act.lock
    lockfiles.check(lab, [one.lock for one in book.latest.values()])
    if lock.rollback_to:
        same = lock.rules == _still_approved(
            lab, None if lock.rollback_to == EMPTY else book.release(lock.rollback_to).lock
        )
    else:
        promoted = [one.entry for one in active.proposed(lab)]
        same = all(entry in promoted for entry in lock.rules) and lock.harness == around.harness
    if not same or lock.previous != next(reversed(book.releases), ""):
        cause = f"The rules, the locked files or the latest release have changed since {lock.version} was drawn up."
        raise Refused("STALE_REQUEST", f"{cause} Release again.")
    if not lock.rollback_to:
        _gate(lab, around, lock.channel, lock.threads, lock.rules, lock.eval, inherited=True)
    if lock.attested:
        evals.check_attesting(lab)
    now = active.lock_on(lab, lock.channel)
    if now and all(
        getattr(now, name) == getattr(lock, name) for name in ("rules", "threads", "harness", "instructions")
    ):
        raise Refused("NO_CHANGE", f"{now.version} on {lock.channel} already holds just that.")


def changes(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """By name: added, removed or changed."""
    names = sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))
    return {name: "added" if name not in before else "changed" if name in after else "removed" for name in names}


def diff(lab: Lab, around: Surroundings, older: str, newer: str | Lock) -> dict[str, Any]:
    """By default, from production to what would be released now."""
    book = rulebook(lab)
    old = (None if older == EMPTY else book.release(older).lock) if older else active.lock_on(lab, "production")
    new = newer if isinstance(newer, Lock) else book.release(newer).lock if newer else None
    before = {one.id: one for one in (old.rules if old else ())}
    after = {one.id: one for one in (new.rules if new else [one.entry for one in active.proposed(lab)])}
    states = ({key: one.hash + one.layer for key, one in side.items()} for side in (before, after))
    return {
        "from": old.version if old else EMPTY,
        "to": new.version if new else "proposed",
        "rules": [
            {
                "id": key,
                "change": change,
                "layer": (after.get(key) or before[key]).layer,
                "text": book.rules[key].content.text if key in book.rules else None,
            }
            for key, change in changes(*states).items()
        ],
        "harness": changes(old.harness, (new or around).harness) if old else {},
        "instructions": changes(old.instructions, (new or around).instructions) if old else {},
    }


def _origin(lab: Lab, lock: Lock) -> str:
    """The release that a chain of rollbacks goes back to."""
    earlier = rulebook(lab).releases.get(lock.rollback_to)
    return _origin(lab, earlier.lock) if earlier else "" if lock.rollback_to else lock.version


def _still_approved(lab: Lab, lock: Lock | None) -> list[Entry]:
    """Each with no more authority than it had then, or has now."""
    now = {one.id: one.entry for one in active.proposed(lab)}
    then = [one.entry for one in active.of_lock(lab, lock) if one.id in now]
    return [entry if entry.layer == "advisory" else now[entry.id] for entry in then]


def _gate(
    lab: Lab,
    around: Surroundings,
    channel: Channel,
    threads: Sequence[str],
    entries: list[Entry],
    eval_id: str,
    *,
    inherited: bool = False,
) -> tuple[str, bool]:
    """The eval that lets these rules out, and whether it is attested. Wordings already in force there keep theirs."""
    if channel == "shadow":
        return "", False
    now, hashes = active.lock_on(lab, channel), {one.hash for one in entries}
    relocks = now and now.threads == list(threads) and {one.entry.hash for one in active.of_lock(lab, now)} == hashes
    if now and relocks and (not eval_id or (inherited and eval_id == now.eval)):
        return now.eval, now.attested
    without = [one.id for one in active.proposed(lab) if one.entry not in entries]
    run = evals.gate(lab, evals.suite(lab, around.overrides, without), eval_id)
    return run.id, run.attested


def _signed(lab: Lab, around: Surroundings | Lock, approver: str, reason: str, version: str, **fields: Any) -> Released:
    previous = next(reversed(rulebook(lab).releases), "")
    last = _numbers(previous or EMPTY)
    numbers = _numbers(version) if version else (last[0], last[1] + 1, 0)
    if numbers <= last:
        raise Refused("BAD_VERSION", f"{version} is not after {previous or EMPTY}. Give a higher one, or leave it out.")
    lock = Lock(
        format=LOCK_FORMAT,
        version=".".join(map(str, numbers)),
        harness=around.harness,
        instructions=around.instructions,
        approver=approver,
        previous=previous,
        **fields,
    )
    key = lab.ledger.signer()
    signature = to_base64(key.sign(lockfiles.statement(lock)))
    return Released(approver=approver, reason=reason.strip(), lock=lock, key_id=key.public.id, signature=signature)


def _numbers(version: str) -> tuple[int, ...]:
    if not (found := re.fullmatch(r"[vV]?(\d{1,9})\.(\d{1,9})\.(\d{1,9})", version.strip())):
        raise CockpitError("BAD_VERSION", f"{version[:40]!r} is not a version. Write one such as 0.2.0.")
    return tuple(map(int, found.groups()))
