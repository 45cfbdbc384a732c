"""The events that seal an epoch, and that start a new log."""

from cockpit.ledger.events import Body, sha256_hex

EPOCH_SECONDS = 3600


class Sealed(Body):
    """`checkpoint` is a signed note over every event before this one."""

    KIND = "ledger.sealed"
    checkpoint: str
    # publish, stop, request, hourly, proof, export, key, redaction or continue
    cause: str


class Continued(Body):
    """This copy of the ledger goes on as a log of its own, since another copy has signed a different future."""

    KIND = "ledger.continued"
    reason: str
    # The latest checkpoint of the log that is left behind.
    abandoned: str = ""


def origin_of(lab_id: str, continued: bytes | None = None) -> str:
    """A log's name. `continued` is the envelope of the latest `Continued` event."""
    return f"brenner-cockpit/{lab_id}" + (f"/{sha256_hex(continued)[:16]}" if continued else "")
