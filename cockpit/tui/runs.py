"""Tests that run from the app. They belong to the app, so they outlive a switch of thread, and end with it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.tui.model import FAULTS

if TYPE_CHECKING:
    from cockpit.threads.findings.experiments import Captured

_STOP_SECONDS = 5


class Runs:
    """`ended` is called on the run's own thread, with what to say and whether it is trouble."""

    def __init__(self, root: Path, ended: Callable[[str, bool], None]) -> None:
        self._root, self._ended = root, ended
        self._running: dict[tuple[str, str], tuple[threading.Thread, threading.Event]] = {}
        # The latest result of each thread that its agents have not been sent.
        self.unshared: dict[str, Captured] = {}

    @property
    def running(self) -> list[str]:
        return [test_id for _, test_id in list(self._running)]

    def start(self, thread: str, test_id: str, job: Callable[..., Captured], *, share: bool) -> bool:
        """`job` takes a lab and `stop`. False if that test is running already."""
        if (thread, test_id) in self._running:
            return False
        stop = threading.Event()
        worker = threading.Thread(target=self._run, args=(thread, test_id, job, stop, share))
        self._running[thread, test_id] = worker, stop
        worker.start()
        return True

    def stop_all(self, *, wait: bool) -> None:
        """A stopped test is recorded as blocked, like one that ran out of time."""
        runs = list(self._running.values())
        for _, stop in runs:
            stop.set()
        for worker, _ in runs if wait else ():
            worker.join(_STOP_SECONDS)

    def share(self, lab: Lab, thread: str) -> str:
        from cockpit.threads.findings import experiments

        captured = self.unshared[thread]
        experiments.post(lab, thread, OPERATOR, captured.result, str(captured.path), [])
        del self.unshared[thread]
        return captured.result.test_id

    def _run(self, thread: str, test_id: str, job: Callable[..., Captured], stop: threading.Event, share: bool) -> None:
        try:
            lab = Lab(self._root)
            captured = self.unshared[thread] = job(lab, stop=stop)
            message, trouble = captured.headline, False
            if share and not stop.is_set():
                self.share(lab, thread)
        except FAULTS as error:
            message, trouble = f"{test_id}: {error}", True
        finally:
            del self._running[thread, test_id]
        self._ended(message, trouble)
