"""Opening and chairing debates."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from cockpit.instruments.debates import FORMATS
from cockpit.instruments.personas import PERSONAS
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.threads.directory import state_of
from cockpit.threads.tribunal import chair, seating
from cockpit.threads.tribunal.briefing import spoken_as
from cockpit.threads.tribunal.offers import offers
from cockpit.threads.tribunal.record import Debate, debates
from cockpit.tui.method import choosing
from cockpit.tui.page import Ref
from cockpit.tui.pages.context import prose
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

_ROOM_FOR_TWO = 120


async def start(main: MainScreen) -> None:
    if (item := await choosing.item(main, "Debate")) is None:
        return
    kinds = {name: (one.title, one.good_for) for name, one in FORMATS.items()}
    kinds["tribunal"] = ("Tribunal", "What is wrong with it? Each persona speaks once")
    options = [(spans(f"{title:<18}", (about, "muted")), name) for name, (title, about) in kinds.items()]
    if (name := await main.pick(f"Debate {item.id} {item.title[:40]}", options)) is None:
        return
    chosen, about = FORMATS.get(name), (main.thread, OPERATOR, item.id)
    seats = await main.attempt(
        lambda lab: (
            seating.for_debate(lab, main.thread, chosen, ())
            if chosen
            else seating.for_personas(lab, main.thread, list(PERSONAS.values()))
        )
    )
    if not seats:
        return
    lines = [line for seat in seats for line in prose(spoken_as(seat), (f"{seat.agent}  ", "bold"))]
    choices = {"y": "Start"} | ({"s": "Seat them myself"} if chosen else {})
    if (choice := await main.tell(f"{kinds[name][0]} on {item.id}", lines, choices)) is None:
        return
    named = []
    for question in ("Who speaks for it?", "Who speaks against it?") if choice == "s" else ():
        if (agent := await choosing.agent(main, question)) is None:
            return
        named.append(agent)
    await _open(main, lambda lab: chair.start(lab, *about, name, named=named) if chosen else chair.convene(lab, *about))


async def call(main: MainScreen, role: str = "", item_id: str = "") -> None:
    if not role:
        offered = await main.model.do(lambda lab: offers(lab, state_of(lab, main.thread)))
        options = [
            (
                spans(f"{one.persona.name} on {one.trigger.item}", (f"  {one.reason}", "accent")),
                (one.persona.role, one.trigger.item),
            )
            for one in offered
        ]
        options += [(spans(one.name, (f"  {one.purpose}", "muted")), (one.role, "")) for one in PERSONAS.values()]
        role, item_id = await main.pick("Call", options) or ("", "")
    if role and (item := await choosing.item(main, f"Call the {PERSONAS[role].name} on", item_id)):
        await _open(main, partial(chair.call, thread=main.thread, actor=OPERATOR, role=role, item_id=item.id))


async def _open(main: MainScreen, job: Callable[[Lab], Debate]) -> None:
    if debate := await main.attempt(job):
        if main.app.size.width >= _ROOM_FOR_TWO and any(one.has_pane for one in main.model.snapshot.agents):
            main.split(Ref("debate", debate.id), Ref("panes"))
        else:
            main.alone(Ref("debate", debate.id))


async def preside(main: MainScreen) -> None:
    choices = {"a": "Put a question", "s": "Skip the present speaker", "x": "Stop the debate"}
    if choice := await main.tell("In the chair", list(prose(main.model.snapshot.debate)), choices):
        await {"a": ask, "s": skip, "x": stop}[choice](main)


async def ask(main: MainScreen) -> None:
    seats = await main.model.do(lambda lab: debates(lab, main.thread).get(None).opened.seats)
    options = [(spans(seat.agent, (f"  {spoken_as(seat)}", "muted")), seat) for seat in seats]
    if (seat := await main.pick("Put a question to", options)) is None:
        return
    if text := await main.ask(f"Your question for {seat.agent}", "debate"):
        to = seat.persona or seat.agent
        if await main.attempt(lambda lab: chair.ask(lab, main.thread, OPERATOR, text, to), draft="debate"):
            main.say(f"{seat.agent} gets your question after the present turn.")


async def skip(main: MainScreen) -> None:
    await main.attempt(lambda lab: chair.skip(lab, main.thread, OPERATOR))


async def stop(main: MainScreen) -> None:
    if (reason := await main.ask("Stop the debate. Add a reason if you like", "")) is not None:
        await main.attempt(lambda lab: chair.stop(lab, main.thread, OPERATOR, reason))
