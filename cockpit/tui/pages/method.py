"""The operator cards, confounds, scale checks and hypothesis quality."""

from cockpit.instruments.operators import cards
from cockpit.instruments.quality import check_hypothesis
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.method import applying, confounding, scales, sheets
from cockpit.tui.page import Page
from cockpit.tui.pages.context import Context
from cockpit.tui.pages.sheets import page_of


def operators(context: Context, _: str) -> Page:
    return page_of(sheets.cards_sheet(cards().values(), applying.applied(context.lab, context.thread)))


def operator(context: Context, card: str) -> Page:
    return page_of(sheets.card_sheet(applying.find_card(card)))


def confounds(context: Context, _: str) -> Page:
    library, state = confounding.library(context.lab.root), context.state
    items = state.artifact.live(HYPOTHESES)
    found = [(item, confounding.detect(library, state, item), confounding.raised(state, item)) for item in items]
    return page_of(sheets.confounds_sheet(found))


def scale(context: Context, _: str) -> Page:
    return page_of(sheets.scales_sheet(scales.check_all(context.state)))


def quality(context: Context, _: str) -> Page:
    artifact = context.state.artifact
    return page_of(sheets.quality_sheet([(one, check_hypothesis(artifact, one)) for one in artifact.live(HYPOTHESES)]))
