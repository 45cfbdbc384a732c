"""Lint and the score serve the answer: a kill costs nothing, and a solved thread owes no more work."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cockpit.instruments import gates, information
from cockpit.instruments.beliefs import Contest
from cockpit.instruments.score import score
from cockpit.instruments.sources import Sources
from cockpit.instruments.work import Work
from cockpit.protocol import tables
from cockpit.protocol.document import Document
from cockpit.protocol.lint import Context, fold, lint
from cockpit.protocol.parse import parse_artifact
from cockpit.protocol.render import render
from cockpit.protocol.schema import HYPOTHESES
from cockpit.protocol.status import funnel
from tests.protocol.building import META, Group, hypothesis
from tests.support import fence

OWN = META | {"format": 1}
QUESTION = fence("EDIT", "research_thread", statement="Why?")
RUNNABLE = {"command": "./count.sh", "checks": {"H1": "misses > 9", "H2": "misses <= 9"}, "control": "rows == 5"}


def report(group, meta=OWN, **context):
    return lint(Document(meta, group.artifact), Context(**{"transcript": {1}, "evidence": ()} | context))


def errors(group, **context):
    return [one.id for one in report(group, **context).violations if one.severity == "error"]


def work(group):
    return Work(group.artifact, Sources({1}))


def edit(item_id, **fields):
    return fence("EDIT", None, item_id, **fields)


def kill(item_id, reason="It does not fit.", **fields):
    return fence("KILL", None, item_id, reason=reason, **fields)


def rivals(*more):
    group = Group()
    group.say(QUESTION, hypothesis("cache", anchors=["§1"]), hypothesis("disk", anchors=["§1"]), *more)
    return group


ids = st.sampled_from(["H1", "H2", "H3", "H4"])
outcomes = st.dictionaries(ids, st.sampled_from(["faster", "slower", "indeterminate"]), min_size=1)
reasons = st.sampled_from(["No.", "The disk was idle.", "T1 was faster.", "See §1."])
hypotheses = st.builds(
    lambda name, more: hypothesis(name, mechanism=f"The {name} stalls.", **more),
    st.sampled_from(["cache", "cold cache", "disk", "clock"]),
    st.fixed_dictionaries(
        {},
        optional={
            "third_alternative": st.just(True),
            "state": st.just("draft"),
            "parent": ids,
            "assumptions": st.just(["A1"]),
        },
    ),
)
moves = st.one_of(
    st.builds(lambda said: fence("ADD", "predictions", condition=str(said), predictions=said), outcomes),
    st.builds(lambda said: fence("ADD", "tests", procedure="Time it.", expected_outcomes=said), outcomes),
    st.builds(lambda one: edit("T1", status="passed", result="Fast.", verdicts={one: "violated"}), ids),
    st.builds(lambda one: fence("ADD", "critiques", attack="Too small.", evidence="A trace.", target=one), ids),
    st.builds(
        lambda one, state: edit(one, state="active") + edit(one, state=state),
        ids,
        st.sampled_from(["refined", "dormant", "validated"]),
    ),
    st.builds(lambda one, other: edit(one, state="dormant", same_as=other), ids, ids),
    st.builds(kill, ids, reasons),
    st.just(fence("ADD", "assumptions", statement="It is warm.")),
)
THREE = [hypothesis("cache"), hypothesis("disk"), hypothesis("clock", third_alternative=True)]


@settings(max_examples=150, deadline=None)
@given(st.lists(hypotheses, min_size=2, max_size=6), st.lists(moves, max_size=8), st.permutations(range(6)), reasons)
@example(THREE, [fence("ADD", "predictions", predictions={"H1": "up", "H2": "up", "H3": "down"})], [2, 1, 0], "No.")
@example([*THREE[:2], hypothesis("net", state="draft")], [kill("H1", "See §1.")], [2], "No.")
@example([hypothesis("cache"), *(hypothesis("cache", parent="H1", mechanism=one) for one in "ab")], [], [0], "No.")
def test_killing_a_hypothesis_never_makes_lint_or_the_score_worse(slate, later, order, reason):
    def standing():
        summary = report(group).summary
        return summary["errors"], summary["warnings"], -score(work(group)).total

    group = Group()
    for message in (QUESTION, *slate, *later):
        group.say(message)
    for number in order:
        before = standing()
        group.say(kill(f"H{number + 1}", reason))
        assert all(now <= then for now, then in zip(standing(), before, strict=True))


@pytest.mark.parametrize(
    "ending",
    [
        edit("H1", state="active") + edit("H1", state="validated"),
        kill("H2", test_used="T1"),
        edit("T1", status="passed") + kill("H2", "T1 showed an idle disk."),
        edit("T1", status="failed", verdicts={"H2": "violated"}) + kill("H2"),
    ],
)
def test_a_solved_thread_has_no_errors_but_its_real_faults(ending):
    group = rivals(fence("ADD", "tests", name="Half written"))
    assert {"EP-001", "ET-003", "EH-003", "ER-002"} < set(errors(group))
    group.say(ending)
    assert errors(group) == []
    assert "Add a rival" not in information.rank(Contest(group.artifact)).headline
    group.say(edit("H1", anchors=["EV-007"]))
    assert errors(group) == ["EP-E01"]


def test_a_survivor_that_no_test_left_is_no_answer():
    group = rivals(fence("ADD", "tests", **RUNNABLE), kill("H2", "T1 would refute it."))
    assert "EP-001" in errors(group)


@pytest.mark.parametrize("count", [0, 1, 9])
def test_a_thread_of_ask_has_no_quotas_and_nor_has_its_file(count):
    group = Group()
    group.say(QUESTION, *(hypothesis(f"cause {n}", anchors=["app.py:1"], patch="workspace") for n in range(count)))
    document = Document(OWN | {"asked": True}, group.artifact)
    for one in (document, parse_artifact(render(document))):
        summary = lint(one, Context()).summary
        assert (summary["errors"], summary["warnings"]) == (0, 0)


def test_another_tools_unsolved_artifact_counts_only_live_rivals():
    group = rivals(kill("H2"))
    assert ("EH-001" in errors(group, meta=META), "EH-001" in errors(group)) == (True, False)


def test_a_command_with_checks_and_a_control_is_a_whole_test():
    group = rivals(fence("ADD", "tests", **RUNNABLE))
    about = {one.id for one in report(group).violations if one.item == "T1" or one.id == "WH-005"}
    assert about == {"WT-003", "IT-002"}
    assert [fault for fault in gates.faults(work(group)) if fault.item == "T1"] == []
    assert [one.points for one in score(work(group)).dimensions][2] == 20
    assert [tuple(cells[0][1]) for _, cells in tables.matrix(group.artifact)] == [
        ("predicted", "misses > 9"),
        ("predicted", "misses <= 9"),
    ]


def test_a_merged_twin_is_neither_counted_nor_linted():
    group = rivals(hypothesis("cache", anchors=["a hunch"]))
    group.say(fence("ADD", "tests", **RUNNABLE | {"checks": {"H3": "misses > 9", "H2": "misses <= 9"}}))
    assert any(one.item == "H3" for one in report(group).violations)
    group.say(edit("H3", state="active"), edit("H3", state="dormant", same_as="H1"))
    assert [one.id for one in report(group).violations if one.item in ("H1", "H3")] == ["IH-001"]
    assert sum(map(len, funnel(group.artifact).values())) == len(group.artifact.section(HYPOTHESES)) - 1
    assert (work(group).ids, work(group).camps["T1"]) == (["H1", "H2"], [["H1"], ["H2"]])
    assert [fault for fault in gates.faults(work(group)) if fault.item == "H3"] == []


def test_repeated_findings_fold_into_one_line():
    keyed = {"cold cache": "faster", "slow disk": "the same"}
    group = rivals(*(fence("ADD", "tests", name=name, expected_outcomes=keyed) for name in "ab"))
    found = report(group).violations
    lines = {line.first.id: line.message for line in fold(found)}
    assert len(fold(found)) == len({one.id for one in found}) < len(found)
    assert lines["ET-002"] == "T1 has no procedure; likewise T2"
    assert lines["WT-101"] == "T1 speaks of 'cold cache', which is not a hypothesis; 3 more like it in T1, T2"
