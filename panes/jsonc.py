"""Reads JSON with comments, and changes it without losing them."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    """An object's member or an array's item, and where it stands in the text."""

    # Its key, or an item's own JSON.
    identity: str
    start: int
    value_start: int
    end: int


def decode(data: bytes) -> str:
    return data.decode(json.detect_encoding(data))


def parse(text: str) -> Any:
    """Return the value, or an empty object if the text holds none."""
    return json.loads(bare) if (bare := _without_comments(text)).strip() else {}


def comments(text: str) -> list[str]:
    return [found[0] for found in _STRING_OR_COMMENT.finditer(text) if not found[1]]


def edited(text: str, wanted: Any) -> str:
    """Return the text changed to hold `wanted`. Every comment stays, and so does the layout of what is unchanged."""
    bare = _without_comments(text)
    if not bare.strip():
        return "\n".join([*comments(text), json.dumps(wanted, indent=2), ""])
    result = text
    changes = _changes(text, bare, len(bare) - len(bare.lstrip()), wanted)
    for start, end, new in sorted(changes, key=lambda change: change[:2])[::-1]:
        result = result[:start] + new + result[end:]
    return result


def _without_comments(text: str) -> str:
    """Comments become blanks, so that every place in the text keeps its line and column."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _changes(text: str, bare: str, start: int, wanted: Any) -> Iterator[tuple[int, int, str]]:
    """Yield each stretch of the value at `start` that must change, and its new text."""
    value, end = _DECODER.raw_decode(bare, start)
    if json.dumps(value, sort_keys=True) == json.dumps(wanted, sort_keys=True):
        return
    if type(value) is not type(wanted) or not isinstance(value, dict | list):
        yield start, end, _comment_lines(text[start:end]) + json.dumps(wanted)
        return
    members = _members(bare, start)
    kept, added = _compare(members, wanted)
    line = re.search(r"\r?\n[ \t]*\Z", bare[: members[0].start]) if members else None
    gap = line[0] if line else " "
    for member in members:
        after = _skip(bare, member.end)
        comma = bare.find(",", member.end, after)
        needs_comma = member in kept and bool(added or member is not kept[-1])
        if member not in kept:
            yield _line_start(text, bare, member.start), member.end, _comment_lines(text[member.start : member.end])
        elif isinstance(wanted, dict):
            yield from _changes(text, bare, member.value_start, wanted[member.identity])
        if comma >= 0 and not needs_comma:
            yield comma, comma + 1, ""
        elif comma < 0 and needs_comma:
            yield member.end, member.end, ","
    if added:
        place = members[-1].end if members else start + 1
        yield place, place, ",".join(gap + one for one in added)


def _compare(members: list[_Member], wanted: Any) -> tuple[list[_Member], list[str]]:
    """Return the members that stay, and the text of those to add after them."""
    if isinstance(wanted, dict):
        present = {member.identity for member in members}
        added = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in wanted.items() if key not in present]
        return [member for member in members if member.identity in wanted], added
    missing, kept = [json.dumps(item) for item in wanted], []
    for member in members:
        if missing[:1] == [member.identity]:
            kept.append(member)
            del missing[0]
    return kept, missing


def _members(bare: str, start: int) -> list[_Member]:
    members, place = [], _skip(bare, start + 1)
    while bare[place] not in "]}":
        key, value_start = None, place
        if bare[start] == "{":
            key, key_end = _DECODER.raw_decode(bare, place)
            value_start = _skip(bare, key_end)
        value, end = _DECODER.raw_decode(bare, value_start)
        members.append(_Member(json.dumps(value) if key is None else key, place, value_start, end))
        place = _skip(bare, end)
    return members


def _line_start(text: str, bare: str, place: int) -> int:
    """Return where the blanks before a member start, unless a comment needs the line break among them."""
    start = len(bare[:place].rstrip())
    return place if text[start:place].strip() else start


def _skip(bare: str, place: int) -> int:
    return found.end() if (found := _SEPARATORS.match(bare, place)) else place


def _comment_lines(text: str) -> str:
    return "".join(f"{comment}\n" for comment in comments(text))
