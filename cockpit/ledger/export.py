"""The ledger as JSON Lines, and back."""

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any

from cockpit.ledger.canonical import canonical_json, strict_loads
from cockpit.ledger.events import Record, damaged

_SHOWN = ("seq", "kind", "time", "actor", "thread")
_MEMBERS = {*_SHOWN, "envelope", "signature", "salt", "body"}


def export_line(record: Record) -> bytes:
    """The body comes last and in its committed bytes, so that it can be hashed without a JSON writer."""
    try:
        text = record.envelope.decode()
        envelope = dict(json.loads(text))
    except (ValueError, TypeError) as error:
        raise damaged(record.seq) from error
    members = {name: envelope.get(name) for name in _SHOWN} | {
        "envelope": text,
        "signature": base64.b64encode(record.signature).decode(),
        "salt": None if record.salt is None else base64.b64encode(record.salt).decode(),
    }
    front = json.dumps(members, separators=(",", ":")).encode()
    return front[:-1] + b',"body":' + (record.body or b"null") + b"}\n"


def read_export(lines: Iterable[bytes]) -> Iterator[Record | str]:
    """Each line's record, or what is wrong with the line. The one array that `--json` prints is read too."""
    rest, opening = iter(lines), True
    for number, line in enumerate(rest, 1):
        if not line.strip():
            continue
        try:
            if opening and line.lstrip().startswith(b"["):
                yield from map(_record, strict_loads(b"".join([line, *rest])))
            else:
                yield _record(strict_loads(line))
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            yield f"line {number} is not an event: {error}"
        opening = False


def _record(members: Any) -> Record:
    if not isinstance(members, dict):
        raise ValueError("it is not a JSON object")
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
