"""`make soak [ARGS="--minutes 30 --seed 1"]`: 16 scripted agents at work, while their processes are killed at random.

The seed fixes what is killed and when, and what each agent does; the machine decides what that interrupts.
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
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from tests.soak import checks, processes
from tests.soak.person import Operator
from tests.soak.sabotage import Saboteur
from tests.support import isolated_environment, link_tools, stop_servers, wait_for

# The part of the run with work but no kills, in which memory and open files are measured.
CALM = (0.35, 0.8)
VICTIMS = ("supervisor",) * 4 + ("pane",) * 4 + ("TUI",) * 2 + ("tmux",)
WORK_SECONDS, TEND_SECONDS, KILL_SECONDS, REST_SECONDS = 3, 6, 12, 300


class Soak:
    def __init__(self, scratch, seed, sabotage):
        self.scratch, self.operator, self.random = scratch, Operator(scratch, seed), random.Random(f"{seed} kills")
        self.saboteur = Saboteur(self.operator, scratch) if sabotage else None
        self.kills, self.samples, self.victims = Counter(), defaultdict(list), []
        self.calm = self.tui_killed = False

    def run(self, seconds):
        operator = self.operator
        operator.start()
        start, due = time.monotonic(), dict.fromkeys((self.kill, self.tend, self.work), 0.0)
        while (now := time.monotonic() - start) < seconds:
            self.calm = CALM[0] <= now / seconds < CALM[1]
            act = min(due, key=due.get)
            time.sleep(max(0, due[act] - now))
            due[act] = max(now, due[act]) + act()
            processes.reap()
        if self.saboteur:
            self.saboteur.before_the_rest()
        return self.finish()

    def work(self):
        self.mind_tui()
        self.operator.work()
        return WORK_SECONDS

    def tend(self):
        # First, since the operator leaves no dialog open.
        if self.calm and self.saboteur:
            self.saboteur.in_the_calm()
        self.operator.tend()
        if self.calm:
            self.mind_tui()
            if not self.samples:
                self.operator.try_everything()
            for name, process in processes.long_lived(self.operator).items():
                with suppress(psutil.Error):
                    self.samples[name].append(processes.sample(process))
        return TEND_SECONDS

    def mind_tui(self):
        terminal = self.operator.terminal
        if self.tui_killed or terminal.fact("pane_dead") == "1":
            if not self.tui_killed:
                self.operator.faults.append(f"the TUI ended by itself: {terminal.text.strip()[-1500:]}")
            self.tui_killed = False
            self.operator.open_tui()

    def kill(self):
        """Victims are dealt from a shuffled pack, so that a short run meets each kind."""
        self.victims = self.victims or self.random.sample(VICTIMS, len(VICTIMS))
        if not self.calm:
            victim, how = self.victims.pop(), self.random.choice([signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGHUP])
            name, lag = self.random.choice(list(self.operator.agents)), self.random.uniform(0, 0.6)
            # Most of the time nothing is being typed, so half of the kills follow close on a prompt.
            if self.random.random() < 0.5:
                self.operator.send(name)
                time.sleep(lag)
            self.kills[victim] += self.strike(victim, name, how)
        return self.random.expovariate(1 / KILL_SECONDS)

    def strike(self, victim, name, how):
        tmux = self.operator.lab.tmux
        with suppress(psutil.Error, KeyError, StopIteration):
            if victim != "pane":
                # tmux ignores a hang-up.
                how = signal.SIGTERM if (victim, how) == ("tmux", signal.SIGHUP) else how
                processes.long_lived(self.operator)[victim].send_signal(how)
                self.tui_killed |= victim == "TUI"
                return True
            pane = next(pane for pane in tmux.panes() if pane.agent == name and not pane.dead)
            tmux.run("kill-pane", "-t", pane.id) if how == signal.SIGHUP else psutil.Process(pane.pid).send_signal(how)
            return True
        return False

    def finish(self):
        operator, quiet, deadline = self.operator, 0, time.monotonic() + REST_SECONDS
        (operator.records / "rest").touch()
        while quiet < 3 and time.monotonic() < deadline:
            self.mind_tui()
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
        return [*found, checks.faults(operator, journals, self.kills)]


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
