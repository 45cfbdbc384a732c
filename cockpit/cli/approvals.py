"""`cockpit approvals`."""

from cockpit.agents import approvals
from cockpit.agents.roster import Roster
from cockpit.cli.framework import Answer, Call, arg, command
from cockpit.errors import Refused
from cockpit.lab.names import OPERATOR


@command("approvals", "List what agents are asking permission for")
@command("approvals list", "List what agents are asking permission for")
def list_approvals(call: Call) -> Answer:
    call.take_in()
    roster = call.lab.ledger.fold(Roster)
    waiting = approvals.pending(
        call.lab, roster.on(call.thread) if call.args.thread_id else list(roster.agents.values())
    )
    parts = []
    for one in waiting:
        lines = [*one.request.text.split("\n"), *(["", "In full:", *one.exact.split("\n")] if one.exact else []), ""]
        lines += [f"{choice.key}. {choice.label}" for choice in one.request.choices]
        parts.append(
            "\n".join(
                [f"{one.agent} asks:", *(f"  {line}" for line in lines), f"cockpit approvals answer {one.id} CHOICE"]
            )
        )
    return Answer([one.to_json() for one in waiting], "\n\n".join(parts) or "Nobody is waiting for an approval.")


@command(
    "approvals answer",
    "Answer a request, if it is still the one on screen",
    arg("id", "the request's id, from the list"),
    arg("choice", "the choice's number; or yes, for once; or no"),
)
def answer(call: Call) -> Answer:
    if call.caller != OPERATOR:
        raise Refused("OPERATOR_ONLY", "Only the operator answers approvals. Run this outside an agent's pane.")
    approval, choice = approvals.answer(call.lab, call.args.id, call.args.choice, call.caller)
    return Answer(approval.to_json() | {"key": choice.key, "choice": choice.label}, f"{approval.agent}: {choice.label}")
