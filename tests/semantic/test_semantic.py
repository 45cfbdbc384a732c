"""`make test-semantic`: the real model, from the hub. It is downloaded once, into the environment's folder."""

import os
import shutil
import sys
from pathlib import Path
from statistics import mean

import pytest

from cockpit.lab.corpus import library
from cockpit.threads.citing.search import search
from tests.corpus.sources import anchors, write
from tests.support import shared

_NETWORK = {
    name: value
    for name, value in os.environ.items()
    if name.startswith(("HF_HUB_", "HF_ENDPOINT", "SSL_CERT_", "REQUESTS_CA")) or name.lower().endswith("_proxy")
}


@pytest.fixture(autouse=True)
def hub(isolation, monkeypatch):
    for name, value in (_NETWORK | {"HF_HOME": str(Path(sys.prefix, "models"))}).items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def notes(cockpit):
    write("d/a.md", "The automobile would not start on cold mornings.")
    write("d/b.md", "Bread needs yeast and a warm kitchen.")
    assert cockpit.json("corpus", "add", "d", "--tags", "home")["warnings"] == []
    return anchors(cockpit, "automobile", "--no-semantic")


def test_a_passage_is_found_by_its_meaning_alone(cockpit, notes):
    assert anchors(cockpit, "car trouble", "--no-semantic") == []
    assert anchors(cockpit, "car trouble") == notes
    assert anchors(cockpit, "quantum chromodynamics") == []


def test_filters_phrases_and_removals_hold_for_what_meaning_finds(cockpit, notes):
    assert anchors(cockpit, "car trouble", "--tags", "work") == anchors(cockpit, 'car trouble "engine"') == []
    cockpit.json("corpus", "remove", "a.md")
    assert anchors(cockpit, "car trouble") == []


def test_new_mail_is_embedded_in_passing(cockpit, thread, notes):
    message = cockpit.say("BlueLake", "The physician prescribed antibiotics.", subject="note")
    assert cockpit.json("corpus", "search", "doctor gave medicine")[0]["anchor"] == f"mail:{message}"


def test_a_torn_or_deleted_vector_file_is_made_good_by_sync(lab, cockpit, notes):
    [vectors] = [path for path in lab.cache.glob("vectors-*/*") if not path.suffix]
    os.truncate(vectors, 100)
    cockpit.json("corpus", "sync")
    assert anchors(cockpit, "car trouble") == notes
    shutil.rmtree(lab.cache)
    assert anchors(cockpit, "automobile") == notes
    cockpit.json("corpus", "sync")
    assert anchors(cockpit, "car trouble") == notes


def test_without_its_model_search_goes_on_by_words(lab, cockpit, monkeypatch):
    (lab.root / "empty").mkdir()
    monkeypatch.setenv("COCKPIT_SEARCH_MODEL", "empty")
    [warning] = cockpit.json("corpus", "add", write("a.md", "The automobile."))["warnings"]
    assert "by words alone" in warning and "tokenizer.json" in warning
    assert len(anchors(cockpit, "automobile")) == 1


def test_what_it_gains_on_a_book(lab):
    library.add(lab, [shared("data/corpus")], "operator")
    rows = [line.split(" | ") for line in Path(__file__).with_name("questions.txt").read_text().splitlines()[2:]]
    reciprocal = {}
    for column, kind in ((1, "questions"), (2, "paraphrases")):
        for fused in (False, True):
            found = (search(lab, row[column], category="document", by_meaning=fused) for row in rows)
            lines = [[hit.anchor.partition("#L")[2] for hit in hits] for hits in found]
            ranks = [one.index(row[0]) + 1 if row[0] in one else 0 for one, row in zip(lines, rows, strict=True)]
            reciprocal[kind, fused] = mean(1 / rank if rank else 0 for rank in ranks)
            counts = f"first {ranks.count(1)}, in the first ten {sum(map(bool, ranks))}, of {len(rows)}"
            print(f"\n{kind}, {'fused' if fused else 'BM25'}: {counts}; MRR@10 {reciprocal[kind, fused]:.2f}", end="")
    assert reciprocal["questions", False] > 0.7
    assert reciprocal["paraphrases", True] > reciprocal["paraphrases", False]
