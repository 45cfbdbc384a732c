"""The demo tells a true story: its agents answer their prompts, and its experiment decides."""

from cockpit.demo.run import Demo
from cockpit.demo.script import ORDER, RACE
from tests.ledger.each_kind import assert_works_after_redacting_each_kind
from tests.support import Cockpit


def killed(cockpit):
    return [item["name"] for item in cockpit.json("hypothesis", "list", "--state", "killed")]


def test_it_shows_a_repair_a_lock_and_a_second_round_and_leaves_nothing_running(tmp_path):
    cockpit = Cockpit(tmp_path / "demo")
    status = cockpit.json("demo", "--no-ui")
    compiled, (lock,) = cockpit.json("session", "compile"), cockpit.json("prediction", "list")
    assert (killed(cockpit), status["round"], status["version"], status["lint"]["errors"]) == ([RACE], 2, 1, 0)
    assert (status["score"]["total"], status["next_test"]["test"], status["next_test"]["cost"]) == (104, "T2", 1)
    assert {repair["code"] for repair in compiled["repairs"]} == {"FENCE", "TRAILING_COMMA"}
    assert [(one["sender"], one["code"]) for one in compiled["rejected"]] == [("GreenValley", "INVALID_SECTION")]
    assert lock["locked_seq"] < lock["result_seq"] and lock["outcome"] == "confirmed"
    assert {one["source"] for one in cockpit.json("mail", "thread") if one["sender"] != "operator"} == {"hook"}
    assert cockpit.json("verify")["ok"]
    assert cockpit.json("tmux", "list-sessions", status=1)["stdout"] == ""
    assert_works_after_redacting_each_kind(cockpit)


def test_another_result_kills_another_hypothesis(tmp_path):
    with Demo(str(tmp_path / "demo"), pace=0) as demo:
        program = demo.lab.root / "total.py"
        program.write_text(program.read_text().replace("set(amounts)", "sorted(amounts)"))
        demo.drive(lambda line: None)
    cockpit = Cockpit(demo.lab.root)
    assert killed(cockpit) == [ORDER]
    assert cockpit.json("prediction", "list")[0]["outcome"] == "refuted"


def test_its_replay_kills_the_same_hypothesis(tmp_path):
    cockpit = Cockpit(tmp_path / "demo")
    cockpit.json("demo", "--no-ui")
    report = cockpit.json("session", "replay", "--mode", "verification", "--timeout", "120")
    assert (report["severity"], [one["how"] for one in report["experiments"]]) == ("none", ["copied"])


def test_it_writes_over_nobodys_files(tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    assert Cockpit(tmp_path).error("demo", "--no-ui")["code"] == "LAB_IN_USE"
    assert (tmp_path / "notes.md").read_text() == "mine" and not (tmp_path / ".cockpit").exists()


def test_without_tmux_it_names_the_fix_and_makes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    error = Cockpit(tmp_path / "demo").error("demo", "--no-ui")
    assert error["code"] == "NO_TMUX" and "install tmux" in error["message"]
    assert not (tmp_path / "demo").exists()
