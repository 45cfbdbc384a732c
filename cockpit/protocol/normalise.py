"""Turns one JSON object into a delta, as its author wrote it: ids are not yet assigned or resolved."""

import hashlib
import json
import re
from typing import Any, cast

from cockpit.protocol.deltas import BadDelta, Delta, Operation, excerpt
from cockpit.protocol.labels import label_in
from cockpit.protocol.notation import says_third
from cockpit.protocol.payloads import Repairs, is_empty, require_content, typed_payload
from cockpit.protocol.schema import (
    BY_PREFIX,
    CRITIQUES,
    HYPOTHESES,
    RESEARCH_THREAD,
    SECTIONS,
    Section,
    section_named,
    short_id,
    snake,
)

_KEYS = {
    "operation": "operation",
    "op": "operation",
    "action": "operation",
    "section": "section",
    "target_id": "target_id",
    "target": "target_id",
    "id": "target_id",
    "item_id": "target_id",
    "payload": "payload",
    "data": "payload",
    "fields": "payload",
    "changes": "payload",
    "rationale": "rationale",
}
_OPERATIONS = {"ADD": "ADD", "CREATE": "ADD", "EDIT": "EDIT", "UPDATE": "EDIT", "MODIFY": "EDIT", "KILL": "KILL"}
# Other keys under which authors give a new item's id. They stay in the payload.
_ID_KEYS = ("test_id", "hypothesis_id", "label", "alias")


def unwrap(written: dict[str, Any]) -> list[Any] | None:
    """The members of an object that is no delta itself, but holds `"deltas": [...]` or `"delta": {...}`."""
    members = None if "operation" in written else written.get("deltas", written.get("delta"))
    return members if isinstance(members, list) else [members] if isinstance(members, dict) else None


def is_meant_as_delta(written: dict[str, Any]) -> bool:
    """Outside a delta fence, JSON that only happens to have an `action` or a `section` is plain talk."""
    members = _members(written, [])[0]
    known_operation = _text(members.get("operation")).upper() in _OPERATIONS
    if section_named(_text(members.get("section"))):
        return known_operation or "payload" in members
    spelled_out = known_operation and "operation" in map(snake, written)
    return spelled_out and ("payload" in members or bool(short_id(_text(members.get("target_id")))))


def normalise(written: Any, repairs: Repairs) -> Delta:
    if not isinstance(written, dict):
        raise BadDelta("INVALID_JSON", f"{excerpt(written)} is not a JSON object", "Send each delta as an object.")
    members, others = _members(written, repairs)
    operation = _operation(members.get("operation"), repairs)
    target = _text(members.get("target_id"))
    target = "" if target.lower() in ("null", "none", "n/a") else target
    if operation != "ADD" and (titled := label_in(target)) and titled.certain and titled.title:
        repairs.append(("ID_IN_NAME", f"read {excerpt(target)} as {titled.id}"))
        target = titled.id
    section = _section(members.get("section"), target, repairs)
    raw = _raw_payload(members.get("payload"), others, operation, repairs)
    rationale = _text(members.get("rationale"))
    replace = raw.pop("replace", False) is True

    if section is RESEARCH_THREAD:
        if operation == "KILL":
            raise BadDelta("INVALID_TARGET", "the research thread can't be killed", "EDIT it, or ADD a critique.")
        if operation == "ADD":
            repairs.append(("ADD_ON_RT", "read an ADD on the research thread as an EDIT"))
        operation, target = "EDIT", "RT"
    own_id = _text(raw.pop("id", None))
    target = target or own_id
    if operation != "ADD" and not target:
        raise BadDelta("MISSING_TARGET", f"the {operation} names no item", f'Add "target_id": "{section.prefix}1".')

    kill_reason = _text(next((raw[key] for key in raw if snake(key) in ("reason", "kill_reason")), None))
    payload = typed_payload(section, _without_reason(raw) if operation == "KILL" else raw, repairs)
    if section is HYPOTHESES and operation != "ADD":
        operation, payload = _kill_or_merge(operation, payload, kill_reason or rationale, repairs)
    aliases: list[str] = []
    if operation == "KILL":
        payload["reason"] = _kill_reason(kill_reason, rationale, repairs)
    elif operation == "ADD":
        payload = _new_item(section, payload, repairs)
        named = _take_id_from_name(section, payload, repairs)
        target = _own_id(section, target, payload, repairs)
        given = [own_id, target, named, *(_text(payload.get(key)) for key in _ID_KEYS)]
        aliases, target = _aliases(section, given), ""
    elif not payload:
        raise BadDelta("EMPTY_PAYLOAD", "the EDIT changes nothing", "Put the fields to change in its payload.")

    identity = json.dumps([operation, section.name, target, payload, replace], sort_keys=True)
    return Delta(
        operation=operation,
        section=section.name,
        target=target,
        payload=payload,
        replace=replace,
        rationale=rationale,
        alias=aliases[0] if aliases else "",
        other_aliases=aliases[1:],
        digest=hashlib.sha256(identity.encode()).hexdigest()[:16],
    )


def _members(written: dict[str, Any], repairs: Repairs) -> tuple[dict[str, Any], dict[str, Any]]:
    members, others = {}, {}
    for key, value in written.items():
        name = _KEYS.get(key) or _KEYS.get(snake(key))
        if name is None or (key != name and (name in written or name in members)):
            others[key] = value
            continue
        members[name] = value
        if key != name:
            repairs.append(("FIELD_NAME", f"read {excerpt(key)} as {name}"))
    return members, others


def _operation(written: Any, repairs: Repairs) -> Operation:
    operation = _OPERATIONS.get(_text(written).upper())
    if operation is None:
        cause = "the delta has no operation" if written is None else f"{excerpt(written)} is not an operation"
        raise BadDelta("INVALID_OPERATION", cause, 'Set "operation" to "ADD", "EDIT" or "KILL".')
    if operation != written:
        repairs.append(("OPERATION", f"read {excerpt(written)} as {operation}"))
    return cast(Operation, operation)


def _section(written: Any, target: str, repairs: Repairs) -> Section:
    section = section_named(_text(written))
    if written is None and (item := short_id(target)):
        section = BY_PREFIX[item.rstrip("0123456789")]
        repairs.append(("SECTION_NAME", f"took the section {section.name} from the id {excerpt(target)}"))
    elif section is None:
        cause = "the delta has no section" if written is None else f"{excerpt(written)} is not a section"
        raise BadDelta("INVALID_SECTION", cause, f'Set "section" to one of: {", ".join(SECTIONS)}.')
    elif section.name != written:
        repairs.append(("SECTION_NAME", f"read {excerpt(written)} as {section.name}"))
    return section


def _raw_payload(written: Any, others: dict[str, Any], operation: Operation, repairs: Repairs) -> dict[str, Any]:
    if isinstance(written, dict):
        wanted = ("replace", "reason") if operation == "KILL" else ("replace",)
        strays = {key: others[key] for key in wanted if key in others and key not in written}
        repairs += [("FLAT_PAYLOAD", f"read {key} as part of the payload") for key in strays]
        return written | strays
    if written is None:
        if others:
            repairs.append(("FLAT_PAYLOAD", "read the fields beside the operation as its payload"))
        return others
    if operation == "KILL" and isinstance(written, str):
        repairs.append(("FIELD_TYPE", "read the payload's text as the reason"))
        return {"reason": written}
    raise BadDelta("INVALID_PAYLOAD", f"the payload {excerpt(written)} is not an object", 'Use "payload": {…}.')


def _without_reason(payload: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in payload.items() if snake(key) not in ("reason", "kill_reason")}


def _kill_or_merge(
    operation: Operation, payload: dict[str, Any], reason: str, repairs: Repairs
) -> tuple[Operation, dict[str, Any]]:
    """Return what a change to a hypothesis amounts to. A twin is set aside, since a kill would call it refuted."""
    if payload.get("same_as") and (operation == "KILL" or payload.get("state") == "killed"):
        repairs.append(("OPERATION", "read a KILL with same_as as an EDIT to the state dormant"))
        return "EDIT", payload | {"state": "dormant"}
    if operation == "EDIT" and payload.get("state") == "killed" and reason:
        repairs.append(("OPERATION", "read an EDIT to the state killed as a KILL"))
        return "KILL", _without_reason({key: payload[key] for key in payload if key != "state"})
    return operation, payload


def _kill_reason(reason: str, rationale: str, repairs: Repairs) -> str:
    if rationale and not reason:
        repairs.append(("FIELD_NAME", "read the rationale as the reason for the kill"))
    return reason or rationale


def _new_item(section: Section, payload: dict[str, Any], repairs: Repairs) -> dict[str, Any]:
    require_content(section, payload)
    if section is HYPOTHESES and payload.get("state") not in (None, "draft", "proposed"):
        repairs.append(("STATE", f"a new hypothesis enters as proposed, not as {excerpt(payload.pop('state'))}"))
    return {key: value for key, value in payload.items() if not is_empty(value)}


def _own_id(section: Section, target: str, payload: dict[str, Any], repairs: Repairs) -> str:
    """On an ADD, `target_id` is the new item's own id, unless it plainly names something else."""
    other = re.match(r"(RT$|[HPTAXC])(?:-|\d|$)", short_id(target) or target)
    if target not in ("framing", "methodology") and (other is None or other[1] == section.prefix):
        return target
    if section is CRITIQUES and "target" not in payload:
        payload["target"] = target
        repairs.append(("FIELD_NAME", "read target_id as what the new critique attacks"))
    return ""


def _take_id_from_name(section: Section, payload: dict[str, Any], repairs: Repairs) -> str:
    key = "claim" if section is HYPOTHESES and "name" not in payload else "name"
    label = label_in(_text(payload.get(key)), section.prefix)
    if not label or not label.certain:
        return ""
    title = label.title
    if section is HYPOTHESES and says_third(label.note):
        payload.setdefault("third_alternative", True)
    elif label.note:
        title = f"{title} ({label.note})" if title else label.note
    if title:
        payload[key] = title
    elif key == "name" and section.main in payload and short_id(label.id):
        del payload[key]
    repairs.append(("ID_IN_NAME", f"moved the id {label.id} out of the {key}"))
    return label.id


def _aliases(section: Section, given: list[str]) -> list[str]:
    """Return each id that an author gave, and the plain one in an id such as `2` or `H2-cache`."""
    aliases = [one[:80] for one in given if one]
    plain = rf"(?i)(?:{section.prefix}(?=\d+[-_ ]\D)|(?=\d+$))(\d{{1,9}})"
    numbers = (re.match(plain, one) for one in aliases)
    return list(dict.fromkeys([*aliases, *(f"{section.prefix}{int(found[1])}" for found in numbers if found)]))


def _text(value: Any) -> str:
    return str(value).strip() if type(value) in (str, int) else ""
