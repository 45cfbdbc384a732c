"""Hands over keys one at a time, each after the last has had its effect.

Textual sends a key to whatever has the focus when it arrives. Over SSH, or from a quick typist, the words
meant for a box that `c` is about to open would arrive first, and run as commands.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable

from textual import events
from textual.app import App
from textual.dom import DOMNode

from panes.watch import wait_for

_PATIENCE_SECONDS = 0.5


class TypeAhead:
    def __init__(
        self,
        app: App[None],
        deliver: Callable[[events.Event], Awaitable[None]],
        started: Callable[[], Awaitable[None]],
        is_ready: Callable[[], bool],
    ) -> None:
        self._app, self._deliver, self._started, self._is_ready = app, deliver, started, is_ready
        self.waiting: asyncio.Queue[events.Event] = asyncio.Queue()

    async def run(self) -> None:
        while True:
            event = await self.waiting.get()
            await self._started()
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not self._is_ready() and time.monotonic() < deadline:
                await asyncio.sleep(0.002)
            path = (self._app.focused or self._app.screen).ancestors_with_self[:-1]
            await self._deliver(event)
            for node in path:
                await _drained(node)
            self.waiting.task_done()


async def _drained(node: DOMNode) -> None:
    """Wait until the node has handled what it was sent, and what that made it send itself."""
    for _ in range(2):
        done = asyncio.Event()
        if node.post_message(events.Callback(done.set)):
            await wait_for(done, 0.1)
