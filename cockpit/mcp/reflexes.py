"""What the reflexes make of the server's list of tools, and of its replies."""

from dataclasses import replace
from typing import Any

from cockpit.lab.settings import Settings
from cockpit.mcp.caller import Caller
from cockpit.mcp.pages import Listing

# These two give what was screened before.
_SCREENED = ("read_more", "read_output")


def unlisted(settings: Settings) -> set[str]:
    """They can still be called."""
    reflexes = settings.reflexes
    hidden = set() if reflexes.focus == "active" else {"read_output"}
    if reflexes.select != "active":
        return hidden | {"ask_for", "use_tool"}
    from cockpit.reflexes.select.tools import OPTIONAL

    return hidden | {one.name for one in OPTIONAL}


def screened(caller: Caller, tool: str, value: Any) -> Any:
    """Before it is cut into pages, so that no cut falls inside a secret."""
    if tool in _SCREENED or caller.lab.usable_settings.reflexes.sanitize == "off":
        return value
    from cockpit.threads.reflexes import sanitizing

    def lazily(inner: Any) -> Any:
        if not isinstance(inner, Listing):
            return inner
        return replace(inner, show=lambda item: screened(caller, tool, inner.show(item)))

    return sanitizing.for_reply(caller.lab, caller.reading(), f"a reply of {tool}", value, lazily)
