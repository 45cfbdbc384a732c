"""What publishing keeps, what a kickoff gets, and what travels between labs."""

import json

import pytest

from cockpit.lab.lab import Lab
from cockpit.threads.record import replay
from tests.memory.keeping import (
    COLD_AGAIN,
    context,
    keep,
    kill_the_cache,
    next_thread,
    prompts,
    propose,
    publish,
    statuses,
)
from tests.support import Cockpit, fence


@pytest.fixture
def other(tmp_path):
    Lab.create(tmp_path / "other").close()
    return Cockpit(tmp_path / "other")


def lessons(cockpit):
    return {one["lesson"]["item"]: one for one in cockpit.json("memory", "list") if one["lesson"]}


def test_publishing_keeps_kills_findings_and_open_anomalies_and_keeps_them_current(cockpit, thread):
    kill_the_cache(cockpit)
    cockpit.say("GreenValley", fence("ADD", "anomalies", name="Sundays", observation="Sunday builds are fast."))
    assert len(publish(cockpit)) == 3
    first = lessons(cockpit)
    assert {item: one["lesson"]["kind"] for item, one in first.items()} == {
        "H1": "kill",
        "T1": "finding",
        "X1": "anomaly",
    }
    assert first["H1"]["text"].endswith("was killed by T1 (Warm it): A warm build took as long.")
    assert not any(one["verified"] for one in first.values())
    assert publish(cockpit) == []

    cockpit.json("memory", "reject", first["T1"]["id"])
    cockpit.json("undo")
    cockpit.say("GreenValley", fence("EDIT", "anomalies", "X1", observation="Weekend builds are fast."))
    [changed] = publish(cockpit)
    after = [statuses(cockpit)[first[item]["id"]] for item in ("H1", "T1", "X1")]
    assert (after, lessons(cockpit)["X1"]["id"]) == (["expired", "rejected", "superseded"], changed)
    cockpit.json("redo")
    publish(cockpit)
    assert lessons(cockpit).keys() == {"H1", "X1"}


def test_a_kickoff_gets_the_relevant_memories_with_their_sources(cockpit, thread, monkeypatch):
    kill_the_cache(cockpit)
    publish(cockpit)
    keep(cockpit, "Mutant worms move in circles.")
    keep(cockpit, "The nightly build is slow on the old runners.", "--valid-until", "2020-01-01")
    next_thread(cockpit)
    [kickoff] = prompts(cockpit, "kickoff")
    assert f"[unverified; kill; published by operator, {thread} v1 H1," in kickoff
    assert ("killed by T1 (Warm it)" in kickoff, "worms" in kickoff, "old runners" in kickoff) == (True, False, False)

    next_thread(cockpit, name="crops", question="Why is the yield lower in the north field?")
    assert "remembers" not in prompts(cockpit, "kickoff")[0]
    monkeypatch.setenv("COCKPIT_MEMORY_KICKOFF", "false")
    next_thread(cockpit, name="fresh")
    assert "remembers" not in prompts(cockpit, "kickoff")[0]


def test_a_replay_is_not_told_what_its_original_found(cockpit, lab, thread):
    kill_the_cache(cockpit)
    publish(cockpit)
    cockpit.json("session", "close")
    replay.rerun(lab, thread, [], "operator")
    cockpit.say("BlueLake", propose(COLD_AGAIN))
    assert ("Warm it" in prompts(cockpit, "kickoff")[0], prompts(cockpit, "warning")) == (False, [])


def test_memories_reach_another_lab_with_their_provenance_and_a_kill_still_warns(cockpit, thread, other, tmp_path):
    kill_the_cache(cockpit)
    publish(cockpit)
    old = keep(cockpit, "Nine minutes.")
    new = keep(cockpit, "Eight minutes\u2028or so.", "--supersedes", old, "--confidence", "0.8")
    keep(cockpit, "Delete the cache.", "--type", "task", "--assigned-to", "BlueLake")
    keep(cockpit, "I was about to.", "--type", "checkpoint")
    cockpit.json("memory", "promote", new)
    cockpit.json("memory", "export", file := tmp_path / "out.jsonl")

    assert len(other.json("memory", "import", file)["added"]) == 6
    arrived = {one["origin"]["id"]: one for one in other.json("memory", "list", "--all")}
    assert (arrived[old]["status"], arrived[new]["status"], arrived[new]["confidence"]) == (
        "superseded",
        "candidate",
        0.8,
    )
    assert (arrived[new]["author"], arrived[new]["thread_id"]) == ("BlueLake", thread)
    assert arrived[new]["origin"].items() >= {"lab_name": "lab", "promoted_by": "operator"}.items()
    assert ("Delete the cache" in context(other), "about to" in context(other)) == (False, False)
    assert other.json("memory", "import", file) == {"added": [], "updated": [], "known": 6}
    assert other.json("memory", "import", file, "--keep-promotions")["updated"] == [arrived[new]["id"]]

    next_thread(other)
    assert "imported from the lab lab" in prompts(other, "kickoff")[0]
    other.say("BlueLake", propose(COLD_AGAIN))
    kill = lessons(other)["H1"]["id"]
    assert f"H1 of {thread} (lab lab, memory {kill}), killed by T1 (Warm it)" in prompts(other, "warning")[0]

    cockpit.json("memory", "reject", lessons(cockpit)["H1"]["id"])
    file.write_bytes(cockpit("memory", "export").out.replace("\n", "\r\n").encode("utf-16"))
    assert other.json("memory", "import", file)["updated"] == [kill]
    assert "WH-K01" not in other("lint").out
    other.json("memory", "export", back := tmp_path / "back.jsonl")
    assert cockpit.json("memory", "import", back)["known"] == 6


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text.replace("Two", "Ten"), "line 3: It was changed"),
        (lambda text: text[: text.rindex('{"uid')], "should hold 2 memories, and holds 1"),
        (lambda text: text[:-20], "line 3, is not a JSON object"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade"),
        (lambda text: json.dumps({"seq": 0}), "not an export of memories"),
    ],
)
def test_a_damaged_export_is_refused_whole(cockpit, other, tmp_path, damage, said):
    keep(cockpit, "One.")
    keep(cockpit, "Two.")
    (file := tmp_path / "out.jsonl").write_text(damage(cockpit("memory", "export").out))
    assert said in other.error("memory", "import", file)["message"]
    assert statuses(other) == {}


def test_an_export_replaces_no_other_file(cockpit, tmp_path):
    (notes := tmp_path / "notes.md").write_text("Mine.")
    assert (cockpit.error("memory", "export", notes, status=1)["code"], notes.read_text()) == ("FILE_EXISTS", "Mine.")


def test_a_published_memory_says_whose_evidence_it_cites(cockpit, thread):
    cockpit.say("BlueLake", fence("ADD", "anomaly_register", name="Odd", observation="Mondays are fast (EV-001#E1)"))
    cockpit.json("session", "publish", "--reason", "A draft.")
    assert [one["text"] for one in cockpit.json("memory", "list")] == [
        f"Unexplained: Mondays are fast ({thread}'s EV-001#E1)."
    ]
