"""Settles who a letter goes to, and what its sender may see."""

from dataclasses import replace
from pathlib import Path

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused, RoundBlind
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR, check_name, spelled
from cockpit.mail import channels, messages
from cockpit.mail.letters import MAX_RECIPIENTS, Letter
from cockpit.mail.mailboxes import Entry
from cockpit.mail.messages import Message
from cockpit.threads.blind import blind_threads, sealed_since


def proper_name(lab: Lab, name: str) -> str:
    """As the roster spells it."""
    return spelled_on(lab.ledger.fold(Roster), name, "an agent")


def spelled_on(roster: Roster, name: str, what: str) -> str:
    agent = roster.find(name := check_name(name, what))
    return agent.name if agent else OPERATOR if name.lower() == OPERATOR else name


def speaking_as(lab: Lab, caller: str, named: str) -> str:
    """The operator may speak for an agent. An agent speaks only for itself, or it could read a rival's inbox."""
    caller, name = proper_name(lab, caller), proper_name(lab, named)
    if caller != OPERATOR and not spelled(name, [caller]):
        raise Refused("NOT_YOURS", f"This is {caller}'s pane, so it can't act as {name}. Leave the name out.")
    return name


def home_of(lab: Lab, name: str) -> Path:
    """The folder that an agent's relative paths start from."""
    agent = lab.ledger.fold(Roster).find(name)
    return lab.root / agent.spec.cwd if agent else lab.root


class Sight:
    """What one reader may see, as of now."""

    def __init__(self, lab: Lab, reader: str) -> None:
        self._lab, self.reader = lab, proper_name(lab, reader)
        self._sealed: dict[str, int | None] = {}

    def allows(self, message: Entry | Message) -> bool:
        """In a blind round an agent sees its own mail, and what the operator or the cockpit sends to it."""
        if self.reader in (OPERATOR, message.sender):
            return True
        if message.thread not in self._sealed:
            self._sealed[message.thread] = sealed_since(self._lab, message.thread)
        since, sent = self._sealed[message.thread], message.sent
        if since is None or message.id < since:
            return True
        return not sent.withheld and (self.reader in sent.recipients or bool(sent.channel))

    def message(self, number: int) -> Message:
        message = messages.by_id(self._lab, number)
        if not self.allows(message):
            raise RoundBlind(f"Message {number} was sent in a round that is still blind.")
        return message


def as_reply(lab: Lab, sender: str, letter: Letter) -> tuple[Letter, Message | None]:
    """Fills in, from the message that it answers, what a reply leaves out."""
    if letter.reply_to is None:
        return letter, None
    parent = Sight(lab, sender).message(letter.reply_to)
    sent, subject = parent.sent, letter.subject or reply_subject(parent.sent.subject)
    letter = replace(letter, subject=subject, topic=letter.topic or sent.topic)
    letter.importance = letter.importance or sent.importance
    if sent.channel and not letter.to:
        return replace(letter, channel=letter.channel or sent.channel), parent
    author = OPERATOR if parent.sender == COCKPIT else parent.sender
    to = letter.to or (sent.to if author == sender else [author])
    # A channel belongs to no thread, so an answer to a post stays on its writer's own.
    return replace(letter, to=to, thread=letter.thread or (None if sent.channel else parent.thread)), parent


def reply_subject(subject: str, prefix: str = "Re:") -> str:
    prefix = prefix.strip()
    return subject if subject.casefold().startswith(prefix.casefold()) else f"{prefix} {subject}"


def recipients(
    lab: Lab, roster: Roster, thread: str, sender: str, letter: Letter
) -> tuple[list[str], list[str], list[str]]:
    """To, cc and bcc. Each name is in the first that has it. Posting to a channel joins it."""

    def everyone() -> list[str]:
        return [agent.name for agent in roster.on(thread) if agent.name != sender]

    members = channels.join(lab, letter.channel, sender, sender).members if letter.channel else []
    kinds: dict[str, int] = {}
    for kind, names in enumerate([[*letter.to, *(one for one in members if one != sender)], letter.cc, letter.bcc]):
        for name in names:
            for one in everyone() if name.lower() == "all" else [spelled_on(roster, name, "a recipient")]:
                kinds.setdefault(one, kind)
    if len(kinds) > MAX_RECIPIENTS:
        raise CockpitError("TOO_LARGE", f"The list of recipients is over the limit of {MAX_RECIPIENTS}. Shorten it.")
    if not letter.channel and 0 not in kinds.values():
        kinds[OPERATOR] = 0
    lists: tuple[list[str], list[str], list[str]] = [], [], []
    for name, kind in kinds.items():
        lists[kind].append(name)
    return lists


def check_not_around_a_blind_round(lab: Lab, thread: str, sender: str) -> None:
    """For a sender who writes on a thread that is not its own, where its rivals could read it."""
    if blind := [own for own in blind_threads(lab, sender) if own != thread]:
        cause = f"{blind[0]} is in a blind round, and the others could read what {sender} writes on {thread}."
        raise Refused("ROUND_BLIND", f"{cause} Send it on {blind[0]}, or when everyone has answered.")
