"""`make soak [ARGS="--minutes 30 --seed 1"]`: 16 scripted agents at work, while faults strike at random.

The seed fixes the faults, and what each agent does; the machine decides what that interrupts.
"""

import argparse
import json
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from tests.soak import checks, processes
from tests.soak.faults import Faults
from tests.soak.person import Operator
from tests.soak.sabotage import Saboteur
from tests.support import isolated_environment, link_tools, stop_servers, wait_for

# The part of the run with work but no faults, in which memory and open files are measured.
CALM = (0.35, 0.8)
WORK_SECONDS, TEND_SECONDS, FAULT_SECONDS, REST_SECONDS = 3, 6, 8, 300


class Soak:
    def __init__(self, scratch, seed, sabotage):
        self.scratch, self.operator = scratch, Operator(scratch, seed)
        self.faults = Faults(self.operator, seed)
        self.saboteur = Saboteur(self.operator, scratch) if sabotage else None
        self.samples, self.calm = defaultdict(list), False

    def run(self, seconds):
        operator = self.operator
        operator.start()
        start, due = time.monotonic(), dict.fromkeys((self.strike, self.tend, self.work), 0.0)
        while (now := time.monotonic() - start) < seconds:
            act = min(due, key=due.get)
            time.sleep(max(0, due[act] - now))
            self.calm = CALM[0] <= (time.monotonic() - start) / seconds < CALM[1]
            pause = act()
            due[act] = (time.monotonic() - start if act == self.strike else max(now, due[act])) + pause
            processes.reap()
        harm = self.saboteur.remove_restarter if self.saboteur else lambda: None
        self.faults.leave_alone(["supervisor", "runtime folder", "rename"], prepare=harm)
        if self.saboteur:
            self.saboteur.before_the_rest()
        return self.finish()

    def work(self):
        self.operator.mind_tui()
        self.operator.work()
        return WORK_SECONDS

    def tend(self):
        # First, since the operator leaves no dialog open.
        if self.calm and self.saboteur:
            self.saboteur.in_the_calm()
        self.operator.tend()
        if self.calm:
            self.operator.mind_tui()
            if not self.samples:
                self.operator.try_everything()
            for name, process in processes.long_lived(self.operator).items():
                with suppress(psutil.Error):
                    self.samples[name].append(processes.sample(process))
        return TEND_SECONDS

    def strike(self):
        if not self.calm:
            self.faults.strike_next()
        return self.faults.random.expovariate(1 / FAULT_SECONDS)

    def finish(self):
        operator, quiet, deadline = self.operator, 0, time.monotonic() + REST_SECONDS
        (operator.records / "rest").touch()
        while quiet < 3 and time.monotonic() < deadline:
            self.operator.mind_tui()
            quiet = quiet + 1 if operator.tend() else 0
            time.sleep(3)
        if quiet < 3:
            operator.faults.append(f"the lab never came to rest: {operator.cockpit('agent', 'list').out}")
        operator.terminal.press("Escape")
        operator.terminal.quit()
        operator.terminal.tmux("kill-server")
        operator.run("down")
        with suppress(AssertionError):
            wait_for(lambda: not processes.ours(self.scratch), 20)
        left = [processes.described(process) for process in processes.ours(self.scratch)]
        (self.scratch / "samples.json").write_text(json.dumps(self.samples))
        journals = checks.journals(operator)
        messages, entered = checks.messages(operator, journals)
        found = [messages, checks.deltas(operator, journals, entered), checks.receipts(operator, journals)]
        if self.saboteur:
            self.saboteur.before_verify()
        found += [checks.dialogs(operator, journals), checks.verify(operator), *checks.flatness(self.samples)]
        found.append(checks.Check("processes", f"{len(left)} left after `cockpit down`", left))
        return [*found, checks.faults(operator, journals, self.faults.counts), self.faults.check()]


def main():
    parser = argparse.ArgumentParser(prog="make soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--sabotage", action="store_true", help="do harm on purpose; pass only if every check fails")
    given, scratch = parser.parse_args(), Path(tempfile.mkdtemp(prefix="cks-", dir="/tmp"))
    wanted = isolated_environment(scratch / "home", scratch / "run", link_tools(scratch / "bin"))
    (scratch / "run").mkdir(mode=0o700)
    os.environ.clear()
    os.environ.update(wanted)
    os.chdir(scratch)
    processes.adopt_orphans()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Soaking for {given.minutes:g} minutes with seed {given.seed}, in {scratch}", flush=True)
    began = time.monotonic()
    try:
        found = Soak(scratch, given.seed, given.sabotage).run(given.minutes * 60)
    finally:
        stop_servers(scratch / "run")
        for process in processes.ours(scratch):
            with suppress(psutil.Error):
                process.kill()
    for check in found:
        print(f"{'FAILED' if check.problems else 'ok':<8}{check.name:<12}{check.counts}")
        for problem in check.problems[:5] + [f"and {len(check.problems) - 5} more"] * (len(check.problems) > 5):
            print(f"{'':<20}{problem}")
    took = time.monotonic() - began
    everything, own = sum(os.times()[:4]) / took, time.process_time() / took
    print(f"{took / 60:.1f} minutes, at {everything:.2f} of a core, of which the operator's commands took {own:.2f}.")
    if passed := all(bool(check.problems) == given.sabotage for check in found):
        shutil.rmtree(scratch)
    print("Passed." if passed else f"Failed. The lab and the agents' journals are kept in {scratch}.")
    return int(not passed)


sys.exit(main())
