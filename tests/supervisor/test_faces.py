"""Each face tells of a supervisor that keeps dying, and follows a project that is renamed."""

import time

from cockpit.agents import deaths
from cockpit.mcp.caller import Caller
from tests.support import Cockpit
from tests.tui.driving import Terminal


def test_status_doctor_and_the_cockpit_tell_of_it_and_the_cockpit_follows_a_rename(cockpit, lab, thread, tmp_path):
    lab.record_place()
    terminal = Terminal((240, 40), "--lab", lab.root)
    terminal.see("Why is the build slow?")
    terminal.see("External agents read")
    deaths.write(str(lab.runtime), [(0, time.time())] * 3)
    terminal.see("! The supervisor keeps dying: 3 times")
    assert terminal.fact("window_bell_flag") == "1"
    assert "keeps dying" in cockpit.json("session", "status")["notices"][0]
    assert "keeps dying" in cockpit("doctor").out
    new = lab.root.rename(tmp_path / "renamed")
    terminal.see("renamed/.cockpit")
    Cockpit(new).say("BlueLake", "Found it.")
    terminal.quit()
    assert not lab.root.exists()


def test_a_tool_server_and_a_watch_follow_a_rename(cockpit, lab, thread, tmp_path):
    caller, watch = Caller(lab.root, "BlueLake"), cockpit.process("session", "status", "--watch", "--timeout", "60")
    assert "waiting for" in watch.stderr.readline()
    new = lab.root.rename(tmp_path / "renamed")
    caller.catch_up()
    assert caller.lab.root == new
    Cockpit(new).json("session", "close")
    watch.communicate()
    assert (watch.returncode, lab.root.exists()) == (0, False)
