"""The ledger's state in the header, from a check that runs behind the screen."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cockpit.tui.text import Spans, spans

if TYPE_CHECKING:
    from cockpit.lab.record.report import Report
    from cockpit.lab.record.watching import Watch


class Outage(NamedTuple):
    why: str
    # How many letters are in the outboxes.
    waiting: int


class LedgerState:
    def __init__(self, root: Path, changed: Callable[[], None], calm: threading.Event) -> None:
        self._root, self._changed, self._calm = root, changed, calm
        self._watch: Watch | None = None
        # None while the first check runs. A string says why there could be no check.
        self.found: Report | str | None = None
        self._arrived = asyncio.Event()
        self.outage: Outage | None = None

    @property
    def fault(self) -> str:
        if self.found is None or isinstance(self.found, str):
            return f"The ledger can't be checked. {self.found}" if self.found else ""
        return next((f"The ledger does not verify at event {one.seq}" for one in self.found.problems), "")

    @property
    def label(self) -> Spans:
        if self.fault:
            return spans((" ledger ✗ ", "bold reverse bad"))
        if self.outage:
            return spans((" database away ", "bold reverse warn"))
        return spans((" ledger ", "muted"), ("… ", "muted") if self.found is None else ("✓ ", "good"))

    def start(self) -> None:
        """Not before the first frame."""
        from cockpit.lab.record.watching import Watch

        loop = asyncio.get_running_loop()

        def found(report: Report | str) -> None:
            with suppress(RuntimeError):
                loop.call_soon_threadsafe(self._adopt, report)

        self._watch = self._watch or Watch(self._root, found, self._calm)

    def note_outage(self, outage: Outage | None) -> None:
        if outage != self.outage:
            self.outage = outage
            self.ledger_changed()
            self._changed()

    def ledger_changed(self) -> None:
        if self._watch:
            self._watch.changed()

    async def check_everything(self) -> None:
        if self.outage:
            return
        self.found = None
        self._arrived.clear()
        self._changed()
        self.start()
        assert self._watch
        self._watch.check_everything()
        await self._arrived.wait()

    def stop(self) -> None:
        if self._watch:
            self._watch.stop()
        self._changed = lambda: None

    def _adopt(self, report: Report | str) -> None:
        before, self.found = (self.found is None, self.fault), report
        self._arrived.set()
        if before != (False, self.fault):
            self._changed()
