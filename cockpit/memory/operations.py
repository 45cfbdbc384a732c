"""Keeping a memory, reviewing it, and moving a task."""

import uuid
from typing import Any, Literal

from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, check_name
from cockpit.memory.drafts import one_of
from cockpit.memory.events import (
    CHECKPOINT,
    TASK_STATUSES,
    Captured,
    Checkpointed,
    Lesson,
    Note,
    Reviewed,
    Source,
    TaskMoved,
)
from cockpit.memory.reasoning import next_link
from cockpit.memory.state import OPEN_TASK, Memories, Memory

Decision = Literal["promote", "reject", "retire"]
_DONE = {"promote": "promoted", "reject": "rejected", "retire": "retired"}


def memories(lab: Lab) -> Memories:
    return lab.ledger.fold(Memories)


def capture(
    lab: Lab,
    author: str,
    note: Note,
    *,
    thread: str | None = None,
    source: Source | None = None,
    lesson: Lesson | None = None,
    once: str | None = None,
) -> Memory:
    """It is a candidate until it is promoted. A second try with one `once` adds nothing."""
    with lab.ledger.transaction():
        known = memories(lab)
        if once and (earlier := lab.ledger.find(once)):
            return known.get(f"M{earlier.seq}")
        if note.name and (other := known.find(note.name)):
            fix = f"Choose another name, and replace it with --supersedes {other.id} if you mean to."
            raise Refused("NAME_TAKEN", f"{other.id} is already called {note.name}. {fix}")
        older = list(dict.fromkeys(map(known.get, note.supersedes)))
        fields: dict[str, Any] = {
            "uid": str(uuid.uuid4()),
            "note": note.model_copy(update={"supersedes": [old.id for old in older]}),
            "source": source or Source(),
            "lesson": lesson,
            "replaces": [old.id for old in older if lesson or _may_withdraw(author, old)],
        }
        body = Checkpointed(**fields, **next_link(lab, author)) if note.type == CHECKPOINT else Captured(**fields)
        event = lab.ledger.append(body, actor=author, thread=thread, once=once)
        return memories(lab).get(f"M{event.seq}")


def review(lab: Lab, actor: str, memory_id: str, decision: Decision, reason: str = "") -> Memory:
    """Promotion is the operator's alone. An agent may only take back a candidate of its own."""
    with lab.ledger.transaction():
        memory = memories(lab).get(memory_id)
        if actor != OPERATOR and (decision == "promote" or not _may_withdraw(actor, memory)):
            cause = f"Only the operator can {decision} {memory.id}."
            raise Refused("OPERATOR_ONLY", f"{cause} Ask by mail, or capture a memory that supersedes it.")
        if memory.decision == decision:
            raise Refused("NO_CHANGE", f"{memory.id} is already {_DONE[decision]}.")
        lapsed = memory.status() == "superseded" or (memory.status() == "expired" and memory.decision != "retire")
        if decision == "promote" and lapsed:
            cause = f"{memory.id} is {memory.standing()}, so it can't be promoted."
            raise Refused("NOT_CURRENT", f"{cause} Capture it again if it still holds.")
        reviewed = Reviewed(memory=memory.id, decision=decision, reason=reason.strip())
        lab.ledger.append(reviewed, actor=actor, thread=memory.thread)
        return memories(lab).get(memory.id)


def move_task(
    lab: Lab,
    actor: str,
    memory_id: str,
    status: str | None,
    *,
    note: str = "",
    assign_to: str | None = None,
    once: str | None = None,
) -> Memory:
    """An open task may go to any status; completed and cancelled are final. Who starts an unassigned one has it."""
    with lab.ledger.transaction():
        task = memories(lab).get(memory_id)
        if task.task_status is None:
            raise CockpitError("NOT_A_TASK", f"{task.id} is of type {task.type}. See `cockpit pending-tasks`.")
        wanted = one_of(status or task.task_status, TASK_STATUSES, "task status")
        if task.task_status not in OPEN_TASK or not task.holds():
            state = task.task_status if task.holds() else task.standing()
            raise Refused("ILLEGAL_MOVE", f"{task.id} is {state}, so it can't move. Capture a new task.")
        concerned = {name.casefold() for name in (OPERATOR, task.recorded_by, task.assigned_to or actor)}
        if actor.casefold() not in concerned:
            cause = f"{task.id} is assigned to {task.assigned_to}."
            raise Refused("NOT_YOURS", f"{cause} Ask them, its author or the operator to move it.")
        if assign_to is None and task.assigned_to is None and wanted == "in_progress" and actor != OPERATOR:
            assign_to = actor
        if wanted == task.task_status and not note.strip() and assign_to in (None, task.assigned_to):
            raise Refused("NO_CHANGE", f"{task.id} is already {wanted}. Give another status, a note or an assignee.")
        assignee = assign_to and check_name(assign_to, "an assignee")
        moved = {"memory": task.id, "status": wanted, "note": note.strip(), "assigned_to": assignee}
        lab.ledger.append(TaskMoved.model_validate(moved), actor=actor, thread=task.thread, once=once)
        return memories(lab).get(task.id)


def _may_withdraw(actor: str, memory: Memory) -> bool:
    return actor == OPERATOR or (memory.recorded_by == actor and memory.decision != "promote")
