"""Hears of other hosts' commits, by LISTEN on a connection and a thread of its own."""

import asyncio
import select
import socket
import threading
from collections.abc import Callable
from contextlib import closing, suppress

from cockpit.errors import CockpitError
from cockpit.ledger.postgres.address import Address
from cockpit.ledger.postgres.link import Link
from cockpit.ledger.postgres.schema import CHANNEL

# A silent connection is asked this often whether it is still there.
_PING_SECONDS = 10
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 0.05, 2.0
# Under a flood, one call stands for all the notifications of this long.
_GAP_SECONDS = 0.005


class Listener:
    """A notification carries nothing: the subscriber reads on from the last event that it saw.

    So it is also called when the connection is lost, and again once it is back, and misses nothing in between.
    """

    def __init__(self, address: Address, changed: Callable[[], None]) -> None:
        self._address, self._changed, self._loop = address, changed, asyncio.get_running_loop()
        self._stopper, self._stopping = socket.socketpair()
        self._stopped = self._due = False
        threading.Thread(target=self._run, name="ledger-listener", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._stopper.close()

    def _run(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        with self._stopping:
            while not self._stopped:
                with suppress(CockpitError), closing(Link(self._address)) as link:
                    link.run((f"LISTEN {CHANNEL}",))
                    pause = _FIRST_RETRY_SECONDS
                    try:
                        self._follow(link)
                    finally:
                        self._tell()
                self._wait(pause)
                pause = min(2 * pause, _LAST_RETRY_SECONDS)

    def _follow(self, link: Link) -> None:
        self._tell()
        while not self._stopped:
            if link.notified():
                self._tell()
                self._wait(_GAP_SECONDS)
            elif not self._wait(_PING_SECONDS, link.socket):
                link.run(("SELECT",))

    def _wait(self, seconds: float, *sockets: int) -> bool:
        poll = select.poll()
        for one in (self._stopping.fileno(), *sockets):
            poll.register(one, select.POLLIN)
        return bool(poll.poll(seconds * 1000))

    def _tell(self) -> None:
        if not self._due:
            self._due = True
            try:
                self._loop.call_soon_threadsafe(self._call)
            except RuntimeError:
                self.stop()

    def _call(self) -> None:
        self._due = False
        if not self._stopped:
            self._changed()
