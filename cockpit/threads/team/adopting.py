"""Making an agent this host's: one that came through a migration, or one whose host is gone."""

import os

from cockpit.agents import launch
from cockpit.agents.remote import heartbeat, placement
from cockpit.agents.roster import Agent, AgentAdopted, Roster
from cockpit.agents.sightings import observe, profile_of
from cockpit.errors import Refused
from cockpit.lab import host
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, check_operator
from cockpit.mail import messages
from cockpit.threads import staffing, vetting


def claim_inherited(lab: Lab) -> None:
    """So that the other hosts learn whose they are."""
    for agent in placement.local_agents(lab):
        if (agent.spec.pane or agent.spec.home) and placement.host_of(agent) != host.host_id(lab):
            _record(lab, agent, AgentAdopted(**agent.spec.model_dump()), COCKPIT)


def proposal(lab: Lab, name: str) -> AgentAdopted:
    """What would run here. Its variables, folder and worktree stay on the host that had them."""
    agent = lab.ledger.fold(Roster).get(name)
    if placement.is_local(lab, agent):
        if placement.is_runnable(lab, agent):
            raise Refused("NO_CHANGE", f"{agent.name} is this host's already.")
        return AgentAdopted(**agent.spec.model_dump())
    if (state := observe(lab, [agent])[agent.name].state) not in ("unreachable", "dead", "external"):
        raise Refused("AGENT_RUNNING", f"{agent.name} is {state} on {placement.host_name(lab, agent)}. Stop it first.")
    if state == "unreachable":
        heartbeat.check_clock(lab, placement.host_of(agent))
    return AgentAdopted(**agent.spec.model_dump(exclude={"cwd", "branch", "env_names", "home"}))


def adopt(lab: Lab, approved: AgentAdopted, actor: str) -> dict[str, str]:
    """`approved` is the proposal as the operator read it."""
    check_operator(actor, "adopt an agent")
    if approved.pane:
        launch.check_startable(lab, approved, dict(os.environ))
    with lab.ledger.transaction():
        agent = lab.ledger.fold(Roster).get(approved.name)
        _record(lab, agent, approved, actor)
    if not approved.pane:
        return {"agent": agent.name, "outcome": "adopted", "detail": "read from this host's inbox from now on"}
    return staffing.restart(lab, agent.name, actor)


def _record(lab: Lab, agent: Agent, spec: AgentAdopted, actor: str) -> None:
    with lab.ledger.transaction():
        messages.make_folders(lab, agent.name)
        spec.home = vetting.home_here(lab, profile_of(lab, agent))
        lab.ledger.append(spec, actor=actor, thread=agent.thread)
