"""Applies an operator card to an item, as a prompt."""

from collections.abc import Sequence

from cockpit.agents import supervision
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Agent, Roster
from cockpit.errors import CockpitError
from cockpit.instruments.operators import Card, card_named, cards
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_operator
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold
from cockpit.protocol.artifact import Item
from cockpit.threads import compose, sending
from cockpit.threads.compose import Addressee
from cockpit.threads.directory import open_state
from cockpit.threads.method.subjects import check_shareable, live_item
from cockpit.threads.state import ThreadState

_AS_BEFORE = "Answer with delta fences as before, or with NO DELTAS on a line of its own."


class OperatorApplied(Body):
    """With no prompts, a person worked through it in the guided loop."""

    KIND = "operator.applied"
    card: str
    item: str
    prompts: list[str] = []


class Applications(Fold):
    READS = (OperatorApplied,)

    def __init__(self) -> None:
        super().__init__()
        # By card, the items that it has been applied to.
        self.items: dict[str, dict[str, None]] = {}

    def apply(self, event: Event, body: OperatorApplied) -> None:
        self.items.setdefault(body.card, {})[body.item] = None


def applied(lab: Lab, thread: str | None) -> dict[str, list[str]]:
    """In one thread, or in the whole lab."""
    return {card: list(items) for card, items in lab.ledger.fold(Applications, thread).items.items()}


def find_card(written: str) -> Card:
    if card := card_named(written):
        return card
    raise CockpitError("UNKNOWN_OPERATOR", f"{written!r} is not an operator. Use one of: {', '.join(cards())}.")


def prompt_text(lab: Lab, state: ThreadState, card: Card, item: Item, note: str, agent: Agent | None = None) -> str:
    """With no agent, it is whole enough to paste into any conversation."""
    values = {"title": card.title, "card": card.markdown(), "asks": card.asks}
    values["note"] = note.strip() and f"From the person who asks: {note.strip()}"
    sent = lab.ledger.fold(Prompts, state.id).of(agent.name).sent if agent else []
    if any(one.queued.purpose in ("kickoff", "brief") for one in sent):
        values["format"] = _AS_BEFORE
    to = sending.addressee(lab, agent, state.id) if agent else Addressee("you", None)
    return compose.about_item(lab, state, to, "operator", item, values)


def apply(
    lab: Lab, thread: str, actor: str, card: Card, item_id: str, names: Sequence[str] = (), note: str = ""
) -> list[str]:
    """To the agents named, or else to the one whose role suits the card best. Returns the prompts' ids."""
    check_operator(actor, "send an operator card")
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        check_shareable(state)
        item, prompts = live_item(state, item_id), []
        for agent in sending.recipients(lab, thread, names) if names else [_suited(lab, thread, card)]:
            text = prompt_text(lab, state, card, item, note, agent)
            prompts.append(
                sending.prompt(lab, thread, agent, text, actor, purpose="operator", round=state.round.number)
            )
        lab.ledger.append(OperatorApplied(card=card.id, item=item.id, prompts=prompts), actor=actor, thread=thread)
    supervision.ensure_running(lab)
    return prompts


def _suited(lab: Lab, thread: str, card: Card) -> Agent:
    if not (agents := lab.ledger.fold(Roster).on(thread)):
        fix = "Add one with `cockpit agent add`, or take the prompt elsewhere with `cockpit operator apply --print`."
        raise CockpitError("NO_AGENTS", f"{thread} has no agent. {fix}")
    rank = {role: place for place, role in enumerate(card.roles)}
    return min(
        agents, key=lambda one: (one.stopped, rank.get(one.roles[thread] or "", len(rank) + (not one.roles[thread])))
    )
