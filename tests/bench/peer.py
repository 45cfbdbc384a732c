"""The cockpit beside tmuxx, a Textual dashboard for tmux: on the same eight panes and the same terminal, in turns.

Each program runs as it is installed, with its default settings. Only one of them is open at a time.
"""

import os
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from cockpit.lab.lab import Lab
from tests.bench import OUTSIDE
from tests.bench.screen import PANES, idle_cpu, lab_of_eight, needs_linux, opened, server_pid, started
from tests.support import REPOSITORY

VERSION = "0.4.15"
_ROUNDS = 2
_OPENINGS = 7
# A whole number of both programs' two-second cycles.
_IDLE_SECONDS = 8
# Spread evenly over two such cycles.
_TOKENS, _TOKEN_SECONDS = 31, 4 / 31
# tmuxx can't be told which server to use. So its PATH has no tmux, and this gives each of its calls the lab's socket.
# A wrapper script would do that too, but would charge it for a shell each time.
_LAUNCHER = """
import subprocess, sys
class Popen(subprocess.Popen):
    def __init__(self, args, *rest, **options):
        named = [sys.argv[1], "-S", sys.argv[2], *args[1:]] if args[0] == "tmux" else args
        super().__init__(named, *rest, **options)
subprocess.Popen = Popen
from tmuxx import main
main([])
"""


def install():
    """In an environment of its own, with our Python and our release of Textual. Returns its interpreter."""
    folder = Path(sys.prefix, f"tmuxx-{VERSION}")
    python, uv = folder / "bin" / "python", [sys.executable, "-m", "uv", "--quiet"]
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", sys.executable, folder], env=OUTSIDE, check=True)
    wanted = ["--compile-bytecode", "--constraint", REPOSITORY / "requirements.lock", f"tmuxx=={VERSION}"]
    subprocess.run([*uv, "pip", "install", "--python", python, *wanted], env=OUTSIDE, check=True)
    return python


def tmuxx_on(lab):
    """A function that opens it."""
    argv = [install(), "-P", "-c", _LAUNCHER, shutil.which("tmux"), lab.tmux.socket]
    (tools := Path.home() / "tmuxx-tools").mkdir()
    for name in ("git", "infocmp"):
        if found := shutil.which(name):
            (tools / name).symlink_to(found)
    return lambda: started(argv, os.environ | {"PATH": str(tools)})


def delays(app, pipe, label):
    """Milliseconds from printing each token to seeing it. They are printed by the clock, whatever has been seen."""
    start, printed, found, seen = time.perf_counter(), {}, [], b""
    while len(found) < _TOKENS:
        count = len(found) + len(printed)
        wait = start + count * _TOKEN_SECONDS - time.perf_counter() if count < _TOKENS else 30
        if select.select([app.terminal], [], [], max(0, wait))[0]:
            seen, now = seen[-200:] + os.read(app.terminal, 1 << 16), time.perf_counter()
            # A frame with a later token in it is as good, should an earlier one have scrolled out of sight.
            newest = max((number for number in printed if f"{label}{number}x".encode() in seen), default=-1)
            found += [(now - printed.pop(number)) * 1000 for number in list(printed) if number <= newest]
        else:
            assert count < _TOKENS, "a token was never drawn"
            printed[count] = time.perf_counter()
            pipe.write_text(f"{label}{count}x")
    return found


def compared(title, figures, target, unit):
    ours, theirs = median(figures["cockpit"]), median(figures["tmuxx"])
    yield f"{title}: the cockpit", ours, None, unit
    yield f"  tmuxx {VERSION}", theirs, None, unit
    yield "  the cockpit's, as a multiple of that", ours / theirs, target, "x"


def run():
    needs_linux()
    cockpit, pipes = lab_of_eight("peer")
    programs = {"cockpit": lambda: opened(cockpit.root), "tmuxx": tmuxx_on(Lab(cockpit.root))}
    server = server_pid(cockpit)
    anything, content, idle, latency = ({name: [] for name in programs} for _ in range(4))
    # tmuxx shows one window at a time: at first, the session's current one.
    shown = cockpit.json("agent", "list")[-1]
    assert shown["name"] == f"Agent{PANES - 1}"
    cockpit.json("tmux", "select-window", "-t", shown["pane"])

    # The first opening of each fills the disk's cache, and is left out.
    for number in range(_OPENINGS + 1):
        for name, heading in (("cockpit", shown["thread_id"]), ("tmuxx", "TMUXX")):
            with programs[name]() as app:
                first, filled = app.until_each([heading, "pane-ready"], app.started)
            anything[name] += [min(first, filled)] * bool(number)
            content[name] += [filled] * bool(number)
    yield from compared("first frame with a pane's content", content, 1.4, "ms")
    yield from compared("first frame, even if empty", anything, None, "ms")

    # The supervisor is the cockpit's, so neither it nor the work that it gives tmux may count against tmuxx.
    unwatched = idle_cpu([server], _IDLE_SECONDS, time.sleep)
    for number in range(_ROUNDS):
        for name, opener in programs.items():
            with opener() as app:
                app.until("pane-ready" if number == 0 and name == "cockpit" else "token", 0)
                app.settle()
                used = idle_cpu([app.process.pid, server], _IDLE_SECONDS, app.rest)
                idle[name].append(used - unwatched * (name == "tmuxx"))
                latency[name] += delays(app, pipes[-1], f"token{name}{number}-")
    yield from compared("pane output to the screen", latency, 0.05, "ms")
    yield from compared("idle CPU, with tmux and every child", idle, 0.25, "%")
    cockpit.json("down")
