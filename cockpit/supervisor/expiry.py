"""Applies the retention rules in a lab that is never taken down."""

import asyncio
import logging
from contextlib import closing
from pathlib import Path

from cockpit.lab.lab import Lab

# Not at once, when agents are being started; and not often, since each expiry has the index rebuilt.
FIRST_SECONDS, AGAIN_SECONDS = 3600, 86_400


async def expire(root: Path) -> None:
    """On a thread of its own, since it waits for locks and rewrites the database."""
    try:
        await asyncio.to_thread(_expire, root)
    except Exception as error:
        logging.exception("%s", error)


def _expire(root: Path) -> None:
    from cockpit.threads.redaction import retention

    with closing(Lab(root)) as lab:
        retention.expire_if_writable(lab, "Retention was not applied.")
