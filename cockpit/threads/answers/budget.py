"""An inquiry's budget of turns or time, which counts from its latest start or resumption."""

import math

from cockpit.agents.prompts import Prompts
from cockpit.lab.lab import Lab
from cockpit.protocol.phrases import counted, duration
from cockpit.threads.answers.events import Terms
from cockpit.threads.answers.inquiry import Inquiry, inquiry_of
from cockpit.threads.state import ThreadState

# The purposes of the prompts by which an inquiry gives an agent a turn.
COUNTED = ("kickoff", "round", "repair")


def turns_used(lab: Lab, thread: str, after: int = -1) -> int:
    prompts = lab.ledger.fold(Prompts, thread).all.values()
    return sum(one.queued.purpose in COUNTED and one.status != "failed" and one.sources[0] > after for one in prompts)


def turns_left(lab: Lab, thread: str) -> float:
    inquiry = inquiry_of(lab, thread)
    if inquiry.terms.budget_turns is None:
        return math.inf
    return inquiry.terms.budget_turns - turns_used(lab, thread, inquiry.begun_seq)


def allows_a_turn(lab: Lab, state: ThreadState) -> bool:
    """Return whether an agent may be given one more turn. Only a running inquiry has a budget."""
    return not state.asking or turns_left(lab, state.id) > 0


def deadline(inquiry: Inquiry) -> float | None:
    """Return when the time runs out, in seconds since the epoch."""
    return None if inquiry.terms.budget_seconds is None else inquiry.begun_at + inquiry.terms.budget_seconds


def spent(terms: Terms, *, turns: bool) -> str:
    amount = counted(terms.budget_turns or 0, "turn") if turns else duration(terms.budget_seconds or 0)
    return f"The budget of {amount} ran out."
