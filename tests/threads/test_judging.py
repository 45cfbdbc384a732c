"""The instruments as commands, on a real ledger."""

import re

import pytest

from cockpit.threads.judging import leaderboard, standing
from cockpit.threads.sheet import cut
from tests.protocol.building import hypothesis, sound_reply
from tests.support import fence, shared, wait_for
from tests.threads.acting import inbox, rivals_and_a_test, start

READINGS = ("score", "feedback", "leaderboard", "arena", "next-test", "prior", "confidence", "what-if", "calibration")
STRONG = {"likelihood_ratio": 3, "cost": 3, "speed": 3, "ambiguity": 3}
OWN = "RS-20260115-own"


def run(cockpit, test="T1", **matched):
    cockpit.json("test", "execute", test, "--result", "It was faster.", "--potency-pass")
    for one, did in matched.items():
        cockpit.json("test", "bind", test, one, "--matched" if did else "--violated")


def read_everything(cockpit):
    for noun in READINGS:
        for ran in (cockpit(noun), cockpit(noun, "--json")):
            assert ran.status == 0 and ran.out and not re.search(r"(?i)\b(nan|inf|infinity)\b", ran.out), ran


def test_too_little_gets_a_plain_answer(cockpit, thread):
    read_everything(cockpit)
    found = cockpit.json("score")
    assert (found["total"], found["grade"], [card["points"] for card in found["roles"]]) == (0, "F", [None] * 3)
    assert "no live hypothesis" in cockpit.json("next-test")["message"]
    cockpit.say("BlueLake", hypothesis("cache") + fence("ADD", "tests", procedure="Time.", H1="faster"))
    cockpit.json("prior", "set", "H1=1")
    read_everything(cockpit)
    assert cockpit.json("next-test")["next"] is None and "H1 is the only live" in cockpit("next-test").out
    assert "needs two rival hypotheses" in cockpit.json("arena")["message"]
    assert "Too little data" in cockpit.json("calibration")[0]["message"]


def test_fields_of_the_wrong_type_break_nothing(cockpit, thread):
    odd = {"expected_outcomes": {"H1": [1], "H2": None, "H9": "x", "?": {}}, "score": "high", "boldness": [3]}
    cockpit.say("BlueLake", hypothesis("cache", parent=7, anchors={"a": 1}) + hypothesis("disk", mechanism={"b": []}))
    cockpit.say("RedForest", fence("ADD", "tests", procedure="Time.", status="passed", verdicts=["H1"], **odd))
    cockpit.say("RedForest", fence("ADD", "tests", name="Bare", **odd | {"score": {"cost": 1e308, "speed": -1}}))
    read_everything(cockpit)


def test_columns_are_measured_in_cells():
    assert [cut(text, 6) for text in ("ab", "abcdefg", "細胞", "細胞の運命")] == [
        "ab    ",
        "abcde…",
        "細胞  ",
        "細胞… ",
    ]


def test_a_real_thread(cockpit):
    for place, path in enumerate(sorted(shared("data/thread").iterdir())):
        cockpit.drop(f"Agent{place % 3}", path.name, path.read_bytes())
    read_everything(cockpit)
    assert 0 < cockpit.json("score")["total"] < 120


def test_bad_json_fails_its_gate_until_its_author_answers_again(cockpit, thread):
    cockpit.say("BlueLake", '```delta\n{"operation": "ADD", "section": \n```')
    found = cockpit.json("score")
    assert (found["gates"][0]["passed"], found["roles"][0]["failed_gates"]) == (False, ["valid_json"])
    cockpit.say("BlueLake", hypothesis("cache", mechanism="Misses.", anchors=["inference"]))
    assert all(gate["passed"] for gate in cockpit.json("score")["gates"])


def test_feedback_goes_to_the_role_that_can_act_on_it(cockpit, thread):
    rivals_and_a_test(cockpit)
    assert [one["points"] for one in cockpit.json("feedback")["changes"]] == [8, 6, 5]
    assert not any("Feedback" in text for text in inbox(cockpit, "RedForest"))
    assert [one["status"] for one in cockpit.json("feedback", "--send")["sent"]] == ["delivered"] * 3
    designer, critic = (inbox(cockpit, name)[-1] for name in ("RedForest", "GreenValley"))
    assert "potency_check" in designer and "T1 has no potency check" in designer and "Raise a" not in designer
    assert "Raise a critique" in critic and "potency" not in critic


def test_a_blind_round_stays_blind(cockpit, monkeypatch):
    start(cockpit, "--blind")
    cockpit.say("BlueLake", hypothesis("cache"))
    program = cockpit.json("program", "create", "--name", "Speed")["id"]
    cockpit.json("program", "add-session", program)
    assert cockpit.error("feedback", "--send", status=1)["code"] == "ROUND_BLIND"
    monkeypatch.setenv("COCKPIT_AGENT", "RedForest")
    for words in (*([noun] for noun in READINGS), ["program", "dashboard", program]):
        assert cockpit.error(*words, status=1)["code"] == "ROUND_BLIND"
    for words in (["prior", "set", "H1=0.5"], ["program", "abandon", program, "--reason", "No."]):
        assert cockpit.error(*words, status=1)["code"] == "OPERATOR_ONLY"


def test_priors_can_be_set_refused_and_reset_and_a_fork_keeps_them(cockpit, thread):
    def priors(*words):
        return [one["prior"] for one in cockpit.json("prior", *words)["priors"]]

    rivals_and_a_test(cockpit, score=STRONG)
    # 1 - H(100/101)
    assert cockpit.json("next-test")["next"]["expected_information_gain"] == 0.919864
    assert priors("set", "h1", "0") == [0.01, 0.99] and "held within" in cockpit("prior").out
    assert priors("set", "H1=80%") == [0.8, 0.2]
    for bad, code in {"H2=0.3": "BAD_PROBABILITY", "H2=nan": "BAD_PROBABILITY", "H2=likely": "USAGE"}.items():
        assert cockpit.error("prior", "set", bad)["code"] == code
    assert cockpit.error("prior", "set", "H2=0.1", "H7=0.1")["code"] == "UNKNOWN_ITEM" and priors() == [0.8, 0.2]
    fork = cockpit.json("session", "fork")["thread_id"]
    assert priors("reset", "--thread-id", thread) == [0.5, 0.5] and priors("--thread-id", fork) == [0.8, 0.2]


def test_from_boldness_and_a_lock_to_the_arena_and_confidence(cockpit, thread):
    rivals_and_a_test(cockpit, score=STRONG)
    cockpit.json("arena", "boldness", "T1", "H1", "Precise")
    cockpit.json("prediction", "lock", "--test", "T1", "--hypothesis", "H1", "--probability", "1")
    assert cockpit.json("what-if", "H1", "--assume", "T1=challenges")[0]["projected"] == 35
    run(cockpit, H1=True, H2=False)
    assert [one["score"] for one in cockpit.json("arena")["competitors"]] == [2, -1]
    assert [one["confidence"] for one in cockpit.json("confidence")] == [57.5, 35]
    cockpit.json("prediction", "amend", "L1", "--type", "reinterpretation", "--reason", "I meant the link step.")
    assert cockpit.json("confidence", "H1")[0]["confidence"] == 53.75
    assert cockpit.error("arena", "boldness", "T1", "H1", "surprising", status=1)["code"] == "TOO_LATE"
    assert cockpit.error("what-if", "H1", "--assume", "T1=supports")["code"] == "NOT_OPEN"


def test_calibration_counts_unrevealed_misses_and_a_forks_locks_once(cockpit, thread):
    names = [f"H{number}" for number in range(1, 6)]
    cockpit.say("BlueLake", "".join(map(hypothesis, names)) + fence("ADD", "tests", **dict.fromkeys(names, "up")))
    for one in names:
        cockpit.json(
            "prediction", "lock", "--test", "T1", "--hypothesis", one, "--probability", "90%", "--by", "BlueLake"
        )
    run(cockpit, **{one: one < "H3" for one in names})
    cockpit.json("prediction", "reveal", "L1")
    cockpit.json("session", "fork")
    operator, agent = cockpit.json("calibration")
    assert (operator["brier"], agent["settled"], agent["brier"], agent["lean"]) == (None, 5, 0.49, "overconfident")
    assert f"80-100%  {'·' * 12}●{'─' * 14}○···  2 of 5" in cockpit("calibration", "--agent", "bluelake").out
    assert cockpit.error("calibration", "--agent", "Nobody")["code"] == "UNKNOWN_AGENT"


@pytest.mark.parametrize("cache", ["kept", "damaged", "newer"])
def test_the_leaderboard_agrees_with_the_scores_as_threads_change(cockpit, lab, thread, cache, monkeypatch):
    def board():
        return {one["thread_id"]: one["total"] for one in cockpit.json("leaderboard")["threads"]}

    rivals_and_a_test(cockpit)
    start(cockpit)
    assert list(board().items()) == [(thread, 12), (OWN, 0)]
    path = lab.cache / "scores"
    path.write_text(
        {"damaged": "{", "newer": path.read_text().replace(" cockpit ", " cockpit 9")}.get(cache, path.read_text())
    )
    cockpit.drop("BlueLake", "a.md", f"---\nthread_id: {OWN}\n---\n{sound_reply()}")
    scored = []
    monkeypatch.setattr(leaderboard, "work_out", lambda *given: scored.extend(given[1]) or standing.work_out(*given))
    assert list(board().items()) == [(OWN, cockpit.json("score", "--thread-id", OWN)["total"]), (thread, 12)]
    assert scored == ([OWN] if cache == "kept" else [thread, OWN])
    (agent,) = cockpit.json("leaderboard", "--role", "generator")["agents"]
    assert (agent["agent"], agent["threads"], agent["disqualified"]) == ("BlueLake", 2, 1)


def test_a_second_process_gives_the_same_standings(cockpit, lab, thread, monkeypatch):
    rivals_and_a_test(cockpit)
    start(cockpit)
    threads, head, found = [thread, OWN], lab.ledger.head(), {}
    alone = standing.work_out(lab, threads, head)
    monkeypatch.setattr(standing, "WORTH_SHARING", 2)
    monkeypatch.setattr(standing.os, "cpu_count", lambda: 2)
    with standing._second_process(lab, threads, head) as arrived:
        wait_for(lambda: found.update(arrived()) or len(found) == 2)
    assert found == alone and list(found) == [OWN, thread]
    monkeypatch.setattr(standing.sys, "executable", "/nowhere")
    assert standing.work_out(lab, threads, head) == alone


def test_falling_quality_is_warned_of(cockpit, thread):
    def falling():
        (card,) = (one for one in cockpit.json("score")["roles"] if one["agent"] == "BlueLake")
        return [warning for warning in card["warnings"] if warning.startswith("Falling")]

    for name in ("cache", "disk", "clock", "queue"):
        cockpit.say("BlueLake", hypothesis(name, mechanism=f"The {name} stalls.", anchors=["inference"]))
    assert falling() == []
    cockpit.say("BlueLake", hypothesis("cache", mechanism="A copy.", anchors=["inference"]))
    cockpit.say("BlueLake", fence("EDIT", "hypotheses", "H9", claim="There is none."))
    assert falling() == ["Falling quality: 100% of its earlier deltas were sound, and 33% of its later ones"]


def test_the_leaderboard_follows_a_new_transcript_and_a_redaction(cockpit, lab, thread, tmp_path):
    def total():
        return cockpit.json("leaderboard")["threads"][0]["total"]

    cockpit.say("BlueLake", fence("EDIT", "research_thread", anchors=["§1"]))
    assert total() == 0
    (tmp_path / "talk.md").write_text("# Talk\n\n## 1. Start\n\n> Words.\n")
    cockpit.json("corpus", "add", "--transcript", tmp_path / "talk.md")
    assert total() == 5
    *_, reading = lab.ledger.read(kinds=["message.read"])
    lab.ledger.redact({reading.seq: None}, actor="operator", reason="A secret.")
    assert total() == 0


def test_a_programs_lifecycle(cockpit, thread):
    def program(verb, *words, **expected):
        return cockpit.json("program", verb, "rp-cell-fate-001", *words, **expected)

    made = [
        cockpit.json("program", "create", "--name", name)["id"] for name in ("Céll fate, at last", "Cell fate", "細胞")
    ]
    assert made == ["RP-CELL-FATE-001", "RP-CELL-FATE-002", "RP-PROGRAM-001"]
    assert [one["code"] for one in program("dashboard")["warnings"]] == ["NO_THREADS"]
    assert program("add-session", "--session", "RS20260115")["sessions"] == [thread]
    assert program("add-session", status=1)["error"]["code"] == "NO_CHANGE"
    assert program("add-session", "--session", "nowhere", status=2)["error"]["code"] == "UNKNOWN_THREAD"
    assert program("remove-session")["sessions"] == []
    assert "pause, complete, abandon" in program("resume", status=1)["error"]["message"]
    assert program("pause", "--reason", "No reagents.")["note"] == "No reagents."
    assert [one["id"] for one in cockpit.json("program", "list", "--status", "paused")] == made[:1]
    assert program("resume")["status"] == "active" and program("abandon", status=2)["error"]["code"] == "USAGE"
    assert program("complete", "--summary", "A threshold.")["legal_moves"] == []
    assert program("add-session", status=1)["error"]["code"] == "PROGRAM_ENDED"
    assert cockpit.error("program", "show", "RP-X")["code"] == "UNKNOWN_PROGRAM"


def test_a_dashboard_sums_its_threads_and_counts_a_forks_items_once(cockpit, thread):
    rivals_and_a_test(cockpit)
    cockpit.json("assumption", "create", "--statement", "Disks are alike.")
    run(cockpit, H2=False)
    fork = cockpit.json("session", "fork")["thread_id"]
    cockpit.json("hypothesis", "kill", "H2", "--reason", "T1 was faster.", "--thread-id", fork)
    program = cockpit.json("program", "create", "--name", "Builds")["id"]
    for one in (thread, fork):
        cockpit.json("program", "add-session", program, "--session", one)
    found = cockpit.json("program", "dashboard", program)
    assert {state: count for state, count in found["funnel"].items() if count} == {"proposed": 1, "killed": 1}
    assert (found["registry_health"]["assumptions"]["unchecked"], found["tests"]["passed"]) == (1, 1)
    assert [one["event"] for one in found["timeline"]] == [
        *("hypothesis_proposed", "hypothesis_proposed", "test_added", "assumption_added", "test_executed"),
        *("hypothesis_killed", "program_created", "session_added", "session_added"),
    ]
    refuted = [(one["thread_id"], one["items"]) for one in found["warnings"] if one["code"] == "REFUTED_BUT_ALIVE"]
    assert refuted == [(thread, ["H2"])]
    assert "Tests: 1 (1 passed); 0 with a potency check" in cockpit("program", "dashboard", program).out
