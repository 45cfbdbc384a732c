"""Who is in a group, in what role, for which paths and until when."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from cockpit.errors import CockpitError, Refused
from cockpit.lab.names import OPERATOR, spelled
from cockpit.workgroup.events import ROLES, Json
from cockpit.workgroup.group import Charter

MAX_SCOPES = 16
_MAX_SCOPE_CHARACTERS = 200
_ENDINGS = {
    "left": "has left this workgroup. Run `cockpit workgroup join --member {name}`",
    "revoked": "was revoked from this workgroup. A controller can undo that: `cockpit workgroup join --member {name}`",
    "expired": "had a lease that ended at {expires}. A controller can renew it: "
    "`cockpit workgroup join --member {name} --lease 2h`",
    "removed": "was taken off this thread. A controller can let it back in: `cockpit workgroup join --member {name}`",
}


@dataclass
class Seat:
    """The `seq` at which an agent was last put on the thread's roster, and last taken off it."""

    added: int = -1
    removed: int = -1


@dataclass(frozen=True)
class Member:
    name: str
    role: str = "worker"
    # Or left, revoked, expired, removed.
    status: str = "active"
    # None at all means every path.
    scopes: tuple[str, ...] = ()
    expires: str | None = None
    # Empty for one who is here by being on the roster.
    granted_by: str = ""
    shared: bool = False
    replaces: str = ""

    @property
    def active(self) -> bool:
        return self.status == "active"

    @property
    def writes(self) -> bool:
        return self.active and self.role != "observer"

    def covers(self, path: str) -> bool:
        return not self.scopes or any(is_within(path, scope) for scope in self.scopes)

    def to_json(self) -> Json:
        return asdict(self) | {"scopes": list(self.scopes)}


def members_of(charter: Charter, seats: Mapping[str, Seat], now: str) -> dict[str, Member]:
    """Everyone who is or was in the group. The operator always is, and is not listed."""
    return {name: member_named(name, charter, seats.get(name, Seat()), now) for name in {**seats, **charter.joined}}


def member_named(name: str, charter: Charter, seat: Seat, now: str) -> Member:
    joined_at, terms = charter.joined.get(name, (-1, None))
    left_at, leaving = charter.left.get(name, (-1, None))
    member = Member(name)
    # An agent that is put on the roster after its membership ended starts afresh.
    if terms and not joined_at < max(left_at, seat.removed) < seat.added:
        member = Member(
            name, terms.role, "active", terms.scopes, terms.expires, terms.granted_by, terms.shared, terms.replaces
        )
    since = max(joined_at, seat.added)
    if leaving and left_at > since:
        return replace(member, status="revoked" if leaving.revoked else "left")
    if seat.removed > since:
        return replace(member, status="removed")
    return replace(member, status="expired") if member.expires and member.expires <= now else member


def find(members: Mapping[str, Member], name: str) -> Member | None:
    if name.casefold() == OPERATOR:
        return Member(OPERATOR, "controller")
    return members.get(name) or members.get(spelled(name, members) or "")


def active(members: Mapping[str, Member], name: str) -> Member:
    member = find(members, name)
    if member is None:
        known = ", ".join([*(one.name for one in members.values() if one.active), OPERATOR][:20])
        fix = f"Its members are {known}. To add one: `cockpit workgroup join --member NAME`."
        raise Refused("NOT_A_MEMBER", f"{name[:100]!r} is not in this workgroup. {fix}")
    if not member.active:
        code = "LEASE_EXPIRED" if member.status == "expired" else "NOT_A_MEMBER"
        raise Refused(code, f"{member.name} {_ENDINGS[member.status].format(**asdict(member))}.")
    return member


def check_controller(member: Member, deed: str) -> None:
    if member.role != "controller":
        cause = f"Only a controller may {deed}, and {member.name}'s role is {member.role}."
        raise Refused("NOT_ALLOWED", f"{cause} Ask the operator.")


def check_role(written: str) -> str:
    if (role := written.strip().lower()) not in ROLES:
        raise CockpitError("BAD_ROLE", f"{written[:40]!r} is not a workgroup role. Use one of: {', '.join(ROLES)}.")
    return role


def check_scope(written: str) -> str:
    """In its one spelling. The whole lab is the empty path."""
    path = unicodedata.normalize("NFC", written.strip()).replace("\\", "/")
    parts = [part for part in re.sub(r"(^|/)\*{1,2}$", "", path).split("/") if part not in ("", ".")]
    scope = "/".join(parts)
    if path.startswith("/") or ".." in parts or "*" in scope or not scope.isprintable():
        fix = "Give the start of a path inside the lab, such as src/cache, with no '..' and no pattern."
        raise CockpitError("BAD_SCOPE", f"{written[:100]!r} can't be a scope. {fix}")
    if len(scope) > _MAX_SCOPE_CHARACTERS:
        raise CockpitError("BAD_SCOPE", f"A scope has a limit of {_MAX_SCOPE_CHARACTERS} characters. Name its folder.")
    return scope


def is_within(path: str, scope: str) -> bool:
    """By whole names: `src/a` holds `src/a/b`, but not `src/ab`."""
    return not scope or path == scope or path.startswith(f"{scope}/")
