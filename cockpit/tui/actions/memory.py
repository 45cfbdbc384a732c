"""The lab's memory: keeping, finding and reviewing it, its tasks, and hypotheses that are alike."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from cockpit.lab.names import OPERATOR
from cockpit.protocol.phrases import spoken
from cockpit.tui.actions.table import Group
from cockpit.tui.page import Ref
from cockpit.tui.pages.context import prose
from cockpit.tui.text import Spans, spans

if TYPE_CHECKING:
    from cockpit.memory.operations import Decision
    from cockpit.tui.main import MainScreen

actions = Group("Memory")
_ANYONE = "anyone"


def _memory(main: MainScreen) -> str:
    return main.chosen("remembered")


@actions.add("memory", "", "Memory: what the lab has learned, and its tasks")
def show(main: MainScreen) -> None:
    main.split(Ref("memory"), Ref("remembered"))


@actions.add("memory_search", "", "Search the memory")
async def search(main: MainScreen) -> None:
    from cockpit.threads.memory import recall
    from cockpit.tui.pages.memory import row

    async def hits(typed: str) -> Sequence[tuple[Spans, str]]:
        found = await main.attempt(lambda lab: recall.search(lab, OPERATOR, typed, limit=30, unfinished=True))
        return [(row(memory), memory.id) for memory in found or ()]

    if memory_id := await main.pick("Search the memory", hits, empty="No memory matches yet. Type some words."):
        main.open(Ref("remembered", memory_id))


@actions.add("memory_add", "", "Keep a memory, or add a task")
async def add(main: MainScreen) -> None:
    from cockpit.memory.events import CHECKPOINT, TYPES
    from cockpit.threads.memory import access

    kinds = sorted(set(TYPES) - {CHECKPOINT}, key=lambda kind: (kind != "insight", kind))
    kind = await main.pick("What kind?", [(spans(spoken(kind)), kind) for kind in kinds])
    if not kind or not (text := await main.ask(f"The {spoken(kind)}", "memory")):
        return
    written = {"type": kind, "text": text}
    if kind in ("task", "handoff"):
        names = [*(agent.name for agent in main.model.snapshot.agents), OPERATOR]
        who = await main.pick("For whom?", [(spans(_ANYONE), ""), *((spans(name), name) for name in names)])
        if who is None:
            return
        written["assigned_to"] = who
    if kept := await main.attempt(
        lambda lab: access.capture(lab, OPERATOR, written, thread=main.thread), draft="memory"
    ):
        main.say(f"Kept {kept.id}.")


@actions.add("memory_review", "Y", "Verify, reject or retire this memory, or move this task", _memory, "decide")
async def review(main: MainScreen) -> None:
    from cockpit.memory import operations
    from cockpit.memory.events import TASK_STATUSES
    from cockpit.memory.state import OPEN_TASK
    from cockpit.threads.memory import access

    memory_id = _memory(main)
    if (memory := await main.attempt(lambda lab: access.get(lab, OPERATOR, memory_id))) is None:
        return
    decisions: dict[Decision, str] = {
        "promote": "I have checked it: mark it verified",
        "reject": "It was wrong",
        "retire": "It no longer holds",
    }
    moves = [one for one in TASK_STATUSES if memory.task_status in OPEN_TASK and one != memory.task_status]
    options = [(spans(f"{spoken(one):<13}", ("Move the task", "muted")), one) for one in moves]
    options += [(spans(f"{one:<13}", (why, "muted")), one) for one, why in decisions.items() if one != memory.decision]
    if (choice := await main.pick(f"{memory.id} is {memory.standing()}", options)) is None:
        return
    about = list(prose(memory.text[:600], look="muted"))
    if (why := await main.ask(f"{memory.id}: {spoken(choice)}. Add a reason if you like", "", about=about)) is None:
        return
    if decision := next((one for one in decisions if one == choice), None):
        if done := await main.attempt(lambda lab: operations.review(lab, OPERATOR, memory_id, decision, why)):
            main.say(f"{done.id} is {done.standing()}.")
    elif await main.attempt(lambda lab: access.update_task(lab, OPERATOR, memory_id, choice, note=why)):
        main.say(f"{memory_id} is {spoken(choice)}.")


async def _agent(main: MainScreen, title: str) -> str | None:
    return await main.pick(title, [(spans(agent.name), agent.name) for agent in main.model.snapshot.agents])


@actions.add("memory_context", "", "Show an agent's session context", lambda main: main.model.snapshot.agents)
async def context(main: MainScreen) -> None:
    if name := await _agent(main, "Whose context?"):
        main.open(Ref("context", name))


@actions.add("verify_reasoning", "", "Verify an agent's checkpoints", lambda main: main.model.snapshot.agents)
async def verify(main: MainScreen) -> None:
    from cockpit.memory import reasoning

    name = await _agent(main, "Whose checkpoints?")
    if name and (verdict := await main.attempt(partial(reasoning.verify, agent=name), "Verifying")):
        looks = {"✓": "good", "✗": "bad"}
        lines = [line for text in verdict.lines() for line in prose(text, look=looks.get(text.lstrip()[0], ""))]
        await main.tell(f"{name}'s checkpoints", lines, {})


@actions.add("similar", "", "Similar hypotheses: this thread's, against every other")
def similar(main: MainScreen) -> None:
    main.split(Ref("similar"), Ref("artifact"))


@actions.add("clusters", "", "Clusters of hypotheses across the lab")
def clusters(main: MainScreen) -> None:
    main.split(Ref("clusters"), Ref("artifact"))
