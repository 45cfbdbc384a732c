"""The tools. To add some, declare them with `@tool` or `group` in a module here, and name it below."""

import importlib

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
