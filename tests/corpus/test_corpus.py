import os
import shutil
from pathlib import Path

import pytest

from cockpit.lab.corpus import library
from cockpit.threads.citing.search import search
from corpus.decoding import decode
from corpus.documents import Document
from corpus.errors import Unreadable
from tests.corpus.sources import TALK, anchors, write
from tests.protocol.building import hypothesis
from tests.support import shared


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_usual_encodings_are_read(encoding):
    assert decode(f"“{TALK}” §3".encode(encoding)) == f"“{TALK}” §3"


def test_binary_is_refused():
    with pytest.raises(Unreadable, match="binary"):
        decode(bytes(range(256)))


def test_passages_lose_no_word_and_have_distinct_anchors():
    document = Document("a.md", "# Title\n\n" + "word " * 700 + "\n\n## Next\n" + "a line of text\n" * 200)
    passages = list(document.passages())
    assert " ".join(passage.text for passage in passages).split() == document.text.split()
    assert len({document.anchor(passage) for passage in passages}) == len(passages) > 6


def test_a_hit_has_the_contracts_shape_and_an_anchor_that_lint_resolves(cockpit, thread):
    source = write("notes.txt", "The linker was \x1b[31mrunning\x1b[0m twice.\n")
    cockpit.json("corpus", "add", source)
    [hit] = cockpit.json("corpus", "search", "runs", "--category", "document")
    assert (hit["source"], hit["title"], hit["score"] > 0) == (source, "notes.txt", True)
    assert [hit["snippet"][start:end] for start, end in hit["highlights"]] == ["running"]
    write("notes.txt", "Now about something else.\n")
    cockpit.json("corpus", "add", source)
    assert anchors(cockpit, "linker") == []
    cockpit.say(
        "BlueLake", hypothesis("old", anchors=[hit["anchor"]]) + hypothesis("far", anchors=[hit["anchor"] + "9"])
    )
    assert [one["item"] for one in cockpit.json("lint", status=1)["violations"] if one["id"] == "EP-D01"] == ["H2"]


def test_any_text_is_a_query(cockpit):
    cockpit.json("corpus", "add", write("talk.md", TALK), write("zh.txt", "线虫的神经系统很小"))
    for query in ("worm: (small", 'worm" AND', "WORMS*", "§1", "worm \udcff \\"):
        assert anchors(cockpit, query)[0] == "§1"
    assert anchors(cockpit, "cafe") == ["§2"]
    assert anchors(cockpit, '"worm small"') == anchors(cockpit, "") == anchors(cockpit, "?!") == []
    assert len(anchors(cockpit, "神经")) == len(anchors(cockpit, "worm napkins", "--limit", "1")) == 1
    assert anchors(cockpit, "神经", "--category", "transcript") == []


def test_a_word_being_typed_matches(lab):
    library.add(lab, [Path(write("talk.md", TALK))], "operator")
    assert [hit.anchor for hit in search(lab, "napk", unfinished=True)] == ["§2"]


def test_the_transcript_is_the_first_with_speech_unless_one_is_named(cockpit, thread):
    artifact = write("d/1.md", cockpit("session", "compile").out.replace("\n\n## ", "\n\n> quoted\n\n## "))
    manual = write("d/2.md", "## 1. Install\nRun it.\n## 2. Use\nWait.\n")
    assert cockpit.json("corpus", "add", "d")["transcript"] is None
    first, second = write("e/3.md", TALK), write("e/4.md", TALK + "\n## 3. More\n> Yes.\n")
    assert cockpit.json("corpus", "add", "e")["transcript"] == first
    assert cockpit.json("corpus", "add", "--transcript", second)["transcript"] == second
    assert cockpit.json("corpus", "add", first)["transcript"] == second
    assert cockpit.json("corpus", "add", manual, "--transcript")["transcript"] == manual
    assert "artifact" in cockpit.error("corpus", "add", "--transcript", artifact)["message"]


def test_lint_checks_sections_once_there_is_a_transcript(cockpit, thread):
    def about_sections():
        found = cockpit.json("lint", status=1)["violations"]
        return [(one["id"], one["item"]) for one in found if one["id"] in ("EP-P01", "IP-P03")]

    cockpit.say("BlueLake", hypothesis("a", anchors=["§1-2"]) + hypothesis("b", anchors=["§3"]))
    assert about_sections() == [("IP-P03", None)]
    cockpit.json("corpus", "add", write("talk.md", TALK.replace("\n", "\r\n").encode("utf-16")))
    assert about_sections() == [("EP-P01", "H2")]


def test_bad_files_are_skipped_by_name_and_adding_again_adds_nothing(cockpit):
    good = write("d/good.md", TALK)
    for name, content in {
        "a.png": bytes(range(256)),
        "b.pdf": b"%PDF-1",
        "c.md": " ",
        "e.log": "",
        ".env": "x",
    }.items():
        write(f"d/{name}", content)
    os.truncate("d/e.log", 256 * 2**20 + 1)
    os.mkfifo("d/pipe")
    os.symlink(".", "d/loop")
    done = cockpit.json("corpus", "add", "d")
    reasons = {Path(one["source"]).name: one["reason"] for one in done["skipped"]}
    assert (done["added"], list(reasons)) == ([good], ["a.png", "b.pdf", "c.md", "e.log", "pipe"])
    assert "256 MiB" in reasons["e.log"]
    assert cockpit.json("corpus", "add", "d")["unchanged"] == [good]
    assert (cockpit("corpus", "add", "d/a.png").status, cockpit("corpus", "add", "missing").status) == (2, 2)


@pytest.mark.parametrize("pattern", ["", "meta.json", "*.term", "*.store", "*.idx", "*.pos", "*.fieldnorm", "seen"])
def test_the_index_is_rebuilt_from_the_ledger(lab, cockpit, pattern):
    cockpit.json("corpus", "add", write("talk.md", TALK))
    os.unlink("talk.md")
    for path in lab.cache.glob(f"index-*/{pattern}") if pattern else ():
        data = path.read_bytes()
        path.write_bytes(b"\xff" * (len(data) // 2) + data[len(data) // 2 :])
    if not pattern:
        shutil.rmtree(lab.cache)
    assert anchors(cockpit, '"small worm"') == ["§1"]


def test_a_whole_book_is_searchable(cockpit):
    cockpit.json("corpus", "add", shared("data/corpus"))
    assert "pigeon" in cockpit.json("corpus", "search", "domestic pigeons")[0]["snippet"].lower()
