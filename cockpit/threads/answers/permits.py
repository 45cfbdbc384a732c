"""Where there is no sandbox, an inquiry's commands wait in the approvals queue."""

import re
import threading
import time
from collections.abc import Iterable

from cockpit.agents import approvals
from cockpit.agents.approvals import Approval
from cockpit.agents.roster import Agent, Roster
from cockpit.errors import Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.reflexes import calls
from cockpit.threads.answers.events import RunAnswered, RunRequested
from cockpit.threads.answers.inquiry import Inquiry, inquiry_of
from panes.dialogs import Choice, Request

ID = re.compile(r"(.+):r(\d{1,18})", re.IGNORECASE)
_CHOICES = (Choice("1", "Yes, run it as me"), Choice("2", "No"))
_MATTER = "sandbox"
_LOOK_SECONDS = 0.1


def is_granted(lab: Lab, thread: str, author: str, request: str, stop: threading.Event) -> bool | None:
    """Ask the operator, once for each request, and wait. None means that no answer came in time."""
    with lab.ledger.transaction():
        inquiry = inquiry_of(lab, thread)
        seq = next((seq for seq, (_, known) in inquiry.requests.items() if known.request == request), None)
        if seq is None:
            names = [agent.name for agent in lab.ledger.fold(Roster).on(thread)]
            agent = author if author in names or not names else names[0]
            seq = lab.ledger.append(RunRequested(agent=agent, request=request), actor=COCKPIT, thread=thread).seq
            reason = "has a command that waits for your approval, since there is no sandbox"
            called = calls.OperatorCalled(agent=agent, matter=_MATTER, reason=reason, decision=seq)
            lab.ledger.append(called, actor=COCKPIT, thread=thread)
    deadline = time.monotonic() + inquiry.terms.timeout
    while seq not in (inquiry := inquiry_of(lab, thread)).granted:
        if not inquiry.running or time.monotonic() > deadline or stop.wait(_LOOK_SECONDS):
            return None
    return inquiry.granted[seq]


def pending(lab: Lab, agents: Iterable[Agent]) -> list[Approval]:
    """Return the requests that wait for these agents' commands."""
    return [
        approval
        for agent in agents
        for thread in agent.roles
        for approval in _waiting(inquiry_of(lab, thread), thread)
        if approval.agent == agent.name
    ]


def answer(lab: Lab, approval_id: str, wanted: str, actor: str) -> tuple[Approval, Choice]:
    name, _, seq = approval_id.rpartition(":")
    with lab.ledger.transaction():
        waiting = pending(lab, [lab.ledger.fold(Roster).get(name)])
        if (approval := next((one for one in waiting if one.id.casefold() == approval_id.casefold()), None)) is None:
            raise Refused("APPROVAL_STALE", "That command no longer waits. `cockpit approvals` lists what does.")
        choice = approvals.choose(approval, wanted, None)
        answered = RunAnswered(request_seq=int(seq[1:]), granted=not choice.refuses)
        lab.ledger.append(answered, actor=actor, thread=approval.thread)
        settle(lab, approval.thread)
    return approval, choice


def settle(lab: Lab, thread: str) -> None:
    """Stop calling the operator about agents whose commands no longer wait."""
    inquiry = inquiry_of(lab, thread)
    asked = {request.agent for _, request in inquiry.requests.values()}
    for agent in asked - {approval.agent for approval in _waiting(inquiry, thread)}:
        calls.close(lab, thread, agent, _MATTER)


def _waiting(inquiry: Inquiry, thread: str) -> list[Approval]:
    heading = "There is no sandbox here. This would run in a copy of the project, with all your rights:"
    return [
        Approval(
            f"{asked.agent}:R{seq}", asked.agent, thread, since, Request(f"{heading}\n{asked.request}", _CHOICES), ""
        )
        for seq, (since, asked) in inquiry.requests.items()
        if inquiry.running and seq not in inquiry.granted
    ]
