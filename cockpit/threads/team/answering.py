"""The approvals of every host in one queue. Only an agent's own host presses the key, so one answer wins."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cockpit.agents import approvals
from cockpit.agents.approvals import Approval, ApprovalDecided, ApprovalLapsed
from cockpit.agents.remote import placement, requests
from cockpit.agents.remote.requests import Requests
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import Sighting, observe
from cockpit.errors import Refused
from cockpit.lab import hosts
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.reflexes.gate.permits import DecisionAnswered
from cockpit.threads.answers import permits
from cockpit.threads.reflexes import approving, holding
from panes.dialogs import Choice


def pending(lab: Lab, agents: Sequence[Agent], sightings: Mapping[str, Sighting] | None = None) -> list[Approval]:
    """Oldest first."""
    remote = [agent for agent in agents if not placement.is_local(lab, agent)]
    waiting = approving.pending(lab, [agent for agent in agents if agent not in remote], sightings)
    # The Gate's advice on a dialog rests on the files of the agent's host.
    waiting += approvals.pending(lab, remote, sightings)
    waiting += [holding.as_approval(lab, agent, held) for agent in remote for held in holding.held_for(lab, agent)]
    waiting += permits.pending(lab, [agent for agent in agents if agent not in remote])
    where = {agent.name: placement.host_name(lab, agent) for agent in agents}
    return sorted((replace(one, host=where[one.agent]) for one in waiting), key=lambda approval: approval.since)


def answer(lab: Lab, approval_id: str, wanted: str, actor: str) -> tuple[Approval, Choice]:
    agent = lab.ledger.fold(Roster).find(approval_id.rpartition(":")[0])
    try:
        if agent and not placement.is_local(lab, agent):
            return _answer_remotely(lab, agent, approval_id, wanted, actor)
        if permits.ID.fullmatch(approval_id):
            return permits.answer(lab, approval_id, wanted, actor)
        return approving.answer(lab, approval_id, wanted, actor)
    except Refused as error:
        if error.code == "APPROVAL_STALE" and agent and (first := _first_answer(lab, agent, approval_id)):
            late = Refused(error.code, f"{first[0]} answered that request first: {first[1]}. Yours was not sent.")
            late.details = {"answered_by": first[0], "choice": first[1]}
            raise late from error
        raise


def _answer_remotely(lab: Lab, agent: Agent, approval_id: str, wanted: str, actor: str) -> tuple[Approval, Choice]:
    seen = observe(lab, [agent])
    approval = next((one for one in pending(lab, [agent], seen) if approvals.is_named(approval_id, one)), None)
    if approval is None and seen[agent.name].state == "unreachable":
        raise Refused("HOST_UNREACHABLE", f"{agent.name} {seen[agent.name].note}, so nothing was answered.")
    if approval is None:
        raise approvals.stale(agent)
    chosen = requests.ask(lab, agent, "answer", actor, approval=approval.id, choice=wanted)
    return approval, Choice(str(chosen["key"]), str(chosen["label"]))


def _first_answer(lab: Lab, agent: Agent, approval_id: str) -> tuple[str, str] | None:
    """Who gave it, and what it was. Nothing in a lab whose one operator has no name."""
    found, wanted = None, approval_id.casefold()
    kinds = [ApprovalDecided.KIND, ApprovalLapsed.KIND, DecisionAnswered.KIND]
    for event in lab.ledger.read(thread=agent.thread, kinds=kinds):
        if event.kind == DecisionAnswered.KIND:
            said = event.body(DecisionAnswered)
            if wanted == f"{agent.name}:g{said.decision}".casefold():
                who = _asker(lab, wanted, event.seq) or hosts.operator_at(lab, event.actor, event.seq)
                found = who, "Yes" if said.granted else "No"
        elif event.kind == ApprovalLapsed.KIND:
            found = None if approvals.is_same(approval_id, event.body(ApprovalLapsed).request_id) else found
        elif approvals.is_same(approval_id, (decided := event.body(ApprovalDecided)).request_id):
            found = "The Gate" if event.actor == COCKPIT else decided.operator, decided.choice
    return found if found and found[0] else None


def _asker(lab: Lab, approval_id: str, answered_at: int) -> str:
    """The remote operator on whose behalf a host recorded that answer."""
    known = lab.ledger.fold(Requests)
    for seq in sorted(seq for seq in known.taken if seq < answered_at):
        event, failed = lab.ledger.get(seq), seq in known.ended and known.ended[seq][1].code
        about = event.body(requests.HostAsked).details if event and not (event.redacted or failed) else {}
        if event and about.get("approval", "").casefold() == approval_id:
            return hosts.operator_at(lab, event.actor, seq)
    return ""
