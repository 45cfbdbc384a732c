"""The hosts of a shared lab, as a listing."""

from typing import Any

from cockpit.agents.remote import heartbeat, placement
from cockpit.agents.roster import Roster
from cockpit.lab import host, hosts
from cockpit.lab.hosts import Hosts
from cockpit.lab.lab import Lab
from cockpit.threads.directory import Directory
from cockpit.threads.team import leading


def listed(lab: Lab, actor: str) -> list[dict[str, Any]]:
    """A host that has no agent running has no supervisor, and is not missed."""
    if lab.ledger.store.shared and lab.ledger.own_key():
        hosts.introduce(lab, actor)
    agents, found = list(lab.ledger.fold(Roster).agents.values()), []
    leaders = {thread: leading.leader(lab, thread) for thread in lab.ledger.fold(Directory).open()}
    for one, (_, seen) in list(lab.ledger.fold(Hosts).all.items()):
        said, here = heartbeat.latest(lab, one), one == host.host_id(lab)
        own = [agent for agent in agents if placement.host_of(agent) == one]
        missed = said is None and any(agent.spec.pane and not agent.stopped for agent in own)
        found.append(
            {
                "name": hosts.name_of(lab, one),
                "id": one,
                "here": here,
                "operator": seen.operator,
                "state": "running" if said and said.running else "unreachable" if missed else "resting",
                "takes": heartbeat.takes(lab) if here else said.takes if said else None,
                "agents": [agent.name for agent in own],
                "leads": [thread for thread, leader in leaders.items() if leader == one],
                "key": seen.key,
                "clock": heartbeat.clock_fault(lab, one) or None,
            }
        )
    return found
