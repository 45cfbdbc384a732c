"""Which mail each agent has yet to hear of."""

from typing import ClassVar, NamedTuple

from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import Body, Event, epoch_seconds
from cockpit.ledger.folds import Fold
from cockpit.mail.mailboxes import MailAcknowledged, MailRead
from cockpit.mail.messages import MessageSent


class MailAnnounced(Body):
    """A prompt has been queued that tells the agent of these messages."""

    KIND = "mail.announced"
    agent: str
    messages: list[int]
    prompt: str
    # The operator wrote one of them, or asked for this prompt.
    for_operator: bool = False


class News(NamedTuple):
    id: int
    sender: str
    thread: str
    at: float
    withheld: bool
    importance: str
    ack_required: bool


class Unheard(Fold):
    """Keeps only what is pending, since a supervisor holds it for the whole lab."""

    READS: ClassVar[tuple[type[Body], ...]] = (MessageSent, MailRead, MailAcknowledged, MailAnnounced)

    def __init__(self) -> None:
        super().__init__()
        self.pending: dict[str, dict[int, News]] = {}

    def apply(self, event: Event, body: Body) -> None:
        if isinstance(body, MessageSent):
            self._note(event, body)
        elif isinstance(body, MailAnnounced):
            self._drop(body.agent, body.messages)
        elif isinstance(body, MailRead):
            self._drop(event.actor, body.messages)
        elif isinstance(body, MailAcknowledged):
            self._drop(event.actor, [body.message])

    def _note(self, event: Event, sent: MessageSent) -> None:
        # What the cockpit writes comes with a prompt of its own if it needs one.
        if sent.source in ("cockpit", "import") or sent.importance == "low":
            return
        for name in sent.recipients:
            if name not in (OPERATOR, event.actor):
                where = event.seq, event.actor, event.thread or "", epoch_seconds(event.time)
                news = News(*where, sent.withheld, sent.importance, sent.ack_required)
                self.pending.setdefault(name, {})[event.seq] = news

    def _drop(self, name: str, numbers: list[int]) -> None:
        for number in numbers:
            self.pending.get(name, {}).pop(number, None)
