"""A supervisor that dies comes back by itself, and one that leaves on purpose leaves no process behind."""

import os
import shutil
import signal
import time

import psutil
import pytest

from cockpit.agents import deaths, supervision
from cockpit.threads.answers import storage
from panes.terminal import is_alive
from tests.support import wait_for


def pids_in(crew, session):
    return [int(pid) for pid in crew.lab.tmux.run("list-panes", "-st", f"={session}", "-F", "#{pane_pid}").text.split()]


def next_in(crew, session, old):
    """Wait for another process in a session. Only tmux is asked, since any command would start a supervisor."""
    return wait_for(lambda: [pid for pid in pids_in(crew, session) if pid != old and is_alive(pid)])[0]


def at_work(crew, old=0):
    pid = next_in(crew, "_cockpit", old)
    wait_for(lambda: supervision.is_running(crew.lab))
    return pid


def test_a_killed_supervisor_comes_back_with_no_command_and_calls_the_operator_once(crew, tmp_path):
    command = f'echo "$COCKPIT_NOTIFY_MESSAGE" >> {tmp_path}/called'
    (crew.lab.root / "cockpit.toml").write_text(f"[notify]\ncommand = '{command}'\n")
    agent = crew.add("Ann", hooks=True, show="working")
    crew.send("Ann", "waiting")
    os.kill(pid := at_work(crew), signal.SIGKILL)
    pid = at_work(crew, pid)
    crew.tmux("kill-window", "-t", "=_cockpit:")
    pid = at_work(crew, pid)
    assert supervision.problem(crew.lab) == "" and not (tmp_path / "called").exists()
    for how in (signal.SIGTERM, signal.SIGINT):
        os.kill(pid, how)
        pid = at_work(crew, pid)
    agent.order(show="idle")
    wait_for(lambda: list((crew.lab.mail / "operator" / "inbox").glob("*-Ann.md")))
    assert agent.prompts == ["waiting"]
    assert (tmp_path / "called").read_text() == f"The supervisor keeps dying. See {crew.lab.supervisor_log}.\n"
    assert "keeps dying: 4 times in the last 5 minutes" in supervision.problem(crew.lab)
    wait_for(lambda: len(pids_in(crew, "_restarter")) == 1)

    server = psutil.Process(int(crew.tmux("display", "-p", "#{pid}")))
    everything = [server, *server.children(recursive=True)]
    crew.cockpit.json("down")
    wait_for(lambda: not any(is_alive(process.pid) for process in everything))
    assert (supervision.problem(crew.lab), crew.lab.tmux.is_serving()) == ("", False)


def test_it_comes_back_for_open_work_alone_replaces_its_restarter_and_leaves_nothing_behind(crew):
    # While this is held, no loop finds that there is no such inquiry and closes it.
    with storage.working(crew.lab, "inquiry", seconds=0):
        supervision.add_work(crew.lab, "inquiry")
        supervision.ensure_running(crew.lab)
        pid, server = at_work(crew), int(crew.tmux("display", "-p", "#{pid}"))
        os.kill(restarter := next_in(crew, "_restarter", 0), signal.SIGKILL)
        next_in(crew, "_restarter", restarter)
        crew.tmux("kill-session", "-t", "=_cockpit")
        pid = at_work(crew, pid)
    supervision.remove_work(crew.lab, "inquiry")
    wait_for(lambda: not is_alive(pid) and not is_alive(server))
    assert len(deaths.read(str(crew.lab.runtime))) == 1


def test_a_broken_installation_is_retried_ever_more_slowly_and_reported(crew, tmp_path, monkeypatch):
    (broken := tmp_path / "broken").mkdir()
    (broken / "pydantic.py").write_text("raise ImportError('half installed')")
    (crew.lab.root / "cockpit.toml").write_text("[notify]\ncommand = 'touch called'\n")
    monkeypatch.setenv("PYTHONPATH", str(broken))
    crew.cockpit.json(
        "session", "start", "--thread-id", "T", "--question", "Why?", "--agent", "A=external:test_designer"
    )
    agent = crew.add("Ann")
    wait_for((crew.lab.root / "called").exists)
    history = wait_for(lambda: len(found := deaths.read(str(crew.lab.runtime))) >= 6 and found)
    assert history[5][1] - history[4][1] >= deaths.pause(history[:5]) == 1
    said = crew.cockpit("session", "status", "--watch", "--timeout", "0.1").err
    assert "keeps dying" in said and str(crew.lab.supervisor_log) in said
    assert "half installed" in crew.lab.supervisor_log.read_text()
    (broken / "pydantic.py").unlink()
    crew.send("Ann", "hello")
    wait_for(lambda: agent.prompts == ["hello"])


def test_a_lab_that_is_deleted_while_its_supervisor_is_down_ends_its_agents(crew):
    pid = crew.add("Ann").start["pid"]
    # With these on record, the restarter pauses before it starts the next.
    deaths.write(str(crew.lab.runtime), [(0, 1)] * 4)
    os.kill(at_work(crew), signal.SIGKILL)
    wait_for(crew.lab.supervisor_log.exists)
    shutil.rmtree(crew.lab.runtime, ignore_errors=True)
    wait_for(lambda: shutil.rmtree(crew.lab.root, ignore_errors=True) or not crew.lab.root.exists())
    wait_for(lambda: not is_alive(pid))
    assert not crew.lab.root.exists()


def test_the_first_command_after_an_upgrade_replaces_the_supervisor_and_keeps_the_agents(crew, monkeypatch):
    agent, pid = crew.add("Ann"), at_work(crew)
    monkeypatch.setattr(supervision, "__version__", "0.0.9")
    crew.status("Ann")
    assert pids_in(crew, "_cockpit") == [pid]
    with monkeypatch.context() as upgraded:
        upgraded.setattr(supervision, "__version__", "10.0.0")
        crew.status("Ann")
    at_work(crew, pid)
    crew.deliver("Ann", "hello")
    assert (is_alive(pid), len(agent.logged("starts")), deaths.read(str(crew.lab.runtime))) == (False, 1, [])


@pytest.mark.parametrize(
    ("lives", "pause"), [([1] * 4, 0), ([1] * 5, 1), ([1] * 7, 4), ([1] * 50, 30), ([1] * 9 + [60, 1], 0)]
)
def test_only_short_lives_in_a_row_slow_the_restarts(lives, pause):
    assert deaths.pause([(0, life) for life in lives]) == pause


def test_old_deaths_are_not_held_against_it():
    now = time.time()
    assert not deaths.keeps_dying([(0, now - 400), (0, now - 1), (0, now)], now)
    assert deaths.has_begun_dying([(0, now - 900)] * 3 + [(0, now)] * 3)
