"""Putting agents on a thread, bringing them back, and taking them off."""

from collections.abc import Sequence

from cockpit.agents import environment, launch, queue, startup, supervision, worktrees
from cockpit.agents.prompts import Prompts
from cockpit.agents.remote import heartbeat, placement, requests
from cockpit.agents.roster import Agent, AgentRemoved, RoleAssigned, Roster
from cockpit.agents.sightings import observe
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.mail import mailboxes, messages, reservations
from cockpit.threads import compose, sending
from cockpit.threads.directory import Directory, open_state, state_of
from cockpit.threads.editing import interventions
from cockpit.threads.events import ThreadOpened
from cockpit.threads.intake import Intake
from cockpit.threads.opening import open_thread
from cockpit.threads.roster_file import Member
from cockpit.threads.vetting import Hire, check_names, vet
from panes.errors import PaneError


class LeftRunning(Refused):
    def __init__(self, stopped: list[str], refusals: dict[str, CockpitError]) -> None:
        why = " ".join(dict.fromkeys(map(str, refusals.values())))
        done = f"Stopped {', '.join(stopped)}. " * bool(stopped)
        super().__init__(next(iter(refusals.values())).code, f"{done}Not stopped: {', '.join(refusals)}. {why}")
        self.stopped, self.details = stopped, {"stopped": stopped, "running": list(refusals)}


def enrol(lab: Lab, thread: str, hires: Sequence[Hire], actor: str) -> None:
    """Record the agents, and queue a kickoff for each that has a role."""
    with lab.ledger.transaction():
        check_names(lab, thread, hires)
        for hire in hires:
            environment.give(lab, hire.spec.name, hire.env)
            messages.make_folders(lab, hire.spec.name)
            lab.ledger.append(hire.spec, actor=actor, thread=thread)
            if hire.spec.role:
                _kick_off(lab, thread, lab.ledger.fold(Roster).get(hire.spec.name), actor)


def start_all(lab: Lab, hires: Sequence[Hire], actor: str) -> None:
    """One that fails does not stop the others."""
    failures = []
    with supervision.launching(lab, names := [hire.spec.name for hire in hires if hire.spec.pane]):
        for name in names:
            try:
                _start(lab, lab.ledger.fold(Roster).get(name), actor, "")
            except (CockpitError, PaneError) as error:
                failures.append(CockpitError(error.code, f"{error} Then run `cockpit agent restart {name}`."))
    supervision.ensure_running(lab)
    if failures:
        raise failures[0]


def add(lab: Lab, thread: str, member: Member, actor: str) -> None:
    """A lab's first agent opens its first thread."""
    hires = vet(lab, thread, [member])
    with lab.ledger.transaction():
        if not lab.ledger.fold(Directory).threads:
            open_thread(lab, thread, ThreadOpened(), actor)
        open_state(lab, thread)
        enrol(lab, thread, hires, actor)
    start_all(lab, hires, actor)
    agent = lab.ledger.fold(Roster).get(member.name)
    # A plain program gives no sign of having started, so there is nothing to wait for.
    if lab.profiles.get(agent.spec.profile).input_box:
        startup.watch(lab, agent)


def restart(lab: Lab, name: str, actor: str, *, fresh: bool = False) -> dict[str, str]:
    """Back in its own conversation where its CLI can do that; otherwise in a new one, with a brief."""
    agent = lab.ledger.fold(Roster).get(name)
    if agent.spec.pane and not placement.is_local(lab, agent):
        return dict(requests.ask(lab, agent, "restart", actor, fresh="yes" * fresh))
    with supervision.launching(lab, [agent.name]):
        report = _bring_back(lab, name, actor, fresh=fresh)
    supervision.ensure_running(lab)
    return _as_seen(lab, report)


def _as_seen(lab: Lab, report: dict[str, str]) -> dict[str, str]:
    """Return the report once its agent has started, with whatever is amiss. Raise if the agent ended instead."""
    agent = lab.ledger.fold(Roster).get(report["agent"])
    remarks = [report["detail"], startup.watch(lab, agent)]
    if missing := environment.missing(lab, agent):
        remarks.append(f"it lacks {', '.join(missing)}, which its earlier launch had")
    return report | {"detail": "; ".join(filter(None, remarks))}


def _bring_back(lab: Lab, name: str, actor: str, *, fresh: bool) -> dict[str, str]:
    Intake(lab).run()
    agent = lab.ledger.fold(Roster).get(name)
    if not agent.spec.pane:
        raise Refused("NO_PANE", f"{agent.name} is external, so there is nothing to restart.")
    state, conversation = open_state(lab, agent.thread), lab.ledger.fold(Prompts, agent.thread).of(agent.name)
    resume = "" if fresh else launch.can_resume(lab, agent)
    _start(lab, agent, actor, resume)
    report = {"agent": agent.name, "outcome": "resumed", "detail": "back in its own conversation"}
    if not resume:
        kept = lab.profiles.get(agent.spec.profile).launch.resume_args
        why = "as asked" if fresh else "its CLI has no conversation to resume" if kept else "its profile can't resume"
        report |= {"outcome": "restarted", "detail": f"in a new conversation: {why}"}
        unbriefed = not any(one.queued.purpose in ("kickoff", "brief") and one.waiting for one in conversation.queue)
        if agent.roles[agent.thread] and unbriefed and not state.asking:
            asked = any(one.queued.purpose == "round" for one in conversation.queue)
            _brief(lab, agent, agent.thread, actor, wants_answer=agent.name not in state.round.answered and not asked)
            report |= {"outcome": "briefed", "detail": f"{report['detail']}; it is sent a catch-up brief"}
    if report["outcome"] != "briefed" and not state.asking:
        from cockpit.threads.memory import recovery

        if recovery.remind(lab, agent, "restarted"):
            report["detail"] += "; it is reminded of its checkpoint and tasks"
    return report


def resume(lab: Lab, thread: str, actor: str) -> list[dict[str, str]]:
    """Bring back each of a thread's agents that is not running. One that fails does not stop the others."""
    names, reports = [agent.name for agent in lab.ledger.fold(Roster).on(thread) if agent.spec.pane], []
    started = set()
    with supervision.launching(lab, names):
        alive = {pane.launch for pane in lab.tmux.panes() if not pane.dead}
        for name in names:
            try:
                agent = lab.ledger.fold(Roster).get(name)
                local = placement.is_local(lab, agent)
                if agent.launch in alive or not (local or _is_beyond_reach(lab, agent)):
                    reports.append({"agent": name, "outcome": "running", "detail": "was still running"})
                elif local:
                    reports.append(_bring_back(lab, name, actor, fresh=False))
                    started.add(name)
                else:
                    reports.append(restart(lab, name, actor))
            except (CockpitError, PaneError) as error:
                reports.append({"agent": name, "outcome": "failed", "detail": str(error)})
    supervision.ensure_running(lab)
    for report in reports:
        if report["agent"] in started:
            try:
                report |= _as_seen(lab, report)
            except (CockpitError, PaneError) as error:
                report |= {"outcome": "failed", "detail": str(error)}
    return reports


def stop(lab: Lab, agents: Sequence[Agent], actor: str) -> list[str]:
    """Returns the names of those that were running. Other hosts are asked last, and their refusals are raised."""
    from cockpit.lab.record.sealing import seal_on_stop

    running = [agent for agent in agents if agent.spec.pane and not agent.stopped]
    local = [agent for agent in running if placement.is_local(lab, agent)]
    try:
        if local:
            Intake(lab).run()
    finally:
        for agent in local:
            launch.stop(lab, agent, actor)
    stopped, refusals = [agent.name for agent in local], dict[str, CockpitError]()
    for agent in (agent for agent in running if agent.name not in stopped):
        try:
            requests.ask(lab, agent, "stop", actor)
            stopped.append(agent.name)
        except CockpitError as error:
            refusals[agent.name] = error
    seal_on_stop(lab, actor)
    if refusals:
        raise LeftRunning(stopped, refusals)
    return stopped


def shut_down(lab: Lab, actor: str) -> list[str]:
    """Stop this host's agents, supervisor and tmux server; the processes even if the ledger can't be written."""
    from cockpit.threads.answers import control
    from cockpit.threads.redaction import retention

    try:
        try:
            control.stop_all(lab, actor)
        finally:
            stopped = stop(lab, placement.local_agents(lab), actor)
    finally:
        supervision.shut_down(lab)
    retention.expire_if_writable(lab)
    return stopped


def remove(lab: Lab, thread: str, name: str, actor: str) -> str:
    """Its messages stay in the record. Returns a note if its worktree had to be kept."""
    agent = lab.ledger.fold(Roster).get(name, thread)
    # Or the agent of a host that is gone would hold its name, and its round, for ever.
    if placement.is_local(lab, agent) or not _is_beyond_reach(lab, agent):
        stop(lab, [agent], actor)
    with lab.ledger.transaction():
        for prompt in list(lab.ledger.fold(Prompts, thread).of(agent.name).queue):
            queue.give_receipt(
                lab, thread, prompt.id, "uncertain" if prompt.in_flight else "failed", "its agent was removed"
            )
        lab.ledger.append(AgentRemoved(name=agent.name), actor=actor, thread=thread)
        gone = lab.ledger.fold(Roster).find(agent.name) is None
        mailboxes.waive_all(lab, agent.name, None if gone else thread, actor)
        if gone:
            reservations.release(lab, lab.ledger.fold(reservations.Reservations).active(agent.name), actor)
    try:
        if worktrees.exists(lab, agent.spec):
            worktrees.remove(lab, agent.spec)
    except Refused as kept:
        return str(kept)
    return ""


def reassign(lab: Lab, thread: str, name: str, role: str, actor: str, reason: str) -> None:
    with lab.ledger.transaction():
        open_state(lab, thread)
        agent = lab.ledger.fold(Roster).get(name, thread)
        if agent.roles[thread] == role:
            raise Refused("NO_CHANGE", f"{agent.name} is already the {role}.")
        event = lab.ledger.append(RoleAssigned(name=agent.name, role=role), actor=actor, thread=thread)
        interventions.record(
            lab, thread, actor, "role_reassignment", reason, target=f"{agent.name}: {role}", event=event.seq
        )
        _brief(lab, lab.ledger.fold(Roster).get(name), thread, actor, wants_answer=True, first=False)


def _is_beyond_reach(lab: Lab, agent: Agent) -> bool:
    if (state := observe(lab, [agent])[agent.name].state) == "unreachable":
        # It may be at work, on a host that is not believed only because of its clock.
        heartbeat.check_clock(lab, placement.host_of(agent))
    return state in ("dead", "unreachable")


def _start(lab: Lab, agent: Agent, actor: str, resume: str) -> None:
    placement.check_runnable(lab, agent)
    if agent.spec.branch:
        worktrees.create(lab, agent.spec)
    launch.start(lab, agent, actor, resume=resume)


def _kick_off(lab: Lab, thread: str, agent: Agent, actor: str) -> None:
    state, to = state_of(lab, thread), sending.addressee(lab, agent, thread)
    if state.asking:
        return  # `ask` prompts its agents itself.
    midway = state.round.number > 1 or any(not step.seed for step in state.steps.values())
    text = (
        compose.brief(lab, state, to, wants_answer=True) if midway else compose.kickoff(lab, thread, state.opened, to)
    )
    text, subject = _handoff(lab, thread, agent) + text, f"KICKOFF: [{thread}] {state.opened.question}"
    sending.prompt(lab, thread, agent, text, actor, subject=subject, purpose="kickoff", round=state.round.number)


def _brief(lab: Lab, agent: Agent, thread: str, actor: str, *, wants_answer: bool, first: bool = True) -> None:
    if (state := state_of(lab, thread)).asking:
        return  # `ask` prompts its agents itself.
    text = compose.brief(lab, state, sending.addressee(lab, agent, thread), wants_answer=wants_answer)
    text = _handoff(lab, thread, agent) + text if first else text
    purpose = "kickoff" if wants_answer else "brief"
    sending.prompt(lab, thread, agent, text, actor, purpose=purpose, round=state.round.number, first=first)


def _handoff(lab: Lab, thread: str, agent: Agent) -> str:
    from cockpit.threads.workgroups.handoffs import opening_for

    return opening_for(lab, thread, agent.name)
