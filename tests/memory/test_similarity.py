"""The measure itself."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.instruments.similarity import Sketch, clusters, compare, pairs, rank, repeated
from tests.memory.labelled import warned

TEXTS = st.lists(st.sampled_from(["cache", "disk", "lock", "clock", "key", "heap"]), max_size=4).map(" ".join)
SKETCHES = st.builds(Sketch.of, TEXTS, TEXTS, st.lists(st.sampled_from(["ci", "biology"]), max_size=2), TEXTS)


@pytest.mark.parametrize(
    ("other", "score"),
    [
        (("cold cache", "stale key", ["ci"]), 1),
        (("cold cache", "hot disk", ["farming"]), 0.5),
        (("hot disk", "stale key", ["farming"]), 0.3),
        (("hot disk", "hot disk", ["ci", "farming"]), 0.1),
        (("cold cache", "hot disk", []), 0.5 / 0.8),
        (("cold disk", "", []), 0.5),
    ],
)
def test_the_parts_are_weighed_and_rescaled(other, score):
    assert compare(Sketch.of("cold cache", "stale key", ["CI"]), Sketch.of(*other)).score == pytest.approx(score)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The optimiser’s CACHES were growing", "cache of the optimizer rises"),
        ("Le café dégradé", "le cafe\u0301 degrade"),
        ("缓存失效", "缓存失效。"),
    ],
)
def test_spelling_makes_no_difference(one, other):
    assert compare(Sketch.of(one), Sketch.of(other)).score == 1


def test_neither_a_shared_domain_nor_one_shared_word_makes_a_repeat():
    killed = [Sketch.of("cold cache", "key differs", ["ci"])]
    assert list(repeated(Sketch.of("slow disk", "cache key waits long enough here", ["ci"]), killed)) == []
    assert list(repeated(Sketch.of("corrupt cache"), killed)) == []
    assert len(list(repeated(Sketch.of("the cache is cold", "", ["farming"]), killed))) == 1


def test_most_rewordings_are_caught_few_rivals_and_nothing_unrelated():
    found = {kind: sum(hits) / len(hits) for kind, hits in warned(held_out=True).items()}
    assert (found["rewordings"] >= 0.8, found["rivals"] <= 0.1, found["unrelated"]) == (True, True, 0), found


@settings(max_examples=60)
@given(st.lists(SKETCHES, max_size=8), st.sampled_from([0.1, 0.3, 0.5, 0.8, 1]))
def test_the_quick_search_for_pairs_misses_none(sketches, least):
    every = itertools.combinations(range(len(sketches)), 2)
    expected = [(one, other) for one, other in every if rank(sketches[one], [sketches[other]], least)]
    assert sorted(pair[:2] for pair in pairs(sketches, least)) == expected


def test_a_cluster_is_joined_link_by_link():
    sketches = [Sketch.of(claim) for claim in ("cold cache", "heap", "cache key", "key clock")]
    assert clusters(sketches, 0.5) == [[0, 2, 3]]


def test_citations_are_no_part_of_what_a_hypothesis_says():
    assert compare(
        Sketch.of("cold cache (D-f5516af151#L42, EV-001#E1, §58)"), Sketch.of("cold cache")
    ).score == pytest.approx(1)
