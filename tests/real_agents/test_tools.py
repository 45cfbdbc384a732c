"""Each CLI starts the MCP server that it was given, and its model's calls reach the ledger."""

import json
import re
from pathlib import Path

import pytest

from cockpit.mcp import tools
from cockpit.mcp.pages import REPLY_BYTES
from tests.real_agents.driver import RealAgent
from tests.real_agents.mock import Call, JavaScript, Think
from tests.support import THREAD

CACHE = {"name": "Cold cache", "claim": "The cache is never hit.", "mechanism": "Its key changes.", "anchors": ["§1"]}
ADD = {"operation": "ADD", "section": "hypothesis_slate", "payload": CACHE}


def call(agent, name, /, **arguments):
    if agent.cli == "codex":
        return Call(name, arguments, namespace="mcp__cockpit")
    return Call(f"mcp__cockpit__{name}" if agent.cli == "claude" else f"mcp_cockpit_{name}", arguments)


def look_up(agent):
    """Claude Code and Codex show a model an MCP tool only once it has asked for it."""
    if agent.cli == "codex":
        return [JavaScript(r'text(ALL_TOOLS.map(tool => "\n" + tool.name).join(""));')]
    names = ",".join(f"mcp__cockpit__{name}" for name in tools.load())
    return [Call("ToolSearch", {"query": f"select:{names}", "max_results": 50})] * (agent.cli == "claude")


def told(agent):
    """All that the model has been sent, without the escapes of the JSON that it travels in."""
    return agent.model.requests[agent.cli][-1].everything.replace("\\", "")


def global_settings():
    home = Path.home()
    servers = json.loads((home / ".claude.json").read_bytes()).get("mcpServers")
    return servers, (home / ".gemini/settings.json").read_text(), "mcp" in (home / ".codex/config.toml").read_text()


def test_a_kickoff_is_answered_through_the_tools(newcomer, cockpit, lab):
    agent, before, closing = newcomer, global_settings(), Think("That is all.")
    agent.script(
        *look_up(agent),
        call(agent, "submit_deltas", deltas=[ADD, {"operation": "KILL", "section": "hypothesis_slate"}]),
        call(agent, "submit_deltas", deltas=[ADD | {"payload": CACHE | {"name": "Slow disk"}}]),
        call(agent, "send_message", sender_name="RedForest", subject="Forged", body_md="It is I."),
        call(agent, "send_message", to=["operator"], subject="Done", body_md="naïve 漢字 🧪"),
        closing,
    )
    roster = ("--agent", f"{agent.name}={agent.profile}:hypothesis_generator", "--blind")
    cockpit.json("session", "start", "--thread-id", THREAD, "--question", "Why is the build slow?", *roster)

    agent.until(lambda: agent.model.requests[agent.cli] and '"subject":"Done"' in told(agent).split("WRONG_SENDER")[-1])
    assert agent.heard("`submit_deltas`")
    # As a definition; or as a line in a list of tools to ask for.
    offered = r'(?:"name": "(?:mcp_+cockpit_+)?|\\nmcp__cockpit__)(\w+)'
    listed = {tool["name"] for tool in cockpit.json("mcp", "tools")}
    assert listed <= set(re.findall(offered, agent.model.requests[agent.cli][-1].everything))
    assert all(words in told(agent) for words in ('"id":"H1"', '"id":"H2"', "MISSING_TARGET", "WRONG_SENDER"))
    assert cockpit.json("session", "status")["blind"], "the round ended before the turn did"
    closing.finish()

    agent.until(lambda: not cockpit.json("session", "status")["blind"])
    mail = [one for one in cockpit.json("mail", "thread") if one["source"] != "cockpit"]
    assert {one["sender"] for one in mail} == {agent.name}
    assert [one["body"] for one in mail][2:] == ["naïve 漢字 🧪", "That is all."]
    assert cockpit.json("session", "compile")["applied"] == 2
    assert [(one["purpose"], one["status"]) for one in agent.prompts()] == [
        ("kickoff", "delivered"),
        ("repair", "failed"),
    ]

    cockpit.json("down")
    assert global_settings() == before
    assert not (lab.root / ".gemini").exists()


def test_the_first_prompt_has_the_tools_although_the_server_is_slow_to_start(newcomer, cockpit, tmp_path):
    mark = tmp_path / "slowed"
    slow = f"import sys, time\nif 'mcp' in sys.orig_argv:\n    open({str(mark)!r}, 'w').close()\n    time.sleep(12)\n"
    (tmp_path / "sitecustomize.py").write_text(slow)
    newcomer.script(*look_up(newcomer), call(newcomer, "send_message", body_md="Here."), "Sent.")
    agent = newcomer.add("--env", f"PYTHONPATH={tmp_path}")
    agent.send("Write to me.")
    assert agent.until(lambda: "Sent." in agent.replies() and agent.replies()) == ["Here.", "Sent."]
    assert [one["status"] for one in agent.prompts()] == ["delivered"]
    assert mark.exists()
    assert not any(
        event["body"]["problem"] for event in cockpit.json("ledger", "export") if event["kind"] == "turn.ended"
    )


def test_a_full_page_reaches_the_model_whole_after_a_restart(agent, cockpit):
    lines = [f"line-{number}" for number in range(3000)]
    cockpit.json("mail", "send", "--to", agent.name, "--subject", "Long", "--body", "\n".join(lines))
    agent.ask("Are you there?")
    assert cockpit.json("agent", "restart", agent.name)["outcome"] == "resumed"
    agent.reaches("idle")

    agent.script(*look_up(agent), call(agent, "fetch_inbox", include_bodies=True), "Read it.")
    agent.send("Read your mail.")
    agent.until(lambda: "Read it." in agent.replies())
    seen = re.findall(r"line-\d+", told(agent))
    assert seen[:700] == lines[:700]
    assert len("  ".join(seen)) > 0.8 * REPLY_BYTES
    assert "read_more for the rest" in told(agent)


def test_the_operator_can_have_each_call_approved(newcomer, cockpit, lab):
    (lab.root / "cockpit.toml").write_text('[mcp]\naccess = "ask"\n')
    agent = newcomer.add()
    agent.script(*look_up(agent), call(agent, "send_message", subject="Asked", body_md="May I?"), "Sent.")
    agent.send("Write to me.")
    request = agent.approval()
    assert re.search("send.message", request["request"], re.IGNORECASE)
    assert agent.replies() == []
    cockpit.json("approvals", "answer", request["id"], "yes")
    agent.until(lambda: agent.replies() == ["May I?", "Sent."])


@pytest.mark.parametrize("profile", ["gemini"])
def test_two_agents_that_share_a_settings_file_each_act_as_themselves(agent, cockpit, lab, model):
    other = RealAgent(cockpit, lab, model, agent.profile, "RedForest").add()
    for one in (agent, other):
        one.script(call(one, "send_message", body_md=f"I am {one.name}."), "Sent.")
        one.send("Say who you are.")
        one.until(lambda one=one: one.replies() == [f"I am {one.name}.", "Sent."])
