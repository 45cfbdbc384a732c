"""The private tmux server: launching, identity, attaching and sizes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from cockpit.agents.supervision import server
from panes.screen import PANE_FORMAT
from panes.terminal import is_alive
from panes.tmux import Tmux, parse_panes
from tests.crew import terminal
from tests.support import COCKPIT, REPOSITORY, wait_for


def size_of(crew, name):
    return next((pane.width, pane.height) for pane in crew.lab.tmux.panes() if pane.agent == name)


def watched_by_people(crew):
    """The pane in front of each client that is not in control mode."""
    clients = crew.tmux("list-clients", "-F", "#{client_control_mode} #{pane_id}").splitlines()
    return [line[2:] for line in clients if line.startswith("0")]


def attach_command(crew, name):
    return [*COCKPIT, "--lab", str(crew.lab.root), "agent", "attach", name]


@pytest.fixture
def other_tmux(isolation):
    """A server that stands for the user's own. The isolation ends it."""
    tmux = Tmux(Path(os.environ["COCKPIT_RUNTIME_DIR"], "other"))
    assert not tmux.run("new-session", "-d", "-s", "own", "-x", "120", "-y", "40", "cat").error
    return tmux


def test_pitfall_the_agent_never_starts(crew, tmp_path, monkeypatch):
    (shell := tmp_path / "slow-shell").write_text(f'#!/bin/sh\ntouch {tmp_path}/shell-ran\nsleep 2\nexec sh "$@"\n')
    shell.chmod(0o755)
    monkeypatch.setenv("SHELL", str(shell))
    (folder := tmp_path / "a #{pane_id} #(touch ran); 'é'").mkdir()
    agent, words = crew.stand_in("Ann"), ["x" * 5000, "y" * 40_000, "", ";", "a b;", "#(touch ran)", "$HOME", "-n\n"]
    crew.run("Ann", *agent.command(), *words, flags=("--cwd", folder, "--env", "ODD=#{a} 'b';"))
    assert (agent.start["argv"][2:], agent.start["cwd"]) == (words, str(folder))
    wanted = {"ODD": "#{a} 'b';", "COCKPIT_AGENT": "Ann", "COCKPIT_LAB": str(crew.lab.root)}
    assert wanted.items() <= agent.start["env"].items()
    assert not (tmp_path / "shell-ran").exists()


def test_pitfall_a_dot_in_the_session_name(crew):
    def start(thread):
        return ("session", "start", "--thread-id", thread, "--question", "Why?", "--agent", "Mail=external")

    agents = {}
    for thread in ("a.b", "a_b", "a-b"):
        crew.cockpit.json(*start(thread))
        agents[thread] = crew.add(f"on.{thread}", "--thread-id", thread)
    assert len({pane.session for pane in crew.lab.tmux.panes()}) == 3
    error = crew.cockpit.error(*start("a:b"))
    assert (error["code"], "letters, digits" in error["message"]) == ("BAD_NAME", True)
    for thread, agent in agents.items():
        crew.deliver(agent.name, thread, "--thread-id", thread)
    assert [agent.prompts for agent in agents.values()] == [[thread] for thread in agents]
    crew.cockpit.json("session", "stop", "--thread-id", "a.b")
    assert sorted(pane.thread for pane in crew.lab.tmux.panes()) == ["a-b", "a_b"]


def test_pitfall_a_prefix_matches_another_session(crew):
    agent = crew.add("app-2", "--thread-id", "app-2")
    for words in (["agent", "tail", "app"], ["send", "--to", "app", "hi"], ["agent", "remove", "app"]):
        assert crew.cockpit.error(*words)["code"] == "UNKNOWN_AGENT"
    assert crew.cockpit.error("session", "stop", "--thread-id", "app")["code"] == "UNKNOWN_THREAD"

    crew.cockpit.json("session", "start", "--thread-id", "app", "--question", "Why?", "--agent", "Mail=external")
    crew.add("app", "--thread-id", "app")
    assert len({pane.session for pane in crew.lab.tmux.panes()}) == 2
    crew.tmux("kill-session", "-t", "=app")
    crew.cockpit.json("agent", "remove", "app")
    assert (is_alive(agent.start["pid"]), agent.received) == (True, b"")


def test_pitfall_a_saved_id_names_a_stranger_after_restart(crew):
    crew.add("Ann")
    (saved,), tmux, stranger = crew.lab.tmux.panes(), crew.lab.tmux, crew.stand_in("stranger")
    crew.kill_server()
    crew.tmux("new-session", "-d", "-s", "COORD-general", "-n", "Ann", *stranger.command())
    assert crew.tmux("list-panes", "-a", "-F", "#{pane_id}") == saved.id == "%0"
    assert (tmux.paste(saved, "hi"), tmux.press(saved, "Enter"), tmux.frame(saved)) == (False, False, None)
    server(crew.lab).kill(saved)
    assert crew.reach("dead", "Ann")["pane"] is None
    assert crew.send("Ann", "hi")["status"] == "held"
    crew.cockpit.json("agent", "remove", "Ann")
    stranger.order()
    assert stranger.received == b""

    # That server began without our settings, and must still keep a dead pane.
    crew.run("Instant", "sh", "-c", "echo bye; exit 5")
    assert crew.reach("dead", "Instant")["last_lines"] == ["bye"]


def test_pitfall_the_process_is_named_after_its_version(crew, tmp_path):
    (python := tmp_path / "2.1.121").symlink_to(os.path.realpath(sys.executable))
    agents = {"claude": crew.stand_in("Boxed"), "generic": crew.stand_in("Plain")}
    for profile, agent in agents.items():
        command = [python, *agent.command(look="plain" if profile == "generic" else "claude")[1:]]
        crew.run(agent.name, "sh", "-c", '"$@"; stty sane; exec sh', "sh", *command, flags=("--profile", profile))
    crew.deliver("all", "hello")
    for agent in agents.values():
        assert agent.prompts == ["hello"]
        agent.order(exit=0)
    crew.reach("unknown", "Boxed")
    wait_for(lambda: crew.screen("Plain").endswith(("$", "#")))
    boxed, plain = crew.send("Boxed", "touch ran"), crew.send("Plain", "touch ran")
    crew.settle(boxed, "held")
    crew.cockpit.json("queue", "release", boxed["prompt_id"])
    assert all("exited to a shell" in crew.settle(receipt, "failed")["reason"] for receipt in (boxed, plain))
    assert "touch" not in crew.screen("Boxed") + crew.screen("Plain")


def test_pitfall_attach_fails_inside_tmux(crew, other_tmux):
    crew.add("Ann")
    crew.add("Bob")
    ann, bob = (crew.reach("idle", name)["pane"] for name in ("Ann", "Bob"))
    with terminal(attach_command(crew, "Bob"), 120, 40) as (outside, keyboard):
        wait_for(lambda: watched_by_people(crew) == [bob])
        crew.tmux("new-window", "-t", "=COORD-general:", *attach_command(crew, "Ann"))
        wait_for(lambda: watched_by_people(crew) == [ann])
        os.write(keyboard, b"\x1d")
        assert outside.wait(30) == 0
    other_tmux.run("new-window", "-t", "=own:", *attach_command(crew, "Bob"))
    wait_for(lambda: watched_by_people(crew) == [bob])
    wait_for(lambda: "Stand-in" in other_tmux.run("capture-pane", "-p", "-t", "=own:").text)
    script = crew.cockpit.process("agent", "attach", "Ann", stdin=subprocess.DEVNULL)
    assert ("needs a terminal" in script.communicate()[1], script.returncode) == (True, 2)


def test_pitfall_the_test_suite_kills_real_agents(crew, other_tmux, monkeypatch, tmp_path):
    everything = ("list-panes", "-a", "-F", "#{pid} #{session_name} #{pane_pid}", ";", "show", "-g")
    before = other_tmux.run(*everything).text
    monkeypatch.setenv("TMUX", f"{other_tmux.socket},{before.split()[0]},0")
    monkeypatch.setenv("TMUX_PANE", "%0")
    agent = crew.add("Ann")
    crew.deliver("Ann", "hello")
    # Claude is not told of tmux, so its own `tmux` gets a server in the lab's folder.
    assert (agent.start["env"]["TMUX"], agent.start["env"]["TMUX_TMPDIR"]) == ("", str(crew.lab.tmux.socket.parent))
    assert crew.cockpit.json("down") == {"stopped": ["Ann"]}
    one_test = f"{__file__}::test_pitfall_a_prefix_matches_another_session"
    suite = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/inner", one_test]
    ran = subprocess.run(suite, cwd=REPOSITORY, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout
    assert other_tmux.run(*everything).text == before


def test_pitfall_the_window_is_stuck_small(crew):
    crew.add("Ann")
    crew.reach("idle", "Ann")
    assert size_of(crew, "Ann") == (100, 36)
    with terminal(attach_command(crew, "Ann"), 200, 50):
        wait_for(lambda: size_of(crew, "Ann") == (200, 49))
        # Neither a second person nor a new watcher takes the size away.
        with terminal(attach_command(crew, "Ann"), 90, 30):
            wait_for(lambda: len(watched_by_people(crew)) == 2)
            crew.kill_supervisor()
            crew.deliver("Ann", "hello")
            assert size_of(crew, "Ann") == (200, 49)


def test_pitfall_a_tiny_client_collapses_new_agents(crew):
    crew.add("Ann")
    with terminal(attach_command(crew, "Ann"), 2, 1):
        wait_for(lambda: watched_by_people(crew))
        beside = crew.add("Bob")
        crew.cockpit.json("session", "start", "--thread-id", "T2", "--question", "Why?", "--agent", "Mail=external")
        apart = crew.add("Cy", "--thread-id", "T2")
        crew.deliver("Ann,Bob", "first", "--thread-id", "COORD-general")
        crew.deliver("Cy", "first", "--thread-id", "T2")
        assert [size_of(crew, name) for name in ("Ann", "Bob", "Cy")] == [(100, 36)] * 3
    assert beside.prompts == apart.prompts == ["first"]
    wait_for(lambda: not watched_by_people(crew))
    with terminal(attach_command(crew, "Bob"), 200, 50):
        wait_for(lambda: size_of(crew, "Bob") == (200, 49))


def test_a_paste_into_a_dead_pane_is_refused_and_the_server_lives(crew):
    crew.run("Gone", "true")
    pane = wait_for(lambda: [pane for pane in crew.lab.tmux.panes() if pane.dead])[0]
    assert not crew.lab.tmux.paste(pane, "hello")
    assert crew.lab.tmux.panes()


def test_down_leaves_no_process_even_one_that_ignores_the_hang_up(crew):
    crew.run("Stubborn", "sh", "-c", "trap '' HUP TERM; echo ready; exec sleep 600")
    crew.reach("idle", "Stubborn")
    pids = [crew.lab.tmux.panes()[0].pid, crew.supervisor_pid(), int(crew.tmux("display", "-p", "#{pid}"))]
    assert crew.cockpit.json("down") == {"stopped": ["Stubborn"]}
    wait_for(lambda: not any(map(is_alive, pids)))
    assert crew.cockpit.json("down") == {"stopped": []}


def test_a_dead_pane_is_still_an_agents_when_tmux_gives_no_process_id(crew):
    """As 3.8 does. On an older one, a field that it has never heard of is as empty."""
    crew.run("Gone", "true")
    wait_for(lambda: [pane for pane in crew.lab.tmux.panes() if pane.dead])
    lines = crew.tmux("list-panes", "-a", "-F", PANE_FORMAT.replace("pane_pid", "pane_gone")).split("\n")
    assert [(pane.agent, pane.dead, pane.pid) for pane in parse_panes(lines)] == [("Gone", True, 0)]
