"""Walks a person through the guided loop. Each answer is an event, so the walk can be left at any question."""

from dataclasses import dataclass, field
from typing import Any

from cockpit.agents import queue
from cockpit.errors import CockpitError, Refused
from cockpit.instruments import loop as rules
from cockpit.instruments.loop import STEPS, Product, Question
from cockpit.instruments.operators import cards
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_operator
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.directory import open_state
from cockpit.threads.editing import lifecycles
from cockpit.threads.editing.changes import Author, change, delta
from cockpit.threads.method import applying
from cockpit.threads.method.subjects import live_item
from cockpit.threads.state import ThreadState

_LONGEST_ANSWER = 10_000


class LoopEntered(Body):
    """It starts the loop on a hypothesis, or returns to it."""

    KIND = "loop.entered"
    hypothesis: str


class LoopMoved(Body):
    """An empty answer passes over its question, and None takes an answer back. `made` names items by their ids."""

    KIND = "loop.moved"
    hypothesis: str
    answers: dict[str, str | None]
    made: dict[str, str] = {}


@dataclass
class Walk:
    hypothesis: str
    answers: dict[str, str] = field(default_factory=dict)
    # Answers that were taken back, to start from.
    earlier: dict[str, str] = field(default_factory=dict)
    made: dict[str, str] = field(default_factory=dict)

    def asked(self, step: str | None = None) -> list[Question]:
        due = (one for one in rules.questions() if not one.needs or self.answers.get(one.needs))
        return [one for one in due if step in (None, one.step)]

    @property
    def question(self) -> Question | None:
        return next((one for one in self.asked() if one.id not in self.answers), None)

    @property
    def text(self) -> str:
        return self.question.text.replace("{H}", self.hypothesis) if self.question else ""

    def status_of(self, step: str) -> str:
        if self.question and self.question.step == step:
            return "current"
        if any(one.id not in self.answers for one in self.asked(step)):
            return "to_come"
        return "done" if all(self.answers[one.id] for one in self.asked(step) if not one.optional) else "skipped"

    def suggestion(self, state: ThreadState) -> str:
        """What the present question was answered before, here or in the artifact."""
        question, item = self.question, state.artifact.items.get(self.hypothesis)
        if question is None:
            return ""
        return self.earlier.get(question.id) or (
            item.text(question.id) if item and question.step == "sharpening" else ""
        )

    def to_json(self, state: ThreadState) -> dict[str, Any]:
        question = self.question
        asking = question and {
            "id": question.id,
            "text": self.text,
            "example": question.example,
            "optional": question.optional,
            "suggestion": self.suggestion(state),
        }
        return {
            "hypothesis": self.hypothesis,
            "phase": question.step if question else "complete",
            "question": asking,
            "steps": [{"id": step, "status": self.status_of(step)} for step in STEPS],
            "answers": self.answers,
            "made": self.made,
        }


class Walks(Fold):
    READS = (LoopEntered, LoopMoved)

    def __init__(self) -> None:
        super().__init__()
        # By hypothesis. The last is the one that was entered last.
        self.all: dict[str, Walk] = {}

    def apply(self, event: Event, body: LoopEntered | LoopMoved) -> None:
        if isinstance(body, LoopEntered):
            self.all[body.hypothesis] = self.all.pop(body.hypothesis, Walk(body.hypothesis))
        elif walk := self.all.get(body.hypothesis):
            walk.made |= body.made
            for name, text in body.answers.items():
                if text is None:
                    walk.earlier[name] = walk.answers.pop(name, "")
                else:
                    walk.answers[name] = text


def latest(lab: Lab, thread: str) -> Walk | None:
    return next(reversed(lab.ledger.fold(Walks, thread).all.values()), None)


def current(lab: Lab, thread: str) -> Walk:
    if walk := latest(lab, thread):
        return walk
    fix = "Begin with `cockpit loop start H1`, or with `cockpit loop start --statement '…'`."
    raise Refused("NO_LOOP", f"No guided loop has been started in {thread}. {fix}")


def enter(lab: Lab, thread: str, actor: str, item_id: str | None = None, statement: str | None = None) -> Walk:
    """On a hypothesis of the artifact, where it was left; or on a new one."""
    check_operator(actor, "walk the guided loop")
    with lab.ledger.transaction():
        if statement is not None:
            fields = {"claim": _usable(statement), "anchors": ["inference"]}
            item_id = lifecycles.create(lab, thread, _author(actor), HYPOTHESES, fields).items[0].id
        item = live_item(open_state(lab, thread), item_id or "", HYPOTHESES)
        lab.ledger.append(LoopEntered(hypothesis=item.id), actor=actor, thread=thread)
        if statement is not None:
            _move(lab, thread, actor, {"claim": item.text("claim")})
    return current(lab, thread)


def answer(lab: Lab, thread: str, actor: str, text: str, *, question_id: str | None = None) -> list[str]:
    """An empty text keeps the suggestion. A step's last answer writes its items; returns what that changed."""
    with lab.ledger.transaction():
        walk, question = _standing(lab, thread, actor)
        if question_id not in (None, question.id):
            raise Refused("LOOP_MOVED", "The loop has moved on since that question was shown. Open it again.")
        state = open_state(lab, thread)
        text = text.strip() or walk.suggestion(state)
        text = "" if question.optional and not text else _usable(text)
        _move(lab, thread, actor, {question.id: text})
        return (
            _write(lab, state, actor, question.step) if current(lab, thread).status_of(question.step) == "done" else []
        )


def skip(lab: Lab, thread: str, actor: str) -> None:
    """Pass over the rest of the present step. It writes nothing."""
    with lab.ledger.transaction():
        walk, question = _standing(lab, thread, actor)
        rest = [one.id for one in walk.asked(question.step) if one.id not in walk.answers]
        if not question.optional:
            _move(lab, thread, actor, dict.fromkeys(rest, ""))
        else:
            _move(lab, thread, actor, {question.id: ""})
            _write(lab, open_state(lab, thread), actor, question.step)


def back(lab: Lab, thread: str, actor: str) -> None:
    """To the question before; or, over a step that was skipped, to where it was left."""
    check_operator(actor, "walk the guided loop")
    with lab.ledger.transaction():
        open_state(lab, thread)
        walk = current(lab, thread)
        asked = walk.asked()
        if not (before := asked[: asked.index(walk.question)] if walk.question else asked):
            raise Refused("NO_CHANGE", "This is the loop's first question.")
        last = before[-1]
        passed = [one.id for one in walk.asked(last.step) if not walk.answers.get(one.id)]
        _move(lab, thread, actor, dict.fromkeys(passed if walk.status_of(last.step) == "skipped" else [last.id]))


def ask_agents(lab: Lab, thread: str, actor: str, names: list[str]) -> list[str]:
    """Send the present step's card, with the answers so far. The loop stays where it is."""
    walk, question = _standing(lab, thread, actor)
    answered = [one for one in walk.asked() if walk.answers.get(one.id)]
    lines = [f"- {one.text.replace('{H}', walk.hypothesis)} {walk.answers[one.id]}" for one in answered]
    note = "\n".join([f"I am stuck at this: {walk.text}", *(["My answers so far:", *lines] if lines else [])])
    card = cards().get(question.step) or cards()["materialize"]
    return applying.apply(lab, thread, actor, card, walk.hypothesis, names, note)


def _standing(lab: Lab, thread: str, actor: str) -> tuple[Walk, Question]:
    check_operator(actor, "walk the guided loop")
    walk = current(lab, thread)
    live_item(open_state(lab, thread), walk.hypothesis)
    if walk.question is None:
        fix = "`cockpit loop back` reopens its last question, and `cockpit loop start` takes another hypothesis."
        raise Refused("LOOP_COMPLETE", f"The loop on {walk.hypothesis} is complete. {fix}")
    return walk, walk.question


def _move(
    lab: Lab, thread: str, actor: str, answers: dict[str, str | None], made: dict[str, str] | None = None
) -> None:
    moved = LoopMoved(hypothesis=current(lab, thread).hypothesis, answers=answers, made=made or {})
    lab.ledger.append(moved, actor=actor, thread=thread)


def _write(lab: Lab, state: ThreadState, actor: str, step: str) -> list[str]:
    walk, items = current(lab, state.id), state.artifact.items
    made = {name: item_id for name, item_id in walk.made.items() if item_id in items and not items[item_id].killed}
    made["hypothesis"] = walk.hypothesis
    deltas = {
        one.name: written
        for one in rules.products(step, walk.answers, made)
        if (written := _delta(state, one, made.get(one.name)))
    }
    if step in cards():
        lab.ledger.append(applying.OperatorApplied(card=step, item=walk.hypothesis), actor=actor, thread=state.id)
    if not deltas:
        return []
    changed = change(lab, state.id, _author(actor), list(deltas.values()), routine=True)
    _move(lab, state.id, actor, {}, {name: item.id for name, item in zip(deltas, changed.items, strict=True)})
    return [effect.summary() for effect in changed.effects]


def _delta(state: ThreadState, product: Product, item_id: str | None) -> dict[str, Any] | None:
    if item_id is None:
        return lifecycles.addition(state, product.section, product.fields)
    item = state.artifact.items[item_id]
    fields = {name: value for name, value in product.fields.items() if item.fields.get(name) != value}
    # A name that was made from the old words would go on showing them.
    if product.section.main in fields and item.text("name") == lifecycles.name_from(item.text(product.section.main)):
        fields["name"] = lifecycles.name_from(fields[product.section.main])
    return delta("EDIT", product.section, item_id, fields) if fields else None


def _usable(text: str) -> str:
    if not text.strip():
        raise CockpitError("EMPTY_ANSWER", "The answer is empty. Write one, or skip this step.")
    if len(text) > _LONGEST_ANSWER:
        raise CockpitError("TOO_LARGE", f"The answer is over the limit of {_LONGEST_ANSWER:,} characters. Cut it.")
    queue.check_text(text)
    return text.strip()


def _author(actor: str) -> Author:
    return Author(actor, "Written in the guided loop.", "minor")
