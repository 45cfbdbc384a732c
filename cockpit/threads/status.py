"""Where a thread stands now: what `session status` prints and the TUI shows."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from cockpit.agents import controls, supervision
from cockpit.agents.prompts import Conversation, Prompt, Prompts
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import Sighting, observe
from cockpit.lab.lab import Lab
from cockpit.mail import outbox
from cockpit.protocol import status as protocol
from cockpit.protocol.artifact import Item
from cockpit.protocol.lint import Report
from cockpit.protocol.lint.content import REPEAT_RULE
from cockpit.reflexes.calls import Calls
from cockpit.threads import review, rounds
from cockpit.threads.attention import Need, need_of
from cockpit.threads.directory import state_of
from cockpit.threads.mail import alerts
from cockpit.threads.state import ThreadState
from cockpit.threads.tribunal import docket
from panes.classify import Verdict

_LOOK_SECONDS = 0.05


@dataclass
class AgentStatus:
    agent: Agent
    thread: str
    sighting: Sighting
    responded: bool
    queue: list[Prompt]
    need: Need | None
    # A prompt is due, or was typed so lately that the screen may not show it yet.
    about_to_work: bool = False
    # Empty in a lab of one's own.
    host: str = ""
    remote: bool = False

    @property
    def name(self) -> str:
        return self.agent.name

    @property
    def role(self) -> str | None:
        return self.agent.roles.get(self.thread)

    def to_json(self) -> dict[str, Any]:
        sighting, spec = self.sighting, self.agent.spec
        return {
            "name": self.name,
            "thread_id": self.thread,
            "role": self.role,
            "profile": spec.profile,
            "scripted": spec.scripted,
            "state": sighting.state,
            "state_seconds": round(max(0, time.time() - sighting.since), 1) if sighting.since else None,
            # Another host's id would name a stranger in this host's tmux.
            "pane": None if self.remote else sighting.pane,
            "host": self.host or None,
            "remote": self.remote,
            "responded": self.responded,
            "queued": len(self.queue),
            "needs_you": self.need.reason if self.need else None,
            "note": sighting.note,
            "stalled": sighting.stalled,
            "reset": sighting.reset,
            "last_lines": sighting.last_lines,
            "branch": spec.branch,
        }


@dataclass
class ThreadStatus:
    state: ThreadState
    phase: protocol.Phase
    agents: list[AgentStatus]
    funnel: dict[str, list[Item]]
    lint: Report
    notices: list[str]
    # How the running debate stands, if there is one. It is also the last notice.
    debate: str = ""
    # For a thread that `ask` started: its outcome, or None while it runs, and a line on how it stands.
    inquiry: dict[str, str | None] | None = None

    @property
    def answers(self) -> tuple[int, int]:
        only = self.state.round.only
        members = [agent for agent in self.agents if agent.role and (not only or agent.name in only)]
        return sum(agent.responded for agent in members), len(members)

    def to_json(self) -> dict[str, Any]:
        state = self.state
        return {
            "thread_id": state.id,
            "question": state.opened.question,
            "phase": self.phase,
            "round": state.round.number,
            "blind": state.round.sealed,
            "stopped": state.round.stopped or None,
            "version": len(state.versions),
            "asked": self.answers[1],
            "inquiry": self.inquiry,
            "agents": [agent.to_json() for agent in self.agents],
            "funnel": {name: len(items) for name, items in self.funnel.items()},
            "lint": self.lint.summary,
            "applied": state.merged.applied,
            "rejected": len(state.rejections),
            "notices": self.notices,
        }


def agent_statuses(lab: Lab, thread: str) -> list[AgentStatus]:
    agents, state = lab.ledger.fold(Roster).on(thread), state_of(lab, thread)
    sightings, prompts = observe(lab, agents), lab.ledger.fold(Prompts, thread)
    answered, calls = rounds.answered(lab, state) | state.round.answered, lab.ledger.fold(Calls, thread)
    return [
        AgentStatus(
            agent,
            thread,
            sightings[agent.name],
            agent.name in answered,
            list(prompts.of(agent.name).queue),
            need_of(agent, sightings[agent.name], prompts.of(agent.name), state.round, calls),
            _about_to_work(prompts.of(agent.name)),
            placement.host_name(lab, agent),
            not placement.is_local(lab, agent),
        )
        for agent in agents
    ]


def agent_status(lab: Lab, name: str) -> AgentStatus:
    agent = lab.ledger.fold(Roster).get(name)
    return next(one for one in agent_statuses(lab, agent.thread) if one.name == agent.name)


def explain(lab: Lab, agent: Agent) -> Verdict:
    """Why it is in its state, which may rest on hooks and on time as well as on this instant's screen."""
    if agent.spec.pane and not placement.is_local(lab, agent):
        told = observe(lab, [agent])[agent.name]
        return Verdict(told.state, told.rule, told.note, told.reset)
    verdict, sighting = controls.look(lab, agent)[1], observe(lab, [agent])[agent.name]
    if (verdict.state, verdict.rule) == (sighting.state, sighting.rule):
        return verdict
    return Verdict(sighting.state, sighting.rule, sighting.note, sighting.reset, verdict.draft)


def await_state(lab: Lab, name: str, wanted: Collection[str], seconds: float) -> tuple[AgentStatus, bool]:
    """Its last status, and whether it got there. Waiting ends early for an agent that never can."""
    deadline = time.monotonic() + seconds
    while True:
        status = agent_status(lab, name)
        state = status.sighting.state
        reached = state in wanted and not (state == "idle" and status.about_to_work)
        if reached or state in ("dead", "external") or time.monotonic() >= deadline:
            return status, reached
        time.sleep(_LOOK_SECONDS)


def _about_to_work(conversation: Conversation) -> bool:
    last = conversation.last_typed
    recent = last is not None and not last.ended and time.time() - (last.attempted_at or 0) < 1
    return recent or any(prompt.status == "queued" for prompt in conversation.queue)


def thread_status(lab: Lab, thread: str, lint: Report | None = None) -> ThreadStatus:
    """`lint` is a report that is known to be current."""
    agents, state = agent_statuses(lab, thread), state_of(lab, thread)
    phase = protocol.phase(
        closed=state.closed,
        published=state.round.published,
        critiqued=state.round.critiqued,
        asked=[agent.name for agent in rounds.asked(lab, state)],
        answered=rounds.answered(lab, state) | state.round.answered,
    )
    report = lint or review.lint(lab, state)
    # A member may ask for the status during a blind round.
    repeats = [f"{found.message}." for found in report.violations if found.id == REPEAT_RULE][:3]
    notices = _notices(lab, state, agents) + ([] if state.round.sealed else repeats)
    notices += [debate] if (debate := _debate(lab, thread)) else []
    return ThreadStatus(
        state, phase, agents, protocol.funnel(state.artifact), report, notices, debate, _inquiry(lab, state)
    )


def _inquiry(lab: Lab, state: ThreadState) -> dict[str, str | None] | None:
    if not state.asked:
        return None
    from cockpit.threads.answers import answer

    return answer.in_brief(lab, state.id)


def _debate(lab: Lab, thread: str) -> str:
    if (debate_id := docket.running(lab).get(thread)) is None:
        return ""
    from cockpit.threads.tribunal.record import debates

    debate = debates(lab, thread).all[debate_id]
    return f"{debate.title} {debate.id} on {debate.opened.item}: {debate.progress}."


def _notices(lab: Lab, state: ThreadState, agents: list[AgentStatus]) -> list[str]:
    notices = [dying] if (dying := supervision.problem(lab)) else []
    notices += [f"Rounds stopped: {state.round.stopped}."] if state.round.stopped else []
    if state.opened.by_mail:
        notices.append("This thread was created by mail that named it.")
    if strangers := sorted(state.strangers.keys() - {agent.name for agent in agents}):
        notices.append(f"Heard from outside the roster: {', '.join(strangers[:20])}.")
    notices += alerts.notices(lab, state.id)
    if files := outbox.rejected(lab.mail):
        first = files[0].relative_to(lab.root)
        notices.append(
            f"Unreadable mail: {first}"
            + (f" and {len(files) - 1} more" if files[1:] else "")
            + "; the note beside it says why."
        )
    return notices
