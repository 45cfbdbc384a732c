"""Debates among external agents, which need no tmux; and one on real panes."""

import time

import pytest

from cockpit.instruments.personas import PERSONAS
from cockpit.threads.roles import PERSONA_ROLES
from tests.crew import Crew
from tests.protocol.building import hypothesis
from tests.support import fence, wait_for
from tests.threads.acting import everyone, inbox, items, rivals_and_a_test, start

FOR, JUDGE, AGAINST = "BlueLake", "RedForest", "GreenValley"


@pytest.fixture
def slate(cockpit, thread):
    rivals_and_a_test(cockpit)


def speak(cockpit, name, text):
    assert cockpit.json("debate", "show")["speaker"] == name
    return cockpit.say(name, text, "A speech")


def later(monkeypatch, seconds):
    clock = time.time
    monkeypatch.setattr(time, "time", lambda: clock() + seconds)


def test_an_oxford_debate_makes_critiques_and_its_synthesis_keeps_what_the_judge_left_out(cockpit, slate):
    seats = cockpit.json("debate", "start", "H1")["participants"]
    assert [(one["agent"], one["position"]) for one in seats] == [
        (FOR, "proposition"),
        (AGAINST, "opposition"),
        (JUDGE, "judge"),
    ]
    assert (
        cockpit.json("session", "status")["notices"][0]
        == "Oxford debate D1 on H1: BlueLake has the floor, turn 1 of 5."
    )
    speak(cockpit, FOR, "POINT: The log shows no hits.")
    assert "> POINT: The log shows no hits." in inbox(cockpit, AGAINST)[-1]
    attack = "OBJECTION (critical): One log.\nEVIDENCE: A second log.\nOBJECTION: Too small.\nOBJECTION: Wrong day."
    message = speak(cockpit, AGAINST, attack)
    found = items(cockpit)
    assert found["H1"]["state"] == "under_attack"
    assert [found["C1"][name] for name in ("target", "attack", "evidence", "severity", "debate")] == [
        *("H1", "One log.", "A second log.", "critical", "D1")
    ]
    assert f"{message}" in cockpit("blame", "C1").out
    speak(cockpit, FOR, "ANSWER C1: It is typical.\nCONCEDE C2: It is small.\nOBJECTION: You misread me.")
    speak(cockpit, AGAINST, "WITHDRAW C3: My mistake.\nOBJECTION: one log.")
    speak(cockpit, JUDGE, "VERDICT: It stands, and everyone agrees.\nCONCEDE C1: Surely.\nNEXT: Run T1.")

    done = cockpit.json("debate", "show", "d1", "--watch")
    assert [(len(one["objections"]), len(one["concessions"])) for one in done["rounds"]] == [(3, 0), (1, 2), (0, 0)]
    (dissent,) = done["synthesis"]["dissent"]
    assert (dissent["critique"], dissent["speaker"], dissent["answers"][0]["text"]) == ("C1", AGAINST, "It is typical.")
    statuses = {name: item["status"] for name, item in items(cockpit).items() if name[0] == "C"}
    assert statuses == {"C1": "active", "C2": "accepted", "C3": "dismissed"}
    assert "Dissent   C1 One log." in cockpit("debate", "show").out
    cockpit.json("delta", "exclude", message, "--reason", "Out of order.")
    assert cockpit.json("debate", "show")["synthesis"]["dissent"][0]["since"] == "taken out"


@pytest.mark.parametrize("how", ["the speech", "its record", "a text"])
def test_a_redacted_speech_leaves_no_words_and_the_debate_goes_on(cockpit, lab, slate, how):
    cockpit.json("debate", "start", "H1", "--rounds", "1")
    speak(cockpit, FOR, "POINT: The log shows no hits.")
    message = speak(cockpit, AGAINST, "OBJECTION: Mallory lied.\nPOINT: Ask Mallory,\nwho kept the log.")
    *_, record = lab.ledger.read(kinds=["debate.turn_spoken"])
    what = {"the speech": [message], "its record": [record.seq], "a text": ["--text", "Mallory"]}[how]
    cockpit.json("redact", *what, "--reason", "A name.")
    speak(cockpit, JUDGE, "VERDICT: Open.")
    cockpit.json("redact", *(event.seq for event in lab.ledger.read(kinds=["debate.opened"])), "--reason", "All.")
    done = cockpit.json("debate", "show")
    assert done["status"] == "concluded" and [turn["status"] for turn in done["rounds"][0]["turns"]] == ["spoken"] * 2
    assert [one["critique"] for one in done["synthesis"]["dissent"]] == ["C1"]
    assert [event.kind for event in lab.ledger.read() if b"Mallory" in event.raw_body] == []
    assert "Mallory" not in "".join(inbox(cockpit, JUDGE))


def test_a_question_gets_a_turn_of_its_own_even_after_the_last(cockpit, slate):
    cockpit.json("debate", "start", "H1", "--format", "socratic", "--rounds", "1", "--judge", FOR)
    speak(cockpit, AGAINST, "QUESTION: Why nightly?")
    cockpit.json("debate", "ask", "And {{agent}} on Sundays?", "--to", "questioner")
    speak(cockpit, JUDGE, "It is a cron job, in plain prose.")
    assert "And {{agent}} on Sundays?" in inbox(cockpit, AGAINST)[-1]
    assert "> It is a cron job" in inbox(cockpit, AGAINST)[-1]
    answer = speak(cockpit, AGAINST, "ANSWER: The same.")
    speak(cockpit, AGAINST, "OBJECTION: Nobody checked cron.")
    cockpit.json("debate", "ask", "Sure?")
    speak(cockpit, FOR, "VERDICT: Undecided.\nDISSENT: GreenValley doubts cron.")
    last = speak(cockpit, FOR, "Yes.")
    done = cockpit.json("debate", "show")
    assert (done["status"], [one["answer"] for one in done["questions"]]) == ("concluded", [answer, last])
    assert [one["text"] for one in done["synthesis"]["dissent"]] == ["Nobody checked cron.", "GreenValley doubts cron."]
    assert cockpit.error("debate", "ask", "More?", status=1)["code"] == "NO_DEBATE"


def test_in_a_steelman_contest_both_build_and_both_attack(cockpit, slate):
    cockpit.json("debate", "start", "H2", "--format", "steelman")
    speak(cockpit, FOR, "POINT: Seeks dominate.")
    speak(cockpit, AGAINST, "POINT: Writes dominate.")
    assert "Restate the other contestant's version" in inbox(cockpit, FOR)[-1]
    speak(cockpit, FOR, "OBJECTION: Writes are buffered.")
    speak(cockpit, AGAINST, "CONCEDE C1: They are.\n" + fence("ADD", "critiques", attack="No seeks.", target="H2"))
    (_, second) = cockpit.json("debate", "stop", "--reason", "Enough.")["rounds"][:2]
    assert [one["critique"] for one in (*second["objections"], *second["concessions"])] == ["C1", "C2", "C1"]
    assert cockpit.json("debate", "show", "--watch", status=1)["reason"] == "Enough."


def test_a_deadline_passes_the_floor_and_a_late_speech_still_counts(cockpit, slate, monkeypatch):
    cockpit.json("debate", "start", "H1", "--deadline", "5m")
    speak(cockpit, FOR, "POINT: Yes.")
    cockpit.say(JUDGE, "OBJECTION: Out of turn.", "Hm")
    cockpit.say(AGAINST, hypothesis("owed from the round"))
    cockpit.say(AGAINST, "On it.", "ACK: soon")
    assert cockpit.json("debate", "show")["speaker"] == AGAINST
    later(monkeypatch, 301)
    assert cockpit.json("debate", "show")["speaker"] == FOR
    cockpit.say(AGAINST, "OBJECTION: Late, and true.", "Sorry")
    assert [turn["status"] for turn in cockpit.json("debate", "show")["rounds"][0]["turns"]] == ["spoken", "late"]
    assert items(cockpit)["C1"]["attack"] == "Late, and true."
    for _ in range(2):
        later(monkeypatch, 301)
        shown = cockpit.json("debate", "show")
    assert (shown["status"], shown["reason"]) == ("stopped", "two turns in a row passed their deadlines")


def test_unattended_rounds_wait_for_a_debate_and_then_carry_its_critiques(cockpit):
    start(cockpit, "--rounds", "3")
    cockpit.say(FOR, hypothesis("cache"))
    cockpit.json("tribunal", "call", "devil's advocate", "H1")
    speak(cockpit, AGAINST, "OBJECTION: A speech is no answer to the round.")
    assert [one["responded"] for one in cockpit.json("session", "status")["agents"]] == [True, False, False]
    cockpit.json("tribunal", "call", "devils_advocate", "H1")
    everyone(cockpit)
    assert cockpit.json("session", "status")["round"] == 1
    assert cockpit.error("session", "advance", status=1)["code"] == "DEBATE_RUNNING"
    assert cockpit.error("debate", "start", "H1", status=1)["code"] == "DEBATE_RUNNING"
    speak(cockpit, AGAINST, "OBJECTION: Reverse the arrow.")
    assert cockpit.json("session", "status")["round"] == 2
    assert "Reverse the arrow." in inbox(cockpit, FOR)[-1]


def test_a_blind_round_shows_nobody_an_item(cockpit):
    start(cockpit, "--blind")
    cockpit.say(FOR, hypothesis("cache"))
    for words in (("debate", "start"), ("tribunal", "convene"), ("operator", "apply", "amplify")):
        assert cockpit.error(*words, "H1", status=1)["code"] == "ROUND_BLIND"
    assert cockpit.json("tribunal") == []


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (("hypothesis", "kill", "H1", "--reason", "Refuted."), "H1 was killed"),
        (("session", "close"), "the thread was closed"),
    ],
)
def test_a_debate_ends_when_its_matter_does(cockpit, slate, words, reason):
    cockpit.json("debate", "start", "H1")
    cockpit.json(*words)
    assert cockpit.json("debate", "show")["reason"] == reason


def test_a_skipped_or_removed_speaker_and_a_broken_template_hold_nothing_up(cockpit, lab, slate):
    cockpit.json("debate", "start", "RT")
    cockpit.json("agent", "remove", AGAINST)
    assert cockpit.json("debate", "skip")["speaker"] == FOR
    (lab.folder / "templates").mkdir()
    (lab.folder / "templates/debate.md").write_text("{{nonsense}}")
    speak(cockpit, FOR, "POINT: Alone.")
    assert "can't be written" in cockpit.json("debate", "show")["reason"]
    assert cockpit.error("debate", "start", "H1")["code"] == "BAD_TEMPLATE"
    assert len(cockpit.json("debate", "list")) == 1


def test_bad_requests_are_refused_and_open_nothing(cockpit, slate, monkeypatch):
    for words, code in {
        ("H9",): "UNKNOWN_ITEM",
        ("H1", "--format", "duel"): "UNKNOWN_FORMAT",
        ("H1", "--rounds", "11"): "BAD_ROUNDS",
        ("H1", "--deadline", "0"): "BAD_DEADLINE",
        ("H1", "--for", FOR, "--against", FOR.lower()): "BAD_SEATS",
        ("H1", "--judge", "Nobody"): "UNKNOWN_AGENT",
    }.items():
        assert cockpit.error("debate", "start", *words)["code"] == code
    assert cockpit.error("debate", "show")["code"] == "UNKNOWN_DEBATE"
    monkeypatch.setenv("COCKPIT_AGENT", FOR)
    assert cockpit.error("debate", "start", "H1", status=1)["code"] == "OPERATOR_ONLY"


def test_each_persona_is_offered_on_its_triggers_until_it_is_heard(cockpit, thread):
    def offered(item):
        return {one["persona"][0]: one["trigger"] for one in cockpit.json("tribunal") if one["item"] == item}

    assert cockpit.json("tribunal") == []
    rivals_and_a_test(cockpit)
    assert offered("H1") == dict.fromkeys("deb", "hypothesis_submitted")
    assert offered("T1") == dict.fromkeys("eb", "test_designed")
    cockpit.json("tribunal", "convene", "H1")
    for name in (AGAINST, JUDGE, FOR, JUDGE):
        speak(cockpit, name, "POINT: Heard.")
    assert offered("H1") == {}
    cockpit.say(FOR, fence("EDIT", "hypotheses", "H1", claim="The key changes daily."))
    assert offered("H1") == dict.fromkeys("db", "hypothesis_refined")
    cockpit.json(
        "prediction", "lock", "--test", "T1", "--hypothesis", "H1", "--text", "Faster.", "--probability", "0.8"
    )
    assert offered("H1")["d"] == "prediction_locked"
    cockpit.json("evidence", "add", "--type", "observation", "--title", "Log", "--source", "x", "--supports", "H1")
    assert offered("H1")["d"] == "evidence_supports"
    cockpit.json("session", "advance")
    assert offered("RT") == dict.fromkeys("bs", "phase_transition")


def test_the_personas_are_roles(cockpit):
    assert tuple(PERSONAS) == PERSONA_ROLES
    flags = [word for role in PERSONA_ROLES for word in ("--agent", f"{role[0]}=external:{role}")]
    cockpit.json("session", "start", "--question", "Why?", *flags)
    assert all(PERSONAS[role].name in inbox(cockpit, role[0])[0] for role in PERSONA_ROLES)
    assert [one["agent"] for one in cockpit.json("send", "--to", "channeler", "Hello")] == ["b"]
    assert [one["agent"] for one in cockpit.json("debate", "start", "RT")["participants"]] == ["b", "d", "s"]
    speak(cockpit, "b", "POINT: A fair question.")
    speak(cockpit, "d", "OBJECTION: It assumes a cause.")
    assert items(cockpit)["C1"]["target"] == "framing"


def test_a_debate_runs_by_itself_on_real_panes(cockpit, lab):
    crew = Crew(lab)
    cockpit.json("loop", "start", "--question", "Why is it slow?", "--statement", "The cache is cold every night.")
    pro = crew.add("Pro", hooks=True, on_submit="working", reply="POINT: No hits.")
    con = crew.add("Con", hooks=True, reply="Well.\n\n**Objection (serious):** One log proves little.")
    cockpit.json("debate", "start", "H1", "--for", "Pro", "--against", "Con", "--rounds", "1")
    wait_for(lambda: pro.prompts)
    cockpit.json("debate", "ask", "Which night?")
    assert not con.prompts
    pro.order(finish=True, on_submit="")
    # No command runs meanwhile, so it is the supervisor that passes the floor.
    wait_for(lambda: con.prompts)
    done = cockpit.json("debate", "show", "--timeout", "60")
    assert [turn["agent"] for turn in done["rounds"][0]["turns"]] == ["Pro", "Pro", "Con"]
    assert "Which night?" in pro.prompts[1] and "> POINT: No hits." in con.prompts[0]
    assert [one["critique"] for one in done["synthesis"]["dissent"]] == ["C1"]
    assert cockpit.json("session", "status")["rejected"] == 0
