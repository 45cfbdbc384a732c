"""A replay asks the same question again, and its agents get the results that the original's got."""

import json
import shutil
from contextlib import contextmanager

import pytest

from cockpit.threads.directory import state_of
from tests.protocol.building import hypothesis
from tests.support import fence, wait_for
from tests.threads.acting import MEMBERS, PASS, everyone, inbox, items

AGAIN = ("--thread-id", "again")
RIVALS = hypothesis("cache", claim="The cache is cold.") + hypothesis("disk", claim="Writes queue up on one spindle.")
WARM = fence("ADD", "tests", name="Warm build", procedure="Time a second build.")
SMELL = fence("ADD", "tests", name="Smell", procedure="Sniff the rack.")
KILL = fence("KILL", "hypothesis_slate", "H2", reason="It was faster.")


def answer(cockpit, *bodies, flags=()):
    for name, body in zip(MEMBERS, bodies, strict=True):
        cockpit.json("mail", "send", "--sender", name, "--subject", "DELTA[x]: reply", "--body", body, *flags)


def say_again(cockpit, name, body):
    cockpit.json("mail", "send", "--sender", name, "--subject", "DELTA[x]: more", "--body", body, *AGAIN)


def run_and_post(cockpit, *argv):
    ran = cockpit.json("experiment", "run", "--test-id", "T1", "--cwd", cockpit.root, "--", *argv)
    cockpit.json("experiment", "post", "--result-file", ran["result_file"])


@pytest.fixture
def bench(cockpit, thread, tmp_path):
    """Round 1 has an experiment, which counts its runs, and a kill that follows it. Round 2 is passed."""
    (folder := tmp_path / "bench").mkdir()
    answer(cockpit, RIVALS, WARM, PASS)
    script = "echo x >> runs; echo run $(wc -l < runs)"
    ran = cockpit.json("experiment", "run", "--test-id", "T1", "--cwd", folder, "--", "sh", "-c", script)
    cockpit.json("experiment", "post", "--result-file", ran["result_file"], "--to", "GreenValley,BlueLake")
    cockpit.say("GreenValley", KILL)
    cockpit.json("session", "advance")
    everyone(cockpit)
    return folder


@contextmanager
def replaying(cockpit, *flags):
    words = ("session", "replay", "--mode", "verification", "--new-thread-id", "again", "--timeout", "60", "--json")
    with cockpit.process(*words, *flags) as replay:
        replay.awaits = lambda text: wait_for(lambda: text in replay.stderr.readline())
        try:
            replay.awaits("round 1: waiting for")
            yield replay
        finally:
            replay.kill()


def report_of(replay):
    return json.loads(replay.communicate()[0]) | {"status": replay.returncode}


@pytest.mark.parametrize(
    ("flags", "names", "claim", "severity", "status"),
    [
        (["--mode", "verification"], ["BlueLake", "RedForest", "GreenValley"], "cache", "none", 0),
        (["--mode", "verification"], ["BlueLake", "RedForest", "GreenValley"], "network", "major", 1),
        (["--mode", "comparison", "--agent", "Ann=external:generator"], ["Ann"], "network", "major", 0),
    ],
)
def test_a_replay_asks_again_in_a_new_thread(cockpit, thread, flags, names, claim, severity, status):
    everyone(cockpit, hypothesis("cache", claim="cache"))
    with cockpit.process("session", "replay", *flags, "--timeout", "60", "--json") as replay:
        wait_for(lambda: "waiting for" in replay.stderr.readline())
        for name in names:
            cockpit.drop(name, "reply.md", hypothesis(claim, claim=claim) if name == names[0] else "NO DELTAS")
        report = json.loads(replay.communicate()[0])
    assert (report["severity"], report["finished"], replay.returncode) == (severity, True, status)
    assert cockpit.json("session", "status")["thread_id"] == thread != report["replay_thread_id"]
    assert cockpit.json("hypothesis", "show", "H-RS20260115-001")["name"] == "cache"


@pytest.mark.parametrize(("flags", "runs", "how"), [((), 1, "copied"), (("--run-experiments",), 2, "run again")])
def test_a_result_reaches_the_like_test_and_the_next_round_waits_for_its_answer(lab, cockpit, bench, flags, runs, how):
    with replaying(cockpit, *flags) as replay:
        answer(cockpit, RIVALS, SMELL + WARM, PASS, flags=AGAIN)
        wait_for(lambda: "T2 was run" in inbox(cockpit, "GreenValley")[-1])
        assert f"> run {runs}" in inbox(cockpit, "BlueLake")[-1] and "was run" not in inbox(cockpit, "RedForest")[-1]
        replay.awaits("round 1: waiting for GreenValley to answer a result")
        assert state_of(lab, "again").round.number == 1
        say_again(cockpit, "GreenValley", KILL)
        replay.awaits("round 2: waiting for")
        answer(cockpit, PASS, PASS, PASS, flags=AGAIN)
        report = report_of(replay)
    assert ([one["detail"] for one in report["differences"]], report["status"]) == (["only in the replay: Smell"], 0)
    assert [(one["original"], one["replay"], one["how"]) for one in report["experiments"]] == [("T1", "T2", how)]
    assert ((bench / "runs").read_text(), "last_run" in items(cockpit, *AGAIN)["T1"]) == ("x\n" * runs, False)


def test_a_result_with_no_like_test_is_reported_as_left_out(cockpit, bench):
    with replaying(cockpit, "--run-experiments") as replay:
        answer(cockpit, RIVALS, SMELL, PASS, flags=AGAIN)
        replay.awaits("round 2: waiting for")
        answer(cockpit, PASS, PASS, PASS, flags=AGAIN)
        report = report_of(replay)
    assert (report["severity"], report["status"], (bench / "runs").read_text()) == ("major", 1, "x\n")
    assert "): left out" in cockpit("session", "compare", "again").out


def test_a_replay_that_was_cut_off_goes_on_and_gives_no_result_twice(lab, cockpit, bench):
    words = ("session", "replay", "--mode", "verification", "--run-experiments")
    ran = cockpit(*words, "--new-thread-id", "again", "--timeout", "0.1")
    assert ran.status == 1 and "--mode verification --resume again --run-experiments`" in ran.err
    answer(cockpit, RIVALS, WARM, PASS, flags=AGAIN)
    for _ in range(2):
        assert not cockpit.json(*words, "--resume", "again", "--timeout", "0.1", status=1)["finished"]
    say_again(cockpit, "GreenValley", KILL)
    assert cockpit.json(*words, "--resume", "again", "--timeout", "0.1", status=1)["rounds"]["replay"] == 2
    answer(cockpit, PASS, PASS, PASS, flags=AGAIN)
    report = cockpit.json(*words, "--resume", "again")
    assert (report["severity"], report["finished"], (bench / "runs").read_text()) == ("none", True, "x\nx\n")
    assert sum("\nT1 was run" in text and "again" in text for text in inbox(cockpit, "GreenValley")) == 1
    assert cockpit.error(*words, "--resume", state_of(lab, "again").opened.replay_of)["code"] == "NOT_A_REPLAY"


def test_a_result_that_came_before_the_answers_comes_before_the_round(cockpit, thread):
    answer(cockpit, RIVALS, WARM, PASS)
    cockpit.json("session", "advance")
    run_and_post(cockpit, "echo", "faster")
    answer(cockpit, PASS, PASS, KILL)
    with replaying(cockpit) as replay:
        answer(cockpit, RIVALS, WARM, PASS, flags=AGAIN)
        replay.awaits("round 2: waiting for")
        assert "> faster" in inbox(cockpit, "GreenValley")[-2]
        answer(cockpit, PASS, PASS, KILL, flags=AGAIN)
        assert report_of(replay)["severity"] == "none"


def test_two_results_with_one_reply_and_a_round_after_convergence(cockpit, thread):
    late = hypothesis("net", claim="The mirror throttles us.")
    answer(cockpit, RIVALS, WARM, PASS)
    cockpit.json("session", "advance")
    everyone(cockpit)
    for word in ("first", "second"):
        run_and_post(cockpit, "echo", word)
    cockpit.say("GreenValley", KILL)
    cockpit.json("session", "advance")
    everyone(cockpit, late)
    with replaying(cockpit) as replay:
        answer(cockpit, RIVALS, WARM, PASS, flags=AGAIN)
        replay.awaits("round 2: waiting for")
        answer(cockpit, PASS, PASS, PASS, flags=AGAIN)
        replay.awaits("GreenValley to answer a result")
        assert "> second" in inbox(cockpit, "GreenValley")[-1]
        say_again(cockpit, "GreenValley", KILL)
        replay.awaits("round 3: waiting for")
        answer(cockpit, late, PASS, PASS, flags=AGAIN)
        assert report_of(replay)["severity"] == "none"


def test_a_redacted_command_is_never_run_and_a_redacted_output_is_left_out(lab, cockpit, thread):
    answer(cockpit, RIVALS, WARM, PASS)
    run_and_post(cockpit, "sh", "-c", "echo removing; rm -f swordfish*")
    cockpit.json("redact", "--text", "swordfish", "--reason", "A secret.")
    refused = cockpit.error("session", "replay", "--mode", "verification", "--run-experiments", status=1)
    assert refused["code"] == "REDACTED"
    cockpit.json("redact", lab.ledger.store.last("experiment.output"), "--reason", "All of it.")
    with replaying(cockpit) as replay:
        answer(cockpit, RIVALS, WARM, PASS, flags=AGAIN)
        assert [one["how"] for one in report_of(replay)["experiments"]] == ["left out"]


def test_nothing_starts_when_an_experiment_may_not_run_again(cockpit, bench, monkeypatch):
    words = ("session", "replay", "--run-experiments", "--mode")
    assert cockpit.error(*words, "trace")["code"] == "USAGE"
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(bench))
        assert cockpit.error(*words, "verification")["code"] == "CANNOT_RUN"
    shutil.rmtree(bench)
    assert cockpit.error(*words, "verification")["code"] == "NO_FOLDER"
    monkeypatch.setenv("COCKPIT_AGENT", "BlueLake")
    assert cockpit.error(*words, "verification", status=1)["code"] == "OPERATOR_ONLY"
    assert len(cockpit.json("session", "list")) == 1


def test_a_command_from_another_machines_record_is_never_run(cockpit, bench, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "another"))
    words = ("session", "replay", "--mode", "verification", "--run-experiments")
    assert (cockpit.error(*words, status=1)["code"], (bench / "runs").read_text()) == ("NOT_RUN_HERE", "x\n")
