"""Finds the folders in which an agent's CLI may keep its transcripts."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cockpit.agents.roster import Agent
from cockpit.lab.lab import Lab
from panes.errors import PaneError
from panes.transcript_search import Format


def usual(lab: Lab, agent: Agent, layout: Format) -> list[Path]:
    """Return the folders that are known without looking at the agent's processes."""
    recorded = [Path(agent.launched.codex_home)] if agent.launched and agent.launched.codex_home else []
    return list(dict.fromkeys([*recorded, layout.folder(os.environ, lab.root / agent.spec.cwd)]))


def in_use(lab: Lab, agent: Agent, layout: Format) -> list[Path]:
    """Return the folders that the agent's processes name. A wrapper script may have set one of its own."""
    return list(dict.fromkeys(layout.folder(env, lab.root / agent.spec.cwd) for env in environments(lab, agent)))


def environments(lab: Lab, agent: Agent) -> Iterator[dict[str, str]]:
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
