"""Tells an agent's CLI how to start the cockpit's MCP server. Who the agent is comes from its pane's variables."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from panes.hook_settings import PANE_ONLY, SERVER_NAME
from panes.profile import Profile

# What the server needs to find its lab, its key, its database and its code.
_VARIABLES = ("COCKPIT_", "XDG_", "PG", "PYTHON")


def settings(*arguments: str) -> dict[str, Any]:
    """-P, because an agent's folder may hold a `cockpit` or an `mcp` of its own."""
    return {
        "mcpServers": {SERVER_NAME: {"command": sys.executable, "args": ["-P", "-m", "cockpit", "mcp", *arguments]}}
    }


def is_given(lab: Lab, profile: Profile) -> bool:
    return lab.usable_settings.mcp.access != "off" and bool(profile.mcp.args or profile.mcp.in_project_settings)


def arguments(lab: Lab, profile: Profile, *, read_only: bool) -> list[str]:
    """Templates for the command line."""
    if not is_given(lab, profile):
        return []
    # A read-only agent does all its work through the tools, and its CLI refuses whatever it would have to ask.
    return [*profile.mcp.args, *(profile.mcp.allow_args if read_only or _is_allowed(lab) else ())]


def values(folder: Path, profile: Profile, variables: Iterable[str]) -> dict[str, str]:
    """What those templates may hold. `variables` are the names that the pane will have."""
    path, server = folder / "mcp.json", _entry(profile)
    write_whole(path, json.dumps({"mcpServers": {SERVER_NAME: server}}))
    quoted = {
        "mcp_command_quoted": server["command"],
        "mcp_args_quoted": server["args"],
        "mcp_variables_quoted": sorted(name for name in variables if name.startswith(_VARIABLES)),
    }
    return {"mcp_config": str(path)} | {name: json.dumps(value, ensure_ascii=False) for name, value in quoted.items()}


def project_entry(lab: Lab, profile: Profile) -> dict[str, Any] | None:
    """For a CLI that takes servers only from its settings file."""
    if not (is_given(lab, profile) and profile.mcp.in_project_settings):
        return None
    return _entry(profile) | (profile.mcp.allow_keys if _is_allowed(lab) else {})


def _entry(profile: Profile) -> dict[str, Any]:
    return {**settings(PANE_ONLY)["mcpServers"][SERVER_NAME], **profile.mcp.keys}


def _is_allowed(lab: Lab) -> bool:
    return lab.settings.mcp.access == "allow"
