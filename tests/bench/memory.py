"""Similar hypotheses and the memory of a lab with 1,000 published threads."""

import itertools
import random
import statistics
import tempfile
import time
from pathlib import Path

from cockpit.instruments import words
from cockpit.lab.lab import Lab
from cockpit.mail.letters import Letter
from cockpit.threads import review
from cockpit.threads.directory import state_of
from cockpit.threads.events import ArtifactPublished, ThreadOpened
from cockpit.threads.memory import lessons, likeness, recall
from cockpit.threads.opening import open_thread
from cockpit.threads.receiving import Origin, receive
from tests.memory.labelled import warned
from tests.support import fence

_THREADS = 1000
# Made-up words with the frequencies of real ones, so that the common ones join most hypotheses.
_WORDS = ["".join(parts) for parts in itertools.product("bdfgklmnprstvz", "aeiou", "bdgklmnprt", "aou", "kmp")]
_WEIGHTS = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(_WORDS))))


def run():
    """Yields (name, measured, target, unit)."""
    for kind, hits in warned(held_out=True).items():
        yield f"taken for a killed hypothesis, of {len(hits)} held-out {kind}", sum(hits), None, ""
    with tempfile.TemporaryDirectory() as folder:
        root = fill(Path(folder))
        last = f"t{_THREADS - 1}"

        def lint(lab):
            return review.lint(lab, state_of(lab, last))

        def similar(lab):
            return likeness.similar_to(lab, state_of(lab, last), "H3")

        def kickoff(lab):
            return recall.for_task(lab, "operator", state_of(lab, last).opened.question)

        yield "lint among 1,000 threads, with the cache deleted", _timed(root, lint, runs=1), None, "ms"
        yield "lint among 1,000 threads, first in a process", _timed(root, lint), 150, "ms"
        yield "lint among 1,000 threads, again", _timed(root, lint, warm=True), 30, "ms"
        yield "find the similar among 5,000 hypotheses", _timed(root, similar), 300, "ms"
        yield "cluster 5,000 hypotheses", _timed(root, likeness.clusters, runs=1), 3000, "ms"
        yield "choose a kickoff's memories among 2,000", _timed(root, kickoff), 300, "ms"


def fill(root):
    """Each thread has five hypotheses, of which two are killed, and is published."""
    lab, chance = Lab.create(root), random.Random(1)

    def text(length):
        return " ".join(chance.choices(_WORDS, cum_weights=_WEIGHTS, k=length))

    with lab.ledger.transaction():
        for thread in (f"t{number}" for number in range(_THREADS)):
            open_thread(lab, thread, ThreadOpened(question=text(6)), "operator")
            deltas = [
                fence("ADD", "hypothesis_slate", name=text(2), claim=text(8), mechanism=text(14)) for _ in range(5)
            ]
            deltas.append(fence("ADD", "tests", name=text(2), procedure=text(20)))
            deltas += [fence("KILL", "hypothesis_slate", item, reason=f"T1 {text(8)}") for item in ("H1", "H2")]
            receive(lab, "Agent", Letter("".join(deltas), thread=thread), Origin("command"))
            lab.ledger.append(ArtifactPublished(version=1, markdown=""), actor="operator", thread=thread)
            lessons.keep(lab, state_of(lab, thread), "operator")
    lab.close()
    return root


def _timed(root, work, runs=5, warm=False):
    """Median CPU time, each run with a new connection and nothing remembered, unless warm."""
    times = []
    for _ in range(runs):
        lab = Lab(root)
        likeness._sketch.cache_clear()
        words._IDEAS.clear()
        if warm:
            work(lab)
        start = time.process_time()
        work(lab)
        times.append(time.process_time() - start)
        lab.close()
    return statistics.median(times) * 1000
