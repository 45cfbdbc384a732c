"""The overrides that need no typing: edits, exclusions, review comments and refused approvals, read where they lie.

Nothing is copied, so one that is undone, removed or redacted is no longer an override.
"""

import re
from collections.abc import Iterator
from typing import Any

from cockpit.agents.approvals import ApprovalDecided, ApprovalLapsed
from cockpit.agents.roster import AgentAdded, RoleAssigned
from cockpit.governance import identity, wording
from cockpit.governance.events import GENERAL, Kind
from cockpit.governance.overrides import Override, Typed
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.ledger.events import Event
from cockpit.ledger.folds import Fold
from cockpit.protocol.artifact import as_text
from cockpit.protocol.deltas import Delta
from cockpit.reflexes.decisions import decision_at
from cockpit.reflexes.gate.permits import ActionHeld, DecisionAnswered
from cockpit.threads.directory import state_of
from cockpit.threads.editing.comments import CommentAdded, CommentRemoved
from cockpit.threads.events import DeltasToggled, InterventionRecorded
from cockpit.threads.roles import role_named
from cockpit.threads.state import Step, ThreadState
from panes.dialogs import Choice

WITHDRAWN = "WITHDRAWN"
_HASHTAG = re.compile(r"(?<!\S)#([^\W\d_][\w-]{0,60})")
# An edit that comes with an addition is recorded as an injection.
_CORRECTIONS = ("artifact_edit", "delta_exclusion", "delta_injection")
# What the cockpit records when no reason is given.
_NO_REASON = re.compile(r"No reason was given.*|Exclude of the change to .*|Sent in message \d+\.")


class _Steps(Fold):
    READS = (
        *(InterventionRecorded, DeltasToggled, CommentAdded, CommentRemoved),
        *(ApprovalDecided, ApprovalLapsed, ActionHeld, DecisionAnswered, AgentAdded, RoleAssigned),
    )

    def __init__(self) -> None:
        super().__init__()
        self.roles: dict[tuple[str | None, str], str | None] = {}
        self.toggles: dict[int, DeltasToggled] = {}
        self.interventions: list[tuple[Event, InterventionRecorded]] = []
        self.comments: dict[tuple[str | None, int], tuple[Event, CommentAdded]] = {}
        self.refusals: dict[str, tuple[Event, ApprovalDecided]] = {}
        # By the Gate's decision: the tool calls that it held, which have no dialog, and the operator's refusals.
        self.held: set[int] = set()
        self.denials: dict[int, Event] = {}

    def apply(self, event: Event, body: Any) -> None:
        match body:
            case AgentAdded() | RoleAssigned():
                self.roles[event.thread, body.name] = body.role
            case DeltasToggled() if body.action == "exclude":
                self.toggles[event.seq] = body
            case CommentRemoved():
                self.comments.pop((event.thread, body.id), None)
            case ApprovalLapsed():
                self.refusals.pop(body.request_id, None)
            case InterventionRecorded() if body.intervention.type in _CORRECTIONS:
                self.interventions.append((event, body))
            case CommentAdded():
                self.comments[event.thread, body.id] = event, body
            case ApprovalDecided() if event.actor != COCKPIT and Choice(body.key, body.choice).refuses:
                self.refusals[body.request_id] = event, body
            case ActionHeld() if not body.prompt:
                self.held.add(body.decision)
            case DecisionAnswered() if body.decision in self.held and not body.granted:
                self.denials[body.decision] = event


def family_named(written: str) -> str:
    return role_named(written) or wording.label(written, "a task family")


def overrides(lab: Lab) -> list[Override]:
    """All of them, oldest first."""
    return sorted([*lab.ledger.fold(Typed).all, *_Reader(lab).read()], key=lambda one: one.seq)


class _Reader:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._steps = lab, lab.ledger.fold(_Steps)

    def read(self) -> Iterator[Override]:
        steps = self._steps
        for event, body in steps.interventions:
            state, reason = state_of(self._lab, event.thread or ""), body.intervention.rationale
            reason = "" if _NO_REASON.fullmatch(reason) else reason
            if toggle := steps.toggles.get(body.event or -1):
                yield from self._exclusion(event, state, toggle, reason)
            elif step := state.steps.get(body.event or -1):
                yield from self._edits(event, state, step, reason)
        for event, comment in steps.comments.values():
            item = state_of(self._lab, event.thread or "").artifact.items.get(comment.item)
            draft = comment.quote or (item.text(item.section.main) if item else comment.about)
            tag = "-".join(filter(None, ("comment", item.section.noun if item else None, comment.field)))
            yield self._made(event, "comment", comment.addressee, "refining", tag, (draft, ""), comment.text)
        for event, refusal in steps.refusals.values():
            yield self._refusal(event, refusal.agent, refusal.exact or refusal.request)
        for seq, event in steps.denials.items():
            from cockpit.reflexes.gate.review import Action

            if decided := decision_at(self._lab, seq):
                yield self._refusal(event, decided.agent, Action(**decided.inputs["action"]).summary)

    def _refusal(self, event: Event, agent: str, asked: str) -> Override:
        tag = "-".join(["refused", *wording.words(asked)[:1]])
        return self._made(event, "approval", agent, "substituting", tag, (asked, WITHDRAWN), "")

    def _exclusion(self, event: Event, state: ThreadState, toggle: DeltasToggled, reason: str) -> Iterator[Override]:
        step = state.steps.get(toggle.step)
        if step and (gone := [step.deltas[index] for index in toggle.indexes if index in step.excluded]):
            texts, tag = ("\n".join(map(_said, gone)), WITHDRAWN), f"excluded-{gone[0].section}"
            yield self._made(event, "exclusion", step.stamp.author, "substituting", tag, texts, reason)

    def _edits(self, event: Event, state: ThreadState, step: Step, reason: str) -> Iterator[Override]:
        """One step is one override, however many items it corrects."""
        deltas = (delta for index, delta in enumerate(step.deltas) if index not in step.excluded)
        if made := [one for delta in deltas for one in self._edit(event, state, step, delta, reason)]:
            draft, final = "\n".join(one.draft for one in made), "\n".join(one.final for one in made)
            kind: Kind = "refining" if all(one.kind == "refining" for one in made) else "substituting"
            yield made[0]._replace(draft=draft, final=final, kind=kind)

    def _edit(self, event: Event, state: ThreadState, step: Step, delta: Delta, reason: str) -> Iterator[Override]:
        """Only of what an agent wrote. A kill or a lifecycle's move is research, unless a #tag calls it a mistake."""
        item, history = state.artifact.items.get(delta.target), state.artifact.history
        if item is None or item.added.message is None or item.added.author == OPERATOR:
            return
        if delta.operation == "KILL":
            texts, tag = (item.text(item.section.main), WITHDRAWN), f"killed-{item.section.noun}"
            why = reason or as_text(delta.payload.get("reason"))
            if _HASHTAG.search(why):
                yield self._made(event, "edit", item.added.author, "substituting", tag, texts, why)
            return
        own = [one for one in history if one.stamp.seq == step.stamp.seq and one.item == item.id]
        if item.section.state in delta.payload and not _HASHTAG.search(reason):
            return
        if own := [one for one in own if one.field.partition(".")[0] in delta.payload]:
            draft = "\n".join(f"{one.field}: {as_text(one.before)}" for one in own)
            final = "\n".join(f"{one.field}: {as_text(one.after)}" for one in own)
            tag = f"{item.section.noun}-{own[0].field.partition('.')[0]}"
            yield self._made(
                event, "edit", item.added.author, wording.kind_of(draft, final), tag, (draft, final), reason
            )

    def _made(
        self, event: Event, origin: str, agent: str, kind: Kind, tag: str, texts: tuple[str, str], reason: str
    ) -> Override:
        """A #word in the reason goes before the tag that is made from what was corrected."""
        tags = [*_HASHTAG.findall(reason.lower()), re.sub(r"[^\w-]+", "-", tag.lower())[:80]]
        family, thread = self._steps.roles.get((event.thread, agent)) or GENERAL, event.thread or ""
        return Override(
            *(event.seq, event.time, identity.of_actor(event.actor), origin, family, kind, tags, *texts),
            *(" ".join(_HASHTAG.sub("", reason).split()), state_of(self._lab, thread).opened.question, thread),
        )


def _said(delta: Delta) -> str:
    fields = "; ".join(f"{name}: {as_text(value)}" for name, value in delta.payload.items())
    return f"{delta.operation} {delta.target}: {fields}"
