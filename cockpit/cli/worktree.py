"""`cockpit worktree`."""

from cockpit.agents import worktrees
from cockpit.agents.roster import AgentAdded, Roster
from cockpit.cli.framework import Answer, Call, arg, command, flag, table, usage_error
from cockpit.errors import CockpitError, Refused
from cockpit.lab.names import spelled


def _specs(call: Call, name: str | None) -> list[AgentAdded]:
    """Removed agents' too, since their worktrees may have been kept."""
    specs = {
        spec.name: spec for spec in call.lab.ledger.fold(Roster).specs.values() if worktrees.exists(call.lab, spec)
    }
    if name and not spelled(name, specs):
        raise CockpitError("NO_WORKTREE", f"{name} has no worktree. `cockpit worktree list` shows those that exist.")
    return [specs[spelled(name, specs) or ""]] if name else list(specs.values())


@command("worktree list", "List the worktrees, and the work that each holds")
def list_worktrees(call: Call) -> Answer:
    found = [(spec, worktrees.unsaved_work(call.lab, spec)) for spec in _specs(call, None)]
    data = [
        {"agent": spec.name, "path": str(call.lab.root / spec.cwd), "branch": spec.branch, "unsaved": work}
        for spec, work in found
    ]
    rows = ([spec.name, spec.cwd, spec.branch, "; ".join(work) or "clean"] for spec, work in found)
    return Answer(data, table(rows, "No worktrees. Start agents with --worktrees to give them some."))


@command("worktree diff", "Show all that an agent has changed", arg("agent", "the agent's name"))
def diff(call: Call) -> Answer:
    (spec,) = _specs(call, call.args.agent)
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
    alive, reports = {pane.agent for pane in call.lab.tmux.panes() if not pane.dead}, []
    for spec in _specs(call, call.args.agent):
        try:
            if spec.name in alive:
                raise Refused("AGENT_RUNNING", f"{spec.name} is running in its worktree. Stop or remove it first.")
            worktrees.remove(call.lab, spec, force=call.args.force)
            reports.append({"agent": spec.name, "removed": True, "detail": f"Removed {spec.cwd}."})
        except Refused as kept:
            reports.append({"agent": spec.name, "removed": False, "detail": str(kept)})
    text = "\n".join(str(report["detail"]) for report in reports) or "No worktrees."
    return Answer(reports, text, int(not all(report["removed"] for report in reports)))
