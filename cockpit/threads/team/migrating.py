"""A migration, with what makes this folder's agents and inboxes carry on after it."""

from cockpit.agents.remote import placement
from cockpit.lab.lab import Lab
from cockpit.lab.record import moving
from cockpit.ledger.postgres.address import Address
from cockpit.threads.team import forwarding


def migrate(lab: Lab, target: Address | None, actor: str) -> moving.Moved:
    return moving.migrate(lab, target, actor, _before_leaving)


def _before_leaving(lab: Lab) -> None:
    """It writes no event, so the ledger arrives just as it was."""
    placement.keep_through_migration(lab)
    if not lab.ledger.store.shared:
        forwarding.start(lab, lab.ledger.head())
