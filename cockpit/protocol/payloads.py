"""Gives a payload's fields their proper names and types. What has no single reading is kept, for lint to flag."""

import re
from typing import Any

from cockpit.protocol.deltas import BadDelta, excerpt
from cockpit.protocol.lifecycle import LIFECYCLES
from cockpit.protocol.schema import KILL_FIELDS, PREDICTIONS, SCORE_KEYS, TESTS, WORKSPACE, FieldKind, Section, snake

Repairs = list[tuple[str, str]]

_RESERVED = {"id", *KILL_FIELDS, "__proto__", "constructor", "prototype"}
# What a form shows in place of content.
_PLACEHOLDER = re.compile(r"[.…\s]++|<[a-z][\w ,'/-]{0,80}>", re.IGNORECASE)
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
_SCORE_NAMES = {key: key for key in SCORE_KEYS} | {"lr": "likelihood_ratio", "likelihood": "likelihood_ratio"}
# `H1` or `if_H001` beside a test's or a prediction's other fields is an outcome.
_OUTCOME_KEY = re.compile(r"(?:if[_ ])?(H-?\d{1,9})", re.IGNORECASE)


def typed_payload(section: Section, written: dict[str, Any], repairs: Repairs) -> dict[str, Any]:
    payload: dict[str, Any] = {}
    strays: dict[str, dict[str, Any]] = {}
    for key, value in written.items():
        name = section.field_named(key)
        if key in _RESERVED:
            repairs.append(("RESERVED_KEY", f"dropped the payload key {key}, which only the cockpit sets"))
        elif name is None and (home := _home_of(section, key)):
            strays.setdefault(home[0], {})[home[1]] = value
        elif name is None:
            payload[key] = _trimmed(value)
        else:
            _place(section, payload, key, name, value, name in written, repairs)
    for name, members in strays.items():
        if isinstance(present := payload.get(name) or {}, dict):
            repairs.append(("FIELD_NAME", f"read {excerpt(', '.join(members))} as part of {name}"))
            payload[name] = coerce(section.fields[name].kind, members) | present
        else:
            payload |= members
    _fold_state(section, payload, repairs)
    return payload


def _home_of(section: Section, key: str) -> tuple[str, str] | None:
    """The map in which a stray key belongs, and its key there."""
    if (outcome := _OUTCOME_KEY.fullmatch(key)) and section in (TESTS, PREDICTIONS):
        return "expected_outcomes" if section is TESTS else "predictions", outcome[1]
    return None


def _place(
    section: Section, payload: dict[str, Any], key: str, name: str, value: Any, also_proper: bool, repairs: Repairs
) -> None:
    kind = section.fields[name].kind
    value = value if kind == "patch" and is_diff(value) else _trimmed(value)
    typed = coerce(kind, value)
    if key != name and kind != "list" and (also_proper or name in payload):
        # Two keys claim one field. The other is kept under its own name rather than lost.
        payload[key] = value
        return
    if key != name:
        repairs.append(("FIELD_NAME", f"read {excerpt(key)} as {name}"))
    if typed != value:
        repairs.append(("FIELD_TYPE", f"read {name} as {KIND_WORDS[kind]}"))
    earlier = payload.get(name)
    payload[name] = earlier + typed if isinstance(earlier, list) and isinstance(typed, list) else typed


KIND_WORDS: dict[FieldKind, str] = {
    "text": "text",
    "patch": "text",
    "flag": "true or false",
    "list": "a list of strings",
    "map": "an object of texts",
    "score": "an object of four scores",
    "object": "an object",
    "references": "a list of references",
}


def coerce(kind: FieldKind, value: Any) -> Any:
    """The value in the field's type, if it has one reading in that type; otherwise unchanged."""
    if kind == "text" and type(value) in (int, float):
        return str(value)
    if kind == "text" and value and _is_texts(value):
        return "\n".join(value) if any(" " in part for part in value) else ", ".join(value)
    if kind == "patch" and value and _is_texts(value):
        # Lines that bring their own line ends get no second one.
        return "".join(value) if all(line.endswith("\n") for line in value) else "\n".join(value)
    if kind == "patch" and isinstance(value, str) and value.lower() == WORKSPACE:
        return WORKSPACE
    if kind == "flag" and isinstance(value, str):
        return _FLAGS.get(value.lower(), value)
    if kind == "list" and isinstance(value, str):
        return split_list(value)
    if kind == "map" and isinstance(value, dict):
        return {key: coerce("text", member) for key, member in value.items()}
    if kind == "score" and isinstance(value, dict):
        return {_SCORE_NAMES.get(snake(key), key): _whole(member) for key, member in value.items()}
    return value


def has_type(kind: FieldKind, value: Any) -> bool:
    if kind in ("text", "patch", "flag"):
        return isinstance(value, bool if kind == "flag" else str)
    if kind == "list":
        return _is_texts(value)
    if kind == "map":
        return isinstance(value, dict) and all(isinstance(member, str) for member in value.values())
    return isinstance(value, list if kind == "references" else dict)


def is_diff(patch: Any) -> bool:
    """Say whether a `patch` holds a diff, as opposed to `workspace` or an id, which take one line."""
    return isinstance(patch, str) and "\n" in patch.strip()


def split_list(text: str) -> list[str]:
    """Split at commas that stand outside brackets and quotation marks."""
    parts = re.findall(r"""(?:[^,(\["“]++|\([^)]*+\)?|\[[^\]]*+\]?|"[^"]*+"?|“[^”]*+”?)++""", text)
    return [part.strip() for part in parts if part.strip()]


def is_empty(value: Any) -> bool:
    return value is None or (not value and isinstance(value, str | list | dict))


def require_content(section: Section, payload: dict[str, Any]) -> None:
    """A new item must say something in a field of its section; a state or a flag alone says nothing."""
    for name, value in payload.items():
        known = section.fields.get(name)
        if known and known.kind in ("text", "patch", "map") and name != section.state and _says_something(value):
            return
    wanted = ", ".join(name for name, known in section.fields.items() if known.required or name == "name")
    raise BadDelta("EMPTY_PAYLOAD", f"the new {section.noun} has no usable content", f"Give its payload: {wanted}.")


def _says_something(value: Any) -> bool:
    return not is_empty(value) and not (isinstance(value, str) and _PLACEHOLDER.fullmatch(value))


def _fold_state(section: Section, payload: dict[str, Any], repairs: Repairs) -> None:
    state = payload.get(section.state or "")
    if section.state and isinstance(state, str) and state != snake(state) in LIFECYCLES[section.name].states:
        payload[section.state] = snake(state)
        repairs.append(("LETTER_CASE", f"read {excerpt(state)} as {snake(state)}"))


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(part, str) for part in value)


def _whole(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,9}", value):
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _trimmed(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value
