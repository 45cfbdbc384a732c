"""A lab on PostgreSQL, with fsync on and password logins over loopback TCP. The server shares this machine's cores."""

import os
import random
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

from cockpit.lab.record import sealing
from cockpit.lab.record.audit import verify_lab
from cockpit.mail.letters import Letter
from cockpit.threads.directory import state_of
from cockpit.threads.receiving import Origin, receive
from tests.bench.screen import needs_linux, opened
from tests.ledger.helping import Note
from tests.support import REPOSITORY, THREAD, fence
from tests.team.hosts import Host
from tests.team.server import Server

HOSTS, SECONDS = 8, 10
EVENTS, MESSAGES = 1_000_000, 5000
_WORDS = "The cache key holds the build's start time, so no entry is ever found again. " * 9
# One transaction an append. It starts when told to, and prints how long each took.
_WRITER = """
import pathlib, sys, time
from cockpit.lab.lab import Lab
from tests.ledger.helping import Note
ledger, note, took = Lab(pathlib.Path(sys.argv[1])).ledger, Note(text=sys.argv[3]), []
ledger.append(note, actor="a")
print(flush=True), input()
end = time.perf_counter() + float(sys.argv[2])
while (start := time.perf_counter()) < end:
    ledger.append(note, actor="a", thread="T")
    took.append(time.perf_counter() - start)
print(*took)
"""


def run():
    """Yields (name, measured, target, unit)."""
    needs_linux()
    subprocess.run(["sh", REPOSITORY / ".ci/need-postgres"], check=True, stdout=sys.stderr)
    server = Server(durable=True)
    try:
        for measure in (appends, to_the_screen, large_lab):
            yield from measure(server.new_database())
    finally:
        server.remove()


def appends(database):
    hosts, writers = [_host(database, f"writer{number}") for number in range(HOSTS)], []
    for host in hosts:
        with host.here():
            command = [sys.executable, "-c", _WRITER, host.root, str(SECONDS), _WORDS]
            writers.append(subprocess.Popen(command, cwd=REPOSITORY, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    for writer in writers:
        assert writer.stdout.readline()
    start = time.perf_counter()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    printed = [writer.stdout.readline() for writer in writers]
    seconds, took = time.perf_counter() - start, [float(one) for line in printed for one in line.split()]
    assert [writer.wait() for writer in writers] == [0] * HOSTS
    report = hosts[0].json("verify")
    assert len(report["keys"]) == HOSTS and report["events"] == len(took) + 2 * HOSTS + 1
    yield f"time for 500 durable appends, from {HOSTS} hosts at once", 500_000 * seconds / len(took), 1000, "ms"
    yield "  which is, each second", len(took) / seconds, None, "appends"
    yield "  one append, p99", 1000 * quantiles(took, n=100)[-1], None, "ms"


def to_the_screen(database):
    writer, watcher, delays = _with_thread(_host(database, "ada")), _host(database, "bob"), []
    with closing(writer.open()) as lab, watcher.here(), opened(watcher.root) as app:
        app.until("Why", 0)
        app.settle()
        for number in range(40):
            name = f"Idea{number}x"
            delta = fence("ADD", "hypothesis_slate", name=name, claim="It is so.")
            letter = Letter(fence("EDIT", "hypothesis_slate", "H1", name=name) if number else delta)
            since = time.perf_counter()
            receive(lab, "Writer", letter, Origin("command"))
            delays.append(app.until(name, since))
            app.rest(random.uniform(0.2, 0.4))
    yield "a delta sent on one host, to another's screen", median(delays), 200, "ms"
    yield "  p95", quantiles(delays, n=20)[-1], 200, "ms"


def large_lab(database):
    """The thread's messages are spread evenly among the rest, which are signed events of a kind that nothing reads."""
    host = _with_thread(_host(database, "large"))
    with host.here(), closing(host.open()) as lab:
        for number in range(MESSAGES):
            delta = fence("ADD", "anomaly_register", name=f"Oddity {number}", observation="It was seen.")
            with lab.ledger.transaction():
                receive(lab, "Writer", Letter(f"{_WORDS}\n{delta * (number % 25 == 0)}"), Origin("command"))
                for other in range(EVENTS // MESSAGES - 1):
                    lab.ledger.append(Note(text=_WORDS), actor="a", thread=f"RS-{other}")
        start = time.perf_counter()
        assert verify_lab(lab).events >= EVENTS
        verifying = time.perf_counter() - start
        sealing.seal(lab, "operator", "request")
    host.json("session", "start", "--thread-id", "COORD-short", "--question", "And?", "--agent", "B=external:critic")
    size = f"{MESSAGES:,} messages, in a lab of {EVENTS:,} events"
    yield f"open a thread of {size}", median(_opening(host) for _ in range(5)), 500, "ms"
    yield "  connecting and folding it, without the screen", median(_folding(host) for _ in range(5)), None, "ms"
    yield "  verify that lab", verifying, None, "s"
    yield "  its size in the database", host.json("store", "status")["bytes"] / 2**20, None, "MiB"


def _opening(host):
    """From the key that chooses it to the last of its items on the screen."""
    with host.here(), opened(host.root) as app:
        app.until("Threads", 0)
        app.rest(1)
        os.write(app.terminal, f"f{THREAD}\r".encode())
        app.rest(1)
        return app.key("\r", f"Oddity {MESSAGES - 25}")


def _folding(host):
    start = time.perf_counter()
    with closing(host.open()) as lab:
        assert state_of(lab, THREAD).merged.applied == MESSAGES // 25
        return 1000 * (time.perf_counter() - start)


def _host(database, name):
    host = Host(name, Path.home() / name, Path(os.environ["COCKPIT_RUNTIME_DIR"], name), database.tcp_url())
    host.json("init")
    return host


def _with_thread(host):
    host.json("session", "start", "--thread-id", THREAD, "--question", "Why?", "--agent", "Writer=external:generator")
    return host
