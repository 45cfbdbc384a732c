"""Runs a thread's agents again in a new thread, and says how far the two diverge."""

from collections.abc import Callable, Sequence
from functools import partial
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
from cockpit.threads.record import repeating
from cockpit.threads.roster_file import Member

# Waits until a replay's rounds have stopped and the function names nobody. False if it gave up.
Wait = Callable[[Callable[[], list[str]]], bool]


def rerun(lab: Lab, thread: str, members: Sequence[Member], actor: str, new_thread: str | None = None) -> str:
    """The same question, for as many rounds, unattended. With no members given, the same agents under new names."""
    state = state_of(lab, thread)
    if state.opened.forked_from or not state.opened.question:
        raise CockpitError("NOT_REPLAYABLE", f"{thread} did not start from a kickoff. Replay it with --mode trace.")
    members = members or _same_agents(lab, thread)
    new_thread = new_thread or unused_id(lab, f"{thread[:66]}-replay")
    opened = state.opened.model_copy(update={"replay_of": thread})
    policy = state.policy.model_copy(update={"max_rounds": _pauses(lab, thread)[0]})
    sessions.start(lab, new_thread, opened, members, actor, policy)
    evidence.inherit(lab, new_thread, actor, thread, lab.ledger.head())
    return new_thread


def conduct(lab: Lab, thread: str, actor: str, wait: Wait, *, run_experiments: bool = False) -> bool:
    """Take a replay to its end, with each experiment after the round that had it. False if `wait` gave up.

    It is then closed, so that its agents stop and the original is again the thread that commands mean.
    """
    original = state_of(lab, thread).opened.replay_of
    earlier, pauses = repeating.experiments_in(lab, original), _pauses(lab, original)
    try:
        for number in pauses:
            _run_until(lab, thread, actor, number)
            if not wait(list):
                return False
            for one in (one for one in earlier if one.round == number and not state_of(lab, thread).closed):
                told = repeating.repeat(lab, thread, one, actor, run=run_experiments)
                if told and not wait(partial(told.waiting_for, lab)):
                    return False
    finally:
        # One that is left to itself must still play every round.
        _run_until(lab, thread, actor, pauses[-1])
    if not state_of(lab, thread).closed:
        sessions.close(lab, thread, actor, "The replay has finished.")
    return True


def compare(lab: Lab, original: str, other: str) -> dict[str, Any]:
    """Only what the agents wrote is compared, since the operator's own changes are not run again."""
    own: dict[str, Any] = {"thread_id": original, "replay_thread_id": other}
    own["finished"] = bool(state_of(lab, other).round.stopped)
    is_replay = state_of(lab, other).opened.replay_of == original
    own["experiments"] = repeating.outcomes(lab, original, other) if is_replay else []
    return own | divergence(_by_agents(lab, original), _by_agents(lab, other))


def _pauses(lab: Lab, original: str) -> list[int]:
    """The rounds that had experiments, and the last."""
    return sorted(
        {state_of(lab, original).round.number, *(one.round for one in repeating.experiments_in(lab, original))}
    )


def _run_until(lab: Lab, thread: str, actor: str, last_round: int) -> None:
    if not (state := state_of(lab, thread)).closed and state.policy.max_rounds != last_round:
        rounds.set_policy(lab, thread, actor, max_rounds=last_round)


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
