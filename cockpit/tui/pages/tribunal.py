"""The tribunal, and one debate."""

from dataclasses import replace

from cockpit.threads.tribunal import sheets
from cockpit.threads.tribunal.offers import offers
from cockpit.threads.tribunal.record import debates
from cockpit.tui.page import Line, Page
from cockpit.tui.pages.context import Context, prose
from cockpit.tui.pages.sheets import page_of
from cockpit.tui.text import spans


def tribunal(context: Context, _: str) -> Page:
    held = list(debates(context.lab, context.thread).all.values())
    page = page_of(sheets.tribunal_sheet(offers(context.lab, context.state), held))
    hint = prose("The palette calls a persona, or starts a debate.", look="muted")
    return replace(page, lines=[*page.lines, Line(), *hint])


def debate(context: Context, debate_id: str) -> Page:
    if not (held := debates(context.lab, context.thread)).all:
        return Page(spans(("Debate", "bold")), [], "None yet. Choose {start_debate}.")
    return page_of(sheets.debate_sheet(held.get(debate_id), context.state.artifact))
