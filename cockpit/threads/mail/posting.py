"""Sending and replying, for a caller that wants to know what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail.letters import Letter
from cockpit.mail.messages import Message
from cockpit.threads import rounds
from cockpit.threads.directory import lookup, state_of
from cockpit.threads.mail.addressing import Sight, reply_subject
from cockpit.threads.receiving import Origin, receive
from cockpit.threads.state import Remark


@dataclass
class Posted:
    message: Message
    rejected: list[Remark]
    # Recipients that are not on the roster. They have an inbox all the same, but the name may be a slip.
    strangers: list[str]

    def to_json(self) -> dict[str, Any]:
        sent = self.message.sent
        return {
            "id": self.message.id,
            "thread_id": self.message.thread,
            **sent.model_dump(include={"subject", "to", "cc", "bcc", "withheld"}),
            "rejected": [remark.to_json() for remark in self.rejected],
            "unknown_recipients": self.strangers,
        }


def send(lab: Lab, sender: str, letter: Letter, *, source: str = "command") -> Posted:
    """The letter's deltas are merged like any reply's. `source` says how it came, such as `mcp`."""
    if not (letter.body.strip() or letter.subject.strip() or letter.files or letter.attachment_paths):
        raise CockpitError("USAGE", "The message has no body and no subject. Give it one.")
    thread = letter.thread and (lookup(lab, letter.thread) or letter.thread)
    letter = replace(letter, thread=thread) if thread != letter.thread else letter
    with lab.ledger.transaction():
        message = receive(lab, sender, letter, Origin(source))
        known, remarks = lab.ledger.fold(Roster).agents, state_of(lab, message.thread).rejections
        own = list(takewhile(lambda remark: remark.message == message.id, reversed(remarks)))
    rounds.move_on(lab)
    strangers = [name for name in message.sent.recipients if name != OPERATOR and name not in known]
    return Posted(message, own[::-1], strangers)


def reply(
    lab: Lab,
    sender: str,
    message_id: int,
    letter: Letter,
    *,
    everyone: bool = False,
    subject_prefix: str = "Re:",
    source: str = "command",
) -> Posted:
    """Goes to the message's sender, or its channel, unless the letter says otherwise. It also acknowledges it."""
    sight = Sight(lab, sender)
    parent = sight.message(message_id).sent
    others: Sequence[str] = [name for name in (*parent.to, *parent.cc) if name != sight.reader] if everyone else []
    subject = letter.subject or reply_subject(parent.subject, subject_prefix)
    answer = replace(letter, reply_to=message_id, subject=subject, cc=[*letter.cc, *others])
    return send(lab, sender, answer, source=source)
