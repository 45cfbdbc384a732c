"""The TUI, as a real process on a 200x50 pseudo-terminal, timed by what it writes there."""

import fcntl
import os
import pty
import random
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

from cockpit.lab.lab import Lab
from cockpit.mail.letters import Letter
from cockpit.threads.receiving import Origin, receive
from tests.support import COCKPIT, THREAD, Cockpit, fence

PANES = 8
# Prints each line of its pipe, and spins ten times a second from the line "spin" on.
AGENT = """
import itertools, os, select, sys
pipe, spinning = os.open(sys.argv[1], os.O_RDWR), False
print("".join(f"\\x1b[3{n % 7 + 1}mline {n} of some coloured output\\x1b[0m\\n" for n in range(30)) + "pane-ready")
for mark in itertools.cycle("|/-\\\\"):
    if select.select([pipe], [], [], 0.1 if spinning else None)[0]:
        print(line := os.read(pipe, 999).decode(), flush=True)
        spinning |= line == "spin"
    else:
        print(f"\\r{mark} working", end="", flush=True)
"""


class App:
    def __init__(self, root):
        self.terminal, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            [*COCKPIT, "--lab", root], stdin=child, stdout=child, stderr=child, start_new_session=True
        )
        os.close(child)

    def until(self, text, since):
        """Milliseconds from `since` until it has drawn the text."""
        seen = b""
        while text.encode() not in seen:
            assert select.select([self.terminal], [], [], 30)[0], f"{text!r} was never drawn"
            seen = seen[-200:] + os.read(self.terminal, 1 << 16)
        return (time.perf_counter() - since) * 1000

    def rest(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.terminal], [], [], left)[0]:
                os.read(self.terminal, 1 << 16)

    def key(self, key, expected):
        since = time.perf_counter()
        os.write(self.terminal, key.encode())
        return self.until(expected, since)


@contextmanager
def opened(root):
    app = App(root)
    try:
        yield app
    finally:
        app.process.kill()
        app.process.wait()
        os.close(app.terminal)


def cpu_seconds(pid):
    return (
        sum(int(Path(task, "schedstat").read_text().split()[0]) for task in Path(f"/proc/{pid}/task").iterdir()) / 1e9
    )


def new_thread(name):
    cockpit = Cockpit(Lab.create(Path.home() / name).root)
    cockpit.json(
        "session", "start", "--thread-id", THREAD, "--question", "Why?", "--agent", "Writer=external:generator"
    )
    return cockpit


def opening_time(root, text):
    times = []
    for _ in range(7):
        with opened(root) as app:
            times.append(app.until(text, app.started))
    return median(times)


def eight_panes():
    cockpit, pipes = new_thread("eight"), [Path.home() / f"pipe{number}" for number in range(PANES)]
    cockpit.say(
        "Writer", "".join(fence("ADD", "hypothesis_slate", name=f"Idea {n}", claim=f"Cause {n}.") for n in range(5))
    )
    for number, pipe in enumerate(pipes):
        os.mkfifo(pipe)
        cockpit.json("agent", "add", "--name", f"Agent{number}", "--", sys.executable, "-S", "-u", "-c", AGENT, pipe)
    cockpit.json("agent", "wait", f"Agent{PANES - 1}")
    yield "first frame, with the panes' content (8 panes)", opening_time(cockpit.root, "pane-ready"), 1000, "ms"
    yield "then with the funnel and lint too, and taking keys", opening_time(cockpit.root, "Idea 4"), None, "ms"

    with opened(cockpit.root) as app:
        app.until("pane-ready", 0)
        app.rest(3)
        server, *others = cockpit.json("tmux", "list-panes", "-t", "=_cockpit:", "-F", "#{pid} #{pane_pid}")[
            "stdout"
        ].split()
        pids = [app.process.pid, server, *others]
        before = sum(map(cpu_seconds, pids))
        app.rest(20)
        yield (
            "idle CPU of the TUI, supervisor and tmux (8 panes)",
            (sum(map(cpu_seconds, pids)) - before) / 20 * 100,
            1.5,
            "%",
        )

        delays = []
        for number in range(40):
            since = time.perf_counter()
            pipes[number % PANES].write_text(f"token{number}x")
            delays.append(app.until(f"token{number}x", since))
            app.rest(random.uniform(0.05, 0.15))
        yield "pane output to the screen (8 panes)", median(delays), 60, "ms"

        for pipe in pipes:
            pipe.write_text("spin")
        app.rest(1)
        moving, typing = [], []
        for number in range(100):
            moving.append(app.key(*(("g", "go to that panel") if number % 2 == 0 else ("0", "broadcast"))))
            app.rest(random.uniform(0.05, 0.15))
        yield "key to redraw, p95: relabel every panel (8 spinners)", quantiles(moving, n=20)[-1], 50, "ms"
        app.key("b", "keep draft")
        app.rest(0.3)
        for number in range(100):
            typing.append(
                app.key(letter := chr(0x430 + number % 32), letter) if number % 33 < 32 else app.key("\x15", " ")
            )
            app.rest(random.uniform(0.05, 0.15))
        yield "key to redraw, p95: type a prompt (8 spinners)", quantiles(typing, n=20)[-1], 50, "ms"
        status = Path(f"/proc/{app.process.pid}/status").read_text()
        yield "the TUI's peak memory (8 panes)", int(status.split("VmHWM:")[1].split()[0]) / 1024, 120, "MiB"
    cockpit.json("down")


def long_thread():
    cockpit = new_thread("long")
    lab = Lab(cockpit.root)
    with lab.ledger.transaction():
        for number in range(5000):
            delta = fence("ADD", "anomaly_register", name=f"Oddity {number}", observation="It was seen.") * (
                number % 25 == 0
            )
            receive(lab, "Writer", Letter(f"Note {number}. {'Some words. ' * 60}\n{delta}"), Origin("command"))
    yield (
        "first frame of a thread of 5,000 messages, from process start",
        opening_time(cockpit.root, "Oddity 4975"),
        None,
        "ms",
    )
    cockpit.json(
        "session", "start", "--thread-id", "COORD-short", "--question", "And?", "--agent", "Other=external:critic"
    )
    switches, lists = [], []
    for _ in range(5):
        with opened(cockpit.root) as app:
            app.until("Threads", 0)
            app.rest(1)
            os.write(app.terminal, f"f{THREAD}\r".encode())
            app.rest(1)
            switches.append(app.key("\r", "Oddity 4975"))
            app.rest(0.5)
            lists.append(app.key("m", "Note 4999"))
    yield "open a thread of 5,000 messages", median(switches), 500, "ms"
    yield "then list all of its mail", median(lists), 500, "ms"


def run():
    if sys.platform != "linux":
        print("The screen's benchmarks read /proc, so they run only on Linux.")
        return
    yield from eight_panes()
    yield from long_thread()
