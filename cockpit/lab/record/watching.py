"""Keeps a verdict on a ledger current, on a thread of its own, without taking the interpreter from a screen."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from cockpit.errors import CockpitError, StoreAway
from cockpit.lab.lab import Lab
from cockpit.lab.record.audit import Audit
from cockpit.lab.record.report import Report
from cockpit.ledger.events import Record

_SLICE = 64
# Old events are checked again this often, or more rarely if that would take over a 500th of the time.
_AGAIN_SECONDS, _DUTY = 60, 500
_GAP_SECONDS = 1
_GIVE_WAY_SECONDS = 0.5


class _Stopped(Exception):
    pass


class _GentleAudit(Audit):
    def __init__(self, lab: Lab, stop: threading.Event, calm: threading.Event) -> None:
        super().__init__(lab)
        self._stop, self._calm = stop, calm

    def records(self, after: int) -> Iterator[Record]:
        self.verifier.cores = 1
        for count, record in enumerate(super().records(after), 1):
            if count % _SLICE == 0:
                self._calm.wait(_GIVE_WAY_SECONDS)
                if self._stop.wait(0.002):
                    raise _Stopped
            yield record


class Watch:
    """`found` is called on the watch's thread, with a report or with why there can be none.

    It gives way while `calm` is clear, which means that someone is waiting for other work.
    """

    def __init__(self, root: Path, found: Callable[[Report | str], None], calm: threading.Event) -> None:
        self._root, self._found, self._calm = root, found, calm
        self._stop, self._wake = threading.Event(), threading.Event()
        self._full_due = 0.0
        threading.Thread(target=self._run, name="ledger-watch", daemon=True).start()

    def changed(self) -> None:
        self._wake.set()

    def check_everything(self) -> None:
        self._full_due = 0
        self._wake.set()

    def stop(self) -> None:
        self._stop.set()
        self._wake.set()

    def _run(self) -> None:
        with suppress(_Stopped):
            while not self._stop.is_set():
                try:
                    # Opened afresh each time, since the file may have been replaced.
                    with closing(Lab(self._root)) as lab:
                        self._follow(lab)
                except (CockpitError, OSError) as error:
                    # An outage says nothing about the ledger, and its end wakes this.
                    if not isinstance(error, StoreAway):
                        self._found(str(error))
                    self._wake.wait(_AGAIN_SECONDS)
                    self._stop.wait(_GAP_SECONDS)

    def _follow(self, lab: Lab) -> None:
        """Check everything, and then each new event until everything is due again."""
        self._wake.clear()
        audit, start, self._full_due = _GentleAudit(lab, self._stop, self._calm), time.thread_time(), float("inf")
        self._found(report := audit.run())
        self._full_due = min(
            self._full_due, time.monotonic() + max(_AGAIN_SECONDS, _DUTY * (time.thread_time() - start))
        )
        while not self._stop.is_set() and (left := self._full_due - time.monotonic()) > 0:
            if self._wake.wait(left) and self._full_due and not self._stop.wait(_GAP_SECONDS):
                self._wake.clear()
                head = lab.ledger.head() if report.ok else -1
                if report.ok and head + 1 != audit.verifier.next_seq:
                    if not (report := audit.run()).ok:
                        # Only a check from the start can say which event is the first bad one.
                        return
                    self._found(report)
                elif not report.ok and lab.ledger.origin() != audit.verifier.origin:
                    return
