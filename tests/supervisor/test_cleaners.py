"""A cleaner of /tmp may remove any of the lab's runtime files while its agents work."""

import os
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from cockpit.lab.lab import Lab
from panes.errors import PaneError
from panes.terminal import is_alive
from panes.tmux import Tmux
from tests.support import wait_for


def remove(folder):
    wait_for(lambda: shutil.rmtree(folder, ignore_errors=True) or not (folder / "tmux").exists())


def test_commands_find_the_server_again_with_no_supervisor(crew, unsupervised):
    agent = crew.add("Ann")
    pid = agent.start["pid"]
    crew.lab.tmux.socket.unlink()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: len(Lab(crew.lab.root).tmux.panes()), range(4))) == [1] * 4
    remove(crew.lab.runtime.parent)
    assert [report["outcome"] for report in crew.cockpit.json("session", "resume")] == ["running"]
    remove(crew.lab.runtime)
    other = crew.add("Bob").start["pid"]
    assert ([pane.agent for pane in crew.lab.tmux.panes()], len(agent.logged("starts"))) == (["Ann", "Bob"], 1)
    remove(crew.lab.runtime)
    crew.cockpit.json("down")
    wait_for(lambda: not is_alive(pid) and not is_alive(other) and not crew.lab.tmux.is_serving())


def test_the_supervisor_puts_everything_back_with_no_command(crew):
    agent = crew.add("Ann", hooks=True, show="working")
    pid, runtime = crew.supervisor_pid(), crew.lab.runtime
    crew.send("Ann", "hello")
    ours = [runtime / name for name in ("tmux", "status", "reflexes", "alarm", "agents.json")]
    ours.append(runtime.parent / "launches" / agent.start["env"]["COCKPIT_LAUNCH"])

    def is_whole():
        return all(path.exists() for path in ours) and list(runtime.glob("bells/[!.]*"))

    wait_for(is_whole)
    shutil.rmtree(runtime.parent, ignore_errors=True)
    agent.order(show="idle")
    wait_for(lambda: list((crew.lab.mail / "operator" / "inbox").glob("*-Ann.md")))
    wait_for(is_whole)
    assert (agent.prompts, is_alive(pid), runtime.parent.stat().st_mode & 0o777) == (["hello"], True, 0o700)


def test_a_server_that_is_stopped_is_not_taken_for_one_that_has_ended(crew, unsupervised):
    crew.add("Ann")
    os.kill(server := int(crew.tmux("display", "-p", "#{pid}")), signal.SIGSTOP)
    try:
        crew.lab.tmux.socket.unlink()
        with pytest.raises(PaneError, match="did not answer"):
            Tmux(crew.lab.tmux.socket, 0.1, crew.lab.tmux.record).panes()
    finally:
        os.kill(server, signal.SIGCONT)
    assert len(crew.lab.tmux.panes()) == 1


def test_a_stranger_that_has_the_servers_process_id_is_not_signalled(crew, unsupervised):
    crew.add("Ann")
    crew.kill_server()
    crew.lab.tmux.socket.unlink(missing_ok=True)
    record = crew.lab.tmux.record.path
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        record.write_bytes(b"%d\n%s" % (stranger.pid, record.read_bytes().partition(b"\n")[2]))
        assert crew.lab.tmux.panes() == []
    assert stranger.returncode == 0
