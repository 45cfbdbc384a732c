"""A thread's past: the artifact at any point, who wrote each field, and the record step by step."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab import hosts
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import Event
from cockpit.protocol.artifact import Change, Item
from cockpit.protocol.diff import ItemDiff, diff
from cockpit.threads.directory import state_of
from cockpit.threads.state import ThreadState

_MODELS = {model.KIND: model for model in ThreadState.READS}
_BATCH = 64
# What a step of each kind says, from its body. Other kinds are bookkeeping.
_SUMMARIES = {
    "thread.opened": "opened the thread: {question}",
    "thread.closed": "closed the thread",
    "thread.reopened": "reopened the thread",
    "agent.added": "added {name} ({profile})",
    "agent.adopted": "took {name} over",
    "host.asked": "asked {agent}'s host: {deed}",
    "agent.removed": "removed {name}",
    "agent.role_assigned": "made {name} the {role}",
    "round.opened": "opened round {round}",
    "round.revealed": "revealed the round: {reason}",
    "round.stopped": "stopped the rounds: {reason}",
    "prompt.queued": "prompted {agent} ({purpose})",
    "approval.decided": "answered {agent}: {choice}",
    "mail.sent": "wrote: {subject}",
    "message.read": "message {message} was read",
    "artifact.changed": "changed the artifact",
    "artifact.inherited": "copied the parent's artifact",
    "artifact.toggled": "{action} of deltas from event {step}",
    "artifact.published": "published v{version}",
    "report.exported": "exported a report ({form})",
    "intervention.recorded": "intervened ({intervention[type]}): {intervention[rationale]}",
    "evidence.recorded": "recorded {record[id]}: {record[title]}",
    "experiment.captured": "captured a result of {result[test_id]}",
    "experiment.judged": "judged {test}",
    "ask.started": "started the inquiry",
    "ask.resumed": "took the inquiry up again: {reason}",
    "ask.check_ran": "ran the check, which failed in {failures} of {runs} runs: {command}",
    "ask.guard_ran": "ran the guard: {command}",
    "ask.patch_tried": "tried {hypothesis}'s patch: {reason}",
    "ask.passed_over": "passed over {agent}: it {reason}",
    "ask.run_answered": "answered the request to run a command, of event {request_seq}",
    "ask.check_accepted": "accepted the check: {command}",
    "ask.ended": "ended the inquiry as {outcome}: {reason}",
    "ask.patch_applied": "applied {hypothesis}'s patch",
    "memory.captured": "kept a memory ({note[type]}): {note[text]}",
    "memory.checkpointed": "kept a checkpoint: {note[text]}",
    "memory.reviewed": "reviewed {memory}: {decision}",
    "memory.task_moved": "moved the task {memory}: {status}",
    "memory.context_lost": "had its conversation {how}",
    "rules.override": "recorded a correction: {reason}",
    "rules.served": "read the rules of release {release}",
    "priors.set": "set the priors: {priors}",
    "operator.applied": "applied {card} to {item}",
    "loop.entered": "took up the guided loop on {hypothesis}",
    "debate.opened": "opened {id} ({format}) on {item}",
    "debate.question_put": "asked in {id}: {text}",
    "debate.turn_missed": "went on in {id} without a speech: {reason}",
    "debate.closed": "closed {id}",
    "prediction.locked": "locked {id} on {test}: {text}",
    "prediction.inherited": "copied the parent's prediction locks",
    "prediction.revealed": "revealed {id} as {outcome}",
    "prediction.amended": "amended {id} ({type}): {reason}",
}


def seq_at(lab: Lab, thread: str, point: str) -> int:
    """`v2` is a version, `r1` the end of a round, `57` an event, and `now` the present."""
    state, head = state_of(lab, thread), lab.ledger.head()
    found = re.fullmatch(r"(v|r|#|)(\d{1,18})", point.strip().lower())
    places = {f"v{version.number}": version.seq for version in state.versions}
    ends = [*(later.seq - 1 for later in state.rounds[1:]), head]
    places |= {f"r{one.number}": end for one, end in zip(state.rounds, ends, strict=False)} | {"now": head}
    if found and found[1] in ("", "#") and int(found[2]) <= head:
        return int(found[2])
    if point.strip().lower() not in places:
        fix = f"Use one of {', '.join(places)}, or an event's number up to {head}."
        raise CockpitError("BAD_POINT", f"{point!r} is not a point in {thread}. {fix}")
    return places[point.strip().lower()]


def state_at(lab: Lab, thread: str, point: str) -> ThreadState:
    return lab.ledger.fold_until(ThreadState, thread, seq_at(lab, thread, point))


def blame(state: ThreadState, item: Item, field: str | None = None) -> list[Change]:
    """Every change to an item, or to one of its fields, oldest first."""
    changes = [change for change in state.artifact.history if change.item == item.id]
    if field is None:
        return changes
    name, dot, key = field.partition(".")
    path = (item.section.field_named(name) or name) + dot + key
    if chosen := [change for change in changes if change.field == path or change.field.startswith(f"{path}.")]:
        return chosen
    known = ", ".join(dict.fromkeys(change.field for change in changes))
    raise CockpitError("UNKNOWN_FIELD", f"{item.id} never had a field {field!r}. Use one of: {known}.")


def change_json(lab: Lab, change: Change) -> dict[str, Any]:
    stamp = change.stamp
    source = {
        "author": stamp.author,
        "operator": hosts.operator_at(lab, stamp.author, stamp.seq),
        "message_id": stamp.message,
        "seq": stamp.seq,
        "time": stamp.time,
        "round": stamp.round,
    }
    return {"item": change.item, "field": change.field, "before": change.before, "value": change.after} | source


@dataclass
class TraceStep:
    event: Event
    summary: str
    effects: list[ItemDiff]
    operator: str

    @property
    def who(self) -> str:
        return hosts.titled(self.event.actor, self.operator)

    def to_json(self) -> dict[str, Any]:
        event = self.event
        own = {"seq": event.seq, "time": event.time, "actor": event.actor, "kind": event.kind, "summary": self.summary}
        return own | {"operator": self.operator, "changes": [effect.to_json() for effect in self.effects]}


def trace(lab: Lab, thread: str) -> Iterator[TraceStep]:
    """The record in order, with what each event did to the artifact. Nothing is run."""
    return Trace(lab, thread).new_steps()


class Trace:
    """Keeps its place in a thread's record. After a redaction, begin another."""

    def __init__(self, lab: Lab, thread: str) -> None:
        self._lab, self._thread = lab, thread
        self._state, self._seen = ThreadState(), -1

    def new_steps(self) -> Iterator[TraceStep]:
        read = partial(self._lab.ledger.read, thread=self._thread, kinds={*_SUMMARIES, *_MODELS})
        # In batches: a step asks the ledger other things, and all the bodies at once could be large.
        while events := list(islice(read(after=self._seen), _BATCH)):
            for event in events:
                step, self._seen = self._step(event), event.seq
                if step:
                    yield step

    def _step(self, event: Event) -> TraceStep | None:
        state, body, effects = self._state, json.loads(event.raw_body or b"{}"), []
        # First, so that an outage leaves the state as it was.
        named = event.actor == OPERATOR and body.get("operator")
        operator = str(named or hosts.operator_at(self._lab, event.actor, event.seq))
        if event.kind in _MODELS:
            before = state.artifact.scratch()
            state.apply(event, event.body(_MODELS[event.kind]))
            effects = diff(before, state.artifact) if body.get("deltas") or event.kind.startswith("artifact.") else []
        plain_talk = event.kind == "message.read" and not (body["deltas"] or body["rejections"])
        if plain_talk or event.kind not in _SUMMARIES:
            return None
        summary = _SUMMARIES[event.kind].format_map(defaultdict(str, body))
        if event.kind == "message.read":
            summary += f": {len(body['deltas'])} applied, {len(body['rejections'])} rejected"
        return TraceStep(event, " ".join(summary[:400].split()), effects, operator)
