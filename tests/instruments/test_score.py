"""Good work raises the score, and padding does not. Every figure here was worked out from the rules by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cockpit.instruments import coverage, gates, rubric
from cockpit.instruments.score import grade_of, score
from cockpit.instruments.sources import Sources
from cockpit.instruments.work import Work
from cockpit.protocol.deltas import Delta
from tests.protocol.building import Group, hypothesis, sound_reply
from tests.support import fence

SOURCES = Sources({1, 2}, {"EV-001"})
KEYWORDS = "A surprising paradox, yet however: rethink the alternative, measure and quantify, because it causes this."
TEST = {"procedure": "Build twice.", "expected_outcomes": {"H1": "faster", "H2": "slower"}}


def points(group):
    return [dimension.points for dimension in score(Work(group.artifact, SOURCES)).dimensions]


def marks(group):
    return {mark.criterion.id: mark for one in score(Work(group.artifact, SOURCES)).dimensions for mark in one.marks}


@pytest.fixture
def group():
    """Two rivals, and a test that tells them apart: 6 for the test, and 6 for the only pair."""
    group = Group()
    group.say(fence("EDIT", "research_thread", statement="Why?"), hypothesis("cache"), hypothesis("disk"))
    group.say(fence("ADD", "tests", **TEST))
    assert points(group) == [0, 0, 12, 0, 0, 0, 0]
    return group


def test_an_empty_thread_scores_nothing_and_says_what_is_missing():
    data = score(Work(Group().artifact, SOURCES)).to_json()
    assert (data["total"], data["max"], data["grade"]) == (0, 120, "F")
    assert [one["max"] for one in data["dimensions"]] == [20, 20, 20, 15, 15, 10, 20]
    assert all(one["reasons"][0].startswith("Missing: ") for one in data["dimensions"])


def test_grades_change_at_their_percentages():
    assert "".join(map(grade_of, (108, 107, 96, 95, 84, 83, 72, 71))) == "ABBCCDDF"


def test_a_kill_earns_more_the_better_it_is_grounded(group):
    group.say(fence("KILL", "hypotheses", "H2", reason="T1 was faster on the same disk."))
    assert (points(group)[1], marks(group)["reasoned_kill"].items) == (8, ["H2"])
    group.say(fence("EDIT", "tests", "T1", status="passed"))
    assert points(group)[1] == 8
    group.say(fence("EDIT", "tests", "T1", result="It was faster."))
    assert points(group)[1] == 8 + 6 + 3
    group.say(fence("EDIT", "tests", "T1", verdicts={"H2": "violated"}))
    assert points(group) == [0, 20, 12, 0, 0, 5, 0]
    group.say(fence("EDIT", "tests", "T1", potency_result="fail"))
    assert points(group) == [0, 8, 12, 0, 0, 0, 0]


def test_a_reworded_rival_is_no_third_alternative_until_something_tells_them_apart(group):
    group.say(fence("ADD", "hypotheses", claim="Really, it is the cache.", mechanism="Misses.", third_alternative=True))
    assert points(group)[4] == 0
    group.say(fence("EDIT", "tests", "T1", expected_outcomes={"H3": "the same"}))
    assert points(group)[4] == 15


def test_a_reason_counts_in_a_script_without_spaces(group):
    group.say(fence("KILL", "hypotheses", "H2", reason="同じディスクでも速かった"))
    assert points(group)[1] == 8


def test_each_potency_check_counts_and_copies_of_a_good_test_do_not(group):
    group.say(*(fence("ADD", "tests", **TEST | {"procedure": f"Build on {day}."}) for day in ("Monday", "Friday")))
    seen = []
    for test in ("T1", "T2", "T3"):
        group.say(fence("EDIT", "tests", test, potency_check="A known slow build is timed as slow."))
        group.say(fence("ADD", "tests", **TEST, name=f"Copy of {test}", potency_check="A control."))
        seen.append(marks(group)["potency"].points)
    assert seen == [4, 6, 8]


PADDING = {
    "keywords in the question": [fence("EDIT", "research_thread", statement=KEYWORDS, context=KEYWORDS)],
    "keywords in a test": [fence("EDIT", "tests", "T1", potency_check=KEYWORDS, feasibility=KEYWORDS)],
    "a placeholder": [fence("EDIT", "tests", "T1", potency_check="N/A", feasibility="TBD")],
    "the procedure as its own control": [fence("EDIT", "tests", "T1", potency_check="Build twice!")],
    "a critique of keywords": [fence("ADD", "critiques", attack=KEYWORDS, evidence=KEYWORDS, target="H1")],
    "an assumption of keywords": [fence("ADD", "assumptions", statement=KEYWORDS, load=KEYWORDS, scale_check=True)],
    "a rival flagged as third": [hypothesis("cache", mechanism="Misses.", third_alternative=True)],
    "a copy, killed": [hypothesis("cache"), fence("KILL", "hypotheses", "H3", reason="It repeats H1, see §1.")],
    "the original of a copy, killed": [hypothesis("disk"), fence("KILL", "hypotheses", "H2", reason="See §1.")],
    "a straw man": [hypothesis("moon") + fence("KILL", "hypotheses", "H3", reason="The moon is far away, §1.")],
    "a kill with no reason": [fence("KILL", "hypotheses", "H2", reason="Wrong, because it is incorrect.")],
    "a source that does not exist": [fence("EDIT", "research_thread", anchors=["§99", "EV-007"])],
    "an anomaly about nothing": [fence("ADD", "anomalies", observation="It rained.", conflicts_with=["H9"])],
    "more of the protocol's keywords": [
        fence("EDIT", "tests", "T1", potency_check="Not as assumed: it enables and prevents.", feasibility="Paradoxes!")
    ],
    "one outcome, with keywords": [
        fence("ADD", "predictions", condition="Rain", predictions={"H1": "Up.", "H2": f"Up. {KEYWORDS}"})
    ],
    "a reworded copy, killed": [
        fence("ADD", "hypotheses", name="Cache, again", claim="It is the cache (v2).", mechanism="Misses."),
        fence("KILL", "hypotheses", "H3", reason="It repeats H1, see §1."),
    ],
    "one outcome, respelled": [fence("ADD", "predictions", condition="Rain", predictions={"H1": "Up.", "H2": "up"})],
}


@pytest.mark.parametrize("name", PADDING)
def test_padding_earns_nothing(group, name):
    for message in PADDING[name]:
        assert not group.say(message).rejections
    assert points(group) == [0, 0, 12, 0, 0, 0, 0]


@given(st.lists(st.integers(0, 13), min_size=1, max_size=4))
def test_no_copy_changes_the_score(places):
    group = Group()
    group.say(sound_reply())
    before, items = points(group), [item for item in group.artifact.items.values() if item.id != "RT"]
    for item in (items[place] for place in places):
        copy = item.fields | {item.section.main: f"{item.text(item.section.main).upper()} {KEYWORDS}"}
        assert group.say(fence("ADD", item.section.name, **copy)).deltas
    assert points(group) == before


def finished():
    group, outcomes = Group(), {"H1": "faster", "H2": "slower", "H3": "the same"}
    group.say(
        fence("EDIT", "research_thread", statement="Why?", anchors=["EV-001"]),
        *(
            hypothesis(name, mechanism=f"The {name} stalls.", anchors=["§1"], third_alternative=name == "clock")
            for name in ("cache", "disk", "clock")
        ),
        fence("ADD", "predictions", condition="A second build", predictions=outcomes),
        author="Gen",
    )
    group.say(
        fence(
            "ADD",
            "tests",
            **TEST | {"expected_outcomes": outcomes},
            discriminates="H1 vs H2",
            potency_check="A control.",
            command="make",
            score={"likelihood_ratio": 2, "cost": 3, "speed": 3, "ambiguity": 2},
        ),
        fence("EDIT", "tests", "T1", status="passed", result="Faster.", verdicts={"H2": "violated", "H3": "violated"}),
        author="Des",
    )
    scale = {"scale_check": True, "calculation": "400 × 3 s = 20 min", "status": "verified", "test": "Add up."}
    offer = {"evidence": "A trace.", "proposed_alternative": "The queue is slow.", "current_status": "open"}
    group.say(
        fence("ADD", "assumptions", statement="Misses explain it.", load="H1 falls.", **scale),
        fence("ADD", "anomalies", observation="Once fast.", conflicts_with=["H1"], resolution_plan="Read its log."),
        fence("ADD", "critiques", attack="Disks were not changed.", target="H2", **offer),
        *(fence("KILL", "hypotheses", one, reason=f"T1 contradicts {one}.") for one in ("H2", "H3")),
        author="Cri",
    )
    return group


def test_full_marks_can_be_had_and_each_point_names_its_items():
    found = marks(finished())
    assert points(finished()) == [20, 20, 20, 15, 15, 10, 20]
    assert [found[one].items for one in ("question_sourced", "grounded_kill", "third_distinct", "scale_check")] == [
        ["RT"],
        ["H2", "H3"],
        ["H3"],
        ["A1"],
    ]


def test_feedback_is_what_is_worth_most_of_what_can_be_done_now(group):
    def best():
        return [(mark.criterion.id, mark.missing) for mark in score(Work(group.artifact, SOURCES)).best_changes()]

    assert best() == [("potency", 8), ("critique_argued", 6), ("question_sourced", 5)]
    group.say(fence("EDIT", "tests", "T1", status="passed", result="Faster.", verdicts={"H2": "violated"}))
    assert best()[0] == ("reasoned_kill", 8) and marks(group)["reasoned_kill"].change.endswith("(see H2).")


@pytest.mark.parametrize(
    ("agent", "role", "levels", "total", "maximum", "full"),
    [
        # 3 + 3 + 3 * 2. Level separation (4.5) is unscored.
        ("Gen", "hypothesis_generator", [3, 3, 0, None, 3, 0], 12, 14.5, 19),
        # 3 + 3 * 2 + 2 * 2 + 2 * 0.5. It cites nothing (3), and object transposition (1) is unscored.
        ("Des", "test_designer", [3, None, 0, 3, 2, None, 2], 14, 17.5, 21.5),
        # Of the 5 items touched 2 have reasons, and X1 has no status: 3 + 0.6 + 1.5 * (3 + 1 + 3 + 3).
        ("Cri", "adversarial_critic", [3, None, 1.2, 3, 1, 3, 3], 18.6, 22.5, 25.5),
    ],
)
def test_rubrics(agent, role, levels, total, maximum, full):
    work = Work(finished().artifact, SOURCES)
    touched = [item for item in work.artifact.items.values() if agent in (item.added.author, item.text("killed_by"))]
    deltas = [
        Delta(operation="EDIT", section="", target=item.id, rationale=item.text("kill_reason") * (agent == "Cri"))
        for item in touched
    ]
    data = rubric.card(work, rubric.Contribution(agent, role, deltas), []).to_json()
    assert [one["level"] for one in data["criteria"]] == levels
    assert (data["points"], data["max"], data["rubric_max"]) == (total, maximum, full)


def test_operators_count_by_their_work_or_their_card_and_not_by_their_name():
    group = Group()
    group.say(sound_reply(), fence("EDIT", "research_thread", context="Recode, Amplify, Dephase, Cross-Domain, DIY."))
    work = Work(group.artifact, SOURCES)
    used = coverage.used(work, {})
    assert list(used) == ["exclusion_test", "exception_quarantine", "materialize", "potency_check"]
    assert coverage.warnings(work, used)[0].startswith("Under half of the operators used: 4 of 15.")
    cards = {card: ["H1"] for card in ("recode", "amplify", "dephase", "level_split")}
    assert coverage.warnings(work, coverage.used(work, cards)) == []


def test_a_fault_is_laid_at_its_authors_door(group):
    group.say(fence("EDIT", "hypotheses", "H1", mechanism="Misses.", anchors=["§1", "§99"]), author="Bob")
    group.say(fence("KILL", "hypotheses", "H2", reason="I doubt disks matter."), author="Cat")
    assert [fault[:3] for fault in gates.faults(Work(group.artifact, SOURCES), [("Dan", 7)])] == [
        ("valid_json", "Dan", ""),
        ("real_anchors", "Bob", "H1"),
        ("required_fields", "Ann", "T1"),
        ("potency_check", "Ann", "T1"),
        ("kill_evidence", "Cat", "H2"),
    ]
