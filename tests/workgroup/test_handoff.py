"""Freezing, handing off, closing and verifying."""

import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from cockpit.memory.operations import memories
from cockpit.threads.workgroups.scene import view_at
from cockpit.workgroup import handoff, keeping
from cockpit.workgroup.events import EntryPosted, HandoffMade, StateSet
from cockpit.workgroup.view import digest
from tests.support import wait_for
from tests.threads.acting import inbox
from tests.workgroup.working import BLUE, GREEN, RED, Team, fill


def test_a_frozen_or_closed_group_is_read_and_not_written(team, cockpit):
    team("freeze")
    assert (team.post(BLUE, "HYPOTHESIS", "x", status=1), team.context()["state"]) == ("GROUP_FROZEN", "frozen")
    team("thaw")
    team.post(BLUE, "HYPOTHESIS", "Cold cache.")
    assert "Cold cache." in Path(team("close")["handoff"]).read_text()
    assert (team.post(BLUE, "HYPOTHESIS", "x", status=1), team.refusal("thaw")) == ("GROUP_CLOSED",) * 2
    team("reopen")
    cockpit.json("session", "close")
    assert (team.post(BLUE, "HYPOTHESIS", "x", status=1), team.context()["state"]) == ("THREAD_CLOSED", "closed")
    assert [team("verify")[key] for key in ("events", "views", "handoffs")] == [5, 6, 1]


def test_a_replacement_takes_the_others_place_and_its_first_message_is_the_handoff(team, cockpit):
    team("join", "--member", RED, "--role", "reviewer", "--scope", "ci")
    team.post(RED, "CURRENT_BEST_MODEL", "The key holds {{question}} the date.")
    assert team.refusal("handoff", "--replace", RED, "--with", BLUE, status=2) == "NAME_TAKEN"
    assert team.refusal("handoff", "--show") == "NO_HANDOFF"
    made = team("handoff", "--replace", RED, "--with", "Heir", "--note", "Try a warm build.")

    (first,) = inbox(cockpit, "Heir")
    for text in (f"take over from {RED}", "Try a warm build.", "holds {{question}} the date", "Why is the build slow?"):
        assert text in first
    assert {a["name"]: a["role"] for a in cockpit.json("session", "status")["agents"]}["Heir"] == "test_designer"
    heir = team("status")["members"][-1]
    assert (heir["name"], heir["role"], heir["scopes"]) == ("Heir", "reviewer", ["ci"])
    assert team.refusal("context", "--member", RED) == "NOT_A_MEMBER"
    (receipt,) = team("receipts", "--member", "Heir")
    assert (receipt["handoff"], receipt["sha256"]) == (made["seq"], made["sha256"])
    team(
        "post",
        "--member",
        "Heir",
        "--type",
        "HYPOTHESIS",
        "--text",
        "x",
        "--expected-view-version",
        made["view_version"],
    )
    assert team("verify")["ok"]


def test_the_program_in_a_replacements_pane_is_given_the_handoff_first(crew):
    team = Team(crew.cockpit, crew.lab)
    crew.cockpit.json("session", "start", "--thread-id", "T", "--question", "Why slow?", "--agent", "Mail=external")
    agent = crew.add("Old", "--env", "TOKEN=kept", hooks=True)
    assert agent.start
    team.post("Old", "FACT_CONFIRMED", "The cache has no hits.")
    team("handoff", "--replace", "Old", "--with", "New")
    assert "The cache has no hits." in wait_for(lambda: agent.prompts)[0]
    assert [agent.start["env"][name] for name in ("COCKPIT_AGENT", "TOKEN")] == ["New", "kept"]
    assert [pane.agent for pane in crew.lab.tmux.panes() if pane.agent] == ["New"]


def test_a_replacement_inherits_reservations_and_is_told_of_work_left_in_a_worktree(crew):
    cockpit, root = crew.cockpit, crew.lab.root
    for command in ("init -q", "-c user.name=t -c user.email=t@example.org commit -q --allow-empty -m first"):
        subprocess.run(["git", "-C", root, *command.split()], check=True)
    cockpit.json("session", "start", "--thread-id", "T", "--question", "Why slow?", "--agent", "Mail=external")
    cockpit.json("agent", "add", "--name", "Old", "--worktree", "--", "cat")
    (root / ".cockpit-worktrees/Old/half.txt").write_text("done")
    cockpit.json("reservation", "add", "src/**", "--agent", "Old")
    Team(cockpit, crew.lab)("handoff", "--replace", "Old", "--with", "New=external")
    (first,) = inbox(cockpit, "New")
    assert f"(uncommitted files: 1) in {root}/.cockpit-worktrees/Old, on the branch cockpit/T/Old" in first
    assert [one["agent"] for one in cockpit.json("reservation", "list")] == ["New"]
    cockpit.json("agent", "remove", "New")
    assert cockpit.json("reservation", "list") == []


def test_any_newcomer_with_a_role_starts_from_the_newest_handoff(team, cockpit):
    team.post(BLUE, "FACT_CONFIRMED", "No hits.")
    team("handoff")
    team.post(BLUE, "FACT_CONFIRMED", "Posted later.")
    cockpit.json("agent", "add", "--name", "Late", "--role", "test_designer")
    (first,) = inbox(cockpit, "Late")
    assert ("No hits." in first, "has moved on" in first, "Posted later." in first) == (True, True, False)


def test_closing_promotes_only_what_the_operator_names(team, lab):
    fact = team.post(BLUE, "FACT_CONFIRMED", "No hits.", "--evidence-ref", "ci.log", "--confidence", "0.9")
    claim = team.post(RED, "HYPOTHESIS", "Slow disk.")
    rejected = team.post(GREEN, "HYPOTHESIS_REJECTED", "A warm build is fast.", "--about", claim)
    closed = team("close")
    assert (closed["promoted"], closed["candidates"]) == ([], [fact, rejected])
    assert not list(lab.ledger.read(kinds=["memory.captured"]))

    team("reopen")
    assert team.refusal("close", "--promote", f"{fact},WG-99", status=2) == "UNKNOWN_ENTRY"
    (kept,) = team("close", "--promote", fact)["promoted"]
    again, other = team("promote", "all")
    assert (again, len(list(lab.ledger.read(kinds=["memory.captured"])))) == (kept, 2)
    memory = memories(lab).get(kept["memory"])
    assert (memory.decision, memory.note.text, memory.note.confidence) == ("promote", "No hits.", 0.9)
    assert (
        memories(lab).get(other["memory"]).note.text == "Hypothesis rejected: A warm build is fast.\nAbout: Slow disk."
    )


def faults(team):
    return [one["message"] for one in team("verify", status=1)["problems"]]


def test_verify_notices_an_edited_file_which_the_next_handoff_keeps(team):
    team.post(BLUE, "HYPOTHESIS", "Café\r\ncache.")
    path = Path(team("handoff")["path"])
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert team("verify")["ok"]
    path.write_text("The disk did it.")
    assert "is not what was written" in faults(team)[0]
    assert Path(team("handoff")["kept"]).read_text() == "The disk did it."
    assert (team("verify")["handoffs"], team("handoff")["kept"]) == (2, None)


def test_verify_notices_signed_events_that_break_the_rules(team, lab, thread):
    team("join", "--member", RED, "--role", "observer")
    made = team("handoff")
    true = lab.ledger.get(made["seq"]).body(HandoffMade)
    lab.ledger.append(true.model_copy(update={"note": "Not what was said."}), actor="operator", thread=thread)
    for author, read in ((BLUE, 0), (RED, 2), ("Stranger", 3)):
        keeping.record(lab, thread, author, EntryPosted(type="HYPOTHESIS", text="x", read=read))
    lab.ledger.append(
        StateSet(version=9, state="frozen", view_sha256=true.view_sha256), actor="operator", thread=thread
    )
    assert faults(team) == [
        "the handoff that it records is not the one that the events give",
        "it was written on version 0, when the view was at 1",
        f"{RED} could not write (observer, active)",
        "Stranger was not a member",
        "it makes version 9, after version 4",
        "the view that it records is not the one that the events give",
    ]


def test_verify_notices_an_entry_changed_in_the_database(team, lab):
    seq = team("get-entry", team.post(BLUE, "HYPOTHESIS", "Cold cache."))["seq"]
    with closing(sqlite3.connect(lab.folder / "ledger.db")) as database, database:
        database.execute("UPDATE bodies SET body = replace(body, 'Cold', 'Warm') WHERE seq = ?", [seq])
    assert [one["seq"] for one in team("verify", status=1)["problems"]] == [seq]


def test_the_same_events_always_give_the_same_handoff(lab):
    """If this fails, handoffs that users have recorded will fail `verify`. See cockpit/workgroup/handoff.py."""
    fill(lab, "T", 700)
    made = HandoffMade(view_version=700, at="2026-01-15T09:00:00.000Z", view_sha256="")
    given = handoff.build(view_at(lab, "T", lab.ledger.head(), made.at, None), made, "operator").data
    assert (given["budget"]["bytes"], digest(given)[:16]) == (handoff.BUDGET, "bbbfa26b7c2e8faf")


def test_redacting_an_entry_reaches_its_copies(team, cockpit):
    text = "Ask the desk for hunter2-alpha.\nIts spare is hunter2-beta, kept in the vault. " + "Padding here. " * 400
    entry = team("get-entry", team.post(RED, "CURRENT_BEST_MODEL", text))
    team("handoff", "--replace", RED, "--with", "Heir")
    team("promote", entry["id"])
    cockpit.json("redact", entry["seq"], "--reason", "a secret")
    assert "hunter2" not in cockpit("ledger", "export").out
    assert [path for path in cockpit.root.rglob("*.md") if "hunter2" in path.read_text()] == []
    assert team("verify")["ok"]
