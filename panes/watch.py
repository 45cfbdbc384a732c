"""Keeps the latest frame of each agent's pane, by control mode or by polling."""

import asyncio
import os
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from panes.control import PAUSED, ControlClient
from panes.errors import PaneError
from panes.screen import PANE_FORMAT, Frame, Pane
from panes.terminal import remind_server
from panes.tmux import LIST_PANES, Tmux, parse_panes

Backend = Literal["auto", "control", "poll"]

_RESCAN_SECONDS = 2
_GLANCE_SECONDS = 0.2
_POLL_SECONDS = 0.1
_CALM_POLL_SECONDS = 0.25
_FLOOD_BYTES = 32 * 1024
_PAUSE_SECONDS = 1
# More requests than this at once could overfill the pipe to tmux.
_LOOKS_AT_ONCE = 32


class Watcher(ABC):
    """`changed` is called after `frames`, which is keyed by agent, or `problem` has changed."""

    def __init__(self, tmux: Tmux, changed: Callable[[], None], *, thread: str | None, gap: float) -> None:
        self.frames: dict[str, Frame] = {}
        self.problem = ""
        # True once every pane has been looked at, so that a missing frame means a missing pane.
        self.ready = False
        self._tmux, self._changed, self._thread, self._gap = tmux, changed, thread, gap
        self._wake = asyncio.Event()
        self._relist = True

    def poke(self) -> None:
        """Look for new panes now."""
        self._relist = True
        self._wake.set()

    async def run(self) -> None:
        try:
            while True:
                self._wake.clear()
                before = (dict(self.frames), self.problem, self.ready)
                try:
                    delay, self.problem = await self._step(), ""
                except PaneError as error:
                    delay, self.problem, self._relist = _RESCAN_SECONDS, str(error), True
                    self._wake.clear()
                if before != (self.frames, self.problem, self.ready):
                    self._changed()
                await wait_for(self._wake, delay)
        finally:
            self._close()

    @abstractmethod
    async def _step(self) -> float:
        """Look once. Returns the seconds until the next look."""

    def _close(self) -> None:  # noqa: B027
        pass

    def _mine(self, panes: list[Pane]) -> dict[str, Pane]:
        """By id. Frames of panes that have gone are dropped."""
        mine = {pane.id: pane for pane in panes if self._thread in (None, pane.thread)}
        launches = {pane.launch for pane in mine.values()}
        self.frames = {agent: frame for agent, frame in self.frames.items() if frame.pane.launch in launches}
        return mine

    def _keep(self, frame: Frame) -> bool:
        if fresh := self.frames.get(frame.pane.agent) != frame:
            self.frames[frame.pane.agent] = frame
        return fresh


def watch(
    tmux: Tmux, backend: Backend, changed: Callable[[], None], *, thread: str | None = None, gap: float = 0.1
) -> Watcher:
    """`gap` is the least time between two captures of one pane."""
    poll = backend == "poll" or _control_crashes(tmux, insisted=backend == "control")
    return (PollingWatcher if poll else ControlWatcher)(tmux, changed, thread=thread, gap=gap)


def glance(tmux: Tmux) -> list[Frame]:
    """Every agent's pane as it is now, or nothing if tmux is not quick to say."""
    hurried = replace(tmux, timeout=_GLANCE_SECONDS)
    with suppress(PaneError):
        return hurried.frames(ids)[1] if (ids := [pane.id for pane in hurried.panes()]) else []
    return []


def _control_crashes(tmux: Tmux, *, insisted: bool) -> bool:
    """tmux 3.2 dies whenever a pane ends with output still due to a control client, so there nobody can insist."""
    try:
        return tmux.version < (3, 3) or (not insisted and sys.platform == "darwin" and (3, 4) <= tmux.version <= (3, 6))
    except PaneError:
        return True


async def wait_for(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()


class PollingWatcher(Watcher):
    """One tmux process a tick, however many panes. The next tick waits for this one, so none pile up."""

    _ids: tuple[str, ...] = ()
    _active_at = 0.0

    async def _step(self) -> float:
        panes, frames = await asyncio.to_thread(self._tmux.frames, self._ids)
        mine = self._mine(panes)
        if [frame for frame in frames if frame.pane.id in mine and self._keep(frame)]:
            self._active_at = time.monotonic()
        known, self._ids = self._ids, tuple(mine)
        if known != self._ids:
            return 0
        self.ready = True
        if not mine:
            return _RESCAN_SECONDS
        return _POLL_SECONDS if time.monotonic() - self._active_at < 2 else _CALM_POLL_SECONDS


@dataclass
class _Traffic:
    pane: Pane
    dirty: bool = True
    size: int = 0
    looked_at: float = 0
    paused_until: float | None = None


class _Exits:
    """Calls `ended` soon after a process ends, on Linux, where tmux can miss a death and so not report it."""

    def __init__(self, ended: Callable[[], None]) -> None:
        self._ended = ended
        self._handles: dict[int, int] = {}

    def follow(self, pids: set[int]) -> None:
        loop = asyncio.get_running_loop()
        for pid in self._handles.keys() - pids:
            loop.remove_reader(self._handles[pid])
            os.close(self._handles.pop(pid))
        for pid in pids - self._handles.keys():
            if sys.platform == "linux" and hasattr(os, "pidfd_open"):
                with suppress(OSError):
                    self._handles[pid] = os.pidfd_open(pid)
                    loop.add_reader(self._handles[pid], self._report, pid)

    def _report(self, pid: int) -> None:
        loop = asyncio.get_running_loop()
        loop.remove_reader(self._handles[pid])
        loop.call_later(_POLL_SECONDS, self._ended)


class ControlWatcher(Watcher):
    """Output only marks a pane as dirty; a capture then reads it. A pane that floods is paused and polled."""

    def __init__(self, tmux: Tmux, changed: Callable[[], None], *, thread: str | None, gap: float) -> None:
        super().__init__(tmux, changed, thread=thread, gap=gap)
        # A client hears only its own session, so there is one for each thread.
        self._clients: dict[str, ControlClient] = {}
        self._traffic: dict[str, _Traffic] = {}
        self._listed_at = 0.0
        self._exits = _Exits(self.poke)

    async def _step(self) -> float:
        if self._relist or time.monotonic() - self._listed_at >= _RESCAN_SECONDS:
            await self._list()
        now = time.monotonic()
        due = [traffic for traffic in self._traffic.values() if self._due(traffic) <= now]
        for start in range(0, len(due), _LOOKS_AT_ONCE):
            looks = map(self._look, due[start : start + _LOOKS_AT_ONCE])
            for outcome in await asyncio.gather(*looks, return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome
        if lost := [traffic.pane.id for traffic in due if self._clients[traffic.pane.session].closed]:
            # Someone detached our client, or its session has gone. A pane must not seem lost for that.
            self._relist = True
            for frame in (await asyncio.to_thread(self._tmux.frames, lost))[1]:
                self._keep(frame)
            await asyncio.sleep(_POLL_SECONDS)
        self.ready = True
        return min([self._listed_at + _RESCAN_SECONDS, *map(self._due, self._traffic.values())]) - time.monotonic()

    def _due(self, traffic: _Traffic) -> float:
        if traffic.paused_until is not None:
            return traffic.looked_at + _POLL_SECONDS
        return traffic.looked_at + self._gap if traffic.dirty else float("inf")

    async def _list(self) -> None:
        self._relist, self._listed_at = False, time.monotonic()
        self._clients = {session: client for session, client in self._clients.items() if not client.closed}
        lines = (await next(iter(self._clients.values())).ask(LIST_PANES))[0] if self._clients else None
        mine = self._mine(await asyncio.to_thread(self._tmux.panes) if lines is None else parse_panes(lines))
        sessions = {pane.session for pane in mine.values()}
        attached = sessions - self._clients.keys()
        for session in self._clients.keys() - sessions:
            self._clients.pop(session).close()
        for session in attached:
            self._clients[session] = ControlClient(self._tmux, session, self._heard, self.poke)
        self._exits.follow({pane.pid for pane in mine.values() if not pane.dead})
        known, self._traffic = self._traffic, {}
        for pane in mine.values():
            same = pane.id in known and pane.session not in attached
            traffic = self._traffic[pane.id] = known[pane.id] if same else _Traffic(pane)
            frame = self.frames.get(pane.agent)
            traffic.pane, traffic.dirty = pane, traffic.dirty or frame is None or frame.pane != pane

    def _heard(self, pane_id: str, size: int) -> None:
        if (traffic := self._traffic.get(pane_id)) is None:
            return
        if size == PAUSED:
            traffic.paused_until = time.monotonic() + _PAUSE_SECONDS
        traffic.size += size
        if not traffic.dirty:
            traffic.dirty = True
            self._wake.set()

    async def _look(self, traffic: _Traffic) -> None:
        client, pane_id, now = self._clients[traffic.pane.session], traffic.pane.id, time.monotonic()
        flooding, traffic.size, traffic.dirty, traffic.looked_at = traffic.size > _FLOOD_BYTES, 0, False, now
        if client.closed:
            return
        if flooding and traffic.paused_until is None:
            traffic.paused_until = now + _PAUSE_SECONDS
            await client.ask(("refresh-client", "-A", f"{pane_id}:pause"))
        elif traffic.paused_until is not None and now >= traffic.paused_until:
            traffic.paused_until = None
            await client.ask(("refresh-client", "-A", f"{pane_id}:continue"))
        seen = None if client.closed else await client.look(pane_id, PANE_FORMAT)
        if seen and (pane := Pane.parse(seen[0])):
            self._keep(Frame.of(pane, seen[1]))
            remind_server(pane)

    def _close(self) -> None:
        self._exits.follow(set())
        for client in self._clients.values():
            client.close()
