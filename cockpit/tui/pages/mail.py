"""Mail: a thread's messages, one message, inboxes, channels and file reservations."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from cockpit.lab.hosts import titled
from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import epoch_seconds
from cockpit.mail import channels as all_channels
from cockpit.mail.mailboxes import Entry, Owed
from cockpit.mail.messages import URGENT
from cockpit.protocol.phrases import counted, duration
from cockpit.threads.mail import inbox as boxes
from cockpit.threads.mail import reserving
from cockpit.threads.mail.inbox import Item, Reader
from cockpit.tui.page import Line, Listing, Page, Ref
from cockpit.tui.pages.context import Context, prose, to_item
from cockpit.tui.text import Part, padded, spans

_POSTS = 200
_RECEIPTS = {"acknowledged": ("✓ acknowledged", "good"), "read": ("○ read", ""), "sent": ("… not marked read", "muted")}


def mail(context: Context, _: str) -> Page:
    reader = Reader(context.lab, OPERATOR, context.thread)
    lines = _list(context, reader, reader.mail.entries.values(), context.thread)
    return Page(
        spans(("Mail", "bold"), f" {len(lines)}", _unread(len(reader.unread()))),
        lines,
        "No messages yet. {broadcast} prompts the agents.",
        -1,
        previews=True,
    )


def inbox(context: Context, name: str) -> Page:
    reader = Reader(context.lab, name or OPERATOR)
    lines = _list(context, reader, list(reader.received())[::-1], None)
    title = spans((f"Inbox of {reader.name}", "bold"), f" {len(lines)}", _unread(len(reader.unread())))
    return Page(title, lines, "Nothing has been sent to it.", -1, previews=True)


def inboxes(context: Context, _: str) -> Page:
    lines = []
    for one in (boxes.counts(context.lab, name) for name in boxes.readers(context.lab)):
        waiting = one["to_acknowledge"] - one["overdue"]
        text = spans(
            (padded(one["name"], 14), "bold"),
            (f" {one['unread']} unread", "accent" if one["unread"] else "muted"),
            (f" · {one['overdue']} overdue", "bad") if one["overdue"] else None,
            (f" · {one['urgent']} urgent", "warn") if one["urgent"] else None,
            (f" · {waiting} to acknowledge", "warn") if waiting else None,
        )
        lines.append(Line(text, (Ref("inbox", one["name"]),), wrap=15))
    return Page(spans(("Inboxes", "bold")), lines, previews=True)


def message(context: Context, number: str) -> Page:
    item = boxes.get(context.lab, OPERATOR, int(number))
    one = item.entry
    about: dict[str, Any] = {"agent": one.sender, "message": one.id}
    lines = [
        *prose(one.sent.subject, look="bold", **about),
        *_heading(context, item, about),
        *_outcome(context, one.id, about),
        Line(**about),
        *prose(item.body or "", **about),
    ]
    stranger = (" (not on the roster)", "warn") if one.sent.off_roster else None
    return Page(
        spans((f"Message {one.id}", "bold"), f" from {titled(one.sender, one.sent.operator)}", stranger),
        lines,
        unread=(one.id,) * item.unread,
    )


def summary(context: Context, _: str) -> Page:
    from cockpit.threads.mail.summary import summarize

    found = summarize(context.lab, OPERATOR, context.thread)
    lines = list(prose(found.headline(), look="muted"))
    for title, points in found.sections():
        lines += [Line(), Line(spans((title, "bold accent")))]
        lines += [
            Line(spans((f"{one.sender} ", "bold"), one.text), _to(one.message_id), wrap=2, message=one.message_id)
            for one in points
        ]
    return Page(spans(("Mail summary", "bold")), lines, previews=True)


def channels(context: Context, _: str) -> Page:
    lines = []
    for one in boxes.channel_list(context.lab, OPERATOR):
        text = spans(
            (f"#{one['name']}", "bold"),
            f" {counted(one['posts'], 'post')}",
            _unread(one["unread"]),
            (f" · {', '.join(one['members']) or 'no members'}", "muted"),
        )
        lines.append(Line(text, (Ref("channel", one["name"]),), wrap=2))
    empty = "None yet. To start one, choose {post}."
    return Page(spans(("Channels", "bold"), f" {len(lines)}"), lines, empty, previews=True)


def channel(context: Context, name: str) -> Page:
    listing = boxes.in_channel(context.lab, OPERATOR, name, limit=_POSTS)
    lines: list[Line] = []
    if listing.next_before:
        lines += prose(f"Earlier posts: cockpit channel read {name} --before {listing.next_before}", look="muted")
    for item in reversed(listing.items):
        one = item.entry
        about: dict[str, Any] = {"agent": one.sender, "message": one.id, "targets": _to(one.id)}
        stranger = (" (not on the roster)", "warn") if one.sent.off_roster else None
        lines.append(
            Line(
                spans((f"{one.time[11:16]} ", "muted"), (titled(one.sender, one.sent.operator), "bold"), stranger),
                **about,
            )
        )
        body = (item.body or "").strip() or one.sent.subject
        lines += prose(body if len(body) <= 2000 else f"{body[:2000]}…", indent=2, **about)
    title = spans((f"#{name}", "bold"), f" {all_channels.get(context.lab, name).about}")
    unread = tuple(item.entry.id for item in listing.items if item.unread)
    return Page(title, lines, "No posts. To write one, choose {post}.", -1, unread=unread)


def reservations(context: Context, _: str) -> Page:
    held, rivals = reserving.active(context.lab, OPERATOR), reserving.rivals(context.lab)
    lines = []
    for one in sorted(held, key=lambda one: one.id not in rivals):
        about: dict[str, Any] = {"agent": one.agent, "reservation": one.id, "wrap": 4}
        text = spans(
            ("✗ ", "bad") if one.id in rivals else "  ",
            (one.agent, "bold"),
            f" {one.pattern}",
            (f" {'shared, ' * (not one.exclusive)}{_time_left(one.expires)} left", "muted"),
        )
        lines += [Line(text, **about), *[Line(spans((f"    {one.reason}", "muted")), **about)] * bool(one.reason)]
        lines += [
            Line(spans((f"    overlaps {other.agent}'s {other.pattern}", "bad")), **about)
            for other in rivals.get(one.id, [])[:5]
        ]
    conflicts = sum(map(len, rivals.values())) // 2
    title = spans(
        ("Reservations", "bold"), f" {len(held)}", (f" · {counted(conflicts, 'conflict')}", "bad") if rivals else None
    )
    return Page(title, lines, "No file is reserved. Agents reserve with a tool, or with `cockpit reservation add`.")


def _list(context: Context, reader: Reader, entries: Iterable[Entry], thread: str | None) -> Listing:
    applied = {step.stamp.message: len(step.deltas) for step in context.state.steps.values()}
    rejected = {remark.message for remark in context.state.rejections}
    # In a thread's list, what anyone owes; in an inbox, what its reader does.
    owed = [one for one in boxes.owed(context.lab, OPERATOR, thread) if thread or one.by == reader.name]
    late = {one.message: one.overdue for one in reversed(owed)}
    facts = [
        (one, reader.is_unread(one), late.get(one.id), applied.get(one.id, 0), one.id in rejected) for one in entries
    ]
    return Listing(facts, _row)


def _row(facts: tuple[Entry, bool, bool | None, int, bool]) -> Line:
    one, unread, late, applied, rejected = facts
    sent = one.sent
    to = f"#{sent.channel}" if sent.channel else ", ".join(sent.to)
    text = spans(
        ("● ", "accent") if unread else "  ",
        (f"{one.time[11:16]} ", "muted"),
        ("! ", "bold warn") if sent.importance in URGENT else None,
        None if late is None else ("overdue ", "bold bad") if late else ("ack? ", "warn"),
        (titled(one.sender, sent.operator), "bold"),
        (" (not on the roster)", "warn") if sent.off_roster else None,
        (f" → {to}", "muted") if to != OPERATOR else None,
        (f" +{applied}", "good") if applied else None,
        (" ✗", "bad") if rejected else None,
    )
    files = (f" [{counted(len(sent.attachments), 'file')}]", "muted") if sent.attachments else None
    return Line(text + spans(f" {sent.subject[:200]}", files), _to(one.id), agent=one.sender, message=one.id)


def _heading(context: Context, item: Item, about: dict[str, Any]) -> Iterator[Line]:
    one, sent = item.entry, item.entry.sent
    facts = [
        f"to #{sent.channel}" if sent.channel else f"to {', '.join(sent.to)}",
        *(f"{kind} {', '.join(names)}" for kind, names in (("cc", sent.cc), ("bcc", sent.bcc)) if names),
        f"at {one.time[:19]}Z",
        *([f"in {one.thread}"] if one.thread != context.thread else []),
        *([f"topic {sent.topic}"] if sent.topic else []),
    ]
    urgent = (f"! {sent.importance} ", "bold warn") if sent.importance in URGENT else None
    yield Line(spans(urgent, (", ".join(facts), "muted")), wrap=2, **about)
    owed = {owed.by: owed for owed in boxes.owed(context.lab, OPERATOR, one.thread) if owed.message == one.id}
    for receipt in item.receipts():
        name = receipt["name"]
        if sent.ack_required or (receipt["state"] != "sent" and name != OPERATOR):
            state = _owing(owed[name]) if name in owed else _RECEIPTS[receipt["state"]]
            yield Line(spans(f"{name} ", state), wrap=2, **about)
    for file in sent.attachments:
        yield Line(spans(("attached ", "muted"), file.name, (f" {file.size:,} bytes", "muted")), wrap=2, **about)
    related = [("answers", sent.reply_to)] if sent.reply_to is not None else []
    for word, number in [*related, *(("answered by", reply) for reply in one.replies[:20])]:
        yield Line(spans((f"{word} ", "muted"), (f"message {number}", "accent")), _to(number), **about)


def _owing(owed: Owed) -> Part:
    due = f"{owed.due[11:16]}Z"
    return (f"✗ acknowledgement overdue since {due}", "bad") if owed.overdue else (f"… to acknowledge by {due}", "warn")


def _outcome(context: Context, number: int, about: dict[str, Any]) -> Iterator[Line]:
    """What was made of its deltas."""
    state = context.state
    for step in [step for step in state.steps.values() if step.stamp.message == number]:
        for index, delta in enumerate(step.deltas):
            out = index in step.excluded
            name = delta.payload.get("name") or ", ".join(delta.payload)
            text = spans(
                ("- excluded " if out else "+ ", "warn" if out else "good"),
                f"{delta.operation} {delta.target} ",
                (str(name), "muted"),
            )
            yield (
                Line(
                    text,
                    () if out else to_item(delta.target),
                    item="" if out else delta.target,
                    delta=index + 1,
                    **about,
                )
            )
    for remarks, word, look in ((state.repairs, "~ repaired", "warn"), (state.rejections, "✗ rejected", "bad")):
        for facts in [remark.to_json() for remark in remarks if remark.message == number]:
            yield from prose(
                f"{facts['message']}. {facts.get('fix', '')}",
                (f"{word}, line {facts['line']}: ", look),
                indent=2,
                **about,
            )


def _time_left(expires: str) -> str:
    """To the minute, so that the page is not drawn again each second."""
    return duration(max(60, epoch_seconds(expires) - time.time()))


def _to(number: int) -> tuple[Ref, ...]:
    return (Ref("message", str(number)),)


def _unread(count: int) -> Part:
    return (f" · {count} unread", "accent") if count else None
