import json
import re
from pathlib import Path

import pytest

from tests.protocol.building import hypothesis
from tests.support import fence, shared, wait_for
from tests.threads.acting import AGENTS, MEMBERS, PASS, ROLES, everyone, inbox, items, rivals_and_a_test, start

BROKEN = '```delta\n{"operation": "ADD", "section": "tests", "payload": {"name": "Cut\n```\n'


def status(cockpit, *names):
    found = cockpit.json("session", "status")
    return tuple(found[name] for name in names)


def test_a_recorded_thread_compiles_with_no_tmux(lab, cockpit):
    files = sorted(shared("data/thread").iterdir())
    names = list(dict.fromkeys(path.stem.partition("-")[2] for path in files))[1:]
    agents = [word for pair in zip(names, ROLES, strict=True) for word in ("--agent", "{}=external:{}".format(*pair))]
    thread = re.search(r"thread_id: (\S+)", files[0].read_text())[1]
    cockpit.json("session", "start", "--thread-id", thread, "--question", "Why?", *agents)
    for path in files:
        cockpit.drop(path.stem.partition("-")[2], path.name, path.read_bytes())
    compiled = cockpit.json("session", "compile")
    assert (compiled["applied"], len(compiled["artifact"]["sections"]["hypothesis_slate"])) == (14, 3)
    assert [(one["sender"], one["code"]) for one in compiled["rejected"]] == [(name, "PROSE_DELTA") for name in names]
    assert not (lab.runtime / "tmux").exists()


def test_each_role_gets_its_own_kickoff_unless_unified(cockpit, thread):
    [kickoff] = inbox(cockpit, "RedForest")
    assert all(text in kickoff for text in ("Why is the build slow?", "It was fast.", "test designer", "outbox"))
    assert "adversarial critic" not in kickoff
    start(cockpit, "--unified")
    assert "same brief" in inbox(cockpit, "RedForest")[-1]


def test_phases_are_per_round_and_no_subject_moves_them(cockpit, thread):
    cockpit.say("BlueLake", "Done.", "COMPILED: v9")
    assert status(cockpit, "phase", "round") == ("awaiting_responses", 1)
    cockpit.say("BlueLake", hypothesis("cache"), "DELTA[test_designer]: mine")
    assert [agent["responded"] for agent in status(cockpit, "agents")[0]] == [True, False, False]
    everyone(cockpit)
    assert status(cockpit, "phase") == ("awaiting_compilation",)
    cockpit.json("session", "publish", "--reason", "An early look.")
    assert status(cockpit, "phase") == ("compiled",)
    cockpit.say("GreenValley", fence("ADD", "critiques", attack="Wrong."))
    assert status(cockpit, "phase") == ("in_critique",)
    cockpit.json("session", "advance")
    assert status(cockpit, "phase", "round") == ("awaiting_responses", 2)


def test_a_rejected_reply_goes_back_twice_and_then_to_the_operator(cockpit, thread):
    everyone(cockpit, BROKEN)
    assert "Line 2, CUT_OFF" in inbox(cockpit, "BlueLake")[-1]
    for _ in range(3):
        cockpit.say("BlueLake", BROKEN)
    assert len(inbox(cockpit, "BlueLake")) == 1 + 2
    cockpit.say("BlueLake", f"I meant:\n> {hypothesis('cache').splitlines()[1]}", "INFO: sorry")
    watched = cockpit.json("session", "status", "--watch", status=1)
    assert (watched["agents"][0]["responded"], "rejected" in watched["agents"][0]["needs_you"]) == (False, True)
    assert [message["body"] for message in cockpit.json("mail", "thread")].count(BROKEN) == 4


def test_mending_one_delta_does_not_double_the_others(cockpit, thread):
    cockpit.say("BlueLake", hypothesis("cache") + BROKEN)
    cockpit.say("BlueLake", hypothesis("cache") + fence("ADD", "tests", name="Whole"))
    assert list(items(cockpit)) == ["RT", "H1", "T1"]


def test_echoed_prompts_and_kickoffs_add_nothing(cockpit, thread):
    cockpit.json("send", "--to", "BlueLake", f"Write it like this:\n{hypothesis('shown')}")
    cockpit.say("Coordinator", hypothesis("sample"), "KICKOFF: begin")
    cockpit.say("BlueLake", "\n".join([*inbox(cockpit, "BlueLake"), hypothesis("sample"), hypothesis("own")]))
    assert [item.get("name") for item in items(cockpit).values()] == [None, "own"]


@pytest.mark.parametrize("subject", ["KICKOFF: [x] Why?", "ROUND 1: [x]"])
def test_a_member_who_copies_the_prompts_subject_is_still_heard(cockpit, thread, subject):
    cockpit.say("BlueLake", hypothesis("cache"), subject)
    assert "H1" in items(cockpit)


def test_the_next_round_shows_the_artifact_the_changes_and_ones_own_findings(cockpit, thread):
    rivals_and_a_test(cockpit)
    cockpit.json("session", "advance", "--note", "Attack H1.")
    generator, designer = (inbox(cockpit, name)[-1] for name in MEMBERS[:2])
    assert all(text in designer for text in ("Attack H1.", "H1 (cache) added", "### H2: disk", "T1 has no potency"))
    assert ("H1 has no mechanism" in generator, "H1 has no mechanism" in designer) == (True, False)
    cockpit.say("GreenValley", fence("KILL", "hypotheses", "H2", reason="Refuted."))
    cockpit.json("session", "advance")
    latest = inbox(cockpit, "BlueLake")[-1]
    assert ("H2 (disk) killed: Refuted." in latest, "H1 (cache) added" in latest) == (True, False)


def answer_to_rival(cockpit):
    cockpit.json("mail", "send", "--sender", "BlueLake", "--to", "RedForest", "--body", hypothesis("zebra"))


def leaked(cockpit):
    return "zebra" in "".join(text for name in MEMBERS[1:] for text in inbox(cockpit, name))


def test_a_blind_round_holds_answers_back_until_all_are_in(cockpit, monkeypatch):
    start(cockpit, "--blind")
    answer_to_rival(cockpit)
    cockpit.json("session", "publish", "--reason", "An early look.")
    cockpit.json("agent", "role", "--name", "GreenValley", "--role", "designer", "--reason", "More tests.")
    assert cockpit.error("session", "advance", status=1)["code"] == "ROUND_BLIND"
    with monkeypatch.context() as patch:
        patch.setenv("COCKPIT_AGENT", "RedForest")
        for words in ("session compile", "mail thread", "lint", "hypothesis list", "session log", "ledger export"):
            assert cockpit.error(*words.split(), status=1)["code"] == "ROUND_BLIND"
        assert cockpit.error("hypothesis", "activate", "H1", status=1)["code"] == "ROUND_BLIND"
    cockpit.say("RedForest", hypothesis("own") + fence("EDIT", "hypotheses", "H1", mechanism="Mine."))
    assert ("mechanism" in items(cockpit)["H1"], items(cockpit)["H2"]["mechanism"]) == (False, "Mine.")
    assert not leaked(cockpit)
    cockpit.say("GreenValley", PASS)
    assert leaked(cockpit)


def test_the_deadline_reveals_a_blind_round(cockpit):
    start(cockpit, "--blind", "--deadline", "0.5")
    answer_to_rival(cockpit)
    wait_for(lambda: status(cockpit, "blind") == (False,))
    assert leaked(cockpit)


def test_cutting_a_blind_round_short_is_an_intervention(cockpit):
    start(cockpit, "--blind")
    assert cockpit.json("session", "advance", "--force", "Out of time.")["round"] == 2
    assert [one["type"] for one in cockpit.json("intervention", "list")] == ["decision_override"]


@pytest.mark.parametrize(
    ("second_round", "reason"),
    [
        (hypothesis("clock"), "reached the limit of 2 rounds"),
        (PASS, "converged: round 2 changed nothing"),
        (fence("KILL", "hypotheses", "H1", reason="No."), "converged: round 2 killed more hypotheses (1)"),
    ],
)
def test_unattended_rounds_stop_and_say_why(cockpit, second_round, reason):
    start(cockpit, "--rounds", "2")
    everyone(cockpit, hypothesis("cache") + hypothesis("disk"))
    assert status(cockpit, "round", "stopped") == (2, None)
    everyone(cockpit, second_round)
    watched = cockpit.json("session", "status", "--watch")
    assert (watched["round"], watched["stopped"][: len(reason)]) == (2, reason)


def test_an_unattended_round_waits_for_a_repair(cockpit):
    start(cockpit, "--rounds", "3")
    everyone(cockpit, hypothesis("cache") + BROKEN)
    assert status(cockpit, "round") == (1,)
    cockpit.say("BlueLake", PASS)
    assert status(cockpit, "round") == (2,)


def test_unattended_rounds_stop_when_nobody_answers(cockpit):
    start(cockpit, "--rounds", "3", "--deadline", "0.01")
    assert "nobody answered" in cockpit.json("session", "status", "--watch")["stopped"]


def test_watch_waits_for_the_last_answer(cockpit, thread):
    assert cockpit("session", "status", "--watch", "--timeout", "0").status == 1
    with cockpit.process("session", "status", "--watch", "--timeout", "60", "--json") as watcher:
        assert "waiting for" in watcher.stderr.readline()
        for name in MEMBERS:
            cockpit.drop(name, "reply.md", PASS)
        assert json.loads(watcher.communicate()[0])["phase"] == "awaiting_compilation"


def test_a_broken_template_stops_the_rounds_and_nothing_else(lab, cockpit):
    start(cockpit, "--rounds", "3", "--blind")
    (lab.folder / "templates").mkdir()
    for name in ("round", "repair"):
        (lab.folder / "templates" / f"{name}.md").write_text("Go on: {{artefact}}")
    cockpit.say("BlueLake", BROKEN)
    assert "CUT_OFF" in inbox(cockpit, "BlueLake")[-1]
    everyone(cockpit, hypothesis("cache"))
    number, blind, stopped = status(cockpit, "round", "blind", "stopped")
    assert (number, blind, "{{artefact}}" in stopped) == (1, False, True)


def test_a_users_template_need_only_say_what_is_its_own(cockpit):
    Path("mine.md").write_bytes("Hi {{ Agent }},\r\nthink about {{question}}\r\n".encode("utf-16"))
    Path("excerpt.md").write_text("> {{agent}} is only text here")
    flags = ("--template", "mine.md", "--excerpt-file", "excerpt.md", "--context", "Since May.", "--role", "critic")
    text = cockpit("prompt", "compose", "--question", "Why?", "--name", "Ann", *flags).out
    assert text.startswith("Hi Ann,\nthink about Why?\n\nSince May.\n\n> {{agent}} is only text here")
    assert ("adversarial critic" in text, "```delta" in text) == (True, True)


def test_compose_takes_the_question_from_the_thread_if_one_is_meant(cockpit, thread):
    assert "Why is the build slow?" in cockpit.json("prompt", "compose")["prompt"]
    start(cockpit)
    assert "Why" not in cockpit.json("prompt", "compose")["prompt"].partition("# Your part")[0]


def test_an_empty_excerpt_is_pointed_out(cockpit):
    Path("excerpt.md").touch()
    assert "excerpt.md is empty" in cockpit("prompt", "compose", "--excerpt-file", "excerpt.md").err


def test_a_kickoff_over_the_limit_starts_nothing(cockpit):
    Path("excerpt.md").write_text("x" * (2**20 - 10))
    error = cockpit.error("session", "start", "--question", "Why?", "--excerpt-file", "excerpt.md", *AGENTS)
    assert ("1 MiB" in error["message"], cockpit.json("session", "list")) == (True, [])


def test_a_closed_thread_keeps_mail_but_takes_no_change(cockpit, thread):
    cockpit.json("session", "close", "--reason", "Out of budget.")
    cockpit.say("BlueLake", hypothesis("late"))
    assert cockpit.json("session", "compile")["rejected"][0]["code"] == "THREAD_CLOSED"
    assert cockpit.error("hypothesis", "create", "--statement", "Late.", status=1)["code"] == "THREAD_CLOSED"
    assert status(cockpit, "phase") == ("closed",)
    cockpit.json("session", "reopen")
    cockpit.say("BlueLake", hypothesis("late"))
    assert "H1" in items(cockpit)


def test_a_thread_that_mail_created_can_still_be_started(cockpit):
    cockpit.drop("BlueLake", "early.md", f"---\nthread_id: RS-20260115-own\n---\n{hypothesis('early')}")
    assert status(cockpit, "applied") == (1,)
    assert start(cockpit)["round"] == 1
    assert (items(cockpit)["RT"]["statement"], items(cockpit)["H1"]["name"]) == ("Why?", "early")
    again = ("session", "start", "--thread-id", "RS-20260115-own", "--question", "Again?", *AGENTS)
    assert cockpit.error(*again)["code"] == "THREAD_EXISTS"
