"""Agents that belong to one host, seen and prompted from another."""

import asyncio
import shutil

from cockpit.agents.remote import screens
from cockpit.agents.roster import Roster
from cockpit.lab import host
from cockpit.lab.lab import Lab
from tests.supervisor.test_supervisor import SLOW_PROFILE
from tests.support import wait_for
from tests.team.crews import HostCrew, away_fixture, expire_presence, here_fixture  # noqa: F401
from tests.tui.driving import running


def test_each_host_delivers_to_its_own_agents_and_touches_no_others(here, away):
    amber, birch = here.add("Amber"), away.add("Birch")
    for crew in (here, away):
        crew.reach("idle", "Amber", "Birch")
    seen = {one["name"]: (one["host"], one["remote"], bool(one["pane"])) for one in away.host.json("agent", "list")}
    assert seen == {"Amber": ("ada", True, False), "Birch": ("bob", False, True)}
    assert "@ada" in away.host("agent", "list").out

    receipts = away.host.json("send", "--wait", "40", "Hello, both.")
    assert [(one["agent"], one["status"]) for one in receipts] == [("Amber", "delivered"), ("Birch", "delivered")]
    wait_for(lambda: amber.prompts and birch.prompts)
    assert amber.prompts == birch.prompts == ["Hello, both."]
    assert here.host.json("queue", "show", receipts[0]["prompt_id"])["operator"] == "Bob"
    hosts = {one["name"]: (one["operator"], one["state"], one["agents"]) for one in here.host.json("host", "list")}
    assert hosts == {"ada": ("Ada", "running", ["Amber"]), "bob": ("Bob", "running", ["Birch"])}

    assert away.host.error("agent", "attach", "Amber", status=1)["code"] == "REMOTE_AGENT"
    for deed in ("interrupt", "restart", "remove", "clear"):
        assert "remote_control = true" in away.host.error("agent", deed, "Amber", status=1)["message"]
    assert away.host.json("down")["stopped"] == ["Birch"]
    here.reach("dead", "Birch")
    away.deliver("Amber", "Still there?")
    left = away.host.error("session", "stop", status=1)
    assert (left["code"], left["running"]) == ("REMOTE_REFUSED", ["Amber"])
    assert len(amber.logged("starts")) == 1


def test_a_host_that_takes_requests_interrupts_restarts_and_stops(here, away):
    here.choose(remote_control=True)
    amber = here.add("Amber", show="working")
    away.reach("working", "Amber")
    assert away.host.json("agent", "interrupt", "Amber")["interrupted"]
    wait_for(lambda: amber.received)
    assert away.host.json("agent", "restart", "Amber")["outcome"] == "restarted"
    wait_for(lambda: len(amber.logged("starts")) == 2)
    assert away.host.json("session", "stop")["stopped"] == ["Amber"]
    assert here.lab.tmux.panes() == away.lab.tmux.panes() == []


def test_a_host_killed_in_the_middle_of_a_delivery(here, away):
    # Only the host that dies, or a busy machine could make Bob's seem silent too.
    here.choose(silence_seconds=3)
    # Its Enter is never due, so the delivery stays open until the kill.
    (profile := here.lab.folder / "profiles" / "claude.toml").parent.mkdir()
    profile.write_text(SLOW_PROFILE)
    amber = here.add("Amber")
    away.add("Birch")
    away.reach("idle", "Amber", "Birch")
    supervisor = here.supervisor_pid()
    cut_off = away.send_nowait("Amber", "Cut off.")
    wait_for(lambda: b"Cut off." in amber.received)
    assert away.host.json("queue", "show", cut_off)["reason"] == "being typed"
    here.crash(supervisor)

    silent = away.reach("unreachable", "Amber")
    assert silent["needs_you"] == "is on ada, which is silent"
    held = away.send("Amber", "For later.")
    assert (held["status"], "ada" in held["reason"]) == ("held", True)
    assert away.host.error("agent", "restart", "Amber", status=1)["code"] == "HOST_UNREACHABLE"
    # Bob's supervisor goes on, and leaves Ada's prompts alone.
    away.deliver("Birch", "Carry on.")
    assert away.host.json("queue", "show", cut_off)["reason"] == "being typed"

    here.choose(silence_seconds=120)
    profile.unlink()
    here.host.json("session", "resume")
    wait_for(lambda: len(amber.logged("starts")) == 2)
    away.settle({"prompt_id": cut_off}, "uncertain")
    away.settle(held, "delivered")
    assert (wait_for(lambda: amber.prompts), amber.received.count(b"Cut off.")) == (["For later."], 1)
    assert away.host.json("verify")["ok"]


def test_an_agent_of_a_lost_host_is_adopted_only_once_its_command_was_read(here, away, database):
    amber = here.add("Amber")
    away.reach("idle", "Amber")
    assert away.host.error("agent", "adopt", "Amber", "--yes", status=1)["code"] == "AGENT_RUNNING"
    away.choose(silence_seconds=2)
    here.crash(here.supervisor_pid())
    expire_presence(database)
    away.reach("unreachable", "Amber")
    [resumed] = away.host.json("session", "resume", status=1)
    assert resumed["outcome"] == "failed"
    assert "stand_in.py" in away.host.error("agent", "adopt", "Amber", status=1)["message"]
    assert len(amber.logged("starts")) == 1

    away.host.json("agent", "adopt", "Amber", "--yes")
    here.deliver("Amber", "Welcome.")
    assert (here.status("Amber")["host"], len(amber.logged("starts"))) == ("bob", 2)


def test_a_remote_pane_is_sent_only_while_it_is_watched(here, away):
    def frames():
        return away.lab.ledger.store.announcements("frame-")

    amber = here.add("Amber", said="first words")
    away.reach("idle", "Amber")
    assert frames() == {}
    assert "first words" in away.screen("Amber")
    amber.order(said="second words")
    wait_for(lambda: "second words" in away.screen("Amber"))
    assert not [event for event in away.lab.ledger.read() if b"second words" in event.raw_body]

    # An unsigned wish to watch is none.
    topic = screens._topic("watch", away.lab.ledger.fold(Roster).get("Amber"))
    away.lab.ledger.store.announce(topic, True, seconds=60, wake=True)
    wait_for(lambda: frames() == {})

    here.choose(remote_watching=False)
    wait_for(lambda: "remote_watching = true" in away.host("agent", "tail", "Amber").err)


def test_a_copy_of_a_folder_is_another_host_and_a_moved_one_is_the_same(ada, tmp_path):
    with ada.here():
        first = host.host_id(Lab(ada.root))
        shutil.copytree(ada.root, tmp_path / "copy")
        copy = host.host_id(Lab(tmp_path / "copy"))
        ada.root.rename(tmp_path / "moved")
        assert first == host.host_id(Lab(tmp_path / "moved")) != copy


def test_the_screen_shows_a_remote_pane_live_and_as_text(here, away):
    async def watch():
        async with running(away.host.root) as ui:
            await ui.see("Amber@ada", "first words")
            amber.order(said="[bold]second[/] words")
            await ui.see("[bold]second[/] words")
            await ui.press("i")
            await ui.see("Amber runs on ada")

    amber = here.add("Amber", said="first words")
    away.reach("idle", "Amber")
    with away.host.here():
        asyncio.run(watch())
    assert amber.received == b""


def test_a_lab_keeps_its_agents_on_the_way_to_postgres_and_back(new_host, database):
    def resumed_and_prompted(text):
        crew.host.json("session", "resume")
        crew.deliver("Amber", text)
        crew.host.json("down")

    crew = HostCrew(new_host("ada", url=None), "Ada")
    amber = crew.add("Amber")
    wait_for(lambda: amber.logged("starts"))
    crew.host.json("down")
    crew.host.json("store", "migrate", "--to", database.url)
    resumed_and_prompted("In PostgreSQL.")
    other = new_host("bob")
    assert [(one["host"], one["remote"]) for one in other.json("agent", "list")] == [("ada", True)]
    crew.host.json("store", "migrate", "--to", "sqlite")
    resumed_and_prompted("In SQLite.")
    wait_for(lambda: amber.prompts == ["In PostgreSQL.", "In SQLite."])
