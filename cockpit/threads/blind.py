"""Which rounds are blind now, and whose words they keep from a reader.

Every route asks here: mail, search, memory, workgroups and reservations. The rule is one: until the round is revealed,
an agent sees its own work and the operator's, and none that another agent has done since the round opened.
"""

from collections.abc import Mapping

from cockpit.agents.roster import Roster
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.threads.directory import Directory, state_of


def sealed_since(lab: Lab, thread: str) -> int | None:
    """The `seq` at which the thread's round began, if that is still blind."""
    listing = lab.ledger.fold(Directory).threads.get(thread)
    if listing is None or listing.closed or not listing.managed:
        return None
    current = state_of(lab, thread).round
    return current.seq if current.sealed else None


def sealed_rounds(lab: Lab) -> dict[str, int]:
    """The same for every thread that is in a blind round."""
    found = {thread: sealed_since(lab, thread) for thread in lab.ledger.fold(Directory).open()}
    return {thread: seq for thread, seq in found.items() if seq is not None}


def blind_threads(lab: Lab, name: str) -> list[str]:
    """The threads in whose blind round this agent is answering."""
    agent = lab.ledger.fold(Roster).find(name)
    own = [thread for thread, role in agent.roles.items() if role] if agent else []
    return [thread for thread in own if sealed_since(lab, thread) is not None]


class Blindfold:
    """One reader's, as of now, for what is not tied to one thread, such as a memory or a reservation's reason."""

    def __init__(self, lab: Lab, reader: str) -> None:
        self._roster = lab.ledger.fold(Roster)
        agent = self._roster.find(reader)
        self.reader = agent.name if agent else reader
        # By thread, the event that opened its blind round.
        self.since: Mapping[str, int] = {} if reader == OPERATOR else sealed_rounds(lab)

    def hides(self, seq: int, author: str) -> bool:
        """If either of the two is answering a blind round, whatever thread it was filed under."""
        if not self.since or author in (self.reader, OPERATOR):
            return False
        agents = filter(None, map(self._roster.find, (self.reader, author)))
        return any(role and self.covers(thread, seq) for agent in agents for thread, role in agent.roles.items())

    def covers(self, thread: str | None, seq: int) -> bool:
        """The event came during a round of this thread that is still blind."""
        return seq > self.since.get(thread or "", seq)
