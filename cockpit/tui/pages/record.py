"""The record: the timeline, cited sources and comments."""

from typing import Any

from cockpit.lab import hosts
from cockpit.mail import messages
from cockpit.protocol.phrases import counted
from cockpit.threads.citing import sources
from cockpit.threads.editing import comments as review_comments
from cockpit.threads.record import history
from cockpit.tui.page import Line, Listing, Page, Ref
from cockpit.tui.pages.context import Context, prose, to_item
from cockpit.tui.text import showable, spans


def timeline(context: Context, _: str) -> Page:
    trace, steps = context.kept.setdefault("timeline", (history.Trace(context.lab, context.thread), []))
    steps += map(_packed, trace.new_steps())
    title = spans(("Timeline", "bold"), f" {counted(len(steps), 'event')}")
    return Page(title, Listing(tuple(steps), _step_line), start=-1, previews=True)


def _packed(step: history.TraceStep) -> str:
    """One string takes a fraction of the memory of its parts."""
    event, touched = step.event, " ".join(effect.item.id for effect in step.effects)
    panel = "message" if event.kind == messages.MessageSent.KIND else "artifact"
    return "\n".join([panel, str(event.seq), event.time[11:19], event.actor, showable(step.who), touched, step.summary])


def _step_line(packed: str) -> Line:
    panel, seq, time, actor, who, touched, summary = packed.split("\n", 6)
    text = spans((f"{time} ", "muted"), (who, "bold"), (f" {touched}".rstrip(), "good"), f" {summary}")
    return Line(text, (Ref(panel, seq, touched.partition(" ")[0] if panel == "artifact" else ""),), agent=actor)


def source(context: Context, anchor: str) -> Page:
    anchor, _, written_at = anchor.partition("@")
    found = sources.look_up(context.lab, context.thread, anchor, written_at=int(written_at or 0))
    lines = [
        Line(
            spans(
                ("▌ ", "accent") if place in found.cited else "  ",
                (text[:20_000], "" if place in found.cited else "muted"),
            ),
            wrap=2,
        )
        for place, text in enumerate(found.lines)
    ]
    return Page(
        spans((anchor, "bold"), f" {found.title}", ("  changed since", "warn") if found.outdated else None),
        lines,
        start=found.cited.start,
    )


def comments(context: Context, _: str) -> Page:
    found, lines = review_comments.on(context.lab, context.thread), []
    for comment in found.all.values():
        added = comment.added
        about: dict[str, Any] = {
            "comment": added.id,
            "item": added.item,
            "targets": to_item(added.item) if added.item else (),
        }
        heading = spans(
            (comment.place, "bold"),
            (f" by {name}", "muted") if (name := hosts.operator_at(context.lab, *comment.by)) else None,
            (f" for {added.addressee}", "muted") if added.addressee else None,
            ("  ✓ sent", "good") if comment.sent else ("  not sent", "warn"),
            ("  changed since", "warn") if comment.is_outdated(context.state) else None,
        )
        lines += [
            Line(heading, wrap=2, **about),
            *([Line(spans((f"  > {added.quote}", "muted")), **about)] if added.quote else []),
        ]
        lines += [*prose(added.text, indent=2, **about), Line()]
    title = spans(("Comments", "bold"), f" {len(found.unsent())} not sent")
    return Page(title, lines, "None yet. Press {comment} on any line or item, then {send_comments} to send them all.")
