"""An event: a signed envelope that commits to a salted body."""

import hashlib
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from sys import intern
from typing import Any, ClassVar, Final, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import from_json

from cockpit.errors import CockpitError, NewerFormat, Refused

ENVELOPE_VERSION = 1
SALT_BYTES = 16
NO_PREVIOUS = "0" * 64
# An envelope can never be redacted, so it holds identifiers and no free text.
IDENTIFIER = re.compile(r"[\w.:-]{1,128}")
# By default pydantic also keeps the last 16,384 short values, which in a ledger are hashes, ids and times.
CACHED_STRINGS: Final = "keys"


class Body(BaseModel):
    """What an event says. Each feature subclasses it once per kind; fields that it doesn't know are kept."""

    model_config = ConfigDict(extra="allow", defer_build=True, protected_namespaces=(), cache_strings=CACHED_STRINGS)

    KIND: ClassVar[str]
    VERSION: ClassVar[int] = 1
    # Whether its operator's name is recorded even when it belongs to no thread.
    ATTRIBUTED: ClassVar[bool] = False

    v: int = 1


B = TypeVar("B", bound=Body)


class Record(NamedTuple):
    """An event as stored. The first four members only copy the envelope, for look-ups."""

    seq: int
    kind: str
    thread: str | None
    idem: str | None
    envelope: bytes
    signature: bytes
    salt: bytes | None
    body: bytes | None


@dataclass(slots=True)
class Event:
    """An event as read.

    `redacted`: its body was removed and nothing is left to read. Folds and `Ledger.read` pass over such an event, so
    only `get`, `find` and an `append` with `once` return one. `censored`: its body is a stand-in, the original with
    some text struck out, and reads like any other.
    """

    seq: int
    time: str
    actor: str
    kind: str
    thread: str | None
    raw_body: bytes | None
    redacted: bool = False
    censored: bool = False

    @classmethod
    def of(cls, record: Record) -> Self:
        try:
            envelope = _loads(record.envelope)
            if envelope["v"] > ENVELOPE_VERSION:
                raise NewerFormat(f"Event {record.seq}", envelope["v"], ENVELOPE_VERSION)
            return cls(record.seq, envelope["time"], intern(envelope["actor"]), record.kind, record.thread, record.body)
        except (ValueError, KeyError, TypeError) as error:
            raise damaged(record.seq) from error

    def body(self, model: type[B]) -> B:
        if self.redacted:
            raise self._gone()
        try:
            body = model.model_validate_json(self.raw_body or b"")
        except ValidationError:
            return self._body_or_why_not(model)
        return body if body.v <= model.VERSION and "v" in body.model_fields_set else self._body_or_why_not(model)

    def _body_or_why_not(self, model: type[B]) -> B:
        try:
            data = _loads(self.raw_body or b"")
            if data["v"] > model.VERSION:
                raise NewerFormat(f"Event {self.seq} ({self.kind})", data["v"], model.VERSION)
            return model.model_validate(data)
        except (ValidationError, ValueError, KeyError, TypeError) as error:
            raise (self._gone() if self.censored else damaged(self.seq)) from error

    def _gone(self) -> "BodyRedacted":
        return BodyRedacted("REDACTED", f"Event {self.seq} was redacted. `cockpit ledger redactions` says why.")


class BodyRedacted(Refused):
    pass


def _loads(data: bytes) -> Any:
    """Pydantic's parser is the quicker, but refuses some text that Python strings can hold."""
    try:
        return from_json(data, cache_strings=CACHED_STRINGS)
    except ValueError:
        return json.loads(data)


def damaged(seq: int) -> CockpitError:
    return CockpitError(
        "LEDGER_DAMAGED", f"Event {seq} can't be read. Run `cockpit verify`, and restore the lab from a backup."
    )


def sha256_hex(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def commitment(salt: bytes, body: bytes) -> str:
    digest = hashlib.sha256(salt)
    digest.update(body)
    return digest.hexdigest()


def timestamp(moment: datetime | None = None) -> str:
    """UTC to the millisecond, in a form that sorts as text."""
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def epoch_seconds(stamp: str) -> float:
    return datetime.fromisoformat(stamp).timestamp()
