"""`cockpit reasoning` and `cockpit verify-reasoning`."""

from cockpit.cli.framework import Answer, Call, arg, command
from cockpit.memory import context, reasoning
from cockpit.threads.memory import access

_AGENT = arg("agent", "whose (default: this pane's agent's)", nargs="?")


@command("reasoning", "List an agent's reasoning checkpoints, oldest first", _AGENT)
def chain(call: Call) -> Answer:
    call.take_in()
    found = access.checkpoints(call.lab, call.caller, agent := call.args.agent or call.caller)
    return Answer([one.to_json() for one in found], "\n\n".join(map(context.line, found)) or _none(agent))


@command("verify-reasoning", "Check an agent's chain of checkpoints: bodies, signatures, links and ledger", _AGENT)
def verify(call: Call) -> Answer:
    """It takes in no mail, since nothing should be written to a ledger that is in doubt."""
    verdict = reasoning.verify(call.lab, agent := call.args.agent or call.caller)
    if not verdict.checkpoints and not verdict.problems:
        return Answer(verdict.to_json(), _none(agent), 1)
    lines = [f"{agent}'s chain {'holds' if verdict.ok else 'FAILS'}. Checkpoints: {len(verdict.checkpoints)}."]
    for name, demand in reasoning.CHECKS.items():
        faults = [fault for fault in verdict.problems if fault.check == name]
        lines += [f"  {'✗' if faults else '✓'} {name}: {demand}"]
        lines += [f"      event {fault.seq}: {fault.message}" for fault in faults]
    lines += [f"Not checked: {what}" for what in verdict.not_checked]
    return Answer(verdict.to_json(), "\n".join(lines), 0 if verdict.ok else 1)


def _none(agent: str) -> str:
    return f"{agent} has no checkpoint. `cockpit capture TEXT --type checkpoint --items H1,T1` keeps one."
