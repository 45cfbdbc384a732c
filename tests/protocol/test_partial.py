"""What is legal in a delta applies, and agreement is an answer."""

import pytest

from tests.protocol.building import Group, codes, hypothesis
from tests.support import fence


def edit(item_id, **payload):
    return fence("EDIT", None, item_id, **payload)


@pytest.fixture
def group():
    group = Group()
    group.say(*map(hypothesis, ("cache", "disk", "net", "key")), fence("ADD", "tests", name="Warm"))
    group.say(fence("ADD", "critiques", attack="Small.", target="H4"), fence("ADD", "critiques", attack="Odd."))
    group.say(*(fence("KILL", None, item, reason="No.") for item in ("H2", "T1")), edit("C2", status="addressed"))
    group.say(edit("H3", state="active"), edit("H3", state="validated"))
    group.round = 2
    return group


@pytest.mark.parametrize(
    ("item", "field", "value", "code"),
    [
        ("H1", "state", "validated", "ILLEGAL_MOVE"),
        ("H1", "state", "killed", "MISSING_REASON"),
        ("H1", "same_as", "H9", "INVALID_TARGET"),
        ("C2", "status", "dismissed", "ILLEGAL_MOVE"),
    ],
)
def test_one_illegal_field_goes_back_and_the_rest_applies(group, item, field, value, code):
    before = group[item]
    [rejection] = group.say(edit(item, anchors=["§1"], **{field: value})).rejections
    assert group[item] == before | {"anchors": ["§1"]}
    assert (rejection.code, f"without {field}" in rejection.message) == (code, True)


def test_a_delta_that_applied_in_part_can_be_sent_again(group):
    wanted = edit("H1", state="validated", mechanism="Misses.")
    applied = {delta.digest for delta in group.say(wanted).deltas}
    group.say(edit("H1", state="active"), wanted, applied=applied)
    assert group["H1"]["state"] == "validated"


@pytest.mark.parametrize(
    "again",
    [
        fence("KILL", None, "H2", reason="Indeed."),
        fence("KILL", None, "H2"),
        edit("H2", state="killed"),
        edit("T1", status="killed"),
        edit("C2", status="addressed"),
        edit("H3", state="validated"),
        edit("H3", state="active"),
    ],
)
def test_agreeing_with_a_move_is_an_answer(group, again):
    before = dict(group.artifact.items)
    reading = group.say(again, author="Bob", expected=True)
    assert (reading.rejections, bool(reading.deltas or reading.passed)) == ([], True)
    assert group.artifact.items == before


@pytest.mark.parametrize(
    "merge", [edit("H4", state="dormant", same_as="H1"), fence("KILL", None, "H4", same_as="H1", reason="A twin.")]
)
def test_a_twin_is_merged_in_one_delta_and_only_one_way(group, merge):
    assert group.say(merge).rejections == []
    assert group.say(edit("H1", state="dormant", same_as="H4"), author="Bob").passed
    assert (group["H1"]["state"], group["H4"]["state"], group["H4"]["same_as"]) == ("proposed", "dormant", "H1")


def test_a_validated_hypothesis_is_not_merged_away(group):
    assert codes(group.say(edit("H3", state="dormant", same_as="H1")).rejections) == ["ILLEGAL_MOVE"]
    assert "same_as" not in group["H3"]


@pytest.mark.parametrize(
    "reply",
    [
        "The fix holds. NO DELTAS",
        "I agree with the others, so **NO DELTAS**.",
        "I could not fault it: `NO DELTAS`",
        "NO DELTAS. T1 settles it.",
        "I have nothing to add — NO DELTAS.\r\n",
        "My answer is NO\xa0DELTAS",
    ],
)
def test_a_closing_no_deltas_counts(reply):
    reading = Group().say(reply, expected=True)
    assert (reading.passed, reading.rejections) == (True, [])


@pytest.mark.parametrize(
    "reply",
    [
        "I won't say NO DELTAS yet, since T1 is running.",
        "I can’t answer NO DELTAS.",
        "I won't say: NO DELTAS",
        "If T1 passes, NO DELTAS.",
        "Should I write NO DELTAS?",
        "> Fine. NO DELTAS\n\nI disagree with that.",
        "You asked for fences, or NO DELTAS on a line of its own.",
    ],
)
def test_a_mention_of_no_deltas_does_not(reply):
    assert codes(Group().say(reply, expected=True).rejections) == ["NO_DELTAS"]
