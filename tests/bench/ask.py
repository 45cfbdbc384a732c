"""`cockpit ask` on an easy fault: its turns, and the cockpit's own share of the time.

The agents are scripted and answer at once, so all the time is the cockpit's but that of the commands which it runs.
Their time is measured by the commands themselves, which log it to a granted file.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.answers.group import CHECK, FILES, GUARD, QUESTION, RATE, Group, diff, hypothesis, make_project, true_fix
from tests.bench.timing import wall_ms
from tests.support import COCKPIT

_RUNS = 5


def _timed(command, log):
    return f"start=$(date +%s%N); {command}; status=$?; echo $(($(date +%s%N) - start)) >> {log}; exit $status"


def _inquiry(folder, extra_files):
    """Return the turns, the whole time and the commands' time, from the command line to its end."""
    filler = {f"vendor/{number // 200}/file{number}.txt": f"{number}\n" for number in range(extra_files)}
    project = make_project(folder / "project", FILES | filler)
    (folder / "log").mkdir()
    log = folder / "log" / "times"
    decoy = hypothesis(RATE, patch=diff("shop.py", "RATE = 1", "RATE = 2"))
    group = Group(project, Ann=[hypothesis(patch=true_fix())], Bob=[decoy], Cy=[hypothesis(patch=true_fix())])
    flags = ["--check", _timed(CHECK, log), "--guard", _timed(GUARD, log), "--allow-path", f"{log.parent}:rw"]
    with group.answering():
        start = time.perf_counter()
        ran = subprocess.run([*COCKPIT, "ask", QUESTION, *flags, *group.flags, "--json"], capture_output=True)
        whole = (time.perf_counter() - start) * 1000
    assert json.loads(ran.stdout)["outcome"] == "confirmed", ran
    return len(group.prompts), whole, sum(map(int, log.read_text().split())) / 1e6


def run():
    before = Path.cwd()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        try:
            runs = [_inquiry(Path(scratch, str(number)), 0) for number in range(_RUNS)]
            yield "An easy fault, three agents: turns", max(turns for turns, _, _ in runs), 6, "turns"
            yield "The cockpit's own share of it", statistics.median(whole - own for _, whole, own in runs), 2000, "ms"
            for words in (["session", "answer"], ["session", "reproduce"]):
                took = wall_ms(
                    lambda words=words: subprocess.run([*COCKPIT, *words], capture_output=True, check=True), runs=5
                )
                yield f"`{' '.join(words)}`", took, None, "ms"
            _, whole, own = _inquiry(Path(scratch, "large"), 50_000)
            yield "Its own share among 50,000 files", whole - own, None, "ms"
        finally:
            os.chdir(before)
