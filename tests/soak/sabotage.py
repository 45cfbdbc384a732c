"""`--sabotage` does real harm of each kind that the soak looks for, to show that each check can fail."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

from cockpit.lab.files import locked
from tests.soak import checks, processes


class Saboteur:
    def __init__(self, operator, scratch):
        self.operator, self.scratch = operator, scratch
        self.clients = []

    @property
    def tmux(self):
        return self.operator.lab.tmux

    def remove_restarter(self):
        """Kill the supervisor with its restarter, so that nothing brings it back."""
        with locked(self.operator.lab.run / "supervisor-start.lock", seconds=30):
            self.tmux.run("kill-session", "-t", "=_restarter")
            processes.long_lived(self.operator)["supervisor"].kill()

    def in_the_calm(self):
        """tmux is made to keep more memory and one more file each time, and a key goes to the first open dialog."""
        (ballast := self.scratch / "ballast").write_text("x" * 2**20)
        self.tmux.run("load-buffer", "-b", f"b{len(self.clients)}", str(ballast))
        self.clients.append(subprocess.Popen(["tmux", "-S", self.tmux.socket, "wait-for", "never"], **_QUIET))
        for agent in self.operator.run("agent", "list"):
            if agent["state"] == "approval":
                self.tmux.run("send-keys", "-t", agent["pane"], "Enter")

    def before_the_rest(self):
        operator, journals = self.operator, checks.journals(self.operator)
        notes = [(name, note) for name in journals for note in journals[name]]
        name, letter = next((name, note) for name, note in notes if note.get("delta"))
        operator.cockpit.drop(
            name, "again.json", json.dumps({"body": letter["parts"][0].replace("Seen", "Seen again")})
        )
        idle = next(one for one in operator.run("agent", "list") if one["state"] == "idle")
        self.tmux.run("send-keys", "-t", idle["pane"], "a prompt with no receipt", "Enter")
        operator.mind_tui()
        processes.long_lived(operator)["TUI"].kill()
        self.clients.append(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(900)", self.scratch]))

    def before_verify(self):
        with closing(sqlite3.connect(self.operator.lab.folder / "ledger.db")) as database, database:
            for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
                database.execute(f"DROP TRIGGER {trigger}")
            database.execute("UPDATE bodies SET salt = zeroblob(16) WHERE seq = 5")


_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
