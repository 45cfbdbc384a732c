"""Finds the folders in which an agent's CLI may keep its transcripts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cockpit.agents.roster import MAX_AGENTS, Agent
from cockpit.lab.lab import Lab
from panes.errors import PaneError
from panes.transcript_search import Format

_ON = ("1", "true", "yes", "on")
_found_set: dict[tuple[str, str], bool] = {}


def usual(lab: Lab, agent: Agent, layout: Format) -> list[Path]:
    """Return the folders that are known without looking at the agent's processes."""
    recorded = [Path(agent.launched.codex_home)] if agent.launched and agent.launched.codex_home else []
    return list(dict.fromkeys([*recorded, layout.folder(os.environ, lab.root / agent.spec.cwd)]))


def in_use(lab: Lab, agent: Agent, layout: Format) -> list[Path]:
    """Return the folders that the agent's processes name. A wrapper script may have set one of its own."""
    return list(dict.fromkeys(layout.folder(env, lab.root / agent.spec.cwd) for env in _environments(lab, agent)))


def is_set(lab: Lab, agent: Agent, variable: str) -> bool:
    """Tell whether a variable is on in the agent's processes. They are looked at once in a launch."""
    if (key := (agent.launch, variable)) not in _found_set:
        if len(_found_set) >= 2 * MAX_AGENTS:
            _found_set.clear()
        _found_set[key] = any(env.get(variable, "").lower() in _ON for env in _environments(lab, agent))
    return _found_set[key]


def _environments(lab: Lab, agent: Agent) -> Iterator[dict[str, str]]:
    """Yield the environment of each process in the agent's pane that can be read."""
    import psutil

    with suppress(PaneError, psutil.Error):
        for pane in lab.tmux.panes():
            if pane.launch == agent.launch and pane.pid and not pane.dead:
                first = psutil.Process(pane.pid)
                for process in (first, *first.children(recursive=True)):
                    with suppress(psutil.Error, OSError):
                        if env := process.environ():
                            yield env
