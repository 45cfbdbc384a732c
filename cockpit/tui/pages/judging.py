"""The instruments that judge a thread, and the research programs."""

from cockpit.instruments import confidence as confidence_rule
from cockpit.instruments import information
from cockpit.instruments.arena import arena as arena_of
from cockpit.threads.judging import contest_sheets, forecasts, planning, program_sheets, score_sheets, scoring
from cockpit.threads.judging import programs as research_programs
from cockpit.threads.judging.leaderboard import leaderboard as leaderboard_of
from cockpit.threads.sheet import Sheet, heading
from cockpit.tui.page import Page
from cockpit.tui.pages.context import Context
from cockpit.tui.pages.sheets import page_of
from cockpit.tui.text import spans

_LATEST_EVENTS = 200


def score(context: Context, _: str) -> Page:
    return page_of(score_sheets.score_sheet(scoring.scorecard(context.lab, context.state)))


def leaderboard(context: Context, _: str) -> Page:
    return page_of(score_sheets.leaderboard_sheet(leaderboard_of(context.lab)))


def arena(context: Context, _: str) -> Page:
    return page_of(contest_sheets.arena_sheet(arena_of(planning.contest(context.lab, context.state))))


def next_test(context: Context, _: str) -> Page:
    contest = planning.contest(context.lab, context.state)
    return page_of(contest_sheets.ranking_sheet(contest, information.rank(contest)))


def confidence(context: Context, _: str) -> Page:
    contest = planning.contest(context.lab, context.state)
    past = contest_sheets.confidence_sheet(contest, [confidence_rule.so_far(contest, h) for h in contest.hypotheses])
    ahead = contest_sheets.what_if_sheet(planning.what_if(context.state, contest, None))
    return page_of(Sheet(past.title, [*past.rows, *heading(ahead.title), *ahead.rows]) if contest.rivals else past)


def calibration(context: Context, _: str) -> Page:
    return page_of(contest_sheets.calibration_sheet(forecasts.calibrations(context.lab)))


def programs(context: Context, _: str) -> Page:
    if found := list(research_programs.programs(context.lab).all.values()):
        return page_of(program_sheets.list_sheet(found))
    return Page(spans(("Programs", "bold")), [], "None yet. To group threads under one goal, choose {new_program}.")


def program(context: Context, program_id: str) -> Page:
    found = research_programs.dashboard(context.lab, research_programs.programs(context.lab).get(program_id))
    return page_of(program_sheets.dashboard_sheet(found, _LATEST_EVENTS))
