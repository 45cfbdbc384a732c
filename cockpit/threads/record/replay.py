"""Runs a thread's agents again in a new thread, and says how far the two diverge."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from cockpit.agents import launch
from cockpit.agents.remote import placement
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.protocol.artifact import Artifact
from cockpit.protocol.divergence import divergence
from cockpit.threads import rounds, sessions
from cockpit.threads.directory import state_of
from cockpit.threads.findings import evidence
from cockpit.threads.opening import unused_id
from cockpit.threads.roster_file import Member


def rerun(lab: Lab, thread: str, members: Sequence[Member], actor: str, new_thread: str | None = None) -> str:
    """The same question, for as many rounds, unattended. With no members given, the same agents under new names."""
    state = state_of(lab, thread)
    if state.opened.forked_from or not state.opened.question:
        raise CockpitError("NOT_REPLAYABLE", f"{thread} did not start from a kickoff. Replay it with --mode trace.")
    members = members or _same_agents(lab, thread)
    new_thread = new_thread or unused_id(lab, f"{thread[:66]}-replay")
    opened = state.opened.model_copy(update={"replay_of": thread})
    policy = state.policy.model_copy(update={"max_rounds": state.round.number})
    sessions.start(lab, new_thread, opened, members, actor, policy)
    evidence.inherit(lab, new_thread, actor, thread, lab.ledger.head())
    return new_thread


def finish(lab: Lab, thread: str, actor: str) -> None:
    """Close a finished replay, so that its agents stop and the original is again the thread that commands mean."""
    sessions.close(lab, thread, actor, "The replay has finished.")


def compare(lab: Lab, original: str, other: str) -> dict[str, Any]:
    """Only what the agents wrote is compared, since the operator's own changes are not run again."""
    own = {"thread_id": original, "replay_thread_id": other, "finished": bool(state_of(lab, other).round.stopped)}
    return own | divergence(_by_agents(lab, original), _by_agents(lab, other))


def _by_agents(lab: Lab, thread: str) -> Artifact:
    return state_of(lab, thread).merge_only(lambda step: step.seed or step.stamp.message is not None).artifact


def _same_agents(lab: Lab, thread: str) -> list[Member]:
    roster, members = lab.ledger.fold(Roster), []
    for agent in rounds.members(lab, thread):
        placement.check_runnable(lab, agent, "Name the replay's agents with --agent.")
        spec = agent.spec
        name = (
            next(name for n in count(2) if not roster.find(name := f"{spec.name[:70]}-{n}")) if spec.pane else spec.name
        )
        members.append(
            Member(
                **spec.model_dump(include={"profile", "model", "command", "args", "scripted"}),
                name=name,
                role=agent.roles[thread],
                env=launch.kept_environment(lab, spec),
                cwd="." if spec.branch else spec.cwd,
                worktree=bool(spec.branch),
            )
        )
    if not members:
        raise CockpitError("NO_AGENTS", f"{thread} has no agent with a role. Name some with --agent.")
    return members
