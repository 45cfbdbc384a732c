"""Hosts whose clocks differ. The commands run in this process, so only they get the wrong time."""

import time

import pytest

from cockpit.threads.directory import GENERAL_THREAD
from tests.support import wait_for
from tests.team.crews import away_fixture, here_fixture  # noqa: F401


@pytest.mark.parametrize(("wrong_by", "theirs", "mine"), [(3600, "behind", "ahead of"), (-3600, "ahead of", "behind")])
def test_clocks_that_differ_are_named_and_nothing_is_done_on_a_guess(here, away, monkeypatch, wrong_by, theirs, mine):
    bob, clock, amber = away.host, time.time, here.add("Amber", show="approval")
    [request] = wait_for(lambda: bob.json("approvals"))
    assert not any(one["clock"] for one in bob.json("host", "list")) and "clock is" not in bob("store", "status").out

    monkeypatch.setattr(time, "time", lambda: clock() + wrong_by)
    fault = f"{theirs} this host's"
    [ada] = [one for one in bob.json("host", "list") if one["name"] == "ada"]
    assert ada["clock"].startswith("ada's clock is ") and fault in ada["clock"] and ada["leads"] == [GENERAL_THREAD]
    assert f"{mine} the server's" in bob("store", "status").out
    assert fault in bob.error("approvals", "answer", request["id"], "yes", status=1)["message"]
    assert fault in bob("agent", "tail", "Amber").err
    assert bob.error("agent", "remove", "Amber", status=1)["code"] == "CLOCKS_DIFFER"
    if wrong_by > 0:
        assert fault in away.status("Amber")["needs_you"]
        assert bob.error("agent", "adopt", "Amber", "--yes", status=1)["code"] == "CLOCKS_DIFFER"
    assert amber.received == b"" and not away.events("host.asked")
