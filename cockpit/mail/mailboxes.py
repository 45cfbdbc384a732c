"""Who was sent what, and what they have read and acknowledged."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from cockpit.lab.lab import Lab
from cockpit.ledger.events import Body, Event, timestamp
from cockpit.ledger.folds import Fold
from cockpit.mail.messages import Message, MessageSent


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


@dataclass(slots=True, eq=False)
class Entry:
    """A message without its body, and its recipients' marks: by name, the time."""

    id: int
    time: str
    sender: str
    thread: str
    sent: MessageSent
    read: dict[str, str] = field(default_factory=dict)
    acknowledged: dict[str, str] = field(default_factory=dict)
    replies: list[int] = field(default_factory=list)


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
            body.body = ""
            entry = Entry(event.seq, body.written or event.time, event.actor, event.thread or "", body)
            self.entries[entry.id] = entry
            for name in body.recipients:
                self.inboxes.setdefault(name, []).append(entry)
            if body.reply_to in self.entries:
                self.entries[body.reply_to].replies.append(entry.id)
            return
        for number in body.messages if isinstance(body, MailRead) else [body.message]:
            if marked := self.entries.get(number):
                marked.read.setdefault(event.actor, event.time)
                if isinstance(body, MailAcknowledged):
                    marked.acknowledged.setdefault(event.actor, event.time)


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
