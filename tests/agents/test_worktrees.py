"""A worktree for each agent, and a clean-up that loses no work."""

import shutil
import subprocess

import pytest

from cockpit.lab.lab import Lab

pytestmark = pytest.mark.usefixtures("unsupervised")


def git(folder, *words):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    return subprocess.run(["git", *who, "-C", folder, *words], check=True, capture_output=True, text=True).stdout


@pytest.fixture
def root(lab):
    files = {".gitignore": ".env\n*.log\nconf/\n", "code.py": "old\n", ".env": "KEY=1", "big.log": "", "conf/é a": "c"}
    for name, text in files.items():
        (lab.root / name).parent.mkdir(exist_ok=True)
        (lab.root / name).write_text(text)
    (lab.root / ".worktreeinclude").write_bytes("# copy these\r\n.env \r\n\r\nconf/\r\ncode.py\r\n".encode("utf-8-sig"))
    for words in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(lab.root, *words)
    return lab.root


def add(crew, name):
    crew.run(name, "cat", flags=("--worktree",))
    return crew.lab.root / ".cockpit-worktrees" / name


def test_an_agent_gets_a_branch_the_included_files_and_its_lab(crew, root, monkeypatch):
    agent, folder = crew.add("Ann", "--worktree"), root / ".cockpit-worktrees" / "Ann"
    assert (agent.start["cwd"], git(folder, "branch", "--show-current")) == (str(folder), "cockpit/COORD-general/Ann\n")
    assert [(folder / name).exists() for name in (".env", "conf/é a", "big.log")] == [True, True, False]
    assert git(root, "status", "--porcelain") == ""
    monkeypatch.chdir(folder / "conf")
    assert Lab.find().root == root

    (folder / "code.py").write_text("committed\n")
    git(folder, "commit", "-am", "Change")
    (folder / "new.py").write_text("untracked\n")
    diff = crew.cockpit.json("worktree", "diff", "ann")["diff"]
    assert all(line in diff.split("\n") for line in ("-old", "+committed", "+untracked"))
    assert git(folder, "status", "--porcelain") == "?? new.py\n"
    assert "is running" in crew.cockpit.json("worktree", "clean", "Ann", "--force", status=1)[0]["detail"]


def test_clean_up_deletes_only_what_holds_no_work(crew, root):
    folders = {name: add(crew, name) for name in ("Clean", "Merged", "Dirty", "Ahead", "Detached", "Ignored")}
    (folders["Dirty"] / "new.py").write_text("x")
    (folders["Ignored"] / ".env").write_text("KEY=2")
    git(folders["Detached"], "checkout", "--detach")
    for name in ("Merged", "Ahead", "Detached"):
        git(folders[name], "commit", "--allow-empty", "-m", name)
    git(root, "merge", "cockpit/COORD-general/Merged")
    assert "unmerged commits: 1" in crew.cockpit.json("agent", "remove", "Ahead")["note"]
    crew.cockpit.json("agent", "add", "--name", "Ahead")
    crew.cockpit.json("down")
    crew.cockpit.json("worktree", "clean", status=1)
    kept = ["Dirty", "Ahead", "Detached", "Ignored"]
    assert [name for name, folder in folders.items() if folder.exists()] == kept
    assert [one["agent"] for one in crew.cockpit.json("worktree", "list")] == kept
    assert crew.cockpit.error("worktree", "clean", "--force")["code"] == "USAGE"
    crew.cockpit.json("worktree", "clean", "Ahead", "--force")
    assert (folders["Ahead"].exists(), "Ahead" in git(root, "branch")) == (False, False)


def test_a_worktree_deleted_by_hand_comes_back_from_its_branch_and_the_users_own_are_left_alone(crew, root, tmp_path):
    git(root, "worktree", "add", tmp_path / "own")
    (tmp_path / "own").rename(tmp_path / "on-another-disk")
    folder = add(crew, "Ann")
    (folder / "code.py").write_text("kept\n")
    git(folder, "commit", "-am", "Change")
    shutil.rmtree(folder)
    crew.cockpit.json("agent", "restart", "Ann")
    assert (folder / "code.py").read_text() == "kept\n"
    assert str(tmp_path / "own") in git(root, "worktree", "list")
