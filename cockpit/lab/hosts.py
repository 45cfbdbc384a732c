"""The hosts and operators that the ledger knows of. An event is attributed by the key that signed it."""

from bisect import bisect_right
from contextvars import ContextVar

from cockpit.lab import host, provenance
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR, is_name, spelled
from cockpit.ledger.events import Body, Event
from cockpit.ledger.folds import Fold

# Set while this host does what another host's operator asked for.
acting_for: ContextVar[str] = ContextVar("acting_for", default="")


class HostSeen(Body):
    """What its key signs from here on comes from this host, and from this operator."""

    KIND = "host.seen"
    key: str
    # Empty in a lab of one's own, where only the operator is named.
    host: str
    name: str
    root: str
    operator: str


class Hosts(Fold):
    READS = (HostSeen,)

    def __init__(self) -> None:
        super().__init__()
        self.all: dict[str, tuple[int, HostSeen]] = {}
        self.by_key: dict[str, list[tuple[int, HostSeen]]] = {}
        # The event with which a team began to use the lab.
        self.shared_at: int | None = None

    def apply(self, event: Event, body: HostSeen) -> None:
        self.by_key.setdefault(body.key, []).append((event.seq, body))
        if body.host:
            self.all[body.host] = event.seq, body
            self.shared_at = self.shared_at or event.seq


def behind(lab: Lab, seq: int) -> HostSeen | None:
    """The host and operator that an event came from."""
    if not (by_key := lab.ledger.fold(Hosts).by_key):
        return None
    records = by_key.get(key := provenance.signed_by(lab, seq), [])
    earlier = reversed(records[: bisect_right(records, seq, key=lambda record: record[0])])
    return next((seen for at, seen in earlier if provenance.signed_by(lab, at) == key), None)


def is_before_any_team(lab: Lab, seq: int) -> bool:
    """In a lab of one's own, such an event is the lab's whichever key signed it, as after an import or a recovery."""
    if lab.ledger.store.shared:
        return False
    shared_at = lab.ledger.fold(Hosts).shared_at
    return shared_at is None or seq < shared_at


def is_own_word(lab: Lab, seq: int) -> bool:
    """Whether a path or a command in this event may be acted on here."""
    return is_before_any_team(lab, seq) or provenance.origin(lab, seq) is provenance.Origin.HERE


def key_of(lab: Lab, host_id: str) -> str:
    """The key that a host last introduced itself by."""
    at, seen = lab.ledger.fold(Hosts).all.get(host_id, (-1, None))
    return seen.key if seen and provenance.signed_by(lab, at) == seen.key else ""


def introduce(lab: Lab, actor: str) -> None:
    """Records who this host and its operator are, if that is news. The ledger calls it before an attributed event."""
    operator, hosts = host.operator_name(lab), lab.ledger.fold(Hosts)
    if not (operator or hosts.by_key):
        return
    with lab.ledger.transaction():
        hosts, own = lab.ledger.fold(Hosts), host.host_id(lab) if lab.ledger.store.shared else ""
        key = provenance.signer(lab).public.id
        last = next((seen for _, seen in hosts.by_key.get(key, [])[-1:]), None)
        known = hosts.all[own][1] if own in hosts.all else None
        now = HostSeen(key=key, host=own, name="", root=str(lab.root) if own else "", operator=operator)
        if known and (actor != OPERATOR or acting_for.get()):
            # A supervisor's or an agent's variables may be older than the operator's.
            now.name, now.operator = known.name, known.operator
        elif own:
            now.name = _free_name(lab, hosts, known)
        elif actor != OPERATOR:
            now.operator = last.operator if last else ""
        if (now != last and (last or own or now.operator)) or (own and key_of(lab, own) != key):
            lab.ledger.append(now, actor=COCKPIT)


def _free_name(lab: Lab, hosts: Hosts, known: HostSeen | None) -> str:
    own = host.host_id(lab)
    taken = [seen.name for other, (_, seen) in hosts.all.items() if other != own]
    enrolled_as = lab.ledger.keyring().enrolments[provenance.signer(lab).public.id].name if not known else known.name
    wanted = lab.usable_settings.team.host or enrolled_as or host.default_name()
    choices = (wanted, f"{wanted}-{lab.root.name[:16]}", f"{wanted}-{own[:6]}")
    return next((name for name in choices if is_name(name) and not spelled(name, taken)), own)


def name_of(lab: Lab, host_id: str) -> str:
    known = lab.ledger.fold(Hosts).all.get(host_id)
    return known[1].name if known and is_name(known[1].name) else f"host-{host_id[:6]}" if host_id else "another host"


def operator_now(lab: Lab, actor: str) -> str:
    """The name to record with what `actor` is doing. Empty for anyone but a named operator."""
    return acting_for.get() or host.operator_name(lab) if actor == OPERATOR else ""


def operator_at(lab: Lab, actor: str, seq: int) -> str:
    """The name of the operator who did this event. Empty if it was anyone else, or they had none."""
    seen = behind(lab, seq) if actor == OPERATOR else None
    return " ".join(seen.operator[:60].split()) if seen else ""


def shown(lab: Lab, actor: str, seq: int) -> str:
    return titled(actor, operator_at(lab, actor, seq))


def titled(actor: str, operator: str) -> str:
    """`operator` stays in sight, since it is the name that mail goes to, and so that no name can pass for an agent."""
    return f"{actor} ({operator})" if operator else actor
