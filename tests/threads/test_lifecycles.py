"""The lifecycle commands and prediction locks, typed as an operator would."""

import hashlib
import shlex

import pytest

from tests.support import fence
from tests.threads.acting import items, lint_ids, rivals_and_a_test


@pytest.fixture
def do(cockpit, thread):
    rivals_and_a_test(cockpit)
    return lambda line, status=0: cockpit.json(*shlex.split(line), status=status)


def test_a_command_and_a_delta_change_the_same_item(cockpit, do):
    do("hypothesis activate H-RS20260115-001")
    cockpit.say("GreenValley", fence("ADD", "critiques", target="H1", attack="Too simple."))
    assert do("session status")["funnel"]["under_attack"] == 1
    do("critique respond C-RS20260115-001 --response 'It is enough.' --action modified --by BlueLake")
    do("hypothesis validate h1 --test T-RS20260115-001")
    assert [(change["value"], change["author"]) for change in do("blame H1 state")] == [
        ("proposed", "BlueLake"),
        ("active", "operator"),
        ("under_attack", "GreenValley"),
        ("active", "BlueLake"),
        ("validated", "operator"),
    ]


def test_the_other_states_and_lineage(do):
    created = do("hypothesis create --session-id RS20260115 --statement Neither. --origin third_alternative --draft")
    assert (created["id"], created["state"], created["third_alternative"]) == ("H3", "draft", True)
    verbs = ("submit", "activate", "park", "reactivate", "undermine")
    states = [do(f"hypothesis {verb} H3")["state"] for verb in verbs]
    assert states == ["proposed", "active", "dormant", "active", "assumption_undermined"]
    assert do("hypothesis refine H3 --statement 'Both at once.'")["parent"] == "H3"
    assert do("hypothesis show H3")["lineage"] == {"ancestors": [], "children": ["H4"]}
    assert [one["compound_id"] for one in do("hypothesis list --state refined")] == ["H-RS20260115-003"]


def test_an_illegal_move_is_refused_with_the_legal_ones(lab, do):
    head = lab.ledger.head()
    error = do("hypothesis validate H1", 1)["error"]
    assert (error["code"], "activate" in error["message"], lab.ledger.head()) == ("ILLEGAL_MOVE", True, head)
    assert do("hypothesis kill H1 --test T1 --reason Refuted.")["killed"]
    assert "final" in do("hypothesis kill H1 --reason Again.", 1)["error"]["message"]


@pytest.mark.parametrize(
    "line",
    [
        "hypothesis show H9",
        "hypothesis activate T1",
        "hypothesis kill H1 --test T9 --reason No.",
        "hypothesis show H-RS20200101-001 --thread-id RS20260115",
        "critique create --target H9 --attack No.",
        "experiment record --test-id T-RS20200101-001 --exit-code 0",
    ],
)
def test_an_unknown_item_is_bad_usage(do, line):
    assert do(line, 2)["error"]["code"] == "UNKNOWN_ITEM"


def test_a_potent_result_suggests_a_kill(cockpit, do):
    assert do("test bind T1 H2 --violated", 1)["error"]["code"] == "NO_RESULT"
    do("test execute T1 --result Faster. --potency-pass --confidence medium --by GreenCastle --notes n=3")
    do("test bind T1 H1 --matched")
    do("test bind T-RS20260115-001 H-RS20260115-002 --violated --reason 'It was faster.' --by GreenCastle")
    assert [one["hypothesis"] for one in do("test suggest-kills T1")] == ["H2"]
    assert do("test suggest-kills T1 --confidence high") == []
    assert not items(cockpit)["H2"]["killed"]


@pytest.mark.parametrize(
    "again", ["test execute T1 --result Again. --potency-pass", "experiment run --test-id T1 -- true"]
)
def test_nothing_that_was_concluded_from_a_result_outlives_it(cockpit, do, again):
    do("test execute T1 --result Faster. --potency-pass --confidence high")
    do("test bind T1 H2 --violated")
    assert cockpit(*again.split()).status == 0
    test = items(cockpit)["T1"]
    assert not any(test.get(name) for name in ("confidence", "verdicts", "actual_outcomes"))
    assert test.get("result") != "Faster."


def test_a_failed_potency_check_refutes_nothing(do):
    assert do("test execute T1 --result Nothing.", 2)["error"]["code"] == "USAGE"
    assert do("test execute T1 --result Nothing. --potency-fail")["status"] == "error"
    assert "potency" in do("test bind T1 H1 --violated", 1)["error"]["message"]


def test_falsifying_an_assumption_undermines_and_undo_restores(cockpit, do):
    links = "--affects-hypotheses H-RS20260115-001 --affects-tests T1 --load-description 'All of it'"
    created = do(f"assumption create --statement 'It fits.' --type scale_physics {links} --calculation '{{\"s\": 9}}'")
    assert (created["scale_check"], created["affects"]) == (True, ["H1", "T1"])
    assert do("assumption challenge A1 --reason Doubtful. --by GreenCastle")["status"] == "challenged"
    assert do("assumption verify A1 --evidence Measured.")["status"] == "verified"
    assert [one["item"] for one in do("assumption falsify A1 --evidence Remeasured.")["changes"]] == ["H1", "T1", "A1"]
    assert (items(cockpit)["H1"]["state"], ("WT-005", "T1") in lint_ids(cockpit)) == ("assumption_undermined", True)
    do("assumption verify A1 --evidence Again.", 1)
    do("undo")
    assert items(cockpit)["H1"]["state"] == "proposed"


def test_an_anomaly_is_deferred_with_a_reason_and_spawns_its_resolution(do):
    do("anomaly create --observation Flickers. --source-type experiment --source-ref T1 --conflicts-with H1,H2")
    do("anomaly defer X1", 2)
    assert do("anomaly defer X-RS20260115-001 --reason Later.")["status"] == "deferred"
    assert do("anomaly reactivate X1")["status"] == "active"
    assert do("anomaly spawn-hypothesis X1 --statement 'A race.'")["parent"] == "X1"
    resolved = do("anomaly resolve X1 --by H-RS20260115-003 --notes Explained.")
    assert (resolved["status"], resolved["resolved_by"]) == ("resolved", "H3")


def test_a_critique_is_dismissed_or_accepted_as_fatal(cockpit, do):
    do("critique create --target framing --attack 'Wrong level.' --evidence-to-confirm Traces. --severity critical")
    assert do("critique dismiss C1 --reason Unfounded.")["status"] == "dismissed"
    do("critique accept C1 --response Yes.", 1)
    do("critique create --target H2 --attack Impossible.")
    do("critique accept C2 --action killed --response 'It is right.'")
    assert (items(cockpit)["H2"]["state"], items(cockpit)["H2"]["kill_reason"]) == ("killed", "It is right.")


def test_a_lock_comes_before_its_result(cockpit, do):
    lock = do("prediction lock --test T1 --hypothesis H1 --probability 80% --by BlueLake")
    assert lock["seal"] == hashlib.sha256(f"faster{lock['locked_at']}".encode()).hexdigest()
    assert do("prediction lock --test T1 --hypothesis H1 --probability 0.1 --by BlueLake", 1)
    assert do("prediction lock --test T1 --hypothesis H2 --probability 80", 2)["error"]["code"] == "BAD_PROBABILITY"
    assert do("prediction reveal L1", 1)["error"]["code"] == "NO_RESULT"
    do("test execute T1 --result Slower. --potency-pass")
    do("test bind T1 H1 --violated")
    revealed = do("prediction reveal L1")
    assert (revealed["outcome"], revealed["probability"], revealed["integrity"]) == ("refuted", 0.8, 100)
    assert revealed["locked_seq"] < revealed["result_seq"]
    do("undo")
    do("undo")
    assert do("prediction lock --test T1 --hypothesis H2 --probability 0.9", 1)["error"]["code"] == "TOO_LATE"


def test_amendments_cost_integrity_and_a_late_one_is_linted(cockpit, do):
    do("prediction lock --test T1 --hypothesis H1 --probability 0.8")
    assert do("prediction amend L1 --type clarification --reason Vague. --text 'Twice as fast.'")["integrity"] == 90
    do("test execute T1 --result Slower. --potency-pass")
    assert ("WP-L01", "T1") not in lint_ids(cockpit)
    kinds = ("scope_change", "reinterpretation", "retraction")
    assert [do(f"prediction amend L1 --type {kind} --reason Oops.")["integrity"] for kind in kinds] == [65, 30, 0]
    assert (do("prediction list")[0]["text"], ("WP-L01", "T1") in lint_ids(cockpit)) == ("faster", True)


@pytest.mark.parametrize("one_message", [True, False])
def test_an_outcome_rewritten_with_or_after_its_result_is_linted(cockpit, do, one_message):
    parts = [fence("EDIT", "tests", "T1", status="failed"), fence("EDIT", "tests", "T1", expected={"H1": "slower"})]
    for body in ["".join(parts)] if one_message else parts:
        cockpit.say("RedForest", body)
    assert ("WP-L01", "T1") in lint_ids(cockpit)
