"""A bad call is told what to do instead, and the server goes on."""

import json
import os
import shutil
import subprocess

from mcp import Client, StdioServerParameters

from cockpit.lab.lab import Lab
from cockpit.threads import participating
from tests.mcp.clients import add

NESTED = json.loads("[" * 80 + "]" * 80)
BAD = [
    ("send_mesage", {}, "UNKNOWN_TOOL", "Did you mean send_message?"),
    ("publish", {}, "UNKNOWN_TOOL", "operator's decisions are not tools"),
    ("send_message", {}, "BAD_ARGUMENTS", "body_md is missing. Call send_message(to?"),
    ("send_message", {"body": "x"}, "BAD_ARGUMENTS", "Did you mean body_md?"),
    ("send_message", {"body_md": {"a": 1}}, "BAD_ARGUMENTS", "body_md: Input should be a valid string"),
    ("send_message", {"body_md": "x", "importance": "grave"}, "BAD_ARGUMENTS", "'urgent'"),
    ("send_message", {"body_md": " "}, "USAGE", "no body"),
    ("send_message", {"body_md": "x" * (4 * 2**20 + 1)}, "TOO_LARGE", "4 MiB"),
    ("send_message", {"body_md": "x", "to": ["../../etc"]}, "BAD_NAME", "letters, digits"),
    ("send_message", {"body_md": "x", "thread_id": "a/b"}, "BAD_NAME", "letters, digits"),
    ("send_message", {"body_md": "x", "z" * 50_000: 1}, "BAD_ARGUMENTS", "no argument"),
    ("reply_message", {"message_id": 10**30, "body_md": "x"}, "BAD_ARGUMENTS", "message_id"),
    ("acknowledge_message", {"message_id": 999}, "UNKNOWN_MESSAGE", "no message 999"),
    ("fetch_inbox", {"limit": 0}, "BAD_ARGUMENTS", "greater than or equal to 1"),
    ("fetch_inbox", {"since_ts": "yesterday"}, "BAD_TIME", "Write it like"),
    ("submit_deltas", {}, "BAD_ARGUMENTS", "Give `deltas`"),
    ("submit_deltas", {"deltas": [7]}, "BAD_ARGUMENTS", "deltas.0"),
    ("get_status", {"thread_id": "nope"}, "UNKNOWN_THREAD", "Use one of: RS-"),
    ("whois", {"agent_name": "Nobody"}, "UNKNOWN_AGENT", "RedForest"),
    ("register_agent", {"model": "x" * 3000}, "TOO_LARGE", "Shorten"),
    ("workgroup", {}, "UNKNOWN_ACTION", "context, post"),
    ("workgroup", {"action": "post", "text": "x"}, "BAD_ARGUMENTS", "expected_view_version is missing"),
    ("read_more", {"cursor": "abc"}, "UNKNOWN_CURSOR", "first call again"),
]


def test_each_gets_its_cause_and_its_fix_and_records_nothing(blue, lab):
    head = lab.ledger.head()
    for name, arguments, code, words in BAD:
        error = blue.error(name, **arguments)
        assert (error["code"], words in error["message"]) == (code, True), error
    assert lab.ledger.head() == head


def test_deltas_past_a_limit_are_rejected_by_name(blue):
    for deltas, code in (([add("Deep", anchors=NESTED)], "TOO_DEEP"), ([{"operation": "x"}] * 1001, "TOO_MANY_DELTAS")):
        answer = blue("submit_deltas", deltas=deltas)
        assert ([one["code"] for one in answer["rejected"]], answer["applied"]) == ([code], [])


def test_what_a_model_plainly_meant_is_taken(blue, red):
    loose = {"to": '["RedForest, GreenValley"]', "cc": "", "bcc": None, "ack_required": "true", "subject": 7}
    sent = blue("send_message", body_md="x", convert_images=True, **loose)
    assert (sent["to"], sent["ack_required"], sent["subject"]) == (["RedForest", "GreenValley"], True, "7")
    assert red("mail", action="Read", message_id=str(sent["id"]), channel="", limit=0)["body_md"] == "x"
    assert len(blue("submit_deltas", deltas=add("Alone"))["applied"]) == 1


def test_a_fault_of_our_own_is_an_answer_too(blue, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(participating, "status_for", lambda *_: 1 / 0)
        assert blue.error("get_status")["code"] == "INTERNAL"
    assert blue("get_status")["round"] == 1


def test_it_outlives_broken_settings_and_never_writes_to_a_lab_that_has_gone(blue, lab, cockpit):
    blue("get_status")
    (lab.root / "cockpit.toml").write_text("[lint")
    assert blue("lint_artifact")["violations"]
    shutil.rmtree(lab.root)
    assert blue.error("send_message", body_md="Lost?")["code"] == "NO_LAB"
    Lab.create(lab.root)
    blue("send_message", body_md="Kept.")
    assert [one["body"] for one in cockpit.json("mail", "thread")] == ["Kept."]


async def test_the_printed_settings_start_a_server_that_the_sdk_can_use(cockpit, thread, tmp_path):
    (tmp_path / "mcp.py").write_text("raise SystemExit('a file of the project was imported')")
    entry = cockpit.json("mcp", "config", "--agent", "BlueLake")["mcpServers"]["cockpit"]
    async with Client(StdioServerParameters(**entry, env=dict(os.environ), cwd=tmp_path)) as client:
        listed = (await client.list_tools()).tools
        assert [tool.name for tool in listed] == [tool["name"] for tool in cockpit.json("mcp", "tools")]
        assert len(listed) <= 23
        assert len(json.dumps([tool.model_dump(exclude_none=True) for tool in listed])) < 20_000
        assert not (await client.call_tool("submit_deltas", {"deltas": [add("Cache")]})).is_error
    assert cockpit.json("delta", "list")["deltas"][0]["sender"] == "BlueLake"


def test_garbage_on_the_wire_ends_nothing_and_closing_it_ends_the_server(cockpit, thread, monkeypatch):
    monkeypatch.setenv("COCKPIT_AGENT", "BlueLake")
    with cockpit.process("mcp", "--pane-only", stdin=subprocess.PIPE, text=False) as server:

        def ask(number, method, params, before=b""):
            request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
            server.stdin.write(before + json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            return next(reply for line in server.stdout if (reply := json.loads(line)).get("id") == number)

        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
        assert "You are BlueLake" in ask(1, "initialize", hello)["result"]["instructions"]
        garbage = b'{"jsonrpc":"2.0","method":"notifications/initialized"}\nnot json\n\xff\xfe\n[1]\n' + b"[" * 99_999
        assert "error" in ask(
            2, "tools/call", {"name": "send_message", "arguments": {"body_md": "\ud800"}}, garbage + b"\n"
        )
        assert "error" in ask(3, "tools/call", {"name": "get_status", "arguments": [1]})
        for body, limit in (("a" * 2**25, "4 MiB"), (json.loads("[" * 300 + "]" * 300), "64")):
            refusal = ask(5, "tools/call", {"name": "send_message", "arguments": {"body_md": body}})["result"]
            assert f"limit of {limit}" in refusal["structuredContent"]["error"]["message"]
        assert ask(4, "tools/call", {"name": "get_status"})["result"]["structuredContent"]["you"] == "BlueLake"
        server.communicate(timeout=60)
    assert server.returncode == 0


def test_without_a_lab_it_says_so_at_once(cockpit, tmp_path):
    cockpit.root = tmp_path
    assert cockpit.error("mcp")["code"] == "NO_LAB"
