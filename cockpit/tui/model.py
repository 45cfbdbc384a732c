"""Keeps the UI in step with a lab. Everything that can be slow runs on other threads, so no key waits for it."""

from __future__ import annotations

import asyncio
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from cockpit.errors import CockpitError, StoreAway
from cockpit.lab.files import LockBusy
from cockpit.lab.lab import Lab
from cockpit.lab.moves import OpenFolder
from cockpit.lab.pool import LabPool
from cockpit.tui.ledger_state import LedgerState, Outage
from cockpit.tui.page import Ref
from cockpit.tui.snapshot import Snapshot, outline
from panes.errors import PaneError
from panes.screen import Frame
from panes.watch import Watcher, wait_for, watch

if TYPE_CHECKING:
    from cockpit.mail.watch import MailWatch
    from cockpit.tui.remote_panes import RemotePanes

R = TypeVar("R")
FAULTS = (CockpitError, PaneError, OSError)
_FILES_A_PASS = 100
_FRAME_SECONDS = 1 / 30
_CHECK_AFTER_SECONDS = 0.5


def explained(error: Exception) -> str:
    """A fault of our own must not take the operator's screen away, unless they are debugging."""
    if isinstance(error, FAULTS):
        return str(error)
    if os.environ.get("COCKPIT_DEBUG"):
        raise error
    return f"This is a fault in the cockpit: {error!r}. COCKPIT_DEBUG=1 shows where."


def _outage(lab: Lab, error: StoreAway) -> Outage:
    from cockpit.mail import outbox

    return Outage(str(error), len(outbox.waiting(lab.mail, outbox.OUTBOX)))


class Model:
    """`changed` is called when there is a new snapshot, and `drew` when a pane has a new frame."""

    def __init__(
        self, root: Path, thread: str, changed: Callable[[], None], drew: Callable[[], None], frames: dict[str, Frame]
    ) -> None:
        self.lab = Lab(root)
        self.folder = OpenFolder(self.lab.folder)
        self.snapshot: Snapshot = outline(thread, frames)
        self.problems: dict[str, str] = {}
        self._watch = partial(watch, self.lab.tmux, changed=drew, thread=thread, gap=_FRAME_SECONDS)
        # This one only holds the first frames. Which kind may run is for the settings to say.
        self.watcher: Watcher = self._watch("poll")
        self.watcher.frames = frames
        self._thread, self._changed = thread, changed
        self._wanted: frozenset[Ref] = frozenset()
        self._drew, self._has_remote = drew, asyncio.Event()
        self.remote: RemotePanes | None = None
        self._reading_lab, self._intake_lab = Lab(root), Lab(root)
        self._reading, self._taking, self._working = ThreadPoolExecutor(1), ThreadPoolExecutor(1), ThreadPoolExecutor(4)
        self._stale, self._mail, self._caught_up = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self.has_read = asyncio.Event()
        self._labs = LabPool(root, spare=1)
        # Clear while a reading is due. Work that nobody waits for gives way to it.
        self._calm = threading.Event()
        self.ledger = LedgerState(self.lab.root, changed, self._calm)

    def want(self, refs: frozenset[Ref]) -> None:
        if refs != self._wanted:
            self._wanted = refs
            self.refresh()

    def refresh(self) -> None:
        self._caught_up.clear()
        self._calm.clear()
        self._stale.set()

    def settings_changed(self) -> None:
        self._reading.submit(self._reading_lab.reload_settings)
        self._taking.submit(self._intake_lab.reload_settings)
        self.refresh()

    async def caught_up(self) -> None:
        await self._caught_up.wait()

    async def read(self, look: Callable[[Lab], R]) -> R:
        """Run it between two readings, on the lab whose folds they keep up to date."""
        return await asyncio.get_running_loop().run_in_executor(self._reading, look, self._reading_lab)

    async def do(self, operation: Callable[[Lab], R]) -> R:
        """Run an operation on a lab of the worker's own."""

        def work() -> R:
            with self._labs.borrowed() as lab:
                lab.reload_settings()
                lab.profiles.reload_changed()
                return operation(lab)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._working, work)
        finally:
            self.refresh()

    async def run(self) -> None:
        from cockpit.mail.watch import MailWatch

        self.lab.reload_settings()
        self._reading_lab.settings = self._intake_lab.settings = self.lab.settings
        frames, self.watcher = self.watcher.frames, self._watch(self.lab.settings.panes.watch)
        self.watcher.frames = frames
        unsubscribe = self.lab.ledger.store.subscribe(self._ledger_changed)
        mail = MailWatch(self.lab.mail, self._mail.set)
        self._note("watch", mail.problem)
        try:
            async with asyncio.TaskGroup() as group:
                for task in (
                    self.watcher.run(),
                    self._read(),
                    self._take_in(mail),
                    self._check(),
                    self._watch_remote(),
                ):
                    group.create_task(task)
        finally:
            self.ledger.stop()
            unsubscribe()
            mail.close()

    async def _watch_remote(self) -> None:
        await self._has_remote.wait()
        from cockpit.tui.remote_panes import RemotePanes

        self.remote = RemotePanes(self.lab.root, self._drew)
        self._drew()
        await self.remote.run()

    async def _check(self) -> None:
        await self.has_read.wait()
        await asyncio.sleep(_CHECK_AFTER_SECONDS)
        self.ledger.start()

    def _ledger_changed(self) -> None:
        self.refresh()
        self.ledger.ledger_changed()

    async def _read(self) -> None:
        """Also looks now and then with no bell, which catches a supervisor that has died, or a missed bell."""
        from cockpit.mail.watch import RESCAN_SECONDS
        from cockpit.tui.reader import Reader

        loop, reader = asyncio.get_running_loop(), Reader(self._reading_lab)
        while True:
            self._stale.clear()
            start = time.monotonic()
            try:
                snapshot = await loop.run_in_executor(self._reading, reader.read, self._thread, self._wanted)
            except StoreAway as error:
                self.ledger.note_outage(await loop.run_in_executor(self._reading, _outage, self.lab, error))
            except Exception as error:
                self.ledger.note_outage(None)
                self._note("read", explained(error))
            else:
                self.ledger.note_outage(None)
                self._note("read", "")
                self._adopt(snapshot)
                if reader.unfinished:
                    self.refresh()
            self.has_read.set()
            if not self._stale.is_set():
                self._caught_up.set()
                self._calm.set()
            # Under a flood of events, leave the interpreter to the keys for half of the time.
            await asyncio.sleep(min(0.25, time.monotonic() - start) if self._stale.is_set() else 0)
            await wait_for(self._stale, RESCAN_SECONDS)

    def _adopt(self, snapshot: Snapshot) -> None:
        if snapshot != self.snapshot:
            seen = {frame.pane.launch for frame in self.watcher.frames.values()}
            self.snapshot = snapshot
            if any(agent.remote for agent in snapshot.agents):
                self._has_remote.set()
            if any(agent.has_pane and not agent.remote and agent.launch not in seen for agent in snapshot.agents):
                self.watcher.poke()
            self._changed()

    async def _take_in(self, mail: MailWatch) -> None:
        from cockpit.mail.watch import RESCAN_SECONDS
        from cockpit.threads.intake import Intake, Taken, supervisor_keeps_up

        loop, intake = asyncio.get_running_loop(), Intake(self._intake_lab)
        while True:
            self._mail.clear()
            renamed, taken = mail.take_renamed(), Taken()
            try:
                if await loop.run_in_executor(self._taking, supervisor_keeps_up, self._intake_lab):
                    self._note("intake", "")
                    # With it go the folds of any spell in which the supervisor was down or behind.
                    await loop.run_in_executor(self._taking, self._intake_lab.close)
                    await asyncio.sleep(RESCAN_SECONDS)
                    continue
                taken = await loop.run_in_executor(
                    self._taking, partial(intake.run, renamed=renamed, most=_FILES_A_PASS, lock_seconds=1)
                )
                self._note("intake", "")
            except LockBusy:
                taken.retry(0.5)
            except StoreAway:
                self.refresh()
            except FAULTS as error:
                self._note("intake", f"Mail is waiting in the outboxes. {error}")
            mail.rest_while(taken.work)
            if taken.refused:
                self.refresh()
            await wait_for(
                self._mail, RESCAN_SECONDS if taken.again_in is None else min(taken.again_in, RESCAN_SECONDS)
            )

    def _note(self, source: str, problem: str) -> None:
        if self.problems.get(source, "") != problem:
            self.problems[source] = problem
            self._changed()
