"""Gives a replay the results of the operator's experiments, since its agents can't kill what nothing has tested."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab import provenance
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, check_operator
from cockpit.mail import messages
from cockpit.mail.messages import Message
from cockpit.protocol.divergence import counterpart
from cockpit.threads import rounds
from cockpit.threads.directory import state_of
from cockpit.threads.findings import experiments
from cockpit.threads.findings.experiments import ExperimentCaptured, ExperimentOutput
from cockpit.threads.findings.results import SUBJECT, Result
from cockpit.threads.state import ThreadState


@dataclass
class Earlier:
    """An experiment of the operator's, in the original thread. `result` is without its output."""

    seq: int
    round: int
    result: Result
    output_seq: int
    # The roles that were told of it, and those of them that answered in that round.
    told: set[str] = field(default_factory=set)
    answered: set[str] = field(default_factory=set)


@dataclass
class Told:
    """A result that the replay's agents have been sent, and those whose originals answered it."""

    message: Message
    names: list[str]
    deadline: float | None

    def waiting_for(self, lab: Lab) -> list[str]:
        if self.deadline is not None and time.time() >= self.deadline:
            return []
        thread, after = self.message.thread, self.message.id
        unfinished = rounds.waiting_for(lab, state_of(lab, thread))
        wrote = {one.sender for one in messages.in_thread(lab, thread, after=after)}
        return [name for name in self.names if name in unfinished or not self._has_answered(lab, name, name in wrote)]

    def _has_answered(self, lab: Lab, name: str, wrote: bool) -> bool:
        sent = lab.ledger.fold(Prompts, self.message.thread).of(name).sent
        prompt = next((one for one in sent if one.sources[0] > self.message.id), None)
        if prompt is None:
            return wrote
        # Where a CLI reports its turns, a message may be only the start of the answer.
        return prompt.ended or prompt.status == "failed" or (wrote and not prompt.turn and not prompt.waiting)


def experiments_in(lab: Lab, thread: str) -> list[Earlier]:
    """Those that an agent ran are left for the replay's agents to run."""
    state, found = state_of(lab, thread), []
    for event in list(lab.ledger.read(thread=thread, kinds=[ExperimentCaptured.KIND])):
        if event.actor == OPERATOR:
            body = event.body(ExperimentCaptured)
            result = Result.model_validate(body.result)
            found.append(Earlier(event.seq, _round_at(state, event.seq), result, body.output_seq))
    if found:
        _note_who_was_told(lab, state, found)
    return found


def check_runnable(lab: Lab, thread: str, actor: str) -> None:
    """Only a command that the operator has already run on this machine is run again."""
    check_operator(actor, "run experiments again")
    for one in filter(_was_run, experiments_in(lab, thread)):
        about, fix = f"{one.result.test_id}'s experiment (event {one.seq})", "Leave out --run-experiments."
        if provenance.origin(lab, one.seq) is not provenance.Origin.HERE:
            raise Refused("NOT_RUN_HERE", f"{about} was not run on this machine, so it is not run here. {fix}")
        if not Path(one.result.cwd).is_dir():
            raise CockpitError("NO_FOLDER", f"{about} ran in {one.result.cwd}, which is gone. {fix}")


def repeat(lab: Lab, replay: str, one: Earlier, actor: str, *, run: bool) -> Told | None:
    """Put the result on the replay's like test, if it has one, and tell the roles that were told."""
    then = lab.ledger.fold_until(ThreadState, one.result.thread_id, one.seq).artifact
    state, test = state_of(lab, replay), then.items.get(one.result.test_id)
    like = test and counterpart(test, then, state.artifact)
    output = lab.ledger.get(one.output_seq)
    if like is None or like.killed or output is None or (output.redacted and not (run and _was_run(one))):
        return None
    result = one.result
    if run and _was_run(one):
        limit, cwd = result.timeout_seconds or experiments.DEFAULT_TIMEOUT, Path(result.cwd)
        new = experiments.run(lab, replay, actor, like.id, result.argv or [], cwd=cwd, timeout=limit, repeats=one.seq)
    else:
        whole = result.model_copy(update=output.body(ExperimentOutput).model_dump(include={"stdout", "stderr"}))
        new = experiments.copy(lab, replay, actor, like.id, whole, repeats=one.seq)
    if not one.told:
        return None
    members = rounds.members(lab, replay)
    # Other agents may have other roles, and the result must not be lost on them.
    told = [agent for agent in members if agent.roles[replay] in one.told] or members
    message = experiments.post(lab, replay, actor, new.result, str(new.path), [agent.name for agent in told])
    awaited = [
        agent.name for agent in told if agent.roles[replay] in one.answered or (one.answered and told is members)
    ]
    seconds = state.policy.deadline_seconds
    return Told(message, awaited, time.time() + seconds if seconds else None)


def outcomes(lab: Lab, original: str, replay: str) -> list[dict[str, Any]]:
    """For each experiment of the original: the replay's test that got its result, and how."""
    events = lab.ledger.read(thread=replay, kinds=[ExperimentCaptured.KIND])
    repeats = {(body := event.body(ExperimentCaptured)).repeats: body.result for event in events}
    found = []
    for one in experiments_in(lab, original):
        again = repeats.get(one.seq, {})
        how = {"run": "run again", "record": "copied"}.get(again.get("capture_mode", ""), "left out")
        found.append({"seq": one.seq, "original": one.result.test_id, "replay": again.get("test_id"), "how": how})
    return found


def _was_run(one: Earlier) -> bool:
    return one.result.capture_mode == "run" and bool(one.result.argv)


def _round_at(state: ThreadState, seq: int) -> int:
    return max((one.number for one in state.rounds if one.seq < seq), default=1)


def _note_who_was_told(lab: Lab, state: ThreadState, found: list[Earlier]) -> None:
    roster, mail = lab.ledger.fold(Roster), messages.in_thread(lab, state.id, after=found[0].seq)

    def role_of(name: str) -> str:
        return (agent.roles.get(state.id) or "") if (agent := roster.find(name)) else ""

    for post in (one for one in mail if one.sender == OPERATOR and one.sent.subject.startswith(SUBJECT)):
        number = _round_at(state, post.id)
        later = {one.sender for one in mail if one.id > post.id and _round_at(state, one.id) == number}
        for one in (one for one in found if one.result.result_id in post.sent.body):
            one.told.update(map(role_of, post.sent.to))
            one.answered.update(map(role_of, later.intersection(post.sent.to)))
