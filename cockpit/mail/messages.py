"""A message as an event, and as a file in an inbox."""

import errno
import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field

from cockpit.errors import CockpitError
from cockpit.lab import hosts
from cockpit.lab.files import MIB, is_real_folder, make_tree, write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import Body, BodyRedacted, Event, timestamp
from cockpit.mail import attachments
from cockpit.mail.attachments import Attachment
from corpus.decoding import decode
from corpus.errors import Unreadable

MAX_MESSAGE_BYTES = 4 * MIB
IMPORTANCES = ("low", "normal", "high", "urgent")
URGENT = ("high", "urgent")
# Given the name of a part of a message and its text, what an agent is to see of it.
Shown = Callable[[str, str], str]
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class Addressed:
    """Who a message is for."""

    __slots__ = ()
    if TYPE_CHECKING:
        to: Sequence[str]
        cc: Sequence[str]
        bcc: Sequence[str]

    @property
    def recipients(self) -> list[str]:
        return [*self.to, *self.cc, *self.bcc]

    def kind_for(self, name: str) -> str | None:
        return "to" if name in self.to else "cc" if name in self.cc else "bcc" if name in self.bcc else None

    def bcc_seen_by(self, reader: str, sender: str) -> list[str]:
        return [name for name in self.bcc if reader in (name, sender, OPERATOR)]


class MessageSent(Body, Addressed):
    """The event's actor is the sender, and its `seq` is the message's id. `body` is verbatim."""

    KIND = "mail.sent"
    to: list[str]
    subject: str
    body: str
    # file, hook, transcript, command, mcp, import, or cockpit for what the cockpit wrote itself
    source: str
    ack_required: bool = False
    headers: dict[str, Any] = {}
    turn: str = ""
    prompt: str = ""
    off_roster: bool = False
    # Kept from the agents' inboxes until the blind round that it was sent in is revealed.
    withheld: bool = False
    cc: list[str] = Field(default_factory=list)
    bcc: list[str] = Field(default_factory=list)
    importance: str = "normal"
    reply_to: int | None = None
    topic: str = ""
    channel: str = ""
    attachments: list[Attachment] = Field(default_factory=list)
    # For imported mail, when it was first sent.
    written: str = ""
    # Which operator sent it, if they have a name.
    operator: str = ""


@dataclass(frozen=True)
class Message:
    id: int
    time: str
    sender: str
    thread: str
    sent: MessageSent

    @classmethod
    def of(cls, event: Event) -> Self:
        sent = event.body(MessageSent)
        return cls(event.seq, sent.written or event.time, event.actor, event.thread or "", sent)

    @property
    def inboxes(self) -> list[str]:
        """Who gets it when it is sent."""
        return [name for name in self.sent.recipients if name == OPERATOR or not self.sent.withheld]

    def to_json(self, reader: str = OPERATOR) -> dict[str, Any]:
        own = {"id": self.id, "time": self.time, "sender": self.sender, "thread_id": self.thread}
        return (
            own | self.sent.model_dump(exclude={"v", "written"}) | {"bcc": self.sent.bcc_seen_by(reader, self.sender)}
        )


def check_importance(written: str) -> str:
    if (importance := written.strip().lower() or "normal") not in IMPORTANCES:
        raise CockpitError("BAD_MAIL", f"{written[:40]!r} is not an importance. Use one of: {', '.join(IMPORTANCES)}.")
    return importance


def utc(written: str) -> str:
    """An ISO 8601 time in the ledger's form. One with no zone is taken as UTC. Raises ValueError."""
    moment = datetime.fromisoformat(written.strip())
    try:
        return timestamp(moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC))
    except OverflowError as error:
        raise ValueError(error) from error


def record(lab: Lab, thread: str, sender: str, sent: MessageSent, *, once: str | None = None) -> Message:
    if len(sent.body) > MAX_MESSAGE_BYTES // 4 and len(sent.body.encode(errors="replace")) > MAX_MESSAGE_BYTES:
        raise CockpitError("TOO_LARGE", "The message is over the limit of 4 MiB. Split it.")
    with lab.ledger.transaction():
        if sent.source != "import" and (name := hosts.operator_now(lab, sender)):
            sent.operator = name
        event = lab.ledger.append(sent, actor=sender, thread=thread, once=once)
        # Before the commit, so that a kill between the commit and the inboxes leaves a trace.
        _mark_unfiled(lab, event.seq)
    return Message(event.seq, sent.written or event.time, sender, thread, sent)


def in_thread(lab: Lab, thread: str, *, after: int = -1) -> list[Message]:
    return [Message.of(event) for event in lab.ledger.read(after=after, thread=thread, kinds=[MessageSent.KIND])]


def by_id(lab: Lab, message_id: int) -> Message:
    event = lab.ledger.get(message_id)
    if event is None or event.kind != MessageSent.KIND:
        raise CockpitError("UNKNOWN_MESSAGE", f"There is no message {message_id}. `cockpit mail thread` lists them.")
    return Message.of(event)


def make_folders(lab: Lab, name: str) -> None:
    for box in ("inbox", "outbox"):
        make_tree(lab.mail / name / box)


def own_folder(mail: Path, relative: str) -> str:
    """Made if it is missing. A link on the way to it is not followed, since it could lead out of the lab."""
    folder = str(mail)
    for part in relative.split("/"):
        if not is_real_folder(folder := f"{folder}/{part}"):
            with suppress(FileExistsError):
                make_tree(folder)
            if not is_real_folder(folder):
                raise NotADirectoryError(errno.ENOTDIR, f"{folder} is a link or a file, where a folder should be")
    return folder


def put_in_inboxes(lab: Lab, message: Message, recipients: Iterable[str], shown: Shown | None = None) -> None:
    """Safe to repeat: the file is named by the message's id. An inbox that can't be written is tried again later."""
    folder = f"attachments/{message.id:08d}"
    files = [attachments.safe_name(file.name) for file in message.sent.attachments]
    attached, failed = [f"../{folder}/{file}" for file in files], False
    original = _as_file(message, attached)
    for_agents = (
        original if shown is None or (seen := _as_shown(message, shown)) is message else _as_file(seen, attached)
    )
    for name in recipients:
        text = original if name == OPERATOR else for_agents
        try:
            for place, file in enumerate(files):
                with suppress(BodyRedacted):
                    data = attachments.content(lab, message.id, place)
                    if shown and name != OPERATOR:
                        data = _file_as_shown(file, data, shown)
                    write_whole(f"{own_folder(lab.mail, f'{name}/{folder}')}/{file}", data)
            write_whole(f"{own_folder(lab.mail, f'{name}/inbox')}/{message.id:08d}-{message.sender}.md", text)
        except OSError:
            failed = True
    if failed:
        _mark_unfiled(lab, message.id)
    else:
        with suppress(FileNotFoundError):
            os.unlink(f"{_unfiled(lab)}/{message.id}")


def _as_shown(message: Message, shown: Shown) -> Message:
    parts = {name: getattr(message.sent, name) for name in ("subject", "topic", "body")}
    changed = {name: seen for name, text in parts.items() if text and (seen := shown(name, text)) != text}
    return replace(message, sent=message.sent.model_copy(update=changed)) if changed else message


def _file_as_shown(name: str, data: bytes, shown: Shown) -> bytes:
    try:
        text = decode(data)
    except Unreadable:
        return data
    return data if (seen := shown(f"attachment {name}", text)) == text else seen.encode(errors="replace")


def _as_file(message: Message, attached: list[str]) -> bytes:
    sent = message.sent
    front = {
        "id": message.id,
        "thread_id": message.thread,
        "from": message.sender,
        "to": sent.to,
        "subject": sent.subject,
        "created": message.time,
        "ack_required": sent.ack_required,
    }
    extras = {name: getattr(sent, name) for name in ("operator", "cc", "reply_to", "topic", "channel", "off_roster")}
    extras |= {"importance": sent.importance != "normal" and sent.importance, "attached": attached}
    front |= {key: value for key, value in extras.items() if value}
    lines = "".join([f"{key}: {_as_json(value)}\n" for key, value in front.items()])
    return f"---\n{lines}---\n{sent.body}".encode(errors="replace")


def file_stragglers(lab: Lab, put: Callable[[Lab, Message, Sequence[str]], None]) -> None:
    """Put in the inboxes what a killed process recorded and did not put there."""
    if not (numbers := unfiled(lab)):
        return
    # Whoever made a mark has committed or failed by the time that this transaction begins.
    with lab.ledger.transaction():
        for number in numbers:
            event, mark = lab.ledger.get(number), Path(_unfiled(lab), str(number))
            if event is None or event.kind != MessageSent.KIND or event.redacted:
                mark.unlink(missing_ok=True)
            elif mark.exists():
                message = Message.of(event)
                put(lab, message, message.inboxes)


def unfiled(lab: Lab) -> list[int]:
    """The messages that are not yet in every inbox."""
    try:
        return sorted(int(name) for name in os.listdir(_unfiled(lab)) if name.isdecimal())
    except OSError:
        return []


def _mark_unfiled(lab: Lab, number: int) -> None:
    """A second name for one empty file costs a fraction of a new file, and this is done with the ledger locked."""
    folder = _unfiled(lab)
    try:
        os.link(f"{folder}/mark", f"{folder}/{number}")
    except OSError:
        make_tree(folder)
        for name in ("mark", str(number)):
            Path(folder, name).touch()


def _unfiled(lab: Lab) -> str:
    return f"{lab.run}/unfiled"
