"""What an operator asks of the database itself: how it stands, and to let a role in."""

import time
from dataclasses import dataclass, field

from cockpit.errors import CockpitError, Refused
from cockpit.ledger.postgres import schema
from cockpit.ledger.postgres.session import Session

_OWNS = "pg_has_role((SELECT relowner FROM pg_class WHERE oid = 'cockpit.events'::regclass), 'MEMBER')"
_FACTS = f"""
    SELECT split_part(current_setting('server_version'), ' ', 1), current_user::text, {_OWNS},
        has_table_privilege('cockpit.events', 'INSERT'), (SELECT max(version) FROM cockpit.version),
        (SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()),
        coalesce(host(inet_client_addr()) IN ('127.0.0.1', '::1'), true), current_setting('fsync') = 'on',
        pg_total_relation_size('cockpit.events') + pg_total_relation_size('cockpit.bodies'),
        (SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL), current_setting('max_connections')::int,
        extract(epoch FROM clock_timestamp())::bigint - $1::bigint
"""
_GUARDS = """
    SELECT relname || '.' || tgname FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
    WHERE relnamespace = 'cockpit'::regnamespace AND tgenabled IN ('O', 'A')
"""


@dataclass
class Facts:
    server: str
    role: str
    owner: bool
    may_write: bool
    schema: int
    tls: str | None
    on_this_machine: bool
    fsync: bool
    bytes: int
    connections: int
    max_connections: int
    # Of the server's clock over this host's.
    clock_lead_seconds: int
    # What the database should refuse, and no longer does.
    unguarded: list[str] = field(default_factory=list)


def facts(session: Session) -> Facts:
    [row], guards = session.ask((_FACTS, round(time.time())), (_GUARDS,))
    found = Facts(*row)
    found.unguarded = [what for name, what in schema.GUARDS.items() if (name,) not in guards]
    return found


def grant(session: Session, role: str, *, read_only: bool) -> None:
    """The role gets these rights in place of any that it had."""
    # Before the next, since a GRANT by anyone else would only warn.
    if session.ask((f"SELECT {_OWNS}",)) != [[(True,)]]:
        raise Refused("NOT_OWNER", "Only the role that made the lab can grant rights. Name it in COCKPIT_STORE.")
    owner = "oid = (SELECT relowner FROM pg_class WHERE oid = 'cockpit.events'::regclass)"
    [found] = session.ask((f"SELECT quote_ident(rolname), {owner} FROM pg_roles WHERE rolname = $1::text", role))
    if not found:
        raise CockpitError("UNKNOWN_ROLE", f"The server has no role {role!r}. Make it with `createuser --pwprompt`.")
    quoted, owns = found[0]
    if owns:
        raise Refused("NO_CHANGE", f"{role} owns the lab's tables, and has every right. Name a member's role.")
    session.ask(
        *((f"REVOKE ALL ON ALL {kind} IN SCHEMA cockpit FROM {quoted}",) for kind in ("TABLES", "FUNCTIONS")),
        *((f"GRANT {right} TO {quoted}",) for right in (schema.READER if read_only else schema.MEMBER)),
    )
