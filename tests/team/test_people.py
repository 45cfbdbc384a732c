"""Named operators, and two of them at one approval."""

import json

from tests.support import wait_for
from tests.team.crews import away_fixture, here_fixture  # noqa: F401


def test_when_two_answer_one_approval_one_wins_and_the_other_is_told(here, away):
    amber = here.add("Amber", show="approval")
    [request] = wait_for(lambda: away.host.json("approvals"))
    assert (request["host"], request["id"]) == ("ada", wait_for(lambda: here.host.json("approvals"))[0]["id"])

    answers = {"Ada": (here, "yes", "Yes", b"1"), "Bob": (away, "no", "No", b"2")}
    running = {
        name: crew.host.process("approvals", "answer", request["id"], word, "--json")
        for name, (crew, word, _, _) in answers.items()
    }
    said = {name: json.loads(process.communicate(timeout=120)[0]) for name, process in running.items()}
    [winner] = [name for name, process in running.items() if process.returncode == 0]
    [loser] = said.keys() - {winner}
    _, _, label, key = answers[winner]
    assert said[loser]["error"]["message"].startswith(f"{winner} answered that request first: {label}.")
    assert wait_for(lambda: amber.received) == key

    away.reach("idle", "Amber")
    amber.order(show="approval")
    [again] = wait_for(lambda: away.host.json("approvals"))
    assert away.host.json("approvals", "answer", again["id"], "no")["choice"] == "No"
    assert here.host.error("approvals", "answer", again["id"], "yes", status=1)["answered_by"] == "Bob"
    assert "operator (Bob) answered Amber: No" in here.host("session", "log").out


def test_a_host_may_keep_its_approvals_to_itself(here, away):
    here.choose(remote_approvals=False)
    amber = here.add("Amber", show="approval")
    [request] = wait_for(lambda: away.host.json("approvals"))
    refused = away.host.error("approvals", "answer", request["id"], "yes", status=1)
    assert "remote_approvals = true" in refused["message"] and amber.received == b""


def test_operators_are_named_on_what_they_do(here, away):
    ada, bob = here.host, away.host
    ada.json("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "Blue=external:test_designer")
    ada.json("hypothesis", "create", "--name", "Cache", "--claim", "It is cold.", "--mechanism", "Evictions.")
    bob.json("delta", "edit", "H1", "claim=It is warm.", "--reason", "Measured.")
    bob.json("mail", "send", "--to", "Blue", "--subject", "Hello", "--body", "From Bob.")
    away.choose(operator="Robert Ñ")
    bob.json("delta", "edit", "H1", "claim=It is hot.", "--reason", "Measured again.")

    blamed = [(one["author"], one["operator"]) for one in ada.json("blame", "H1", "claim")]
    assert blamed == [("operator", "Ada"), ("operator", "Bob"), ("operator", "Robert Ñ")]
    assert "operator (Bob)" in ada("blame", "H1").out
    assert "| Robert Ñ |" in ada("session", "compile").out
    assert "operator (Bob) → Blue" in ada("mail", "thread").out
    assert ada.json("mail", "thread")[-1]["sender"] == "operator"


def test_an_operator_is_named_on_a_hosts_very_first_deed_and_after_a_change_of_name(here, away):
    ada, bob = here.host, away.host
    ada.json("session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "Blue=external:test_designer")
    bob.json("evidence", "add", "--type", "paper", "--title", "Caches", "--source", "doi:10.1/x")
    assert "operator (Bob) recorded EV-001" in ada("session", "log").out
    away.choose(operator="Robert")
    bob.json("workgroup", "post", "--type", "HYPOTHESIS", "--text", "Cold.", "--expected-view-version", 0)
    assert "operator (Robert)" in ada("workgroup", "list").out
    ada.json("evidence", "add-excerpt", "--id", "EV-001", "--text", "Cold is slow.")
    assert "Added by: operator (Bob)" in ada("evidence", "show", "EV-001").out
    ada.json("hypothesis", "create", "--name", "Cache", "--claim", "It is cold.", "--mechanism", "Evictions.")
    assert "operator (Ada)" in bob("hypothesis", "list").out
    bob.json("comment", "add", "H1", "Which cache?")
    bob.json("capture", "The cache is shared.")
    assert "operator (Robert)" in ada("comment", "list").out
    assert "operator (Robert)" in ada("list-recent").out


def test_a_lab_of_ones_own_names_nobody_unless_asked(cockpit, lab, thread, monkeypatch):
    cockpit.json("mail", "send", "--to", "BlueLake", "--subject", "One", "--body", "Unnamed.")
    assert not list(lab.ledger.read(kinds=["host.seen"])) and cockpit.json("host", "list") == []
    monkeypatch.setenv("COCKPIT_TEAM_OPERATOR", "Ada")
    cockpit.json("mail", "send", "--to", "BlueLake", "--subject", "Two", "--body", "Named.")
    assert [one["operator"] for one in cockpit.json("mail", "thread")[-2:]] == ["", "Ada"]
