"""The record: the timeline, cited sources and comments."""

from sys import intern
from typing import Any

from cockpit.lab import hosts
from cockpit.mail import messages
from cockpit.protocol.phrases import counted
from cockpit.threads.citing import sources
from cockpit.threads.editing import comments as review_comments
from cockpit.threads.record import history
from cockpit.tui.page import Line, Page, Ref
from cockpit.tui.pages.context import Context, prose, to_item
from cockpit.tui.text import shared_spans, spans


def timeline(context: Context, _: str) -> Page:
    trace, lines = context.kept.setdefault("timeline", (history.Trace(context.lab, context.thread), []))
    for step in trace.new_steps():
        event, touched = step.event, [effect.item.id for effect in step.effects]
        target = (
            Ref("message", str(event.seq))
            if event.kind == messages.MessageSent.KIND
            else Ref("artifact", str(event.seq), "".join(touched[:1]))
        )
        parts = (f"{event.time[11:19]} ", "muted"), (step.who, "bold"), (f" {' '.join(touched)}".rstrip(), "good")
        text = tuple(span for part in (*parts, f" {step.summary}") for span in shared_spans(part))
        lines.append(Line(text, (target,), agent=intern(event.actor)))
    return Page(spans(("Timeline", "bold"), f" {counted(len(lines), 'event')}"), [*lines], start=-1, previews=True)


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
