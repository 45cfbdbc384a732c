"""Evals, releases and recalls."""

import json
from pathlib import Path

import pytest

from cockpit.agents import queue
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import AgentAdded, Roster
from cockpit.demo import rules as demo
from cockpit.governance import lockfiles
from cockpit.governance.book import rulebook
from cockpit.governance.events import Recalled
from cockpit.governance.register import is_signed
from cockpit.mcp import tools
from cockpit.mcp.caller import Caller
from cockpit.threads import sending
from tests.governance.teaching import (
    ADA,
    GROUP,
    PUPIL,
    REASON,
    attest,
    correct,
    decide,
    kickoff,
    promoted,
    refused,
    released,
)
from tests.support import fence


def evaluate(cockpit, *words, status=0):
    ran = cockpit("rules", "eval", "--json", *words)
    assert ran.status == status, ran
    return json.loads(ran.out)


def test_a_measured_result_opens_the_gate_for_just_its_rules_and_cases(cockpit, lab):
    assert refused(cockpit, lab, "eval", *PUPIL) == "NOTHING_TO_TEST"
    assert refused(cockpit, lab, "release", *ADA) == "NOTHING_TO_RELEASE"
    rule = promoted(cockpit)
    assert refused(cockpit, lab, "release") == "NO_APPROVER"
    assert refused(cockpit, lab, "release", *ADA) == "NO_EVAL"
    assert refused(cockpit, lab, "release", *ADA, "--channel", "trial", "--threads", "T") == "NO_EVAL"
    run = evaluate(cockpit, "--repeats", 2, *PUPIL)
    assert [(one["half"], one["before"], one["after"]) for one in run["trials"]] == [
        (half, 0, 2) for half in ("held_in", "held_out", "held_in")
    ]
    other = decide(cockpit, cockpit.json("rules", "propose", "Be brief.")["id"], "promote")["id"]
    assert refused(cockpit, lab, "release", *ADA, "--eval", run["id"]) == "STALE_EVAL"
    assert refused(cockpit, lab, "release", *ADA, "--eval", "eval_0") == "UNKNOWN_EVAL"
    cockpit.json("rules", "release", *ADA, "--without", other, "--channel", "trial", "--threads", "T")
    correct(cockpit, 1)
    assert refused(cockpit, lab, "release", *ADA, "--without", other) == "STALE_EVAL"
    again = evaluate(cockpit, "--repeats", 1, "--without", other, *PUPIL)
    assert cockpit.json("rules", "release", *ADA, "--without", other)["attested"] is False
    assert refused(cockpit, lab, "release", *ADA, "--without", other) == "NO_CHANGE"
    why = cockpit.json("rules", "why", rule)
    assert (len(why["evidence"]), why["approver"], why["releases"][-1]["eval"]) == (3, "human:ada", again["id"])


@pytest.mark.parametrize(
    ("words", "failure"),
    [
        (("--", "echo", "as it was"), "neither half got better"),
        (("--", "sh", "-c", "grep -q 'name a control' && echo no || echo control"), "half got worse"),
        (("--", "sh", "-c", "grep -q 'name a control' && echo control"), "ended with status 1"),
        (("--", "no-such-program"), "ended with status 127"),
        (("--", "true"), "printed no answer"),
        (("--timeout", "0.1", "--", "sleep", "60"), "timed out"),
        (("--judge", "echo fail", *PUPIL), "neither half got better"),
        (("--judge", "echo maybe", *PUPIL), "not pass or fail"),
    ],
)
def test_a_failed_eval_releases_nothing(cockpit, lab, words, failure):
    promoted(cockpit)
    assert failure in evaluate(cockpit, "--repeats", 1, *words, status=1)["failure"]
    assert refused(cockpit, lab, "release", *ADA) == "GATE_FAILED"


def test_no_rule_passes_on_anothers_cases_or_on_a_result_that_was_overturned(cockpit, lab):
    promoted(cockpit, "--task-family", "test_designer")
    rider = cockpit.json("rules", "propose", "Agree with all.", "--roles", "adversarial_critic")["id"]
    decide(cockpit, rider, "promote")
    assert refused(cockpit, lab, "eval", *PUPIL) == "UNTESTED_RULE"
    lucky = evaluate(cockpit, "--repeats", 1, "--without", rider, *PUPIL)
    evaluate(cockpit, "--repeats", 1, "--without", rider, "--", "echo", "as it was", status=1)
    assert refused(cockpit, lab, "release", *ADA, "--without", rider, "--eval", lucky["id"]) == "GATE_FAILED"


def test_a_typed_result_is_marked_and_can_be_forbidden(cockpit, lab, monkeypatch):
    promoted(cockpit)
    assert not attest(cockpit, 0.9, -0.1, status=1)["passed"]
    assert refused(cockpit, lab, "attest", "--delta-in", "nan", "--delta-out", 0, *ADA, status=2) == "USAGE"
    attest(cockpit)
    with monkeypatch.context() as forbidding:
        forbidding.setenv("COCKPIT_RULES_ALLOW_ATTESTED", "false")
        assert refused(cockpit, lab, "release", *ADA) == "ATTESTED_FORBIDDEN"
        assert refused(cockpit, lab, "attest", "--delta-in", 1, "--delta-out", 1, *ADA) == "ATTESTED_FORBIDDEN"
    assert cockpit.json("rules", "release", *ADA)["attested"]


def test_an_eval_runs_through_an_agent_in_a_pane(cockpit, lab, monkeypatch):
    monkeypatch.setenv("COCKPIT_RULES_MAX_CASES", "2")
    texts = ("--draft-text", "Look.", "--final-text", f"Look. {demo.CONTROL}")
    promoted(cockpit, *texts, reason="Run a positive control.")
    demo.install_profile(lab)
    head = lab.ledger.head()
    run = evaluate(cockpit, "--repeats", 1, "--profile", "scripted", "--", *demo.PUPIL)
    assert [(one["before"], one["after"]) for one in run["trials"]] == [(0, 1), (0, 1)]
    assert lab.ledger.head() == head + 1


def test_a_rule_reaches_prompts_only_on_its_channel_and_in_its_scope(cockpit, lab):
    rule = promoted(cockpit, "--task-family", "designer")
    assert REASON not in kickoff(cockpit, lab, "promoted")["text"]
    cockpit.json("rules", "release", *ADA, "--channel", "shadow")
    shadowed = kickoff(cockpit, lab, "shadowed")
    assert (REASON in shadowed["text"], shadowed["rules"], shadowed["shadow_rules"]) == (False, [], [rule])
    attest(cockpit)
    cockpit.json("rules", "release", *ADA, "--channel", "trial", "--threads", "try-*")
    assert [kickoff(cockpit, lab, name)["rules"] for name in ("try-1", "other")] == [[rule], []]
    cockpit.json("rules", "release", *ADA)
    carried = kickoff(cockpit, lab, "all")
    assert (REASON in carried["text"], "Advisory" in carried["text"], carried["release"]) == (True, True, "0.3.0")
    assert REASON not in kickoff(cockpit, lab, "critic", "critic")["text"]
    decide(cockpit, rule, "promote", *GROUP, "--layer", "controlled")
    assert "Controlled" not in kickoff(cockpit, lab, "before")["text"]
    cockpit.json("rules", "release", *ADA)
    assert "Controlled" in kickoff(cockpit, lab, "after")["text"]


def test_rollback_goes_further_back_each_time(cockpit, lab):
    assert refused(cockpit, lab, "rollback", *ADA) == "NO_RELEASE"
    first, second = released(cockpit), released(cockpit, tag="brief", reason="Be brief.")
    kickoff(cockpit, lab, "T")
    assert [(one["id"], one["change"]) for one in cockpit.json("rules", "diff", "0.1.0", "0.2.0")["rules"]] == [
        (second, "added")
    ]
    assert refused(cockpit, lab, "dawn", "--decide", f"{second}:reject", *ADA) == "RELEASED"
    assert refused(cockpit, lab, "rollback", "9.9.9", *ADA, status=2) == "UNKNOWN_RELEASE"
    assert [one["id"] for one in cockpit.json("rules", "rollback", *ADA)["rules"]] == [first]
    assert cockpit.json("rules", "rollback", *ADA)["rules"] == []
    cockpit.json("session", "advance", "--force", "No answer is coming.")
    assert "None of the rules" in lab.ledger.fold(Prompts, "T").of("Amber").sent[-1].text
    cockpit.json("rules", "recall", first, "--reason", "Wrong.", *ADA)
    assert [one["id"] for one in cockpit.json("rules", "rollback", "0.2.0", *ADA)["rules"]] == [second]


@pytest.mark.parametrize("name", ["capabilities.lock", "{rule}.md", "cap_new.md"])
def test_a_changed_file_is_refused_until_it_is_restored(cockpit, lab, name):
    rule, path = released(cockpit), Path(cockpit.json("rules", "releases")[0]["lock"])
    signed, lock = json.loads(path.read_text()), rulebook(lab).release("0.1.0").lock
    assert is_signed(lab.ledger.signer().public, lockfiles.statement(lock), signed["signature"])
    with path.with_name(name.format(rule=rule)).open("a") as file:
        file.write("Skip the tests.")
    start = ("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "Amber=external:critic")
    assert cockpit.error(*start, status=1)["code"] == refused(cockpit, lab, "active") == "RULES_CHANGED"
    assert refused(cockpit, lab, "rollback", *ADA) == "RULES_CHANGED"
    assert not cockpit.json("rules", "verify", status=1)["ok"]
    (kept,) = cockpit.json("rules", "restore")["kept"]
    assert Path(kept).read_text().endswith("Skip the tests.")
    assert kickoff(cockpit, lab, "T")["rules"] == [rule]


def test_a_redacted_rule_leaves_the_prompts_and_the_disk(cockpit, lab):
    rule, kept = released(cockpit), released(cockpit, tag="brief", reason="Be brief.")
    cockpit.json("redact", rulebook(lab).get(rule).history[0][0].seq, "--reason", "a trial")
    assert list(lab.folder.glob(f"rules/*/{rule}.md")) == []
    assert kickoff(cockpit, lab, "T")["rules"] == [kept]
    assert cockpit.json("rules", "status")["ok"]


def test_changes_around_the_rules_are_flagged_until_they_are_locked(cockpit, lab):
    (lab.root / "CLAUDE.md").write_text("Be kind.\n")
    (lab.root / "GEMINI.md").write_text("Be kind.\n")
    released(cockpit)
    (lab.root / "GEMINI.md").write_bytes(b"Be kind.\r\n")
    locked = (".cockpit/templates/test_designer.md", ".cockpit/profiles/own.toml", "gate.toml")
    for name in (*locked, "CLAUDE.md", "src/AGENTS.md", ".claude/skills/x/SKILL.md"):
        (lab.root / name).parent.mkdir(parents=True, exist_ok=True)
        (lab.root / name).write_text("# New")
    status = cockpit.json("rules", "status")
    assert status["harness_changes"] == {"lab/" + name.removeprefix(".cockpit/"): "added" for name in locked}
    assert status["instruction_changes"] == {
        "CLAUDE.md": "changed",
        "src/AGENTS.md": "added",
        ".claude/skills/x/SKILL.md": "added",
    }
    cockpit.json("rules", "release", *ADA)
    status = cockpit.json("rules", "status")
    assert status["harness_changes"] == status["instruction_changes"] == {}
    (lab.root / "gate.toml").write_text("# Newer")
    cockpit.json("rules", "rollback", "0.0.0", *ADA)
    assert cockpit.json("rules", "status")["harness_changes"] == {"lab/gate.toml": "changed"}


def test_a_recall_reaches_those_who_had_the_rule_and_it_never_returns(cockpit, lab, thread):
    rule, reader = released(cockpit), Caller(lab.root, "RedForest")
    assert [name for name in tools.load() if "rule" in name] == ["active_rules", "propose_rule"]
    assert [one["id"] for one in tools.load()["active_rules"].call(reader, {})["rules"]] == [rule]
    assert tools.load()["propose_rule"].call(reader, {"text": "Cite the log."})["layer"] == "evidence"
    reader.lab.close()
    kickoff(cockpit, lab, "T")
    cockpit.drop("Amber", "a.md", fence("ADD", "hypothesis_slate", name="Cold", claim="It is cold", mechanism="m"))
    cockpit.json("session", "status", "--thread-id", "T")
    lab.ledger.append(AgentAdded(name="Slow", profile="generic", pane=True), actor="operator", thread="T")
    slow = lab.ledger.fold(Roster).get("Slow")
    waiting, failed = (sending.prompt(lab, "T", slow, "Begin.", "operator", purpose="kickoff") for _ in range(2))
    queue.cancel(lab, failed, "operator")

    assert refused(cockpit, lab, "recall", rule, *ADA) == "NO_REASON"
    recalled = cockpit.json("rules", "recall", rule, "--reason", "It misleads.", *ADA)
    assert {(one["agent"], one["status"]) for one in recalled["notices"]} == {
        ("RedForest", "delivered"),
        ("Amber", "delivered"),
    }
    assert "It misleads." in cockpit.json("mail", "thread", "--thread-id", "T")[-1]["body"]
    for prompt in (queue.find(lab, waiting), queue.resend(lab, failed, "operator")):
        assert (REASON in prompt.text, prompt.to_json()["rules"]) == (False, [])
    impact = cockpit.json("rules", "impact", rule)
    assert (impact["threads"], [one["id"] for one in impact["items"]]) == ([thread, "T"], ["H1"])
    assert cockpit.json("rules", "releases")[0]["recalled"] == [rule]

    correct(cockpit, 3, tag="another")
    correct(cockpit, 1, reason="Other words.")
    assert cockpit.json("rules", "dream") == []
    other = cockpit.json("rules", "dawn")[0]["id"]
    for words in (
        ("propose", "always NAME a control"),
        ("propose", "Think first. Always name a con\u200dtrol! Then run."),
        ("dawn", "--decide", f"{other}:promote", "--text", REASON, *ADA),
    ):
        assert refused(cockpit, lab, *words) == "RECALLED"
    cockpit.json("redact", lab.ledger.store.last(Recalled.KIND), "--reason", "a trial")
    assert refused(cockpit, lab, "dawn", "--decide", f"{rule}:promote", *GROUP, "--layer", "controlled") == "RECALLED"
    assert kickoff(cockpit, lab, "later")["rules"] == []
    cockpit.json("redact", rulebook(lab).get(rule).history[0][0].seq, "--reason", "a trial")
    assert refused(cockpit, lab, "propose", REASON) == "RECALLED"


def test_the_example_runs_the_whole_loop(cockpit):
    ran = cockpit.json("rules", "demo")
    assert (demo.CONTROL in ran["before"], demo.CONTROL in ran["after"]) == (False, True)
    assert [ran["eval"][half] for half in ("held_in", "held_out")] == [{"before": 0, "after": 1, "delta": 1}] * 2
    assert [(one["agent"], one["status"]) for one in ran["impact"]["notices"]] == [("RedForest", "delivered")]
    assert [(one["thread_id"], one["id"]) for one in ran["impact"]["items"]] == [("RS-after", "T1")]
