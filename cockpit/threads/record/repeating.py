"""Gives a replay the results of the operator's experiments, since its agents can't kill what nothing has tested."""

import os
import shlex
import shutil
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cockpit.agents.prompts import Prompts
from cockpit.errors import CockpitError, Refused
from cockpit.lab import provenance
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_operator
from cockpit.ledger.events import epoch_seconds
from cockpit.ledger.folds import Redactions
from cockpit.ledger.redactions import MARK
from cockpit.mail import messages
from cockpit.mail.messages import Message
from cockpit.protocol.divergence import counterpart
from cockpit.threads import rounds
from cockpit.threads.directory import state_of
from cockpit.threads.findings import experiments
from cockpit.threads.findings.events import ExperimentCaptured, ExperimentOutput
from cockpit.threads.findings.results import Result
from cockpit.threads.record.earlier import Earlier, is_post


@dataclass
class Told:
    """A result that the replay's agents have been sent. `expected` are those whose originals wrote back."""

    post: Message
    expected: set[str]

    def waiting_for(self, lab: Lab) -> list[str]:
        state = state_of(lab, self.post.thread)
        if (seconds := state.policy.deadline_seconds) and time.time() >= epoch_seconds(self.post.time) + seconds:
            return []
        unfinished = rounds.waiting_for(lab, state)
        wrote = {one.sender for one in messages.in_thread(lab, state.id, after=self.post.id)}
        return [name for name in self.post.sent.to if name in unfinished or self._owes(lab, name, name in wrote)]

    def _owes(self, lab: Lab, name: str, wrote: bool) -> bool:
        conversation = lab.ledger.fold(Prompts, self.post.thread).of(name)
        prompt = next((one for one in conversation.sent if one.sources[0] > self.post.id), None)
        if prompt and prompt.status == "failed":
            return False
        # A CLI that reports its turns says when it has done, with or without an answer.
        if prompt and conversation.turn:
            return not prompt.ended
        return name in self.expected and not wrote


def check_runnable(lab: Lab, earlier: Iterable[Earlier], actor: str) -> None:
    """Only the very command that the operator has already run on this machine is run again."""
    check_operator(actor, "run experiments again")
    for one in (one for one in earlier if one.was_run):
        about, fix = f"{one.result.test_id}'s experiment (event {one.seq})", "Leave out --run-experiments."
        folder, program = one.result.cwd, (one.result.argv or [""])[0]
        if one.seq in lab.ledger.fold(Redactions).stand_ins:
            raise Refused("REDACTED", f"{about} was redacted, so its command may no longer be what you ran. {fix}")
        if provenance.origin(lab, one.seq) is not provenance.Origin.HERE:
            raise Refused("NOT_RUN_HERE", f"{about} was not run on this machine, so it is not run here. {fix}")
        if not Path(folder).is_dir():
            raise CockpitError("NO_FOLDER", f"{about} ran in {folder}, which is gone. {fix}")
        if not shutil.which(os.path.join(folder, program) if os.sep in program else program):
            raise CockpitError("CANNOT_RUN", f"{about} ran `{program}`, which is gone or not on PATH. {fix}")


def repeat(lab: Lab, replay: str, one: Earlier, actor: str, running: Callable[[str], None] | None) -> Told | None:
    """Put the result on the replay's like test, and tell the roles that were told. Neither is done twice.

    With `running`, which is told of it, the command is run again.
    """
    if one.seq not in _repeats(lab, replay):
        _capture(lab, replay, one, actor, running)
    if not one.told or (again := _repeats(lab, replay).get(one.seq)) is None:
        return None
    members, result = rounds.members(lab, replay), Result.model_validate(again.result)
    like = [agent for agent in members if agent.roles[replay] in one.told]
    post = next((sent for sent in messages.in_thread(lab, replay) if is_post(sent, result.result_id)), None)
    if post is None:
        # Other agents may have other roles, and the result must not be lost on them.
        names, whole = [agent.name for agent in like or members], _with_output(lab, result, again.output_seq)
        post = experiments.post(lab, replay, actor, whole or result, again.path, names)
    expected = [agent for agent in like if agent.roles[replay] in one.answered]
    return Told(post, {agent.name for agent in (members if one.answered and not like else expected)})


def outcomes(lab: Lab, earlier: Iterable[Earlier], replay: str) -> list[dict[str, Any]]:
    """For each experiment of the original: the replay's test that got its result, and how."""
    repeats, found = _repeats(lab, replay), []
    for one in earlier:
        again = repeats[one.seq].result if one.seq in repeats else {}
        how = {"run": "run again", "record": "copied"}.get(again.get("capture_mode", ""), "left out")
        found.append({"seq": one.seq, "original": one.result.test_id, "replay": again.get("test_id"), "how": how})
    return found


def _repeats(lab: Lab, replay: str) -> dict[int | None, ExperimentCaptured]:
    events = lab.ledger.read(thread=replay, kinds=[ExperimentCaptured.KIND])
    return {(body := event.body(ExperimentCaptured)).repeats: body for event in events}


def _capture(lab: Lab, replay: str, one: Earlier, actor: str, running: Callable[[str], None] | None) -> None:
    result, test = one.result, one.then.artifact.items.get(one.result.test_id)
    like = test and counterpart(test, one.then.artifact, state_of(lab, replay).artifact)
    if like is None or like.killed:
        return
    if running and one.was_run:
        # Again, since it may have been redacted while the agents were at work.
        check_runnable(lab, [one], actor)
        running(f"running {like.id}: {shlex.join(argv := result.argv or [])}")
        limit = result.timeout_seconds or experiments.DEFAULT_TIMEOUT
        experiments.run(lab, replay, actor, like.id, argv, cwd=Path(result.cwd), timeout=limit, repeats=one.seq)
    elif whole := _with_output(lab, result, one.output_seq):
        experiments.copy(lab, replay, actor, like.id, whole, repeats=one.seq)


def _with_output(lab: Lab, result: Result, seq: int) -> Result | None:
    """None if a redaction has left nothing of it."""
    if (event := lab.ledger.get(seq)) is None or event.redacted:
        return None
    output = event.body(ExperimentOutput).model_dump(include={"stdout", "stderr"})
    return None if {text.strip() for text in output.values()} - {""} == {MARK} else result.model_copy(update=output)
