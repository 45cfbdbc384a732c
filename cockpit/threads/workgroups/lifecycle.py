"""Freezing, closing and configuring a workgroup, and promoting its findings to the lab's memory."""

from collections.abc import Sequence

from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, check_operator
from cockpit.memory.drafts import MAX_TEXT_BYTES, read_note
from cockpit.memory.events import Source
from cockpit.memory.operations import capture, review
from cockpit.protocol.phrases import clip
from cockpit.threads.workgroups import handoffs
from cockpit.threads.workgroups.scene import holding, view_of
from cockpit.workgroup import keeping, members
from cockpit.workgroup.context import check_budget
from cockpit.workgroup.drafts import check_not_closed
from cockpit.workgroup.entry import Entry, entry_number
from cockpit.workgroup.events import Json, PolicySet, StateSet
from cockpit.workgroup.group import Handoffs
from cockpit.workgroup.view import View, view_digest

# The entries that are worth offering for promotion, and the type of memory that each becomes.
_LASTING = {
    **dict.fromkeys(("FACT_CONFIRMED", "CURRENT_BEST_MODEL", "HYPOTHESIS_REJECTED", "QUESTION_RESOLVED"), "insight"),
    "LOCAL_DECISION": "decision",
}
_MAX_RUNGS = 12


def freeze(lab: Lab, thread: str, actor: str, reason: str = "") -> Json:
    """No entry is taken until it is thawed. Members may still read, come and go."""
    return _move(lab, thread, actor, "freeze", "open", "frozen", reason)


def thaw(lab: Lab, thread: str, actor: str, reason: str = "") -> Json:
    return _move(lab, thread, actor, "thaw", "frozen", "open", reason)


def reopen(lab: Lab, thread: str, actor: str, reason: str = "") -> Json:
    check_operator(actor, "reopen a workgroup")
    return _move(lab, thread, actor, "reopen", "closed", "open", reason)


def close(lab: Lab, thread: str, actor: str, reason: str = "", *, promote: Sequence[str] = ()) -> Json:
    """It stays readable, with a last handoff. Only what the operator names in `promote` becomes a memory."""
    with holding(lab, thread, actor, must_be_open=False) as view:
        members.check_controller(view.reader, "close a workgroup")
        if view.group.state == "closed":
            raise Refused("NO_CHANGE", "It is closed already. `cockpit workgroup promote` can still keep an entry.")
        promoted = promote_entries(lab, thread, actor, promote) if promote else []
        kept = {one["entry"] for one in promoted}
        offered = [entry.id for entry in candidates(view) if entry.id not in kept]
        answer = _set_state(lab, view, "closed", reason)
        earlier = lab.ledger.fold(Handoffs, thread).all
        # A note still stands if nothing has been posted since it was written.
        current = earlier and all(entry.seq < earlier[-1][0].seq for entry in view.entries.values())
        note = earlier[-1][1].note if current and earlier[-1][0].actor == view.reader.name and not view.blind else ""
        made = handoffs.make(lab, thread, actor, note)
    return answer | {"handoff": made["path"], "promoted": promoted, "candidates": offered}


def candidates(view: View) -> list[Entry]:
    return [entry for entry in view.standing if entry.type in _LASTING and not _is_sealed(view, entry)]


def promote_entries(lab: Lab, thread: str, actor: str, named: Sequence[str]) -> list[Json]:
    """Make lasting memories of standing entries. `all` names every candidate. A second try adds nothing."""
    check_operator(actor, "promote an entry to lasting memory")
    with holding(lab, thread, OPERATOR, must_be_open=False) as view:
        chosen = [entry for one in named for entry in (candidates(view) if one.lower() == "all" else [view.get(one)])]
        return [_promote(lab, view, entry) for entry in {entry.id: entry for entry in chosen}.values()]


def configure(
    lab: Lab,
    thread: str,
    actor: str,
    *,
    ladder: Sequence[int] = (),
    coverage: float | None = None,
    min_gain: float | None = None,
) -> Json:
    """The ladder's top rung is the most that any context takes."""
    for name, share in (("coverage", coverage), ("gain", min_gain)):
        if share is not None and not 0 <= share <= 1:
            raise CockpitError("BAD_BUDGET", f"{share} can't be a {name}. Give a number from 0 to 1.")
    if len(ladder) > _MAX_RUNGS:
        raise CockpitError("BAD_BUDGET", f"A ladder has a limit of {_MAX_RUNGS} rungs. Leave some out.")
    given = {"ladder": sorted(set(map(check_budget, ladder))) or None, "coverage": coverage, "min_gain": min_gain}
    with holding(lab, thread, actor) as view:
        policy = view.group.policy.model_copy(update={name: one for name, one in given.items() if one is not None})
        if policy != view.group.policy:
            members.check_controller(view.reader, "set the context's budget")
            check_not_closed(view)
            keeping.record(lab, thread, view.reader.name, PolicySet(policy=policy))
    return policy.model_dump()


def _move(lab: Lab, thread: str, actor: str, verb: str, start: str, end: str, reason: str) -> Json:
    with holding(lab, thread, actor) as view:
        members.check_controller(view.reader, f"{verb} a workgroup")
        if view.group.state != start:
            if start != "closed":
                check_not_closed(view)
            raise Refused("NO_CHANGE", f"The workgroup is {view.group.state}, so there is nothing to {verb}.")
        return _set_state(lab, view, end, reason)


def _set_state(lab: Lab, view: View, state: str, reason: str) -> Json:
    name, change = view.reader.name, StateSet(state=state, view_sha256=view_digest(view), reason=reason)
    keeping.record(lab, view.thread, name, change)
    return {"thread_id": view.thread, "state": state, "view_version": view_of(lab, view.thread, name).version}


def _is_sealed(view: View, entry: Entry) -> bool:
    return view.blind is not None and entry.seq > view.blind


def _promote(lab: Lab, view: View, entry: Entry) -> Json:
    if ender := view.ended.get(entry.number):
        raise Refused("ENTRY_ENDED", f"{entry.id} is {view.status_of(entry)}. Promote {ender.id} instead.")
    if _is_sealed(view, entry):
        raise Refused("ROUND_BLIND", f"{entry.id} is from a round that is still blind. Wait until it is revealed.")
    data = view.whole(lab.ledger, entry)
    label = (
        "" if entry.type in ("FACT_CONFIRMED", "LOCAL_DECISION") else f"{entry.type.replace('_', ' ').capitalize()}: "
    )
    lines = [label + clip(data["text"], MAX_TEXT_BYTES // 8)]
    # A memory outlives the group, so it must say for itself what was rejected or answered.
    others = dict.fromkeys([*map(entry_number, entry.about), entry.ends if entry.resolves else None])
    lines += [f"About: {view.entries[number].text(300)}" for number in others if number and number in view.entries]
    if "ceiling" in data:
        lines.append(f"Claims no more than: {data['ceiling']}")
    if "counterevidence" in data:
        lines.append(f"Counterevidence: {clip(', '.join(data['counterevidence']), 2000)}")
    written = {
        "type": _LASTING.get(entry.type, "insight"),
        "text": "\n".join(lines),
        "area": entry.scope,
        "confidence": data.get("confidence"),
        "evidence": [f"{entry.id} of {view.thread}, by {entry.author}", *data.get("evidence", ())],
        "items": [one for one in entry.about if not entry_number(one)],
    }
    source, once = Source(via="workgroup", seq=entry.seq), f"workgroup-promoted:{entry.seq}"
    memory = capture(lab, OPERATOR, read_note(written), thread=view.thread, source=source, once=once)
    if memory.decision != "promote":
        review(lab, OPERATOR, memory.id, "promote", f"From the workgroup of {view.thread}.")
    return {"entry": entry.id, "memory": memory.id}
