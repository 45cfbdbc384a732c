"""What the reflexes kept from the agents, and the originals."""

from cockpit.lab.names import OPERATOR
from cockpit.protocol.phrases import counted
from cockpit.threads.reflexes import kept
from cockpit.tui.page import Line, Page, Ref
from cockpit.tui.pages.context import Context, prose
from cockpit.tui.text import spans

_MOST_LINES = 20_000


def withheld(context: Context, _: str) -> Page:
    found, lines = kept.listed(context.lab, context.thread), []
    for one in found:
        targets = (Ref("original", str(one["output_id"])),)
        heading = spans((f"{one['time'][11:19]} ", "muted"), (one["agent"], "bold"), f" {one['source']}")
        lines.append(Line(heading, targets, wrap=2, agent=one["agent"]))
        lines += prose("\n".join(one["reasons"]), look="muted", indent=2, targets=targets)
    empty = "Nothing. What an active Sanitize withholds, or an active Focus cuts, is listed here."
    return Page(spans(("Withheld and cut", "bold"), f" {len(found)}"), lines, empty, previews=True)


def original(context: Context, number: str) -> Page:
    if not number:
        return Page(spans(("Original", "bold")), [], "Choose a text to see all of it.")
    page = kept.read(context.lab, int(number), OPERATOR, count=_MOST_LINES)
    width = len(str(page["total_lines"]))
    lines = [
        Line(spans((f"{place:>{width}} ", "muted"), text[:20_000]), wrap=width + 1)
        for place, text in enumerate(page["text"].split("\n"), 1)
    ]
    if page["next_line"]:
        lines += prose(f"`cockpit reflex output {number}` prints the rest.", look="muted")
    return Page(spans(("Original", "bold"), f" {number}, {counted(page['total_lines'], 'line')}"), lines)
