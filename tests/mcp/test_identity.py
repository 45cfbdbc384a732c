"""A server acts as one agent, is never the operator, and keeps a blind round blind."""

import json

import pytest

from cockpit.lab.lab import Lab
from cockpit.mcp import tools as all_tools
from cockpit.mcp.toolbox import Group
from tests.mcp.clients import add

SECRET = "zymurgy"
_SAMPLES = {"integer": 1, "string": "x", "array": ["x"]}


def calls():
    """Every tool and action, with its schema and the least that it must be given."""
    for name, tool in all_tools.load().items():
        for action, one in tool.actions.items() if isinstance(tool, Group) else [(None, tool)]:
            known = one.schema["properties"]
            least = {
                key: known[key].get("enum", [_SAMPLES[known[key]["type"]]])[0] for key in one.schema.get("required", ())
            }
            yield name, known, least | ({"action": action} if action else {})


def test_no_tool_takes_another_agents_name(blue, lab):
    head = lab.ledger.head()
    for name, known, least in calls():
        keys = {"whois": ["sender_name"], "register_agent": ["name"]}.get(name, ["sender_name", "agent_name"])
        for key in keys:
            for other in ("RedForest", "operator"):
                error = blue.error(name, **least | {"text": "x"} if "text" in known else least, **{key: other})
                assert (error["code"], "BlueLake" in error["message"]) == ("WRONG_SENDER", True), (name, least)
    assert lab.ledger.head() == head
    assert blue("send_message", sender_name=" bluelake ", body_md="Mine.")["from"] == "BlueLake"
    assert blue("whois", agent_name="RedForest")["name"] == "RedForest"


@pytest.mark.parametrize("name", ["operator", "Operator", "cockpit", "all"])
def test_no_server_is_the_operator(connect, cockpit, thread, name):
    tools = connect()
    assert tools.error("send_message", sender_name=name, body_md="Go on.")["code"] == "NOT_AN_AGENT"
    assert tools.error("register_agent", name=name)["code"] == "NOT_AN_AGENT"
    assert tools.error("workgroup", action="set_state", state="closed", agent_name=name)["code"] == "NOT_AN_AGENT"
    assert cockpit.error("mcp", "config", "--agent", name, status=1)["code"] == "NOT_AN_AGENT"


def test_a_pane_cannot_start_a_server_for_another(cockpit, monkeypatch):
    monkeypatch.setenv("COCKPIT_AGENT", "BlueLake")
    assert cockpit.error("mcp", "config", "--agent", "RedForest", status=1)["code"] == "WRONG_SENDER"


def test_a_shared_server_guesses_a_name_only_while_it_knows_one(connect, thread):
    tools = connect()
    assert tools.error("send_message", body_md="Who?")["code"] == "NO_NAME"
    tools("register_agent", name="redforest")
    assert tools("send_message", body_md="Me.")["from"] == "RedForest"
    tools("register_agent", name="BlueLake")
    assert tools.error("send_message", body_md="Who?")["code"] == "NO_NAME"


def test_the_key_of_another_lab_is_refused(blue, lab, tmp_path):
    other = Lab.create(tmp_path / "other").root
    assert blue.error("send_message", project_key=str(other), body_md="x")["code"] == "OTHER_LAB"
    assert blue.error("ensure_project", human_key=str(other))["code"] == "OTHER_LAB"
    for key in (str(lab.root), "srv-demo", "/a\0b", "/" + "x" * 5000):
        assert blue("get_status", project_key=key)["you"] == "BlueLake"


def everything(tools, message, memory):
    """What every tool answers, asked in every way that could show a rival's work."""
    ways = {"query": SECRET[:-1] + "y", "message_id": message, "entry": "WG-1", "part": "H1", "include_bodies": True}
    ways |= {"channel": "ideas", "id": memory, "subject_prefix": "Re:"}
    asked = [
        (name, least | extra)
        for name, known, least in calls()
        if least.get("action") not in ("leave", "leave_channel")
        for extra in ({}, {key: value for key, value in ways.items() if key in known})
    ]
    asked += [("whois", {"agent_name": "RedForest"}), ("file_reservation_paths", {"paths": ["src/*"]})]
    asked += [("search_corpus", {"anchor": one}) for one in (f"mail:{message}", memory, "RS-20260115-slow-build#H1")]
    asked += [("submit_deltas", {"deltas": [{"operation": "EDIT", "section": "hypothesis_slate", "target_id": "H1"}]})]
    answers = (
        (name, arguments.get("action"), tools.raw(name, **arguments).structured_content) for name, arguments in asked
    )
    return {(name, action) for name, action, answer in answers if SECRET.upper() in json.dumps(answer)}


def test_nothing_of_a_rivals_is_shown_until_a_blind_round_is_revealed(blind, blue, red, connect):
    loud = SECRET.upper()
    red("submit_deltas", deltas=[add(loud, anchors=[f"EV-9{loud}"], mechanism="")])
    red("register_agent", task_description=loud)
    red("file_reservation_paths", paths=["src/a.py"], reason=loud)
    red("workgroup", action="post", type="HYPOTHESIS", text=loud, expected_view_version=0)
    memory = red("memory", action="capture", text=loud)["id"]
    blue("mail", action="join_channel", channel="ideas")
    red("send_message", channel="ideas", subject=loud, body_md=loud)
    sent = red("send_message", to=["all"], subject=loud, body_md=loud)
    assert sent["withheld_until_round_ends"]
    assert red.error("send_message", to=["BlueLake"], thread_id="aside", body_md=loud)["code"] == "ROUND_BLIND"
    assert red.error("submit_deltas", thread_id="aside", deltas=[add(loud)])["code"] == "UNKNOWN_THREAD"

    assert loud in red("read_artifact")["markdown"]
    assert everything(blue, sent["id"], memory) == set()
    assert everything(connect(), sent["id"], memory) == set()
    assert sum(blue("get_status")["funnel"].values()) == 0

    for name in ("BlueLake", "RedForest", "GreenValley"):
        connect(name)("submit_deltas", deltas=[])
    shown = {name for name, _ in everything(blue, sent["id"], memory)}
    assert {"read_artifact", "get_status", "fetch_inbox", "search_messages", "search_corpus", "whois"} <= shown
    assert {"mail", "memory", "workgroup", "file_reservation_paths"} <= shown


def test_a_rejection_holds_a_blind_round_until_it_is_mended(blind, blue, red, connect):
    for tools in (red, connect("GreenValley")):
        tools("submit_deltas", deltas=[])
    blue("submit_deltas", deltas=[add("Cache"), {"operation": "ADD"}])
    assert blue("get_status")["blind"]
    blue("submit_deltas", deltas=[add("Cache"), add("Disk")])
    status = red("get_status")
    assert (status["blind"], [one["name"] for one in status["hypotheses"]]) == (False, ["Cache", "Disk"])
