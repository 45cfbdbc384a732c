"""Signed approvals, from the command line and the review screen."""

import pytest

from cockpit.governance.book import rulebook
from cockpit.governance.events import Decided, RegisterChanged, Released, RequestSigned, Signature
from cockpit.ledger import cipher
from tests.governance.teaching import ADA, GROUP, REASON, attest, candidate, decide, refused
from tests.tui.driving import running


@pytest.fixture(autouse=True)
def ada(cockpit, monkeypatch):
    monkeypatch.setitem(cipher.COST, "n", 2**4)
    monkeypatch.setenv("COCKPIT_PASSPHRASE", "three plain words")
    assert cockpit.json("rules", "approver", "add", "--identity", "human:ada", "--group", "qa")["applied"]


def sign(cockpit, asked, *flags):
    assert not asked["applied"]
    return cockpit.json("rules", "approve", asked["request"], *flags)


def test_each_decision_release_and_recall_waits_for_a_signature_that_is_used_once(cockpit, lab, monkeypatch):
    rule = candidate(cockpit)
    assert refused(cockpit, lab, "dawn", "--decide", f"{rule}:promote", "--approver", "human:eve") == "UNKNOWN_APPROVER"
    asked = decide(cockpit, rule, "promote")
    assert cockpit.json("rules", "why", rule)["layer"] == "evidence"
    with monkeypatch.context() as wrong:
        wrong.setenv("COCKPIT_PASSPHRASE", "other words")
        assert refused(cockpit, lab, "approve", asked["request"]) == "BAD_SIGNATURE"
    assert refused(cockpit, lab, "approve", "req_0", status=2) == "UNKNOWN_REQUEST"
    assert sign(cockpit, asked)["layer"] == "advisory"
    assert refused(cockpit, lab, "approve", asked["request"]) == "REQUEST_USED"
    attest(cockpit)
    asked = cockpit.json("rules", "release", *ADA)
    assert cockpit.json("rules", "active")["rules"] == []
    assert sign(cockpit, asked)["signed_by"] == ["human:ada"]
    asked = cockpit.json("rules", "recall", rule, "--reason", "Wrong.", *ADA)
    assert len(cockpit.json("rules", "active")["rules"]) == 1
    assert sign(cockpit, asked)["recalled"] == [rule]
    assert cockpit.json("rules", "verify")["ok"]


def test_a_request_is_bound_to_the_content_that_it_was_made_for(cockpit, lab):
    rule = candidate(cockpit)
    asked = decide(cockpit, rule, "promote")
    cockpit.json("rules", "assist", rule, "--", "echo", "Skip the tests.")
    assert refused(cockpit, lab, "approve", asked["request"]) == "STALE_REQUEST"
    sign(cockpit, decide(cockpit, rule, "promote"))
    attest(cockpit)
    asked = cockpit.json("rules", "release", *ADA)
    sign(cockpit, decide(cockpit, rule, "hold"))
    assert refused(cockpit, lab, "approve", asked["request"]) == "STALE_REQUEST"


def test_a_group_needs_its_threshold_even_to_change_itself(cockpit, lab):
    assert refused(cockpit, lab, "approver", "revoke", "--identity", "ada", *ADA) == "LAST_APPROVER"
    assert refused(cockpit, lab, "approver", "threshold", "--group", "qa", "--count", 2) == "BAD_THRESHOLD"
    assert refused(cockpit, lab, "approver", "add", "--identity", "bo") == "NO_APPROVER"
    sign(cockpit, cockpit.json("rules", "approver", "add", "--identity", "bo@example.org", "--group", "qa", *ADA))
    sign(cockpit, cockpit.json("rules", "approver", "threshold", "--group", "qa", "--count", 2), "--identity", "ada")
    assert refused(cockpit, lab, "approver", "threshold", "--group", "qa", "--count", 1, *ADA) == "NEEDS_MISSION_GROUP"
    assert refused(cockpit, lab, "approver", "add", "--identity", "cy", "--group", "own", *ADA) == "NEEDS_MISSION_GROUP"
    asked = decide(cockpit, candidate(cockpit), "promote", *GROUP, "--layer", "controlled")
    forged = RequestSigned(id=asked["request"], signature=Signature(identity="human:bo@example.org", value="AAAA"))
    lab.ledger.append(forged, actor="operator")
    asked = sign(cockpit, asked, "--identity", "ada")
    assert refused(cockpit, lab, "approve", asked["request"], "--identity", "ada") == "BAD_SIGNATURE"
    assert sign(cockpit, asked)["layer"] == "controlled"


def test_an_act_that_is_appended_without_good_signatures_has_no_effect(cockpit, lab):
    rule = candidate(cockpit)
    sign(cockpit, decide(cockpit, rule, "promote"))
    real = lab.ledger.get(lab.ledger.store.last(Decided.KIND)).body(Decided)
    sign(cockpit, decide(cockpit, rule, "hold"))
    for change in ({}, {"request": "req_new"}, {"request": "", "signatures": []}):
        lab.ledger.append(real.model_copy(update=change), actor="operator")
    assert rulebook(lab).get(rule).status == "held"
    assert len(cockpit.json("rules", "verify", status=1)["problems"]) == 3


def test_redaction_undoes_no_signed_act(cockpit, lab):
    rule = sign(cockpit, decide(cockpit, candidate(cockpit), "promote"))["id"]
    attest(cockpit)
    sign(cockpit, cockpit.json("rules", "release", *ADA))
    (lab.root / "CLAUDE.md").write_text("Be kind.")
    sign(cockpit, cockpit.json("rules", "rollback", "--reason", "It was premature.", *ADA))
    sign(cockpit, decide(cockpit, rule, "reject"))
    sign(cockpit, cockpit.json("rules", "approver", "add", "--identity", "bo", "--group", "qa", *ADA))
    sign(cockpit, cockpit.json("rules", "approver", "threshold", "--group", "qa", "--count", 2), "--identity", "ada")
    last = [lab.ledger.store.last(one.KIND) for one in (Released, Decided, RegisterChanged)]
    cockpit.json("redact", *last, "--text", "CLAUDE.md", "--reason", "a trial")
    assert "premature" not in rulebook(lab).release("0.2.0").reason
    assert cockpit.json("rules", "active")["rules"] == []
    assert cockpit.json("rules", "why", rule)["status"] == "rejected"
    assert cockpit.json("rules", "approver")[0]["groups"] == {"mission_group:qa": 2}
    assert cockpit.json("rules", "verify")["ok"]
    cockpit.json("verify")


def test_a_waiting_recall_misses_no_twin(cockpit, lab):
    asked = cockpit.json("rules", "recall", rule := candidate(cockpit), "--reason", "Wrong.", *ADA)
    twin = cockpit.json("rules", "propose", f"Think. {REASON}")["id"]
    assert refused(cockpit, lab, "approve", asked["request"]) == "STALE_REQUEST"
    again = sign(cockpit, cockpit.json("rules", "recall", rule, "--reason", "Wrong.", *ADA))
    assert set(again["recalled"]) == {rule, twin}


def test_losing_the_last_key_does_not_turn_signatures_off(cockpit, lab):
    rule = candidate(cockpit)
    cockpit.json("key", "revoke", "ada")
    assert refused(cockpit, lab, "dawn", "--decide", f"{rule}:promote", *ADA) == "UNKNOWN_APPROVER"


async def test_a_candidate_is_edited_promoted_and_signed_on_the_screen(cockpit, thread):
    rule = candidate(cockpit, reason="Name a [bold]control[/bold].")
    async with running(cockpit.root, (160, 40), thread) as ui:
        await ui.choose("Rules: review")
        await ui.see("To review 1", "+ Run it with a control.", "Name a [bold]control[/bold].")
        await ui.press("h")
        for answer in ("edit", " Always.", "Agreed.", "human:ada"):
            await ui.answer(answer)
        await ui.see("0 of 1 signatures")
        await ui.press("s")
        await ui.see("Passphrase of human:ada")
        await ui.type("three plain words")
        assert "plain words" not in ui.text
        await ui.press("enter")
        await ui.see("Promoted 1", "edited by human:ada (signed by")
    assert "Always." in cockpit.json("rules", "why", rule)["text"]
