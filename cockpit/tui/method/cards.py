"""Applying an operator, raising a confound, and challenging wrong arithmetic."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cockpit.agents.prompts import Prompts
from cockpit.instruments.operators import Card, cards
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.artifact import Item
from cockpit.threads.directory import open_state, state_of
from cockpit.threads.method import applying, confounding, scales, sheets
from cockpit.tui.method import choosing
from cockpit.tui.pages.sheets import lines_of
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

_SENDING = {"s": "Send it to the agent whose role suits it", "t": "Choose the agent, and add a note"}


async def apply(main: MainScreen, card_id: str = "", item_id: str = "") -> None:
    shown = main.view
    card = cards().get(card_id or (shown.arg if shown.kind == "operator" else ""))
    if (item := await choosing.item(main, f"Apply {card.name if card else 'an operator'} to", item_id)) is None:
        return
    options = [
        (spans(sheets.card_label(one), (one.summary, "muted")), one) for one in cards().values() if one.suits(item)
    ]
    if card := card or await main.pick(f"Apply to {item.id} {item.title[:40]}", options):
        await _offer(main, card, item)


async def _offer(main: MainScreen, card: Card, item: Item) -> None:
    choices = (_SENDING if main.model.snapshot.agents else {}) | {"c": "Copy the prompt"}
    choice = await main.tell(f"{card.title} on {item.id}", lines_of(sheets.card_sheet(card).rows), choices)
    names, note = [], ""
    if choice == "c":
        main.app.copy_to_clipboard(
            await main.model.do(lambda lab: applying.prompt_text(lab, state_of(lab, main.thread), card, item, ""))
        )
        main.say("Sent the prompt to the terminal's clipboard.")
    elif choice == "t":
        name = await choosing.agent(main, "Send it to")
        if not name or (written := await main.ask("Add a note if you like", "operator")) is None:
            return
        names, note = [name], written
    if choice in _SENDING:
        sent = await main.attempt(
            lambda lab: applying.apply(lab, main.thread, OPERATOR, card, item.id, names, note), draft="operator"
        )
        await say_sent(main, card.name, sent)


async def say_sent(main: MainScreen, what: str, prompts: list[str] | None) -> None:
    if prompts:
        to = await main.model.do(lambda lab: lab.ledger.fold(Prompts, main.thread).all[prompts[0]].queued.agent)
        main.say(f"{what} is on its way to {to}.")


async def raise_confound(main: MainScreen, confound_id: str = "", item_id: str = "") -> None:
    if (item := await choosing.item(main, "Raise a confound against", item_id)) is None:
        return

    suspects = await main.model.do(lambda lab: confounding.not_yet_raised(lab, state_of(lab, main.thread), item))
    found = [one.confound for one in suspects]
    options = [(spans((one.name, "bold"), f"  {one.question}"), one.id) for one in found]
    empty = "Its words suggest none that has not been raised."
    chosen = confound_id or await main.pick(f"Guessed for {item.id}", options, empty=empty, wrap=2)
    if chosen and (
        done := await main.attempt(lambda lab: confounding.raise_against(lab, main.thread, OPERATOR, chosen, item.id))
    ):
        main.say(f"Raised as {done.items[0].id}." + main.with_keys(" {undo} undoes it."))


async def challenge_scales(main: MainScreen) -> None:
    def challenge(lab: Lab) -> list[str]:
        return scales.challenge(lab, main.thread, OPERATOR, scales.check_all(open_state(lab, main.thread)))

    if (moved := await main.attempt(challenge, "Calculating")) is not None:
        undo = main.with_keys("{undo} undoes it.")
        main.say(f"Challenged {', '.join(moved)}. {undo}" if moved else "No wrong calculation is left to challenge.")
