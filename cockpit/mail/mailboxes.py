"""Who was sent what, and what they have read and acknowledged."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from sys import intern
from types import MappingProxyType
from typing import Any, Self

from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event, timestamp
from cockpit.ledger.folds import Fold
from cockpit.mail.attachments import Attachment
from cockpit.mail.messages import Addressed, Message, MessageSent

_NO_MARKS: Mapping[str, str] = MappingProxyType({})


class MailRead(Body):
    """The actor has read these messages of the event's thread."""

    KIND = "mail.read"
    messages: list[int]


class AckRequested(Body):
    """Apart from its message, so that finding what is overdue reads no mail. The actor is the sender."""

    KIND = "mail.ack_requested"
    message: int
    to: list[str]
    due: str


class MailAcknowledged(Body):
    KIND = "mail.acknowledged"
    message: int


class AckWaived(Body):
    KIND = "mail.ack_waived"
    message: int
    to: list[str]


@dataclass(slots=True)
class Heading(Addressed):
    """What a list shows of a message. The cockpit keeps one of each all day, so it is small."""

    to: tuple[str, ...]
    cc: tuple[str, ...]
    bcc: tuple[str, ...]
    subject: str
    importance: str
    topic: str
    channel: str
    operator: str
    reply_to: int | None
    attachments: tuple[Attachment, ...]
    ack_required: bool
    off_roster: bool
    withheld: bool
    copies_a_prompt: bool

    @classmethod
    def of(cls, sent: MessageSent) -> Self:
        return cls(
            _shared(*sent.to),
            tuple(sent.cc),
            tuple(sent.bcc),
            sent.subject,
            sent.importance,
            sent.topic,
            sent.channel,
            sent.operator,
            sent.reply_to,
            tuple(sent.attachments),
            sent.ack_required,
            sent.off_roster,
            sent.withheld,
            copies_a_prompt=sent.source == "cockpit" and bool(sent.prompt),
        )


@lru_cache(maxsize=256)
def _shared(*names: str) -> tuple[str, ...]:
    return names


@dataclass(slots=True, eq=False)
class Entry:
    """A message without its body, and its recipients' marks: by name, the time."""

    id: int
    time: str
    sender: str
    thread: str
    sent: Heading
    read: Mapping[str, str]
    acknowledged: Mapping[str, str]
    replies: tuple[int, ...] = ()


class Mailboxes(Fold):
    """Of one thread, or of the lab."""

    READS = (MessageSent, MailRead, MailAcknowledged)

    def __init__(self) -> None:
        super().__init__()
        self.entries: dict[int, Entry] = {}
        # By recipient, oldest first.
        self.inboxes: dict[str, list[Entry]] = {}

    def apply(self, event: Event, body: MessageSent | MailRead | MailAcknowledged) -> None:
        if isinstance(body, MessageSent):
            about = event.seq, body.written or event.time, event.actor, intern(event.thread or "")
            entry = Entry(*about, Heading.of(body), _NO_MARKS, _NO_MARKS)
            self.entries[entry.id] = entry
            for name in body.recipients:
                self.inboxes.setdefault(name, []).append(entry)
            if body.reply_to in self.entries:
                self.entries[body.reply_to].replies += (entry.id,)
            return
        for number in body.messages if isinstance(body, MailRead) else [body.message]:
            if marked := self.entries.get(number):
                marked.read = {event.actor: event.time, **marked.read}
                if isinstance(body, MailAcknowledged):
                    marked.acknowledged = {event.actor: event.time, **marked.acknowledged}


@dataclass
class Owed:
    """An acknowledgement that `by` has yet to give."""

    message: int
    thread: str
    sender: str
    by: str
    due: str

    @property
    def overdue(self) -> bool:
        return self.due <= timestamp()

    def to_json(self) -> dict[str, Any]:
        asked = {"message_id": self.message, "thread_id": self.thread, "sender": self.sender}
        return asked | {"recipient": self.by, "due": self.due, "overdue": self.overdue}


class Acknowledgements(Fold):
    READS = (AckRequested, MailAcknowledged, AckWaived)

    def __init__(self) -> None:
        super().__init__()
        self.owed: dict[tuple[int, str], Owed] = {}

    def apply(self, event: Event, body: AckRequested | MailAcknowledged | AckWaived) -> None:
        for name in [event.actor] if isinstance(body, MailAcknowledged) else body.to:
            if isinstance(body, AckRequested):
                self.owed[body.message, name] = Owed(body.message, event.thread or "", event.actor, name, body.due)
            else:
                self.owed.pop((body.message, name), None)


def request_acknowledgement(lab: Lab, message: Message, seconds: float) -> None:
    due = timestamp(datetime.now(UTC) + timedelta(seconds=seconds))
    asked = AckRequested(
        message=message.id, to=[name for name in message.sent.recipients if name != message.sender], due=due
    )
    lab.ledger.append(asked, actor=message.sender, thread=message.thread)


def record_read(lab: Lab, reader: str, entries: Iterable[Entry]) -> None:
    by_thread: dict[str, list[int]] = {}
    for entry in entries:
        if reader not in entry.read:
            by_thread.setdefault(entry.thread, []).append(entry.id)
    for thread, numbers in by_thread.items():
        lab.ledger.append(MailRead(messages=numbers), actor=reader, thread=thread)


def record_acknowledged(lab: Lab, reader: str, thread: str, message: int) -> None:
    """The first acknowledgement stands."""
    lab.ledger.append(MailAcknowledged(message=message), actor=reader, thread=thread, once=f"ack:{message}:{reader}")


def waive_all(lab: Lab, name: str, thread: str | None, actor: str) -> None:
    """For an agent that has left this thread, or the lab, and so will never acknowledge anything there."""
    for owed in list(lab.ledger.fold(Acknowledgements).owed.values()):
        if owed.by == name and thread in (None, owed.thread):
            lab.ledger.append(AckWaived(message=owed.message, to=[name]), actor=actor, thread=owed.thread)
