"""What a workgroup takes from its thread: the roster, and whether a round is blind."""

from collections.abc import Iterator
from contextlib import contextmanager

from cockpit.agents.roster import AgentAdded, AgentRemoved
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR, check_name, spelled
from cockpit.ledger.events import Event, timestamp
from cockpit.ledger.folds import Fold
from cockpit.threads.blind import sealed_since
from cockpit.threads.directory import open_state, state_of
from cockpit.workgroup import members
from cockpit.workgroup.group import Group
from cockpit.workgroup.keeping import group_of, latest_version
from cockpit.workgroup.members import Member, Seat
from cockpit.workgroup.view import View


class Seats(Fold):
    READS = (AgentAdded, AgentRemoved)

    def __init__(self) -> None:
        super().__init__()
        self.all: dict[str, Seat] = {}

    def apply(self, event: Event, body: AgentAdded | AgentRemoved) -> None:
        seat = self.all.setdefault(body.name, Seat())
        if isinstance(body, AgentAdded):
            seat.added = event.seq
        else:
            seat.removed = event.seq


def acting_as(caller: str, member: str | None) -> str:
    """The operator may act for any member, as an external agent's commands do. An agent acts only as itself."""
    name = check_name(member, "a member") if member else caller
    if caller != OPERATOR and not spelled(name, [caller]):
        raise Refused("NOT_ALLOWED", f"{caller} can act only as itself, not as {name}. Leave the member out.")
    return name


def view_of(lab: Lab, thread: str, reader: str) -> View:
    """Refused unless the reader is an active member."""
    group = group_of(lab, thread)
    found = members.members_of(group, lab.ledger.fold(Seats, thread).all, timestamp())
    # Asked after the entries, so that none of them can be from a round that this has not heard of.
    state, latest = state_of(lab, thread), latest_version(lab.ledger, thread, group)
    return View(thread, group, latest, found, members.active(found, reader), sealed_since(lab, thread), state.closed)


def view_at(lab: Lab, thread: str, seq: int, time: str, blind: int | None) -> View:
    """As it stood just after event `seq`, for a reader who had written nothing."""
    group = lab.ledger.fold_until(Group, thread, seq)
    found = members.members_of(group, lab.ledger.fold_until(Seats, thread, seq).all, time)
    return View(thread, group, latest_version(lab.ledger, thread, group, seq), found, Member("", "observer"), blind)


@contextmanager
def holding(lab: Lab, thread: str, reader: str, *, must_be_open: bool = True) -> Iterator[View]:
    """A view that stays current for the block, in which other writers wait."""
    # The long read comes first, when it holds nobody up.
    group_of(lab, thread)
    state_of(lab, thread)
    with lab.ledger.transaction():
        if must_be_open:
            open_state(lab, thread)
        yield view_of(lab, thread, reader)
