"""Applies a delta to an artifact. The same deltas in the same order always give the same artifact."""

from typing import Any

from cockpit.protocol.artifact import Artifact, Change, Conflict, Item, Stamp, as_text
from cockpit.protocol.deltas import BadDelta, Delta, excerpt
from cockpit.protocol.lifecycle import LIFECYCLES, can_enter, illegal_move, state_of
from cockpit.protocol.links import dependents
from cockpit.protocol.payloads import is_empty
from cockpit.protocol.schema import ASSUMPTIONS, CRITIQUES, HYPOTHESES, RESEARCH_THREAD, SECTIONS, TESTS

# Fields that are meant to be written over, by anyone.
_PROGRESS = ("state", "status", "last_run", "current_status", "reason", "result", "potency_result")
_MOST_VALUES = 1000
# Where to, to which item, its new sources, by whom, and whether maps and lists are replaced.
_Write = tuple[Artifact, Item, dict[str, Stamp], Stamp, bool]


def apply(artifact: Artifact, delta: Delta, stamp: Stamp) -> None:
    """Raises BadDelta, having changed nothing, if the delta can't apply."""
    section = SECTIONS[delta.section]
    item = artifact.items.get(delta.target)
    if delta.operation == "ADD" or (item is None and section is RESEARCH_THREAD):
        initial = {"state": "proposed"} if section is HYPOTHESES else {}
        new = Item(delta.target, section, {}, stamp)
        new.fields.update(_merged((artifact, new, new.sources, stamp, False), {}, initial | delta.payload, ""))
        artifact.items[new.id] = new
        _follow(artifact, new, None, stamp)
        return
    if item is None or item.section is not section:
        known = ", ".join(other.id for other in artifact.section(section)[:30]) or "none yet"
        cause = f"{section.name} has no item {excerpt(delta.target)}"
        raise BadDelta("INVALID_TARGET", cause, f"Use one of its ids ({known}), or ADD a new item.")
    if delta.operation == "KILL":
        _kill(artifact, item, delta, stamp)
    else:
        _edit(artifact, item, delta, stamp)
    _follow(artifact, artifact.items[item.id], item, stamp)


def _edit(artifact: Artifact, item: Item, delta: Delta, stamp: Stamp) -> None:
    if item.killed:
        raise BadDelta("TARGET_KILLED", f"{item.id} was killed and can't be edited", "ADD a new item in its place.")
    # Each edit copies what it merges into, so many edits of a vast item would cost their product.
    if len(item.sources) + sum(len(value) for value in item.fields.values() if isinstance(value, list)) > _MOST_VALUES:
        cause = f"{item.id} holds more than the limit of {_MOST_VALUES:,} values, so it can't be edited"
        raise BadDelta("ITEM_TOO_LARGE", cause, "KILL it, and ADD smaller items.")
    if item.section.state in delta.payload:
        state = as_text(delta.payload[item.section.state])
        lifecycle = LIFECYCLES[item.section.name]
        # A status off the scale is kept for lint, except where it would hide a hypothesis or undo a final state.
        strict = state in lifecycle.states or item.section is HYPOTHESES or not lifecycle.open_to(item)
        if strict and state != state_of(item) and (state == "killed" or not can_enter(item, state)):
            raise illegal_move(item, f"become {excerpt(state)}")
    _write(artifact, item, delta.payload, stamp, replace=delta.replace)


def _kill(artifact: Artifact, item: Item, delta: Delta, stamp: Stamp) -> None:
    if item.killed:
        return
    if item.section is HYPOTHESES and not can_enter(item, "killed"):
        raise illegal_move(item, "be killed")
    changes = {key: value for key, value in delta.payload.items() if key != "reason"}
    changes |= {"killed": True, "killed_by": stamp.author, "killed_at": stamp.time}
    changes["kill_reason"] = delta.payload["reason"]
    _write(artifact, item, changes | ({"state": "killed"} if item.section is HYPOTHESES else {}), stamp)


def _write(artifact: Artifact, item: Item, changes: dict[str, Any], stamp: Stamp, *, replace: bool = False) -> None:
    sources = dict(item.sources)
    fields = _merged((artifact, item, sources, stamp, replace), item.fields, changes, "")
    artifact.items[item.id] = Item(item.id, item.section, fields, item.added, sources)


def _merged(write: _Write, old: dict[str, Any], new: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Not a closure: one that calls itself is a cycle, and would keep the artifact until the collector came by."""
    artifact, item, sources, stamp, replace = write
    result = dict(old)
    for key in sorted(new):
        before, after, path = old.get(key), new[key], prefix + key
        if before is None and after and not isinstance(after, dict):  # most writes, and the fold's hot path
            artifact.history.append(Change(item.id, path, None, after, stamp))
            result[key], sources[path] = after, stamp
            continue
        # A run's record is one fact: mixing two runs' fields would describe neither.
        whole = replace or path == "last_run"
        if isinstance(after, dict) and (before is None or isinstance(before, dict)):
            gone = dict.fromkeys(before or ()) if whole else {}
            after = _merged(write, before or {}, gone | after, f"{path}.")
        else:
            if isinstance(after, list) and isinstance(before, list) and after and not whole:
                after = list({as_text(part): part for part in (*before, *after)}.values())
            elif _overwrites(path, before, after, sources.get(path), stamp):
                artifact.conflicts.append(Conflict(item.id, path, before, sources[path].author, after, stamp))
            if before != (None if is_empty(after) else after):
                artifact.history.append(Change(item.id, path, before, None if is_empty(after) else after, stamp))
                sources[path] = stamp
        if is_empty(after):
            result.pop(key, None)
        else:
            result[key] = after
    return result


def _overwrites(path: str, before: Any, after: Any, earlier: Stamp | None, stamp: Stamp) -> bool:
    changed = before is not None and before != after and path.partition(".")[0] not in _PROGRESS
    return changed and earlier is not None and earlier.author != stamp.author


def _follow(artifact: Artifact, item: Item, earlier: Item | None, stamp: Stamp) -> None:
    """The changes that one item's change forces on others."""
    if item.section is ASSUMPTIONS and state_of(item) == "falsified" and not item.killed:
        _undermine(artifact, item, earlier, stamp)
    elif item.section is CRITIQUES:
        was, now = _attacked(earlier), _attacked(item)
        if was != now:
            _settle_attack(artifact, was, stamp)
            _move(artifact, now, "under_attack", stamp)
    elif "assumptions" in item.fields and not item.killed:
        # It may have come to rest on an assumption that has already fallen.
        for name in item.strings("assumptions"):
            ground = artifact.items.get(name)
            is_new = earlier is None or name not in earlier.strings("assumptions")
            if is_new and ground and ground.section is ASSUMPTIONS and state_of(ground) == "falsified":
                _mark_undermined(artifact, artifact.items[item.id], ground, stamp)


def _undermine(artifact: Artifact, assumption: Item, earlier: Item | None, stamp: Stamp) -> None:
    already = dependents(artifact, earlier) if earlier and state_of(earlier) == "falsified" else []
    reached = {assumption.id, *(item.id for item in already)}
    waiting = [assumption]
    while waiting:
        for item in dependents(artifact, waiting.pop()):
            if item.id in reached or item.killed or item.section not in (HYPOTHESES, TESTS, ASSUMPTIONS):
                continue
            reached.add(item.id)
            _mark_undermined(artifact, item, assumption, stamp)
            if item.section is ASSUMPTIONS:
                waiting.append(item)


def _mark_undermined(artifact: Artifact, item: Item, assumption: Item, stamp: Stamp) -> None:
    changes: dict[str, Any] = {"undermined_by": [assumption.id]}
    if item.section is HYPOTHESES and can_enter(item, "assumption_undermined"):
        changes["state"] = "assumption_undermined"
    elif item.section is ASSUMPTIONS and can_enter(item, "challenged"):
        changes["status"] = "challenged"
    _write(artifact, item, changes, stamp)


def _attacked(critique: Item | None) -> str:
    return critique.text("target") if critique and not critique.killed and state_of(critique) == "active" else ""


def _settle_attack(artifact: Artifact, target: str, stamp: Stamp) -> None:
    item = artifact.items.get(target)
    if item and item.state == "under_attack":
        aimed = [
            one for one in artifact.items.values() if one.section is CRITIQUES and one.fields.get("target") == target
        ]
        if not any(map(_attacked, aimed)):
            _move(artifact, target, "active", stamp)


def _move(artifact: Artifact, target: str, state: str, stamp: Stamp) -> None:
    item = artifact.items.get(target)
    if item and item.section is HYPOTHESES and can_enter(item, state):
        _write(artifact, item, {"state": state}, stamp)
