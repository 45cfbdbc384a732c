"""The states of other hosts' agents, as their supervisors tell them."""

import time
from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from cockpit.agents.remote import heartbeat, placement
from cockpit.agents.remote.heartbeat import Heartbeat
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import Sighting
from cockpit.lab.lab import Lab

# An agent is recorded before its supervisor has started, or has seen its pane.
_BIRTH_SECONDS = 10
_SIGHTING = TypeAdapter(Sighting)


def observe(lab: Lab, agents: Sequence[Agent]) -> dict[str, Sighting]:
    heard = {host: heartbeat.latest(lab, host) for host in set(map(placement.host_of, agents))}
    return {agent.name: _sighting(lab, agent, heard[placement.host_of(agent)]) for agent in agents}


def _sighting(lab: Lab, agent: Agent, said: Heartbeat | None) -> Sighting:
    if agent.stopped:
        return Sighting("dead", 0, agent.launch, note="was stopped")
    if said and (told := said.agents.get(agent.name, {})).get("launch") == agent.launch:
        try:
            return _SIGHTING.validate_python(told)
        except ValidationError:
            return Sighting("unknown", 0, agent.launch, note="is in a state that this release does not know")
    starting = Sighting("starting", agent.launched_at, agent.launch)
    patience = min(_BIRTH_SECONDS, lab.usable_settings.team.silence_seconds)
    if lab.ledger.store.shared and abs(time.time() - agent.launched_at) < patience:
        return starting
    where = placement.host_name(lab, agent)
    note = f"is unknown to the supervisor on {where}" if said and said.running else f"is on {where}, which is silent"
    if not said and (fault := heartbeat.clock_fault(lab, placement.host_of(agent))):
        note = f"can't be seen: {fault}"
    return replace(starting, state="unreachable", since=0, note=note, forbids_release=note)
