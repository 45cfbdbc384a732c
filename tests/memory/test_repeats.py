"""A hypothesis that was already killed, and the search for similar ones."""

import json
import shutil

from cockpit.lab.lab import Lab
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.editing import lifecycles
from cockpit.threads.editing.changes import Author
from cockpit.threads.events import ThreadOpened
from cockpit.threads.memory import catalogue
from cockpit.threads.opening import open_thread
from tests.memory.keeping import COLD, COLD_AGAIN, DISK, kill_the_cache, next_thread, prompts, propose
from tests.support import fence
from tests.threads.acting import PASS, everyone, items, lint_ids

LINKER = {"claim": "The build is slow because of link-time optimisation", "mechanism": "The linker uses one core"}


def repeats(cockpit):
    return [one for one in lint_ids(cockpit) if one[0][1:4] == "H-K"]


def test_the_agent_and_the_operator_are_told_which_test_killed_it(cockpit, thread):
    kill_the_cache(cockpit)
    next_thread(cockpit)
    cockpit.say("BlueLake", propose(LINKER, name="Linker") + propose(DISK, name="Disk") + propose(COLD_AGAIN))
    said = f"H3 repeats H1 of {thread}, killed by T1 (Warm it): A warm build took as long."
    [warning] = prompts(cockpit, "warning")
    assert (said in warning, warning.count(" repeats "), repeats(cockpit)) == (True, 1, [("WH-K01", "H3")])
    assert said in cockpit("lint").out
    assert said in cockpit("session", "status").out
    cockpit.json("session", "advance")
    assert [said in prompts(cockpit, "round", name)[0] for name in ("BlueLake", "RedForest")] == [True, False]

    cockpit.say("BlueLake", fence("EDIT", "hypothesis_slate", "H3", differs="T1 was run on another compiler."))
    assert repeats(cockpit) == [("IH-K02", "H3")]


def test_in_its_own_thread_a_rival_or_a_refinement_is_no_repeat_but_a_later_proposal_is(cockpit, thread):
    cockpit.say("BlueLake", propose(COLD, name="Cold") + propose(COLD_AGAIN))
    cockpit.say("RedForest", fence("ADD", "tests", name="Warm it", procedure="Time it."))
    cockpit.say("GreenValley", fence("KILL", "hypothesis_slate", "H1", reason="T1 showed no gain"))
    cockpit.say("BlueLake", propose(COLD, name="Colder", parent="H1"))
    assert (repeats(cockpit), prompts(cockpit, "warning")) == ([], [])
    ran = cockpit("hypothesis", "create", "--claim", COLD["claim"], "--mechanism", COLD["mechanism"], "--json")
    assert "H4 repeats H1, killed by T1 (Warm it): T1 showed no gain" in ran.err
    assert json.loads(ran.out)["already_killed"][0]["hypothesis"]["kill"]["test"] == "T1"
    cockpit.json("delta", "exclude", cockpit.json("mail", "thread")[-2]["id"], "--reason", "Too hasty.")
    assert repeats(cockpit) == []


def test_the_warning_names_the_item_in_a_way_that_its_authors_own_numbering_cannot_mistake(cockpit, thread):
    kill_the_cache(cockpit)
    next_thread(cockpit)
    cockpit.say("GreenValley", propose(DISK, "H1", name="Disk"))
    cockpit.say("BlueLake", propose(COLD_AGAIN, "H1") + propose(LINKER, "H2", name="Linker"))
    assert 'Its target_id is "Again".' in prompts(cockpit, "warning")[0]
    cockpit.say("BlueLake", fence("KILL", "hypothesis_slate", "Again", reason="It was tested before."))
    assert [one["name"] for one in items(cockpit).values() if one["killed"]] == ["Again"]


def test_a_blind_rounds_answers_are_neither_found_nor_warned_of(cockpit, thread, monkeypatch):
    next_thread(cockpit, "--blind")
    cockpit.say("BlueLake", propose(COLD, "H1") + fence("KILL", "hypothesis_slate", "H1", reason="No."))
    cockpit.say("RedForest", propose(COLD_AGAIN))
    with monkeypatch.context() as pane:
        pane.setenv("COCKPIT_AGENT", "GreenValley")
        assert cockpit.json("hypothesis", "similar", COLD["claim"]) == cockpit.json("hypothesis", "clusters") == []
        assert "repeats" not in cockpit("session", "status").out
    assert prompts(cockpit, "warning", "RedForest") == []
    everyone(cockpit, PASS)
    assert len(cockpit.json("hypothesis", "similar", COLD["claim"])) == 2


def test_similar_hypotheses_clusters_and_duplicates_are_listed_across_threads(cockpit, thread):
    kill_the_cache(cockpit)
    cockpit.json("session", "fork", "--at", "now", "--new-thread-id", "copy", "--thread-id", thread)
    for name in (thread, "copy"):
        cockpit.json("session", "close", "--thread-id", name)
    again = next_thread(cockpit)
    cockpit.say("BlueLake", propose(COLD_AGAIN) + propose(DISK, name="Disk") + propose(LINKER, name="Linker"))
    [match] = cockpit.json("hypothesis", "similar", "H1")
    assert (match["hypothesis"]["thread_id"], match["hypothesis"]["kill"]["test"]) == (thread, "T1")
    assert match["breakdown"]["domain"] is None
    [pair] = cockpit.json("hypothesis", "duplicates")
    assert ([(one["thread_id"], one["id"]) for one in pair["hypotheses"]], pair["score"]) == (
        [(thread, "H2"), (again, "H2")],
        1,
    )
    clusters = cockpit.json("hypothesis", "clusters")
    assert [[one["id"] for one in group["hypotheses"]] for group in clusters] == [["H1", "H1"], ["H2", "H2"]]
    assert cockpit.error("hypothesis", "similar", "it is")["code"] == "NO_CLAIM"


def test_the_cache_follows_the_ledger_through_changes_damage_redaction_and_a_restore(lab, tmp_path):
    def claims():
        fresh = Lab(lab.root)
        found = sorted(one.claim for thread in catalogue.by_thread(fresh).values() for one in thread if not one.killed)
        fresh.close()
        return found

    def create(thread, claim):
        return lifecycles.create(lab, thread, Author("operator"), HYPOTHESES, {"claim": claim}).items[0]

    with lab.ledger.transaction():
        for number in range(10):
            open_thread(lab, f"t{number}", ThreadOpened(question="Why?"), "operator")
        create("t0", "first")
    lab.close()
    backup = shutil.copy(lab.folder / "ledger.db", tmp_path)
    cache = lab.cache / "hypotheses"
    assert (claims(), cache.exists()) == (["first"], True)
    secret = create("t1", "hunter2")
    lifecycles.kill(lab, "t0", Author("operator", "No."), "H1", None)
    assert claims() == ["hunter2"]
    cache.write_text(cache.read_text().replace("hunter2", "changed"))
    assert claims() == ["hunter2"]
    lab.ledger.redact({secret.added.seq: None}, actor="operator", reason="A secret.")
    assert (claims(), "hunter2" in cache.read_text()) == ([], False)
    lab.close()
    shutil.copy(backup, lab.folder / "ledger.db")
    assert claims() == ["first"]
