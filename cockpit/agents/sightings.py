"""What each agent is doing now. The supervisor publishes this; without one, the panes are looked at directly."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

from cockpit.agents import supervision
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from panes.classify import obstacle
from panes.errors import PaneError
from panes.profile import Profile, State
from panes.screen import Pane, Screen
from panes.terminal import at_shell, is_shell
from panes.tmux import Tmux
from panes.tracker import Tracker

TOPIC = "agents"
PRESENCE_SECONDS = 15
# An agent is recorded just before it is launched.
_BIRTH_SECONDS = 1
_LAST_LINES = 8


@dataclass(frozen=True)
class Sighting:
    state: State
    since: float
    launch: str = ""
    pane: str | None = None
    rule: str | None = None
    note: str = ""
    reset: str = ""
    stalled: bool = False
    draft: bool = False
    # Why a prompt could not be typed even if the operator released it.
    forbids_release: str = ""
    dialog: str = ""
    last_lines: list[str] = field(default_factory=list)
    # For other hosts: what the CLI reported of the request in `dialog`.
    exact: str = ""
    # An agent CLI keeps its working folder by its path, so its commands fail once that has changed.
    folder_moved: bool = False


def profile_of(lab: Lab, agent: Agent) -> Profile:
    """A profile that has since broken knows no screen, so its agent counts as blocked and is sent nothing."""
    try:
        return lab.profiles.get(agent.spec.profile)
    except CockpitError as error:
        blind = {"name": "broken-profile", "state": "blocked", "note": f"can't be read: {error}"}
        return Profile.model_validate({"name": agent.spec.profile, "rule": [blind]})


def sight(lab: Lab, agent: Agent, tracker: Tracker | None, now: float) -> Sighting:
    if not agent.spec.pane:
        return Sighting("external", agent.launched_at)
    if tracker is None or tracker.frame is None:
        if not agent.stopped and (
            now - agent.launched_at < _BIRTH_SECONDS or supervision.is_launching(lab, agent.name)
        ):
            return Sighting("starting", agent.launched_at, agent.launch)
        return Sighting("dead", 0, agent.launch, note="was stopped" if agent.stopped else "has lost its pane")
    verdict, pane = tracker.update(now), tracker.frame.pane
    command = agent.spec.command or tracker.profile.launch.command
    if verdict.state == "idle" and not is_shell(command) and _left_at_shell(pane, tracker.changed_at):
        verdict = replace(verdict, state="blocked", rule=None, note="has exited to a shell; restart it")
    is_cli = bool(tracker.profile.launch.command) and not agent.spec.scripted
    return Sighting(
        verdict.state,
        tracker.since,
        agent.launch,
        pane.id,
        verdict.rule,
        verdict.note,
        verdict.reset,
        tracker.stalled(now, lab.usable_settings.panes.stall_seconds),
        bool(verdict.draft),
        obstacle(verdict, released=True) or "",
        verdict.tail if verdict.state == "approval" else "",
        final_output(lab.tmux, pane) if pane.dead else [],
        folder_moved=bool(is_cli and agent.launched and agent.launched.has_moved(lab.root, agent.spec.cwd)),
    )


@lru_cache(maxsize=256)
def _left_at_shell(pane: Pane, _changed_at: float) -> bool:
    """Asked once for each screen."""
    return at_shell(pane)


def unseen(agent: Agent, problem: str, since: float) -> Sighting:
    """For when tmux itself can't be asked."""
    note = f"can't be seen: {problem}"
    return Sighting("unknown", since, agent.launch, note=note, forbids_release=note)


@lru_cache(maxsize=256)
def final_output(tmux: Tmux, pane: Pane) -> list[str]:
    """From the scrollback too, since a death scrolls the screen."""
    lines = Screen(tmux.history(pane, _LAST_LINES)).lines
    return [line for line in lines if line and not line.startswith("Pane is dead")][-_LAST_LINES:]


def publish(lab: Lab, sightings: dict[str, Sighting], *, wake: bool) -> None:
    value = {name: asdict(sighting) for name, sighting in sightings.items()}
    lab.ledger.store.announce(TOPIC, value, seconds=PRESENCE_SECONDS, wake=wake)


def observe(lab: Lab, agents: Sequence[Agent]) -> dict[str, Sighting]:
    """Also brings back a supervisor that has died."""
    if not (remote := [agent for agent in agents if agent.spec.pane and not placement.is_local(lab, agent)]):
        return _observe_here(lab, agents)
    from cockpit.agents.remote import states

    found = states.observe(lab, remote)
    found |= _observe_here(lab, [agent for agent in agents if agent.name not in found])
    return {agent.name: found[agent.name] for agent in agents}


def _published(lab: Lab) -> Any:
    if not lab.ledger.store.shared:
        return lab.ledger.store.announced(TOPIC)
    from cockpit.agents.remote import heartbeat

    return heartbeat.own_agents(lab)


def _observe_here(lab: Lab, agents: Sequence[Agent]) -> dict[str, Sighting]:
    now = time.time()
    running = any(agent.spec.pane for agent in agents) and supervision.is_running(lab)
    published: Any = (_published(lab) if running else None) or {}
    found = {}
    for agent in agents:
        known = published.get(agent.name)
        if known and known["launch"] == agent.launch and not agent.stopped:
            found[agent.name] = Sighting(**{key: known[key] for key in Sighting.__annotations__ if key in known})
        elif not agent.spec.pane or agent.stopped:
            found[agent.name] = sight(lab, agent, None, now)
    if rest := [agent for agent in agents if agent.name not in found]:
        try:
            found |= _look(lab, rest, now)
            supervision.ensure_running(lab)
        except PaneError as error:
            found |= {agent.name: unseen(agent, str(error), now) for agent in rest}
    return {agent.name: found[agent.name] for agent in agents}


def _look(lab: Lab, agents: Sequence[Agent], now: float) -> dict[str, Sighting]:
    launches = {agent.launch for agent in agents}
    panes = [pane.id for pane in lab.tmux.panes() if pane.launch in launches]
    frames = {frame.pane.launch: frame for frame in lab.tmux.frames(panes)[1]} if panes else {}
    found = {}
    for agent in agents:
        tracker = Tracker(profile_of(lab, agent), agent.launched_at)
        if frame := frames.get(agent.launch):
            tracker.see(frame, now)
        found[agent.name] = sight(lab, agent, tracker, now)
    return found
