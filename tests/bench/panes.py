"""Delivery and watching, with stand-in agents in real panes. Call `run` in an isolated environment."""

import os
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from cockpit.agents import sightings
from cockpit.lab.lab import Lab
from cockpit.threads import sending
from cockpit.threads.directory import GENERAL_THREAD
from tests.crew import Crew
from tests.support import wait_for

_SAMPLES = 7
_IDLE_SECONDS = 10
_FLOOD_SECONDS = 10


def run():
    with _crew() as crew:
        agents = _add(crew, range(8))
        helpers = [crew.supervisor_pid(), int(crew.tmux("display", "-p", "#{pid}"))]
        yield "idle CPU of the supervisor and tmux, 8 panes", _cpu_percent(helpers), 1.0, "%"
        yield "broadcast to 8 idle agents, confirmed", _median(lambda: _broadcast(crew, agents)), 1000, "ms"
        yield "the same, if they show and report no turn", _median(lambda: _broadcast(crew, agents, "idle")), None, "ms"
        yield "state change shown, to approval", _state_change(crew, agents[0], "idle", "approval"), 300, "ms"
        yield "state change shown, working to idle", _state_change(crew, agents[0], "working", "idle"), 300, "ms"

        agents[1].order(flood=True)
        yield "state change beside a flooding pane", _state_change(crew, agents[0], "idle", "approval"), 300, "ms"
        # The first seconds fill the scrollback and the cache of parsed lines, which are both bounded.
        time.sleep(_FLOOD_SECONDS)
        before = [_mebibytes(pid) for pid in helpers]
        time.sleep(_FLOOD_SECONDS)
        for name, pid, size in zip(("the supervisor", "tmux"), helpers, before, strict=True):
            yield f"growth of {name} in {_FLOOD_SECONDS} s of flood", max(0, _mebibytes(pid) - size), 2, "MiB"
        agents[1].order(flood=False)

        agents += _add(crew, range(8, 32))
        yield "broadcast to 32 idle agents, confirmed", _median(lambda: _broadcast(crew, agents)), 3000, "ms"
        for agent in agents[1:]:
            agent.order(show="working", spin=True)
        yield "state change beside 31 spinning agents", _state_change(crew, agents[0], "idle", "approval"), 300, "ms"
        yield "`agent list` beside 31 spinning agents", _median(lambda: _list_agents(crew)), 1500, "ms"


@contextmanager
def _crew():
    with tempfile.TemporaryDirectory() as folder:
        crew = Crew(Lab.create(Path(folder, "lab")))
        try:
            yield crew
        finally:
            crew.cockpit("down")
            crew.lab.close()


def _add(crew, numbers):
    agents = [crew.add(f"A{number}") for number in numbers]
    crew.reach("idle", *(agent.name for agent in agents))
    return agents


def _median(measure):
    """`measure` returns seconds; this, milliseconds."""
    return statistics.median(measure() for _ in range(_SAMPLES)) * 1000


def _broadcast(crew, agents, then_shown="working"):
    for agent in agents:
        agent.order(show="idle", on_submit=then_shown)
    crew.reach("idle", *(agent.name for agent in agents))
    time.sleep(0.5)
    start = time.monotonic()
    sent = sending.broadcast(crew.lab, GENERAL_THREAD, [], "Attack H1 next.", "operator", typed=True)
    receipts = sending.await_receipts(crew.lab, GENERAL_THREAD, sent, 30, patient=True)
    assert {receipt.status for receipt in receipts} == {"delivered"}
    return time.monotonic() - start


def _state_change(crew, agent, before, after):
    """From the agent's drawing of a screen to the supervisor's publishing of its state."""

    def published(state):
        deadline = time.time() + 30
        while crew.lab.ledger.store.announced(sightings.TOPIC)[agent.name]["state"] != state:
            assert time.time() < deadline
            time.sleep(0.003)
        return time.time()

    def measure():
        agent.order(show=before)
        published(before)
        time.sleep(0.2)
        agent.order(show=after, wait=False)
        shown = published(after)
        return shown - wait_for(lambda: len(agent.logged("obeyed")) == agent.orders and agent.logged("obeyed"))[-1]

    try:
        return _median(measure)
    finally:
        agent.order(show="idle")


def _list_agents(crew):
    start = time.monotonic()
    crew.cockpit.process("agent", "list").communicate()
    return time.monotonic() - start


def _cpu_percent(pids):
    time.sleep(3)
    before, start = sum(map(_cpu_seconds, pids)), time.monotonic()
    time.sleep(_IDLE_SECONDS)
    return (sum(map(_cpu_seconds, pids)) - before) / (time.monotonic() - start) * 100


def _cpu_seconds(pid):
    """With its finished children's, where the system says, since polling runs in those."""
    if (status := Path(f"/proc/{pid}/stat")).exists():
        return sum(map(int, status.read_text().rpartition(")")[2].split()[11:15])) / os.sysconf("SC_CLK_TCK")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(_ps("time", pid).split(":"))))


def _mebibytes(pid):
    if (sizes := Path(f"/proc/{pid}/statm")).exists():
        return int(sizes.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20
    return int(_ps("rss", pid)) / 1024


def _ps(field, pid):
    return subprocess.check_output(["ps", "-o", f"{field}=", "-p", str(pid)], text=True).strip()
