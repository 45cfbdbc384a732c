"""What the server and libpq complain of, as errors that name the cause and the fix."""

import re

from cockpit.errors import CockpitError, StoreAway
from cockpit.ledger.postgres.address import Address
from cockpit.ledger.store import moved_away

_PASSWORD_FIX = "Put the right one in ~/.pgpass (mode 600), or as `password` under [store] in your own cockpit.toml."
_RIGHTS_FIX = "Only its owner makes or moves a lab, and lets a role write, with `cockpit store grant ROLE`."
# libpq gives no code for a failure to connect. Whatever matches none of these is taken to be an outage.
_REFUSALS = (
    (r"no password supplied", "STORE_LOGIN", f"It wants a password. {_PASSWORD_FIX}"),
    (r"password authentication failed", "STORE_LOGIN", f"Check the role's name and its password. {_PASSWORD_FIX}"),
    (r"role .* does not exist|not permitted to log in", "STORE_LOGIN", "Check the role's name in the URL."),
    (r"database .* does not exist", "STORE_MISSING", "Check its name in the URL, or make it with `createdb`."),
    (r"certificate|not support SSL", "STORE_TLS", "Check sslmode and sslrootcert in the URL, and the host's name."),
    (
        r"pg_hba\.conf|authentication failed|permission denied for database",
        "STORE_LOGIN",
        "Ask its administrator to let this role in from this host. It may take TLS only: add sslmode=verify-full.",
    ),
    (r"invalid .*(value|parameter|option|port|token)|in URI", "BAD_STORE_URL", "Correct the URL."),
)


def not_connected(address: Address, said: str) -> CockpitError:
    reasons = [line.rpartition("failed: ")[2].removeprefix("FATAL:").strip() for line in said.splitlines()]
    for pattern, code, fix in _REFUSALS:
        if reason := next((one for one in reasons if re.search(pattern, one)), None):
            return CockpitError(code, f"The database {address.brief} can't be opened: {reason.rstrip('.')}. {fix}")
    return away(address, reasons[0] if reasons else "no answer")


def away(address: Address, why: str) -> StoreAway:
    reason = why.strip().partition("\n")[0].rpartition("failed: ")[2].rstrip(".")
    cause = f"The database {address.brief} can't be reached: {reason}."
    full = re.search("too many|connection slots", reason)
    fix = "Raise its max_connections." if full else "Check the URL, and that its server is running."
    return StoreAway("STORE_AWAY", f"{cause} {fix}")


def refused(address: Address, state: str, said: str) -> CockpitError:
    """By SQLSTATE."""
    if state.startswith(("08", "57P", "25P03")):
        return away(address, said)
    if state == "CK001":
        return moved_away(address.brief, said)
    if state in ("55P03", "57014", "40P01"):
        code, fix = "LEDGER_BUSY", "Another host is holding it. Try again."
    elif state in ("42P01", "3F000"):
        code, fix = "LEDGER_MISSING", "It holds no lab. Check its name in the URL, or restore it from a backup."
    elif state == "42501":
        code, fix = "LEDGER_UNWRITABLE", _RIGHTS_FIX
    elif state == "25006":
        code, fix = "LEDGER_UNWRITABLE", "Name the primary server in the URL, not a standby."
    elif state.startswith(("53", "58")):
        code, fix = "LEDGER_UNWRITABLE", "Check that its server has free disk space and memory."
    else:
        code, fix = "LEDGER_DAMAGED", "Run `cockpit verify`, and look at the server's log."
    return CockpitError(code, f"The database {address.brief} can't be used: {said.rstrip('.')}. {fix}")
