"""The database goes away, a network fails in the middle of a commit, a host freezes, and a database is put back."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from cockpit.errors import CockpitError, StoreAway
from cockpit.ledger.postgres import link, session
from cockpit.mail import outbox
from cockpit.mcp import server as mcp_server
from cockpit.mcp.caller import Caller
from tests.crew import Crew
from tests.ledger.helping import Note, fill, problems
from tests.mcp.clients import Tools
from tests.reflexes.before import hook_of
from tests.reflexes.beside import configure
from tests.support import REPOSITORY, THREAD, wait_for
from tests.team.relay import Relay
from tests.tui.driving import add_pane, running, wait_idle

# Appends one note for each number, again and again until the database has taken it.
WRITER = """
import pathlib, sys, time
from cockpit.errors import StoreAway
from cockpit.lab.lab import Lab
from tests.ledger.helping import Note
ledger, name = Lab(pathlib.Path(sys.argv[1])).ledger, sys.argv[2]
number = 0
while not pathlib.Path(sys.argv[3]).exists():
    try:
        # No idempotency key: the store itself must know whether a commit was made.
        ledger.append(Note(text=str(number)), actor=name)
        number += 1
    except StoreAway as error:
        assert error.code == "STORE_AWAY", error
        time.sleep(0.02)
print(number)
"""
FREEZER = """
import os, pathlib, signal, sys
from cockpit.lab.lab import Lab
from tests.ledger.helping import Note
ledger = Lab(pathlib.Path(sys.argv[1])).ledger
with ledger.transaction():
    ledger.append(Note(text="frozen"), actor="a")
    ledger.store.session.ask(("SET idle_in_transaction_session_timeout = 300",))
    os.kill(os.getpid(), signal.SIGSTOP)
"""


def start(host):
    agent = ("--agent", "A=external:test_designer")
    host.json("session", "start", "--thread-id", THREAD, "--question", "Why is the build slow?", *agent)


def notes(lab, actor=None):
    return [one.body(Note).text for one in lab.ledger.read(kinds=[Note.KIND]) if actor in (None, one.actor)]


def script(host, text, *arguments):
    with host.here():
        command = [sys.executable, "-c", text, host.root, *arguments]
        return subprocess.Popen(command, cwd=REPOSITORY, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def relay(server):
    with closing(Relay(server.port)) as relay:
        yield relay


@pytest.fixture
def far(ada, new_host, database, relay):
    """The lab, as a host sees it whose connections go through the relay."""
    lab = new_host("far", url=database.tcp_url(port=relay.port)).open()
    lab.ledger.append(Note(text="first"), actor="a")
    return lab


def test_a_server_that_crashes_in_the_middle_of_a_burst_loses_and_doubles_nothing(ada, bob, server, tmp_path):
    lab, hosts = ada.open(), {"a": ada, "b": bob, "c": bob}
    writers = {name: script(host, WRITER, name, tmp_path / "enough") for name, host in hosts.items()}

    def each_has_written():
        head = lab.ledger.head()
        wait_for(lambda: {one.actor for one in lab.ledger.read(after=head)} >= hosts.keys(), 90)

    try:
        each_has_written()
        server.stop(crash=True)
        server.start()
        each_has_written()
    finally:
        (tmp_path / "enough").touch()
    for name, writer in writers.items():
        out, err = writer.communicate()
        assert not err and notes(lab, name) == list(map(str, range(int(out))))
    assert problems(bob) == []


@pytest.mark.parametrize("lost", ["answer", "request"])
def test_a_commit_that_is_cut_off_is_known_to_have_entered_or_not(far, relay, lost):
    relay.fault, relay.at, done = lost, b"second", []
    try:
        with far.ledger.transaction():
            far.ledger.append(Note(text="second"), actor="a")
            far.ledger.after_commit(lambda: done.append("committed"))
    except StoreAway as error:
        done.append(error.code)
        far.ledger.append(Note(text="second"), actor="a")
    assert relay.struck.is_set() and notes(far) == ["first", "second"]
    assert done == ["committed" if lost == "answer" else "STORE_AWAY"]


def test_a_letter_whose_commit_is_left_in_doubt_enters_once(ada, new_host, database, relay, monkeypatch):
    monkeypatch.setattr(session, "SETTLE_SECONDS", 0)
    start(ada)
    far = new_host("far", url=database.tcp_url(port=relay.port))
    letter = far.drop("A", "one.md", "Exactly once.")
    relay.fault, relay.at, relay.down_after = "answer", b"Exactly once.", True
    assert far.error("mail", "thread")["code"] == "STORE_UNCERTAIN" and letter.exists()
    assert ada.json("mail", "thread")[-1]["body"] == "Exactly once."
    relay.down = False
    assert [one["body"] for one in far.json("mail", "thread")].count("Exactly once.") == 1
    assert not letter.exists()


def test_a_connection_that_falls_silent_is_given_up_and_replaced(far, relay, monkeypatch):
    wait, relay.fault, relay.at = link.Link._wait, "silence", b""
    # Only the connection that will never answer is given so little time.
    stuck = far.ledger.store.session._link
    monkeypatch.setattr(stuck, "_wait", lambda events, _: wait(stuck, events, 0.2))
    assert notes(far) == ["first"] and stuck.closed and relay.struck.wait(30)


def test_a_host_that_freezes_inside_a_transaction_is_dropped_and_then_told(ada, bob):
    lab = ada.open()
    assert lab.ledger.store.session.ask(("SHOW idle_in_transaction_session_timeout",)) == [[("20s",)]]
    frozen = script(bob, FREEZER)
    try:
        assert os.WIFSTOPPED(os.waitpid(frozen.pid, os.WUNTRACED)[1])
        lab.ledger.append(Note(text="went on"), actor="a")
    finally:
        frozen.send_signal(signal.SIGCONT)
    assert "StoreAway" in frozen.communicate()[1] and notes(lab) == ["went on"]


def test_a_writer_does_not_wait_for_ever_for_the_lock(ada, monkeypatch):
    holder = ada.open()
    with holder.ledger.transaction():
        monkeypatch.setattr(link, "LOCK_SECONDS", 0.1)
        assert ada.error("seal-epoch")["code"] == "LEDGER_BUSY"


async def test_a_subscriber_catches_up_on_what_it_missed(ada, far, relay):
    lab, told = ada.open(), asyncio.Queue()

    def look():
        try:
            told.put_nowait(notes(far)[-1])
        except StoreAway:
            told.put_nowait("away")

    async def hear(wanted):
        async with asyncio.timeout(30):
            while await told.get() != wanted:
                pass

    stop = far.ledger.store.subscribe(look)
    await hear("first")
    relay.down = True
    await hear("away")
    lab.ledger.append(Note(text="missed"), actor="a")
    relay.down = False
    await hear("missed")
    stop()


async def test_the_screen_says_that_mail_waits_and_shows_it_when_the_database_is_back(ada, bob, server):
    start(ada)
    with ada.here():
        async with running(ada.root, (100, 30)) as driver:
            server.stop()
            letter = ada.drop("A", "one.md", "Written during the outage.")
            await driver.see("database away", "Mail waits in the outboxes (1)")
            assert letter.exists() and bob.error("session", "status")["code"] == "STORE_AWAY"
            server.start()
            await driver.see("ledger ✓")
            await asyncio.to_thread(wait_for, lambda: not letter.exists())
    assert [one["body"] for one in bob.json("mail", "thread")].count("Written during the outage.") == 1


def test_a_supervisor_outlives_an_outage_and_takes_in_what_waited(ada, server):
    start(ada)
    add_pane(ada, "Pane", "ready\\n")
    wait_idle(ada, "Pane")
    lab = ada.open()

    def supervisors():
        return ada.json("tmux", "list-panes", "-a", "-F", "#{window_name} #{pane_pid} #{pane_dead}")["stdout"]

    wait_for(lambda: (lab.run / "reflexes").exists())
    before = supervisors()
    server.stop(crash=True)
    for number in range(20):
        ada.drop("A", f"{number:02}.md", f"Letter {number}")
    log = lab.run / "supervisor.log"
    wait_for(lambda: log.exists() and "can't be reached" in log.read_text())
    assert len(outbox.waiting(lab.mail, outbox.OUTBOX)) == 20
    server.start()
    wait_for(lambda: not outbox.waiting(lab.mail, outbox.OUTBOX))
    bodies = [one["body"] for one in ada.json("mail", "thread") if one["sender"] == "A"]
    assert bodies == [f"Letter {number}" for number in range(20)]
    assert ada.json("send", "--to", "Pane", "--wait", 60, "hello")[0]["status"] == "delivered"
    assert "supervisor" in before and supervisors() == before
    server.stop()
    assert ada.error("down")["code"] == "STORE_AWAY" and not lab.tmux.panes()


def test_an_active_gate_and_the_tools_outlive_an_outage(ada, server):
    start(ada)
    with ada.here(), start_blocking_portal() as portal:
        configure(lab := ada.open(), gate="active")
        (crew := Crew(lab)).add("Amber")
        # Only the supervisor delivers, so it now knows the agent.
        crew.deliver("Amber", "hello")
        hook = hook_of(lab, "Amber")
        with portal.wrap_async_context_manager(Client(mcp_server.build(Caller(ada.root, "A")))) as client:
            tools = Tools(portal, client)
            assert hook("ls") is None and tools("send_message", to=["operator"], body_md="Before.")
            server.stop()
            # On a busy machine a hook may give up before its answer comes.
            assert wait_for(lambda: hook("ls")) == "ask"
            assert tools.error("send_message", to=["operator"], body_md="During.")["code"] == "STORE_AWAY"
            server.start()
            wait_for(lambda: hook("ls") is None)
            assert tools("send_message", to=["operator"], body_md="After.")
    assert [one["body"] for one in ada.json("mail", "thread") if one["sender"] == "A"] == ["Before.", "After."]


def cut_from(database, seq):
    database.tamper(*(f"DELETE FROM cockpit.{table} WHERE seq >= {seq}" for table in ("events", "bodies")))


def test_an_older_copy_of_the_database_is_caught_by_each_host_that_saw_more(ada, bob, database):
    start(ada)
    lab = ada.open()
    seq = fill(lab, 3)[0]
    assert problems(bob) == []
    cut_from(database, seq)
    with pytest.raises(CockpitError, match="start this program again"):
        lab.ledger.append(Note(), actor="a")
    for host in (ada, bob):
        assert host.error("session", "advance", status=1)["code"] == "STORE_REWOUND"
        assert "older copy was restored" in problems(host)[0][1] and not host.json("store", "status", status=1)["ok"]
    ada.json("ledger", "continue", "--reason", "Restored last night's backup.")
    # One host's word does not do for another: whoever rewrote the database could have written that event too.
    assert problems(ada) == [] and problems(bob)
    bob.json("ledger", "continue", "--reason", "So Ada says.")
    bob.json("session", "advance")
    assert problems(ada) == problems(bob) == []


def test_an_administrator_who_rewrites_history_with_a_key_of_their_own_is_caught(ada, bob, new_host, database):
    seq = fill(ada.open(), 3)[0]
    ada.json("seal-epoch")
    assert problems(bob) == [] and len(list(bob.home.rglob("*.checkpoint"))) == 1
    cut_from(database, seq)
    fill((administrator := new_host("admin")).open(), 9)
    assert problems(administrator) == []
    for host in (ada, bob):
        # The outside checkpoint is enough by itself.
        next(host.home.rglob("seen")).unlink()
        assert "history was rewritten" in problems(host)[0][1]
        assert host.error("seal-epoch", status=1)["code"] == "NOT_VERIFIED"


def test_an_edited_body_and_a_disabled_guard_are_reported(ada, database):
    [seq] = fill(ada.open(), 1)
    database.sql("ALTER TABLE cockpit.bodies DISABLE TRIGGER never_change")
    assert "no longer refuses changes to bodies" in ada("doctor").out
    database.sql(f"UPDATE cockpit.bodies SET body = '{{}}' WHERE seq = {seq}")
    assert problems(ada) == [(seq, "its body is not the one that was signed")]
