"""Checks, before anything is recorded, that each new agent can be started."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from cockpit.agents import launch, supervision, tool_server, worktrees
from cockpit.agents.roster import MAX_AGENTS, AgentAdded, Home, Roster
from cockpit.errors import CockpitError
from cockpit.lab import host
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.threads.roster_file import Member
from panes.profile import Profile


@dataclass
class Hire:
    """An agent that has passed every check, and can be added."""

    spec: AgentAdded
    env: dict[str, str]


def vet(lab: Lab, thread: str, members: Sequence[Member]) -> list[Hire]:
    """Find everything that would stop an agent from starting, before anything is recorded or started."""
    hires = []
    for member in members:
        profile = lab.profiles.get(member.profile or ("generic" if member.command else "external"))
        if not profile.pane and (member.command or member.worktree):
            raise CockpitError(
                "BAD_AGENT", f"{member.name} is external, so it runs no command. Use the profile generic."
            )
        spec = AgentAdded(
            **member.model_dump(include={"name", "role", "command", "args", "model", "scripted", "read_only"}),
            profile=profile.name,
            pane=profile.pane,
            cwd=_relative(lab, member.cwd),
            env_names=sorted(member.env),
            home=home_here(lab, profile),
        )
        if profile.pane:
            launch.check_startable(lab, spec, os.environ | member.env)
        if member.worktree and spec.cwd != ".":
            raise CockpitError("BAD_AGENT", f"{member.name} can't have both a worktree and a cwd. Leave one out.")
        if member.worktree:
            spec.cwd, spec.branch = worktrees.plan(lab, member.name, thread)
        hires.append(Hire(spec, member.env))
    if any(hire.spec.pane for hire in hires):
        supervision.check_server(lab)
    check_names(lab, thread, hires)
    return hires


def home_here(lab: Lab, profile: Profile) -> Home | None:
    if not lab.ledger.store.shared:
        return None
    by_file = profile.replies.source == "outbox"
    return Home(host=host.host_id(lab), answers_by_file=by_file, has_tools=tool_server.is_given(lab, profile))


def check_names(lab: Lab, thread: str, hires: Sequence[Hire]) -> None:
    roster, seen = lab.ledger.fold(Roster), set()
    for hire in hires:
        name, other = hire.spec.name, roster.find(hire.spec.name)
        if name.casefold() in (OPERATOR, COCKPIT, "all"):
            raise CockpitError("BAD_NAME", f"{name!r} is reserved. Give the agent another name.")
        shareable = other and other.name == name and not (other.spec.pane or hire.spec.pane or thread in other.roles)
        if name.casefold() in seen or (other and not shareable):
            where = f", on {other.thread}" if other else ""
            fix = "Choose another name" + (f", or run `cockpit agent remove {other.name}`." if other else ".")
            raise CockpitError("NAME_TAKEN", f"There is already an agent {other.name if other else name}{where}. {fix}")
        seen.add(name.casefold())
    if len(seen | {name.casefold() for name in roster.agents}) > MAX_AGENTS:
        raise CockpitError(
            "TOO_MANY_AGENTS", f"A lab has a limit of {MAX_AGENTS} agents. Remove some, or use another lab."
        )


def _relative(lab: Lab, folder: str) -> str:
    path = (lab.root / os.path.expanduser(folder)).resolve()
    return str(path.relative_to(lab.root) if path.is_relative_to(lab.root) else path)
