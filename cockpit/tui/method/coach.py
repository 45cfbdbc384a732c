"""The coach's hint in full, what can be done about it, and starter templates."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from cockpit.instruments.coach import Hint
from cockpit.instruments.operators import cards as all_cards
from cockpit.instruments.starters import starters
from cockpit.lab.names import OPERATOR
from cockpit.threads.method import coaching, sheets
from cockpit.tui.method import cards, debates, loop
from cockpit.tui.page import Ref
from cockpit.tui.pages.context import prose
from cockpit.tui.pages.sheets import lines_of
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

_LEVELS = {
    "auto": "Rises as you close threads and use operators",
    "beginner": "Every hint, with its reason and an example",
    "intermediate": "The main hints, with their reasons",
    "advanced": "Only what is wrong",
    "off": "No hints",
}


async def explain(main: MainScreen) -> None:
    level, hint = await main.model.do(lambda lab: (coaching.standing(lab).level, coaching.hint(lab, main.thread)))
    if level == "off":
        await set_level(main)
        return
    label, remedy = _remedy(main, hint) if hint else ("", None)
    lines = lines_of(sheets.hint_rows(hint, level)) if hint else list(prose("There is no hint just now."))
    choices = ({"a": label, "d": "Dismiss this hint"} if hint else {}) | {
        "l": "Set the level",
        "o": "Turn the coach off",
    }
    choice = await main.tell(f"Coach · {level}", lines, choices)
    if choice == "a" and remedy:
        await remedy()
    elif choice == "d":
        await main.attempt(lambda lab: coaching.dismiss(lab, main.thread, OPERATOR, hint))
    elif choice in ("l", "o"):
        await set_level(main, "off" if choice == "o" else "")


def _remedy(main: MainScreen, hint: Hint) -> tuple[str, Callable[[], Awaitable[None]]]:
    async def go_to_item() -> None:
        main.open(Ref("artifact", at=hint.item))

    remedies: dict[str, tuple[str, Callable[[], Awaitable[None]]]] = {
        "scale": ("Challenge each wrong calculation", partial(cards.challenge_scales, main)),
        "loop": ("Resume the loop", partial(loop.walk, main, hint.item)),
        "wording": ("Sharpen it in the guided loop", partial(loop.walk, main, hint.item)),
        "empty": ("Choose a template", partial(use_template, main)),
        "confound": ("Raise it as a critique", partial(cards.raise_confound, main, hint.about, hint.item)),
        "offer": ("Call them", partial(debates.call, main, hint.about, hint.item)),
    }
    if not hint.command.startswith("operator apply"):
        return remedies.get(hint.kind, (f"Go to {hint.item}", go_to_item))
    if not main.model.snapshot.agents and hint.item.startswith("H"):
        return "Work on it in the guided loop", partial(loop.walk, main, hint.item)
    return f"Apply {all_cards()[hint.card].name}", partial(cards.apply, main, hint.card, hint.item)


async def set_level(main: MainScreen, level: str = "") -> None:
    options = [(spans(f"{name:<14}", (about, "muted")), name) for name, about in _LEVELS.items()]
    chosen = level or await main.pick("The coach's level", options)
    if chosen and (now := await main.attempt(lambda lab: coaching.set_level(lab, OPERATOR, chosen))):
        said = (
            "The coach is off. To bring it back, choose {coach_level}."
            if now.level == "off"
            else f"Level: {now.level}."
        )
        main.say(
            main.with_keys(said) if now.chosen == chosen else "COCKPIT_COACH_LEVEL overrides that. Unset it first."
        )


async def use_template(main: MainScreen) -> None:
    options = [(spans(f"{one.id:<14}", (one.summary, "muted")), one) for one in starters().values()]
    if (starter := await main.pick("Starter templates", options)) is None:
        return
    about = list(prose(f"A few words, such as: {starter.subject}", look="muted"))
    subject = (await main.ask("What are you looking into?", "template", about=about) or "").strip()
    job = partial(coaching.use_starter, thread=main.thread, actor=OPERATOR, starter=starter, subject=subject)
    if subject and (done := await main.attempt(job, draft="template")):
        main.say(f"Added {', '.join(item.id for item in done.items)}." + main.with_keys(" {undo} undoes it."))
