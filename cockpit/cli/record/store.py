"""`cockpit store`."""

from dataclasses import asdict

from cockpit.cli.framework import Answer, Call, arg, command, flag, table, usage_error, warn
from cockpit.cli.guards import operator_only
from cockpit.lab import stores
from cockpit.lab.record import health


@command("store", "Say where the ledger is, and how that store stands")
@command("store status", "Say where the ledger is, and how that store stands")
def status(call: Call) -> Answer:
    found = health.examine(call.lab)
    details, ok = found.details, not any(one.fatal for one in found.concerns)
    rows = [["store", found.location], ["ledger", f"{found.events} events, {details['bytes'] / 2**20:.1f} MiB"]]
    if found.store != stores.SQLITE:
        channel = details["tls"] or "not encrypted"
        rows += [
            ["server", f"PostgreSQL {details['server']}, {channel}, {details['round_trip_ms']:g} ms away"],
            ["role", details["role"] + " (the owner)" * details["owner"]],
            ["enrolment", "open" if found.enrolment == "open" else "by a member's approval"],
        ]
    rows += [["schema", f"version {details['schema']}"], ["key", found.key or "this host has none in force"]]
    data = {name: value for name, value in asdict(found).items() if name != "details"} | details | {"ok": ok}
    return Answer(data, "\n".join([table(rows), *(f"{one.problem} {one.fix}" for one in found.concerns)]), int(not ok))


@command(
    "store migrate",
    "Move the ledger between SQLite and PostgreSQL, with every byte and proof intact",
    arg("--to", "`sqlite`, or a database's URL (default: COCKPIT_STORE)", metavar="STORE"),
    arg("store", "the same as --to", nargs="?"),
)
def migrate(call: Call) -> Answer:
    from cockpit.threads.team import migrating

    operator_only(call, "moves the ledger")
    lab, written = call.lab, call.args.to or call.args.store
    target = stores.parse(written, "The store to move to") if written else stores.named(lab.root, strict=True)
    if target is None:
        raise usage_error("Say where to: `--to postgresql://USER@HOST/DATABASE`, or `--to sqlite`.")
    if written and target.address and target.address.secrets:
        warn("Other users of this machine can see a password in a command line. Keep it in ~/.pgpass.")
    moved = migrating.migrate(lab, target.address, call.actor)
    lines = [f"Moved {moved.events} events to {moved.target}, and read each one back."]
    if moved.closed_enrolment:
        lines.append("One more event ends open enrolment, which SQLite does not have.")
    if target.address and not moved.open_enrolment:
        lines.append("New hosts join with `cockpit init`, and need approval until you run `cockpit key policy open`.")
    if moved.source != stores.SQLITE:
        lines.append(f"{moved.source} takes no more writes. Drop it when you are sure: no redaction will reach it.")
    if (named := stores.named(lab.root)) and named.address != target.address:
        lines.append(f"{named.source} still names the old store. Change it, or unset it.")
    return Answer(asdict(moved), "\n".join(lines))


@command(
    "store grant",
    "Give a PostgreSQL role the least that a member needs",
    arg("role", "a role that the server has"),
    flag("--read-only", "let it only read and verify"),
)
def grant(call: Call) -> Answer:
    operator_only(call, "grants rights")
    role, read_only = call.args.role, call.args.read_only
    health.grant(call.lab, role, read_only=read_only)
    may = "read and verify" if read_only else "read, append and redact"
    return Answer({"role": role, "read_only": read_only}, f"{role} may {may}, and nothing else.")
