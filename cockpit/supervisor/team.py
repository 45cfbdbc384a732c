"""What a supervisor does besides, when its lab is shared with other hosts."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path

from cockpit.agents import approvals
from cockpit.agents.remote import heartbeat
from cockpit.agents.remote.screens import Camera
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import Sighting
from cockpit.errors import CockpitError
from cockpit.lab import host, hosts, provenance
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.threads import rounds
from cockpit.threads.team import adopting, forwarding, guarding, serving
from cockpit.threads.team.forgeries import Forgeries
from panes.screen import Frame

_RETRY_SECONDS = 1


class Team:
    def __init__(self, lab: Lab, forgeries: Forgeries, begin: Callable[[Coroutine[None, None, None]], None]) -> None:
        self._lab, self._begin = lab, begin
        self._camera, self._forgeries = Camera(lab), forgeries
        self._head = -1
        self._serving: set[int] = set()
        self._told: tuple[dict[str, Sighting], list[str]] | None = None
        self._beat_due = 0.0

    def follow_ledger(self, now: float) -> list[float]:
        """Act on what other hosts have written. Returns times at which to be called again."""
        lab = self._lab
        for request in set(serving.waiting(lab)) - self._serving:
            self._serving.add(request)
            self._begin(self._serve(request))
        if (head := lab.ledger.head()) == self._head:
            return []
        if hosts.key_of(lab, host.host_id(lab)) != provenance.signer(lab).public.id:
            hosts.introduce(lab, COCKPIT)
            self._told = None
        adopting.claim_inherited(lab)
        forwarding.fetch(lab)
        rounds.move_on(lab)
        if self._forgeries.check_some():
            return [now]
        self._head = head
        return []

    def show(
        self, agents: Sequence[Agent], seen: Mapping[str, Sighting], frames: Mapping[str, Frame], now: float
    ) -> list[float | None]:
        lab, states = self._lab, dict(seen)
        for agent in agents:
            if (sighting := seen[agent.name]).state == "approval":
                states[agent.name] = replace(sighting, exact=approvals.exact_text(lab, agent, sighting.dialog))
        if (news := (told := (states, heartbeat.takes(lab))) != self._told) or now >= self._beat_due:
            heartbeat.beat(lab, {name: asdict(state) for name, state in states.items()}, wake=news)
            self._told, self._beat_due = told, now + lab.settings.team.silence_seconds / 4
        screens = {name: frame.screen for name, frame in frames.items()}
        return [self._beat_due, self._camera.serve(agents, screens, now)]

    def leave(self, seen: Mapping[str, Sighting]) -> None:
        """Another host takes over at once. Only the states of agents that have ended stay true."""
        with suppress(CockpitError):
            ended = {name: asdict(state) for name, state in seen.items() if state.state == "dead"}
            heartbeat.beat(self._lab, ended, wake=True, running=False)

    def lets_gate_answer(self, agent: Agent) -> bool:
        return not self._lab.settings.reflexes.auto_approve or guarding.rulings_are_own(self._lab, agent)

    async def _serve(self, request: int) -> None:
        try:
            await asyncio.to_thread(_serve, self._lab.root, request)
        except Exception:
            logging.exception("Request %s could not be served.", request)
            await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self._serving.discard(request)


def _serve(root: Path, request: int) -> None:
    with closing(Lab(root)) as lab:
        serving.serve(lab, request)
