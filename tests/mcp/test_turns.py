"""Deltas that are submitted in the middle of a turn."""

import pytest

from tests.mcp.clients import add
from tests.support import THREAD, wait_for


@pytest.mark.parametrize("mends", [True, False])
def test_the_round_waits_for_the_turn_and_only_an_overlooked_rejection_is_sent_back(crew, cockpit, connect, mends):
    cockpit.json("session", "start", "--thread-id", THREAD, "--question", "Why?", "--blind", "--agent", "Red=external")
    agent = crew.add("Amber", "--role", "hypothesis_generator", hooks=True, on_submit="working")
    wait_for(lambda: cockpit.json("queue", "list", "--all")[-1]["status"] == "delivered")
    tools = connect("Amber")

    tools("submit_deltas", deltas=[add("Cache"), {"operation": "ADD"}])
    if mends:
        assert [one["id"] for one in tools("submit_deltas", deltas=[add("Cache"), add("Disk")])["applied"]] == ["H2"]
    assert tools("get_status")["blind"]

    agent.order(finish=True, reply="That is all.")
    if mends:
        wait_for(lambda: not tools("get_status")["blind"])
        assert (cockpit.json("queue", "list"), len(agent.prompts)) == ([], 1)
    else:
        assert "was not merged in full" in wait_for(lambda: agent.prompts[1:])[0]
        assert tools("get_status")["blind"]
