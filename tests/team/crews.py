"""Stand-in agents on the hosts of a team, and rows that no host wrote."""

import json
import os
import signal

import pytest

from cockpit.lab.files import locked
from cockpit.ledger.canonical import canonical_json
from cockpit.ledger.events import Record, commitment, sha256_hex, timestamp
from cockpit.threads import sending
from cockpit.threads.directory import GENERAL_THREAD
from panes.terminal import is_alive
from tests.crew import Crew
from tests.support import wait_for


class HostCrew(Crew):
    def __init__(self, host, operator):
        super().__init__(host.open())
        self.cockpit, self.host = host, host
        # Long enough that a busy machine never makes a host seem silent.
        self._settings = {"host": host.name, "operator": operator, "silence_seconds": 120}
        self.choose()

    def choose(self, **settings):
        self._settings |= settings
        lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in self._settings.items())
        (draft := self.host.root / "draft").write_text(f"format = 1\n[team]\n{lines}")
        draft.replace(self.host.root / "cockpit.toml")

    def supervisor_pid(self):
        with self.host.here():
            return super().supervisor_pid()

    def send_nowait(self, name, text):
        """The prompt's id."""
        with self.host.here():
            return sending.broadcast(self.lab, GENERAL_THREAD, [name], text, "operator", typed=True)[0]

    def crash(self, supervisor):
        """As a power cut would: the supervisor gets no last word, and then the panes go."""
        with locked(self.lab.run / "supervisor-start.lock", seconds=30):
            self.lab.tmux.run("kill-session", "-t", "=_restarter")
            os.kill(supervisor, signal.SIGKILL)
        wait_for(lambda: not is_alive(supervisor))
        self.kill_server()

    def events(self, kind):
        return list(self.lab.ledger.read(kinds=[kind]))

    def inbox(self, name):
        return sorted(path.name for path in (self.lab.mail / name / "inbox").glob("[!.]*"))


def expire_presence(database):
    """What the passing of `silence_seconds` does."""
    database.sql("DELETE FROM cockpit.presence")


def forge(lab, body, *, thread, key=None):
    """A row as anyone with the database's password could make one. With no `key`, it only names the lab's first."""
    store = lab.ledger.store
    with store.transaction():
        seq, previous = store.head()
        content, salt = canonical_json(body.model_dump()), b"s" * 16
        named = key.public.id if key else json.loads(store.get(0).envelope)["key"]
        members = {
            "v": 1,
            "seq": seq + 1,
            "time": timestamp(),
            "actor": "operator",
            "kind": body.KIND,
            "thread": thread,
        }
        members |= {"key": named, "prev": sha256_hex(previous), "body": commitment(salt, content)}
        envelope = canonical_json({name: value for name, value in members.items() if value is not None})
        signature = key.sign(envelope) if key else bytes(64)
        store.insert(Record(seq + 1, body.KIND, thread, None, envelope, signature, salt, content))
    return seq + 1


@pytest.fixture(name="here")
def here_fixture(ada):
    """Ada's host, which made the lab and has the agents."""
    return HostCrew(ada, "Ada")


@pytest.fixture(name="away")
def away_fixture(bob):
    return HostCrew(bob, "Bob")
