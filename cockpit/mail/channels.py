"""Channels: standing lists of recipients, whose posts anyone may read later."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event, timestamp
from cockpit.ledger.folds import Fold

_NAME = re.compile(r"[a-z0-9_-]{1,64}")


class ChannelSet(Body):
    """Makes a channel, or changes it."""

    KIND = "channel.set"
    name: str
    about: str = ""
    keep_seconds: float | None = None


class ChannelJoined(Body):
    KIND = "channel.joined"
    name: str
    member: str


class ChannelLeft(Body):
    KIND = "channel.left"
    name: str
    member: str


class ChannelCleared(Body):
    KIND = "channel.cleared"
    name: str


@dataclass
class Channel:
    name: str
    about: str = ""
    keep_seconds: float | None = None
    members: list[str] = field(default_factory=list)
    cleared_at: int = -1

    def shows(self, message: int, time: str) -> bool:
        """A post that was cleared or has aged out is no longer listed. It stays in the ledger."""
        if self.keep_seconds and time < timestamp(datetime.now(UTC) - timedelta(seconds=self.keep_seconds)):
            return False
        return message > self.cleared_at

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "about": self.about, "members": self.members, "keep_seconds": self.keep_seconds}


class Channels(Fold):
    READS = (ChannelSet, ChannelJoined, ChannelLeft, ChannelCleared)

    def __init__(self) -> None:
        super().__init__()
        self.all: dict[str, Channel] = {}

    def apply(self, event: Event, body: ChannelSet | ChannelJoined | ChannelLeft | ChannelCleared) -> None:
        channel = self.all.setdefault(body.name, Channel(body.name))
        if isinstance(body, ChannelSet):
            channel.about, channel.keep_seconds = body.about, body.keep_seconds
        elif isinstance(body, ChannelCleared):
            channel.cleared_at = event.seq
        else:
            others = [member for member in channel.members if member != body.member]
            channel.members = [*others, body.member] if isinstance(body, ChannelJoined) else others


def check_name(written: str) -> str:
    if not _NAME.fullmatch(name := written.strip().removeprefix("#").lower()):
        fix = "Use up to 64 of the letters a to z, digits, '_' and '-'."
        raise CockpitError("BAD_NAME", f"{written[:100]!r} can't name a channel. {fix}")
    return name


def get(lab: Lab, name: str) -> Channel:
    known = lab.ledger.fold(Channels).all
    if (name := check_name(name)) not in known:
        fix = f"Use one of: {', '.join(list(known)[:30])}." if known else "Posting to it or joining it makes it."
        raise CockpitError("UNKNOWN_CHANNEL", f"There is no channel #{name}. {fix}")
    return known[name]


def configure(lab: Lab, name: str, actor: str, *, about: str | None = None, keep: float | None = None) -> Channel:
    """None leaves a setting as it is. A `keep` of 0 seconds keeps posts for ever."""
    with lab.ledger.transaction():
        old = lab.ledger.fold(Channels).all.get(name := check_name(name)) or Channel(name)
        about = old.about if about is None else " ".join(about.split())[:200]
        changed = ChannelSet(name=name, about=about, keep_seconds=old.keep_seconds if keep is None else keep or None)
        lab.ledger.append(changed, actor=actor)
    return get(lab, name)


def join(lab: Lab, name: str, member: str, actor: str) -> Channel:
    """Makes the channel if it is new."""
    with lab.ledger.transaction():
        channel = lab.ledger.fold(Channels).all.get(name := check_name(name))
        if channel is None or member not in channel.members:
            lab.ledger.append(ChannelJoined(name=name, member=member), actor=actor)
    return get(lab, name)


def leave(lab: Lab, name: str, member: str, actor: str) -> Channel:
    with lab.ledger.transaction():
        if member in (channel := get(lab, name)).members:
            lab.ledger.append(ChannelLeft(name=channel.name, member=member), actor=actor)
    return get(lab, name)


def clear(lab: Lab, name: str, actor: str) -> Channel:
    lab.ledger.append(ChannelCleared(name=get(lab, name).name), actor=actor)
    return get(lab, name)
