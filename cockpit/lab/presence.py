"""Presence that other hosts can believe. The store's own channel is unsigned, so each value carries a signature."""

import base64
import json
import time
from typing import Any, NamedTuple

from cockpit.lab import provenance
from cockpit.lab.lab import Lab
from cockpit.protocol.phrases import duration

_FORMAT = 1
# How far the hosts' clocks may differ. The store expires a value on time; this only bounds a replay.
SKEW_SECONDS = 120


class Heard(NamedTuple):
    value: Any
    key: str
    # How many seconds the speaker's clock is ahead of this one, if that is more than is allowed. Below 0 if behind.
    skew: float = 0

    @property
    def is_fresh(self) -> bool:
        """A word from a clock that is behind can't be told from an old one that someone has put back."""
        return self.skew >= 0


def say(lab: Lab, topic: str, value: object, *, seconds: float, wake: bool) -> None:
    key, now = provenance.signer(lab), time.time()
    text = json.dumps({"at": now, "until": now + seconds, "value": value})
    signature = base64.b64encode(key.sign(_message(topic, text))).decode()
    notice = {"format": _FORMAT, "key": key.public.id, "text": text, "signature": signature}
    lab.ledger.store.announce(topic, notice, seconds=seconds, wake=wake)


def unsay(lab: Lab, topic: str) -> None:
    lab.ledger.store.announce(topic, None, seconds=0, wake=False)


def hear(lab: Lab, topic: str) -> Heard | None:
    """None unless a key that is in force signed it, for this topic."""
    return _signed(lab, topic, lab.ledger.store.announced(topic)) if lab.ledger.store.shared else None


def topics(lab: Lab, prefix: str) -> set[str]:
    """Those that start so and can be believed."""
    notices = lab.ledger.store.announcements(prefix).items()
    return {topic for topic, notice in notices if (heard := _signed(lab, topic, notice)) and heard.is_fresh}


def skew_in_words(seconds: float) -> str:
    return f"{duration(round(abs(seconds) / 60) * 60)} {'ahead of' if seconds > 0 else 'behind'}"


def _signed(lab: Lab, topic: str, notice: Any) -> Heard | None:
    try:
        key = provenance.in_force(lab, notice["key"]) if notice and notice["format"] == _FORMAT else None
        if key is None or not key.signed(_message(topic, notice["text"]), base64.b64decode(notice["signature"])):
            return None
        said, now = json.loads(notice["text"]), time.time()
        in_step = said["at"] - SKEW_SECONDS <= now < said["until"] + SKEW_SECONDS
        return Heard(said["value"], key.id, 0 if in_step else round(said["at"] - now))
    except (ValueError, KeyError, TypeError, RecursionError, OverflowError):
        return None


def _message(topic: str, text: str) -> bytes:
    """Its first line keeps it from ever passing for an envelope or a checkpoint."""
    return f"cockpit presence {_FORMAT}\n{topic}\n{text}".encode()
