import os
import shutil

from cockpit.lab.corpus import library
from cockpit.lab.lab import Lab
from cockpit.threads.citing.search import search
from tests.corpus.sources import BANK, INTERVIEW, anchors, write


def listed(cockpit):
    return {os.path.relpath(one["source"]): one["category"] for one in cockpit.json("corpus", "list")}


def test_sync_follows_edits_new_files_and_deletions_and_old_anchors_keep_their_text(lab, cockpit):
    edited, deleted = write("d/a.md", "The flue was blocked.\n"), write("d/sub/b.md", "Bricks were porous.\n")
    cockpit.json("corpus", "add", "d", "--tags", "Kiln_Notes")
    old = anchors(cockpit, "flue") + anchors(cockpit, "bricks")
    write("d/a.md", "A new first line.\n\n" + "word " * 50 + "\n\nThe flue was clear.\n")
    new = write("d/c.md", "Glaze ran.\n")
    shutil.rmtree("d/sub")
    done = cockpit.json("corpus", "sync")
    assert (done["added"], done["removed"]) == ([edited, new], [deleted])
    assert anchors(cockpit, "blocked bricks") == [] and anchors(cockpit, "glaze", "--tags", "kiln-notes")
    shutil.rmtree(lab.cache)
    shown = [cockpit.json("corpus", "show", anchor) for anchor in old]
    assert [(one["text"], one["outdated"]) for one in shown] == [
        ("The flue was blocked.", True),
        ("Bricks were porous.", True),
    ]
    head = lab.ledger.head()
    assert cockpit.json("corpus", "sync")["unchanged"] == [edited, new] and lab.ledger.head() == head
    write("d/sub/b.md", "Bricks were porous.\n")
    assert cockpit.json("corpus", "sync")["added"] == [deleted]


def test_sync_keeps_what_is_merely_out_of_reach(cockpit):
    write("disk/papers/a.md", "The flue was blocked.\n")
    cockpit.json("corpus", "add", "disk/papers")
    os.rename("disk", "unplugged")
    assert "can't be reached" in cockpit.json("corpus", "sync")["skipped"][0]["reason"]
    assert anchors(cockpit, "flue")


def test_what_is_removed_stays_out_until_it_is_added_again(cockpit):
    for name in ("d/a.md", "d/sub/b.md", "d/sub/a.md"):
        write(name, f"Text of {name}.\n")
    cockpit.json("corpus", "add", "d")
    assert "could be any" in cockpit.error("corpus", "remove", "a.md")["message"]
    assert cockpit.error("corpus", "remove", "d/a.md", "nowhere.md")["code"] == "UNKNOWN_DOCUMENT"
    assert len(cockpit.json("corpus", "remove", "d/sub")["removed"]) == 2
    write("d/sub/new.md", "More.\n")
    cockpit.json("corpus", "sync")
    assert list(listed(cockpit)) == ["d/a.md"] and len(anchors(cockpit, "text")) == 1
    cockpit.json("corpus", "add", "d/sub")
    assert len(listed(cockpit)) == 4


def test_categories_are_told_from_the_files_or_given(cockpit):
    files = {"talk.md": INTERVIEW, "bank.md": BANK, "final_distillation_by_opus.md": "Kilns in sum."}
    files |= {"gpt_pro_responses/1.md": "A kiln reply.", "metaprompt.md": "Ask about kilns.", "plain.md": "Kilns."}
    for name, text in files.items():
        write(f"d/{name}", text)
    write("d/env/pyvenv.cfg", "home = /usr")
    cockpit.json("corpus", "add", "d")
    assert sorted(listed(cockpit).values()) == sorted(
        ["transcript", "quote-bank", "distillation", "raw-response", "metaprompt", "document"]
    )
    [hit] = cockpit.json("corpus", "search", "kiln", "--category", "raw-response", "--model", "GPT")
    assert hit["source"].endswith("1.md") and not anchors(cockpit, "kiln", "--model", "gemini")
    cockpit.json("corpus", "add", "d/plain.md", "--category", "metaprompt")
    write("d/plain.md", "Kilns, edited.")
    cockpit.json("corpus", "sync")
    assert listed(cockpit)["d/plain.md"] == "metaprompt"
    assert "no quote bank" in cockpit("corpus", "add", "d/plain.md", "--category", "quote-bank").err
    assert cockpit.json("corpus", "tags")[0] == {"tag": "root-cause", "passages": 2}
    assert sorted(anchors(cockpit, "--tags", "ROOT_CAUSE")) == ["§1", "§2-3"]


def test_a_document_is_shown_with_its_anchors(cockpit):
    cockpit.json("corpus", "add", write("talk.md", INTERVIEW))
    assert {"§1", "§2", "§3"} < {one["anchor"] for one in cockpit.json("corpus", "show", "TALK.md")["passages"]}
    assert "manual" in cockpit.json("corpus", "show", "3")["text"]
    assert cockpit.error("corpus", "show", "§9")["code"] == "UNKNOWN_ANCHOR"


def test_each_part_of_a_very_long_line_has_its_own_text(cockpit):
    cockpit.json("corpus", "add", write("long.txt", " ".join(f"w{number}" for number in range(600))))
    [anchor] = anchors(cockpit, "w300")
    assert cockpit.json("corpus", "show", anchor)["text"].split()[::219] == ["w220", "w439"]


def test_progress_is_reported_and_only_what_changed_is_indexed(lab, tmp_path):
    def told(action):
        calls = []
        action(lambda *call: calls.append(call))
        return calls

    write("d/a.md", INTERVIEW), write("d/b.md", "One passage.")
    assert ("Indexing", 0, 6) in told(lambda tell: library.add(lab, [tmp_path / "d"], "operator", progress=tell))
    write("d/b.md", "One passage, changed.")
    calls = told(lambda tell: library.sync(lab, "operator", progress=tell))
    assert calls == [("Reading", 0, 2), ("Reading", 1, 2), ("Indexing", 0, 1)]


def test_two_processes_adding_at_once_both_succeed(cockpit):
    for name in "ab":
        for number in range(60):
            write(f"{name}/{number}.md", f"{name}word {number}\n")
    write("both/x.md", "commonword")
    adders = [cockpit.process("corpus", "add", name, "both") for name in "ab"]
    assert [(adder.communicate()[0][:5], adder.returncode) for adder in adders] == [("Added", 0)] * 2
    assert [len(anchors(cockpit, word, "--limit", 99)) for word in ("aword", "bword", "commonword")] == [60, 60, 1]


def test_an_open_lab_sees_what_others_add_and_outlives_its_cache(lab, cockpit):
    assert search(lab, "flue") == []
    cockpit.json("corpus", "add", write("talk.md", INTERVIEW))
    assert [hit.anchor for hit in search(lab, "flue")] == ["§1"]
    shutil.rmtree(lab.cache)
    cockpit.json("corpus", "add", write("more.md", "Another flue."))
    assert len(search(lab, "flue")) == 2


def test_an_index_of_another_history_is_not_trusted(lab, cockpit, tmp_path):
    other = Lab.create(tmp_path / "other")
    library.add(other, [tmp_path / write("theirs.md", "zebra")], "operator")
    cockpit.json("corpus", "add", write("ours.md", "yak"))
    shutil.rmtree(lab.cache)
    shutil.copytree(other.cache, lab.cache)
    assert (anchors(cockpit, "zebra"), len(anchors(cockpit, "yak"))) == ([], 1)
