"""What the reflexes decided on this thread, and where they and the operator differed."""

from cockpit.threads.reflexes import hindsight
from cockpit.tui.page import Line, Page
from cockpit.tui.pages.context import Context, prose
from cockpit.tui.text import spans


def report(context: Context, _: str) -> Page:
    found = hindsight.report(context.lab, context.thread)
    lines = [
        Line(spans((f"{one['name']:<10}", "bold"), f"{one['mode']:<8}", hindsight.tally(one["verdicts"])), wrap=18)
        for one in found["reflexes"]
    ]
    lines += [Line(), *prose("\n".join(hindsight.remarks(found)), look="muted")]
    for heading, these in hindsight.grouped(found):
        lines += [Line(), *prose(heading, look="warn")]
        for one in these:
            lines += prose(one["subject"][:400], (f"{one['agent']} ", "bold"), indent=2)
            lines += prose("\n".join(one["reasons"]), look="muted", indent=2)
    return Page(spans(("Reflex report", "bold")), lines)
