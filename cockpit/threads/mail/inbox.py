"""One reader's mail: listing it a page at a time, and marking it read or acknowledged."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import timestamp
from cockpit.ledger.folds import Redactions
from cockpit.mail import channels, mailboxes, messages
from cockpit.mail.channels import Channels
from cockpit.mail.mailboxes import Acknowledgements, AckWaived, Entry, Mailboxes, Owed
from cockpit.mail.messages import URGENT
from cockpit.threads.blind import sealed_since
from cockpit.threads.mail.addressing import Sight, proper_name

PAGE = 20


@dataclass(slots=True)
class Item:
    """A message as one reader has it."""

    entry: Entry
    reader: str
    unread: bool
    # The acknowledgement that the reader owes.
    owed: Owed | None
    body: str | None = None

    def receipts(self) -> list[dict[str, Any]]:
        """What each recipient that the reader may know of has done with it."""
        entry, sent = self.entry, self.entry.sent
        return [
            {
                "name": name,
                "state": "acknowledged" if name in entry.acknowledged else "read" if name in entry.read else "sent",
                "read_at": entry.read.get(name),
                "acknowledged_at": entry.acknowledged.get(name),
            }
            for name in (*sent.to, *sent.cc, *sent.bcc_seen_by(self.reader, entry.sender))
        ]

    def to_json(self) -> dict[str, Any]:
        entry, sent = self.entry, self.entry.sent
        return {
            "id": entry.id,
            "time": entry.time,
            "sender": entry.sender,
            "thread_id": entry.thread,
            "to": list(sent.to),
            "subject": sent.subject,
            "ack_required": sent.ack_required,
            "off_roster": sent.off_roster,
            "cc": list(sent.cc),
            "importance": sent.importance,
            "reply_to": sent.reply_to,
            "topic": sent.topic,
            "channel": sent.channel,
            "attachments": [one.model_dump() for one in sent.attachments],
            "operator": sent.operator,
            "bcc": sent.bcc_seen_by(self.reader, entry.sender),
            "kind": sent.kind_for(self.reader),
            "unread": self.unread,
            "read_at": entry.read.get(self.reader),
            "acknowledged_at": entry.acknowledged.get(self.reader),
            "ack_due": self.owed.due if self.owed else None,
            "overdue": bool(self.owed and self.owed.overdue),
        } | ({} if self.body is None else {"body": self.body})


@dataclass
class Listing:
    """Newest first. `total` counts every page. `next_before`, given as `before`, fetches the next one."""

    items: list[Item]
    total: int
    next_before: int | None


class Reader:
    """One reader's view of the mail of a thread, or of the lab, as of now."""

    def __init__(self, lab: Lab, name: str, thread: str | None = None) -> None:
        self._lab, self.sight = lab, Sight(lab, name)
        self.name, self.mail = self.sight.reader, lab.ledger.fold(Mailboxes, thread)
        self._owed, self._channels = lab.ledger.fold(Acknowledgements, thread).owed, lab.ledger.fold(Channels).all
        agent = lab.ledger.fold(Roster).find(self.name)
        self._has_pane = bool(agent and agent.spec.pane)

    def received(self) -> Iterator[Entry]:
        """Newest first."""
        return filter(self.lists, reversed(self.mail.inboxes.get(self.name, [])))

    def unread(self) -> list[Entry]:
        """Oldest first."""
        return list(filter(self.is_unread, self.received()))[::-1]

    def posts(self, channel: str | None) -> Iterator[Entry]:
        """Of one channel or of all, newest first."""
        posted = (entry for entry in reversed(self.mail.entries.values()) if entry.sent.channel)
        return (entry for entry in posted if channel in (None, entry.sent.channel) and self.lists(entry))

    def lists(self, entry: Entry) -> bool:
        channel = self._channels.get(entry.sent.channel)
        return (channel is None or channel.shows(entry.id, entry.time)) and self.sight.allows(entry)

    def is_unread(self, entry: Entry) -> bool:
        """The copy of a prompt that was typed into the reader's pane is not news to it."""
        typed = self._has_pane and entry.sent.copies_a_prompt
        return not typed and self.name not in entry.read and entry.sent.kind_for(self.name) is not None

    def item(self, entry: Entry, *, body: bool = False) -> Item:
        text = messages.by_id(self._lab, entry.id).sent.body if body else None
        return Item(entry, self.name, self.is_unread(entry), self._owed.get((entry.id, self.name)), text)

    def page(self, newest_first: Iterable[Entry], limit: int, before: int | None, bodies: bool) -> Listing:
        if limit < 1:
            raise CockpitError("USAGE", "A page holds at least one message. Give a limit from 1 up.")
        found = list(newest_first)
        shown = list(islice((entry for entry in found if before is None or entry.id < before), limit + 1))
        more = shown[limit - 1].id if len(shown) > limit else None
        return Listing([self.item(entry, body=bodies) for entry in shown[:limit]], len(found), more)


def fetch(
    lab: Lab,
    reader: str,
    *,
    thread: str | None = None,
    limit: int = PAGE,
    before: int | None = None,
    unread_only: bool = False,
    urgent_only: bool = False,
    since: str | None = None,
    topic: str | None = None,
    bodies: bool = False,
) -> Listing:
    """What the reader was sent, on every thread unless one is named. Fetching marks nothing read."""
    view, after = Reader(lab, reader, thread), _moment(since) if since else ""
    wanted = (
        entry
        for entry in view.received()
        if entry.time > after
        and (not unread_only or view.is_unread(entry))
        and (not urgent_only or entry.sent.importance in URGENT)
        and (not topic or _folded(entry.sent.topic) == _folded(topic))
    )
    return view.page(wanted, limit, before, bodies)


def in_channel(
    lab: Lab, reader: str, channel: str | None, *, limit: int = PAGE, before: int | None = None, bodies: bool = True
) -> Listing:
    """The posts of one channel, or of all, whether or not the reader has joined."""
    view = Reader(lab, reader)
    return view.page(view.posts(channel and channels.get(lab, channel).name), limit, before, bodies)


def get(lab: Lab, reader: str, message_id: int) -> Item:
    """Any message that the reader may see, with its body."""
    view = Reader(lab, reader, Sight(lab, reader).message(message_id).thread)
    return view.item(view.mail.entries[message_id], body=True)


def mark_read(lab: Lab, reader: str, message_ids: Sequence[int]) -> list[Item]:
    """Marking again changes nothing."""
    # Before the lock is taken, since the first look at a long thread is slow.
    items = [_own(lab, reader, number) for number in dict.fromkeys(message_ids)]
    with lab.ledger.transaction():
        mailboxes.record_read(lab, proper_name(lab, reader), (item.entry for item in items))
    return [get(lab, reader, item.entry.id) for item in items]


def mark_all_read(lab: Lab, reader: str, thread: str | None = None) -> list[Item]:
    with lab.ledger.transaction():
        view = Reader(lab, reader, thread)
        mailboxes.record_read(lab, view.name, unread := view.unread())
        view = Reader(lab, reader, thread)
    return [view.item(entry) for entry in unread]


def acknowledge(lab: Lab, reader: str, message_id: int) -> Item:
    """Also marks it read. The first acknowledgement stands."""
    item = _own(lab, reader, message_id)
    mailboxes.record_acknowledged(lab, item.reader, item.entry.thread, message_id)
    return get(lab, reader, message_id)


def counts(lab: Lab, reader: str, thread: str | None = None) -> dict[str, Any]:
    view = Reader(lab, reader, thread)
    items = [view.item(entry) for entry in view.received()]
    unread = [item.entry for item in items if item.unread]
    return {
        "name": view.name,
        "total": len(items),
        "unread": len(unread),
        "urgent": sum(entry.sent.importance in URGENT for entry in unread),
        "to_acknowledge": sum(item.owed is not None for item in items),
        "overdue": sum(item.owed is not None and item.owed.overdue for item in items),
        "channels": dict(Counter(entry.sent.channel for entry in unread if entry.sent.channel)),
    }


def owed(lab: Lab, reader: str, thread: str | None = None) -> list[Owed]:
    """The acknowledgements that are still owed, soonest due first: all for the operator, else the reader's own."""
    reader, everyone = proper_name(lab, reader), lab.ledger.fold(Acknowledgements, thread).owed.values()
    own = [one for one in everyone if reader in (OPERATOR, one.by, one.sender)]
    gone = lab.ledger.fold(Redactions).stand_ins if own else {}
    sealed = {its: sealed_since(lab, its) for its in {one.thread for one in own}}

    def is_delivered(one: Owed) -> bool:
        """Nobody is late with mail that was redacted, or that a blind round is keeping from them."""
        if one.message in gone and gone[one.message] is None:
            return False
        since = sealed[one.thread]
        return since is None or one.message < since or Sight(lab, one.by).allows(messages.by_id(lab, one.message))

    return sorted(filter(is_delivered, own), key=lambda one: one.due)


def waive(lab: Lab, actor: str, message_id: int) -> list[str]:
    """For its sender or the operator. Returns who no longer owes an acknowledgement."""
    with lab.ledger.transaction():
        message = (sight := Sight(lab, actor)).message(message_id)
        if sight.reader not in (OPERATOR, message.sender):
            raise Refused("NOT_THE_SENDER", f"Message {message_id} is {message.sender}'s. Acknowledge it instead.")
        waiting = lab.ledger.fold(Acknowledgements, message.thread).owed
        if spared := [name for name in message.sent.recipients if (message_id, name) in waiting]:
            lab.ledger.append(AckWaived(message=message_id, to=spared), actor=sight.reader, thread=message.thread)
    return spared


def readers(lab: Lab, thread: str | None = None) -> list[str]:
    """The operator, the roster, and anyone else who has been sent mail."""
    roster = lab.ledger.fold(Roster)
    agents = [agent.name for agent in roster.on(thread)] if thread else list(roster.agents)
    return list(dict.fromkeys([OPERATOR, *agents, *lab.ledger.fold(Mailboxes, thread).inboxes]))


def channel_list(lab: Lab, reader: str) -> list[dict[str, Any]]:
    if not (known := lab.ledger.fold(Channels).all):
        return []
    view = Reader(lab, reader)
    posts = Counter(entry.sent.channel for entry in view.posts(None))
    unread = Counter(entry.sent.channel for entry in view.unread())
    return [one.to_json() | {"posts": posts[name], "unread": unread[name]} for name, one in sorted(known.items())]


def _own(lab: Lab, reader: str, message_id: int) -> Item:
    item = get(lab, reader, message_id)
    if item.entry.sent.kind_for(item.reader) is None:
        cause = f"Message {message_id} was not sent to {item.reader}."
        raise Refused("NOT_A_RECIPIENT", f"{cause} Only a recipient can mark it; its inbox lists what it was sent.")
    return item


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip()).casefold()


def _moment(written: str) -> str:
    try:
        return messages.utc(written)
    except ValueError:
        example = timestamp(datetime.now(UTC).replace(microsecond=0))
        raise CockpitError("BAD_TIME", f"{written[:60]!r} is not a time. Write it like {example}.") from None
