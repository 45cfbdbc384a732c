"""The SDK's own client, on a server in this process."""

import json
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client

from cockpit.mcp import server
from cockpit.mcp.caller import Caller
from cockpit.mcp.pages import REPLY_BYTES


def add(name, **more):
    payload = {"name": name, "claim": f"{name} slows it.", "mechanism": "It waits.", "anchors": ["inference"]}
    return {"operation": "ADD", "section": "hypothesis_slate", "payload": payload | more}


@dataclass
class Tools:
    portal: BlockingPortal
    client: Client

    def listed(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def raw(self, name, /, **arguments):
        """Every reply of every test is held to the bound, and its text to its structure."""
        result = self.portal.call(self.client.call_tool, name, arguments)
        assert sum(len(part.text.encode()) for part in result.content) <= REPLY_BYTES
        first, structured = json.loads(result.content[0].text), result.structured_content
        assert first == (structured["result"] if isinstance(first, list) else structured)
        return result

    def __call__(self, name, /, **arguments):
        result = self.raw(name, **arguments)
        assert not result.is_error, result.content[0].text
        return json.loads(result.content[0].text)

    def error(self, name, /, **arguments):
        result = self.raw(name, **arguments)
        assert result.is_error, result.content[0].text
        return result.structured_content["error"]

    def pages(self, name, /, **arguments):
        """A reply that is cut in one place, and every page behind it."""
        found = [self.raw(name, **arguments).structured_content]
        while more := found[-1].get("more"):
            (cut,) = more
            found.append(self.raw("read_more", cursor=cut["cursor"]).structured_content)
        return found


@pytest.fixture
def connect(lab):
    with start_blocking_portal() as portal, ExitStack() as stack:

        def connected(agent="", thread=""):
            client = Client(server.build(Caller(lab.root, agent, thread)))
            return Tools(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

        yield connected


@pytest.fixture
def blue(connect, thread):
    return connect("BlueLake")


@pytest.fixture
def red(connect, thread):
    return connect("RedForest")


@pytest.fixture
def blind(cockpit, thread):
    cockpit.json("session", "policy", "--blind")
    cockpit.json("session", "advance")
