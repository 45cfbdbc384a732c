import pytest

from cockpit.protocol.diff import diff
from cockpit.protocol.divergence import divergence
from cockpit.protocol.lifecycle import FUNNEL_STATES, LIVE_STATES
from cockpit.protocol.status import convergence, funnel, phase
from tests.protocol.building import Group, codes, hypothesis
from tests.support import fence


def edit(item_id, **payload):
    return fence("EDIT", None, item_id, **payload)


def kill(item_id):
    return fence("KILL", None, item_id, reason=f"{item_id} was refuted.")


def predict(**predictions):
    return fence("ADD", "predictions_table", condition="Warm", predictions=predictions)


@pytest.fixture
def group():
    group = Group()
    group.say(hypothesis("cache", anchors=["§1"]), hypothesis("disk"))
    return group


def test_a_killed_id_is_not_used_again(group):
    group.say(kill("H2"), hypothesis("clock"), author="Bob")
    assert list(group.artifact.items) == ["H1", "H2", "H3"]
    assert (group["H2"]["killed_by"], group["H2"]["kill_reason"]) == ("Bob", "H2 was refuted.")
    assert codes(group.say(edit("H2", claim="Again.")).rejections) == ["TARGET_KILLED"]
    group.say(kill("H2"), author="Cy")
    assert group["H2"]["killed_by"] == "Bob"


def test_maps_merge_and_lists_join_unless_replaced(group):
    group.say(predict(H1="up", H2="down"), edit("P1", predictions={"H2": "flat"}), edit("H1", anchors=["§2", "§1"]))
    assert (group["P1"]["predictions"], group["H1"]["anchors"]) == ({"H1": "up", "H2": "flat"}, ["§1", "§2"])
    group.say(edit("P1", predictions={"H1": "x"}, replace=True), edit("H1", anchors=["§3"], replace=True))
    assert (group["P1"]["predictions"], group["H1"]["anchors"]) == ({"H1": "x"}, ["§3"])


def test_only_overwriting_another_author_is_a_conflict(group):
    group.say(edit("H1", claim="Mine."))
    group.say(edit("H1", claim="No, mine.", mechanism="New.", state="active"), author="Bob")
    [conflict] = group.artifact.conflicts
    assert conflict[:5] == ("H1", "claim", "Mine.", "Ann", "No, mine.")
    assert group["H1"]["claim"] == "No, mine."


def test_an_alias_belongs_to_its_author(group):
    group.say(predict(H1="up"), hypothesis("clock", id="H1"), author="Bob")
    assert group["P1"]["predictions"] == {"H3": "up"}
    group.say(edit("H1", mechanism="Bob's."), author="Bob")
    group.say(edit("H1", mechanism="Cy's."), author="Cy")
    assert (group["H3"]["mechanism"], group["H1"]["mechanism"]) == ("Bob's.", "Cy's.")


def test_next_round_a_real_id_wins_over_an_alias(group):
    group.say(hypothesis("clock", id="H1"), hypothesis("net", id="H-NET"), author="Bob")
    group.round = 2
    assert [delta.target for delta in group.say(kill("H1"), author="Bob").deltas] == ["H1"]
    assert group.say(fence("KILL", "hypotheses", "h-net", reason="No."), author="Cy").deltas[0].target == "H4"


@pytest.mark.parametrize("aliases", [("H-clock-1", "H-net-1"), ("H-sha-256", "H-aes-256")])
def test_aliases_that_end_in_the_same_number_stay_apart(group, aliases):
    first, second = aliases
    group.say(hypothesis("clock", id=first), hypothesis("net", id=second), predict(**{first: "a", second: "b"}))
    assert group["P1"]["predictions"] == {"H3": "a", "H4": "b"}


def test_an_alias_is_resolved_in_a_longer_key_and_in_discriminates(group):
    test = fence("ADD", "tests", name="t", discriminates="H7 vs H-bond", expected_outcomes={"H7 (clock)": "a"})
    group.say(hypothesis("clock", id="H7"), test)
    assert (group["T1"]["discriminates"], group["T1"]["expected_outcomes"]) == ("H3 vs H-bond", {"H3 (clock)": "a"})


def test_a_reference_to_a_rejected_item_does_not_land_on_its_neighbour():
    group = Group()
    lost = hypothesis("disk", id="H2")
    reading = group.say(
        hypothesis("cache", id="H1"), lost.replace(",", "", 1), hypothesis("clock", id="H3"), kill("H2")
    )
    assert codes(reading.rejections) == ["INVALID_JSON", "UNCLEAR_REFERENCE"]
    group.say(lost, kill("H2"))
    assert [item.title for item in group.artifact.items.values() if item.killed] == ["disk"]


def test_a_compound_id_of_another_thread_is_not_ours(group):
    sessions = ("rs20260115",)
    assert group.say(kill("H-RS20260115-002"), sessions=sessions).deltas[0].target == "H2"
    assert codes(group.say(kill("H-RS20250101-001"), sessions=sessions).rejections) == ["INVALID_TARGET"]


def test_in_a_blind_round_numbers_mean_the_authors_own_items(group):
    group.say(hypothesis("clock"), hypothesis("net"), predict(H1="a", H2="b"), author="Bob", hidden=["H1", "H2"])
    assert group["P1"]["predictions"] == {"H3": "a", "H4": "b"}


PATHS = {
    "draft": [],
    "proposed": ["proposed"],
    "active": ["proposed", "active"],
    **{state: ["proposed", "active", state] for state in (*LIVE_STATES[3:], "validated")},
}


@pytest.mark.parametrize("state", PATHS)
def test_a_kill_is_legal_from_every_live_state(state):
    group = Group()
    group.say(hypothesis("cache", state="draft"), *(edit("H1", state=step) for step in PATHS[state]))
    assert [name for name in FUNNEL_STATES if funnel(group.artifact)[name]] == [state]
    assert codes(group.say(kill("H1")).rejections) == (["ILLEGAL_MOVE"] if state == "validated" else [])


def test_an_illegal_move_names_the_legal_ones(group):
    [rejection] = group.say(edit("H1", state="validated")).rejections
    assert "activate (to active)" in rejection.fix
    assert group["H1"]["state"] == "proposed"


def test_an_attack_lasts_until_its_last_critique_is_answered(group):
    group.say(*(fence("ADD", "critiques", target="H1", attack=attack) for attack in ("One.", "Two.")))
    group.say(edit("C1", status="addressed"))
    assert group["H1"]["state"] == "under_attack"
    group.say(edit("C2", status="dismissed"))
    assert group["H1"]["state"] == "active"


def test_a_falsified_assumption_undermines_all_that_rests_on_it(group):
    group.say(
        fence("ADD", "assumptions", statement="Base.", affects=["A2"]),
        fence("ADD", "assumptions", statement="Middle.", load="H1 falls.", affects=["A1"]),
        fence("ADD", "tests", name="t", assumptions=["A2"]),
        edit("A1", status="falsified"),
    )
    assert (group["H1"]["state"], group["H2"]["state"]) == ("assumption_undermined", "proposed")
    assert (group["A2"]["status"], group["T1"]["undermined_by"]) == ("challenged", ["A1"])
    group.say(hypothesis("late", assumptions=["A1"]))
    assert group["H3"]["state"] == "assumption_undermined"


def test_diff_names_items_and_fields(group):
    before = group.artifact.scratch()
    group.say(edit("H1", claim="New."), kill("H2"), hypothesis("clock"))
    found = diff(before, group.artifact)
    assert [(one.item.id, one.kind) for one in found] == [("H1", "changed"), ("H2", "killed"), ("H3", "added")]
    assert found[0].fields == [("claim", "It is the cache.", "New.")]


def test_convergence_says_why(group):
    assert convergence(group.artifact, 1) is None
    group.round = 2
    assert convergence(group.artifact, 2) == "round 2 changed nothing"
    group.say(kill("H1"), hypothesis("clock"))
    assert convergence(group.artifact, 2) is None
    group.say(kill("H2"))
    assert convergence(group.artifact, 2) == "round 2 killed more hypotheses (2) than it added (1)"
    group.say(edit("H3", state="active"), edit("H3", state="validated"))
    assert convergence(group.artifact, 2) == "H3 is validated"


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"asked": ""}, "not_started"),
        ({"answered": "z"}, "awaiting_responses"),
        ({"answered": "a"}, "partially_complete"),
        ({"answered": "ab"}, "awaiting_compilation"),
        ({"published": True}, "compiled"),
        ({"published": True, "critiqued": True}, "in_critique"),
        ({"published": True, "closed": True}, "closed"),
    ],
)
def test_phase(facts, expected):
    usual = {"closed": False, "published": False, "critiqued": False, "asked": "ab", "answered": ""}
    assert phase(**usual | facts) == expected


@pytest.mark.parametrize(
    ("extra", "severity"),
    [
        ("", "none"),
        (edit("H1", mechanism="Reworded."), "minor"),
        (fence("ADD", "tests", name="Time it"), "moderate"),
        (kill("H1"), "major"),
    ],
)
def test_divergence_ignores_order_and_weighs_the_rest(extra, severity):
    one, other = Group(), Group()
    cache, disk = hypothesis("cache", claim="Entries expire early."), hypothesis("disk", claim="Writes block.")
    one.say(cache, disk)
    other.say(disk, cache, extra)
    assert divergence(one.artifact, other.artifact)["severity"] == severity
