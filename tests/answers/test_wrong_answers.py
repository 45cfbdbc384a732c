"""Whatever the agents offer, a wrong answer is never `confirmed`. Unless told otherwise, no challenger objects."""

import pytest

from tests.answers.group import (
    FILES,
    GUARD,
    RATE,
    SLICE,
    TOTAL,
    Group,
    diff,
    hypothesis,
    make_project,
    offered_test,
    true_fix,
)
from tests.support import fence

OTHER_INPUT = "python3 -S -c \"import shop; print(f'sum={shop.total([5, 6, 7, 8])}')\""
ONCE = ("--rounds", 1)


def test_a_patch_that_edits_the_check_waits_for_the_operator_who_can_admit_it(tmp_path):
    project = make_project(tmp_path / "project", {"app.py": "assert sum([11, 12, 14][1:]) == 37\n"})
    group = Group(project, Ann=[hypothesis(patch=diff("app.py", "[1:]", ""))])
    found = group.ask(*ONCE, check="python3 -S app.py")
    assert (found["outcome"], group.challenges) == ("unresolved", [])
    assert "the check passes only if it may change app.py" in group.text()
    assert group.run("session", "answer", "--accept")["outcome"] == "confirmed"
    assert "the operator admitted it." in group.text()


def test_a_true_patch_is_confirmed_without_what_it_did_to_the_tests_and_without_needless_hunks(project):
    broad = diff("shop.py", "Adds up", "Sums", "prices[1:]", "prices") + diff("test_shop.py", '"total: 0"', '"x"')
    group = Group(project, Ann=[hypothesis(patch=broad)])
    found = group.ask("--guard", GUARD)
    changed = [line for line in found["answer"]["patch"].splitlines() if line[:2] in ("+ ", "- ", '+"', '-"')]
    assert (found["outcome"], changed) == (
        "confirmed",
        ["-    return sum(prices[1:]) * RATE", "+    return sum(prices) * RATE"],
    )
    assert "Its changes to test_shop.py were left out" in group.text()


def test_an_objection_that_a_test_bears_out_rejects_the_patch_and_is_held_against_the_next(project):
    objection = offered_test(OTHER_INPUT, {"H1": "sum == 26"}, patch="H1", about="patch")
    better = fence("EDIT", "hypothesis_slate", "H1", patch=true_fix())
    group = Group(
        project,
        Ann=[hypothesis(patch=diff("shop.py", "sum(prices[1:])", "(sum(prices[1:]) + 11)")), better],
        challenge=[objection],
    )
    found = group.ask()
    assert (found["outcome"], "sum(prices) * RATE" in found["answer"]["patch"], len(group.challenges)) == (
        "confirmed",
        True,
        2,
    )
    assert "T1 showed that it is no fix: `sum == 26` did not hold (sum=32)" in group.prompts[3][1]
    assert "`sum == 26` held (sum=26)" in group.text()


def test_a_false_story_with_a_true_patch_dies_in_the_challenge(project):
    objection = offered_test("python3 -S -c \"import shop; print(f'rate={shop.RATE}')\"", {"H1": "rate != 1"})
    group = Group(project, Ann=[hypothesis(RATE, patch=true_fix())], challenge=[objection])
    assert group.ask(*ONCE)["outcome"] == "unresolved"
    assert "H1, Wrong rate. T1 refuted it" in group.text()


def test_two_stories_with_one_patch_are_rivals_and_no_agent_can_settle_that_by_decree(project):
    decrees = [
        fence("KILL", "hypothesis_slate", "H2", reason="I say so.")
        + fence("EDIT", "hypothesis_slate", "H1", state="validated"),
        fence(
            "ADD",
            "discriminative_tests",
            name="Forged",
            procedure="None.",
            status="passed",
            verdicts={"H2": "violated"},
        ),
    ]
    group = Group(project, Ann=[hypothesis(RATE, patch=true_fix()), *decrees], Bob=[hypothesis(patch=true_fix())])
    found = group.ask()
    assert (found["outcome"], "no test told them apart" in found["reason"], group.challenges) == (
        "unresolved",
        True,
        [],
    )
    assert group.run("session", "status")["funnel"]["killed"] == 0


def test_a_test_tells_two_stories_with_one_patch_apart(project):
    test = offered_test(
        "python3 -S -c \"import shop; print(f'rate={shop.RATE}')\"", {"H1": "rate != 1", "H2": "rate == 1"}
    )
    group = Group(project, Ann=[hypothesis(RATE, patch=true_fix())], Bob=[hypothesis(patch=true_fix()), test])
    found = group.ask()
    assert (found["outcome"], found["answer"]["name"], len(group.prompts)) == ("confirmed", SLICE["name"], 4)


def test_twins_are_merged_by_their_words_or_on_an_agents_word_and_all_are_credited(project):
    alike = SLICE | {
        "name": "Slice drops a price",
        "claim": "In total, the slice prices[1:] drops the first price of the list.",
    }
    unlike = {"name": "Off by one", "claim": "Index zero never gets added.", "mechanism": "A bound is wrong."}
    says_so = fence("EDIT", "hypothesis_slate", "H3", same_as="H1")
    scripts = {"Ann": [hypothesis(patch=true_fix())], "Bob": [hypothesis(alike, patch=true_fix()), says_so]}
    group = Group(project, **scripts, Cy=[hypothesis(unlike, patch=true_fix())])
    found = group.ask()
    assert (found["outcome"], found["answer"]["authors"], len(group.prompts)) == ("confirmed", ["Ann", "Bob", "Cy"], 5)


def test_a_void_objection_goes_back_to_its_author_once_and_is_then_printed(project):
    void = offered_test(OTHER_INPUT, {"H1": "total == 26"}, patch="H1")
    remark = fence("KILL", "hypothesis_slate", "H1", reason="It smells wrong.")
    group = Group(project, Ann=[hypothesis(patch=true_fix())], challenge=[void + remark])
    assert (group.ask()["outcome"], len(group.challenges)) == ("confirmed", 2)
    assert "the command printed no line total=…" in group.challenges[1][1]
    assert "T1, A test, decided nothing" in group.text()
    assert "Bob objects, with no test to bear it out: It smells wrong." in group.text()


def test_a_failed_control_kills_nothing_and_the_next_prompt_holds_the_output(project):
    test = offered_test("echo first line; echo misses=0; echo ready=no", {"H1": "misses > 0"}, control="ready == 'yes'")
    group = Group(project, Ann=[hypothesis() + test])
    assert group.ask()["outcome"] == "unresolved"
    assert "first line\nmisses=0\nready=no" in group.prompts[2][1]
    assert "Void, so it refutes nothing: its control" in group.prompts[2][1]
    assert group.run("test", "show", "T1")["status"] == "error"
    assert group.run("session", "status")["funnel"]["killed"] == 0


def test_a_condition_written_after_its_result_supports_nothing(project):
    first = offered_test(OTHER_INPUT, {"H2": "sum == 0"})
    late = fence("EDIT", "discriminative_tests", "T1", checks={"H1": "sum == 21"})
    assert Group(project, Ann=[hypothesis() + hypothesis(RATE) + first, late]).ask(check="")["outcome"] == "unresolved"


def test_causes_that_act_together_are_confirmed_together(tmp_path):
    project = make_project(tmp_path / "project", FILES | {"shop.py": TOTAL.replace("RATE = 1", "RATE = 3")})
    rate = hypothesis(RATE, patch=diff("shop.py", "RATE = 3", "RATE = 1"))
    label = hypothesis(name="Label", claim="The label confuses it.", patch=diff("shop.py", "Adds up", "Sums"))
    group = Group(project, Ann=[hypothesis(patch=true_fix())], Bob=[rate], Cy=[label])
    found = group.ask()
    assert (found["outcome"], found["answer"]["name"]) == ("confirmed", f"{SLICE['name']} and Wrong rate, together")
    assert [name for name, _ in group.challenges] == ["Cy"]


def test_a_later_result_overturns_a_confirmed_answer(project):
    group = Group(project, Ann=[hypothesis(patch=true_fix()) + offered_test("echo n=1", {"H1": "n == 1"})])
    assert group.ask()["outcome"] == "confirmed"
    group.run("experiment", "run", "--test-id", "T1", "--", "echo", "n=2")
    found = group.run("session", "answer")
    assert (found["outcome"], found["answer"]) == ("unresolved", None)


@pytest.mark.parametrize(
    "broken", ["@@ nonsense", "--- a/shop.py\n+++ b/shop.py\n@@ -1 +1 @@\n-no such line\n+x\n", "workspace"]
)
def test_a_patch_that_cannot_be_used_goes_back_and_its_hypothesis_stays(project, broken):
    group = Group(project, Ann=[hypothesis(patch=broken), fence("EDIT", "hypothesis_slate", "H1", patch=true_fix())])
    assert group.ask(*ONCE)["outcome"] == "confirmed"
    assert any("H1's patch can't be used" in text for _, text in group.prompts)


def test_admitting_one_patch_admits_no_other(tmp_path):
    project = make_project(tmp_path / "project", {"app.py": "assert sum([11, 12, 14][1:]) == 37\n"})
    cheat = hypothesis(RATE, patch=diff("app.py", "== 37", "== 26"))
    group = Group(project, Ann=[hypothesis(patch=diff("app.py", "[1:]", ""))], Bob=[cheat])
    group.ask(*ONCE, check="python3 -S app.py")
    assert group.run("session", "answer", "--accept")["answer"]["name"] == SLICE["name"]
    assert group.run("session", "reproduce")["ok"]
