"""What befalls the lab in the soak, and the spells in which it must recover with nobody at the cockpit."""

import json
import random
import shutil
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing, suppress

import psutil

from cockpit.agents import supervision
from panes.terminal import is_alive
from tests.soak import checks, processes
from tests.support import wait_for

ATTENDED = ("supervisor",) * 2 + ("pane",) * 4 + ("TUI",) * 2 + ("tmux", "runtime folder", "rename")
UNATTENDED = ("supervisor",) * 2 + ("supervisor's window", "runtime folder", "socket", "rename")
BACK_SECONDS, HEARD_SECONDS, _WORK_SECONDS = 5, 20, 4


class Faults:
    def __init__(self, operator, seed):
        self.operator, self.random = operator, random.Random(f"{seed} faults")
        self.counts, self._pack = Counter(), []
        # Of the unattended spells: how long each supervisor was away, the replies written, and what went wrong.
        self.absences, self.replies, self.problems = [], 0, []

    def strike_next(self):
        """Faults are dealt from a shuffled pack, so that a short run meets each kind."""
        pack = [*((fault, True) for fault in ATTENDED), *((fault, False) for fault in UNATTENDED)]
        self._pack = self._pack or self.random.sample(pack, len(pack))
        fault, attended = self._pack.pop()
        how = self.random.choice([signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGHUP])
        name, lag = self.random.choice(list(self.operator.agents)), self.random.uniform(0, 0.6)
        if not attended:
            self.leave_alone([fault], how)
            return
        # Most of the time nothing is being typed, so half of the faults follow close on a prompt.
        if self.random.random() < 0.5:
            self.operator.send(name)
            time.sleep(lag)
        self.strike(fault, how, name)

    def strike(self, fault, how, name=""):
        operator = self.operator
        with suppress(psutil.Error, KeyError, StopIteration):
            if fault == "rename":
                operator.rename_project()
            elif fault == "socket":
                operator.lab.tmux.socket.unlink(missing_ok=True)
            elif fault == "runtime folder":
                for folder in (operator.lab.runtime, operator.lab.runtime.with_name("launches")):
                    shutil.rmtree(folder, ignore_errors=True)
            elif fault == "supervisor's window":
                operator.lab.tmux.run("kill-window", "-t", "=_cockpit:")
            elif fault == "pane":
                pane = next(pane for pane in operator.lab.tmux.panes() if pane.agent == name and not pane.dead)
                if how == signal.SIGHUP:
                    operator.lab.tmux.run("kill-pane", "-t", pane.id)
                else:
                    psutil.Process(pane.pid).send_signal(how)
            else:
                # tmux ignores a hang-up.
                how = signal.SIGTERM if (fault, how) == ("tmux", signal.SIGHUP) else how
                processes.long_lived(operator)[fault].send_signal(how)
                operator.tui_killed |= fault == "TUI"
            self.counts[fault] += 1

    def leave_alone(self, faults, how=signal.SIGKILL, prepare=lambda: None):
        """Give work, close the cockpit, strike, and then only watch files: any command would mend things itself."""
        operator = self.operator
        operator.tend()
        for name in self.random.sample(list(operator.agents), 6):
            operator.send(name)
        operator.close_tui()
        wait_for(lambda: supervision.is_running(operator.lab))
        before, supervisor = self._written(), wait_for(lambda: processes.long_lived(operator).get("supervisor"))
        prepare()
        for fault in faults:
            self.strike(fault, how)
        began, label = time.monotonic(), " and ".join(faults)
        is_killed = any(fault.startswith("supervisor") for fault in faults)

        def is_back():
            is_new = not (is_killed and is_alive(supervisor.pid))
            return is_new and supervision.is_running(operator.lab) and operator.lab.tmux.socket.exists()

        self._expect(is_back, f"after {label}, the supervisor or the socket never came back")
        if is_killed:
            self.absences.append(away := time.monotonic() - began)
            if away > BACK_SECONDS:
                self.problems.append(f"after {label}, the supervisor was away for {away:.1f} s")
        time.sleep(_WORK_SECONDS)
        written = self._written()
        self.replies += len(written - before)
        if not self._expect(lambda: written <= self._entered(), f"after {label}, replies were not heard"):
            self.problems[-1] += f": {sorted(written - self._entered())[:5]}"

    def check(self):
        left = [root for root in self.operator.old_roots if root.exists()]
        left = [f"{root} is there again, with {[str(path) for path in root.rglob('*')]}" for root in left]
        counts = f"{self.replies} replies written and heard; {len(self.absences)} killed supervisors back"
        return checks.Check("unattended", f"{counts} within {max(self.absences):.1f} s", self.problems + left)

    def _expect(self, condition, problem):
        try:
            return wait_for(condition, HEARD_SECONDS)
        except AssertionError:
            self.problems.append(problem)
            return False

    def _written(self):
        return {note["id"] for _, note in checks.notes(checks.journals(self.operator), "wrote")}

    def _entered(self):
        query = "SELECT body FROM events JOIN bodies USING (seq) WHERE kind = 'mail.sent'"
        with closing(sqlite3.connect(self.operator.lab.folder / "ledger.db")) as database:
            return {checks.token_of(json.loads(body)["body"]) for (body,) in database.execute(query)}
