"""What the supervisor does for the record when nobody runs a command."""

import asyncio
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from cockpit.ledger.events import timestamp
from cockpit.supervisor import expiry
from cockpit.supervisor.loop import Supervisor
from tests.ledger.helping import everything_in, fill, problems


def ago(**age):
    return patch("cockpit.ledger.ledger.timestamp", lambda: timestamp(datetime.now(UTC) - timedelta(**age)))


def supervise(lab, until):
    async def run():
        running = asyncio.create_task(Supervisor(lab).run())
        async with asyncio.timeout(30):
            while not until():
                await asyncio.sleep(0.02)
        running.cancel()
        await asyncio.wait([running])

    assert not until()
    asyncio.run(run())


def test_the_last_event_is_sealed_though_no_other_follows(lab, cockpit):
    cockpit.json("seal-epoch")
    with ago(minutes=61):
        [last] = fill(lab, 1)
    supervise(lab, until=lambda: lab.ledger.head() > last)
    assert [(one["cause"], one["size"]) for one in cockpit.json("list-epochs")][1:] == [("hourly", last + 1)]


def test_retention_is_applied_in_a_lab_that_stays_up(lab, cockpit, thread, monkeypatch):
    cockpit.json("retention", "set", "mail.sent", "--older-than", "1d")
    with ago(days=2):
        cockpit.say("BlueLake", "An old aside.", "INFO: old")
    cockpit.say("BlueLake", "A new aside.", "INFO: new")
    monkeypatch.setattr(expiry, "FIRST_SECONDS", 0)
    supervise(lab, until=lambda: lab.ledger.last_redaction() > 0)
    left = b"".join(everything_in(lab.root).values())
    assert (b"An old aside." in left, b"A new aside." in left, problems(cockpit)) == (False, True, [])
