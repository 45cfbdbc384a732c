"""Asking an agent's host to act on it. A request names one of a few deeds, and never a command."""

import time
from contextlib import suppress
from typing import Any

from cockpit.agents.remote import heartbeat, placement
from cockpit.agents.roster import Agent
from cockpit.errors import CockpitError, Refused
from cockpit.lab import host, provenance
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, check_operator
from cockpit.lab.provenance import Origin
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold

# Each deed, and the setting `remote_…` that admits it.
DEEDS = {"answer": "approvals", "interrupt": "control", "clear": "control", "stop": "control", "restart": "control"}
_TAKE_SECONDS, _DONE_SECONDS = 15, 120
_LOOK_SECONDS = 0.03


class HostAsked(Body):
    """Its `seq` is the request's id."""

    KIND = "host.asked"
    host: str
    agent: str
    # It is for this run of the agent, and no later one.
    launch: str
    deed: str
    details: dict[str, str] = {}


class RequestTaken(Body):
    """Written before the deed, which is therefore done once at most."""

    KIND = "host.request_taken"
    request: int


class RequestEnded(Body):
    """With no `code`, it was done."""

    KIND = "host.request_ended"
    request: int
    result: Any = None
    code: str = ""
    message: str = ""
    status: int = 1


class Requests(Fold):
    READS = (HostAsked, RequestTaken, RequestEnded)

    def __init__(self) -> None:
        super().__init__()
        self.open: dict[int, tuple[Event, HostAsked]] = {}
        self.taken: set[int] = set()
        self.ended: dict[int, tuple[Event, RequestEnded]] = {}

    def apply(self, event: Event, body: HostAsked | RequestTaken | RequestEnded) -> None:
        if isinstance(body, HostAsked):
            self.open[event.seq] = event, body
        elif isinstance(body, RequestTaken):
            self.taken.add(body.request)
        elif self.open.pop(body.request, None):
            self.ended[body.request] = event, body


def ask(lab: Lab, agent: Agent, deed: str, actor: str, **details: str) -> Any:
    """What its host answered. Raises what the host raised, and leaves nothing behind to be done later."""
    where, host_id = placement.host_name(lab, agent), placement.host_of(agent)
    check_operator(actor, f"act on an agent of {where}")
    if host_id == host.host_id(lab):
        # Another key has claimed that it belongs here.
        placement.check_runnable(lab, agent)
    heartbeat.check_clock(lab, host_id)
    if not heartbeat.is_running(lab, host_id):
        raise _unanswered(agent, where)
    asked = HostAsked(host=host_id, agent=agent.name, launch=agent.launch, deed=deed, details=details)
    request = lab.ledger.append(asked, actor=actor, thread=agent.thread).seq
    try:
        _await_end(lab, request)
    finally:
        with suppress(CockpitError), lab.ledger.transaction():
            if request not in lab.ledger.fold(Requests).taken:
                end(lab, request, error=_unanswered(agent, where))
    found = lab.ledger.fold(Requests).ended.get(request)
    if not found or provenance.origin(lab, found[0].seq) is Origin.FORGED:
        cause = f"{where} has not said what came of it, so it may or may not have been done."
        raise Refused("REQUEST_UNCERTAIN", f"{cause} Look at {agent.name} with `cockpit agent list`.")
    if (ended := found[1]).code:
        raise (Refused if ended.status == 1 else CockpitError)(ended.code, ended.message)
    return ended.result


def end(lab: Lab, request: int, result: object = None, error: CockpitError | None = None) -> None:
    with lab.ledger.transaction():
        if found := lab.ledger.fold(Requests).open.get(request):
            ended = RequestEnded(request=request, result=result)
            if error:
                ended.code, ended.message, ended.status = error.code, str(error), error.status
            lab.ledger.append(ended, actor=COCKPIT, thread=found[0].thread)


def _await_end(lab: Lab, request: int) -> None:
    start = time.monotonic()
    while request not in (requests := lab.ledger.fold(Requests)).ended:
        if time.monotonic() - start > (_DONE_SECONDS if request in requests.taken else _TAKE_SECONDS):
            return
        time.sleep(_LOOK_SECONDS)


def _unanswered(agent: Agent, where: str) -> Refused:
    cause = f"{agent.name} runs on {where}, where no supervisor answers, so nothing was done."
    fix = f"Do it there; or, if that host is gone, take the agent over with `cockpit agent adopt {agent.name}`."
    return Refused("HOST_UNREACHABLE", f"{cause} {fix}")
