"""Writing to agents: the broadcast box, the queue, and review comments."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from cockpit.agents import queue
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.phrases import counted
from cockpit.threads.editing import comments
from cockpit.tui.actions.table import Group
from cockpit.tui.page import Line
from cockpit.tui.text import Spans, plain, spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Prompting")


@actions.add("broadcast", "b", "Broadcast: write a prompt")
def broadcast(main: MainScreen) -> None:
    main.prompt_box.open()


@actions.add("message_agent", "B", "Write a prompt to the selected agent alone", lambda main: main.agent)
def message_agent(main: MainScreen) -> None:
    main.prompt_box.to = [main.agent]
    main.prompt_box.open()


def _on_prompt(main: MainScreen) -> str:
    return main.line.prompt if main.line else ""


async def _change_queue(change: Callable[[Lab, str, str], object], done: str, main: MainScreen) -> None:
    prompt_id = _on_prompt(main)
    if await main.attempt(lambda lab: change(lab, prompt_id, OPERATOR)):
        main.say(f"{prompt_id} is {done}.")


actions.add("release", "o", "Release this prompt past a limit or an unknown screen", _on_prompt, "release")(
    partial(_change_queue, queue.release, "released")
)
actions.add("resend", "O", "Resend this uncertain prompt", _on_prompt, "resend")(
    partial(_change_queue, queue.resend, "queued again")
)


async def edit_prompt(main: MainScreen) -> None:
    prompt_id = _on_prompt(main)
    found = await main.attempt(lambda lab: queue.find(lab, prompt_id).text)
    if found and (text := await main.ask(f"Edit {prompt_id}", prompt_id, text=found)):
        await main.attempt(lambda lab: queue.edit(lab, prompt_id, text, OPERATOR), draft=prompt_id)


@actions.add(
    "delete",
    "d",
    "Cancel this prompt, or delete this comment",
    lambda main: main.line and (main.line.prompt or main.line.comment),
    "delete",
)
async def delete(main: MainScreen) -> None:
    if number := main.line and main.line.comment:
        if await main.confirm("Delete this comment?", "Undo does not bring it back."):
            await main.attempt(lambda lab: comments.remove(lab, main.thread, OPERATOR, number))
    else:
        await _change_queue(queue.cancel, "cancelled", main)


@actions.add("comment", "c", "Comment on this line or item", lambda main: main.line and not main.line.prompt, "comment")
async def comment(main: MainScreen) -> None:
    assert main.page and main.line
    line, about = main.line, plain(main.page.page.title)
    quote = " ".join(plain(one.text) for one in main.page.selection).strip()
    draft, shown = f"comment:{line.item or about}", [Line(spans((f"> {quote}", "muted")), wrap=2)]
    if text := await main.ask(f"Comment on {line.item or about}", draft, about=shown):
        place = {
            "item": line.item,
            "field": line.field if line.item else "",
            "about": about,
            "quote": quote,
            "addressee": line.agent,
        }
        await main.attempt(lambda lab: comments.add(lab, main.thread, OPERATOR, text, **place), draft=draft)


@actions.add(
    "send_comments",
    "S",
    "Send the gathered comments",
    lambda main: main.model.snapshot.unsent_comments,
    "send comments",
)
async def send_comments(main: MainScreen) -> None:
    snapshot = main.model.snapshot
    options: list[tuple[Spans, list[str]]] = [(spans("Each to its item's author"), [])]
    options += [(spans(f"All to {agent.name}"), [agent.name]) for agent in snapshot.agents]
    to = await main.pick(f"Send {counted(snapshot.unsent_comments, 'comment')}", options)
    if to is not None and (sent := await main.attempt(lambda lab: comments.send(lab, main.thread, OPERATOR, to))):
        await main.model.caught_up()
        left = main.model.snapshot.unsent_comments
        rest = (
            f" No agent wrote what {counted(left, 'comment')} is on: {{send_comments}} sends it to one." if left else ""
        )
        main.say(main.with_keys(f"Queued {counted(len(sent), 'prompt')}.{rest}"))
