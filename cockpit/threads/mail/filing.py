"""Puts a message in its readers' inboxes, by way of Sanitize. The operator's copy is always the original."""

from collections.abc import Sequence
from functools import partial

from cockpit.agents.remote import placement
from cockpit.agents.roster import Roster
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail import messages
from cockpit.mail.messages import Message


def deliver(lab: Lab, message: Message, recipients: Sequence[str]) -> None:
    """Another host's agent gets its copy from that host."""
    if lab.ledger.store.shared:
        known = lab.ledger.fold(Roster).agents
        recipients = [name for name in recipients if name not in known or placement.is_local(lab, known[name])]
    reflexes = lab.usable_settings.reflexes
    if reflexes.sanitize != "off" and reflexes.judge.strip():
        from cockpit.threads.reflexes import sanitizing

        sanitizing.deliver(lab, message, recipients)
        return
    agents, shown = [name for name in recipients if name != OPERATOR], None
    if agents and reflexes.sanitize != "off":
        from cockpit.threads.reflexes.sanitizing import for_inbox

        shown = partial(for_inbox, lab, message, agents)
    messages.put_in_inboxes(lab, message, recipients, shown)
