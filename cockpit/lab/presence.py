"""Presence that other hosts can believe. The store's own channel is unsigned, so each value carries a signature."""

import base64
import json
import time
from typing import Any, NamedTuple

from cockpit.lab import provenance
from cockpit.lab.lab import Lab

_FORMAT = 1
# How far the hosts' clocks may differ. The store expires a value on time; this only bounds a replay.
SKEW_SECONDS = 120


class Heard(NamedTuple):
    value: Any
    key: str


def say(lab: Lab, topic: str, value: object, *, seconds: float, wake: bool) -> None:
    key, text = provenance.signer(lab), json.dumps({"until": time.time() + seconds, "value": value})
    signature = base64.b64encode(key.sign(_message(topic, text))).decode()
    notice = {"format": _FORMAT, "key": key.public.id, "text": text, "signature": signature}
    lab.ledger.store.announce(topic, notice, seconds=seconds, wake=wake)


def unsay(lab: Lab, topic: str) -> None:
    lab.ledger.store.announce(topic, None, seconds=0, wake=False)


def hear(lab: Lab, topic: str) -> Heard | None:
    """None unless a key that is in force signed it, for this topic."""
    return _believed(lab, topic, lab.ledger.store.announced(topic)) if lab.ledger.store.shared else None


def topics(lab: Lab, prefix: str) -> set[str]:
    """Those that start so and can be believed."""
    return {topic for topic, notice in lab.ledger.store.announcements(prefix).items() if _believed(lab, topic, notice)}


def _believed(lab: Lab, topic: str, notice: Any) -> Heard | None:
    try:
        key = provenance.in_force(lab, notice["key"]) if notice and notice["format"] == _FORMAT else None
        if key is None or not key.signed(_message(topic, notice["text"]), base64.b64decode(notice["signature"])):
            return None
        said = json.loads(notice["text"])
        return Heard(said["value"], key.id) if time.time() < said["until"] + SKEW_SECONDS else None
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def _message(topic: str, text: str) -> bytes:
    """Its first line keeps it from ever passing for an envelope or a checkpoint."""
    return f"cockpit presence {_FORMAT}\n{topic}\n{text}".encode()
