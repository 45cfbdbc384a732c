"""Joining, leaving and revoking."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR, check_name, check_operator, spelled
from cockpit.ledger.events import timestamp
from cockpit.threads.directory import Directory
from cockpit.threads.workgroups.scene import Seats, holding, view_of
from cockpit.workgroup import keeping, members
from cockpit.workgroup.drafts import check_not_closed
from cockpit.workgroup.events import Json, MemberJoined, MemberLeft
from cockpit.workgroup.group import Charter
from cockpit.workgroup.members import MAX_SCOPES, Member

_MAX_LEASE_SECONDS = 1e9


def join(
    lab: Lab,
    thread: str,
    name: str,
    actor: str,
    *,
    role: str | None = None,
    scopes: Sequence[str] | None = None,
    lease_seconds: float | None = None,
    shared: bool = False,
) -> Json:
    """Add a member, or change its terms. What is not given stays as it was, and a lease of 0 means none.

    A controller sets anyone's terms. Any other agent may only join by itself, and can't change terms that it was set.
    """
    agent = lab.ledger.fold(Roster).find(name := check_name(name, "a member"))
    if name.casefold() in (OPERATOR, COCKPIT, "all"):
        raise CockpitError("BAD_NAME", f"{name!r} is reserved: the operator is a controller of every workgroup.")
    with holding(lab, thread, OPERATOR) as view:
        check_not_closed(view)
        before = members.find(view.members, name)
        wanted = _with_terms(before or Member(agent.name if agent else name), role, scopes, lease_seconds)
        wanted = replace(wanted, shared=wanted.shared or shared)
        if shared:
            check_operator(actor, "let an agent write in several workgroups")
        granter = members.find(view.members, actor)
        if granter and granter.active and granter.role == "controller" and not spelled(actor, [wanted.name]):
            wanted = replace(wanted, granted_by=granter.name)
        else:
            wanted = _by_itself(before, wanted, actor)
        check_one_group(lab, thread, wanted, joining=True)
        if before is None or replace(wanted, granted_by=before.granted_by) != before:
            admit(lab, thread, wanted, actor)
        return _answer(lab, thread, wanted.name, actor)


def admit(lab: Lab, thread: str, member: Member, actor: str) -> None:
    terms = {name: value for name, value in member.to_json().items() if name != "status"}
    keeping.record(lab, thread, actor, MemberJoined(**terms))


def leave(lab: Lab, thread: str, member: str, reason: str = "") -> Json:
    with holding(lab, thread, member, must_be_open=False) as view:
        name = _not_the_operator(view.reader)
        keeping.record(lab, thread, name, MemberLeft(name=name, reason=reason))
        return _answer(lab, thread, name, name)


def revoke(lab: Lab, thread: str, name: str, actor: str, reason: str = "") -> Json:
    """It can no longer read, write or join by itself. Its entries and its position card stay."""
    with holding(lab, thread, actor, must_be_open=False) as view:
        members.check_controller(view.reader, "revoke a member")
        member = members.find(view.members, name) or members.active(view.members, name)
        if member.status == "revoked":
            raise Refused("NO_CHANGE", f"{member.name} is revoked already.")
        left = MemberLeft(name=_not_the_operator(member), revoked=True, reason=reason)
        keeping.record(lab, thread, view.reader.name, left)
        return _answer(lab, thread, member.name, actor)


def check_one_group(lab: Lab, thread: str, member: Member, *, joining: bool) -> None:
    """An agent with a pane has one conversation, so it writes in one group. Its own thread's has the first claim."""
    agent = lab.ledger.fold(Roster).find(member.name)
    if not (agent and agent.spec.pane and member.writes) or member.shared:
        return
    for other in lab.ledger.fold(Directory).open():
        if other == thread or not (joining or other == agent.thread):
            continue
        charter = lab.ledger.fold(Charter, other)
        there = members.find(members.members_of(charter, lab.ledger.fold(Seats, other).all, timestamp()), member.name)
        if charter.state != "closed" and there and there.writes and not there.shared:
            fix = f"Leave that one (`cockpit workgroup leave --thread-id {other}`), or join this one as an observer"
            cause = f"{member.name} has a pane, and already writes in the workgroup of {other}."
            raise Refused("ALREADY_IN_A_GROUP", f"{cause} {fix}. The operator can allow both with --shared.")


def _with_terms(member: Member, role: str | None, scopes: Sequence[str] | None, lease: float | None) -> Member:
    now = datetime.now(UTC)
    member = replace(member, status="active", role=members.check_role(role) if role else member.role)
    if scopes is not None:
        paths = tuple(dict.fromkeys(map(members.check_scope, scopes)))
        if len(paths) > MAX_SCOPES:
            raise CockpitError("BAD_SCOPE", f"A member has a limit of {MAX_SCOPES} scopes. Name their common folder.")
        member = replace(member, scopes=() if "" in paths else paths)
    if lease is None:
        return replace(member, expires=None) if member.expires and member.expires <= timestamp(now) else member
    if not 0 <= lease <= _MAX_LEASE_SECONDS:
        raise CockpitError("BAD_LEASE", f"{lease} seconds can't be a lease. Give a length of time, or 0 for none.")
    return replace(member, expires=timestamp(now + timedelta(seconds=lease)) if lease else None)


def _by_itself(before: Member | None, wanted: Member, actor: str) -> Member:
    if not spelled(actor, [wanted.name]):
        raise Refused("NOT_ALLOWED", f"Only a controller may add {wanted.name} or set its terms. Ask the operator.")
    if before and before.status in ("revoked", "removed"):
        members.active({before.name: before}, before.name)
    if before and before.granted_by not in ("", before.name):
        if before.status == "expired" or replace(before, status="active") != wanted:
            fix = "Join with no role, scope or lease, or ask a controller for other terms."
            raise Refused("NOT_ALLOWED", f"{before.granted_by} set {before.name}'s terms, and its lease. {fix}")
        return wanted
    if wanted.role in ("controller", "reviewer"):
        raise Refused("NOT_ALLOWED", f"Only a controller may appoint a {wanted.role}. Join as a worker or an observer.")
    return replace(wanted, granted_by=wanted.name)


def _not_the_operator(member: Member) -> str:
    if member.name == OPERATOR:
        raise CockpitError("USAGE", "The operator is in every workgroup. Name an agent with --member.")
    return member.name


def _answer(lab: Lab, thread: str, name: str, actor: str) -> Json:
    view = view_of(lab, thread, OPERATOR)
    reader = members.find(view.members, actor) or view.reader
    return view.members[name].to_json() | {"view_version": replace(view, reader=reader).version}
