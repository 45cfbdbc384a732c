"""A thread's mail in brief. It is picked out by rule: every line is quoted from a message, and names it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from cockpit.lab.lab import Lab
from cockpit.mail import messages
from cockpit.mail.messages import Message
from cockpit.protocol.phrases import clip
from cockpit.threads.directory import state_of
from cockpit.threads.mail import inbox
from cockpit.threads.mail.addressing import Sight

_MOST = 10
_CHARACTERS = 200
_SCANNED = 20_000
_FENCE = re.compile(r"`{3,}|~{3,}")
_BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)])\s+")
_ACTION = re.compile(r"\[( |x)\]\s*|\**(?=(?:TODO|ACTION|NEXT|FIXME)\**:)", re.IGNORECASE)
_WAITS = re.compile(r"(?:QUESTION|BLOCKED):|.*\?$", re.IGNORECASE)


@dataclass
class Point:
    message_id: int
    sender: str
    text: str


@dataclass
class Summary:
    thread_id: str
    question: str
    total_messages: int
    first_at: str | None
    last_at: str | None
    # By name, how many messages each has written.
    participants: dict[str, int]
    unread: int
    key_points: list[Point] = field(default_factory=list)
    action_items: list[Point] = field(default_factory=list)
    open_questions: list[Point] = field(default_factory=list)
    awaiting_ack: list[dict[str, Any]] = field(default_factory=list)
    # By list, how many earlier lines were left out.
    left_out: dict[str, int] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def headline(self) -> str:
        if not self.first_at or not self.last_at:
            return "No messages."
        span = f"{self.first_at[:16]} to {self.last_at[:16]}".replace("T", " ")
        who = ", ".join(f"{name} {count}" for name, count in self.participants.items())
        return f"Messages: {self.total_messages}, unread: {self.unread}, from {span} UTC. By {who}."

    def sections(self) -> Iterator[tuple[str, list[Point]]]:
        """The lists that are not empty, under their titles."""
        owed = [
            Point(one["message_id"], one["sender"], f"waits for {one['recipient']}{', overdue' * one['overdue']}")
            for one in self.awaiting_ack
        ]
        for name, title, points in (
            ("open_questions", "Open questions", self.open_questions),
            ("action_items", "Actions", self.action_items),
            ("awaiting_ack", "Not yet acknowledged", owed),
            ("key_points", "What was said", self.key_points),
        ):
            if points:
                yield title + (f" ({self.left_out[name]} more left out)" if name in self.left_out else ""), points


def summarize(lab: Lab, reader: str, thread: str) -> Summary:
    """Of the messages that the reader may see. Each list holds its latest ten."""
    sight = Sight(lab, reader)
    found = [message for message in messages.in_thread(lab, thread) if sight.allows(message)]
    written = [message for message in found if message.sent.source != "cockpit"]
    answerers: dict[int | None, set[str]] = {}
    points, actions = [], dict[str, Point]()
    for message in written:
        answerers.setdefault(message.sent.reply_to, set()).add(message.sender)
        if gist := _read_lines(message, actions):
            points.append(_point(message, gist))
    lists: dict[str, list[Any]] = {
        "key_points": points,
        "action_items": list(actions.values()),
        "open_questions": [
            _point(one, one.sent.subject)
            for one in written
            if _WAITS.match(one.sent.subject)
            and not one.sent.subject.lower().startswith(("re:", "kickoff:"))
            and not answerers.get(one.id, set()) - {one.sender}
        ],
        "awaiting_ack": [one.to_json() for one in inbox.owed(lab, reader, thread)],
    }
    summary = Summary(
        thread,
        state_of(lab, thread).opened.question,
        len(found),
        min((message.time for message in found), default=None),
        max((message.time for message in found), default=None),
        dict(Counter(message.sender for message in found).most_common(200)),
        inbox.counts(lab, reader, thread)["unread"],
    )
    for name, lines in lists.items():
        setattr(summary, name, lines[-_MOST:])
        if len(lines) > _MOST:
            summary.left_out[name] = len(lines) - _MOST
    return summary


def _read_lines(message: Message, actions: dict[str, Point]) -> str:
    """Notes the message's action items, of which a ticked one ends an earlier one. Returns its first line of prose."""
    gist, fence = "", ""
    for line in map(str.strip, message.sent.body[:_SCANNED].splitlines()):
        if (marker := _FENCE.match(line)) and (not fence or line.startswith(fence)):
            fence = "" if fence else marker[0]
        elif not fence and not line.startswith(("#", ">", "|", "---")):
            text = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
            if not (action := _ACTION.match(text)):
                gist = gist or text
            elif (action[1] or " ") == " ":
                actions[text[action.end() :].casefold()] = _point(message, text[action.end() :])
            else:
                actions.pop(text[action.end() :].casefold(), None)
    return gist or message.sent.subject


def _point(message: Message, text: str) -> Point:
    return Point(message.id, message.sender, clip(text, _CHARACTERS))
