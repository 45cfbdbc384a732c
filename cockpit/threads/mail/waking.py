"""Tells an idle agent of its new mail, in one short prompt through its queue.

The prompt names senders and ids and quotes nothing: it is typed in the operator's voice, which mail must not borrow.
"""

from collections import Counter

from cockpit.agents import queue
from cockpit.agents.prompt_events import PromptQueued, WakesCapped
from cockpit.agents.prompts import ABOUT_MAIL, Conversation
from cockpit.agents.remote import placement
from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import Sighting, profile_of
from cockpit.errors import Refused
from cockpit.lab import provenance
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.lab.provenance import Origin
from cockpit.ledger.events import Body, Event
from cockpit.mail.messages import URGENT
from cockpit.mail.wakes import MailAnnounced, News, Unheard
from cockpit.threads import sending, turns
from cockpit.threads.blind import sealed_since
from cockpit.threads.directory import Directory, open_state, state_of
from panes.terminal import is_shell

# Mail that comes in a run gets one prompt: it waits for a pause, but not for ever.
_PAUSE_SECONDS = 0.5
_PATIENCE_SECONDS = 3
_NAMED = 5


class Wakes(Unheard):
    """Also counts, by agent, the wakes since the operator or a round last gave it work."""

    READS = (*Unheard.READS, PromptQueued)

    def __init__(self) -> None:
        super().__init__()
        self.in_a_row: Counter[str] = Counter()

    def apply(self, event: Event, body: Body) -> None:
        super().apply(event, body)
        if isinstance(body, MailAnnounced):
            self.in_a_row[body.agent] = 0 if body.for_operator else self.in_a_row[body.agent] + 1
        elif isinstance(body, PromptQueued) and (
            event.actor == OPERATOR or (event.actor == COCKPIT and body.purpose in ("kickoff", "round"))
        ):
            self.in_a_row[body.agent] = 0


def tend(lab: Lab, agent: Agent, conversation: Conversation, sighting: Sighting, now: float) -> float | None:
    """For the supervisor. Returns a time at which to be asked again, if only time stands in the way."""
    if sighting.state != "idle" or conversation.queue:
        return None
    limit = lab.settings.mail.wake_limit
    news = _news(lab, agent, COCKPIT) if limit else []
    if news and not _may_be_woken(lab, agent, conversation):
        return None
    from_operator = any(one.sender == OPERATOR for one in news)
    capped = bool(news) and not from_operator and lab.ledger.fold(Wakes).in_a_row[agent.name] >= limit
    if capped != conversation.wakes_capped:
        lab.ledger.append(WakesCapped(agent=agent.name, capped=capped), actor=COCKPIT, thread=agent.thread)
    if capped or not news:
        return None
    if now < (due := min(news[-1].at + _PAUSE_SECONDS, news[0].at + _PATIENCE_SECONDS)) <= now + _PATIENCE_SECONDS:
        return due
    _announce(lab, agent, COCKPIT)
    return now


def wake(lab: Lab, name: str) -> str | None:
    """The operator's own word, which also lifts the cap. Returns the prompt's id, if there was mail to tell of."""
    agent = lab.ledger.fold(Roster).get(name)
    open_state(lab, agent.thread)
    if not agent.spec.pane or _is_shell(lab, agent):
        cause = f"{agent.name} {'is a shell, which would run the prompt' if agent.spec.pane else 'has no pane'}."
        raise Refused("NOT_WAKEABLE", f"{cause} Its mail is in {placement.mail_folder(lab, agent) / 'inbox'}.")
    return _announce(lab, agent, OPERATOR)


def _news(lab: Lab, agent: Agent, asker: str) -> list[News]:
    pending = list(lab.ledger.fold(Wakes).pending.get(agent.name, {}).values())
    if lab.ledger.store.shared:
        # A host that takes no remote prompts takes none by way of mail either, unless its operator asks.
        least = Origin.ELSEWHERE if asker == OPERATOR or lab.settings.team.remote_prompts else Origin.HERE
        pending = [one for one in pending if provenance.origin(lab, one.id) >= least]
    sealed = {thread: sealed_since(lab, thread) for thread in {one.thread for one in pending if one.withheld}}
    return [one for one in pending if not one.withheld or (since := sealed[one.thread]) is None or one.id < since]


def _may_be_woken(lab: Lab, agent: Agent, conversation: Conversation) -> bool:
    """Not before its last turn is accounted for: that may yet call for a repair, or for the operator."""
    reports = profile_of(lab, agent).replies.source != "outbox"
    if (reports and turns.unanswered(conversation)) or any(one.in_doubt for one in conversation.unseen):
        return False
    return agent.thread in lab.ledger.fold(Directory).open() and not _is_shell(lab, agent)


def _is_shell(lab: Lab, agent: Agent) -> bool:
    return is_shell(agent.spec.command or profile_of(lab, agent).launch.command)


def _announce(lab: Lab, agent: Agent, actor: str) -> str | None:
    with lab.ledger.transaction():
        if not (news := _news(lab, agent, actor)):
            return None
        number = state_of(lab, agent.thread).round.number
        text = _text(lab, agent, news)
        prompt = queue.enqueue(lab, agent.thread, agent.name, text, actor, purpose=ABOUT_MAIL, round=number)
        told = MailAnnounced(
            agent=agent.name,
            messages=[one.id for one in news],
            prompt=prompt,
            for_operator=OPERATOR in (actor, *(one.sender for one in news)),
        )
        lab.ledger.append(told, actor=actor, thread=agent.thread)
    return prompt


def _text(lab: Lab, agent: Agent, news: list[News]) -> str:
    first = sorted(news, key=lambda one: one.importance not in URGENT)[:_NAMED]
    listed = ", ".join(map(_entry, first)) + (f" and {len(news) - _NAMED} more" if news[_NAMED:] else "")
    folder, tools = placement.mail_folder(lab, agent), sending.addressee(lab, agent, agent.thread).has_tools
    return (
        f"You have new mail: {listed}. "
        + (f"Read it with fetch_inbox, or in {folder}/inbox/. " if tools else f"Read it in {folder}/inbox/. ")
        + "Answer only if it needs an answer: "
        + ("use reply_message, or " if tools else "")
        + f"put a .md file in {folder}/outbox/ with reply_to: {first[0].id} in its front matter."
    )


def _entry(one: News) -> str:
    marks = [one.importance] * (one.importance in URGENT) + ["to acknowledge"] * one.ack_required
    return f"message {one.id} from {one.sender}" + (f" ({', '.join(marks)})" if marks else "")
