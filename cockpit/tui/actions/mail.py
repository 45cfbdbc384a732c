"""Mail: writing, answering and acknowledging it; channels; and file reservations."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail import attachments, channels, messages
from cockpit.mail.letters import Letter
from cockpit.protocol.phrases import counted
from cockpit.threads.mail import inbox
from cockpit.tui.actions.table import Group
from cockpit.tui.model import FAULTS
from cockpit.tui.page import Ref
from cockpit.tui.pages.context import prose
from cockpit.tui.text import Spans, spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Mail")
_VIEWS = ("mail", "message", "inbox", "channel", "summary")
_HOW = {"s": "Send", "a": "Send, and ask for an acknowledgement", "u": "Send as urgent, and ask for one"}


def _on_message(main: MainScreen) -> int:
    return (main.line and main.view.kind in _VIEWS and main.line.message) or 0


def mark_shown_read(main: MainScreen) -> None:
    """Mail is read once its text is on screen, but not for being stepped past in the timeline."""
    shown = [number for page in main.model.snapshot.pages.values() for number in page.unread]

    async def mark() -> None:
        # A lab that can't be written can still be read.
        with suppress(*FAULTS):
            await main.model.do(lambda lab: inbox.mark_read(lab, OPERATOR, shown))

    if shown and main.view.kind != "timeline":
        main.work(mark())


@actions.add("write_mail", "", "Write mail")
async def write(main: MainScreen) -> None:
    from cockpit.threads.mail import posting

    names = [agent.name for agent in main.model.snapshot.agents]
    options = [(spans(name), name) for name in [*names, *["all"] * (len(names) > 1)]]
    to = await main.pick("Mail to", options, empty="Nobody on this thread has that name.")
    if not to or not (text := await main.ask(f"Mail to {to}: its first line is the subject", f"mail:{to}")):
        return
    if how := await main.tell(f"Mail to {to}", list(prose(text[:300])), _HOW):
        letter = Letter(text, thread=main.thread, to=[to], ack_required=how != "s", importance="urgent" * (how == "u"))
        if posted := await main.attempt(lambda lab: posting.send(lab, OPERATOR, letter), draft=f"mail:{to}"):
            main.say(f"Sent message {posted.message.id}.")


async def _reply(everyone: bool, main: MainScreen) -> None:
    from cockpit.threads.mail import posting

    number = _on_message(main)
    if (parent := await main.attempt(lambda lab: messages.by_id(lab, number))) is None:
        return
    sent, draft = parent.sent, f"reply:{number}"
    to = f"#{sent.channel}" if sent.channel else ", ".join(sent.to) if parent.sender == OPERATOR else parent.sender
    quoted = [line for text in sent.body.strip()[:400].splitlines()[:4] for line in prose(f"> {text}", look="muted")]
    if text := await main.ask(f"Reply to {to}{' and the rest' * everyone}", draft, about=quoted):
        answer = partial(posting.reply, sender=OPERATOR, message_id=number, letter=Letter(text), everyone=everyone)
        if posted := await main.attempt(answer, draft=draft):
            main.say(f"Sent message {posted.message.id}.")


actions.add("reply", "p", "Reply to this message", _on_message, "reply")(partial(_reply, False))
actions.add("reply_all", "", "Reply to everyone on this message", _on_message)(partial(_reply, True))


def _owes(main: MainScreen) -> bool:
    return _on_message(main) in main.model.snapshot.to_acknowledge


@actions.add("acknowledge", "W", "Acknowledge this message", _owes, "acknowledge")
async def acknowledge(main: MainScreen) -> None:
    number = _on_message(main)
    if await main.attempt(lambda lab: inbox.acknowledge(lab, OPERATOR, number)):
        main.say(f"Acknowledged message {number}.")


@actions.add("waive", "", "Stop waiting for this message's acknowledgements", _on_message)
async def waive(main: MainScreen) -> None:
    number = _on_message(main)
    if (spared := await main.attempt(lambda lab: inbox.waive(lab, OPERATOR, number))) is not None:
        main.say(f"No longer waiting for {', '.join(spared)}." if spared else "Nobody owed one.")


@actions.add("read_all", "", "Mark all of this thread's mail read", lambda main: main.view.kind in _VIEWS)
async def read_all(main: MainScreen) -> None:
    if (marked := await main.attempt(lambda lab: inbox.mark_all_read(lab, OPERATOR, main.thread))) is not None:
        main.say(f"Marked {counted(len(marked), 'message')} read.")


@actions.add("save_attachments", "", "Save this message's attachments", _on_message)
async def save_attachments(main: MainScreen) -> None:
    number = _on_message(main)
    if (attached := await main.attempt(lambda lab: messages.by_id(lab, number).sent.attachments)) is None:
        return
    if not attached:
        main.say(f"Message {number} has no attachments.")
    elif written := await main.ask("Save them in this folder", "", text=f"attachments/{number}"):
        folder = main.model.lab.root / os.path.expanduser(written.strip())
        if saved := await main.attempt(lambda lab: attachments.save(lab, number, attached, folder)):
            main.say(f"Saved {counted(len(saved), 'file')} in {folder}.")


@actions.add("search_mail", "", "Search the mail")
async def search(main: MainScreen) -> None:
    def look(typed: str, lab: Lab) -> list[tuple[Spans, int]]:
        from cockpit.threads.mail import searching

        return [
            (
                spans(
                    (f"{one.item.entry.sender} ", "bold"),
                    (f"{one.item.entry.sent.subject[:60]}  ", "accent"),
                    *((text, "match" if matches else "") for text, matches in one.hit.pieces()),
                ),
                one.item.entry.id,
            )
            for one in searching.find(lab, OPERATOR, typed, limit=30, unfinished=True)
        ]

    async def hits(typed: str) -> Sequence[tuple[Spans, int]]:
        return (typed.strip() and await main.attempt(partial(look, typed))) or []

    if number := await main.pick("Search the mail", hits, empty="No message matches yet. Type some words.", wrap=2):
        main.open(Ref("message", str(number)))


@actions.add("post", "", "Post to a channel")
async def post(main: MainScreen) -> None:
    from cockpit.threads.mail import posting

    known = await main.model.do(lambda lab: sorted(lab.ledger.fold(channels.Channels).all))
    shown = [slot.ref.arg for slot in main.workspace.arrangement.slots if slot.ref.kind == "channel"]
    options = [*((spans(f"#{name}"), name) for name in known), (spans("A new channel"), "")]
    name = shown[0] if shown else await main.pick("Post to", options) if known else ""
    if name == "" and (written := await main.ask("Name the new channel", "")):
        name = channels.check_name(written)
    if name and (text := await main.ask(f"Post to #{name}", f"post:{name}")):
        letter = Letter(text, thread=main.thread, channel=name)
        if posted := await main.attempt(lambda lab: posting.send(lab, OPERATOR, letter), draft=f"post:{name}"):
            main.say(f"Posted to #{name}, for {counted(len(posted.message.sent.to), 'other member')}.")


@actions.add("mail_summary", "", "Sum up this thread's mail")
def summary(main: MainScreen) -> None:
    main.split(Ref("summary"), Ref("artifact"))


@actions.add("inboxes", "", "Inboxes: who has unread or overdue mail")
def inboxes(main: MainScreen) -> None:
    main.split(Ref("inboxes"), Ref("inbox", OPERATOR))


@actions.add("channels", "", "Channels and their posts")
def show_channels(main: MainScreen) -> None:
    main.split(Ref("channels"), Ref("agents"))


@actions.add("reservations", "", "Reservations of files, and their conflicts")
def reservations(main: MainScreen) -> None:
    main.split(Ref("reservations"), Ref("agents"))


@actions.add("unreserve", "D", "Release this reservation", lambda main: main.line and main.line.reservation, "release")
async def unreserve(main: MainScreen) -> None:
    from cockpit.threads.mail import reserving

    assert main.line and main.line.reservation
    number, holder = main.line.reservation, main.line.agent
    if await main.confirm("Release this reservation?", f"{holder} may still be working on those files."):
        await main.attempt(lambda lab: reserving.release(lab, OPERATOR, ids=[number]))


def _capped(main: MainScreen) -> list[str]:
    return [agent.name for agent in main.model.snapshot.needy if agent.need and agent.need.kind == "mail"]


@actions.add("wake", "", "Wake the agents whose mail waits", _capped)
async def wake(main: MainScreen) -> None:
    from cockpit.threads.mail import waking

    names = _capped(main)
    if await main.attempt(lambda lab: [waking.wake(lab, name) for name in names]):
        main.say(f"Woke {', '.join(names)}.")
