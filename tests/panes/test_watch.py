"""The two ways of watching panes."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import pytest

from cockpit.agents.supervision import server
from panes.errors import PaneError
from panes.server import Process, Server
from panes.terminal import is_alive
from panes.tmux import Tmux
from panes.watch import PollingWatcher, watch
from tests.support import REPOSITORY, until, wait_for

both = pytest.mark.parametrize("backend", ["control", "poll"])

# Forks a watcher for each round, and kills it at another moment of its start each time.
KILLED_WATCHERS = """
import asyncio, os, pathlib, signal, sys
from panes.tmux import Tmux
from panes.watch import watch

async def live(seconds):
    watcher = watch(Tmux(pathlib.Path(sys.argv[1])), "auto", lambda: None)
    asyncio.get_running_loop().call_later(seconds, os.kill, os.getpid(), signal.SIGKILL)
    await watcher.run()

for round in range(100):
    if not (child := os.fork()):
        asyncio.run(live(round / 2000))
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
"""


@dataclass(frozen=True)
class CountingTmux(Tmux):
    """Notes when each tmux process begins and ends."""

    marks: list[str] = field(default_factory=list, compare=False)

    def run(self, *arguments, data=b""):
        self.marks.append("begin")
        try:
            return super().run(*arguments, data=data)
        finally:
            self.marks.append("end")


def spawn(lab, name, script, thread="T"):
    process = Process(["/bin/sh", "-c", script], lab.root, os.environ)
    return server(lab).spawn(process, agent=name, thread=thread, launch=f"L{name}")


@asynccontextmanager
async def watching(tmux, backend, **options):
    watcher = watch(tmux, backend, lambda: None, **options)
    task = asyncio.create_task(watcher.run())
    try:
        yield watcher
        assert not task.done()
    finally:
        task.cancel()
        await asyncio.wait([task])


def text_of(watcher, name):
    return frame.screen.text if (frame := watcher.frames.get(name)) else ""


@both
async def test_a_watcher_follows_output_titles_births_and_deaths_in_every_thread(lab, backend):
    odd = "a\\033 \\\\ $x ~ 'q' \"é日\" #{pid}\n%end 1 2 1\n%exit\n"
    (lab.root / "odd").write_text(f"\x1b[31m{odd}\x1b[0ma\tb\x1b]2;a|b é\x07")
    async with watching(lab.tmux, backend) as watcher:
        await until(lambda: watcher.ready)
        spawn(lab, "Ann", "cat odd; read line; exit 4")
        other = spawn(lab, "Bob", "echo other; exec cat", thread="U")
        watcher.poke()
        await until(lambda: text_of(watcher, "Ann") == f"{odd}a       b" and text_of(watcher, "Bob") == "other")
        await until(lambda: watcher.frames["Ann"].screen.title == "a|b é")
        assert [row[0].pen.colour for row in watcher.frames["Ann"].screen.rows[:4]] == [1, 1, 1, None]
        lab.tmux.press(watcher.frames["Ann"].pane, "Enter")
        await until(lambda: watcher.frames["Ann"].pane.ending == "exited with status 4")
        lab.tmux.run("kill-pane", "-t", other)
        await until(lambda: "Bob" not in watcher.frames)
        server(lab).shut_down()
        await until(lambda: not watcher.frames)


@both
async def test_a_flooding_pane_starves_no_other_and_is_followed_to_its_end(lab, backend):
    spawn(lab, "Flood", "yes 'a line of the flood' & read line; kill $!; wait; echo; echo calm; exec cat")
    spawn(lab, "Quiet", "exec cat")
    async with watching(lab.tmux, backend) as watcher:
        await until(lambda: "flood" in text_of(watcher, "Flood") and "Quiet" in watcher.frames)
        for word in ("one", "two", "three"):
            lab.tmux.paste(watcher.frames["Quiet"].pane, word)
            await until(lambda word=word: text_of(watcher, "Quiet").endswith(word))
        lab.tmux.press(watcher.frames["Flood"].pane, "Enter")
        await until(lambda: text_of(watcher, "Flood").endswith("calm"))


async def test_a_control_client_that_someone_detaches_comes_back_and_loses_no_pane(lab):
    spawn(lab, "Ann", "echo ready; exec cat")
    async with watching(lab.tmux, "control") as watcher:
        await until(lambda: text_of(watcher, "Ann") == "ready")
        lab.tmux.run("detach-client", "-s", "=T")
        lab.tmux.paste(watcher.frames["Ann"].pane, "again")
        await until(lambda: watcher.frames["Ann"].screen.text.endswith("again"))


def test_pitfall_control_mode_crashes_the_server(lab):
    spawn(lab, "Ann", "while echo tick; do sleep 0.02; done")
    pids = [lab.tmux.panes()[0].pid, int(lab.tmux.run("display", "-p", "#{pid}").text)]
    subprocess.run([sys.executable, "-c", KILLED_WATCHERS, lab.tmux.socket], cwd=REPOSITORY, check=True)
    assert all(map(is_alive, pids))
    wait_for(lambda: not lab.tmux.run("list-clients").text)
    assert [pane.dead for pane in lab.tmux.panes()] == [False]


async def test_pitfall_control_mode_crashes_the_server_when_a_notice_meets_a_half_connected_client(lab):
    spawn(lab, "Ann", "echo ready; exec cat")
    lab.tmux.run("new-session", "-d", "-s", "noise", "cat", ";", "new-window", "-t", "=noise:", "cat")
    wait_for(lambda: "ready" in lab.tmux.frame(lab.tmux.panes()[0]).screen.text)
    storm = f"while tmux -S {lab.tmux.socket} " + "next-window -t =noise ';' " * 20 + "; do :; done"
    with subprocess.Popen(["sh", "-c", storm], stderr=subprocess.DEVNULL) as noise:
        try:
            for _ in range(40):
                async with watching(lab.tmux, "control") as watcher:
                    await until(lambda: watcher.ready)
                    assert text_of(watcher, "Ann") == "ready"
        finally:
            noise.kill()


async def test_pitfall_control_mode_crashes_the_server_when_a_pane_ends_in_mid_output(lab):
    for number in range(12):
        spawn(lab, f"A{number}", f"read line; seq {4**number % 50_000}; exit 7")
    async with watching(lab.tmux, "control") as watcher:
        await until(lambda: len(watcher.frames) == 12)
        for frame in list(watcher.frames.values()):
            await asyncio.to_thread(lab.tmux.press, frame.pane, "Enter")
        await until(lambda: [frame.pane.ending for frame in watcher.frames.values()] == ["exited with status 7"] * 12)


@pytest.mark.parametrize(("system", "polled"), [("linux", [(3, 2)]), ("darwin", [(3, 2), (3, 4), (3, 5), (3, 6)])])
def test_pitfall_control_mode_crashes_the_server_so_those_versions_are_polled(lab, monkeypatch, system, polled):
    def is_polled(version):
        lab.tmux.__dict__["version"] = version
        return isinstance(watch(lab.tmux, "auto", lambda: None), PollingWatcher)

    monkeypatch.setattr(sys, "platform", system)
    assert [(3, minor) for minor in range(2, 8) if is_polled((3, minor))] == polled


async def test_pitfall_polling_takes_the_whole_interval(lab):
    tmux, counts = CountingTmux(lab.tmux.socket), {}
    for total in (5, 50):
        for number in range(len(lab.tmux.panes()), total):
            spawn(lab, f"A{number}", "exec cat")
        for backend in ("poll", "control"):
            watcher = watch(tmux, backend, lambda: None)
            while len(watcher.frames) < total:
                await watcher._step()
            tmux.marks.clear()
            for _ in range(4):
                watcher.poke()
                await watcher._step()
            watcher._close()
            counts[backend, total] = tmux.marks.count("begin") / 4
    control = int(isinstance(watcher, PollingWatcher))
    assert counts == {("poll", 5): 1, ("poll", 50): 1, ("control", 5): control, ("control", 50): control}


@both
async def test_pitfall_a_fork_storm_after_a_stall(lab, backend):
    spawn(lab, "Ann", "echo ready; exec cat")
    tmux, pid = CountingTmux(lab.tmux.socket, timeout=2), int(lab.tmux.run("display", "-p", "#{pid}").text)
    async with watching(tmux, backend) as watcher:
        await until(lambda: text_of(watcher, "Ann") == "ready")
        os.kill(pid, signal.SIGSTOP)
        try:
            watcher.poke()
            # This loop runs beside the watcher, so it ends only if the watcher leaves the event loop free.
            await until(lambda: watcher.poke() or watcher.problem)
            assert "stopped or overloaded" in watcher.problem
            assert text_of(watcher, "Ann") == "ready"
        finally:
            os.kill(pid, signal.SIGCONT)
        count, resumed = tmux.marks.count("begin"), time.monotonic()
        lab.tmux.paste(watcher.frames["Ann"].pane, "back")
        await until(lambda: not watcher.problem and text_of(watcher, "Ann").endswith("back"))
        assert tmux.marks.count("begin") - count <= 3 + (time.monotonic() - resumed) * 2
    assert "begin begin" not in " ".join(tmux.marks)


def test_a_stopped_server_does_not_hang_the_opening_of_a_window(lab):
    spawn(lab, "Ann", "exec cat")
    hasty = Tmux(lab.tmux.socket, timeout=0.1)
    vars(hasty)["version"] = lab.tmux.version
    os.kill(pid := int(lab.tmux.run("display", "-p", "#{pid}").text), signal.SIGSTOP)
    try:
        with pytest.raises(PaneError, match="stopped or overloaded"):
            Server(hasty, (80, 24)).start_service("late", Process(["cat"], lab.root, {}))
    finally:
        os.kill(pid, signal.SIGCONT)
    assert not list(lab.runtime.glob("launch-late-*"))
