"""Which host an agent belongs to. A host runs only what it recorded itself, whatever an event claims."""

from pathlib import Path

from cockpit.agents.prompt_events import TurnStarted
from cockpit.agents.prompts import Conversation
from cockpit.agents.roster import Agent, Roster
from cockpit.errors import Refused
from cockpit.lab import host, hosts, provenance
from cockpit.lab.hosts import Hosts
from cockpit.lab.lab import Lab
from cockpit.ledger.events import sha256_hex

_INHERITED = "agents"


def is_local(lab: Lab, agent: Agent) -> bool:
    """An external agent that no host has added is reached on all of them."""
    home = agent.spec.home
    if not agent.spec.pane:
        return not (lab.ledger.store.shared and home) or home.host == host.host_id(lab) or _is_inherited(lab, agent)
    if not lab.ledger.store.shared:
        return (not home and hosts.is_before_any_team(lab, agent.added)) or provenance.signed_here(lab, agent.added)
    if home and home.host == host.host_id(lab) and provenance.signed_here(lab, agent.added):
        return True
    return _is_inherited(lab, agent)


def local_agents(lab: Lab) -> list[Agent]:
    return [agent for agent in lab.ledger.fold(Roster).agents.values() if is_local(lab, agent)]


def host_of(agent: Agent) -> str:
    return agent.spec.home.host if agent.spec.home else ""


def host_name(lab: Lab, agent: Agent) -> str:
    """Empty in a lab of one's own, for an agent of one's own."""
    if not is_local(lab, agent):
        return hosts.name_of(lab, host_of(agent))
    if not lab.ledger.store.shared:
        return ""
    own = host.host_id(lab)
    known = own in lab.ledger.fold(Hosts).all
    return hosts.name_of(lab, own) if known else lab.usable_settings.team.host or host.default_name()


def mail_folder(lab: Lab, agent: Agent) -> Path:
    """As the agent sees it: for its prompts, and never to be opened."""
    known = None if is_local(lab, agent) else lab.ledger.fold(Hosts).all.get(host_of(agent))
    return (Path(known[1].root, lab.mail.relative_to(lab.root)) if known else lab.mail) / agent.name


def check_local(lab: Lab, agent: Agent, otherwise: str = "") -> None:
    if not is_local(lab, agent):
        where = host_name(lab, agent)
        raise Refused("REMOTE_AGENT", f"{agent.name} runs on {where}. Do this there{otherwise and ', or '}{otherwise}.")


def is_runnable(lab: Lab, agent: Agent) -> bool:
    """Whether its command, folder and profile are this host's own words. A redaction elsewhere could rewrite them."""
    return not agent.spec.pane or hosts.is_own_word(lab, agent.added) or _is_inherited(lab, agent)


def check_runnable(lab: Lab, agent: Agent, fix: str = "") -> None:
    if not is_runnable(lab, agent):
        fix = fix or f"Read it, and make it this host's, with `cockpit agent adopt {agent.name}`."
        raise Refused("FOREIGN_COMMAND", f"{agent.name}'s command was not given on this host, so it is not run. {fix}")


def own_turn(lab: Lab, conversation: Conversation) -> TurnStarted | None:
    """Its session's id becomes an argument, and its transcript is opened."""
    return conversation.turn if conversation.turn and hosts.is_own_word(lab, conversation.turn_seq) else None


def own_transcripts(lab: Lab, conversation: Conversation) -> list[str]:
    return [path for path, seq in conversation.transcripts.items() if hosts.is_own_word(lab, seq)]


def keep_through_migration(lab: Lab) -> None:
    """Before a lab of one's own moves to a shared store: its agents stay this host's, with no event needed."""
    own = [
        agent
        for agent in local_agents(lab)
        # A copy in SQLite reaches every external agent, but only those that its own key added go with it.
        if (is_runnable(lab, agent) if agent.spec.pane else provenance.signed_here(lab, agent.added))
    ]
    host.remember(lab, _INHERITED, [_fingerprint(agent) for agent in own])


def _is_inherited(lab: Lab, agent: Agent) -> bool:
    return _fingerprint(agent) in (host.recall(lab, _INHERITED) or ())


def _fingerprint(agent: Agent) -> str:
    spec = agent.spec
    return sha256_hex(ascii((agent.added, spec.name, spec.profile, spec.command, spec.args, spec.cwd)).encode())
