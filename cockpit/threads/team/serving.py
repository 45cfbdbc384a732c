"""Does what another host has asked of this one, or says why not."""

import time
from dataclasses import asdict

from cockpit.agents import controls
from cockpit.agents.remote import heartbeat, placement, requests
from cockpit.agents.remote.requests import DEEDS, HostAsked, Requests, RequestTaken
from cockpit.agents.roster import Agent, Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab import host, hosts, provenance
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.lab.presence import SKEW_SECONDS
from cockpit.lab.provenance import Origin
from cockpit.ledger.events import Event, epoch_seconds
from cockpit.threads import staffing
from cockpit.threads.team import answering
from panes.errors import PaneError


def waiting(lab: Lab) -> list[int]:
    return [seq for seq, (_, asked) in lab.ledger.fold(Requests).open.items() if asked.host == host.host_id(lab)]


def serve(lab: Lab, request: int) -> None:
    """Only the supervisor calls this, once for each request. One that was taken already was cut off by its death."""
    try:
        with lab.ledger.transaction():
            known = lab.ledger.fold(Requests)
            if request not in known.open:
                return
            event, asked = known.open[request]
            if request in known.taken:
                raise Refused("REQUEST_UNCERTAIN", "The supervisor stopped while doing it. Look, and ask again.")
            agent = _admitted(lab, event, asked)
            lab.ledger.append(RequestTaken(request=request), actor=COCKPIT, thread=event.thread)
        asker = hosts.acting_for.set(hosts.operator_at(lab, event.actor, request) or "unnamed")
        try:
            result = _do(lab, agent, asked)
        finally:
            hosts.acting_for.reset(asker)
    except CockpitError as error:
        requests.end(lab, request, error=error)
    except PaneError as error:
        requests.end(lab, request, error=Refused(error.code, str(error)))
    else:
        requests.end(lab, request, result)


def _admitted(lab: Lab, event: Event, asked: HostAsked) -> Agent:
    here, origin = hosts.name_of(lab, host.host_id(lab)), provenance.origin(lab, event.seq)
    if origin is Origin.FORGED or event.actor != OPERATOR:
        raise Refused("FORGED", "The request is not an operator's, signed by a key of this lab. Run `cockpit verify`.")
    if asked.deed not in DEEDS:
        raise Refused("UNKNOWN_REQUEST", f"{here} does not know how to {asked.deed[:40]!r}. Upgrade it.")
    if DEEDS[asked.deed] not in heartbeat.takes(lab):
        raise Refused("REMOTE_REFUSED", f"{heartbeat.refusal(here, DEEDS[asked.deed])}, or do it there.")
    if abs(time.time() - epoch_seconds(event.time)) > SKEW_SECONDS:
        cause = f"The request is too old for {here}, or the two hosts' clocks differ by more than two minutes."
        raise Refused("REQUEST_EXPIRED", f"{cause} See `cockpit host list`, and ask again.")
    agent = lab.ledger.fold(Roster).get(asked.agent)
    placement.check_local(lab, agent)
    if agent.launch != asked.launch:
        raise Refused("REQUEST_EXPIRED", f"{agent.name} has been started again since. Look at it, and ask again.")
    return agent


def _do(lab: Lab, agent: Agent, asked: HostAsked) -> object:
    match asked.deed:
        case "answer":
            approval_id = f"{agent.name}:{asked.details.get('approval', '').rpartition(':')[2]}"
            return asdict(answering.answer(lab, approval_id, asked.details.get("choice", ""), OPERATOR)[1])
        case "interrupt":
            return controls.interrupt(lab, agent)
        case "clear":
            return controls.clear_draft(lab, agent)
        case "stop":
            return staffing.stop(lab, [agent], OPERATOR)
        case _:
            return staffing.restart(lab, agent.name, OPERATOR, fresh=bool(asked.details.get("fresh")))
