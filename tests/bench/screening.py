"""What Sanitize and Focus add to a tool call, in processor time."""

from cockpit.reflexes.focus.cutting import cut
from cockpit.reflexes.sanitize.screening import screen
from tests.bench.timing import cpu_ms
from tests.reflexes.texts import labelled

_RUNS = 5


def run():
    """Yields (name, measured, target, unit)."""
    talk = "\n\n".join(labelled()["unseen benign"])
    log = "\n".join(f"12:00:{line % 60:02d} worker {line % 8} served /items/{line}" for line in range(26_000))
    yield (
        f"Sanitize: {len(talk) / 1000:.0f} kB of talk between agents",
        cpu_ms(lambda: screen(talk), runs=_RUNS),
        None,
        "ms",
    )
    yield f"Sanitize: {len(log) / 1e6:.0f} MB of log", cpu_ms(lambda: screen(log), runs=_RUNS), None, "ms"
    yield (
        f"Focus: {len(log) / 1e6:.0f} MB of log",
        cpu_ms(lambda: cut(log, "Why is it slow?", 8000), runs=_RUNS),
        None,
        "ms",
    )
