"""What Sanitize and Focus add to a tool call, in processor time."""

import statistics
import time

from cockpit.reflexes.focus.cutting import cut
from cockpit.reflexes.sanitize.screening import screen
from tests.reflexes.texts import labelled

_RUNS = 5


def run():
    """Yields (name, measured, target, unit)."""
    talk = "\n\n".join(labelled()["unseen benign"])
    log = "\n".join(f"12:00:{line % 60:02d} worker {line % 8} served /items/{line}" for line in range(26_000))
    yield f"Sanitize: {len(talk) / 1000:.0f} kB of talk between agents", _median(lambda: screen(talk)), None, "ms"
    yield f"Sanitize: {len(log) / 1e6:.0f} MB of log", _median(lambda: screen(log)), None, "ms"
    yield f"Focus: {len(log) / 1e6:.0f} MB of log", _median(lambda: cut(log, "Why is it slow?", 8000)), None, "ms"


def _median(work):
    times = []
    for _ in range(_RUNS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times) * 1000
