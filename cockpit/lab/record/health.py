"""How a lab's store stands, as this host sees it."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from cockpit.errors import CockpitError, Refused
from cockpit.lab import passwords, presence, stores
from cockpit.lab.lab import Lab
from cockpit.lab.record import joining
from cockpit.ledger.sqlite import SCHEMA_VERSION

if TYPE_CHECKING:
    from cockpit.ledger.postgres.session import Session
    from cockpit.ledger.postgres.upkeep import Facts


@dataclass
class Concern:
    problem: str
    fix: str
    # This host can't write until it is mended.
    fatal: bool = False


@dataclass
class Health:
    store: str
    location: str
    lab_id: str
    events: int
    enrolment: str
    # This host's, if it has one in force.
    key: str | None
    details: dict[str, Any] = field(default_factory=dict)
    concerns: list[Concern] = field(default_factory=list)


def examine(lab: Lab) -> Health:
    ledger = lab.ledger
    keyring, own = ledger.keyring(), key.public.id if (key := ledger.own_key()) else None
    path, start = lab.folder / "ledger.db", time.perf_counter()
    events, took = ledger.head() + 1, time.perf_counter() - start
    found = Health(stores.SQLITE, str(path), keyring.lab_id, events, joining.policy(lab), own)
    if note := ledger.store.fenced():
        found.concerns.append(Concern("The lab has left this store.", note, fatal=True))
    if not ledger.store.shared:
        found.details = {"schema": SCHEMA_VERSION, "bytes": path.stat().st_size}
        return found
    from cockpit.ledger.postgres import upkeep

    facts = upkeep.facts(session := _session(lab))
    found.store, found.location = "postgresql", session.address.url
    found.details = asdict(facts) | {"round_trip_ms": round(1000 * took, 2)}
    if rewound := ledger.store.rewound():
        problem, _, fix = rewound[1].rpartition(". ")
        found.concerns.append(Concern(f"{problem}.", fix, fatal=True))
    found.concerns += [*_of_server(facts), *filter(None, [agents_locked_out(lab)])]
    for request in joining.requests(lab):
        fix = f"Compare that id with its operator, and run `cockpit key approve {request.key.id}` on a member."
        found.concerns.append(Concern(f"{request.name} asks to join, with the key {request.key.id}.", fix))
    return found


def agents_locked_out(lab: Lab) -> Concern | None:
    """Agents get no password from the environment. This tries what they have: the pgpass and the config file."""
    if not lab.home.url or not passwords.withdrawn():
        return None
    from cockpit.ledger.postgres.store import PostgresStore

    try:
        with closing(PostgresStore(passwords.from_files(_session(lab).address))) as store:
            store.head()
    except CockpitError as error:
        if error.code in ("STORE_LOGIN", "STORE_TLS"):
            return Concern(
                "Agents' own `cockpit` calls and tools can't log in: the password is only in your environment.",
                f"Put it in ~/.pgpass (mode 600), or as `password` under [store] in {passwords.own_file()}.",
            )
    return None


def grant(lab: Lab, role: str, *, read_only: bool) -> None:
    if not lab.home.url:
        raise Refused("NOT_SHARED", "This lab is in SQLite, which has no roles. `cockpit store migrate` moves it.")
    session = _session(lab)
    from cockpit.ledger.postgres import upkeep

    upkeep.grant(session, role, read_only=read_only)


def _of_server(facts: "Facts") -> Iterator[Concern]:
    if not facts.tls and not facts.on_this_machine:
        yield Concern("The connection is not encrypted.", "Turn TLS on, and add sslmode=verify-full to the URL.")
    if not facts.fsync:
        yield Concern("The server has fsync off, so a power cut can lose events.", "Turn it on in postgresql.conf.")
    # Two hosts that are each within half of what is allowed are near enough to each other.
    if abs(facts.clock_lead_seconds) > presence.SKEW_SECONDS / 2:
        problem = f"This host's clock is {presence.skew_in_words(-facts.clock_lead_seconds)} the server's."
        yield Concern(problem, "Set the one that is wrong: hosts more than two minutes apart can't work together.")
    if facts.unguarded:
        problem = f"The database no longer refuses {', '.join(facts.unguarded)}."
        yield Concern(problem, "Ask who disabled its triggers, and run `cockpit verify`.")
    if not facts.may_write:
        yield Concern(f"The role {facts.role} can only read.", f"The owner can run `cockpit store grant {facts.role}`.")
    if facts.connections > 0.8 * facts.max_connections:
        problem = f"{facts.connections} of the server's {facts.max_connections} connections are in use."
        yield Concern(problem, "Raise max_connections.")


def _session(lab: Lab) -> "Session":
    store = lab.ledger.store
    from cockpit.ledger.postgres.store import PostgresStore

    assert isinstance(store, PostgresStore)
    return store.session
