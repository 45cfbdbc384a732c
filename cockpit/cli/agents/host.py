"""`cockpit host`."""

from cockpit.agents.remote.heartbeat import SET_CLOCKS
from cockpit.cli.framework import Answer, Call, command, table
from cockpit.threads.team import members


@command("host", "List the hosts of a shared lab")
@command("host list", "List the hosts of a shared lab, and what each takes from the others")
def list_hosts(call: Call) -> Answer:
    found = members.listed(call.lab, call.caller)
    rows = (
        [
            one["name"] + " (here)" * one["here"],
            one["operator"],
            one["state"],
            "" if one["takes"] is None else f"takes {', '.join(one['takes']) or 'nothing'}",
            ", ".join(one["agents"]),
        ]
        for one in found
    )
    lines = [table(rows, "This lab is not shared. `cockpit store migrate` moves it to PostgreSQL.")]
    if clocks := [f"! {one['clock']}" for one in found if one["clock"]]:
        lines += [*clocks, SET_CLOCKS]
    return Answer(found, "\n".join(lines))
