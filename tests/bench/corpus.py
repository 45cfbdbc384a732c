"""Indexing, searching and checking quotations, on 100,000 made-up passages whose words follow Zipf's law."""

import os
import random
import sys
import time
from itertools import accumulate
from pathlib import Path
from statistics import median, quantiles

from cockpit.lab.corpus.catalogue import Catalogue
from cockpit.lab.lab import Lab
from cockpit.threads import directory, review
from cockpit.threads.citing.search import search
from tests.support import THREAD, Cockpit, fence

FILES, PASSAGES_A_FILE, WORDS_A_PASSAGE, VOCABULARY = 1000, 100, 50, 30_000
COMMON = ["the", "of", "and", "to", "a", "in", "that", "is", "was", "it"]


def writer(chance):
    syllables = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]
    words = COMMON + ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(VOCABULARY)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return lambda count: " ".join(chance.choices(words, cum_weights=weights, k=count))


def milliseconds(action):
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def checking(cockpit, thread, claims):
    """A whole lint, each time on a lab with its catalogue and index open, but no text read and no quotation known."""
    cockpit.json(
        "session", "start", "--thread-id", thread, "--question", "Why?", "--agent", "Writer=external:generator"
    )
    body = "".join(
        fence("ADD", "assumption_ledger", name=f"Claim {n}", statement=text) for n, text in enumerate(claims)
    )
    cockpit.json("mail", "send", "--thread-id", thread, "--sender", "Writer", "--subject", "DELTA", "--body", body)
    times = []
    for _ in range(5):
        lab = Lab(cockpit.root)
        state = directory.state_of(lab, thread)
        search(lab, "open", category="document")
        lab.ledger.fold(Catalogue)
        times.append(milliseconds(lambda lab=lab, state=state: review.lint(lab, state)))
    return median(times), sum(found.id == "EP-Q01" for found in review.lint(lab, state).violations)


def run():
    chance, folder = random.Random(1), Path.home() / "papers"
    words, lab = writer(chance), Lab.create(Path.home() / "corpus")
    folder.mkdir()
    for number in range(FILES):
        (folder / f"{number}.txt").write_text("\n\n".join(words(WORDS_A_PASSAGE) for _ in range(PASSAGES_A_FILE)))
    cockpit, start = Cockpit(lab.root), time.perf_counter()
    adding = cockpit.process("corpus", "add", folder)
    _, status, usage = os.wait4(adding.pid, 0)
    assert status == 0 and sum(one["passages"] for one in cockpit.json("corpus", "list")) == FILES * PASSAGES_A_FILE
    yield "corpus add, 100,000 passages in 1,000 files", time.perf_counter() - start, 15, "s"
    # Linux counts it in KiB, and macOS in bytes.
    yield "corpus add, peak memory", usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024), 500, "MiB"
    yield "corpus sync with nothing changed", milliseconds(lambda: cockpit.json("corpus", "sync")), None, "ms"
    search(lab, "open")
    queries = [words(chance.randint(1, 10)) for _ in range(400)]
    times = [milliseconds(lambda query=query: search(lab, query)) for query in queries]
    yield "search of 1 to 10 words, with snippets, p95", quantiles(times, n=20)[-1], 10, "ms"
    hits = [search(lab, words(6), category="document")[0] for _ in range(100)]
    quoted = [hit.text.split()[10:30] for hit in hits]
    for thread, wrong in ((THREAD, 0), (f"{THREAD}-2", 20)):
        changed = [[*some[:9], "changed", *some[10:]] if place < wrong else some for place, some in enumerate(quoted)]
        claims = [f'"{" ".join(some)}" ({hit.anchor})' for some, hit in zip(changed, hits, strict=True)]
        taken, found = checking(cockpit, thread, claims)
        assert found == wrong
        yield f"lint of 100 quotations, {wrong} of them wrong", taken, 100, "ms"
