"""The ledger as JSON Lines, and back."""

import base64
import json
from collections.abc import Iterable, Iterator

from cockpit.ledger.canonical import canonical_json, strict_loads
from cockpit.ledger.events import Record

_SHOWN = ("seq", "kind", "time", "actor", "thread")
_MEMBERS = {*_SHOWN, "envelope", "signature", "salt", "body"}


def export_line(record: Record) -> bytes:
    """The body comes last and in its committed bytes, so that it can be hashed without a JSON writer."""
    envelope = json.loads(record.envelope)
    members = {name: envelope.get(name) for name in _SHOWN} | {
        "envelope": record.envelope.decode(),
        "signature": base64.b64encode(record.signature).decode(),
        "salt": None if record.salt is None else base64.b64encode(record.salt).decode(),
    }
    front = json.dumps(members, separators=(",", ":")).encode()
    return front[:-1] + b',"body":' + (record.body or b"null") + b"}\n"


def read_export(lines: Iterable[bytes]) -> Iterator[Record | str]:
    """Each line's record, or what is wrong with the line."""
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield _record(line)
            except (ValueError, TypeError, AttributeError, RecursionError) as error:
                yield f"line {number} is not an event: {error}"


def _record(line: bytes) -> Record:
    members = strict_loads(line)
    if odd := members.keys() ^ _MEMBERS:
        raise ValueError(f"missing or unsigned members {sorted(odd)}")
    raw = members["envelope"].encode()
    envelope = strict_loads(raw)
    for name in _SHOWN:
        if canonical_json(members[name]) != canonical_json(envelope.get(name)):
            raise ValueError(f"it shows a {name} other than the signed one")
    return Record(
        members["seq"],
        members["kind"],
        members["thread"],
        envelope.get("idem"),
        raw,
        _unbase64(members["signature"]),
        None if members["salt"] is None else _unbase64(members["salt"]),
        None if members["body"] is None else canonical_json(members["body"]),
    )


def _unbase64(text: str) -> bytes:
    raw = base64.b64decode(text, validate=True)
    if base64.b64encode(raw).decode() != text:
        raise ValueError("its base64 is not in the standard form")
    return raw
