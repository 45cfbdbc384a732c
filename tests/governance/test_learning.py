"""Overrides, the dream and the dawn."""

import pytest

from cockpit.agents.approvals import ApprovalDecided, ApprovalLapsed
from cockpit.agents.roster import Roster
from cockpit.governance import wording
from cockpit.reflexes.decisions import ReflexDecided
from cockpit.threads.reflexes import holding
from tests.governance.teaching import ADA, GROUP, REASON, candidate, correct, decide, promoted, refused
from tests.support import fence


def queue(cockpit):
    return [one["id"] for one in cockpit.json("rules", "dawn")]


def test_the_scriptable_commands_work_in_a_new_lab_on_ordinary_files(cockpit, tmp_path):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        (tmp_path / "a").write_text("Sévérité: minor\r\nSeal.\r\n", encoding, newline="")
        (tmp_path / "b").write_text("Sévérité: major\nSeal.", encoding)
        assert cockpit.json("rules", "dream") == []
        flags = ("--reason", "It shows wear", "--tag", "Seal Wear", "--by", "human:Ada@example.org")
        made = cockpit.json("rules", "override", "--draft", "a", "--final", "b", *flags)
        assert (made["draft"], made["kind"], made["by"]) == (
            "Sévérité: minor\nSeal.",
            "substituting",
            "human:ada@example.org",
        )
    cockpit.json("rules", "dream")
    (rule,) = cockpit.json("rules", "dawn")
    assert (rule["text"], rule["layer"], len(rule["evidence"])) == ("On 'seal-wear': It shows wear.", "evidence", 3)
    assert decide(cockpit, rule["id"], "promote")["layer"] == "advisory"
    assert queue(cockpit) == cockpit.json("rules", "dream") == cockpit.json("rules", "active")["rules"] == []


@pytest.mark.parametrize(
    ("final", "kind"),
    [
        ("The cache is cold for 30 s, on Linux.", "refining"),
        ("For 30 s, caches are COLD", "refining"),
        ("The cache is warm for 30 s.", "substituting"),
        ("The cache isn't cold for 30 s.", "substituting"),
        ("The cache is cold for 3.0 s.", "substituting"),
    ],
)
def test_refining_is_told_from_substituting(final, kind):
    assert wording.kind_of("The cache is cold for 30 s.", final) == kind


def test_an_answer_must_make_the_correction():
    answers = {"Severity is major.": True, "Severity: minor": False, "major or minor": False, "No idea.": False}
    assert {one: wording.follows(one, "Severity: minor", "Severity: major", "") for one in answers} == answers
    assert not wording.follows("No idea.", "Run it twice daily.", "Run it.", "")


def test_the_operators_steps_are_overrides_until_they_are_taken_back(cockpit, lab, thread):
    def add(name):
        return cockpit.say(
            "BlueLake", fence("ADD", "hypothesis_slate", name=name, claim=f"{name} is cold", mechanism="m")
        )

    add("Cache")
    message = add("Disk")
    cockpit.json("delta", "exclude", message, "--reason", "Off topic.")
    cockpit.json("comment", "add", "H1", "Say by how much.")
    cockpit.json("hypothesis", "activate", "H1")
    cockpit.json("delta", "edit", "H1", "claim=Cache is warm", "--reason", "Check the log.")
    for request, choice in (("a", "No, and say why"), ("b", "Yes"), ("c", "No")):
        answered = ApprovalDecided(agent="RedForest", request_id=request, request="rm -rf out", key="1", choice=choice)
        lab.ledger.append(answered, actor="operator", thread=thread)
    lab.ledger.append(ApprovalLapsed(agent="RedForest", request_id="c"), actor="operator", thread=thread)
    found = cockpit.json("rules", "overrides")
    assert [(one["origin"], one["task_family"], one["tags"][0], one["reason"]) for one in found] == [
        ("exclusion", "hypothesis_generator", "excluded-hypothesis_slate", "Off topic."),
        ("comment", "hypothesis_generator", "comment-hypothesis", "Say by how much."),
        ("edit", "hypothesis_generator", "hypothesis-claim", "Check the log."),
        ("approval", "test_designer", "refused-rm", ""),
    ]
    assert "claim: Cache is cold" in found[2]["draft"]
    assert "claim: Cache is warm" in found[2]["final"]
    cockpit.json("undo")
    cockpit.json("delta", "restore", message)
    cockpit.json("comment", "remove", 1)
    cockpit.json("hypothesis", "kill", "H1", "--reason", "Refuted.")
    cockpit.json("hypothesis", "kill", "H2", "--reason", "Name a mechanism. #vague")
    assert [one["tags"][0] for one in cockpit.json("rules", "overrides")] == ["refused-rm", "vague"]


def test_every_edit_of_a_batch_and_a_refusal_of_what_the_gate_held_are_overrides(cockpit, lab, thread, tmp_path):
    for name in ("Cache", "Disk"):
        cockpit.say("BlueLake", fence("ADD", "hypothesis_slate", name=name, claim=f"{name} is cold", mechanism="m"))
    batch = [fence("ADD", "hypothesis_slate", name="Net", claim="It is slow", mechanism="m")]
    batch += [fence("EDIT", "hypothesis_slate", item, claim=f"{item} is warm") for item in ("H1", "H2")]
    (file := tmp_path / "batch.md").write_text("\n".join(batch))
    cockpit.json("delta", "inject", file, "--reason", "Check the log.")
    agent = lab.ledger.fold(Roster).get("RedForest")
    inputs = {"action": {"tool_name": "Bash", "tool_input": {"command": "git push -f"}, "cwd": "."}}
    asked = ReflexDecided(reflex="gate", mode="active", agent=agent.name, verdict="ask", inputs=inputs, policy="p")
    assert not holding.passes(lab, asked, agent, "digest")
    holding.answer(lab, agent, holding.held_for(lab, agent)[0].decision, "no", "operator")
    by_the_gate = ApprovalDecided(agent=agent.name, request_id="a", request="rm -rf /", key="2", choice="No")
    lab.ledger.append(by_the_gate, actor="cockpit", thread=thread)
    assert [(one["tags"][0], one["draft"]) for one in cockpit.json("rules", "overrides")] == [
        ("hypothesis-claim", "claim: Cache is cold\nclaim: Disk is cold"),
        ("refused-git", "git push -f"),
    ]


def test_new_evidence_supersedes_a_candidate_and_alone_brings_back_a_rejected_one(cockpit, lab):
    correct(cockpit, 2, "--kind", "substituting")
    correct(cockpit, 2, "--task-family", "critic")
    first = candidate(cockpit)
    assert cockpit.json("rules", "dream") == []
    correct(cockpit, 1)
    (second,) = cockpit.json("rules", "dream")
    assert (second["supersedes"], len(second["overrides"]), queue(cockpit)) == ([first], 4, [second["id"]])
    assert refused(cockpit, lab, "dawn", "--decide", f"{first}:promote", *ADA) == "NOT_A_CANDIDATE"
    assert decide(cockpit, second["id"], "hold")["id"] in queue(cockpit)
    assert decide(cockpit, second["id"], "re_elicit")["id"] not in queue(cockpit)
    decide(cockpit, second["id"], "reject")
    assert cockpit.json("rules", "dream") == []
    assert refused(cockpit, lab, "propose", REASON.upper()) == "REJECTED"
    correct(cockpit, 1)
    assert len(cockpit.json("rules", "dream")) == 1


def test_only_consenting_sources_are_read_and_withdrawing_recalls(cockpit, lab, monkeypatch):
    correct(cockpit, 3, "--by", "agent:blue", tag="machine", reason="By a machine.")
    own = promoted(cockpit, tag="own", reason="By the operator.")
    monkeypatch.setenv("COCKPIT_RULES_CONSENT", "named")
    correct(cockpit, 3, "--by", "bo")
    assert cockpit.json("rules", "dream") == []
    cockpit.json("rules", "consent", "grant", "human:bo", *ADA)
    (rule,) = cockpit.json("rules", "dream")
    decide(cockpit, rule["id"], "promote")
    assert cockpit.json("rules", "consent", "withdraw", "human:bo", *ADA)["recalled"] == [rule["id"]]
    assert cockpit.json("rules", "consent", "withdraw", "operator", *ADA)["recalled"] == [own]
    correct(cockpit, 3, tag="later", reason="Later.")
    assert cockpit.json("rules", "dream") == []


def test_a_decision_is_refused_with_its_reason(cockpit, lab):
    rule = candidate(cockpit)
    promote = ("dawn", "--decide", f"{rule}:promote")
    assert refused(cockpit, lab, *promote) == "NO_APPROVER"
    for who in ("agent:BlueLake", "model:x", "dream:nightly", "ada"):
        assert refused(cockpit, lab, *promote, "--approver", who) == "NOT_A_PERSON"
    assert refused(cockpit, lab, *promote, "--approver", "human:", status=2) == "BAD_IDENTITY"
    assert refused(cockpit, lab, *promote, *ADA, "--layer", "controlled") == "NEEDS_MISSION_GROUP"
    assert refused(cockpit, lab, *promote, *ADA, "--text", " ", status=2) == "EMPTY_RULE"
    assert refused(cockpit, lab, "dawn", "--decide", f"{rule}:bless", *ADA, status=2) == "USAGE"
    for words in (
        ("dawn", "--decide", "cap_0:hold", *ADA),
        ("why", "cap_0"),
        ("impact", "cap_0"),
        ("recall", "cap_0", *ADA),
    ):
        assert refused(cockpit, lab, *words, status=2) == "UNKNOWN_RULE"
    same = ("--draft-text", "A", "--final-text", "A", "--reason", "r", "--tag", "t")
    assert refused(cockpit, lab, "override", *same) == "NO_CHANGE"
    edited = decide(
        cockpit, rule, "promote", *GROUP, "--layer", "controlled", "--text", "Be\n# brief.", "--roles", "critic"
    )
    assert (edited["layer"], edited["text"], edited["scope"]["roles"]) == (
        "controlled",
        "Be # brief.",
        ["adversarial_critic"],
    )


def test_an_agents_pane_can_propose_and_nothing_more(cockpit, lab, monkeypatch):
    rule = promoted(cockpit)
    monkeypatch.setenv("COCKPIT_AGENT", "BlueLake")
    for words in (
        *(("dawn", "--decide", f"{rule}:reject", *ADA), ("release", "--channel", "shadow", *ADA), ("rollback", *ADA)),
        *(
            ("recall", rule, "--reason", "r", *ADA),
            ("eval", "--profile", "x"),
            ("approve", "req_0"),
            ("approver", "add"),
        ),
        *(("consent", "grant", "agent:bluelake", *ADA), ("dawn",), ("overrides",), ("why", rule)),
        ("override", "--draft-text", "A", "--final-text", "B", "--reason", "r", "--tag", "t", "--by", "human:ada"),
    ):
        assert refused(cockpit, lab, *words) == "OPERATOR_ONLY"
    assert cockpit.json("rules", "propose", "Cite the log.")["layer"] == "evidence"


def test_a_better_wording_is_still_a_candidate(cockpit, lab):
    rule = candidate(cockpit)
    assert refused(cockpit, lab, "assist", rule, "--", "false") == "ASSIST_FAILED"
    reworded = cockpit.json("rules", "assist", rule, "--", "sh", "-c", "grep -q 'Run it with' && echo Use a control.")
    assert (reworded["text"], reworded["layer"], queue(cockpit)) == ("Use a control.", "evidence", [rule])
    decide(cockpit, rule, "promote")
    assert refused(cockpit, lab, "assist", rule, "--", "echo", "Other") == "NOT_A_CANDIDATE"
