"""Interventions, versions, forks and traces."""

from pathlib import Path

from tests.protocol.building import hypothesis, sound_reply
from tests.support import fence
from tests.threads.acting import inbox, items, lint_ids, rivals_and_a_test


def test_publishing_with_errors_needs_a_reason_which_the_artifact_shows(lab, cockpit, thread):
    assert cockpit.error("session", "publish", status=1)["code"] == "LINT_ERRORS"
    assert not lab.artifacts(thread).exists()
    text = Path(cockpit.json("session", "publish", "--reason", "For the | meeting.")["path"]).read_text()
    assert "| decision_override | major |" in text
    assert "For the \\| meeting." in text
    assert inbox(cockpit, "BlueLake")[-1].endswith(text)


def test_any_version_comes_back_as_it_was_published(lab, cockpit, thread):
    cockpit.say("BlueLake", sound_reply())
    path = Path(cockpit.json("session", "publish")["path"])
    first = path.read_text()
    assert cockpit.json("lint", path)["valid"]
    path.write_text("My own notes.")
    message = cockpit.say("RedForest", fence("EDIT", "hypotheses", "H1", claim="Sharper."))
    assert cockpit.json("session", "compile")["artifact"]["metadata"]["status"] == "draft"
    assert cockpit.json("session", "publish")["version"] == 2
    assert [kept.read_text() for kept in path.parent.glob("*.edited-*")] == ["My own notes."]
    assert cockpit("session", "compile", "--version", "1").out == first
    assert items(cockpit, "--at", message - 1)["H1"]["claim"] == "It is the cache."
    [changed] = cockpit.json("session", "diff", "v1", "v2")
    assert changed["fields"] == [{"field": "claim", "before": "It is the cache.", "after": "Sharper."}]
    assert cockpit.json("blame", "H1", "claim")[-1]["message_id"] == message
    assert cockpit.json("mail", "show", message)["sender"] == "RedForest"
    assert "v1, v2" in cockpit.error("session", "compile", "--at", "v3")["message"]


def test_undo_and_redo_are_new_events_and_renumber_nothing(lab, cockpit, thread):
    rivals_and_a_test(cockpit)
    assert cockpit.error("undo", status=1)["code"] == "NOTHING_TO_UNDO"
    cockpit.json("hypothesis", "create", "--statement", "The clock.")
    cockpit.json("hypothesis", "kill", "H1", "--reason", "Hasty.")
    whole, head = items(cockpit), lab.ledger.head()
    for _ in range(2):
        cockpit.json("undo")
    assert (items(cockpit)["H1"]["killed"], "H3" in items(cockpit), lab.ledger.head() > head) == (False, False, True)
    for _ in range(2):
        cockpit.json("redo")
    assert (items(cockpit)["H1"], items(cockpit)["H3"]) == (whole["H1"], whole["H3"])
    for _ in range(2):
        cockpit.json("undo")
    assert cockpit.json("hypothesis", "create", "--statement", "The net.")["id"] == "H4"
    assert cockpit.error("redo", status=1)["code"] == "NOTHING_TO_REDO"


def test_excluding_a_delta_orphans_what_built_on_it_and_hits_nothing_else(cockpit, thread):
    message = rivals_and_a_test(cockpit)
    cockpit.say("GreenValley", fence("KILL", "hypotheses", "H1", reason="No."))
    cockpit.json("delta", "exclude", message, 1, "--reason", "Off the topic.")
    assert ("H1" in items(cockpit), items(cockpit)["H2"]["killed"]) == (False, False)
    assert [one["code"] for one in cockpit.json("session", "compile")["rejected"]] == ["INVALID_TARGET"]
    cockpit.json("delta", "restore", message)
    assert items(cockpit)["H1"]["killed"]


def test_each_kind_of_intervention_is_recorded(cockpit, thread):
    message = rivals_and_a_test(cockpit)
    Path("mine.md").write_text(hypothesis("clock"))
    cockpit.json("delta", "edit", "T1", "expected_outcomes.H2=slower", "--reason", "A typo.")
    cockpit.json("delta", "exclude", message, 2, "--reason", "Off the topic.", "--intervention-severity", "minor")
    cockpit.json("delta", "inject", "mine.md", "--reason", "Overlooked.")
    cockpit.say("operator", hypothesis("net"))
    cockpit.json("agent", "role", "--name", "BlueLake", "--role", "critic", "--reason", "More doubt.")
    cockpit.json("intervention", "record", "--type", "decision_override", "--rationale", "Skipped the vote.")
    cockpit.json("session", "close")
    assert [(one["type"], one["severity"]) for one in cockpit.json("intervention", "list")] == [
        ("artifact_edit", "moderate"),
        ("delta_exclusion", "minor"),
        ("delta_injection", "major"),
        ("delta_injection", "major"),
        ("role_reassignment", "major"),
        ("decision_override", "major"),
        ("session_control", "critical"),
    ]
    assert items(cockpit)["T1"]["expected_outcomes"] == {"H1": "faster", "H2": "slower"}
    assert "adversarial critic" in inbox(cockpit, "BlueLake")[-1]
    assert cockpit.json("session", "compile")["interventions"]["by_severity"]["major"] == 4


def test_an_injection_applies_whole_or_not_at_all(cockpit, thread):
    Path("mine.md").write_text(hypothesis("clock") + fence("KILL", "hypotheses", "H7", reason="No."))
    assert "Line 5" in cockpit.error("delta", "inject", "mine.md", "--reason", "Overlooked.", status=1)["message"]
    assert list(items(cockpit)) == ["RT"]


def test_a_fork_takes_everything_up_to_its_event_and_then_goes_its_own_way(lab, cockpit, thread):
    rivals_and_a_test(cockpit)
    cockpit.json("evidence", "add", "--type", "paper", "--title", "Caches", "--source", "shelf")
    cockpit.json("prediction", "lock", "--test", "T1", "--hypothesis", "H1", "--probability", "0.7")
    cockpit.json("test", "execute", "T1", "--result", "Slower.", "--potency-pass")
    cockpit.json("prediction", "reveal", "L1", "--outcome", "refuted")
    cockpit.json("prediction", "amend", "L1", "--type", "retraction", "--reason", "Oops.")
    then, locks, point = items(cockpit), cockpit.json("prediction", "list"), lab.ledger.head()
    cockpit.json("hypothesis", "kill", "H1", "--reason", "Hasty.")
    cockpit.json("session", "fork", "--at", point, "--new-thread-id", "other", "--agent", "Ann=external:critic")
    fork = ("--thread-id", "other")
    assert (items(cockpit, *fork), cockpit.json("prediction", "list", *fork)) == (then, locks)
    assert (len(cockpit.json("evidence", "list", *fork)), ("WP-L01", "T1") in lint_ids(cockpit, *fork)) == (1, True)
    assert "### H2: disk" in inbox(cockpit, "Ann")[0]
    assert cockpit.json("hypothesis", "create", "--statement", "New.", *fork)["id"] == "H3"
    assert "H3" not in items(cockpit, "--thread-id", thread)
    assert cockpit.error("session", "fork", "--at", 0, "--thread-id", thread)["code"] == "BAD_POINT"


def test_a_trace_steps_through_the_record_and_adds_nothing(lab, cockpit, thread):
    rivals_and_a_test(cockpit)
    head, steps = lab.ledger.head(), cockpit.json("session", "replay", "--mode", "trace")
    changed = [(step["actor"], [one["item"] for one in step["changes"]]) for step in steps if step["changes"]]
    assert changed == [("operator", ["RT"]), ("BlueLake", ["H1", "H2"]), ("RedForest", ["T1"])]
    assert lab.ledger.head() == head
