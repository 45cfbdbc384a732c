"""A thread that is run by hand gets verdicts from `checks`, the output in the next prompt, and one step to accept."""

import json
import os
import pty
from pathlib import Path

import pytest

from tests.answers.group import RATE, hypothesis, offered_test
from tests.support import fence
from tests.tui.driving import running

CHECKS = {"H1": "misses > 1000", "H2": "misses < 100"}


@pytest.fixture
def rivals(cockpit, thread):
    cockpit.say("BlueLake", hypothesis(anchors=["inference"]) + hypothesis(RATE))


def killed(cockpit):
    return [one["id"] for one in cockpit.json("hypothesis", "list", "--state", "killed")]


def test_a_run_in_place_kills_through_its_checks_and_the_answer_is_accepted_in_one_step(cockpit, rivals, tmp_path):
    cockpit.say(
        "RedForest", offered_test("echo the first line; echo misses=13500; touch ran", CHECKS, control="exit == 0")
    )
    assert cockpit.json("session", "answer", status=1)["outcome"] == "unresolved"
    ran = cockpit.json("experiment", "run", "--test-id", "T1", "--yes")
    assert (ran["status"], ran["killed"], (cockpit.root / "ran").exists()) == ("passed", ["H2"], True)

    cockpit.json("session", "advance")
    prompt = cockpit.json("mail", "thread")[-1]["body"]
    assert "the first line\nmisses=13500" in prompt and "`misses < 100` did not hold (misses=13500)" in prompt

    found = cockpit.json("session", "answer", "--accept")
    assert (found["outcome"], found["answer"]["hypothesis"]) == ("supported", "H1")
    status = cockpit.json("session", "status")
    assert (status["funnel"]["validated"], status["version"], status["lint"]["errors"]) == (1, 1, 0)
    assert "Supported: The first price" in Path(found["report"]).read_text()
    assert cockpit.json("session", "reproduce")["ok"]


def test_each_run_is_kept_with_its_real_command_and_folder(cockpit, rivals, tmp_path):
    cockpit.say("RedForest", offered_test("./proposed", {}))
    for word in ("one", "two"):
        cockpit.json("experiment", "run", "--test-id", "T1", "--cwd", tmp_path, "--", "echo", word)
    last = cockpit.json("test", "show", "T1")["last_run"]
    assert (last["command"], last["cwd"], killed(cockpit)) == ("echo two", str(tmp_path), [])
    report = json.loads(Path(cockpit.json("session", "export", "--format", "json")["path"]).read_text())
    assert [(one["command"], one["folder"]) for one in report["runs"]] == [
        ("echo one", str(tmp_path)),
        ("echo two", str(tmp_path)),
    ]


@pytest.mark.parametrize(
    ("fields", "why"),
    [({"control": "ready == 1"}, "its control `ready == 1` did not hold"), ({"rev": "v1.4"}, "without the rev")],
)
def test_a_void_run_kills_nothing_and_is_not_said_to_pass(cockpit, rivals, fields, why):
    cockpit.say("RedForest", offered_test("echo misses=13500; echo ready=0", CHECKS, **fields))
    said = cockpit("experiment", "run", "--test-id", "T1", "--yes").out
    assert (why in said, "passed" in said, killed(cockpit)) == (True, False, [])
    assert cockpit.json("test", "show", "T1")["status"] == "error"


def test_an_agents_own_record_of_a_run_is_no_verdict(cockpit, rivals):
    cockpit.say("RedForest", offered_test("true", CHECKS))
    cockpit.json(
        "experiment", "record", "--test-id", "T1", "--exit-code", 0, "--stdout", "misses=0", "--sender", "RedForest"
    )
    assert killed(cockpit) == []


def test_a_malformed_condition_goes_back_to_its_author(cockpit, rivals):
    cockpit.say("RedForest", offered_test("true", {"H1": "lots of misses"}))
    assert [one["code"] for one in cockpit.json("session", "compile")["rejected"]] == ["BAD_CONDITION"]


def test_after_a_run_with_no_checks_a_terminal_is_asked_what_it_matched(cockpit, rivals):
    expected = {"H1": "many misses", "H2": "few misses"}
    cockpit.say(
        "RedForest",
        fence("ADD", "discriminative_tests", name="Count", command="echo 13500", expected_outcomes=expected),
    )
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"H9\n1\n")
    process = cockpit.process("experiment", "run", "--test-id", "T1", "--yes", stdin=terminal, stderr=terminal)
    process.communicate()
    assert "H2 Wrong rate: few misses" in os.read(keyboard, 10_000).decode()
    assert (cockpit.json("test", "show", "T1")["verdicts"], killed(cockpit)) == (
        {"H1": "matched", "H2": "violated"},
        [],
    )
    os.close(keyboard), os.close(terminal)


async def test_one_key_accepts_the_answer(cockpit, rivals):
    cockpit.say("RedForest", offered_test("echo misses=13500", CHECKS))
    cockpit.json("experiment", "run", "--test-id", "T1", "--yes")
    async with running(cockpit.root) as app:
        await app.see("Press Z to accept H1")
        await app.press("Z")
        await app.see("It is validated, published and reported.")
        await app.press("y")
        await app.see("Accepted H1 as the answer.")
    assert cockpit.json("session", "status")["funnel"]["validated"] == 1
