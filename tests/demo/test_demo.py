"""The demo tells a true story: its agents answer their prompts, and the cockpit's runs decide."""

from cockpit.demo.script import INPUT, ORDER
from tests.ledger.each_kind import assert_works_after_redacting_each_kind
from tests.support import Cockpit


def killed(cockpit):
    return [item["name"] for item in cockpit.json("hypothesis", "list", "--state", "killed")]


def test_it_cures_its_bug_and_leaves_nothing_running(tmp_path):
    cockpit = Cockpit(tmp_path / "demo")
    status = cockpit.json("demo", "--no-ui")
    assert (status["outcome"], status["answer"]["name"], killed(cockpit)) == ("confirmed", ORDER, [INPUT])
    assert (status["round"], status["version"], status["lint"]["errors"], status["score"]["total"] > 0) == (
        2,
        1,
        0,
        True,
    )
    assert {one["source"] for one in cockpit.json("mail", "thread") if one["sender"] != "cockpit"} == {"hook"}
    assert cockpit.json("verify")["ok"]
    assert cockpit.json("tmux", "list-sessions", status=1)["stdout"] == ""
    assert_works_after_redacting_each_kind(cockpit)


def test_its_replay_comes_to_the_same_answer_and_needs_no_sandbox(tmp_path, monkeypatch):
    cockpit = Cockpit(tmp_path / "demo")
    monkeypatch.setenv("COCKPIT_SANDBOX", "off")
    assert cockpit.process("demo", "--no-ui").wait() == 0
    assert "There was no sandbox." in cockpit("session", "answer").out
    monkeypatch.delenv("COCKPIT_SANDBOX")
    report = cockpit.json("session", "replay", "--mode", "verification", "--timeout", "120")
    assert (report["severity"], report["finished"]) == ("none", True)
    assert cockpit.json("session", "answer", "--thread-id", report["replay_thread_id"])["outcome"] == "confirmed"


def test_it_writes_over_nobodys_files(tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    assert Cockpit(tmp_path).error("demo", "--no-ui")["code"] == "LAB_IN_USE"
    assert (tmp_path / "notes.md").read_text() == "mine" and not (tmp_path / ".cockpit").exists()


def test_without_tmux_it_names_the_fix_and_makes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    error = Cockpit(tmp_path / "demo").error("demo", "--no-ui")
    assert error["code"] == "NO_TMUX" and "install tmux" in error["message"]
    assert not (tmp_path / "demo").exists()
