"""`cockpit workgroup`: who is in the group, and its life from open to closed."""

from collections.abc import Callable
from functools import partial

from cockpit.cli.framework import Answer, Call, arg, command, flag, names, seconds, table, usage_error, warn
from cockpit.cli.workgroup.entries import MEMBER, byte_count, member_of
from cockpit.lab.names import split_names
from cockpit.threads.workgroups import handoffs, membership, reading
from cockpit.threads.workgroups.scene import acting_as
from cockpit.workgroup import handoff as handoff_text
from cockpit.workgroup import render
from cockpit.workgroup.events import ROLES, Json

_REASON = arg("--reason", "why; it is recorded", default="")
_BY = arg("--by", "the controller who does it (default: this pane's agent, or the operator)", metavar="NAME")
_JOINING = (
    arg("--member --member-id", "who joins (default: this pane's agent)", metavar="NAME"),
    arg("--role", f"{', '.join(ROLES)} (default: worker, or as it was)"),
    arg("--scope", "a path that it may write about; repeat it; . is all", action="append", metavar="PATH"),
    arg("--lease", "how long it stays, such as 2h; 0 is for ever", type=seconds, metavar="TIME"),
    flag("--shared", "let an agent with a pane write here as well as in its own group"),
    _BY,
)
_REVOKING = (arg("--member --member-id", "who is put out", required=True, metavar="NAME"), _REASON, _BY)
_MOVES = {
    "freeze": "Take no more entries, until it is thawed",
    "thaw": "Take entries again",
    "reopen": "Open a closed workgroup again",
}


def _by(call: Call) -> str:
    return acting_as(call.caller, call.args.by)


@command("workgroup status", "Show the group's state, version and members", MEMBER)
def status(call: Call) -> Answer:
    data = reading.status(call.lab, call.thread, member_of(call))
    handoff = data["handoff"] and f"at version {data['handoff']['view_version']} (event {data['handoff']['seq']})"
    rows = [
        ["Entries", f"{data['entries']}, of which {sum(data['standing'].values())} stand"],
        ["Open conflicts", data["conflicts"]],
        ["Disagreements", data["disagreements"]],
        ["Handoff", handoff or "none"],
        *(["Member", render.member(one)] for one in data["members"]),
        *(["Former member", f"{one['name']}: {one['status']}"] for one in data["former_members"]),
    ]
    return Answer(data, f"{render.heading(data)}\n\n{table(rows)}")


@command("workgroup add-member", "The same as join", *_JOINING)
@command("workgroup join", "Add a member, or change its role, scopes or lease", *_JOINING)
def join(call: Call) -> Answer:
    args = call.args
    terms = {"role": args.role, "scopes": args.scope, "lease_seconds": args.lease, "shared": args.shared}
    data = membership.join(call.lab, call.thread, args.member or call.caller, _by(call), **terms)
    return Answer(data, f"{render.member(data)}.")


@command("workgroup leave", "Leave the group. It stays on the thread's roster", MEMBER, _REASON)
def leave(call: Call) -> Answer:
    data = membership.leave(call.lab, call.thread, member_of(call), call.args.reason)
    return Answer(data, f"{data['name']} has left the workgroup.")


@command("workgroup remove-member", "The same as revoke", *_REVOKING)
@command("workgroup revoke", "Put a member out, until a controller lets it back in", *_REVOKING)
def revoke(call: Call) -> Answer:
    data = membership.revoke(call.lab, call.thread, call.args.member, _by(call), call.args.reason)
    return Answer(data, f"{data['name']} is revoked. Its entries stay.")


def _move(verb: str, call: Call) -> Answer:
    from cockpit.threads.workgroups import lifecycle

    operation: Callable[..., Json] = getattr(lifecycle, verb)
    data = operation(call.lab, call.thread, _by(call), call.args.reason)
    return Answer(data, f"The workgroup is {data['state']}, at view version {data['view_version']}.")


for _verb, _summary in _MOVES.items():
    command(f"workgroup {_verb}", _summary, _REASON, _BY)(partial(_move, _verb))


@command(
    "workgroup handoff",
    "Record where the group stands. Agents that start later begin from it",
    arg("--note", "a few words for whoever comes next", default=""),
    arg("--replace", "also stop this agent, and start another in its place", metavar="OLD"),
    arg("--with", "the one to start, with its profile if that differs", dest="heir", metavar="NEW[=PROFILE]"),
    flag("--show", "print the newest handoff, and make none"),
    arg("--by --member", "who is acting (default: this pane's agent, or the operator)", metavar="NAME"),
)
def handoff(call: Call) -> Answer:
    args, lab, thread = call.args, call.lab, call.thread
    if bool(args.replace) != bool(args.heir) or (args.show and (args.replace or args.note)):
        raise usage_error("--replace OLD and --with NEW go together, and --show goes alone.")
    if args.show:
        data = handoffs.latest(lab, thread, _by(call))
        return Answer(data, handoff_text.text(data))
    if args.replace:
        from cockpit.threads.workgroups.replacing import replace

        name, _, profile = args.heir.partition("=")
        data = replace(lab, thread, args.replace, name, _by(call), profile=profile, note=args.note)
        then = f"\n{data['replacement']} starts from it, in place of {data['replaced']}. {data['worktree_note']}"
    else:
        data, then = handoffs.make(lab, thread, _by(call), args.note), ""
    if data["kept"]:
        warn(f"handoff.md had been edited, and is kept as {data['kept']}.")
    return Answer(data, f"Wrote {data['path']}, at view version {data['view_version']}.{then}".strip())


@command(
    "workgroup close",
    "End the group, with a last handoff. Nothing becomes a memory unless you name it",
    names("--promote", "entries to keep in the lab's memory, or all"),
    _REASON,
    _BY,
)
def close(call: Call) -> Answer:
    from cockpit.threads.workgroups import lifecycle

    data = lifecycle.close(call.lab, call.thread, _by(call), call.args.reason, promote=call.args.promote)
    lines = [f"The workgroup is closed. Its handoff is {data['handoff']}.", _promoted(data["promoted"])]
    if offered := data["candidates"]:
        some = ", ".join(offered[-12:]) + (f" and {len(offered) - 12} more" if len(offered) > 12 else "")
        lines.append(f"`cockpit workgroup promote ID` can keep: {some}.")
    return Answer(data, "\n".join(lines))


@command("workgroup promote", "Keep entries in the lab's memory", arg("entries", "such as WG-3, or all", nargs="+"))
def promote(call: Call) -> Answer:
    from cockpit.threads.workgroups import lifecycle

    done = lifecycle.promote_entries(call.lab, call.thread, call.caller, split_names(" ".join(call.args.entries)))
    return Answer(done, _promoted(done))


def _promoted(done: list[Json]) -> str:
    return "\n".join(f"{one['entry']} is now the memory {one['memory']}." for one in done) or "Nothing was promoted."


@command("workgroup verify", "Rebuild the view and each handoff from the events, and compare them")
def verify(call: Call) -> Answer:
    from cockpit.threads.workgroups import verifying

    data = verifying.verify(call.lab, call.thread)
    counts = f"Changes replayed: {data['events']}. Views compared: {data['views']}. Handoffs: {data['handoffs']}."
    lines = [f"{'Verified' if data['ok'] else 'FAILED'}. {counts}"]
    lines += [f"Event {one['seq']}: {one['message']}." for one in (*data["problems"], *data["unchecked"])]
    return Answer(data, "\n".join(lines), int(not data["ok"]))


def _ladder(written: str) -> list[int]:
    return [byte_count(rung) for rung in written.split(",")]


@command(
    "workgroup configure",
    "Show or set how much context members are given",
    arg("--ladder", "the budgets to choose from, such as 32KB,64KB,128KB", type=_ladder, default=[], metavar="SIZES"),
    arg("--coverage", "the share of the entries' worth that is enough (at first 0.9)", type=float),
    arg("--min-gain", "the least that the next rung must add (at first 0.05)", type=float),
    _BY,
)
def configure(call: Call) -> Answer:
    from cockpit.threads.workgroups import lifecycle

    given = {name: getattr(call.args, name) for name in ("ladder", "coverage", "min_gain")}
    data = lifecycle.configure(call.lab, call.thread, _by(call), **given)
    shown = data | {"ladder": ", ".join(map(render.size, data["ladder"]))}
    return Answer(data, table(shown.items()))
