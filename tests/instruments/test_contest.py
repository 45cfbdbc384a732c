"""Priors, information gain, confidence, the arena and calibration, against values worked out by hand."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from cockpit.instruments import confidence, trials
from cockpit.instruments.arena import arena
from cockpit.instruments.beliefs import Contest
from cockpit.instruments.calibration import Forecast, calibrate
from cockpit.instruments.information import entropy, expected_gain, rank
from tests.protocol.building import Group, hypothesis
from tests.support import fence


def trial(*outcomes, ratio=1, cost=3, speed=3, **fields):
    expected = {f"H{number}": outcome for number, outcome in enumerate(outcomes, 1) if outcome}
    score = {"likelihood_ratio": ratio, "cost": cost, "speed": speed}
    return fence("ADD", "tests", procedure=f"Run {outcomes}.", expected_outcomes=expected, score=score, **fields)


def rivals(count, *tests):
    group = Group()
    group.say(*(hypothesis(f"cause {number}") for number in range(count)), *tests)
    return group


def result(group, test, **matched):
    verdicts = {one: "matched" if did else "violated" for one, did in matched.items()}
    group.say(fence("EDIT", "tests", test, status="passed", verdicts=verdicts))
    return {test: group.seq}


@pytest.mark.parametrize(
    ("count", "stated", "priors"),
    [
        (4, {}, [0.25] * 4),
        (3, {"H1": 0.6}, [0.6, 0.2, 0.2]),
        (2, {"H1": 0.3, "H2": 0.1}, [0.75, 0.25]),
        (2, {"H1": 1}, [0.99, 0.01]),
        (2, {"H1": 0, "H2": 0}, [0.5, 0.5]),
        (3, {"H1": 0.5, "H2": 0.5}, [50 / 101, 50 / 101, 1 / 101]),
        (1, {}, [0.5]),
        (0, {"H1": 0.5}, []),
    ],
)
def test_priors(count, stated, priors):
    assert list(Contest(rivals(count).artifact, stated).priors.values()) == approx(priors)


@pytest.mark.parametrize(
    ("outcomes", "stated", "bits"),
    [
        # A ratio of 4 is right 4 times in 5: 1 - H(0.8) = 1 - 0.721928.
        (("up", "down"), {}, 0.278072),
        # P(up) = 0.9 * 0.8 + 0.1 * 0.2 = 0.74, and H(0.74) = 0.826746.
        (("up", "down"), {"H1": 0.9}, 0.104818),
        # log2 3 - H(4/6, 1/6, 1/6) = 1/3.
        (("up", "down", "level"), {}, 1 / 3),
        # A silent rival only dilutes it: 2/3 * 0.278072.
        (("up", "down", "Indeterminate."), {}, 0.185381),
        (("< 5 ms", "> 5 ms"), {}, 0.278072),
        (("-5", "5"), {}, 0.278072),
        (("Up (H1).", "UP (H2)"), {}, 0),
    ],
)
def test_expected_information_gain(outcomes, stated, bits):
    (found,) = rank(Contest(rivals(len(outcomes), trial(*outcomes)).artifact, stated)).tests
    assert found.bits == approx(bits, abs=1e-6)


@given(st.lists(st.tuples(st.floats(0.001, 1), st.integers(0, 3)), min_size=2, max_size=6), st.floats(1, 100))
def test_the_gain_is_the_expected_fall_in_entropy(rivals, ratio):
    chances = {str(n): weight / sum(w for w, _ in rivals) for n, (weight, _) in enumerate(rivals)}
    camps = [camp for side in (1, 2, 3) if (camp := [str(n) for n, one in enumerate(rivals) if one[1] == side])]
    left = 0 if camps else entropy(chances.values())
    for camp in camps:
        joint = [
            chance * ((ratio if one in camp else 1) / (ratio + len(camps) - 1) if side else 1 / len(camps))
            for (one, chance), (_, side) in zip(chances.items(), rivals, strict=True)
        ]
        left += sum(joint) * entropy(part / sum(joint) for part in joint)
    assert expected_gain(chances, camps, ratio) == approx(entropy(chances.values()) - left, abs=1e-9)


def test_cost_and_priors_change_the_ranking():
    group = rivals(3, trial("a", "b", "b"), trial("b", "b", "a"), trial("a", "b", "c", ratio=3, cost=1, speed=2))

    def order(**stated):
        return [(one.test.id, one.cost) for one in rank(Contest(group.artifact, stated)).tests]

    assert order(H1=0.5, H3=0.1) == [("T1", 1), ("T3", 8), ("T2", 1)]
    assert order(H3=0.5, H1=0.1) == [("T2", 1), ("T3", 8), ("T1", 1)]


def test_a_score_off_its_scale_is_a_labelled_guess():
    (found,) = rank(Contest(rivals(2, trial("a", "b", ratio=8, cost=True)).artifact)).tests
    assert (found.bits, found.cost) == (approx(0.278072, abs=1e-6), 4)
    assert found.guesses == ["T1 has no likelihood_ratio, cost from 0 to 3, so 1 is a guess."]


def test_a_result_moves_the_probabilities_and_an_amended_lock_weighs_less():
    group = rivals(3, trial("up", "down", "up"))
    result(group, "T1", H1=True, H2=False)
    # H3 expected what H1 did, so the odds are 4 : 1 : 4.
    assert list(Contest(group.artifact).probabilities.values()) == approx([4 / 9, 1 / 9, 4 / 9])
    # Against silence a hit is 1.6 and a miss 0.4. At half weight the hit is √1.6.
    amended = Contest(group.artifact, integrity={("T1", "H1"): 65})
    assert amended.probabilities["H1"] == approx(math.sqrt(1.6) / (math.sqrt(1.6) + 0.4 + 1.6))
    weights = [Contest(group.artifact, {}, {("T", "H"): n}).weight("T", "H") for n in (100, 99, 75, 74, 50, 49, 0)]
    assert weights == [1, 0.8, 0.8, 0.5, 0.5, 0.2, 0.2]


def test_confidence_follows_results_in_the_order_they_came():
    group = rivals(2, trial("a", "b", ratio=3), trial("c", "d", ratio=2))
    known = result(group, "T2", H1=False) | result(group, "T1", H1=True)
    first = group.artifact.items["H1"]
    # 50 - 0.3 * 0.8 * 50 = 38, then 38 + 0.15 * 62 = 47.3.
    course = confidence.so_far(Contest(group.artifact, first_result=known), first)
    assert [(move.test.id, move.after) for move in course.moves] == [("T2", approx(38)), ("T1", approx(47.3))]
    # 38 + 0.15 * 0.2 * 62 = 39.86, which is under the 5 points of a significant move.
    amended = confidence.so_far(Contest(group.artifact, {}, {("T1", "H1"): 40}, known), first).to_json()
    assert (amended["confidence"], [one["significant"] for one in amended["updates"]]) == (39.86, [True, False])
    assert (confidence.updated(99, "supports", 5), confidence.updated(1, "challenges", 5)) == (99, 1)


def test_what_if():
    group = rivals(2, trial("a", "b", ratio=0), trial("c", "d", ratio=3), trial("", "e"))
    contest, items = Contest(group.artifact), group.artifact.items
    found = confidence.what_if(contest, items["H1"]).to_json()
    assert [list(one.values()) for one in found["tests"]] == [["T2", 57.5, 35, 22.5, 4], ["T1", 51.5, 47, 4.5, 1]]
    # 51.5 + 0.15 * 48.5, and 47 * 0.7.
    assert (found["best_case"], found["worst_case"]) == (58.775, 32.9)
    supposed = confidence.what_if(contest, items["H1"], [(items["T2"], "challenges")]).to_json()
    assert (supposed["projected"], supposed["best_case"]) == (35, 36.95)


@pytest.mark.parametrize("fields", [{"status": "blocked"}, {"status": "passed", "potency_result": "fail"}])
def test_a_run_that_showed_nothing_moves_nothing_and_stays_open(fields):
    group = rivals(2, trial("a", "b", verdicts={"H1": "violated"}, **fields))
    assert Contest(group.artifact).probabilities == {"H1": 0.5, "H2": 0.5}
    assert trials.is_open(group.artifact.items["T1"])


def test_the_arena_pays_for_boldness_stated_before_the_result():
    bold = trial("a", "b", "b", boldness={"H1": "Surprising", "H2": "precise", "H3": "daring"})
    group = rivals(3, bold, trial("c", "d", "c", boldness="specific"), trial("same", "same", "same"))
    known = result(group, "T1", H1=True, H2=False, H3=False) | result(group, "T2", H1=False, H2=True)
    group.say(fence("EDIT", "tests", "T1", boldness={"H2": "vague"}))
    found = arena(Contest(group.artifact, first_result=known))
    assert [(one.hypothesis.id, one.score, one.survived, one.faced) for one in found.competitors] == [
        ("H1", 3 - 1.5, 1, 2),
        ("H2", -2 + 1.5, 1, 2),
        ("H3", -1, 0, 1),
    ]
    assert [(one.power, bool(one.flag)) for one in found.tests] == [(0.6667, False), (0.6667, False), (0, True)]
    assert found.leader == "H1" and "'daring'" in found.notes[0] and "once its result was known" in found.notes[1]


def test_the_last_one_standing_is_champion_only_if_it_survived_a_test():
    group = rivals(2, trial({"outcome": "a", "boldness": "precise"}, "b"))
    group.say(fence("KILL", "hypotheses", "H2", reason="Too slow."))
    assert [one.status for one in arena(Contest(group.artifact)).competitors] == ["active", "eliminated"]
    result(group, "T1", H1=True)
    first = arena(Contest(group.artifact)).competitors[0]
    assert (first.status, first.score) == ("champion", 2)


def forecasts(*groups):
    """Each group is a probability, its hits and its misses."""
    return [
        Forecast("t", "L", p, happened) for p, hits, misses in groups for happened in [True] * hits + [False] * misses
    ]


@pytest.mark.parametrize(
    ("groups", "brier", "bias", "lean"),
    [
        # (2 * 0.01 + 3 * 0.81) / 5
        ([(0.9, 2, 3)], 0.49, 0.5, "overconfident"),
        # To be sure that it won't happen is confidence too.
        ([(0.1, 3, 2)], 0.49, 0.5, "overconfident"),
        ([(0.6, 10, 0)], 0.16, -0.4, "underconfident"),
        ([(0.8, 4, 1)], 0.16, 0, "no clear lean"),
        # One more miss than expected in five could be chance.
        ([(0.8, 3, 2)], 0.28, 0.2, "no clear lean"),
        ([(0.5, 5, 0)], 0.25, 0, "no clear lean"),
        ([(1, 2, 1), (0, 0, 2)], 0.2, 0.2, "overconfident"),
    ],
)
def test_calibration(groups, brier, bias, lean):
    found = calibrate("Ann", forecasts(*groups))
    assert (found.brier, found.bias, found.lean) == (approx(brier), approx(bias), lean)
    json.dumps(found.to_json(), allow_nan=False)


def test_reliability_bins_and_too_little_data():
    found = calibrate("Ann", forecasts((0.6, 1, 1), (0.9, 1, 0), (1, 1, 0), (0, 0, 1)))
    assert found.bins == [(0, 0.2, 1, 0, 0), (0.6, 0.8, 2, 0.6, 0.5), (0.8, 1, 2, 0.95, 1)]
    few = calibrate("Ann", [*forecasts((0.9, 4, 0)), Forecast("t", "L", 0.9, None)])
    assert (few.brier, few.lean, few.bins) == (None, None, []) and "4 of the 5" in few.message
