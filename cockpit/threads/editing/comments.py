"""Review comments: gathered on items and lines, then sent to each author as one prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.ledger.canonical import canonical_json
from cockpit.ledger.events import Body, Event, sha256_hex
from cockpit.ledger.folds import Fold
from cockpit.protocol.artifact import Item
from cockpit.threads import sending
from cockpit.threads.directory import open_state
from cockpit.threads.editing.changes import find_item
from cockpit.threads.state import ThreadState

_QUOTE_CHARACTERS = 400


class CommentAdded(Body):
    """On an item, or else on a line of whatever `about` names, which `addressee` wrote."""

    KIND = "comment.added"
    id: int
    text: str
    item: str = ""
    field: str = ""
    about: str = ""
    quote: str = ""
    addressee: str = ""
    # Of the item as it stood, to show later that it has changed.
    digest: str = ""


class CommentRemoved(Body):
    KIND = "comment.removed"
    id: int


class CommentsSent(Body):
    KIND = "comment.sent"
    ids: list[int]
    prompts: list[str]


@dataclass
class Comment:
    added: CommentAdded
    # The actor and `seq` of the event that added it.
    by: tuple[str, int]
    sent: bool = False

    @property
    def place(self) -> str:
        return " ".join(filter(None, (self.added.item, self.added.field))) or self.added.about

    def is_outdated(self, state: ThreadState) -> bool:
        return bool(self.added.item) and _digest(state.artifact.items.get(self.added.item)) != self.added.digest

    def to_json(self, state: ThreadState) -> dict[str, Any]:
        return self.added.model_dump(exclude={"v", "digest"}) | {"sent": self.sent, "changed": self.is_outdated(state)}


class Comments(Fold):
    READS = (CommentAdded, CommentRemoved, CommentsSent)

    def __init__(self) -> None:
        super().__init__()
        self.all: dict[int, Comment] = {}
        self.count = 0

    def apply(self, event: Event, body: CommentAdded | CommentRemoved | CommentsSent) -> None:
        if isinstance(body, CommentAdded):
            self.all[body.id], self.count = Comment(body, (event.actor, event.seq)), body.id
        elif isinstance(body, CommentRemoved):
            del self.all[body.id]
        else:
            for number in body.ids:
                self.all[number].sent = True

    def unsent(self) -> list[Comment]:
        return [comment for comment in self.all.values() if not comment.sent]


def on(lab: Lab, thread: str) -> Comments:
    return lab.ledger.fold(Comments, thread)


def add(
    lab: Lab,
    thread: str,
    actor: str,
    text: str,
    *,
    item: str = "",
    field: str = "",
    about: str = "",
    quote: str = "",
    addressee: str = "",
) -> Comment:
    if not text.strip():
        raise CockpitError("EMPTY_COMMENT", "The comment is empty. Give it some text.")
    with lab.ledger.transaction():
        state, number = open_state(lab, thread), on(lab, thread).count + 1
        found = find_item(state, item) if item else None
        if found:
            field = found.section.field_named(field) or field
            quote, addressee = quote or found.text(field), found.sources.get(field, found.added).author
        added = CommentAdded(
            id=number,
            text=text.strip(),
            item=found.id if found else "",
            field=field,
            about=about,
            quote=" ".join(quote[:_QUOTE_CHARACTERS].split()),
            addressee=addressee,
            digest=_digest(found),
        )
        lab.ledger.append(added, actor=actor, thread=thread)
    return on(lab, thread).all[number]


def remove(lab: Lab, thread: str, actor: str, number: int) -> None:
    with lab.ledger.transaction():
        if number not in on(lab, thread).all:
            raise CockpitError("UNKNOWN_COMMENT", f"There is no comment {number}. `cockpit comment list` shows them.")
        lab.ledger.append(CommentRemoved(id=number), actor=actor, thread=thread)


def send(lab: Lab, thread: str, actor: str, to: Sequence[str] = ()) -> list[str]:
    """One prompt for each agent: to those named, or else to each comment's author. Returns the prompts' ids.

    A comment whose author is not on the roster stays unsent.
    """
    with lab.ledger.transaction():
        state, waiting = open_state(lab, thread), on(lab, thread).unsent()
        if not waiting:
            raise Refused("NO_COMMENTS", "No comment is waiting to be sent. Add one first.")
        agents = sending.recipients(lab, thread, to) if to else lab.ledger.fold(Roster).on(thread)
        shares = [(agent, [one for one in waiting if to or one.added.addressee == agent.name]) for agent in agents]
        if not (shares := [(agent, share) for agent, share in shares if share]):
            raise Refused(
                "NO_ADDRESSEE", "No agent on the roster wrote what was commented on. Choose whom to send it to."
            )
        details: dict[str, Any] = {"round": state.round.number, "batch": f"comments-{waiting[0].added.id}"}
        prompts = [
            sending.prompt(lab, thread, agent, _prompt(state, share), actor, **details) for agent, share in shares
        ]
        ids = sorted({comment.added.id for _, share in shares for comment in share})
        lab.ledger.append(CommentsSent(ids=ids, prompts=prompts), actor=actor, thread=thread)
    return prompts


def _prompt(state: ThreadState, comments: Sequence[Comment]) -> str:
    lines = [f"Review comments on {state.id}. Answer each, with a delta where an item should change."]
    for number, comment in enumerate(comments, 1):
        item = state.artifact.items.get(comment.added.item)
        title = f" ({item.title})" if item else ""
        changed = ", which has changed since this was written" if comment.is_outdated(state) else ""
        lines += ["", f"{number}. On {comment.place}{title}{changed}:"]
        lines += [f"> {comment.added.quote}"] if comment.added.quote else []
        lines.append(comment.added.text)
    return "\n".join(lines)


def _digest(item: Item | None) -> str:
    return sha256_hex(canonical_json(item.fields))[:16] if item else ""
