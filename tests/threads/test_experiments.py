import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cockpit.sandbox.processes import CUT_MARK, MAX_OUTPUT_BYTES, run_command
from tests.protocol.building import hypothesis
from tests.support import fence, shared, wait_for
from tests.threads.acting import inbox, items, rivals_and_a_test

RUN = ("experiment", "run", "--test-id", "T-RS20260115-001")
# A grandchild that ignores SIGTERM, and says which process it is.
STUBBORN = "sh -c 'trap \"\" TERM; echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 300' & wait"


@pytest.fixture(autouse=True)
def a_test(cockpit, thread):
    rivals_and_a_test(cockpit, command="touch ran")


def has_ended(pid_file):
    pid = Path(pid_file).read_text().strip()
    return subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True).stdout.strip()[:1] in (b"", b"Z")


def test_a_run_captures_its_circumstances_and_changes_no_hypothesis(cockpit, tmp_path):
    commit = "git init -q && git -c user.name=a -c user.email=a@example.org commit -qm a --allow-empty"
    subprocess.run(commit, shell=True, check=True)
    argv = ["sh", "-c", r"printf 'caf\303\251 \377'; echo oops >&2; exit 3"]
    result = cockpit.json(*RUN, "--out-file", "results/one.json", "--", *argv)
    assert (result["argv"], result["cwd"], result["exit_code"]) == (argv, str(tmp_path), 3)
    assert (result["stdout"], result["stderr"]) == ("café \ufffd", "oops\n")
    assert (len(result["git"]["sha"]), result["git"]["dirty"]) == (40, True)
    assert json.loads(Path("results/one.json").read_text())["result_id"] == result["result_id"]
    found = items(cockpit)
    assert (found["T1"]["status"], found["H1"]["state"], found["H2"]["state"]) == ("failed", "proposed", "proposed")


def test_a_summary_is_the_last_line_as_a_terminal_shows_it(cockpit):
    cockpit.json(*RUN, "--", "printf", r"10%%\r\033[32m9 passed\033[0m\n")
    assert items(cockpit)["T1"]["last_run"]["summary"] == "Exit code 0: 9 passed"


def test_a_time_out_ends_the_whole_group_and_refutes_nothing(cockpit):
    result = cockpit.json(*RUN, "--timeout", "1", "--", "sh", "-c", f"echo begun; {STUBBORN}")
    assert (result["status"], result["timed_out"], result["stdout"]) == ("blocked", True, "begun\n")
    wait_for(lambda: has_ended("pid"))
    assert cockpit.error("test", "bind", "T1", "H1", "--violated", status=1)["code"] == "NO_RESULT"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_ending_the_cockpit_ends_the_experiment(cockpit, number):
    heeding = {"preexec_fn": lambda: signal.signal(number, signal.SIG_DFL)}
    with cockpit.process(*RUN, "--", "sh", "-c", STUBBORN, **heeding) as process:
        wait_for(Path("pid").exists)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    wait_for(lambda: has_ended("pid"))


def test_an_interrupt_in_the_moment_of_starting_ends_the_experiment(tmp_path, monkeypatch):
    started = []

    class Interrupted(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)
            signal.raise_signal(signal.SIGINT)

    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(subprocess, "Popen", Interrupted)
            run_command(["sleep", "60"], tmp_path, 60)
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert started[0].poll() == -signal.SIGTERM


def test_output_past_the_limit_is_cut_and_marked(tmp_path):
    ran = run_command([sys.executable, "-c", f"print('x' * {MAX_OUTPUT_BYTES + 5})"], tmp_path, 60)
    assert (ran.exit_code, ran.cut, len(ran.stdout)) == (0, True, MAX_OUTPUT_BYTES + len(CUT_MARK))


def test_a_proposed_command_runs_only_on_the_operators_word(lab, cockpit, monkeypatch):
    asked = cockpit.error(*RUN, status=1)
    assert (asked["code"], "RedForest proposes" in asked["message"]) == ("NOT_CONFIRMED", True)
    with monkeypatch.context() as patch:
        patch.setenv("COCKPIT_AGENT", "RedForest")
        assert cockpit.error(*RUN, "--yes", status=1)["code"] == "OPERATOR_ONLY"
    assert not (lab.root / "ran").exists()
    assert cockpit.json(*RUN, "--yes")["status"] == "passed"
    assert (lab.root / "ran").exists()


def test_a_command_that_cannot_start_is_no_result(cockpit):
    cockpit.say("RedForest", fence("EDIT", "tests", "T1", command="a\0b"))
    for words in (["--yes"], ["--", "no-such-program"], ["--cwd", "nowhere", "--", "true"]):
        assert cockpit.error(*RUN, *words)["code"] == "CANNOT_RUN"
    assert "status" not in items(cockpit)["T1"]


def test_record_encode_post_and_output_is_never_a_delta(cockpit):
    Path("out.txt").write_text(hypothesis("printed"), "utf-16")
    record = ("experiment", "record", "--test-id", "T1", "--exit-code", "0", "--stdout-file", "out.txt")
    cockpit.json(*record, "--out-file", "r.json")
    encoded = cockpit.json("experiment", "encode", "--result-file", "r.json", "--out-file", "e.json")
    assert (encoded["subject"], encoded["delta"]["target_id"]) == ("DELTA[results]: T1 passed", "T1")
    cockpit.json("experiment", "post", "--result-file", "e.json", "--sender", "GreenCastle", "--to", "BlueLake")
    assert "printed" in inbox(cockpit, "BlueLake")[-1]
    cockpit.say("BlueLake", inbox(cockpit, "BlueLake")[-1])
    assert list(items(cockpit)) == ["RT", "H1", "H2", "T1"]


def test_a_new_result_drops_the_verdicts_on_the_old_one(cockpit):
    result = cockpit.json(*RUN, "--", "true")
    cockpit.json("test", "bind", "T1", "H2", "--violated")
    cockpit.json("experiment", "post", "--result-file", result["result_file"])
    assert len(cockpit.json("test", "suggest-kills", "T1")) == 1
    Path("other.json").write_text(json.dumps(result | {"result_id": "other", "stderr": None}))
    cockpit.json("experiment", "post", "--result-file", "other.json")
    assert cockpit.json("test", "suggest-kills", "T1") == []


@pytest.mark.parametrize(
    ("text", "code"),
    [("{", "BAD_JSON"), ("[]", "BAD_RESULT"), ('{"schema_version": "experiment_result_v0.2"}', "NEWER_FORMAT")],
)
def test_a_bad_result_file(cockpit, text, code):
    Path("r.json").write_text(text)
    assert cockpit.error("experiment", "encode", "--result-file", "r.json")["code"] == code


@pytest.mark.parametrize(("name", "status"), [("blocked-timeout", "blocked"), ("record-manual", "passed")])
def test_another_tools_results_encode(cockpit, name, status):
    encoded = cockpit.json("experiment", "encode", "--result-file", shared(f"data/artifacts/result-{name}.json"))
    assert encoded["delta"]["payload"]["status"] == status
