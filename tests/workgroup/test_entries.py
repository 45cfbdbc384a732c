"""Writing against a view version."""

import json
import subprocess
import sys

import pytest

from cockpit.workgroup.events import TYPES
from tests.protocol.building import hypothesis
from tests.threads.acting import PASS, start
from tests.workgroup.working import BLUE, GREEN, RED, Team

# Loads everything first, so that the writes themselves meet.
RACER = """
import sys
from cockpit.cli import main
lab, name = sys.argv[1:]
main(["--lab", lab, "workgroup", "status", "--json"])
sys.stdout.flush()
for line in sys.stdin:
    words = ["post", "--member", name, "--type", "HYPOTHESIS", "--text", f"from {name}", "--json"]
    print(main(["--lab", lab, "workgroup", *words, "--expected-view-version", line.strip()]), flush=True)
"""


def test_a_roster_posts_every_type_with_no_set_up_and_reading_moves_nothing(team, lab):
    for number, kind in enumerate(TYPES):
        head, version = lab.ledger.head(), team.context(BLUE)["view_version"]
        assert (version, team.context(RED)["view_version"], lab.ledger.head()) == (number, number, head + 2)
        posted = team("post", "--member", BLUE, "--type", kind, "--text", "x", "--expected-view-version", version)
        assert (posted["id"], posted["view_version"]) == (f"WG-{number + 1}", number + 1)
    given = team.context(GREEN)
    assert {entry["type"] for entry in given["entries"] + given["conflicts"]} == set(TYPES)


def test_a_stale_write_is_told_what_changed_and_records_nothing(team, lab):
    team.post(BLUE, "HYPOTHESIS", "The cache is cold.")
    team.post(RED, "FACT_CONFIRMED", "No hits in the log.")
    team("join", "--member", "Guest", "--role", "observer")
    head, words = lab.ledger.head(), ("post", "--member", GREEN, "--type", "HYPOTHESIS", "--text", "Disk.")
    error = team(*words, "--expected-view-version", 1, status=1)["error"]
    assert (error["code"], error["view_version"]) == ("CONTEXT_STALE", 3)
    assert [(one["by"], one["summary"]) for one in error["changes"]] == [
        (RED, "WG-2 FACT_CONFIRMED: No hits in the log."),
        ("operator", "Guest joined as observer"),
    ]
    assert "No hits in the log." in error["message"]
    assert [team.refusal(*words, "--expected-view-version", v) for v in (4, -1)] == ["CONTEXT_STALE"] * 2
    assert lab.ledger.head() == head


def test_of_racing_processes_exactly_one_wins(team, lab):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    racers = [subprocess.Popen([sys.executable, "-c", RACER, lab.root, name], **pipes) for name in (BLUE, RED, GREEN)]
    try:
        for racer in racers:
            assert json.loads(racer.stdout.readline())["view_version"] == 0
        for version in range(15):
            for racer in racers:
                racer.stdin.write(f"{version}\n")
            answers = [(json.loads(racer.stdout.readline()), int(racer.stdout.readline())) for racer in racers]
            outcomes = sorted((status, answer.get("id") or answer["error"]["code"]) for answer, status in answers)
            assert outcomes == [(0, f"WG-{version + 1}"), (1, "CONTEXT_STALE"), (1, "CONTEXT_STALE")]
    finally:
        for racer in racers:
            racer.communicate(timeout=30)
    assert (team("status")["entries"], team("verify")["events"]) == (15, 15)


def test_resolving_and_superseding_keep_the_old_entry_and_follow_the_roles(team):
    question = team.post(BLUE, "QUESTION_OPENED", "Is the key stable?")
    claim = team.post(BLUE, "HYPOTHESIS", "The cache is cold.", "--scope", "ci")
    conflict = team.post(BLUE, "CONFLICT_RECORDED", "The logs differ.")
    assert team.write(RED, "supersede", claim, "--text", "Disk.", status=1) == "NOT_ALLOWED"
    assert team.write(RED, "resolve", conflict, "--text", "Fine.", status=1) == "NOT_ALLOWED"
    answer = team.write(RED, "resolve", question.lower(), "--text", "No.", "--evidence-ref", claim.lower())
    newer = team.write(BLUE, "supersede", claim, "--text", "The key changes daily.")
    team("join", "--member", GREEN, "--role", "reviewer")
    assert team.write(GREEN, "supersede", newer, "--text", "Mine.", status=1) == "NOT_ALLOWED"
    team.write(GREEN, "resolve", "--entry-id", conflict, "--text", "One log was older.")
    assert team.write(BLUE, "resolve", question, "--text", "Yes.", status=1) == "ENTRY_ENDED"

    old, new, said = (team("get-entry", one) for one in (claim, newer, answer))
    assert (old["text"], old["status"], old["superseded_by"]) == ("The cache is cold.", "superseded", newer)
    assert (new["type"], new["scope"], new["status"]) == ("HYPOTHESIS", "ci", "standing")
    assert (said["type"], said["resolves"], said["evidence"]) == ("QUESTION_RESOLVED", question, [claim])
    assert team.context()["conflicts"] == []
    assert [one["id"] for one in team("list", "--standing", "--author", "bluelake")["entries"]] == [newer]


def test_an_answer_posted_about_a_question_resolves_it(team):
    question = team.post(BLUE, "QUESTION_OPENED", "Is the key stable?")
    answer = team.post(RED, "question-resolved", "No.", "--about", question)
    assert team("get-entry", question)["resolved_by"] == answer


def test_bad_entries_are_named_and_record_nothing(team, lab, tmp_path):
    (tmp_path / "big").write_text("x" * (2**20 + 1))
    head, words = lab.ledger.head(), ("post", "--member", BLUE, "--expected-view-version", 0, "--type", "HYPOTHESIS")
    for flags, code in [
        (("--text", "x", "--type", "HYPOTHESES"), "BAD_TYPE"),
        (("--text", " \n"), "NO_TEXT"),
        ((), "USAGE"),
        (("--text", "caf\udce9"), "BAD_TEXT"),
        (("--file", "big"), "TOO_LARGE"),
        (("--text", "x", "--confidence", "nan"), "BAD_CONFIDENCE"),
        (("--text", "x", "--scope", "../etc"), "BAD_SCOPE"),
        (("--text", "x", "--about", "H9"), "UNKNOWN_SUBJECT"),
        (("--text", "x", "--evidence-ref", "WG-9"), "UNKNOWN_ENTRY"),
        (("--text", "x", "--evidence-ref", "EV-009"), "UNKNOWN_EVIDENCE"),
    ]:
        assert team.refusal(*words, *flags, status=2) == code
    assert lab.ledger.head() == head


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_like_a_clean_one(team, tmp_path, encoding):
    (tmp_path / "entry.txt").write_bytes("Café\r\nslow".encode(encoding))
    entry = team.write(BLUE, "post", "--type", "HYPOTHESIS", "--file", "entry.txt")
    assert team("get-entry", entry)["text"] == "Café\nslow"


def test_a_redacted_entry_goes_and_its_version_is_not_used_again(team, lab):
    team.post(BLUE, "HYPOTHESIS", "Cold cache.")
    team("handoff")
    secret = team("get-entry", team.post(BLUE, "FACT_CONFIRMED", "The token is hunter2."))
    team("handoff")
    team.write(BLUE, "supersede", secret["id"], "--text", "hunter2 again")
    lab.ledger.redact({secret["seq"]: None, lab.ledger.head(): None}, actor="operator", reason="a secret")
    assert "hunter2" not in json.dumps([team.context(), team("handoff", "--show")])
    assert (team.version(), team.post(RED, "HYPOTHESIS", "Disk.")) == (3, "WG-4")
    team("handoff")
    report = team("verify")
    assert (report["ok"], report["events"], report["handoffs"], len(report["unchecked"])) == (True, 2, 2, 1)


def test_a_blind_round_hides_rivals_entries_by_every_route_until_it_is_revealed(cockpit, lab):
    start(cockpit, "--blind")
    team = Team(cockpit, lab)
    question = team.post("operator", "QUESTION_OPENED", "Which layer?")
    cockpit.say(BLUE, hypothesis("cache"))
    hidden = team.post(BLUE, "CURRENT_BEST_MODEL", "SEALED cache", "--about", "H1")
    team.write(BLUE, "resolve", question, "--text", "SEALED answer")
    assert team.version(RED) == 1
    own = team.post(RED, "CURRENT_BEST_MODEL", "Slow disk")
    team("handoff")
    cockpit.json("agent", "add", "--name", "Late", "--role", "test_designer")

    stale = ("post", "--member", RED, "--type", "HYPOTHESIS", "--text", "x", "--expected-view-version")
    seen = [team(*words.split(), "--member", RED) for words in ("context", "list", "positions", "handoff --show")]
    seen += [team(*stale, 0, status=1), (cockpit.root / "artifacts/RS-20260115-own/handoff.md").read_text()]
    seen += [path.read_text() for path in (cockpit.root / ".cockpit/mail/Late/inbox").iterdir()]
    assert "SEALED" not in json.dumps(seen)
    assert "Which layer?" in seen[-1]
    assert team("get-entry", question, "--member", RED)["status"] == "standing"
    assert team.refusal("get-entry", hidden, "--member", RED, status=2) == "UNKNOWN_ENTRY"
    assert team.post(RED, "HYPOTHESIS_REJECTED", "No.", "--about", "H1", status=2) == "UNKNOWN_SUBJECT"
    assert team.refusal("promote", hidden) == "ROUND_BLIND"
    assert len(team("positions")["disagreements"]) == 1

    read = team.version(RED)
    for name in (RED, GREEN, "Late"):
        cockpit.say(name, PASS)
    missed = [one["entry"] for one in team(*stale, read, status=1)["error"]["changes"]]
    assert {hidden, "WG-3"} <= set(missed)
    assert {card["entry"] for card in team.context(RED)["positions"]} == {hidden, own}
    assert team("verify")["ok"]
