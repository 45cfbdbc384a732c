"""The soak's own processes: finding, measuring and killing them."""

import ctypes
import os
import sys
import time
from contextlib import suppress

import psutil

_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """On Linux a daemon then stays our descendant, so none can hide and its CPU time is counted."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def reap():
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def ours(scratch):
    """Every live descendant; and where orphans can't be adopted, whatever names the soak's folder."""
    reap()
    found = []
    for process in psutil.Process().children(recursive=True) if sys.platform == "linux" else psutil.process_iter():
        with suppress(psutil.Error):
            named = sys.platform == "linux" or any(str(scratch) in word for word in process.cmdline())
            if named and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def long_lived(operator):
    """By name, those that are running now."""
    pids = {"tmux": operator.lab.tmux.run("display", "-p", "#{pid}").text}
    pids["supervisor"] = operator.lab.tmux.run("list-panes", "-s", "-t", "=_cockpit", "-F", "#{pane_pid}").text
    pids["restarter"] = operator.lab.tmux.run("list-panes", "-s", "-t", "=_restarter", "-F", "#{pane_pid}").text
    pids["TUI"] = operator.terminal.tmux("display", "-p", "#{?pane_dead,,#{pane_pid}}") if operator.terminal else ""
    found = {}
    for name, pid in pids.items():
        with suppress(psutil.Error, IndexError):
            found[name] = psutil.Process(int(pid.split()[0]))
    return found


def sample(process):
    """Its id, its resident MiB, how many of those are its own, and its open files.

    The rest are pages of files, which the system takes and gives back as it likes, and which could so hide a leak.
    """
    memory, files = process.memory_info(), []
    # The least of several looks, since each call to tmux has a few open for a moment.
    for _ in range(10):
        files.append(process.num_fds())
        time.sleep(0.02)
    return process.pid, memory.rss / 2**20, (memory.rss - getattr(memory, "shared", 0)) / 2**20, min(files)


def described(process):
    with suppress(psutil.Error):
        return f"{process.pid} {' '.join(process.cmdline())}"
    return str(process.pid)
