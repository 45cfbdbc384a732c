"""A project's folder may be renamed, copied or thrown away while its agents work."""

import hashlib
import json
import os
import shutil
import signal
import subprocess

import pytest

from cockpit import launch_notes
from cockpit.agents import supervision
from cockpit.lab import moves
from cockpit.lab.files import locked, write_whole
from cockpit.lab.lab import Lab, find_root
from panes.terminal import is_alive
from tests.crew import Crew
from tests.support import wait_for


def replies(root, name):
    return list((root / ".cockpit" / "mail" / "operator" / "inbox").glob(f"*-{name}.md"))


def pane_variables(agent):
    """Return an agent's variables, once the supervisor has left its note."""
    variables = {name: value for name, value in agent.start["env"].items() if name.startswith("COCKPIT_")}
    wait_for(lambda: os.path.exists(launch_notes.path_of(variables["COCKPIT_LAUNCH"])))
    return variables


def test_agents_go_on_and_are_heard_after_a_rename_with_no_command(crew, tmp_path, monkeypatch):
    hooked, plain = crew.add("Ann", hooks=True, on_submit="working"), crew.add("Bob", look="plain")
    crew.deliver("Ann", "before")
    variables, supervisor = pane_variables(hooked), crew.supervisor_pid()
    old, new = crew.lab.root, crew.lab.root.rename(tmp_path / "new name")
    hooked.order(finish=True)
    wait_for(lambda: replies(new, "Ann"))
    assert f"outbox is {new}/.cockpit/mail/Bob/outbox" in wait_for(lambda: plain.prompts)[0]
    assert not old.exists() and is_alive(supervisor)

    # An agent that was in the middle of its turn still writes to the path that it was given.
    (stray := old / ".cockpit" / "mail" / "Bob" / "outbox").mkdir(parents=True)
    (stray / "late.md").write_text("It is the cache.")
    wait_for(lambda: replies(new, "Bob") and not old.exists())

    moved = Crew(Lab(new))
    assert {report["outcome"] for report in moved.cockpit.json("session", "resume")} == {"running"}
    moved.deliver("Ann", "after")
    assert (hooked.prompts, len(hooked.logged("starts")), len(plain.prompts)) == (["before", "after"], 1, 1)
    with monkeypatch.context() as in_pane:
        for name, value in variables.items():
            in_pane.setenv(name, value)
        assert find_root(None) == new
        in_pane.setenv("COCKPIT_LAB", str(tmp_path / "another"))
        assert find_root(None) == tmp_path / "another"
    assert "cockpit agent restart Ann" in moved.status("Ann")["needs_you"]
    moved.cockpit.json("down")
    wait_for(lambda: not is_alive(hooked.start["pid"]))
    assert not old.exists() and not moved.lab.supervisor_log.exists()


def test_a_copy_put_in_the_originals_place_never_meets_its_agents_even_with_the_supervisor_killed(crew, tmp_path):
    agent = crew.add("Ann", hooks=True, on_submit="working")
    crew.deliver("Ann", "before")
    pane_variables(agent)
    supervisor = crew.supervisor_pid()
    old, new = crew.lab.root, crew.lab.root.rename(tmp_path / "new")
    os.kill(supervisor, signal.SIGKILL)
    shutil.copytree(new, old, ignore=shutil.ignore_patterns("*.tmp", "*-wal", "*-shm"))
    agent.order(finish=True, wait=False)
    wait_for(lambda: replies(new, "Ann"))
    copy = Crew(Lab(old))
    assert copy.lab.tmux.panes() == []
    copy.cockpit.json("down")
    assert is_alive(agent.start["pid"]) and not replies(old, "Ann")

    (trash := tmp_path / ".Trash").mkdir()
    new.rename(trash / "new")
    wait_for(lambda: not is_alive(agent.start["pid"]))


def test_a_lab_that_never_moved_has_the_runtime_folder_that_it_always_had(lab):
    lab.record_place()
    assert Lab(lab.root).runtime.name == hashlib.sha256(f"{lab.root}\0{lab.instance}".encode()).hexdigest()[:16]


def test_a_copy_from_before_the_first_agent_does_not_take_the_runtime_folder_with_the_path(lab, tmp_path):
    shutil.copytree(lab.root, tmp_path / "backup")
    lab.record_place()
    lab.root.rename(tmp_path / "moved")
    (tmp_path / "backup").rename(lab.root)
    assert Lab(tmp_path / "moved").runtime == lab.runtime != Lab(lab.root).runtime


@pytest.mark.parametrize("text", ["", "[]", '{"identity": 1}', json.dumps(dict.fromkeys(moves.Place._fields, 1))])
def test_a_damaged_record_of_its_place_is_ignored(lab, text):
    runtime = lab.runtime
    write_whole(lab.run / "place.json", text)
    assert Lab(lab.root).runtime == runtime


def test_a_process_that_holds_the_old_path_does_not_bring_it_back(lab, tmp_path):
    lab.root.rename(tmp_path / "moved")
    with pytest.raises(FileNotFoundError, match="moved or deleted"):
        write_whole(lab.artifacts("T") / "artifact.md", "")
    with pytest.raises(FileNotFoundError, match="moved or deleted"), locked(lab.run / "intake.lock", seconds=0):
        pass
    assert not lab.root.exists()


def test_a_process_that_holds_the_old_path_starts_nothing_there_once_something_else_has_it(crew, tmp_path):
    crew.add("Ann")
    crew.kill_supervisor()
    lab, new = crew.lab, crew.lab.root.rename(tmp_path / "moved")
    (lab.mail / "Ann" / "outbox").mkdir(parents=True)
    with pytest.raises(FileNotFoundError, match="moved or deleted"):
        supervision.ensure_running(lab)
    assert os.listdir(lab.folder) == ["mail"]
    shutil.copytree(new, lab.root, dirs_exist_ok=True)
    supervision.ensure_running(lab)
    assert crew.tmux("list-sessions", "-F", "#{session_name}") == "COORD-general"


def test_with_no_note_and_no_supervisor_a_pane_finds_the_lab_by_its_working_folder(lab, tmp_path, monkeypatch):
    lab.record_place()
    monkeypatch.chdir(lab.mail)
    new = lab.root.rename(tmp_path / "moved")
    lab.mail.mkdir(parents=True)
    monkeypatch.setattr(launch_notes, "PATIENCE_SECONDS", 0)
    for name, value in {"COCKPIT_LAB": str(lab.root), "COCKPIT_LAUNCH": "L1", "TMUX": ""}.items():
        monkeypatch.setenv(name, value)
    assert find_root(None) == new


def test_worktrees_follow_a_rename(crew, tmp_path, unsupervised):
    identity = ("-c", "user.name=T", "-c", "user.email=t@example.org")
    for command in (("init", "-q"), (*identity, "commit", "-q", "--allow-empty", "-m", "Start")):
        subprocess.run(["git", "-C", crew.lab.root, *command], check=True)
    crew.add("Ann", "--worktree")
    new = crew.lab.root.rename(tmp_path / "new")
    (new / ".cockpit-worktrees" / "Ann" / "made.txt").write_text("by Ann\n")
    assert "+by Ann" in Crew(Lab(new)).cockpit("worktree", "diff", "Ann").out
