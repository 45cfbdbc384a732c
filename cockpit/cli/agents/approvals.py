"""`cockpit approvals`."""

from cockpit.agents.approvals import Approval
from cockpit.agents.roster import Roster
from cockpit.cli.framework import Answer, Call, arg, command
from cockpit.cli.guards import operator_only
from cockpit.threads.team import answering


@command("approvals", "List what agents are asking permission for")
@command("approvals list", "List what agents are asking permission for")
def list_approvals(call: Call) -> Answer:
    call.take_in()
    roster = call.lab.ledger.fold(Roster)
    waiting = answering.pending(
        call.lab, roster.on(call.thread) if call.args.thread_id else list(roster.agents.values())
    )
    text = "\n\n".join(map(_described, waiting)) or "Nobody is waiting for an approval."
    return Answer([approval.to_json() for approval in waiting], text)


def _described(approval: Approval) -> str:
    lines = approval.request.text.split("\n")
    if approval.exact:
        lines += ["", "In full:", *approval.exact.split("\n")]
    elif approval.request.cut:
        there = approval.host and f" on {approval.host}"
        lines += ["", f"Its pane hides a part of this. See it all with `cockpit agent attach {approval.agent}`{there}."]
    if advice := approval.advice:
        lines += ["", f"{advice.heading}:", *(f"- {reason}" for reason in advice.reasons)]
    lines += ["", *(f"{choice.key}. {choice.label}" for choice in approval.request.choices)]
    body = "".join(f"  {line}".rstrip() + "\n" for line in lines)
    return f"{approval.asker} asks:\n{body}cockpit approvals answer {approval.id} CHOICE"


@command(
    "approvals answer",
    "Answer a request, if it is still the one on screen",
    arg("id", "the request's id, from the list"),
    arg("choice", "the choice's number; or yes, for once; or no"),
)
def answer(call: Call) -> Answer:
    operator_only(call, "answers approvals")
    call.take_in()
    approval, choice = answering.answer(call.lab, call.args.id, call.args.choice, call.caller)
    return Answer(approval.to_json() | {"key": choice.key, "choice": choice.label}, f"{approval.agent}: {choice.label}")
