"""The prompts of a thread that is run by hand. The replies in billing/ are a model's, to a planted slowdown."""

import re
from pathlib import Path

import pytest

from cockpit.protocol import terms
from cockpit.protocol.lifecycle import LIFECYCLES
from cockpit.protocol.schema import SECTIONS
from cockpit.threads import compose
from cockpit.threads.directory import state_of
from tests.protocol.building import hypothesis
from tests.support import fence
from tests.threads.acting import MEMBERS, PASS, ROLES, everyone, inbox, items, lint_ids, rivals_and_a_test, start

BILLING = Path(__file__).with_name("billing")
FIELDS = {name for section in SECTIONS.values() for name in section.fields} - {"name"}
STATUSES = {state for lifecycle in LIFECYCLES.values() for state in lifecycle.states}


def latest(cockpit):
    return {name: inbox(cockpit, name)[-1] for name in MEMBERS}


def play_billing(cockpit, number):
    for name, path in zip(MEMBERS, sorted(BILLING.glob(f"round{number}-*.md")), strict=True):
        cockpit.say(name, path.read_text())
    cockpit("session", "advance")
    return latest(cockpit)


def undefined(prompt):
    """Return the fields and statuses that a prompt marks as such, or spells with an underscore, and does not define."""
    named = {*re.findall(r'[`"](\w+)[`"]', prompt), *re.findall(r"\b\w+_\w+\b", prompt)} & (FIELDS | STATUSES)
    return named - set(re.findall(r"^- `(\w+)`: ", prompt, re.MULTILINE))


def test_every_status_has_a_definition():
    assert terms.STATUSES.keys() == STATUSES


def test_the_billing_rounds_give_short_prompts_that_define_their_terms(cockpit, thread, lab):
    kickoffs, second = latest(cockpit), play_billing(cockpit, 1)
    briefs = [
        compose.brief(lab, state_of(lab, thread), compose.Addressee("Ann", role, has_tools=True), wants_answer=True)
        for role in ROLES
    ]
    third = play_billing(cockpit, 2)
    sizes = [len(text.encode()) for text in (*kickoffs.values(), *second.values(), *third.values(), *briefs)]
    assert max(sizes) < 8000, sizes
    for prompt in (*second.values(), *third.values()):
        assert undefined(prompt) == set()
    for prompt in second.values():
        assert re.findall(r"^### (H\d)", prompt, re.MULTILINE) == [f"H{n}" for n in range(1, 7)]
        assert "two wordings: H4 and H5" in prompt
    assert second["RedForest"].count("WT-101") == 1
    assert all("# How to answer" in text and "### H4" in text for text in briefs)
    assert "Design no test until you are shown hypotheses" in kickoffs["RedForest"]


def test_the_billing_thread_publishes_once_its_tests_have_killed_the_rivals(cockpit, thread):
    play_billing(cockpit, 1)
    for test in ("T1", "T3"):
        cockpit("experiment", "record", "--test-id", test, "--exit-code", "0")
    play_billing(cockpit, 2)
    assert cockpit.json("session", "publish")["lint"]["errors"] == 0


def test_the_next_prompt_holds_a_runs_whole_output(cockpit, thread):
    rivals_and_a_test(cockpit)
    cockpit("experiment", "run", "--test-id", "T1", "--", "printf", "misses=%s\\nrows=%s\\n", "13500", "90")
    cockpit("session", "advance")
    assert all("misses=13500\nrows=90" in prompt for prompt in latest(cockpit).values())
    cockpit("session", "advance")
    assert "misses=13500" not in latest(cockpit)["BlueLake"]


def test_the_file_that_a_prompt_names_holds_nothing_of_a_blind_round(cockpit, lab):
    thread = start(cockpit, "--blind")["thread_id"]
    everyone(cockpit, hypothesis("cache", mechanism="Seen by all."))
    cockpit("session", "advance")
    draft = Path(re.search(r"artifact is in (.+)\.$", latest(cockpit)["RedForest"], re.MULTILINE)[1])
    cockpit.say("BlueLake", hypothesis("secret"))
    own, other = (
        compose.brief(lab, state_of(lab, thread), compose.Addressee(name, None), wants_answer=False)
        for name in ("BlueLake", "RedForest")
    )
    (lab.folder / "templates").mkdir()
    (lab.folder / "templates/round.md").write_text("{{broken}}")
    assert cockpit.error("session", "advance", "--reason", "Go on.")["code"] == "BAD_TEMPLATE"
    assert ["secret" in text for text in (own, other, draft.read_text())] == [True, False, False]
    assert "**Mechanism**: Seen by all." in draft.read_text()


def test_a_users_round_template_keeps_its_placeholders(cockpit, thread, lab):
    (lab.folder / "templates").mkdir()
    names = ("round", "note", "changes", "findings", "evidence", "artifact", "role_brief", "format", "delivery")
    (lab.folder / "templates/round.md").write_text("\n\n".join(f"{{{{{name}}}}}" for name in names))
    rivals_and_a_test(cockpit)
    cockpit("session", "advance", "--note", "Look again.")
    wanted = ("Look again.", "H1 (cache) added", "T1 has no potency check", "**Claim**: It is the disk.")
    assert [text for text in wanted if text not in latest(cockpit)["RedForest"]] == []


@pytest.mark.parametrize("reply", [f"Nothing from me. {PASS}", fence("EDIT", "hypotheses", "H2", state="killed")])
def test_a_closing_pass_or_agreement_answers_the_round(cockpit, thread, reply):
    rivals_and_a_test(cockpit)
    cockpit("session", "advance")
    cockpit.say("BlueLake", fence("KILL", "hypotheses", "H2", reason="The disk was idle."))
    cockpit.say("RedForest", reply)
    status = cockpit.json("session", "status")
    assert ([agent["responded"] for agent in status["agents"]], status["rejected"]) == ([True, True, False], 0)


def test_in_a_blind_round_a_guessed_id_goes_back_and_own_ids_hold(cockpit):
    start(cockpit, "--blind")
    cockpit.say("RedForest", fence("ADD", "tests", name="Early", expected_outcomes={"H1": "a guess"}))
    assert "H1 is none of your own items" in latest(cockpit)["RedForest"]
    cockpit.say("BlueLake", hypothesis("Disk") + hypothesis("Clock"))
    names = ("H1: Cache", "H2: Linker", "H3 (Third Alternative): Noise")
    test = fence("ADD", "tests", command="true", checks={"H2": "exit == 1", "H3": "exit == 0"})
    cockpit.say("GreenValley", "".join(map(hypothesis, names)) + test)
    found = items(cockpit)
    assert "expected_outcomes" not in found["T1"]
    assert {found[key]["name"]: check for key, check in found["T2"]["checks"].items()} == {
        "Linker": "exit == 1",
        "Noise": "exit == 0",
    }


def test_checks_that_change_after_the_result_are_a_late_prediction(cockpit, thread):
    rivals_and_a_test(cockpit, checks={"H1": "exit == 0"})
    cockpit("experiment", "record", "--test-id", "T1", "--exit-code", "0")
    assert ("WP-L01", "T1") not in lint_ids(cockpit)
    cockpit.say("RedForest", fence("EDIT", "tests", "T1", checks={"H1": "exit < 9"}))
    assert ("WP-L01", "T1") in lint_ids(cockpit)
