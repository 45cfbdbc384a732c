"""Keeps the latest screen of each pane on view that belongs to another host."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cockpit.agents.remote.screens import Viewer
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from panes.screen import Screen
from panes.watch import wait_for

_FRAME_SECONDS = 0.08
_BLANK_SECONDS = 0.25


class RemotePanes:
    """Frames ring no bell, or each would wake every host. So it asks for them, and only while some are on view."""

    def __init__(self, root: Path, drew: Callable[[], None]) -> None:
        # By agent: its screen, or why there is none.
        self.seen: dict[str, Screen | str] = {}
        self._lab, self._drew, self._wanted = Lab(root), drew, frozenset[str]()
        self._viewer, self._changed = Viewer(self._lab), asyncio.Event()

    def want(self, names: frozenset[str]) -> None:
        if names != self._wanted:
            self._wanted = names
            self._changed.set()

    async def run(self) -> None:
        loop, looking = asyncio.get_running_loop(), ThreadPoolExecutor(1)
        while True:
            self._changed.clear()
            if (seen := await loop.run_in_executor(looking, self._look, self._wanted)) != self.seen:
                self.seen = seen
                self._drew()
            live = any(isinstance(one, Screen) for one in seen.values())
            await (
                wait_for(self._changed, _FRAME_SECONDS if live else _BLANK_SECONDS) if seen else self._changed.wait()
            )

    def _look(self, names: frozenset[str]) -> dict[str, Screen | str]:
        try:
            agents = self._lab.ledger.fold(Roster).agents
            return {name: self._viewer.look(agents[name]) for name in names if name in agents}
        except CockpitError as error:
            return dict.fromkeys(names, str(error))
