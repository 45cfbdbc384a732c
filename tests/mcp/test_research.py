"""Deltas, the artifact, status and lint."""

import pytest

from tests.mcp.clients import add
from tests.support import THREAD, fence

KILL_H9 = {"operation": "KILL", "section": "hypothesis_slate", "target_id": "H9", "payload": {"reason": "No."}}


def test_deltas_are_answered_at_once_and_belong_to_their_agent(blue, cockpit):
    answer = blue("submit_deltas", deltas=[add("Cache", id="H-cache"), KILL_H9, add("Disk")], text="I looked.")

    assert [(one["index"], one["id"]) for one in answer["applied"]] == [(0, "H1"), (2, "H2")]
    (rejected,) = answer["rejected"]
    assert (rejected["index"], rejected["code"]) == (1, "INVALID_TARGET")
    assert "H1" in rejected["fix"]
    assert [(one["index"], one["message"]) for one in answer["repairs"]] == [(0, "H-cache became H1")]
    listed = cockpit.json("delta", "list")["deltas"]
    assert [(one["sender"], one["message_id"]) for one in listed] == [("BlueLake", answer["message_id"])] * 2
    assert cockpit.json("intervention", "list") == []
    assert cockpit.json("verify")["ok"]


def test_fences_in_the_text_count_too_and_are_placed_by_line(blue):
    text = "Two more.\n" + fence("ADD", "hypothesis_slate", **add("Disk")["payload"]) + "```delta\n{oops\n```"
    answer = blue("submit_deltas", deltas=[add("Cache")], text=text)
    assert [{key: one[key] for key in one.keys() & {"index", "line"}} for one in answer["applied"]] == [
        {"index": 0},
        {"line": 3},
    ]
    assert [one["line"] for one in answer["rejected"]] == [6]


@pytest.mark.parametrize("claim", ["a\n```\nb\n```delta\n{}", "\u2028```\u2028\x85```\x0b\r", 'naïve 漢字 🧪 "\\'])
def test_no_text_in_a_delta_can_break_out_of_its_fence(blue, claim):
    answer = blue("submit_deltas", deltas=[add("First", claim=f"<{claim}>"), add("Second")])
    assert ([one["index"] for one in answer["applied"]], answer["rejected"]) == ([0, 1], [])
    assert blue("read_artifact", part="H1", format="json")["items"][0]["claim"] == f"<{claim}>"


def test_prose_is_rejected_and_an_empty_list_is_an_answer(blue, cockpit):
    assert [one["code"] for one in blue("submit_deltas", text="It is the cache.")["rejected"]] == ["NO_DELTAS"]
    assert not cockpit.json("session", "status")["agents"][0]["responded"]
    assert blue("submit_deltas", deltas=[])["rejected"] == []
    assert cockpit.json("session", "status")["agents"][0]["responded"]
    assert [one["purpose"] for one in cockpit.json("queue", "list", "--agent", "BlueLake", "--all")] == ["kickoff"]


def test_deltas_in_mail_are_answered_too(blue):
    sent = blue(
        "send_message", subject="DELTA[x]: one", body_md=fence("ADD", "hypothesis_slate", **add("A")["payload"])
    )
    assert [one["id"] for one in sent["deltas"]["applied"]] == ["H1"]
    assert "deltas" not in blue("send_message", body_md="Only talk.")


def test_a_closed_thread_takes_nothing(blue, cockpit):
    cockpit.json("session", "close")
    assert blue.error("submit_deltas", deltas=[add("Late")])["code"] == "THREAD_CLOSED"
    assert blue("get_status")["phase"] == "closed"


def test_the_artifact_status_and_lint_agree_with_the_commands(blue, cockpit):
    cockpit.drop("RedForest", "one.md", fence("ADD", "hypothesis_slate", **add("Dropped")["payload"]))

    assert "Dropped" in (markdown := blue("read_artifact")["markdown"])
    assert markdown in cockpit("session", "compile").out
    assert (
        blue("read_artifact", format="JSON")["sections"] == cockpit.json("session", "compile")["artifact"]["sections"]
    )
    assert blue("read_artifact", part="hypotheses") == blue("read_artifact", part="h1")
    assert "H1" in blue.error("read_artifact", part="H7")["message"]
    assert blue("lint_artifact") == cockpit.json("lint", status=1) | {"blind": False}
    status, printed = blue("get_status"), cockpit.json("session", "status")
    assert (status["you"], status["thread_id"], status["funnel"]) == ("BlueLake", THREAD, printed["funnel"])
    assert [one["responded"] for one in status["agents"]] == [False, True, False]
    assert status["hypotheses"] == [{"id": "H1", "state": "proposed", "name": "Dropped"}]


def test_an_agent_gets_its_own_thread_among_several(connect, cockpit, thread):
    cockpit.json("session", "start", "--thread-id", "other", "--question", "Why?", "--agent", "Amber=external:critic")
    assert connect("BlueLake")("get_status")["thread_id"] == THREAD
    assert connect("BlueLake")("get_status", thread_id="OTHER")["thread_id"] == "other"
    assert connect()("submit_deltas", agent_name="amber", deltas=[])["thread_id"] == "other"
    assert "with thread_id" in connect().error("get_status")["message"]
