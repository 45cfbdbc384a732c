"""Applies as much of a delta as is legal, as a message is read. What is stored then merges whole."""

from dataclasses import dataclass, field

from cockpit.protocol import merge
from cockpit.protocol.artifact import Artifact, Item, Stamp
from cockpit.protocol.deltas import BadDelta, Delta, excerpt
from cockpit.protocol.lifecycle import is_merged, path_to
from cockpit.protocol.schema import HYPOTHESES, SECTIONS, TESTS, short_id


@dataclass
class Admitted:
    """With neither deltas nor faults, the author only agreed with what was already done."""

    deltas: list[Delta] = field(default_factory=list)
    faults: list[BadDelta] = field(default_factory=list)


def admit(trial: Artifact, delta: Delta, stamp: Stamp, unclear: dict[str, BadDelta], known: Artifact) -> Admitted:
    """Apply a delta to `trial` without its illegal fields.

    `unclear` has the fields that are already found to be so, and `known` the items that the message will have added.
    """
    item = trial.items.get(delta.target) if delta.operation != "ADD" else None
    if item and item.section.name == delta.section and _only_agrees(trial, item, delta):
        return Admitted()
    if delta.operation == "KILL" and not delta.payload.get("reason"):
        return Admitted(faults=[_no_reason()])
    faults, state = unclear | _illegal_fields(known, delta), SECTIONS[delta.section].state or ""
    if item and item.state == "validated" and delta.payload.get(state) == "active":
        # That is a step on the way to where it already is.
        delta = delta.model_copy(update={"payload": {k: v for k, v in delta.payload.items() if k != state}})
    while rest := _without(delta, faults):
        steps = [*(_steps_to_a_merge(item, rest) if item else ()), rest]
        try:
            for step in steps:
                merge.apply(trial, step, stamp)
        except BadDelta as error:
            if error.code != "ILLEGAL_MOVE" or rest.operation != "EDIT" or state in faults:
                return Admitted(faults=[error])
            is_kill = rest.section == HYPOTHESES.name and rest.payload[state] == "killed"
            faults[state] = _no_reason() if is_kill else error
        else:
            return Admitted(steps, [_of_one_field(rest, name, fault) for name, fault in faults.items()])
    return Admitted(faults=list(faults.values()))


def _only_agrees(trial: Artifact, item: Item, delta: Delta) -> bool:
    state = delta.payload.get(item.section.state or "")
    if item.killed and delta.operation == "KILL":
        # One with a reason is kept, and takes effect if the first kill is undone.
        return not delta.payload.get("reason")
    if item.killed:
        return state == "killed" or all(item.fields.get(name) == value for name, value in delta.payload.items())
    if state == "dormant" and (twin := trial.items.get(str(delta.payload.get("same_as")))):
        return is_merged(twin) and twin.text("same_as") == item.id
    return item.state == "validated" and delta.payload == {"state": "active"}


def _illegal_fields(known: Artifact, delta: Delta) -> dict[str, BadDelta]:
    """Return the fields whose ids would be acted on, and name no hypothesis that they could be about."""
    faults = {}
    if delta.section == HYPOTHESES.name and (same_as := delta.payload.get("same_as")):
        twin = known.items.get(str(same_as))
        if twin is None or twin.section is not HYPOTHESES or twin.id == delta.target or twin.killed:
            cause = f"{excerpt(same_as)} is no other live hypothesis"
            faults["same_as"] = BadDelta("INVALID_TARGET", cause, "Give the id of the hypothesis that stays.")
    checks = delta.payload.get("checks") if delta.section == TESTS.name else None
    # Whichever hypothesis took that id later would be killed by a condition that was not written for it.
    for key, check in checks.items() if isinstance(checks, dict) else ():
        if check and short_id(key) and key not in known.items:
            fix = "Key checks by hypotheses that exist, or that you ADD in the same message."
            faults["checks"] = BadDelta("UNCLEAR_REFERENCE", f"there is no hypothesis {excerpt(key)}", fix)
    return faults


def _is_merge(delta: Delta) -> bool:
    return delta.section == HYPOTHESES.name and delta.payload.get("state") == "dormant" and "same_as" in delta.payload


def _steps_to_a_merge(item: Item, delta: Delta) -> list[Delta]:
    """Return the moves that must come first, so that a twin can be set aside from any live state."""
    if item.section is not HYPOTHESES or not _is_merge(delta):
        return []
    return [
        Delta(operation="EDIT", section=delta.section, target=item.id, payload={"state": state}, line=delta.line)
        for state in path_to(item, "dormant")[:-1]
    ]


def _without(delta: Delta, faults: dict[str, BadDelta]) -> Delta | None:
    if not faults:
        return delta
    # The two halves of a merge stand or fall together.
    illegal = {*faults, "state", "same_as"} if _is_merge(delta) and faults.keys() & {"state", "same_as"} else faults
    payload = {name: value for name, value in delta.payload.items() if name not in illegal}
    # An EDIT that is sent again, once its move is legal, must not pass for a repeat.
    digest = delta.digest if delta.operation == "ADD" else ""
    return delta.model_copy(update={"payload": payload, "digest": digest}) if payload else None


def _of_one_field(applied: Delta, name: str, fault: BadDelta) -> BadDelta:
    cause = f"{fault}. The rest of the delta applied to {applied.target}, without {name}"
    return BadDelta(fault.code, cause, f"{fault.fix} Send only {name} again, in an EDIT of that item.")


def _no_reason() -> BadDelta:
    return BadDelta("MISSING_REASON", "the KILL gives no reason", 'Use "payload": {"reason": "what refuted it"}.')
