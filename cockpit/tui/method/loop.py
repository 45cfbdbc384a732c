"""The guided loop, a dialog for each question. Escape leaves it at any point."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from cockpit.instruments.loop import STEPS
from cockpit.instruments.operators import cards
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.directory import open_state, state_of
from cockpit.threads.method import guiding, sheets
from cockpit.threads.method.guiding import Walk
from cockpit.threads.sheet import BLANK, Row, note, row
from cockpit.tui.method.cards import say_sent
from cockpit.tui.pages.sheets import lines_of
from cockpit.tui.text import Spans, spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

_LEFT = "Your answers are kept. To go on, choose {loop}."


async def walk(main: MainScreen, hypothesis: str = "") -> None:
    if not await _enter(main, hypothesis):
        return
    step, remarks = "", list[Row]()
    while True:
        now, suggestion = await main.model.do(partial(_position, main.thread))
        if now.question is None or now.question.step != step:
            choice = await _threshold(main, now, remarks)
            step, remarks = now.question.step if now.question and choice == "a" else "", []
            if choice is None:
                break
            if choice != "a" and not await _steer(main, choice):
                return
            continue
        about, draft = (
            lines_of([sheets.steps_row(now), BLANK, *sheets.question_rows(now)]),
            f"loop:{now.hypothesis}:{now.question.id}",
        )
        if (text := await main.ask(f"{STEPS[step]} on {now.hypothesis}", draft, about=about, text=suggestion)) is None:
            break
        job = partial(_answer, main.thread, text, now.question.id)
        if (done := await main.attempt(job, "Checking" * (now.question.id == "calculation"), draft=draft)) is None:
            step = ""
        remarks = done or []
    if now.question:
        main.say(main.with_keys(_LEFT))


def _position(thread: str, lab: Lab) -> tuple[Walk, str]:
    """A copy, since the worker's fold moves on."""
    found = lab.ledger.fold_until(guiding.Walks, thread, lab.ledger.head()).all[guiding.current(lab, thread).hypothesis]
    return found, found.suggestion(state_of(lab, thread))


def _answer(thread: str, text: str, question_id: str, lab: Lab) -> list[Row]:
    changes = guiding.answer(lab, thread, OPERATOR, text, question_id=question_id)
    return [
        *(row((change, "good")) for change in changes),
        *sheets.remarks_on(guiding.current(lab, thread), question_id),
    ]


async def _enter(main: MainScreen, hypothesis: str) -> bool:
    def options(lab: Lab) -> list[tuple[Spans, str]]:
        walks, found = lab.ledger.fold(guiding.Walks, main.thread).all, []
        for item in open_state(lab, main.thread).artifact.live(HYPOTHESES):
            left = walks[item.id].question if item.id in walks else None
            where = f"  resume at {STEPS[left.step]}" if left else "  complete" if item.id in walks else ""
            found.append((not left, spans(f"{item.id} {item.title[:48]}", (where, "accent")), item.id))
        return [
            *((text, name) for _, text, name in sorted(found, key=lambda one: one[0])),
            (spans("A new hypothesis"), ""),
        ]

    chosen = hypothesis or await main.pick("Guided loop on", await main.model.do(options))
    statement = None if chosen != "" else await main.ask("State it as one sentence that could be false", "loop")
    job = partial(guiding.enter, thread=main.thread, actor=OPERATOR, item_id=chosen, statement=statement)
    return bool(chosen or statement) and await main.attempt(job, draft="loop") is not None


async def _threshold(main: MainScreen, now: Walk, remarks: list[Row]) -> str | None:
    """Between steps: what the last one wrote, and what the next is for."""
    rows = [sheets.steps_row(now), BLANK, *remarks, *([BLANK] if remarks else [])]
    back = {"b": "Back one question"} if now.answers else {}
    if now.question is None:
        return await main.tell(f"Guided loop on {now.hypothesis}", lines_of([*rows, *sheets.question_rows(now)]), back)
    card = cards().get(now.question.step)
    about = card.detail if card else "First, make it a claim that could be wrong, with a mechanism."
    rows += [note(card.title if card else STEPS[now.question.step], "bold"), note(about, "")]
    agents = {"g": "Ask an agent to try this step"} if main.model.snapshot.agents else {}
    choices = {"a": "Answer its questions", "s": "Skip it"} | back | agents
    return await main.tell(f"Guided loop on {now.hypothesis}", lines_of(rows), choices, "esc leaves; answers are kept")


async def _steer(main: MainScreen, choice: str) -> bool:
    """False if the walk ends here, so that the agent's answer can be watched."""
    if choice == "g":
        await say_sent(
            main, "The step", await main.attempt(lambda lab: guiding.ask_agents(lab, main.thread, OPERATOR, []))
        )
    else:
        await main.attempt(partial(guiding.skip if choice == "s" else guiding.back, thread=main.thread, actor=OPERATOR))
    return choice != "g"
