"""What `mail`, `channel` and `reservation` share: who is acting, the flags of a letter, and how mail is printed."""

from typing import Any

from cockpit.cli.framework import Answer, Call, arg, clipped, flag, path, positive, seconds, table, usage_error, warn
from cockpit.lab.files import read_text
from cockpit.lab.hosts import titled
from cockpit.mail import attachments
from cockpit.mail.letters import Letter
from cockpit.mail.messages import IMPORTANCES, MAX_MESSAGE_BYTES, URGENT
from cockpit.protocol.phrases import minute_of
from cockpit.threads.mail.addressing import speaking_as
from cockpit.threads.mail.inbox import PAGE, Item, Listing
from cockpit.threads.mail.posting import Posted

AGENT = arg("--agent", "whose it is (default: the operator's, or this pane's agent's)", dest="sender", metavar="NAME")
CONTENT = (
    arg("--subject", "default: the body's first line", default=""),
    arg("--body-file", "the body, or - for standard input", type=path),
    arg("--body", "the body itself"),
    arg("--attach", "a file to send with it; may be repeated", type=path, action="append", default=[]),
    arg("--importance", "low wakes nobody (default: normal)", type=str.lower, choices=IMPORTANCES, default=""),
    arg("--topic", "a label to filter inboxes by", default=""),
    flag("--ack-required", "ask for an acknowledgement"),
    arg("--ack-within", "ask for one, overdue after this long", type=seconds, metavar="TIME"),
)
PAGING = (
    arg("--limit", f"how many (default: {PAGE})", type=positive, default=PAGE, metavar="N"),
    arg("--before", "only messages older than this one, for the next page", type=positive, metavar="ID"),
)


def acting(call: Call) -> str:
    call.take_in()
    return speaking_as(call.lab, call.caller, call.actor)


def letter_of(call: Call, text: str | None = None) -> Letter:
    args = call.args
    ways = [way for way in (text, args.body, args.body_file) if way is not None]
    if len(ways) > 1 or not (ways or args.attach):
        raise usage_error("Give the body in one way: --body-file or --body.")
    if args.ack_within == 0:
        raise usage_error("--ack-within leaves no time at all. Give it a length such as 10m.")
    return Letter(
        read_text(args.body_file, MAX_MESSAGE_BYTES, "a message") if args.body_file else "".join(ways),
        args.subject,
        to=getattr(args, "to", []),
        cc=getattr(args, "cc", []),
        bcc=getattr(args, "bcc", []),
        ack_required=args.ack_required,
        ack_seconds=args.ack_within,
        importance=args.importance,
        topic=args.topic,
        files=[attachments.read(file) for file in args.attach],
    )


def sent_answer(posted: Posted) -> Answer:
    data = posted.to_json()
    for one in data["rejected"]:
        warn("rejected, line {line}: {message}. {fix}".format_map(one))
    if posted.strangers:
        warn(f"Not on the roster: {', '.join(posted.strangers)}. The message is in their inbox all the same.")
    held = " Other agents get it when the blind round is revealed." * data["withheld"]
    return Answer(data, f"Sent message {data['id']}.{held}")


def whole(message: dict[str, Any]) -> str:
    """A message in full, from its JSON."""
    to = f"#{message['channel']}" if message["channel"] else ", ".join(message["to"])
    head = [
        f"── {message['id']}",
        f"{_sender(message)} → {to}",
        *(f"{kind} {', '.join(message[kind])}" for kind in ("cc", "bcc") if message[kind]),
        message["time"][:19],
        *([f"reply to {message['reply_to']}"] if message["reply_to"] is not None else []),
        *_marks(message),
    ]
    files = [f"attached: {file['name']} ({file['size']:,} bytes)" for file in message["attachments"]]
    subject, body = message["subject"], message["body"].rstrip()
    above = [subject] * (subject != body.partition("\n")[0]) + files
    return "\n".join([" · ".join(head), *above, *[""] * bool(above), body])


def _sender(message: dict[str, Any]) -> str:
    return titled(message["sender"], message["operator"]) + " (not on the roster)" * bool(message["off_roster"])


def rows(items: list[Item], empty: str) -> str:
    return table(
        (
            [
                "*" * one["unread"],
                one["id"],
                minute_of(one["time"]),
                _sender(one),
                " ".join([*(f"[{mark}]" for mark in _marks(one)), clipped(one["subject"])]),
            ]
            for item in items
            for one in [item.to_json()]
        ),
        empty,
    )


def page_answer(listing: Listing, empty: str, *, bodies: bool) -> Answer:
    data = [item.to_json() for item in listing.items]
    if listing.next_before:
        warn(f"{len(data)} of {listing.total} shown. For older ones, add --before {listing.next_before}.")
    return Answer(data, "\n\n".join(map(whole, reversed(data))) or empty if bodies else rows(listing.items, empty))


def _marks(message: dict[str, Any]) -> list[str]:
    owed = "ack overdue" if message.get("overdue") else "to acknowledge" if message.get("ack_due") else ""
    return [message["importance"]] * (message["importance"] in URGENT) + [owed] * bool(owed)
