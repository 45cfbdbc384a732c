"""The tools. To add some, declare them with `@tool` or `group` in a module here, and name it below."""

import importlib
from pathlib import Path

from cockpit.lab.settings import Settings
from cockpit.mcp import reflexes as screening
from cockpit.mcp.toolbox import TOOLS, Group, Tool

MODULES = (
    "research",
    "copies",
    "agent_mail",
    "search",
    "reservations",
    "mail",
    "memory",
    "workgroup",
    "reflexes",
    "rules",
    "paging",
)


def load() -> dict[str, Tool | Group]:
    for name in MODULES:
        importlib.import_module(f"{__name__}.{name}")
    return TOOLS


def unlisted(root: Path | None, settings: Settings, agent: str) -> set[str]:
    """Return the tools that would be of no use to this agent. They can still be called."""
    load()
    from cockpit.mcp.tools import copies

    return screening.unlisted(settings) | copies.unlisted(root, agent)
