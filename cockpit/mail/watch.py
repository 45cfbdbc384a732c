"""Hears of new mail at once, through watchdog. Callers also rescan, because watchers can fail without a word."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from cockpit.mail.outbox import OUTBOX, SIGNALS, is_ignored

RESCAN_SECONDS = 2
_BURST = 50
_LOOK_AGAIN_SECONDS = 0.1

_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileMovedEvent,
    events.FileClosedEvent,
    events.DirCreatedEvent,
    events.EventsLostEvent,
]


class MailWatch(events.FileSystemEventHandler):
    """Calls `arrived` on the running event loop."""

    def __init__(self, mail: Path, arrived: Callable[[], None]) -> None:
        self.problem = ""
        self._renamed: set[Path] = set()
        self._mail, self._loop, self._arrived = mail, asyncio.get_running_loop(), arrived
        self._observer: BaseObserver | None = None
        self._resting = False
        self._start()

    def rest_while(self, work: int) -> None:
        """`work` is what a pass took in, left, or saw settling. In a burst, watching costs more than the mail does."""
        was_resting, self._resting = self._resting, work >= _BURST
        if self._resting:
            self.close()
            self._loop.call_later(_LOOK_AGAIN_SECONDS, self._arrived)
        elif was_resting:
            self._start()
            # For what came before the watch was back.
            self._arrived()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        path = os.fsdecode(event.dest_path or event.src_path)
        *_, box, name = path.rsplit("/", 2) if path.count("/") > 1 else ("", "")
        is_mail = box in (OUTBOX, SIGNALS) and not is_ignored(name)
        if is_mail or event.is_directory or isinstance(event, events.EventsLostEvent):
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._note, Path(path) if is_mail and event.dest_path else None)

    def take_renamed(self) -> set[Path]:
        """Files that were renamed into place, which need no time to settle."""
        renamed, self._renamed = self._renamed, set()
        return renamed

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
        self._observer = None

    def _start(self) -> None:
        try:
            self._mail.mkdir(exist_ok=True)
            observer = Observer()
            # One recursive watch: a move out of a watch would delay later events by half a second.
            observer.schedule(self, str(self._mail), recursive=True, event_filter=_WANTED)
            observer.start()
            self._observer = observer
        except OSError as error:
            self.problem = f"Mail can't be watched ({error.strerror}), so it is looked for every {RESCAN_SECONDS} s."

    def _note(self, renamed: Path | None) -> None:
        if renamed:
            self._renamed.add(renamed)
        self._arrived()
