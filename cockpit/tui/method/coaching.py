"""Keeps the coach's hint current, on a thread of its own: a scale check may have to load pint."""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING

from cockpit.lab.lab import Lab
from cockpit.tui.model import Model, explained

if TYPE_CHECKING:
    from cockpit.instruments.coach import Hint

# Under a flood of events, the hint is worked out no more often than this.
_PAUSE_SECONDS = 0.5


class Coach:
    def __init__(self, model: Model, thread: str, changed: Callable[[], None]) -> None:
        self.hint: Hint | None = None
        self._model, self._thread, self._changed = model, thread, changed
        self._stale = asyncio.Event()
        self._head: int | None = None

    def settings_changed(self) -> None:
        self._head = None
        self._stale.set()

    async def run(self) -> None:
        unsubscribe = self._model.lab.ledger.store.subscribe(self._stale.set)
        try:
            while True:
                self._stale.clear()
                await self._model.caught_up()
                if (hint := await self._model.read(self._look)) != self.hint:
                    self.hint = hint
                    self._changed()
                await asyncio.sleep(_PAUSE_SECONDS)
                await self._stale.wait()
        finally:
            unsubscribe()

    def _look(self, lab: Lab) -> "Hint | None":
        try:
            if self._head == (head := lab.ledger.head()):
                return self.hint
            self._head = head
            from cockpit.threads.method import coaching

            return coaching.hint(lab, self._thread)
        except Exception as error:
            # What is wrong with the lab is the reader's to report, and a hint is not worth a notice of its own.
            explained(error)
            return None
