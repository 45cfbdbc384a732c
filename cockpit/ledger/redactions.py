"""The events that account for a missing body."""

from typing import Any

from cockpit.ledger.epochs import Sealed
from cockpit.ledger.events import Body
from cockpit.ledger.keys import KEY_KINDS

MARK = "[redacted]"
# They hold no free text, and `verify` needs them.
NEVER_REDACTED = (*KEY_KINDS, Sealed.KIND)


class Redacted(Body):
    """These events' bodies were removed, by this event's actor."""

    KIND = "ledger.redacted"
    events: list[int]
    reason: str
    # By the `seq` of a redacted event, that of the stand-in which is read in its place.
    stand_ins: dict[str, int] = {}
    # The retention rule that asked for it.
    rule: str = ""


class StandIn(Body):
    """What is left of a redacted body. An event of its own, so that it can be redacted in its turn."""

    KIND = "ledger.stand_in"
    event: int
    body: dict[str, Any]
