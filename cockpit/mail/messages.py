"""A message as an event, and as a file in an inbox."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from cockpit.errors import CockpitError
from cockpit.lab.files import MIB, write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import Body, Event

MAX_MESSAGE_BYTES = 4 * MIB


class MessageSent(Body):
    """The event's actor is the sender, and its `seq` is the message's id. `body` is verbatim."""

    KIND = "mail.sent"
    to: list[str]
    subject: str
    body: str
    # file, hook, transcript, command, or cockpit for what the cockpit wrote itself
    source: str
    ack_required: bool = False
    headers: dict[str, Any] = {}
    turn: str = ""
    prompt: str = ""
    off_roster: bool = False
    # Kept from the agents' inboxes until the blind round that it was sent in is revealed.
    withheld: bool = False


@dataclass(frozen=True)
class Message:
    id: int
    time: str
    sender: str
    thread: str
    sent: MessageSent

    @classmethod
    def of(cls, event: Event) -> Self:
        return cls(event.seq, event.time, event.actor, event.thread or "", event.body(MessageSent))

    @property
    def inboxes(self) -> list[str]:
        """Who gets it when it is sent."""
        return [name for name in self.sent.to if name == OPERATOR or not self.sent.withheld]

    def to_json(self) -> dict[str, Any]:
        own = {"id": self.id, "time": self.time, "sender": self.sender, "thread_id": self.thread}
        return own | self.sent.model_dump(exclude={"v"})


def record(lab: Lab, thread: str, sender: str, sent: MessageSent, *, once: str | None = None) -> Message:
    if len(sent.body) > MAX_MESSAGE_BYTES // 4 and len(sent.body.encode(errors="replace")) > MAX_MESSAGE_BYTES:
        raise CockpitError("TOO_LARGE", "The message is over the limit of 4 MiB. Split it.")
    with lab.ledger.transaction():
        event = lab.ledger.append(sent, actor=sender, thread=thread, once=once)
        # Before the commit, so that a kill between the commit and the inboxes leaves a trace.
        _unfiled(lab).mkdir(parents=True, exist_ok=True)
        (_unfiled(lab) / str(event.seq)).touch()
    return Message(event.seq, event.time, sender, thread, sent)


def in_thread(lab: Lab, thread: str, *, after: int = -1) -> list[Message]:
    return [Message.of(event) for event in lab.ledger.read(after=after, thread=thread, kinds=[MessageSent.KIND])]


def by_id(lab: Lab, message_id: int) -> Message:
    event = lab.ledger.get(message_id)
    if event is None or event.kind != MessageSent.KIND:
        raise CockpitError("UNKNOWN_MESSAGE", f"There is no message {message_id}. `cockpit mail thread` lists them.")
    return Message.of(event)


def make_folders(lab: Lab, name: str) -> None:
    for box in ("inbox", "outbox"):
        (lab.mail / name / box).mkdir(parents=True, exist_ok=True)


def put_in_inboxes(lab: Lab, message: Message, recipients: Iterable[str]) -> None:
    """Safe to repeat: the file is named by the message's id. An inbox that can't be written is tried again later."""
    front = {
        "id": message.id,
        "thread_id": message.thread,
        "from": message.sender,
        "to": message.sent.to,
        "subject": message.sent.subject,
        "created": message.time,
        "ack_required": message.sent.ack_required,
    }
    lines = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in front.items())
    file_name, failed = f"{message.id:08d}-{message.sender}.md", False
    for name in recipients:
        try:
            write_whole(lab.mail / name / "inbox" / file_name, f"---\n{lines}---\n{message.sent.body}")
        except OSError:
            failed = True
    if not failed:
        (_unfiled(lab) / str(message.id)).unlink(missing_ok=True)
    elif not (mark := _unfiled(lab) / str(message.id)).exists():
        write_whole(mark, "")


def file_stragglers(lab: Lab) -> None:
    """Put in the inboxes what a killed process recorded and did not put there."""
    if not (marks := list(_unfiled(lab).glob("[0-9]*"))):
        return
    # Whoever made a mark has committed or failed by the time that this transaction begins.
    with lab.ledger.transaction():
        for mark in marks:
            event = lab.ledger.get(int(mark.name))
            if event is None or event.kind != MessageSent.KIND:
                mark.unlink(missing_ok=True)
            elif mark.exists():
                message = Message.of(event)
                put_in_inboxes(lab, message, message.inboxes)


def _unfiled(lab: Lab) -> Path:
    return lab.run / "unfiled"
