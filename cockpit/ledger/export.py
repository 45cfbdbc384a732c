"""The ledger as JSON Lines, and back."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from cockpit.ledger.canonical import canonical_json, from_base64, strict_loads, to_base64
from cockpit.ledger.events import Record, damaged

MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)
_SHOWN = ("seq", "kind", "time", "actor", "thread")
_MEMBERS = {*_SHOWN, "envelope", "signature", "salt", "body"}


def export_line(record: Record, **more: object) -> bytes:
    """The body comes last and in its committed bytes, so that it can be hashed without a JSON writer."""
    try:
        text = record.envelope.decode()
        envelope = dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise damaged(record.seq) from error
    members = {name: envelope.get(name) for name in _SHOWN} | {
        "envelope": text,
        "signature": to_base64(record.signature),
        "salt": None if record.salt is None else to_base64(record.salt),
    }
    front = json.dumps(members | more, separators=(",", ":")).encode()
    return front[:-1] + b',"body":' + (record.body or b"null") + b"}\n"


def read_export(lines: Iterable[bytes]) -> Iterator[Record | str]:
    """Each line's record, or what is wrong with the line. The one array that `--json` prints is read too."""
    rest, opening = iter(lines), True
    for number, line in enumerate(rest, 1):
        if not line.strip():
            continue
        try:
            if opening and line.lstrip().startswith(b"["):
                yield from _read_array(strict_loads(b"".join([line, *rest])))
            else:
                yield record_of(strict_loads(line))
        except MALFORMED as error:
            yield f"line {number} is not an event: {error}"
        opening = False


def _read_array(entries: list[Any]) -> Iterator[Record | str]:
    for number, members in enumerate(entries, 1):
        try:
            yield record_of(members)
        except MALFORMED as error:
            yield f"entry {number} is not an event: {error}"


def record_of(members: Any) -> Record:
    """Raises one of MALFORMED."""
    if not isinstance(members, dict):
        raise ValueError("it is not a JSON object")
    if odd := members.keys() ^ _MEMBERS:
        raise ValueError(f"missing or unsigned members {sorted(odd)}")
    raw = members["envelope"].encode()
    envelope = strict_loads(raw)
    for name in _SHOWN:
        if (type(members[name]), members[name]) != (type(envelope.get(name)), envelope.get(name)):
            raise ValueError(f"it shows a {name} other than the signed one")
    return Record(
        members["seq"],
        members["kind"],
        members["thread"],
        envelope.get("idem"),
        raw,
        from_base64(members["signature"]),
        None if members["salt"] is None else from_base64(members["salt"]),
        None if members["body"] is None else canonical_json(members["body"]),
    )
