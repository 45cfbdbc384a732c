"""A challenge counts only if it was answered, and what it found is held against every later patch."""

from contextlib import closing

import pytest

from cockpit.lab.lab import Lab
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.directory import Directory
from tests.answers.group import PASS, RATE, SLICE, Group, diff, hypothesis, offered_test, true_fix
from tests.support import fence, run_here, wait_for

OTHER_INPUT = "python3 -S -c \"import shop; print(f'sum={shop.total([5, 6, 7, 8])}')\""
OBJECTION = offered_test(OTHER_INPUT, {"H1": "exit == 0 and sum == 26"}, patch="H1", about="patch")
ONCE = ("--rounds", 1)


def last_three():
    return diff("shop.py", "prices[1:]", "prices[-3:]")


@pytest.mark.parametrize(
    ("line", "how"),
    [("a, b, c = prices", "breaks off with status 1"), ("while prices[3:]: pass", "runs out of time")],
)
def test_a_patch_that_crashes_or_hangs_the_challengers_test_is_no_fix(project, line, how):
    patch = diff("shop.py", "    return sum(prices[1:])", f"    {line}\n    return sum(prices)")
    group = Group(project, Ann=[hypothesis(patch=patch)], challenge=[OBJECTION])
    assert group.ask(*ONCE, "--timeout", "3s")["outcome"] == "unresolved"
    assert f"with the patch the test {how}" in group.text()


def test_a_test_that_is_broken_with_no_patch_too_breaks_nothing_and_is_not_said_to_have_held(project):
    broken = offered_test("python3 -S -c 'import nothing'", {"H1": "sum == 26"}, patch="H1", about="patch")
    group = Group(project, Ann=[hypothesis(patch=true_fix())], challenge=[broken])
    assert group.ask()["outcome"] == "confirmed"
    assert "Bob challenged it but its tests gave no verdict." in group.text()


def test_a_rejected_fix_is_rejected_again_under_another_hypothesis(project):
    again = hypothesis(RATE, patch=diff("shop.py", "sum(prices[1:]) * RATE", "RATE * sum(prices[-3:])"))
    group = Group(project, Ann=[hypothesis(patch=last_three()), again], challenge=[OBJECTION])
    assert (group.ask("--rounds", 2)["outcome"], len(group.challenges)) == ("unresolved", 1)


def test_a_reply_to_an_earlier_prompt_is_no_challenge(project):
    def reply_to_kickoff(_):
        kickoff = min((project / ".cockpit/mail/Bob/inbox").glob("*.md"))
        return f"---\nin_reply_to: {int(kickoff.name[:8])}\n---\n{hypothesis(RATE)}"

    group = Group(project, Ann=[hypothesis(patch=last_three())], challenge=[reply_to_kickoff])
    found = group.ask("--timeout", "2s")
    assert (found["outcome"], "was not challenged" in found["reason"]) == ("supported", True)


def test_a_test_that_arrives_after_the_end_suspends_the_answer_until_it_is_run(project):
    group = Group(project, Ann=[hypothesis(patch=last_three())], challenge=[PASS])
    assert group.ask(*ONCE)["outcome"] == "confirmed"
    assert run_here("mail", "send", "--sender", "Bob", "--body", OBJECTION).status == 0
    assert "T1 arrived after the end" in group.run("session", "answer")["reason"]
    assert group.run("ask")["outcome"] == "unresolved"


def test_opposite_stories_are_no_twins(project):
    def story(which):
        return SLICE | {"name": f"The {which} price is skipped", "claim": SLICE["claim"].replace("first", which)}

    group = Group(project, Ann=[hypothesis(story("last"))], Bob=[hypothesis(story("first"), patch=true_fix())])
    found = group.ask()["answer"]
    assert (found["name"], found["authors"]) == ("The first price is skipped", ["Bob"])


def test_of_twins_the_wording_that_came_with_the_cure_is_challenged_and_reported(project):
    vague = SLICE | {"claim": SLICE["claim"].replace("the first price", "the dearest price")}
    group = Group(project, Ann=[hypothesis(vague)], Bob=[hypothesis(patch=true_fix())], Cy=[])
    found = group.ask()["answer"]
    assert (found["claim"], sorted(found["authors"])) == (SLICE["claim"], ["Ann", "Bob"])
    assert SLICE["claim"] in group.challenges[0][1]


def test_the_agents_guard_that_passes_the_most_tests_is_the_one_that_counts(project):
    def guard(command):
        return fence("EDIT", "research_thread", "RT", guard=command)

    harmful = diff("shop.py", "sum(prices[1:])", "(prices[0] + sum(prices[1:]))")
    group = Group(project, Ann=[hypothesis(patch=harmful) + guard("true")], Bob=[guard("python3 -S -m unittest")])
    assert group.ask(*ONCE)["outcome"] == "unresolved"
    assert "the guard is worse" in group.text()


@pytest.mark.parametrize(("comes_back", "outcome", "runs"), [(True, "unresolved", 5), (False, "confirmed", 30)])
def test_the_check_is_run_further_while_the_challenger_works(project, tmp_path, comes_back, outcome, runs):
    (outside := tmp_path / "outside").mkdir()
    first = f"__import__('time').sleep(0.03) or __import__('os').path.exists('{outside}/back')"

    def take_a_while(_):
        (outside / ("back" if comes_back else "other")).touch()
        with closing(Lab(project)) as lab:
            thread = lab.ledger.fold(Directory).open()[0]
            wait_for(lambda: inquiry_of(lab, thread).trials[0].patched.runs >= runs)
        return PASS

    group = Group(project, Ann=[hypothesis(patch=diff("shop.py", "[1:]", f"[{first}:]"))], challenge=[take_a_while])
    assert group.ask(*ONCE, "--allow-path", outside)["outcome"] == outcome
    assert ("still fails with it" if comes_back else "failed in 0 of 30") in group.text()
