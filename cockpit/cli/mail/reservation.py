"""`cockpit reservation`."""

import os
from collections.abc import Sequence
from pathlib import Path

from cockpit.cli.framework import Answer, Call, arg, command, flag, positive, seconds, table
from cockpit.cli.mail.parts import AGENT, acting
from cockpit.mail.reservations import DEFAULT_SECONDS, Reservation
from cockpit.threads.mail import reserving
from cockpit.threads.mail.reserving import Conflict

_PATHS = arg("paths", "files, folders or quoted globs", nargs="+", metavar="PATH")
_WHICH = (
    arg("paths", "as they were reserved (default: all that the agent holds)", nargs="*", metavar="PATH"),
    arg("--id", "a reservation's number; may be repeated", type=positive, action="append", default=[]),
    AGENT,
)


@command(
    "reservation add",
    "Say that you are working on files. It is always granted; the status is 1 if it conflicts",
    _PATHS,
    AGENT,
    arg("--ttl", "how long it lasts (default: 1h)", type=seconds, default=DEFAULT_SECONDS, metavar="TIME"),
    flag("--shared", "conflict only with exclusive reservations"),
    arg("--reason", "what for", default=""),
)
def add(call: Call) -> Answer:
    args, name = call.args, acting(call)
    done = reserving.reserve(
        call.lab, name, _paths(call, name), seconds=args.ttl, exclusive=not args.shared, reason=args.reason
    )
    text = "\n".join([_table(done.granted, ""), *_conflicts(done.conflicts)])
    return Answer(done.to_json(), text, int(bool(done.conflicts)))


@command("reservation list", "List the reservations in force, and their conflicts")
def list_reservations(call: Call) -> Answer:
    held, against = reserving.active(call.lab, call.caller), reserving.rivals(call.lab)
    data = [one.to_json() | {"conflicts_with": [other.id for other in against.get(one.id, [])]} for one in held]
    conflicts = [
        Conflict(f"{one.agent}'s {one.pattern}", [o for o in against.get(one.id, []) if o.id < one.id]) for one in held
    ]
    return Answer(data, "\n".join([_table(held, "No file is reserved."), *_conflicts(conflicts)]))


@command("reservation check", "Exit with 1 if someone else holds any of these exclusively", _PATHS, AGENT)
def check(call: Call) -> Answer:
    name = acting(call)
    found = reserving.check(call.lab, name, _paths(call, name))
    text = "\n".join(_conflicts(found)) or "Nobody else holds them."
    return Answer([one.to_json() for one in found], text, int(bool(found)))


@command(
    "reservation renew",
    "Make reservations last longer",
    *_WHICH,
    arg("--extend", "by how long (default: 30m)", type=seconds, default=DEFAULT_SECONDS / 2, metavar="TIME"),
)
def renew(call: Call) -> Answer:
    name = acting(call)
    found = reserving.renew(call.lab, name, _paths(call, name), call.args.id, seconds=call.args.extend)
    text = _table(found, f"{name} holds no such reservation. If it has expired, add it again.")
    return Answer([one.to_json() for one in found], text, int(not found))


@command("reservation release", "Give reservations up. The operator may release anyone's by --id", *_WHICH)
def release(call: Call) -> Answer:
    name = acting(call)
    found = reserving.release(call.lab, name, _paths(call, name), call.args.id)
    text = f"Released {', '.join(one.pattern for one in found)}." if found else f"{name} holds no such reservation."
    return Answer([one.to_json() for one in found], text)


def _paths(call: Call, name: str) -> list[str]:
    """In a folder of the project a path starts from that folder, as it does for the shell."""
    here, tops = Path.cwd(), reserving.roots_of(call.lab, name)
    below = here not in tops and any(here.is_relative_to(top) for top in tops)
    return [os.path.join(here, path) if below and path.strip() else path for path in call.args.paths]


def _table(held: Sequence[Reservation], empty: str) -> str:
    rows = (
        [
            one.id,
            one.agent,
            one.pattern,
            "exclusive" if one.exclusive else "shared",
            f"until {one.expires[:19]}Z",
            one.reason,
        ]
        for one in held
    )
    return table(rows, empty)


def _conflicts(conflicts: Sequence[Conflict]) -> list[str]:
    return [
        f"Conflict: {conflict.path} overlaps {holder.pattern}, which {holder.agent} holds until {holder.expires[:19]}Z."
        for conflict in conflicts
        for holder in conflict.holders
    ]
