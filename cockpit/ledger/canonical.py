"""The one JSON spelling that is hashed and signed."""

import base64
import json
import re
from typing import Any

# Escaped so that an export is safe to print, and has one event a line for any line splitter.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def canonical_json(value: object) -> bytes:
    text = _ENCODER.encode(value)
    if text.isascii() and "\x7f" not in text:
        return text.encode()
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()


def strict_loads(data: bytes) -> Any:
    """Parse JSON, refusing a repeated key: it could show a reader one value and a verifier another."""
    return _STRICT.decode(data.decode())


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError("a key is repeated")
    return members


_STRICT = json.JSONDecoder(object_pairs_hook=_unique)


def to_base64(raw: bytes) -> str:
    return base64.b64encode(raw).decode()


def from_base64(text: str) -> bytes:
    """Raises ValueError for any spelling but the standard one."""
    raw = base64.b64decode(text, validate=True)
    if to_base64(raw) != text:
        raise ValueError("its base64 is not in the standard form")
    return raw
