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
from contextlib import contextmanager, suppress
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
    def __init__(self, argv, env):
        self.terminal, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 200, 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(argv, env=env, stdin=child, stdout=child, stderr=child, start_new_session=True)
        os.close(child)

    def until(self, text, since):
        """Milliseconds from `since` until it has drawn the text."""
        return self.until_each([text], since)[0]

    def until_each(self, texts, since):
        seen, times, deadline = b"", {}, time.monotonic() + 60
        while len(times) < len(texts):
            left = deadline - time.monotonic()
            assert left > 0 and select.select([self.terminal], [], [], left)[0], f"{texts} was never drawn"
            seen, now = seen[-200:] + os.read(self.terminal, 1 << 16), time.perf_counter()
            times = {text: (now - since) * 1000 for text in texts if text.encode() in seen} | times
        return [times[text] for text in texts]

    def settle(self):
        """Until what follows the first frame is over, as a nearly idle half second shows."""
        self.rest(2)
        for _ in range(60):
            before = cpu_seconds(self.process.pid)
            self.rest(0.5)
            if cpu_seconds(self.process.pid) - before < 0.02:
                return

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
def started(argv, env=None):
    app = App(argv, env)
    try:
        yield app
    finally:
        app.process.kill()
        app.process.wait()
        os.close(app.terminal)


def opened(root):
    return started([*COCKPIT, "--lab", root])


def needs_linux():
    assert sys.platform == "linux", "this reads /proc, so it runs only on Linux"
    assert Path("/proc/thread-self/children").exists(), "this kernel's /proc does not list a process's children"


def cpu_seconds(pid):
    """Of a process and all that descend from it, ended threads and children too."""
    try:
        ended = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[13:15]
        # The process's own CPU clock, as clock_getcpuclockid names it. It is finer than the ticks in /proc.
        own = time.clock_gettime(~pid << 3 | 2)
        tasks = list(Path(f"/proc/{pid}/task").iterdir())
    except OSError:
        return 0
    children = []
    for task in tasks:
        with suppress(OSError):
            children += (task / "children").read_text().split()
    return own + sum(map(int, ended)) / os.sysconf("SC_CLK_TCK") + sum(cpu_seconds(int(one)) for one in children)


def idle_cpu(pids, seconds, rest):
    """Percent of a core. The supervisor and the agents are children of the tmux server."""
    start, before = time.monotonic(), sum(map(cpu_seconds, pids))
    rest(start + seconds - time.monotonic())
    return (sum(map(cpu_seconds, pids)) - before) / seconds * 100


def server_pid(cockpit):
    return int(cockpit.json("tmux", "display", "-p", "#{pid}")["stdout"])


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


def lab_of_eight(name):
    """And the pipes whose lines its agents print."""
    cockpit, pipes = new_thread(name), [Path.home() / f"{name}-pipe{number}" for number in range(PANES)]
    cockpit.say(
        "Writer", "".join(fence("ADD", "hypothesis_slate", name=f"Idea {n}", claim=f"Cause {n}.") for n in range(5))
    )
    for number, pipe in enumerate(pipes):
        os.mkfifo(pipe)
        cockpit.json("agent", "add", "--name", f"Agent{number}", "--", sys.executable, "-S", "-u", "-c", AGENT, pipe)
    cockpit.json("agent", "wait", f"Agent{PANES - 1}")
    return cockpit, pipes


def eight_panes():
    cockpit, pipes = lab_of_eight("eight")
    yield "first frame, with the panes' content (8 panes)", opening_time(cockpit.root, "pane-ready"), 1000, "ms"
    yield "then with the funnel and lint too, and taking keys", opening_time(cockpit.root, "Idea 4"), None, "ms"

    with opened(cockpit.root) as app:
        app.until("pane-ready", 0)
        app.settle()
        idle = idle_cpu([app.process.pid, server_pid(cockpit)], 20, app.rest)
        yield "idle CPU of the TUI, supervisor and tmux (8 panes)", idle, 1.5, "%"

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
    needs_linux()
    yield from eight_panes()
    yield from long_thread()
