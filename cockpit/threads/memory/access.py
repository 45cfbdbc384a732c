"""Memories as one reader may see them, and as one author may write them. The faces call these."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, RoundBlind
from cockpit.lab import hosts
from cockpit.lab.lab import Lab
from cockpit.ledger.events import timestamp
from cockpit.memory import operations
from cockpit.memory.drafts import read_note, type_named
from cockpit.memory.events import PRIORITIES, TYPES, Source
from cockpit.memory.state import OPEN_TASK, Memory
from cockpit.threads.blind import Blindfold
from cockpit.threads.directory import Directory
from cockpit.threads.mail.addressing import proper_name


class Blinds(Blindfold):
    def shown(self, memory: Memory) -> Memory | None:
        if not self.since:
            return memory
        # A lesson is the operator's, but its publication holds the rivals' answers.
        if self.hides(memory.seq, memory.recorded_by) or (memory.lesson and self.covers(memory.thread, memory.seq)):
            return None
        return replace(memory, history=[a._replace(note="") if self.hides(a.seq, a.by) else a for a in memory.history])


def visible(lab: Lab, reader: str) -> list[Memory]:
    """Every memory that the reader may see, current or not, oldest first."""
    return list(filter(None, map(Blinds(lab, reader).shown, operations.memories(lab).all.values())))


def get(lab: Lab, reader: str, memory_id: str) -> Memory:
    memory = operations.memories(lab).get(memory_id)
    if (shown := Blinds(lab, reader).shown(memory)) is None:
        raise RoundBlind(f"{memory.id} was made in this blind round.")
    return shown


def operator_of(lab: Lab, memory: Memory) -> str:
    """The name of the operator who wrote it. Whoever imported one is not its author."""
    return "" if memory.origin else hosts.operator_at(lab, memory.author, memory.seq)


def facts(lab: Lab, memory: Memory) -> list[tuple[str, str]]:
    return memory.facts(operator_of(lab, memory), partial(hosts.shown, lab))


def recent(
    lab: Lab,
    reader: str,
    *,
    author: str | None = None,
    kind: str | None = None,
    area: str | None = None,
    thread: str | None = None,
    status: str | None = None,
    everything: bool = False,
) -> list[Memory]:
    """Newest first. Only those that hold now, unless a status or everything is asked for."""
    now, wanted_type = timestamp(), type_named(kind)
    if kind and not wanted_type:
        raise CockpitError("BAD_MEMORY", f"There is no memory type {kind[:80]!r}. Use one of: {', '.join(TYPES)}.")
    return [
        memory
        for memory in reversed(visible(lab, reader))
        if (memory.status(now) == status if status else everything or memory.holds(now))
        and wanted_type in (None, memory.type)
        and _is(author, memory.author)
        and _is(area, memory.note.area)
        and _is(thread, memory.source_thread)
    ]


def checkpoints(lab: Lab, reader: str, agent: str) -> list[Memory]:
    """An agent's chain, oldest first."""
    return list(filter(None, map(Blinds(lab, reader).shown, operations.memories(lab).checkpoints(agent))))


def open_tasks(lab: Lab, reader: str, agent: str | None = None) -> list[Memory]:
    """An agent's are those assigned to it or to nobody. Those under way come first, then by priority."""
    tasks = [
        task
        for task in reversed(recent(lab, reader, kind="task"))
        if task.task_status in OPEN_TASK and (task.assigned_to is None or _is(agent, task.assigned_to))
    ]
    return sorted(tasks, key=lambda task: (task.task_status != "in_progress", PRIORITIES.index(task.note.priority)))


def capture(
    lab: Lab,
    author: str,
    written: Mapping[str, Any],
    *,
    thread: str | None = None,
    via: str = "command",
    once: str | None = None,
) -> Memory:
    """`written` has the keys of `Note`, or their synonyms. Without a thread, it is filed under its author's own."""
    note = read_note(written)
    with lab.ledger.transaction():
        author = proper_name(lab, author)
        for memory_id in note.supersedes:
            get(lab, author, memory_id)
        note.assigned_to = note.assigned_to and proper_name(lab, note.assigned_to)
        source = Source(via=via)
        return operations.capture(lab, author, note, thread=thread or own_thread(lab, author), source=source, once=once)


def update_task(
    lab: Lab,
    actor: str,
    memory_id: str,
    status: str | None,
    *,
    note: str = "",
    assign_to: str | None = None,
    once: str | None = None,
) -> Memory:
    with lab.ledger.transaction():
        actor, assignee = proper_name(lab, actor), assign_to and proper_name(lab, assign_to)
        operations.move_task(
            lab, actor, get(lab, actor, memory_id).id, status, note=note, assign_to=assignee, once=once
        )
        return get(lab, actor, memory_id)


def own_thread(lab: Lab, name: str) -> str | None:
    """The newest open thread that an agent is on."""
    agent = lab.ledger.fold(Roster).find(name)
    return lab.ledger.fold(Directory).newest_open(agent.roles if agent else ())


def _is(wanted: str | None, value: str | None) -> bool:
    return not wanted or wanted.casefold() == (value or "").casefold()
