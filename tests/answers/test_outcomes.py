"""`cockpit ask` from end to end, to each of its five outcomes."""

import json
import re
import subprocess
from pathlib import Path

from tests.answers.group import (
    CHECK,
    FILES,
    GUARD,
    PASS,
    RATE,
    SLICE,
    TOTAL,
    Group,
    copy_in,
    diff,
    git,
    hypothesis,
    make_project,
    offered_test,
    true_fix,
)
from tests.support import fence, run_here

FIRST = "python3 -S -c \"import shop; print(f'alone={shop.total([5])}'); print(f'second={shop.total([0, 5])}')\""


def test_an_easy_fault_is_confirmed_in_three_turns_and_only_apply_changes_the_project(project):
    decoy = hypothesis(RATE, patch=diff("shop.py", "RATE = 1", "RATE = 2"))
    group = Group(project, Ann=[hypothesis(patch=true_fix())], Bob=[decoy])
    found = group.ask("--guard", GUARD)
    assert (group.status, found["outcome"], found["answer"]["name"]) == (0, "confirmed", SLICE["name"])
    assert [name for name, _ in group.prompts] == ["Ann", "Bob", "Bob"]
    assert max(len(text.encode()) for _, text in group.prompts) < 8000
    assert "+    return sum(prices) * RATE" in found["answer"]["patch"]
    assert "patch cures it. Without the patch the check failed in 4 of 4 runs" in group.progress
    assert git(project, "status", "--porcelain") == "?? artifacts/\n"

    said = group.text()
    for words in (
        "Confirmed: The first price",
        "2 passed without the patch; 2 passed with it",
        "Wrong rate. Its patch is no",
    ):
        assert words in said
    assert group.run("session", "answer") == found
    assert group.run("session", "status")["funnel"]["validated"] == 1
    assert group.run("lint")["summary"]["errors"] == 0
    assert group.run("session", "status")["version"] == 1
    assert group.run("verify", found["report"])["ok"] and group.run("verify")["ok"]
    report = Path(found["report"]).read_text()
    assert report.index("Confirmed: The first") < report.index("The fix") < report.index("Where it stands")

    assert group.run("session", "answer", "--apply")["applied"] == ["shop.py"]
    assert subprocess.run(CHECK, shell=True).returncode == 0
    assert group.run("session", "answer", "--apply")["error"]["code"] == "ALREADY_APPLIED"
    assert group.run("session", "reproduce")["ok"]


def test_outside_git_a_patch_is_frozen_from_the_authors_copy(tmp_path):
    project = make_project(tmp_path / "plain", in_git=False)

    def work_in_copy(prompt):
        (copy_in(prompt) / "shop.py").write_text(TOTAL.replace("[1:]", ""))
        (copy_in(prompt) / "notes.txt").write_text("A scratch file.\n")
        return hypothesis(patch="workspace")

    def spoil_copy(_):
        (copy_in(group.prompts[0][1]) / "shop.py").write_text("raise SystemExit(3)\n")
        return PASS

    group = Group(project, Ann=[work_in_copy], challenge=[spoil_copy])
    found = group.ask()
    assert (found["outcome"], "notes.txt" in found["answer"]["patch"]) == ("confirmed", False)
    assert "No guard ran" in group.text()
    assert (project / "shop.py").read_text() == TOTAL
    launcher = re.search(r"use `(\S+) 'COMMAND'`", group.prompts[0][1])[1]
    assert subprocess.run([launcher, "python3 -S shop.py"]).returncode == 3


def test_uncommitted_changes_are_what_is_studied(tmp_path):
    project = make_project(tmp_path / "project", FILES | {"shop.py": TOTAL.replace("[1:]", "")})
    (project / "shop.py").write_text(TOTAL)
    assert Group(project, Ann=[hypothesis(patch=true_fix())]).ask()["outcome"] == "confirmed"


def test_with_no_check_a_test_that_kills_the_rival_supports_the_survivor(project):
    test = offered_test(FIRST, {"H-slice": "alone == 0", "H-rate": "second != 5"}, control="exit == 0")
    group = Group(project, Ann=[hypothesis(id="H-slice") + hypothesis(RATE, id="H-rate") + test])
    found = group.ask(check="")
    assert (group.status, found["outcome"], found["answer"]["patch"], found["answer"]["tests"]) == (
        0,
        "supported",
        None,
        ["T1"],
    )
    assert "T1 refuted it: `second != 5` had to hold, and the run gave second=5" in group.text()
    assert group.run("session", "answer", "--apply")["error"]["code"] == "NO_PATCH"


def test_an_agents_check_confirms_nothing_until_the_operator_accepts_it(project):
    broken = fence("EDIT", "research_thread", "RT", check="python3 -S missing.py")
    proposal = fence("EDIT", "research_thread", "RT", check=CHECK, guard=GUARD)
    group = Group(project, Ann=[broken], Bob=[proposal + hypothesis(patch=true_fix())])
    assert group.ask(check="")["outcome"] == "supported"
    assert "The check is Bob's" in group.text()
    turns = len(group.prompts)
    assert group.run("session", "answer", "--accept")["outcome"] == "confirmed"
    assert len(group.prompts) == turns


def test_a_check_that_never_fails_costs_no_turn(project):
    group = Group(project)
    found = group.ask("--repeat", 3, check="true")
    assert (group.status, found["outcome"], found["answer"], group.prompts) == (1, "not_reproduced", None, [])
    assert (found["reason"], Path(found["report"]).exists()) == ("The check never failed, in 3 runs.", True)


def test_a_check_that_cannot_run_stops_it_and_a_corrected_one_goes_on(project):
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    found = group.ask(check="./no-such-script")
    assert (found["outcome"], "status 127" in found["reason"], group.prompts) == ("stopped", True, [])
    assert group.run("ask", "--check", CHECK)["outcome"] == "confirmed"


def test_it_is_unresolved_when_the_agents_run_dry_and_a_recorded_result_takes_it_up_again(project):
    manual = fence(
        "ADD",
        "discriminative_tests",
        name="Ask the shop",
        procedure="Look at a receipt.",
        checks={"H1": "short > 0", "H2": "short == 0"},
    )
    group = Group(project, Ann=[hypothesis() + hypothesis(RATE) + manual])
    found = group.ask()
    assert (group.status, found["outcome"], found["answer"]) == (1, "unresolved", None)
    assert "The best next test T1, Ask the shop: Look at a receipt." in group.text()
    assert len(group.prompts) == 4

    group.scripts["Ann"] = [fence("EDIT", "hypothesis_slate", "H1", patch=true_fix())]
    assert group.run("experiment", "record", "--test-id", "T1", "--exit-code", 0, "--stdout", "short=11")["killed"] == [
        "H2"
    ]
    assert group.run("ask")["outcome"] == "confirmed"
    assert "short=11" in group.prompts[4][1]


def test_the_limit_of_rounds_ends_agents_who_never_tire(project):
    endless = [hypothesis(RATE, name=f"Guess {number}", claim=f"Number {number} is at fault.") for number in range(9)]
    group = Group(project, Ann=endless)
    found = group.ask("--rounds", 2)
    assert (found["outcome"], found["reason"], len(group.prompts)) == (
        "unresolved",
        "It reached the limit of 2 rounds.",
        4,
    )


def test_a_budget_of_turns_stops_it_and_it_goes_on_where_it_was(project):
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    found = group.ask("--budget", 2)
    assert (found["outcome"], found["reason"], len(group.prompts)) == ("stopped", "The budget of 2 turns ran out.", 2)
    group.run("session", "resume")
    assert (group.run("ask")["outcome"], len(group.prompts)) == ("confirmed", 3)
    kinds = [json.loads(line)["kind"] for line in run_here("ledger", "export").out.splitlines()]
    assert (kinds.count("ask.check_ran"), kinds.count("ask.patch_tried")) == (1, 1)


def test_a_budget_of_time_cuts_a_run_short(project):
    found = Group(project).ask("--budget", "1s", check="sleep 200")
    assert (found["outcome"], found["reason"]) == ("stopped", "The budget of 1s ran out.")


def test_a_silent_challenger_leaves_it_supported(project):
    group = Group(project, Ann=[hypothesis(patch=true_fix())], challenge=[None])
    found = group.ask("--timeout", 2)
    assert (found["outcome"], "Bob did not answer within 2s" in found["reason"]) == ("supported", True)


def test_an_author_never_challenges_itself_in_the_same_conversation(project):
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    del group.scripts["Bob"]
    assert (group.ask()["outcome"], group.challenges) == ("supported", [])


def test_if_nobody_answers_it_stops_names_them_and_calls_the_operator(project, tmp_path, monkeypatch):
    monkeypatch.setenv("COCKPIT_NOTIFY_COMMAND", f'echo "$COCKPIT_NOTIFY_MESSAGE" >> {tmp_path}/calls')
    group = Group(project, Ann=[None, hypothesis(patch=true_fix())], Bob=[None])
    found = group.ask("--timeout", 1)
    assert (found["outcome"], "Ann did not answer within 1s; Bob did not" in found["reason"]) == ("stopped", True)
    assert "Ann was passed over" in (tmp_path / "calls").read_text()
    assert group.run("ask", "--timeout", 60)["outcome"] == "confirmed"


def test_going_on_before_the_first_round_sees_what_the_operator_has_mended(project):
    (project / "check.sh").write_text(f"#!/bin/sh\n{CHECK}\n")
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    assert group.ask(check="./check.sh")["outcome"] == "stopped"
    (project / "check.sh").chmod(0o755)
    assert group.run("ask")["outcome"] == "confirmed"
