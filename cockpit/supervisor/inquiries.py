"""Runs the loop of each open inquiry on a thread of the supervisor, and wakes or stops it."""

import logging
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

from cockpit.agents import supervision
from cockpit.lab.files import LockBusy
from cockpit.lab.lab import Lab
from cockpit.threads.answers import budget, loop, storage
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.answers.work import Work

_AGAIN_SECONDS = 1
_CLOSE_SECONDS = 5


@dataclass
class _Worker:
    begun_seq: int
    stop: threading.Event = field(default_factory=threading.Event)
    wake: threading.Event = field(default_factory=threading.Event)
    done: threading.Event = field(default_factory=threading.Event)
    started_at: float = field(default_factory=time.time)

    def interrupt(self) -> None:
        self.stop.set()
        self.wake.set()


class Inquiries:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._workers: dict[str, _Worker] = {}
        self._head = -1

    @property
    def busy(self) -> bool:
        """Return whether a loop is under way, which keeps the supervisor running."""
        return any(not worker.done.is_set() for worker in self._workers.values())

    def tend(self) -> float | None:
        """Start, wake and stop the loops. Returns the time, as `time.time()` gives it, to be called again."""
        lab, now, open_work = self._lab, time.time(), supervision.open_work(self._lab)
        is_news, self._head = (head := lab.ledger.head()) != self._head, head
        due = [now + _AGAIN_SECONDS] if open_work or self.busy else []
        for thread in dict.fromkeys([*open_work, *self._workers]):
            inquiry, worker = inquiry_of(lab, thread), self._workers.get(thread)
            # One that failed is not started again at once.
            is_spent = worker and (worker.begun_seq != inquiry.begun_seq or now - worker.started_at >= _AGAIN_SECONDS)
            if worker and worker.done.is_set() and is_spent:
                del self._workers[thread]
                worker = None
            if worker is None and thread in open_work:
                worker = self._workers[thread] = _Worker(inquiry.begun_seq)
                threading.Thread(target=_work, args=(lab.root, thread, worker), daemon=True).start()
            if worker is None:
                continue
            deadline = budget.deadline(inquiry)
            if not inquiry.running or worker.begun_seq != inquiry.begun_seq or (deadline and now >= deadline):
                worker.interrupt()
            elif deadline:
                due.append(deadline)
            if is_news:
                worker.wake.set()
        return min(due, default=None)

    def close(self) -> None:
        """Stop the loops. The next supervisor goes on where they were."""
        for worker in self._workers.values():
            worker.interrupt()
        for worker in self._workers.values():
            worker.done.wait(_CLOSE_SECONDS)


def _work(root: Path, thread: str, worker: _Worker) -> None:
    try:
        lab = Lab(root)
        try:
            with storage.working(lab, thread, seconds=_CLOSE_SECONDS):
                loop.run(Work(lab, thread, worker.stop, worker.wake))
        finally:
            lab.close()
    except LockBusy:
        pass  # It is started again shortly.
    except Exception:
        logging.exception("%s could not go on, and will be tried again", thread)
    finally:
        worker.done.set()
