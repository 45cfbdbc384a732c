"""Checks a workgroup against its events.

1. The ledger's signatures and chain hold.
2. Replayed from the start, the versions follow one another, and each entry was written on the current version by
   a member who was entitled to.
3. The rebuilt view is the one that members are given now, and has the digest that was recorded at each freeze,
   thaw, close and handoff.
4. Each handoff, rebuilt, has its recorded digest, and handoff.md is the newest one.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.lab.record.audit import verify_lab
from cockpit.ledger.events import BodyRedacted, Event, timestamp
from cockpit.ledger.folds import Redactions
from cockpit.threads.workgroups import handoffs
from cockpit.threads.workgroups.scene import Seats, view_at
from cockpit.workgroup import handoff, members
from cockpit.workgroup.events import Change, EntryPosted, HandoffMade, Json, StateSet
from cockpit.workgroup.group import Group, Handoffs
from cockpit.workgroup.keeping import group_of, latest_version
from cockpit.workgroup.view import digest, view_digest

Problem = tuple[int, str]
_MODELS: dict[str, Any] = {model.KIND: model for model in (*Group.READS, *Seats.READS)}
# A lease is checked a moment before its event is stamped.
_GRACE = timedelta(seconds=5)


class _Redaction(NamedTuple):
    seq: int
    kind: str
    # The `seq` of the redaction itself.
    when: int


def verify(lab: Lab, thread: str) -> Json:
    """What held text that has since been redacted can't be rebuilt as it was. It is `unchecked`, and no failure."""
    problems = [(one.seq, one.message) for one in verify_lab(lab).problems]
    checked: Counter[str] = Counter()
    unchecked: list[Problem] = []
    if not problems:
        redacted = _redactions(lab, thread)
        problems += _replay(lab, thread, redacted, checked)
        served, made = group_of(lab, thread), lab.ledger.fold(Handoffs, thread).all
        rebuilt = lab.ledger.fold_until(Group, thread, served.seen)
        checked["views"] += 1
        if (served.version, served.entries) != (rebuilt.version, rebuilt.entries):
            problems.append((served.seen, f"the cached view is not the one that the events give. Delete {lab.cache}"))
        moves = [(event, act) for event, act in rebuilt.acts if isinstance(act, StateSet)]
        marks: list[tuple[Event, StateSet | HandoffMade]] = [*moves, *made]
        for event, mark in marks:
            if gone := [one.seq for one in redacted if one.seq <= event.seq < one.when]:
                unchecked.append((event.seq, f"it can't be rebuilt as it was, since event {gone[0]} is redacted"))
            else:
                problems += _compare(lab, thread, event, mark, checked)
        path = handoffs.path_of(lab, thread)
        if made and not handoffs.is_as_written(path, made[-1][1]):
            fault, seq = "is not what was written" if path.exists() else "is missing", made[-1][0].seq
            # A redaction strikes its text from files too.
            found = unchecked if lab.ledger.last_redaction() > seq else problems
            found.append((seq, f"{path} {fault}. `cockpit workgroup handoff` writes a new one"))
    return {
        "ok": not problems,
        **{name: checked[name] for name in ("events", "views", "handoffs")},
        "problems": [{"seq": seq, "message": message} for seq, message in sorted(problems)],
        "unchecked": [{"seq": seq, "message": message} for seq, message in sorted(unchecked)],
    }


def _redactions(lab: Lab, thread: str) -> list[_Redaction]:
    return [
        _Redaction(record.seq, record.kind, event.seq)
        for event, body in lab.ledger.fold(Redactions).records
        for record in map(lab.ledger.store.get, body.events)
        if record and record.thread == thread and record.kind in (*_MODELS, HandoffMade.KIND)
    ]


def _replay(lab: Lab, thread: str, redacted: list[_Redaction], checked: Counter[str]) -> Iterator[Problem]:
    group, seats = Group(), Seats()
    # Agents' entries, by blind round; and by blind round and author.
    sealed: Counter[object] = Counter()
    for event in list(lab.ledger.read(thread=thread, kinds=list(_MODELS))):
        try:
            body = event.body(_MODELS[event.kind])
        except BodyRedacted:
            continue
        if not isinstance(body, Change):
            seats.apply(event, body)
            continue
        checked["events"] += 1
        # A redacted entry may have been hidden from this one's author, and another redacted event may have admitted it.
        lost = {one.kind for one in redacted if one.seq < event.seq}
        if lost:
            group.version = latest_version(lab.ledger, thread, group, event.seq - 1)
        if body.version != group.version + 1:
            yield event.seq, f"it makes version {body.version}, after version {group.version}"
        if isinstance(body, EntryPosted):
            hidden = 0
            if body.blind and event.actor != OPERATOR:
                hidden = sealed[body.blind] - sealed[body.blind, event.actor]
                sealed.update([body.blind, (body.blind, event.actor)])
            if body.read != group.version - hidden and not (lost and body.blind):
                yield event.seq, f"it was written on version {body.read}, when the view was at {group.version - hidden}"
            knowable = lost <= {EntryPosted.KIND, HandoffMade.KIND} and not event.censored
            if knowable and (fault := _unentitled(group, seats, event, body)):
                yield event.seq, fault
        group.apply(event, body)


def _unentitled(group: Group, seats: Seats, event: Event, body: EntryPosted) -> str:
    name = event.actor
    if group.state != "open":
        return f"it was written while the group was {group.state}"
    if name == OPERATOR:
        return ""
    if name not in seats.all and name not in group.joined:
        return f"{name} was not a member"
    earlier = timestamp(datetime.fromisoformat(event.time) - _GRACE)
    member = members.member_named(name, group, seats.all.get(name, members.Seat()), earlier)
    if not member.writes:
        return f"{name} could not write ({member.role}, {member.status})"
    return "" if member.covers(body.scope) else f"it lies outside {name}'s scopes"


def _compare(
    lab: Lab, thread: str, event: Event, mark: StateSet | HandoffMade, checked: Counter[str]
) -> Iterator[Problem]:
    at, blind = (mark.at, mark.blind) if isinstance(mark, HandoffMade) else (event.time, None)
    view = view_at(lab, thread, event.seq - 1, at, blind)
    checked["views"] += 1
    if view_digest(view) != mark.view_sha256:
        yield event.seq, "the view that it records is not the one that the events give"
    if isinstance(mark, HandoffMade):
        checked["handoffs"] += 1
        if digest(handoff.build(view, mark, event.actor).data) != mark.sha256:
            yield event.seq, "the handoff that it records is not the one that the events give"
