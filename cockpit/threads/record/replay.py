"""Runs a thread's agents again in a new thread, and says how far the two diverge."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from cockpit.agents import launch
from cockpit.agents.remote import placement
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.protocol.artifact import Artifact
from cockpit.protocol.divergence import divergence
from cockpit.threads import rounds, sessions
from cockpit.threads.answers.inquiry import inquiry_of
from cockpit.threads.directory import state_of
from cockpit.threads.findings import evidence
from cockpit.threads.opening import unused_id
from cockpit.threads.record import repeating
from cockpit.threads.record.earlier import Earlier, experiments_in
from cockpit.threads.roster_file import Member

# Waits until a replay's rounds have stopped and the function names nobody. False if it gave up.
Wait = Callable[[Callable[[], list[str]]], bool]


class _Course(NamedTuple):
    """What a replay has to go through."""

    rounds: int
    experiments: list[Earlier]

    @property
    def pauses(self) -> list[int]:
        return sorted({self.rounds, *(one.due for one in self.experiments)})


def rerun(
    lab: Lab,
    thread: str,
    members: Sequence[Member],
    actor: str,
    new_thread: str | None = None,
    *,
    run_experiments: bool = False,
) -> str:
    """The same question, for as many rounds, unattended. With no members given, the same agents under new names."""
    state = state_of(lab, thread)
    if state.opened.forked_from or not state.opened.question:
        raise CockpitError("NOT_REPLAYABLE", f"{thread} did not start from a kickoff. Replay it with --mode trace.")
    course = _Course(state.round.number, experiments_in(lab, thread, lab.ledger.head()))
    if run_experiments:
        repeating.check_runnable(lab, course.experiments, actor)
    members = members or _same_agents(lab, thread)
    new_thread = new_thread or unused_id(lab, f"{thread[:66]}-replay")
    opened = state.opened.model_copy(update={"replay_of": thread})
    if state.asked:
        inquiry = inquiry_of(lab, thread)
        from cockpit.threads.answers import control, storage

        terms, project = inquiry.terms.model_copy(update={"keep_agents": False}), storage.project_of(lab, thread)
        variables = dict(os.environ) | storage.variables_of(lab, thread)
        control.start(lab, new_thread, opened, members, terms, actor, project.root / project.folder, variables)
        return new_thread
    policy = state.policy.model_copy(update={"max_rounds": course.pauses[0]})
    sessions.start(lab, new_thread, opened, members, actor, policy)
    evidence.inherit(lab, new_thread, actor, thread, lab.ledger.head())
    return new_thread


def original_of(lab: Lab, thread: str) -> str:
    if not (original := state_of(lab, thread).opened.replay_of):
        raise CockpitError("NOT_A_REPLAY", f"{thread} is not a replay. Leave out --resume to start one.")
    return original


def conduct(lab: Lab, thread: str, actor: str, wait: Wait, running: Callable[[str], None] | None) -> bool:
    """Take a replay from wherever it is to its end, with each experiment in its place. False if `wait` gave up.

    It is then closed, so that its agents stop and the original is again the thread that commands mean. With `running`,
    which is told of each, the experiments are run again.
    """
    course = _course_of(lab, thread)
    is_inquiry = state_of(lab, thread).asked
    if is_inquiry and not wait(list):
        return False
    for number in [] if is_inquiry else course.pauses:
        if (state := state_of(lab, thread)).closed or number < (state.policy.max_rounds or 0):
            continue
        if state.policy.max_rounds != number:
            rounds.set_policy(lab, thread, actor, max_rounds=number)
        if not wait(list):
            return False
        for one in course.experiments:
            if one.due == number == (state := state_of(lab, thread)).round.number and not state.closed:
                told = repeating.repeat(lab, thread, one, actor, running)
                if told and not wait(partial(told.waiting_for, lab)):
                    return False
    if not state_of(lab, thread).closed:
        sessions.close(lab, thread, actor, "The replay has finished.")
    return True


def compare(lab: Lab, original: str, other: str) -> dict[str, Any]:
    """Only what the agents wrote is compared, since the operator's own changes are not run again."""
    state = state_of(lab, other)
    is_replay = state.opened.replay_of == original
    course = _course_of(lab, other) if is_replay else _Course(state_of(lab, original).round.number, [])
    # A replay also stops for each result, and then waits for the command that gives it.
    is_paused = bool(course.experiments) and not (state.closed and state.policy.max_rounds == course.rounds)
    return {
        "thread_id": original,
        "replay_thread_id": other,
        "finished": bool(state.round.stopped or state.inquiry_round) and not is_paused,
        "rounds": {"original": course.rounds, "replay": state.round.number},
        "experiments": repeating.outcomes(lab, course.experiments, other),
        **divergence(_by_agents(lab, original), _by_agents(lab, other)),
    }


def _course_of(lab: Lab, replay: str) -> _Course:
    """As the original stood when the replay began."""
    original, began = original_of(lab, replay), state_of(lab, replay).rounds[0].seq
    last = max(one.number for one in state_of(lab, original).rounds if one.seq < began)
    # An inquiry runs its own tests.
    return _Course(last, [] if state_of(lab, replay).asked else experiments_in(lab, original, began))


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
