"""What the tests of the record share."""

import gc
import json
import os
import shutil
import sqlite3
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from cockpit.ledger.events import Body


class Note(Body):
    KIND = "test.note"
    text: str = ""


def fill(lab, count):
    with lab.ledger.transaction():
        return [lab.ledger.append(Note(text=str(number)), actor="a").seq for number in range(count)]


def events(cockpit):
    return cockpit.json("ledger", "export")


def leaves(cockpit):
    return [event["envelope"].encode() for event in events(cockpit)]


def problems(cockpit, *words):
    ran = cockpit("verify", *words, "--json")
    report = json.loads(ran.out)
    assert (ran.status, report["ok"]) == ((1, False) if report["problems"] else (0, True))
    return [(problem["seq"], problem["message"]) for problem in report["problems"]]


def tamper(lab, statement, *values):
    database = sqlite3.connect(lab.folder / "ledger.db")
    triggers = "DROP TRIGGER IF EXISTS events_never_change; DROP TRIGGER IF EXISTS events_never_leave"
    if values:
        with database:
            assert database.executescript(triggers).execute(statement, values).rowcount == 1
    else:
        database.executescript(f"{triggers}; {statement}")
    database.close()


def cut_from(lab, seq):
    tamper(lab, f"DELETE FROM events WHERE seq >= {seq}; DELETE FROM bodies WHERE seq >= {seq}")


def close(lab):
    """Commands that ran in this process leave their connections, and so the WAL, to the collector."""
    lab.close()
    gc.collect()


def copy_of(lab, name):
    close(lab)
    return shutil.copytree(lab.root, lab.root.with_name(name))


@contextmanager
def machine(name):
    """Another account, with none of this one's keys or checkpoints."""
    with patch.dict(os.environ, HOME=str(Path(name).absolute())):
        yield


def everything_in(*folders):
    return {path: path.read_bytes() for folder in folders for path in Path(folder).rglob("*") if path.is_file()}
