"""Whole processes of the installed command, by the clock, in a lab with eight live agents and 50 messages."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from cockpit.agents.supervision import is_running
from cockpit.lab.lab import Lab
from tests.bench.screen import lab_of_eight
from tests.support import fence


def timed(runs, *arguments, expected):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        done = subprocess.run([Path(sys.executable).with_name("cockpit"), *arguments], capture_output=True, check=True)
        times.append((time.perf_counter() - start) * 1000)
        assert expected.encode() in done.stdout, done
    return median(times)


def run():
    yield "`cockpit --help`", timed(15, "--help", expected="session"), 100, "ms"
    cockpit, _ = lab_of_eight("commands")
    for number in range(49):
        delta = fence("ADD", "anomaly_register", name=f"Oddity {number}", observation="It was seen.")
        cockpit.say("Writer", f"{'Some words. ' * 60}\n{delta}")
    status = ("--lab", cockpit.root, "session", "status")
    yield "`session status`, with 8 live agents", timed(15, *status, expected="54 applied"), 300, "ms"
    cockpit.json("down")
    assert not is_running(Lab(cockpit.root))
    yield "  with them stopped, and so no supervisor", timed(7, *status, expected="54 applied"), 300, "ms"
