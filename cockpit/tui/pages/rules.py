"""The dawn review: the candidates and rules, and the evidence of the one under the cursor."""

from cockpit.governance.book import rulebook
from cockpit.threads.rules import recalling, sheets, tracing
from cockpit.tui.page import Line, Page, Ref
from cockpit.tui.pages.context import Context
from cockpit.tui.pages.sheets import lines_of, page_of
from cockpit.tui.text import spans

_GROUPS = {
    "To review": ("pending", "held"),
    "Promoted": ("promoted",),
    "Waiting for evidence": ("re-elicit",),
    "Not current": ("recalled", "rejected", "superseded"),
}
_MOST_ROWS = 300


def rules(context: Context, _: str) -> Page:
    book, lines = rulebook(context.lab), []
    released = {entry.id: channel for channel, one in reversed(book.latest.items()) for entry in one.lock.rules}
    if waiting := book.open_requests():
        lines.append(Line(spans(("To sign", "bold accent"), (f" {len(waiting)}", "muted"))))
        lines += [Line(spans(sheets.summary(one.act)), (Ref("request", key),), wrap=2) for key, one in waiting.items()]
    for name, statuses in _GROUPS.items():
        if found := book.having(*statuses):
            lines.append(Line(spans((name, "bold accent"), (f" {len(found)}", "muted"))))
        for rule in found[:_MOST_ROWS]:
            where = f" · {released.get(rule.id, 'unreleased')}" * (rule.status == "promoted")
            text = spans(sheets.standing(rule.to_json()), (f"{where}  ", "muted"), rule.content.text[:300])
            lines.append(Line(text, (Ref("rule", rule.id),), wrap=2))
    production = book.latest.get("production")
    title = spans(("Rules", "bold"), f" {production.lock.version} in production" if production else " none released")
    empty = (
        "No candidate yet. Your edits, exclusions and comments are the evidence. To mine them: {palette}, then Dream."
    )
    return Page(title, lines, empty, start=1, previews=True)


def rule(context: Context, rule_id: str) -> Page:
    if not rule_id:
        return Page(spans(("Evidence", "bold")), empty="The evidence for the rule under the cursor is shown here.")
    found = tracing.why(context.lab, rule_id)
    lines = lines_of(sheets.why_sheet(found).rows)
    if found["releases"]:
        lines += [
            Line(),
            *lines_of(sheets.impact_sheet(recalling.impact(context.lab, rule_id)).rows[2 + len(found["releases"]) :]),
        ]
    return Page(spans((f"{rule_id} ", "bold"), sheets.standing(found)), lines)


def request(context: Context, request_id: str) -> Page:
    return page_of(sheets.request_sheet(context.lab, request_id))


def status(context: Context, _: str) -> Page:
    return page_of(sheets.status_sheet(tracing.status(context.lab)))
