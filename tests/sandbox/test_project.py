import os
from pathlib import Path

import pytest

from cockpit.sandbox.project import Project
from tests.sandbox.helping import commit, contents, edit, freeze, git, put, refusal

LINES = "".join(f"line {number}\n" for number in range(1, 21))


def test_freezing_takes_the_working_tree_and_changes_nothing(root):
    head = commit(root, {"a.py": "old\n", "gone": "x", ".gitignore": "*.log\nout/\n", "cockpit.toml": ""})
    odd = os.fsdecode(b'new \n"\xff.txt')
    put(root, {"a.py": "new\n", "gone": None, odd: "odd", "x.log": "", "out/x": "", "link": "-> a.py"})
    put(root, {"artifacts/T/notes": "", "other/.cockpit/ledger": "", "__pycache__/a.pyc": "", "logs/y.log": ""})
    os.mkfifo(root / "pipe")
    before = contents(root)
    project = freeze(root, leave_out=[root / "cockpit.toml", root / "artifacts/T"])
    assert contents(root) == before
    put(root, {"a.py": "later\n"})

    project = Project.open(project.store)
    assert (project.root, project.folder, project.commit) == (root, ".", head)
    assert set(project.sources) == {"a.py", ".gitignore", odd, "link"}
    assert project.read("a.py") == project.read("link") == b"new\n"
    assert project.read("../my project, v:2/a.py") is project.read("x.log") is None
    copy = project.copy_of("Blue")
    assert {path for path in contents(copy) if not path.startswith(".git/")} == {
        *project.sources,
        "x.log",
        "logs/y.log",
    }
    assert git(copy, "diff", "--name-only").split() == ["a.py", "gone"]
    git(copy, "commit", "-qam", "Mine")
    assert git(root, "rev-parse", "HEAD") == head
    project.remove()
    refusal("NO_PROJECT", Project.open, project.store)


def test_the_digest_follows_the_source_files_alone(root):
    put(root, {"a": "1"})
    first = freeze(root).digest
    put(root, {"node_modules/x/y": "", "env/pyvenv.cfg": "", "Z/__pycache__/a.pyc": ""})
    assert freeze(root).digest == first
    (root / "a").chmod(0o755)
    assert freeze(root).digest != first


def test_the_root_is_the_git_top_unless_that_ignores_the_folder_or_is_home(root, tmp_path):
    commit(root, {"app/a": "", ".gitignore": "scratch/\n", "scratch/b": ""})
    project = Project.freeze(root / "app", tmp_path / "store", within=root / "app")
    assert (project.root, project.folder) == (root, "app")
    project = Project.freeze(root / "scratch", tmp_path / "store", within=root / "scratch")
    assert (project.root, project.commit, project.has("b")) == (root / "scratch", "", True)
    home = Path.home()
    commit(home, {"work/c": ""})
    assert Project.freeze(home / "work", tmp_path / "store", within=home / "work").root == home / "work"
    for wide in (home, Path("/")):
        assert "home folder" in refusal("BAD_PROJECT", Project.freeze, home / "work", tmp_path / "store", within=wide)
    for store in (root / "store", home):
        refusal("BAD_PROJECT", Project.freeze, root, store, within=root)


def test_a_repository_with_no_commit_and_a_machine_with_no_git(root, monkeypatch):
    git(put(root, {"a": "1"}), "init", "-q")
    project = freeze(root)
    assert (project.commit, project.read("a"), project.uncommitted(lambda *_: False)) == ("", b"1", ("", []))
    monkeypatch.setenv("PATH", "/nowhere")
    project = freeze(root)
    project.write("Blue", "b", "2")
    assert project.changes("Blue").files == ["b"]


def test_a_linked_worktree_with_a_submodule(root, tmp_path):
    commit(tmp_path / "library", {"lib.py": "1\n", ".gitignore": "out/\n"})
    commit(tmp_path / "main", {"a": ""})
    git(tmp_path / "main", "worktree", "add", "-q", "--detach", root)
    git(root, "submodule", "add", "-q", tmp_path / "library", "vendor")
    head = commit(root, {"vendor/out/x": ""})
    project = freeze(root)
    assert project.has("vendor/lib.py") and not project.has("vendor/out/x")
    assert git(project.copy_of("Blue"), "rev-parse", "HEAD") == head
    assert project.uncommitted(lambda *_: False) == ("", [])
    put(root, {"vendor/lib.py": "2\n"})
    assert freeze(root).uncommitted(lambda *_: False) == ("", ["vendor"])
    assert freeze(root, commit=head).digest == project.digest


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_the_commit_and_the_uncommitted_diff_give_the_same_project_in_a_clone(root, tmp_path, autocrlf):
    commit(tmp_path / "origin", {"a": LINES, "gone/x": "x\n", "big": "b\n" * 200_000, "same": "s\n"})
    for clone in (root, tmp_path / "clone"):
        git(tmp_path, "clone", "-q", "-c", f"core.autocrlf={autocrlf}", "origin", clone)
    ending = "\r\n" if autocrlf == "true" else "\n"
    put(root, {"a": LINES.replace("line 7", "seven").replace("\n", ending), "gone/x": None, "new/bin": b"\0\xff"})
    wanted = freeze(root, name="wanted").digest
    put(root, {".env": "made-up", "huge": "x" * 300_000, "out": "-> /etc"})
    project = freeze(root)
    diff, left_out = project.uncommitted(lambda path, _: path == ".env")
    assert left_out == [".env", "huge", "out"] and "made-up" not in diff and "\r" not in diff

    commit(tmp_path / "clone", {"a": "a later commit\n"})
    assert freeze(tmp_path / "clone", name="again", commit=project.commit, uncommitted=diff).digest == wanted
    git(tmp_path / "origin", "apply", "-", feed=diff.encode())


def test_a_strangers_commit_and_diff_stay_in_the_store(root, tmp_path):
    head = commit(root, {"a": "", "out": f"-> {tmp_path}"})
    for name in ("f" * 40, f"--output={tmp_path}/planted", "HEAD\0"):
        refusal("UNKNOWN_COMMIT", freeze, root, commit=name)
    for path in ("../../../planted", f"{tmp_path}/planted", "out/planted", ".git/hooks/planted"):
        refusal("BAD_PATCH", freeze, root, commit=head, uncommitted=f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+x\n")
    assert not list(tmp_path.rglob("planted")) and not (tmp_path / "stores/store").exists()


def test_changes_hold_the_agents_edits_and_nothing_ignored(root):
    put(root, {"a.py": "x = 1\n", "gone": "", "d/f": "1\n", "e/f": "22\n", ".gitignore": "*.log\n", "tool": ""})
    project = freeze(root)
    assert not project.changes("Blue") and not project.copy_path("Blue").exists()
    copy = project.copy_of("Blue")
    times = (copy / "a.py").stat()
    put(
        copy,
        {"a.py": "x = 2\n", "gone": None, "new/b": "b", "run.log": "", "__pycache__/a.pyc": "", ".gitignore": "*\n"},
    )
    put(copy, {"node_modules/x": "", "env/pyvenv.cfg": "", "env/x": ""})
    os.utime(copy / "a.py", ns=(times.st_atime_ns, times.st_mtime_ns))
    (copy / "tool").chmod(0o755)
    for old, new in (("d", "swap"), ("e", "d"), ("swap", "e")):
        (copy / old).rename(copy / new)
    patch = project.changes("Blue")
    assert patch.files == [".gitignore", "a.py", "d/f", "e/f", "gone", "new/b", "tool"]
    assert project.read_patch(patch.text) == patch
    assert not project.changes("Red") and project.copy_path("../Blue").parent == copy.parent


def test_nothing_that_an_agent_plants_is_run_or_followed(root, tmp_path):
    commit(root, {"a": "1\n", "d/b": "2\n"})
    project, outside = freeze(root), put(tmp_path / "outside", {"b": "made-up secret\n"})
    copy, trap = project.copy_of("Blue"), f"touch {outside}/ran"
    put(
        copy,
        {".git/config": f'[core]\nfsmonitor={trap}\n[filter "x"]\nclean={trap}\n', ".gitattributes": "* filter=x\n"},
    )
    (copy / "d").rename(copy / "moved")
    put(copy, {"a": None})
    put(copy, {"d": f"-> {outside}", "a": f"-> {outside}/b", "up": "-> ../../../../outside"})
    os.mkfifo(copy / "pipe")
    assert "made-up" not in project.changes("Blue").text
    for path in ("d/b", "a", "up/b", "../x", str(outside / "b"), ".git/config", "x\0"):
        refusal("OUTSIDE_COPY", project.write, "Blue", path, "x")
        refusal("OUTSIDE_COPY", project.replace, "Blue", path, "made-up", "x")
    assert contents(outside) == {"b": b"made-up secret\n"}


def test_an_agent_edits_its_copy_by_any_path(root):
    project = freeze(commit(root, {"app/a": "one\r\ntwo\r\ntwo\r\n"}) and root, "app")
    copy = project.copy_of("Blue")
    for path in ("b", "../c", str(root / "d"), str(copy / "e")):
        project.write("Blue", path, "x")
    project.replace("Blue", "a", "one\ntwo", "1\n2")
    assert (copy / "app/a").read_bytes() == b"1\r\n2\r\ntwo\r\n"
    assert project.changes("Blue").files == ["app/a", "app/b", "c", "d", "e"]
    assert "3 times" in refusal("BAD_EDIT", project.replace, "Blue", "a", "\n", "")
    for path, old in (("a", "three"), ("a", ""), ("nothing", "x")):
        refusal("BAD_EDIT", project.replace, "Blue", path, old, "")
    refusal("BAD_EDIT", project.write, "Blue", "a/b", "")
    assert git(root, "status", "--short") == ""


def test_a_patch_applies_beside_the_users_later_edits_and_only_once(root):
    project = freeze(put(root, {"a": LINES}))
    (root / "a").chmod(0o640)
    patch = project.read_patch("--- a\n+++ a\n@@\n line 9\n+inserted\n")
    put(root, {"a": "first\n" + LINES.replace("line 8", "eight")})
    project.apply_to_project(patch)
    assert (root / "a").read_text() == "first\n" + LINES.replace("line 8", "eight").replace("e 9\n", "e 9\ninserted\n")
    assert (root / "a").stat().st_mode & 0o777 == 0o640
    refusal("ALREADY_APPLIED", project.apply_to_project, patch)
    put(root, {"a": (root / "a").read_text().replace("line 10", "ten")})
    refusal("ALREADY_APPLIED", project.apply_to_project, patch)


@pytest.mark.parametrize("later", [{"b": "mine\n"}, {"b": None}, {"z": "now a file"}, {"z": "-> .."}])
def test_a_conflict_changes_no_file(root, later):
    project = freeze(put(root, {"a": "1\n", "b": "2\n"}))
    created = project.read_patch("--- /dev/null\n+++ b/z/new\n@@\n+x\n")
    patch = project.join([edit(project, "a", "1", "one"), edit(project, "b", "2", "two"), created])
    before = contents(put(root, later))
    refusal("PATCH_CONFLICT", project.apply_to_project, patch)
    assert contents(root) == before and not (root.parent / "new").exists()
