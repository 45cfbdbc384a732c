"""The dream over 10,000 overrides, as the whole command in a new process."""

import json
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from cockpit.governance import overrides
from cockpit.lab.lab import Lab
from tests.support import Cockpit

_OVERRIDES, _TAGS, _FAMILIES = 10_000, 125, ("general", "test_designer", "adversarial_critic", "triage")


def run():
    """Yields (name, measured, target, unit)."""
    first, again = [], []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as folder, closing(Lab.create(Path(folder))) as lab:
            _fill(lab)
            first.append(_dream(lab, _TAGS * len(_FAMILIES)))
            again.append(_dream(lab, 0))
    yield "dream over 10,000 overrides, making 500 candidates", statistics.median(first), 2000, "ms"
    yield "dream again, making none", statistics.median(again), 2000, "ms"


def _fill(lab):
    with lab.ledger.transaction():
        for number in range(_OVERRIDES):
            draft = f"Run {number} shows that the cache is cold, so the build compiles every file again. " * 3
            overrides.record(
                *(lab, "operator"),
                draft=draft,
                final=draft.replace("cold", "warm"),
                reason=f"The log of run {number} says otherwise; read it before naming a cause.",
                tags=[f"tag-{number % _TAGS}"],
                family=_FAMILIES[number % len(_FAMILIES)],
                kind="substituting",
            )


def _dream(lab, expected):
    began = time.perf_counter()
    out, _ = Cockpit(lab.root).process("rules", "dream", "--json").communicate()
    took = time.perf_counter() - began
    assert len(json.loads(out)) == expected
    return took * 1000
