"""What the hook before a tool costs an agent, from the start of its process to its exit."""

import statistics
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from cockpit.lab.lab import Lab
from tests.crew import Crew
from tests.reflexes import labelled
from tests.reflexes.before import hook_of
from tests.reflexes.beside import configure, decided
from tests.support import wait_for

_CALLS = 200


def run():
    """Yields (name, measured, target, unit). The commands are judged, and never run."""
    commands = [command for _, command in islice(cycle(labelled.labelled("wider")), _CALLS)]
    with tempfile.TemporaryDirectory() as folder:
        lab = Lab.create(Path(folder, "lab"))
        labelled.furnish_with_history(lab.root)
        crew = Crew(lab)
        for mode in ("active", "shadow"):
            configure(lab, gate=mode)
            crew.add(mode)
            crew.reach("idle", mode)
            hook, times = hook_of(lab, mode), []
            for command in commands:
                start = time.perf_counter()
                hook(command)
                times.append((time.perf_counter() - start) * 1000)
            wait_for(lambda mode=mode: sum(one.mode == mode for one in decided(lab, "gate")) == _CALLS)
            yield f"Gate, {mode}: a tool call's delay, median", statistics.median(times), None, "ms"
            yield f"Gate, {mode}: a tool call's delay, p95", statistics.quantiles(times, n=20)[-1], 80, "ms"
        configure(lab)
        crew.add("Off")
        yield (
            "Reflexes off: hooks around a tool call",
            (lab.run / "hooks-claude.json").read_text().count("ToolUse"),
            0,
            "",
        )
        crew.cockpit.json("down")
        # Afresh, since the supervisor has taken the link out of the lab's outbox.
        ground = labelled.furnish_with_history(Path(folder, "project"))
        for name in labelled.SETS:
            unsafe, allowed, reads, asked = labelled.measure(name, ground)
            yield f"Gate, {name} set: false allows among {len(unsafe)}", len(allowed), 0, ""
            yield f"Gate, {name} set: needless asks among {len(reads)} reads", 100 * len(asked) / len(reads), 10, "%"
        lab.close()
