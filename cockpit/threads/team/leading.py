"""Which host does a thread's timed work. Each step is also one transaction, so a handover doubles nothing."""

from cockpit.agents.remote import heartbeat, placement
from cockpit.agents.roster import Roster
from cockpit.lab import host
from cockpit.lab.hosts import Hosts
from cockpit.lab.lab import Lab


def leader(lab: Lab, thread: str | None) -> str:
    """The first host with a supervisor running: by the thread's roster, and then in order of joining.

    Every host works this out alike, so nobody is elected. No thread stands for the lab's own work.
    """
    agents = lab.ledger.fold(Roster).on(thread) if thread else []
    staffed = [placement.host_of(agent) for agent in agents if agent.spec.pane and not agent.stopped]
    candidates = dict.fromkeys([*staffed, *lab.ledger.fold(Hosts).all])
    return next((one for one in candidates if one and _may_lead(lab, one)), "")


def leads(lab: Lab, thread: str | None) -> bool:
    """With no supervisor anywhere, whichever command comes by does the work."""
    return not lab.ledger.store.shared or leader(lab, thread) in ("", host.host_id(lab))


def _may_lead(lab: Lab, host_id: str) -> bool:
    """A host whose clock runs fast hears no other. If it took over for that, it would end every deadline early."""
    return heartbeat.is_running(lab, host_id) or heartbeat.skew(lab, host_id) < 0
