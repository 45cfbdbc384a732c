"""`cockpit worktree`."""

from cockpit.agents import worktrees
from cockpit.cli.framework import Answer, Call, arg, command, flag, table, usage_error
from cockpit.errors import Refused


@command("worktree list", "List the worktrees, and the work that each holds")
def list_worktrees(call: Call) -> Answer:
    found = [(spec, worktrees.unsaved_work(call.lab, spec)) for spec in worktrees.owners(call.lab)]
    data = [
        {"agent": spec.name, "path": str(call.lab.root / spec.cwd), "branch": spec.branch, "unsaved": work}
        for spec, work in found
    ]
    rows = ([spec.name, spec.cwd, spec.branch, "; ".join(work) or "clean"] for spec, work in found)
    return Answer(data, table(rows, "No worktrees. Start agents with --worktrees to give them some."))


@command("worktree diff", "Show all that an agent has changed", arg("agent", "the agent's name"))
def diff(call: Call) -> Answer:
    (spec,) = worktrees.owners(call.lab, call.args.agent)
    text = worktrees.diff(call.lab, spec)
    return Answer({"agent": spec.name, "diff": text}, text or "No changes.")


@command(
    "worktree clean",
    "Remove the worktrees of stopped agents. One with uncommitted or unmerged work is kept",
    arg("agent", "only this agent's", nargs="?"),
    flag("--force", "discard that agent's work too"),
)
def clean(call: Call) -> Answer:
    if call.args.force and not call.args.agent:
        raise usage_error("--force discards work, so it needs the agent's name.")
    reports = []
    for spec in worktrees.owners(call.lab, call.args.agent):
        try:
            worktrees.clean(call.lab, spec, force=call.args.force)
            reports.append({"agent": spec.name, "removed": True, "detail": f"Removed {spec.cwd}."})
        except Refused as kept:
            reports.append({"agent": spec.name, "removed": False, "detail": str(kept)})
    text = "\n".join(str(report["detail"]) for report in reports) or "No worktrees."
    return Answer(reports, text, int(not all(report["removed"] for report in reports)))
