"""The answer, or how the search for it is going."""

from cockpit.threads.answers import account, sheets
from cockpit.threads.answers.answer import report_path
from cockpit.threads.answers.standing import Standing
from cockpit.threads.sheet import BLANK, heading, note, row
from cockpit.tui.page import Page
from cockpit.tui.pages.context import Context
from cockpit.tui.pages.sheets import lines_of
from cockpit.tui.text import spans


def answer(context: Context, _: str) -> Page:
    lab, standing = context.lab, Standing(context.lab, context.thread)
    question = [row((" ".join(standing.state.opened.question.split()), "bold"), wrap=0), BLANK]
    steps = sheets.of_progress(lab, standing) if standing.inquiry.exists else []
    if standing.inquiry.running:
        return Page(spans(("Finding the answer", "bold")), lines_of([*question, *steps]), start=-1)
    report = report_path(lab, context.thread)
    found = account.of(lab, standing, str(report.relative_to(lab.root)) if report.exists() else "")
    sheet = sheets.of_account(found)
    history = [*heading("How it went"), *steps] if steps else []
    rows = [*question, *sheet.rows, *history] if found.parts or steps else [*question, note(found.reason)]
    return Page(spans((sheet.title, f"bold {sheets.LOOKS.get(found.outcome, 'warn')}")), lines_of(rows))
