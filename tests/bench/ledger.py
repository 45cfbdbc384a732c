"""Verifying, proving and appending, in a lab of 100,000 events with bodies of about 1 KB."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from cockpit.lab.lab import Lab
from cockpit.lab.record import proving, sealing
from cockpit.lab.record.audit import verify_lab
from tests.bench.timing import wall_ms
from tests.ledger.helping import Note

EVENTS, EPOCH, UNSEALED = 100_000, 10_000, 500
_TEXT = "The cache key holds the build's start time, so no entry is ever found again. " * 13
# In a process of its own, so that its memory is the check's alone. VmHWM is not inherited, as ru_maxrss is.
_FULL = """
import json, pathlib, re, resource, sys, time
from cockpit.lab.record.audit import verify_lab
from cockpit.lab.lab import Lab
start, cpu = time.perf_counter(), time.process_time()
report = verify_lab(Lab(pathlib.Path(sys.argv[1])))
assert report.ok and report.events >= int(sys.argv[2])
status = pathlib.Path("/proc/self/status")
peak = int(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]) * 1024 if status.exists() else 0
peak = peak or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps([time.perf_counter() - start, time.process_time() - cpu, peak / 2**20]))
"""


def run():
    """Yields (name, measured, target, unit)."""
    with tempfile.TemporaryDirectory() as folder:
        lab, empty = Lab.create(Path(folder, "large")), Lab.create(Path(folder, "empty"))
        for _ in range(EVENTS // EPOCH):
            _fill(lab, EPOCH)
            sealing.seal(lab, "operator", "request")
        _fill(lab, UNSEALED)
        seconds, cpu, peak = _full(lab)
        yield "verify 100,000 events, on two cores", seconds, 15, "s"
        yield "  its CPU time", cpu, None, "s"
        yield "  its peak memory", peak, 200, "MiB"
        yield f"check the {UNSEALED} events since the last checkpoint", wall_ms(_quick, lab.root), 200, "ms"
        seqs = iter(random.Random(0).sample(range(EVENTS), 99))
        yield "prove one event of 100,000", wall_ms(_prove, lab.root, seqs, runs=31), 50, "ms"
        (lab.cache / "tree-1").unlink()
        yield "  the first time after the cache is deleted", wall_ms(_prove, lab.root, seqs, runs=1), None, "ms"
        # In turns, so that both meet the same disk and the same load. A tenth is allowed for noise.
        pairs = [[wall_ms(_append, one, runs=1) for one in (lab, empty)] for _ in range(400)]
        large, small = map(statistics.median, zip(*pairs, strict=True))
        yield "append to 100,000 events", large * 1000, None, "µs"
        yield "  against an append to an empty lab", 100 * large / small, 110, "%"
        lab.close()
        empty.close()


def _fill(lab, count):
    with lab.ledger.transaction():
        for number in range(count):
            _append(lab, number)


def _append(lab, number=0):
    lab.ledger.append(Note(text=f"{number} {_TEXT}"), actor="BlueLake", thread=f"RS-{number % 20}")


def _full(lab):
    def two_cores():
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    return json.loads(
        subprocess.check_output([sys.executable, "-c", _FULL, lab.root, str(EVENTS)], preexec_fn=two_cores)
    )


def _quick(root):
    with closing(Lab(root)) as lab:
        report = verify_lab(lab, quick=True)
    assert (report.ok, report.events) == (True, UNSEALED + 1)


def _prove(root, seqs):
    with closing(Lab(root)) as lab:
        assert len(proving.prove(lab, next(seqs), "operator").path) > 8
