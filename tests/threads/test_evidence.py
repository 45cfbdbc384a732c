import json
from pathlib import Path

import pytest

from tests.protocol.building import hypothesis
from tests.support import shared
from tests.threads.acting import inbox, lint_ids, start

PAPER = ("evidence", "add", "--type", "paper", "--title", "Caches", "--source", "doi:10.1/x", "--supports", "h1")
EXCERPT = ("evidence", "add-excerpt", "--evidence-id", "EV-001", "--text", "It took 9 s.", "--verbatim")
RECORD = {"id": "EV-001", "type": "dataset", "title": "Timings", "excerpts": [{"anchor": "E1", "text": "9 s"}]}


def pack_file(path, **members):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps({"version": "0.1", "records": [RECORD]} | members))
    return path


def test_from_a_source_to_a_citation_that_lint_resolves(lab, cockpit, thread):
    cockpit.say("BlueLake", hypothesis("cache", anchors=["EV-001#E1"]))
    added = cockpit.json(*PAPER)
    assert (added["id"], added["access_method"], added["supports"]) == ("EV-001", "doi", ["H1"])
    assert ("EP-E01", "H1") in lint_ids(cockpit)
    assert cockpit.json(*EXCERPT, "--location", "p. 4")["anchor"] == "EV-001#E1"
    cockpit("session", "compile", "--out-file", "copy.md")
    assert not {"EP-E01", "IP-E02"} & {rule for rule, _ in lint_ids(cockpit) + lint_ids(cockpit, "copy.md")}
    assert cockpit.json("evidence", "verify", "--evidence-id", "ev-1", "--notes", "Read.")["verified"]
    assert json.loads((lab.artifacts(thread) / "evidence.json").read_text()) == cockpit.json("evidence", "export")
    cockpit.json("evidence", "post", "--sender", "GreenCastle", "--to", "RedForest", "--subject", "Evidence")
    assert "**EV-001#E1** (verbatim, p. 4)\n> It took 9 s." in inbox(cockpit, "RedForest")[-1]
    assert cockpit.error("evidence", "verify", "--evidence-id", "EV-002")["code"] == "UNKNOWN_EVIDENCE"


def test_a_pack_can_be_made_before_its_thread_starts(cockpit):
    cockpit.json("evidence", "init", "--thread-id", "RS-20260115-own")
    cockpit.json(*PAPER)
    assert cockpit.error(*PAPER, "--thread-id", "RS-20260115-typo")["code"] == "UNKNOWN_THREAD"
    cockpit.json("evidence", "post", "--to", "BlueLake")
    assert "EV-001: Caches" in inbox(cockpit, "BlueLake")[0]
    start(cockpit)
    assert cockpit("evidence", "post", "--to", "BlueLaek").status == 2
    assert [record["title"] for record in cockpit.json("evidence", "list")] == ["Caches"]


def test_an_import_never_takes_a_used_id_and_twice_adds_nothing(cockpit, thread):
    cockpit.json(*PAPER)
    path = pack_file("theirs.json", records=[RECORD | {"date": 2024, "relevance": None, "licence": "CC0"}])
    for _ in range(2):
        assert cockpit.json("evidence", "import", path)["imported"] == {"EV-001": "EV-002"}
    _, record = cockpit.json("evidence", "list")
    assert (record["title"], record["date"], record["licence"]) == ("Timings", "2024", "CC0")


def test_a_pack_that_is_already_in_the_threads_folder_keeps_its_ids(lab, cockpit, thread):
    pack_file(lab.artifacts(thread) / "evidence.json")
    assert cockpit.json(*PAPER)["id"] == "EV-002"


@pytest.mark.parametrize(
    ("members", "code", "named"),
    [
        ({"version": "0.2"}, "NEWER_FORMAT", "0.2"),
        ({"records": [RECORD, {"id": "EV-002", "type": "paper"}]}, "BAD_EVIDENCE", "records.1.title"),
        ({"records": [RECORD | {"id": "../x"}]}, "BAD_EVIDENCE", "records.0.id"),
    ],
)
def test_a_bad_pack_is_refused_whole(cockpit, thread, members, code, named):
    error = cockpit.error("evidence", "import", pack_file("bad.json", **members))
    assert (error["code"], named in error["message"], cockpit.json("evidence", "list")) == (code, True, [])


def test_another_tools_pack_goes_in_and_out_unchanged(cockpit, thread):
    path = shared("data/artifacts/evidence.json")
    cockpit.json("evidence", "import", path)
    assert cockpit.json("evidence", "export")["records"] == json.loads(path.read_text())["records"]
