"""Putting a new agent in another's place."""

from dataclasses import replace as changed

from cockpit.agents import launch
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent, Roster
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, check_name, check_operator
from cockpit.ledger.events import timestamp
from cockpit.mail import reservations
from cockpit.threads import roster_file, sending, staffing, vetting
from cockpit.threads.intake import take_in
from cockpit.threads.workgroups import handoffs, membership
from cockpit.threads.workgroups.scene import holding
from cockpit.workgroup.drafts import check_not_closed
from cockpit.workgroup.events import Json


def replace(lab: Lab, thread: str, old: str, new: str, actor: str, *, profile: str = "", note: str = "") -> Json:
    """The newcomer gets the other's roles, scopes, lease and reservations, and a handoff in its first prompt.

    Without a `profile` it also runs the same program. Nothing is changed unless it can be started.
    """
    check_operator(actor, "replace an agent")
    take_in(lab)
    agent = lab.ledger.fold(Roster).get(old, thread)
    if agent.spec.pane:
        placement.check_local(lab, agent, f"first take it over with `cockpit agent adopt {agent.name}`")
        placement.check_runnable(lab, agent)
    old, new = agent.name, check_name(new, "an agent")
    hires = vetting.vet(lab, thread, [_like(lab, agent, thread, new, profile)])
    with holding(lab, thread, OPERATOR) as view:
        check_not_closed(view)
        terms = view.members[old]
        lease = terms.expires if terms.expires and terms.expires > timestamp() else None
        heir = changed(terms, name=new, status="active", expires=lease, granted_by=actor, shared=False, replaces=old)
        membership.admit(lab, thread, heir, actor)
        if terms.status != "revoked":
            membership.revoke(lab, thread, old, actor, f"replaced by {new}")
        made = handoffs.make(lab, thread, actor, note)
        staffing.enrol(lab, thread, hires, actor)
        if len(agent.roles) == 1:
            reservations.pass_on(lab, old, new, actor)
        if not hires[0].spec.role:
            text = f"{handoffs.opening_for(lab, thread, new)}You are {new}. Wait for the next prompt."
            sending.prompt(lab, thread, lab.ledger.fold(Roster).get(new), text, actor)
    kept = staffing.remove(lab, thread, old, actor)
    staffing.start_all(lab, hires, actor)
    return made | {"replaced": old, "replacement": new, "worktree_note": kept}


def _like(lab: Lab, agent: Agent, thread: str, name: str, profile: str) -> roster_file.Member:
    spec = agent.spec
    member = roster_file.Member(name=name, profile=profile or spec.profile, role=agent.roles[thread])
    if lab.profiles.get(member.profile).pane:
        member.worktree, member.cwd = bool(spec.branch), "." if spec.branch else spec.cwd
    if member.profile == spec.profile:
        member.command, member.args, member.model, member.scripted = spec.command, spec.args, spec.model, spec.scripted
        member.env = launch.kept_environment(lab, spec)
    return member
