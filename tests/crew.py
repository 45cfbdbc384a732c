"""Starts stand-in agents in a lab, steers them, and reads what they got."""

import fcntl
import json
import os
import re
import signal
import struct
import subprocess
import sys
import termios
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from cockpit.agents import supervision
from cockpit.lab.files import locked
from cockpit.lab.lab import Lab
from panes.terminal import is_alive
from tests.support import Cockpit, wait_for

STAND_IN = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stand_in.py"))]
_FRAME = re.compile(r"Cockpit prompt p-\w+:\n(.*)\nEnd of prompt\.", re.DOTALL)


@dataclass
class StandIn:
    """The handle on one running tests/stand_in.py."""

    name: str
    folder: Path
    # How many it has been given, which its log `obeyed` catches up with.
    orders: int = 0

    def command(self, **settings):
        return [*STAND_IN, str(self.folder), json.dumps(settings)]

    def order(self, wait=True, **settings):
        """Returns once it has drawn the change."""
        wait_for(lambda: self.logged("starts"))
        self.orders = len(self.logged("obeyed")) + 1
        with open(os.open(self.folder / "orders", os.O_WRONLY | os.O_NONBLOCK), "w") as pipe:
            pipe.write(json.dumps(settings) + "\n")
        wait_for(lambda: not wait or len(self.logged("obeyed")) >= self.orders)

    def logged(self, name):
        path = self.folder / name
        return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []

    @property
    def received(self):
        return (self.folder / "bytes").read_bytes() if (self.folder / "bytes").exists() else b""

    @property
    def prompts(self):
        """What was submitted, without the lines that the cockpit puts around a prompt."""
        return [found[1] if (found := _FRAME.fullmatch(text)) else text for text in self.logged("submits")]

    @property
    def start(self):
        return wait_for(lambda: self.logged("starts"))[-1]


class Crew:
    def __init__(self, lab: Lab):
        self.lab, self.cockpit = lab, Cockpit(lab.root)

    def stand_in(self, name):
        return StandIn(name, self.lab.root.parent / "stand-ins" / name)

    def add(self, name, *flags, **settings):
        """Under the claude profile, or under generic if its look is plain."""
        agent, profile = self.stand_in(name), "generic" if settings.get("look") == "plain" else "claude"
        self.run(name, *agent.command(**settings), flags=("--profile", profile, *flags))
        return agent

    def run(self, name, *command, flags=()):
        self.cockpit.json("agent", "add", "--name", name, *flags, "--", *command)

    def status(self, name):
        return next(agent for agent in self.cockpit.json("agent", "list") if agent["name"] == name)

    def reach(self, state, *names):
        """Returns the last one's status."""
        return [self._reach(state, name) for name in names][-1]

    def _reach(self, state, name):
        return wait_for(lambda: (status := self.status(name))["state"] == state and status)

    def need(self, name, words):
        """Wait until the agent needs the operator for this reason; another may come first."""
        return wait_for(lambda: words in (reason := self.status(name)["needs_you"] or "") and reason, 60)

    def finish_typing(self):
        """Before a kill that must leave no prompt uncertain."""
        wait_for(lambda: not self.cockpit.json("queue", "list"), 60)

    def send(self, name, text, *flags):
        """The receipt, without waiting for delivery."""
        return json.loads(self.cockpit("send", "--to", name, *flags, text, "--json").out)[0]

    def deliver(self, name, text, *flags):
        receipts = self.cockpit.json("send", "--to", name, "--wait", "40", *flags, text)
        assert {receipt["status"] for receipt in receipts} == {"delivered"}
        return receipts[0]

    def settle(self, receipt, status):
        """Wait for a prompt to have this status. Returns its receipt."""
        show = ("queue", "show", receipt["prompt_id"])
        return wait_for(lambda: (now := self.cockpit.json(*show))["status"] == status and now, 40)

    def tmux(self, *arguments):
        output = self.lab.tmux.run(*arguments)
        assert not output.error, output.error
        return output.text.strip()

    def screen(self, name):
        return "\n".join(self.cockpit.json("agent", "tail", name)["lines"])

    def supervisor_pid(self):
        wait_for(lambda: supervision.ensure_running(self.lab) or supervision.is_running(self.lab))
        listing = ("list-panes", "-s", "-t", "=_cockpit", "-F", "#{pane_pid}")
        return int(wait_for(lambda: len(pids := self.lab.tmux.run(*listing).text.split()) == 1 and pids)[0])

    def kill_supervisor(self):
        """Kill it and its restarter, so that it stays dead until a command starts another."""
        pid = self.supervisor_pid()
        with locked(self.lab.run / "supervisor-start.lock", seconds=30):
            self.lab.tmux.run("kill-session", "-t", "=_restarter")
            os.kill(pid, signal.SIGKILL)
        wait_for(lambda: not is_alive(pid) and not supervision.is_running(self.lab))

    def kill_server(self):
        pid = int(self.tmux("display", "-p", "#{pid}"))
        self.tmux("kill-server")
        wait_for(lambda: not is_alive(pid) and not supervision.is_running(self.lab))


@pytest.fixture(name="crew")
def crew_fixture(lab):
    return Crew(lab)


@contextmanager
def terminal(argv, columns, rows, env=None):
    """Runs a command on a terminal of its own, as a person would. Yields the process and the keyboard."""

    def drain():
        with suppress(OSError):
            while os.read(ours, 1 << 16):
                pass

    ours, theirs = os.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
    process = subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs, env=env, start_new_session=True)
    os.close(theirs)
    (reader := threading.Thread(target=drain, daemon=True)).start()
    try:
        yield process, ours
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        reader.join(5)
        os.close(ours)
