"""The one way to any reply's next page."""

from typing import Any

from cockpit.mcp.caller import Caller
from cockpit.mcp.toolbox import tool


@tool(read_only=True)
def read_more(caller: Caller, cursor: str) -> Any:
    """Get the next part of a reply that was cut. Such a reply lists its cursors under `more`."""
    return caller.pages.behind(cursor)
