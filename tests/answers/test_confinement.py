"""What a check is denied is named, and with no sandbox nothing runs unasked."""

import json
import os

import pytest

from cockpit.lab.lab import Lab
from tests.answers.group import CHECK, QUESTION, Group, hypothesis, offered_test, true_fix
from tests.support import Cockpit, run_here, wait_for

SECRET = "made-up-secret-0000"


def test_a_missing_grant_is_named_and_the_secret_is_kept_nowhere(project, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    check = f"python3 -S -c \"import os; os.environ['SHOP_TOKEN']\" && {CHECK}"
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    found = group.ask(check=check)
    assert (found["outcome"], "--allow-env SHOP_TOKEN" in found["reason"], group.prompts) == ("stopped", True, [])
    kept = [path for folder in (project, Lab(project).private) for path in folder.rglob("*") if path.is_file()]
    assert [path for path in kept if SECRET.encode() in path.read_bytes()] == []
    assert group.run("ask", "--allow-env", "SHOP_TOKEN")["outcome"] == "confirmed"


def test_a_check_that_fails_only_in_the_sandbox_stops_it(project, tmp_path):
    (tmp_path / "home" / "rates").write_text("1\n")
    found = Group(project).ask(
        check="python3 -S -c \"import os, sys; sys.exit('rates' not in os.listdir(os.environ['HOME']))\""
    )
    assert (found["outcome"], "status 1 in the sandbox and 0 outside" in found["reason"]) == ("stopped", True)


def test_setup_prepares_every_run_and_leaves_the_project_alone(project):
    group = Group(project, Ann=[hypothesis(patch=true_fix())])
    found = group.ask("--setup", "echo ready > built", check=f"test -e built || exit 125; {CHECK}")
    assert (found["outcome"], (project / "built").exists()) == ("confirmed", False)


def test_with_no_sandbox_each_command_waits_for_an_approval(project, tmp_path, monkeypatch):
    monkeypatch.setenv("COCKPIT_SANDBOX", "off")
    mark = tmp_path / "ran"
    group = Group(project, Ann=[hypothesis(patch=true_fix()) + offered_test(f"touch {mark}", {"H1": "exit == 0"})])
    process = Cockpit(project).process("ask", QUESTION, "--check", CHECK, *group.flags, "--json")

    def request():
        return wait_for(lambda: (ran := run_here("approvals", "--json")).status == 0 and json.loads(ran.out))[0]

    with group.answering():
        assert f"$ touch {mark}" in (first := request())["request"]
        assert run_here("approvals", "answer", first["id"], "no").status == 0
        assert "+    return sum(prices) * RATE" in (second := request())["request"]
        assert run_here("approvals", "answer", second["id"], "yes").status == 0
        found = json.loads(process.communicate()[0])
    assert (found["outcome"], mark.exists()) == ("confirmed", False)
    assert "the operator did not approve it" in group.text()
    assert group.run("session", "reproduce", found["report"])["error"]["code"] == "NO_SANDBOX"


@pytest.mark.parametrize(
    ("words", "code", "fix"),
    [
        (["Why?"], "NO_CLI", "npm install"),
        ([" "], "USAGE", "The question is empty"),
        ([], "USAGE", "Give a question"),
        (["Why?", "--check", ""], "USAGE", "--check is empty"),
        (["Why?", "--budget", "lots"], "USAGE", "neither turns"),
        (["Why?", "--agent", "Ann=nope"], "UNKNOWN_PROFILE", "Use one of"),
        (["Why?", "--agent", "Ann=external", "--allow-path", "/no/such"], "BAD_GRANT", "does not exist"),
    ],
)
def test_bad_input_names_its_fix_and_leaves_nothing_behind(project, words, code, fix):
    before = set(os.listdir())
    error = json.loads(run_here("ask", *words, "--json").out)["error"]
    assert (error["code"], fix in error["message"], set(os.listdir())) == (code, True, before)


def test_the_home_folder_is_no_project(tmp_path):
    os.chdir(tmp_path / "home")
    assert (
        json.loads(run_here("ask", "Why?", "--agent", "Ann=external", "--json").out)["error"]["code"] == "BAD_PROJECT"
    )
