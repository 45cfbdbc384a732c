"""Anchors that cite the project's own lines and commits."""

import os
import subprocess

import pytest

from cockpit.protocol.project_anchors import cited
from cockpit.threads.citing.project import Project
from tests.protocol.building import hypothesis
from tests.support import fence
from tests.threads.acting import lint_ids


def commit(folder):
    git = ["git", "-C", folder, "-c", "user.name=dev", "-c", "user.email=dev@example.org"]
    dated = os.environ | {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"}
    for words in (["init", "-q"], ["add", "src"], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *words], check=True, env=dated)
    return subprocess.run([*git, "rev-parse", "HEAD"], check=True, capture_output=True, text=True).stdout.strip()


def write_project(folder):
    (folder / "src").mkdir(parents=True)
    for name in ("app.py", "Makefile", "two words.py"):
        (folder / "src" / name).write_text("one\ntwo\nthree")


def test_lines_and_commits_are_held_against_the_repository(tmp_path):
    top = tmp_path / "project"
    write_project(top)
    (tmp_path / "secret.txt").write_text("one\n")
    (top / "link.txt").symlink_to(tmp_path / "secret.txt")
    os.mkfifo(top / "pipe.txt")
    head, project = commit(top), Project(top / "src")
    outside, missing = "that is outside the project", "the project has no such file"
    answers = {
        **dict.fromkeys(["app.py:3", "src/app.py:1-3", f"{top}/src/app.py:2", "app.py:2:7", "Makefile:1"], ""),
        **dict.fromkeys(["[inference] from `app.py:L1-L2`.", "two words.py:2", head[:9], f"commit {head}"], ""),
        **dict.fromkeys(["../../secret.txt:1", f"{tmp_path}/secret.txt:1", "a\0.py:1"], outside),
        **dict.fromkeys(["gone.py:1", "link.txt:1", "pipe.txt:1", "src/:1"], missing),
        **dict.fromkeys(["app.py:0", "app.py:3-2"], "that is no range of lines"),
        "app.py:2-4": "the file has 3 lines",
        "abcdef1": "the project has no such commit",
    }
    assert {text: list(cited(text, project.check).values()) for text in answers} == {
        text: [answer] for text, answer in answers.items()
    }
    others = ["arXiv:2512.08296", "https://example.org:8080/a", "at 12:30", "[external: a.org:80]", "PMID 12345678"]
    assert [text for text in others if cited(text, project.check)] == []


def test_outside_git_a_commit_is_neither_true_nor_false(tmp_path):
    write_project(tmp_path)
    assert cited("abcdef1", Project(tmp_path).check) == {"abcdef1": None}
    assert cited("src/app.py:3", Project(tmp_path).check) == {"src/app.py:3": ""}


def test_a_true_anchor_is_a_source_and_outlives_the_fix(cockpit, thread):
    write_project(cockpit.root)
    head = commit(cockpit.root)
    true = hypothesis("cache", anchors=["[inference] from src/app.py:3", head[:12], "app.py:1"])
    cockpit.say("BlueLake", true + hypothesis("disk", anchors=["src/app.py:4"]))
    cockpit.say("BlueLake", fence("EDIT", "research_thread", anchors=["src/app.py:1"]))
    (cockpit.root / "src/app.py").write_text("fixed\n")
    about_items = [found for found in lint_ids(cockpit) if found[1] and found[0][0] != "I"]
    assert [found for found in about_items if found[0] != "WH-005"] == [("EP-F01", "H2")]
    card = cockpit.json("score")
    assert card["dimensions"][0]["criteria"][0]["items"] == ["RT"]
    assert [fault["item"] for fault in card["gates"][3]["faults"]] == ["H2"]


@pytest.mark.parametrize("answers", [0, 2])
def test_an_unanswered_first_round_shows_no_errors_or_warnings(cockpit, thread, answers):
    for name in ("BlueLake", "RedForest")[:answers]:
        cockpit.say(name, "NO DELTAS")
    summary = cockpit.json("lint")["summary"]
    assert (summary["errors"], summary["warnings"]) == (0, 0)
    cockpit.say("GreenValley", hypothesis("cache", anchors=["[axiomatic]"]))
    assert ("ET-001", None) in lint_ids(cockpit)
