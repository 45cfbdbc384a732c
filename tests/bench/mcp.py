"""The MCP server, as a real process under the SDK's client."""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from cockpit.lab.lab import Lab
from tests.bench.research import long_thread
from tests.support import Cockpit

_STARTS, _CALLS = 5, 50


def run():
    """Yields (name, measured, target, unit)."""
    for messages, target in ((50, 2500), (5000, 2500)):
        with tempfile.TemporaryDirectory() as folder:
            lab = Lab.create(Path(folder))
            long_thread(lab, messages)
            lab.close()
            entry = Cockpit(lab.root).json("mcp", "config", "--agent", "Agent0")["mcpServers"]["cockpit"]
            parameters = StdioServerParameters(**entry, env=dict(os.environ))
            # The first start may have to compile the modules.
            runs = [asyncio.run(_session(parameters)) for _ in range(1 + _STARTS)][1:]
        first, later = (statistics.median(times) for times in zip(*runs, strict=True))
        yield f"MCP: spawn to the first call's answer, {messages:,} messages", first, target, "ms"
        yield f"MCP: a signed, durable message by tool, {messages:,} messages", later, None, "ms"


async def _session(parameters):
    """In milliseconds on the clock: the first answer, and the median of later ones."""
    start = time.perf_counter()
    async with Client(parameters) as client:
        await client.list_tools()
        status = await client.call_tool("get_status", {})
        first = time.perf_counter() - start
        assert status.structured_content["funnel"]["proposed"] == 5
        later = []
        for _ in range(_CALLS):
            start = time.perf_counter()
            assert not (await client.call_tool("send_message", {"body_md": "Noted."})).is_error
            later.append(time.perf_counter() - start)
    return first * 1000, statistics.median(later) * 1000
