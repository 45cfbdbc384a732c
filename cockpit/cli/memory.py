"""`cockpit memory`, and Open Brain's own words for the same things: `capture`, `list-recent` and the rest."""

from collections.abc import Sequence
from dataclasses import asdict

from cockpit.cli.framework import (
    Answer,
    Call,
    arg,
    clipped,
    command,
    first,
    flag,
    path,
    positive,
    table,
    usage_error,
)
from cockpit.lab import hosts
from cockpit.lab.files import MIB, read_text, write_whole
from cockpit.memory import operations, transfer
from cockpit.memory.events import PRIORITIES, TASK_STATUSES, TYPES
from cockpit.memory.state import STATUSES, Memory
from cockpit.threads.mail.addressing import speaking_as
from cockpit.threads.memory import access, recall

ID = arg("id", "such as M42, or the name that it was given")
BUDGET = arg("--budget --token-budget", "the most tokens (default: [memory] token_budget)", type=positive, metavar="N")
LIMIT = arg("--limit", "the most to show (default: 20)", type=positive, default=20, metavar="N")
ACTING = arg("--agent --agent-id", "who is speaking (default: the operator, or this pane's agent)", metavar="NAME")
_NOTE = (
    arg("words", "what to remember", nargs="?", metavar="TEXT"),
    arg("--text --content", "the same, as a flag", dest="content"),
    arg("--file", "read it from a file; - is standard input", type=path),
    arg("--type", f"one of {', '.join(TYPES)} (default: insight)"),
    ACTING,
    arg("--area --scope", "the part of the work that it is about (default: general)"),
    arg("--confidence", "how sure you are, from 0 to 1"),
    arg("--evidence-ref --evidence", "what backs it; may be repeated", action="append", metavar="REF"),
    arg("--items", "what its reader will need again, such as H2,EV-001,M42", action="append", metavar="ID,ID"),
    arg("--valid-from", "the day or time from which it holds", metavar="WHEN"),
    arg("--valid-until", "the last day, or the time, that it holds", metavar="WHEN"),
    arg("--supersedes", "the memories that it replaces", action="append", metavar="ID,ID"),
    arg("--assigned-to", "whom a task or a handoff is for", metavar="NAME"),
    arg("--priority", f"of a task: {', '.join(PRIORITIES)} (default: normal)"),
    arg("--task-id", "the task that it came from"),
    arg("--memory-id --name", "a name of your own that stands for its id", metavar="NAME"),
    arg("--source-thread", "the same as --thread-id", metavar="T"),
    arg("--status", "active promotes it at once (default: candidate)", choices=("candidate", "active")),
)
_FILTERS = (
    arg("--agent", "only this author's", metavar="NAME"),
    arg("--type", "only this type"),
    arg("--area --scope", "only this area"),
)


def _acting(call: Call) -> str:
    return speaking_as(call.lab, call.caller, call.args.agent or call.caller)


def _named_thread(call: Call) -> str | None:
    """Memory belongs to the lab, so a thread matters only when one is named."""
    call.take_in()
    return call.named_thread


@command("memory add", "Keep a memory. It is unverified until the operator promotes it", *_NOTE)
@command("capture", "Keep a memory. It is unverified until the operator promotes it", *_NOTE)
def add(call: Call) -> Answer:
    args = call.args
    if [args.words, args.content, args.file].count(None) != 2:
        raise usage_error("Give the memory once: as TEXT, with --content, or with --file.")
    text = read_text(args.file, MIB, "a memory") if args.file else args.words or args.content
    args.thread_id = args.thread_id or args.source_thread
    thread, author = _named_thread(call), _acting(call)
    with call.lab.ledger.transaction():
        memory = access.capture(call.lab, author, vars(args) | {"text": text, "content": None}, thread=thread)
        if args.status == "active":
            memory = operations.review(call.lab, call.caller, memory.id, "promote")
    waiting = [old for old in memory.note.supersedes if memory not in operations.memories(call.lab).all[old].successors]
    note = f" It replaces {', '.join(waiting)} once the operator promotes it." if waiting else ""
    return Answer(memory.to_json(), f"Kept {memory.id} ({memory.type}, {memory.standing()}).{note}")


_LISTING = (*_FILTERS, arg("--status", "only those with this status", choices=STATUSES), LIMIT)


@command("memory list", "List the memories that hold, newest first", *_LISTING, flag("--all", "those that don't too"))
@command("list-recent", "List the memories that hold, newest first", *_LISTING, flag("--all", "those that don't too"))
def list_memories(call: Call) -> Answer:
    found = _filtered(call, status=call.args.status, everything=call.args.all)
    return _listing(
        call, first(found, call.args.limit, "newest"), "No memories. Keep one with `cockpit memory add TEXT`."
    )


_QUERY = (arg("words", "any words", nargs="?", metavar="QUERY"), arg("--text", "the same, as a flag"), *_FILTERS, LIMIT)


@command("memory search", "Search the memories that hold, best first", *_QUERY)
@command("memory query", "The same as search", *_QUERY)
def search(call: Call) -> Answer:
    if not (query := call.args.words or call.args.text or "").strip():
        raise usage_error("Give some words to search for.")
    found = recall.search(call.lab, call.caller, query, limit=call.args.limit, among=_filtered(call))
    return _listing(call, found, "No memory matches.")


@command("memory show", "Show one, with its provenance and its history", ID)
def show(call: Call) -> Answer:
    call.take_in()
    memory = access.get(call.lab, call.caller, call.args.id)
    facts = table([f"{label}:", value] for label, value in access.facts(call.lab, memory))
    return Answer(
        _named(memory, access.operator_of(call.lab, memory)),
        f"{memory.id}, {memory.standing()}\n\n{facts}\n\n{memory.text}",
    )


def _define_review(decision: operations.Decision, summary: str) -> None:
    @command(f"memory {decision}", summary, arg("id", "such as M42", nargs="+"), arg("--reason", "why", default=""))
    def review(call: Call) -> Answer:
        call.take_in()
        with call.lab.ledger.transaction():
            done = [operations.review(call.lab, call.caller, one, decision, call.args.reason) for one in call.args.id]
        return Answer([one.to_json() for one in done], "\n".join(f"{one.id} is {one.standing()}." for one in done))


_define_review("promote", "Mark memories as verified. Only the operator can")
_define_review("reject", "Mark memories as wrong. What they superseded stands again")
_define_review("retire", "Mark memories as no longer holding")


@command("memory context", "Print the memories that bear on a question or a task", arg("task", "any words"), BUDGET)
def for_task(call: Call) -> Answer:
    call.take_in()
    context = recall.for_task(call.lab, call.caller, call.args.task, call.args.budget)
    return Answer(context.to_json(), context.text or "No memory bears on that.")


@command(
    "session-context",
    "Print what an agent needs to take up its work, within a budget of tokens",
    arg("--agent", "whose (default: the operator's, or this pane's agent's)", metavar="NAME"),
    arg("--query", "what the work is about (default: its thread's question)", default=""),
    BUDGET,
)
def session_context(call: Call) -> Answer:
    call.take_in()
    args, agent = call.args, call.args.agent or call.caller
    context = recall.session_context(call.lab, agent, reader=call.caller, query=args.query, budget=args.budget)
    return Answer(context.to_json(), context.text or f"The lab's memory holds nothing for {agent}.")


@command("pending-tasks", "List the open tasks", arg("--agent", "only this agent's, and nobody's", metavar="NAME"))
def pending_tasks(call: Call) -> Answer:
    call.take_in()
    found = access.open_tasks(call.lab, call.caller, call.args.agent)
    rows = (
        [one.id, one.task_status, one.note.priority, one.assigned_to or "-", f"from {one.author}", clipped(one.text)]
        for one in found
    )
    empty = "No task is open. Add one with `cockpit capture TEXT --type task --assigned-to NAME`."
    return Answer([one.to_json() for one in found], table(rows, empty))


@command(
    "update-task",
    "Move a task, reassign it, or add a note to it",
    ID,
    arg("--status", f"one of {', '.join(TASK_STATUSES)}"),
    arg("--note", "what happened", default=""),
    arg("--assigned-to", "who has it from now on", metavar="NAME"),
    ACTING,
)
def update_task(call: Call) -> Answer:
    call.take_in()
    args = call.args
    task = access.update_task(call.lab, _acting(call), args.id, args.status, note=args.note, assign_to=args.assigned_to)
    return Answer(task.to_json(), f"{task.id} is {task.task_status}, and is for {task.assigned_to or 'anyone'}.")


@command(
    "memory export",
    "Write memories to a file that another lab can import",
    arg("file", "where to write (default: standard output)", nargs="?", type=path),
    *_FILTERS,
)
def export(call: Call) -> Answer:
    chosen = _filtered(call, everything=True)
    text = transfer.export(call.lab, chosen)
    if call.args.file is None or str(call.args.file) == "-":
        return Answer({"count": len(chosen), "export": text}, text)
    transfer.check_replaceable(call.args.file)
    write_whole(call.args.file, text)
    return Answer(
        {"count": len(chosen), "path": call.args.file}, f"Memories written to {call.args.file}: {len(chosen)}."
    )


@command(
    "memory import",
    "Take in another lab's memories, with their provenance. They arrive unverified",
    arg("file", "what `memory export` wrote; - is standard input", type=path),
    flag("--keep-promotions", "promote those that were verified there"),
)
def import_memories(call: Call) -> Answer:
    done = transfer.take(call.lab, call.caller, call.args.file, keep_promotions=call.args.keep_promotions)
    return Answer(asdict(done), f"Added {len(done.added)}, updated {len(done.updated)}, already here {done.known}.")


def _filtered(call: Call, *, status: str | None = None, everything: bool = False) -> list[Memory]:
    args, thread = call.args, _named_thread(call)
    wanted = {"author": args.agent, "kind": args.type, "area": args.area, "thread": thread, "status": status}
    return access.recent(call.lab, call.caller, **wanted, everything=everything)


def _listing(call: Call, found: Sequence[Memory], empty: str) -> Answer:
    named = [(one, access.operator_of(call.lab, one)) for one in found]
    rows = (
        [one.id, one.standing(), one.label, hosts.titled(one.author, name), one.time[:10], clipped(one.text)]
        for one, name in named
    )
    return Answer([_named(one, name) for one, name in named], table(rows, empty))


def _named(memory: Memory, operator: str) -> dict[str, object]:
    return memory.to_json() | ({"operator": operator} if operator else {})
