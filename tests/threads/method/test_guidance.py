"""Operator cards, the guided loop, scale checks and the coach, from the command line."""

import subprocess
import sys

import pytest

from cockpit.instruments.loop import questions
from cockpit.instruments.starters import starters
from tests.support import fence
from tests.threads.acting import everyone, inbox, items, rivals_and_a_test

EXAMPLES = {one.id: one.example for one in questions()}


def begin(cockpit):
    return cockpit.json("loop", "start", "--question", "Why is the build slow?", "--statement", EXAMPLES["claim"])


def walk_to(cockpit, phase):
    now = cockpit.json("loop")
    while now["phase"] != phase:
        now = cockpit.json("loop", "answer", now["question"]["example"])
    return now


def assume(cockpit, calculation):
    cockpit.json("assumption", "create", "--statement", "It adds up.", "--calculation", calculation)


@pytest.fixture
def hint(cockpit, monkeypatch):
    monkeypatch.delenv("COCKPIT_COACH_LEVEL")
    return lambda: (cockpit.json("coach")["hint"] or {}).get("key")


def test_a_card_goes_to_the_role_that_suits_it_with_its_item(cockpit, thread):
    rivals_and_a_test(cockpit)
    (receipt,) = cockpit.json("operator", "apply", "🎭", "t1", "--note", "Mind the {{agent}}.")
    prompt = inbox(cockpit, "RedForest")[-1]
    assert (receipt["agent"], receipt["status"]) == ("RedForest", "delivered")
    assert all(part in prompt for part in ("Potency-Check", "### T1: Warm", "H2 (proposed)", "Mind the {{agent}}."))
    assert "Applied to T1" in cockpit("operator", "list", "T1").out
    assert "level_split" not in [card["id"] for card in cockpit.json("operator", "list", "T1")]
    before = len(cockpit.json("mail", "thread"))
    assert "```delta" in cockpit.json("operator", "apply", "recode", "RT", "--print")["prompt"]
    assert len(cockpit.json("mail", "thread")) == before
    assert cockpit.error("operator", "apply", "guess", "H1")["code"] == "UNKNOWN_OPERATOR"


def test_the_loop_needs_no_agent_and_writes_each_steps_items(cockpit):
    begin(cockpit)
    assert cockpit.error("loop", "ask")["code"] == "NO_AGENTS"
    done = walk_to(cockpit, "complete")
    found = items(cockpit)
    assert list(found) == ["RT", "H1", "H2", "P1", "T1", "A1", "A2"]
    assert found["T1"]["expected_outcomes"] == {"H1": EXAMPLES["expected"], "H2": EXAMPLES["rival_expected"]}
    assert (found["H1"]["falsification"], found["A1"]["affects"]) == (EXAMPLES["forbidden"], ["T1"])
    assert "comes to 10 min" in done["remarks"][0]
    assert cockpit.json("coach", "check", "H1") == [{"item": "H1", "findings": []}]
    assert cockpit.error("loop", "answer", "More.", status=1)["code"] == "LOOP_COMPLETE"


def test_the_loop_is_left_resumed_skipped_and_gone_back_over(cockpit, thread):
    rivals_and_a_test(cockpit)
    assert cockpit.error("loop", status=1)["code"] == "NO_LOOP"
    assert cockpit.json("loop", "start", "H1")["question"]["suggestion"] == items(cockpit)["H1"]["claim"]
    cockpit.json("loop", "answer")
    walk_to(cockpit, "level_split")
    cockpit.json("loop", "answer", "The rule.")
    assert cockpit.error("loop", "answer", " ")["code"] == "EMPTY_ANSWER"
    assert cockpit.json("loop", "start", "H2")["phase"] == "sharpening"
    assert cockpit.error("loop", "back", status=1)["code"] == "NO_CHANGE"
    assert cockpit.json("loop", "start", "H1")["question"]["id"] == "machinery"
    cockpit.json("loop", "ask")
    assert "Level-Split" in inbox(cockpit, "BlueLake")[-1] and "The rule." in inbox(cockpit, "BlueLake")[-1]
    assert cockpit.json("loop", "skip")["steps"][1]["status"] == "skipped"
    assert cockpit.json("loop", "back")["question"]["id"] == "machinery"
    cockpit.json("loop", "answer", "The server.")
    cockpit.json("loop", "skip")
    assert items(cockpit)["H1"]["interpreter_level"] == "The server." and "H3" not in items(cockpit)
    walk_to(cockpit, "scale_check")
    cockpit.json("loop", "answer", "It is enough.")
    assert "✗" in cockpit.json("loop", "answer", "400 * 1.5 = 60")["remarks"][0]
    assert cockpit.json("loop", "back")["question"]["suggestion"] == "400 * 1.5 = 60"
    cockpit.json("loop", "answer", "400 * 1.5 = 600")
    assert [one["calculation"] for one in items(cockpit).values() if "calculation" in one] == ["400 * 1.5 = 600"]


def test_a_wrong_calculation_is_flagged_and_challenged(cockpit, thread):
    assert cockpit.json("scale", "check") == []
    for calculation in ("200 * 50 us = 10 ms", "200 * 50 us = 1 s", "2 m / 4 s = 0.5 s", "3 blarg = 1 m"):
        assume(cockpit, calculation)
    found = cockpit.json("scale", "check", "--challenge", status=1)
    assert [one["verdict"] for one in found] == ["ok", "wrong_arithmetic", "wrong_dimensions", "unchecked"]
    assert [name for name, one in items(cockpit).items() if one.get("status") == "challenged"] == ["A2", "A3"]
    cockpit.json("session", "advance")
    assert "100 times less" in inbox(cockpit, "BlueLake")[-1]
    assert cockpit.json("scale", "calc", "3 blarg = 1 m")["verdict"] == "unchecked"


def test_status_loads_neither_pint_nor_the_instruments(cockpit, thread):
    assume(cockpit, "200 * 50 us = 10 ms")
    code = "import sys; from cockpit.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code, "--lab", cockpit.root, "session", "status"], text=True
    )
    assert "cockpit.threads.status" in loaded.split()
    assert not {"pint", "cockpit.threads.method", "cockpit.threads.tribunal.record"} & set(loaded.split())


@pytest.mark.parametrize(
    ("claim", "mechanism", "checks"),
    [
        ("Caching", "", ["too_short", "no_mechanism"]),
        ("The cache might affect how long builds take", "", ["hedged", "vague_cause", "no_mechanism"]),
        ("Since May the cache could not affect any build", "The key changed.", []),
        ("缓存键每次运行都会改变所以构建很慢", "时间戳", []),
    ],
)
def test_the_quality_checks(cockpit, claim, mechanism, checks):
    words = ("coach", "check", "--statement", claim, "--mechanism", mechanism)
    assert [one["check"] for one in cockpit.json(*words, status=int("too_short" in checks))[0]["findings"]] == checks


def test_the_hint_follows_the_thread(cockpit, thread, hint):
    assert hint() is None, "the agents are still at work"
    everyone(cockpit)
    assert hint() == "empty"
    rival = {"claim": "The one cause is named here.", "mechanism": "So."}
    cockpit.say("BlueLake", fence("ADD", "hypotheses", **rival))
    assert hint() == "alone:H1"
    assert [one["check"] for one in cockpit.json("coach", "check")[0]["findings"]] == [
        "no_prediction",
        "no_falsification",
    ]
    cockpit.say("BlueLake", fence("ADD", "hypotheses", **rival | {"claim": "It might be the other one."}))
    assert hint() == "wording:H2:hedged"
    assert cockpit.json("coach", "dismiss")["hint"]["key"] == "no_third:RT"
    assert cockpit.json("coach", "dismiss")["hint"]["command"] == "operator apply exclusion_test H1"
    cockpit.say("RedForest", fence("ADD", "tests", procedure="Look.", expected_outcomes={"H1": "a", "H2": "b"}))
    assert hint() == "impotent:T1"
    assume(cockpit, "2 * 3 = 60")
    assert hint() == "scale:A1"
    cockpit.json("scale", "check", "--challenge", status=1)
    cockpit.json("test", "execute", "T1", "--result", "a", "--potency-pass")
    assert hint() == "unbound:T1"
    cockpit.json("test", "bind", "T1", "H2", "--violated")
    assert hint() == "refuted:H2"
    cockpit.json("hypothesis", "kill", "H2", "--reason", "T1 gave a.")
    assert hint() == "no_scale:H1"
    cockpit.json("coach", "level", "intermediate")
    assert hint() == "offer:H1:devils_advocate"
    cockpit.json("coach", "level", "advanced")
    assert hint() is None


def test_the_levels_say_less_and_less_and_off_says_nothing(cockpit, lab, hint, monkeypatch):
    begin(cockpit)
    assert hint() == "loop:H1"
    walk_to(cockpit, "complete")
    assume(cockpit, "2 * 3 = 60")
    lengths = []
    for level in ("beginner", "intermediate"):
        cockpit.json("coach", "level", level)
        lengths.append(len(cockpit("coach").out))
    assert lengths[0] > lengths[1] + 100
    create = ("hypothesis", "create", "--statement", "It might be something else")
    assert "Coach: H3 hedges" in cockpit(*create).err
    cockpit.json("coach", "off")
    assert (hint(), cockpit(*create).err) == (None, "")
    assert cockpit.json("coach", "level", "auto")["level"] == "beginner"
    cockpit.json("session", "close")
    assert cockpit.json("coach", "level")["level"] == "intermediate"
    monkeypatch.setenv("COCKPIT_COACH_LEVEL", "off")
    assert "overrides" in cockpit("coach", "level", "beginner").err


@pytest.mark.parametrize("name", starters())
def test_a_template_passes_the_coachs_own_checks_and_one_undo_removes_it(cockpit, name):
    cockpit.json("coach", "use", name, "--subject", "the {x} job")
    found = items(cockpit)
    assert "the {x} job" in found["RT"]["statement"] and found["H3"]["third_alternative"]
    assert list(found["T1"]["expected_outcomes"]) == ["H1", "H2", "H3"]
    assert found["T1"]["discriminates"] == "H1 vs H2 vs H3"
    assert [one["findings"] for one in cockpit.json("coach", "check")] == [[], [], []]
    cockpit.json("undo")
    assert list(items(cockpit)) == ["RT"]
