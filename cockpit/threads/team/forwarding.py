"""Brings mail that entered the ledger on other hosts to the inboxes of this one."""

import shutil

from cockpit.agents import queue
from cockpit.agents.prompts import Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Roster
from cockpit.lab import host, hosts, provenance
from cockpit.lab.files import locked
from cockpit.lab.lab import Lab
from cockpit.lab.names import is_name
from cockpit.lab.provenance import Origin
from cockpit.ledger.events import Event
from cockpit.ledger.redactions import Redacted
from cockpit.mail import messages
from cockpit.mail.messages import Message, MessageSent
from cockpit.threads.events import RoundRevealed
from cockpit.threads.mail import filing
from cockpit.threads.state import ThreadState
from cockpit.threads.team import admission

_PLACE = "mail"
# A host that joins gets the recent mail as files. All of it can be read from the ledger.
_BACKLOG_EVENTS = 1000
_KINDS = (MessageSent.KIND, RoundRevealed.KIND, Redacted.KIND)


def fetch(lab: Lab) -> None:
    """The place is saved after each file, so that a message which its reader has deleted does not come again."""
    if (place := host.recall(lab, _PLACE)) is not None and not any(lab.ledger.read(after=place, kinds=_KINDS)):
        return
    with locked(lab.run / "forwarding.lock", seconds=30):
        place = start(lab)
        for event in list(lab.ledger.read(after=place, kinds=_KINDS)):
            place, source = event.seq, hosts.behind(lab, event.seq)
            if not (source and source.host == host.host_id(lab)) and _file(lab, event):
                host.remember(lab, _PLACE, place)
        host.remember(lab, _PLACE, place)


def start(lab: Lab, at: int | None = None) -> int:
    """The last event whose mail has been brought here."""
    if at is None and (place := host.recall(lab, _PLACE)) is not None:
        return int(place)
    host.remember(lab, _PLACE, place := max(-1, lab.ledger.head() - _BACKLOG_EVENTS) if at is None else at)
    return place


def _file(lab: Lab, event: Event) -> bool:
    thread = event.thread or ""
    if provenance.origin(lab, event.seq) is Origin.FORGED:
        return False
    if event.kind == Redacted.KIND:
        due = [found for seq in event.body(Redacted).events if (found := _take_back(lab, seq))]
    elif event.kind == MessageSent.KIND:
        due = [(message := Message.of(event), message.inboxes)]
    else:
        opened = lab.ledger.fold_until(ThreadState, thread, event.seq).round.seq
        sent = messages.in_thread(lab, thread, after=opened)
        due = [(one, one.sent.recipients) for one in sent if one.sent.withheld and one.id < event.seq]
    for message, names in due:
        # The names become paths.
        if is_name(message.sender) and provenance.origin(lab, message.id) is not Origin.FORGED:
            _deliver(lab, message, [name for name in names if is_name(name)])
    return bool(due)


def _take_back(lab: Lab, seq: int) -> tuple[Message, list[str]] | None:
    """Remove a redacted message's files. Returns what is left of it, and who had it."""
    event = lab.ledger.get(seq)
    if event is None or event.kind != MessageSent.KIND:
        return None
    copies = list(lab.mail.glob(f"*/inbox/{seq:08d}-*"))
    for path in copies:
        path.unlink(missing_ok=True)
    for folder in lab.mail.glob(f"*/attachments/{seq:08d}"):
        shutil.rmtree(folder, ignore_errors=True)
    return None if event.redacted else (Message.of(event), [path.parent.parent.name for path in copies])


def _deliver(lab: Lab, message: Message, names: list[str]) -> None:
    """For an agent with no pane the mail is the prompt, so its host admits it and gives the receipt."""
    prompt = lab.ledger.fold(Prompts, message.thread).all.get(message.sent.prompt) if message.sent.prompt else None
    agent = lab.ledger.fold(Roster).find(prompt.queued.agent) if prompt and prompt.queued.agent in names else None
    if not (prompt and agent and placement.is_local(lab, agent)) or message.sent.source != "cockpit":
        filing.deliver(lab, message, names)
    elif refusal := admission.by_origin(lab, agent, prompt):
        queue.give_receipt(lab, message.thread, prompt.id, "failed", refusal)
    elif agent.spec.pane or prompt.status != "failed":
        filing.deliver(lab, message, names)
        if not agent.spec.pane:
            queue.give_receipt(lab, message.thread, prompt.id, "delivered", "in its inbox")
