"""`cockpit reasoning` and `cockpit verify-reasoning`."""

from cockpit.cli.framework import Answer, Call, arg, command
from cockpit.memory import context, reasoning
from cockpit.threads.memory import access

_AGENT = arg("agent", "whose (default: this pane's agent's)", nargs="?")


@command("reasoning", "List an agent's reasoning checkpoints, oldest first", _AGENT)
def chain(call: Call) -> Answer:
    call.take_in()
    found = access.checkpoints(call.lab, call.caller, agent := call.args.agent or call.caller)
    return Answer([one.to_json() for one in found], "\n\n".join(map(context.line, found)) or reasoning.none_yet(agent))


@command("verify-reasoning", "Check an agent's chain of checkpoints: bodies, signatures, links and ledger", _AGENT)
def verify(call: Call) -> Answer:
    """It takes in no mail, since nothing should be written to a ledger that is in doubt."""
    verdict = reasoning.verify(call.lab, call.args.agent or call.caller)
    return Answer(verdict.to_json(), "\n".join(verdict.lines()), 0 if verdict.ok else 1)
