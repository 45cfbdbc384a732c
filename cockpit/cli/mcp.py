"""`cockpit mcp`."""

import json
import os
import sys

from cockpit import collector
from cockpit.cli.framework import Answer, Call, arg, clipped, command, flag, some_text, table, usage_error
from cockpit.errors import Refused
from cockpit.lab.names import spelled

_AGENT = arg("--agent", "act only as this agent (default: this pane's agent, if any)", type=some_text, metavar="NAME")


@command(
    "mcp",
    "Serve the lab's tools over MCP, on standard input and output",
    _AGENT,
    flag("--pane-only", "offer no tools outside an agent's pane. Spawned agents' servers are started with this"),
)
def serve(call: Call) -> int:
    if sys.stdin.isatty():
        raise usage_error("This is for an MCP client to run. `cockpit mcp config` prints the settings for one.")
    from cockpit.mcp.caller import Caller

    agent, caller = _agent(call), None
    if agent or not call.args.pane_only:
        caller = Caller(call.lab.root, agent, call.args.thread_id or os.environ.get("COCKPIT_THREAD", ""))
    collector.pause()
    from cockpit.mcp import sdk

    sdk.load()
    from cockpit.mcp import server

    collector.resume()
    server.serve(caller)
    return 0


@command("mcp tools", "List the tools that agents get")
def list_tools(call: Call) -> Answer:
    from cockpit.lab.lab import find_root
    from cockpit.lab.settings import load_settings
    from cockpit.mcp import tools

    unlisted = tools.unlisted(root := find_root(call.args.lab), load_settings(root), "")
    found = [one for one in tools.load().values() if one.name not in unlisted]
    data = [{"name": one.name, "description": one.description, "input_schema": one.schema} for one in found]
    return Answer(data, table([one.name, clipped(one.description.partition(". ")[0].rstrip("."), 90)] for one in found))


@command("mcp config", "Print the settings that give the tools to an agent that you run yourself", _AGENT)
def config(call: Call) -> Answer:
    from cockpit.agents import tool_server
    from cockpit.mcp.caller import check_agent_name

    agent = _agent(call)
    arguments = ["--lab", str(call.lab.root), *(["--agent", check_agent_name(agent)] if agent else [])]
    data = tool_server.settings(*arguments, *(["--thread-id", call.thread] if call.args.thread_id else []))
    return Answer(data, json.dumps(data, indent=2, ensure_ascii=False))


def _agent(call: Call) -> str:
    own, named = os.environ.get("COCKPIT_AGENT", ""), call.args.agent
    if own and named and not spelled(named, [own]):
        raise Refused(
            "WRONG_SENDER", f"This is {own}'s pane, so a server here can't act as {named}. Leave --agent out."
        )
    return own or named or ""
