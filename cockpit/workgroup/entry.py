"""An entry as a group keeps it: what is needed to rank it, and its short form already written as JSON."""

import json
import re
from collections.abc import Iterable
from hashlib import blake2b
from sys import intern
from typing import NamedTuple, Self

from pydantic_core import from_json

from cockpit.ledger.events import Event
from cockpit.protocol.phrases import clip
from cockpit.workgroup.events import EntryPosted, Json

_ENTRY_ID = re.compile(r"(?:WG-?)?([0-9]{1,18})", re.IGNORECASE)
_BRIEF_CHARACTERS = 4000
_BRIEF_REFERENCES = 8
_ENCODE = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
# What a face may print as an escape of six bytes.
_ESCAPED = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Entry(NamedTuple):
    number: int
    id: str
    seq: int
    author: str
    type: str
    scope: str
    about: tuple[str, ...]
    # The number of the entry that it resolves or supersedes, or 0.
    ends: int
    resolves: bool
    blind: int | None
    # The same for an entry that only repeats it.
    echo: int
    brief: bytes
    size: int

    @classmethod
    def of(cls, event: Event, body: EntryPosted) -> Self:
        number, ends = body.version, body.resolves or body.supersedes or 0
        said = repr((gist(body.text), body.type, event.actor, body.scope, body.about, body.evidence, ends))
        echo = int.from_bytes(blake2b(said.encode(), digest_size=7).digest())
        brief = _ENCODE(describe(event, body, whole=False))
        return cls(
            number,
            entry_id(number),
            event.seq,
            intern(event.actor),
            intern(body.type),
            intern(body.scope),
            body.about,
            ends,
            bool(body.resolves),
            body.blind,
            echo,
            brief.encode(errors="replace"),
            _printed_size(brief),
        )

    def to_json(self, characters: int = _BRIEF_CHARACTERS) -> Json:
        data: Json = from_json(self.brief)
        if len(data["text"]) > characters:
            data["text"], data["cut"] = clip(data["text"], characters), True
        return data

    def text(self, characters: int = _BRIEF_CHARACTERS) -> str:
        return str(self.to_json(characters)["text"])


def briefs(entries: Iterable[Entry]) -> list[Json]:
    """Much quicker than one at a time."""
    return list(from_json(b"[%b]" % b",".join([entry.brief for entry in entries])))


def describe(event: Event, body: EntryPosted, *, whole: bool) -> Json:
    """Empty members are left out. Unless `whole`, a long entry is shortened and marked `cut`."""
    data: Json = {"id": entry_id(body.version), "type": body.type, "author": event.actor, "text": body.text}
    if not whole and len(body.text) > _BRIEF_CHARACTERS:
        data["text"], data["cut"] = clip(body.text, _BRIEF_CHARACTERS), True
    for name, given in (("evidence", body.evidence), ("counterevidence", body.counterevidence)):
        if given:
            data[name] = list(given if whole else given[:_BRIEF_REFERENCES])
            if len(data[name]) < len(given):
                data["cut"] = True
    if body.about:
        data["about"] = list(body.about)
    if body.scope:
        data["scope"] = body.scope
    if body.ceiling:
        data["ceiling"] = body.ceiling
    if body.confidence is not None:
        data["confidence"] = body.confidence
    if body.resolves:
        data["resolves"] = entry_id(body.resolves)
    if body.supersedes:
        data["supersedes"] = entry_id(body.supersedes)
    return data | {"time": event.time, "seq": event.seq} if whole else data


def entry_id(number: int) -> str:
    return f"WG-{number}"


def entry_number(written: str) -> int | None:
    found = _ENTRY_ID.fullmatch(written.strip())
    return int(found[1]) if found else None


def names_entry(reference: str) -> bool:
    return reference[:2].upper() == "WG" and entry_number(reference) is not None


def gist(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or a full stop."""
    return " ".join(text.casefold().split()).rstrip(".")


def size_of(data: object) -> int:
    """At least the bytes that it takes as printed JSON, with the comma or newline after it."""
    return _printed_size(_ENCODE(data))


def _printed_size(text: str) -> int:
    if text.isascii() and "\x7f" not in text:
        return len(text) + 2
    return len(text.encode(errors="backslashreplace")) + 5 * len(_ESCAPED.findall(text)) + 2
