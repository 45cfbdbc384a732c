"""A handoff: the group's context at one moment, for whoever comes next.

It is built again from the events whenever it is needed, and `workgroup verify` holds it to its recorded digest. So a
change to what a context holds needs a higher `HandoffMade.VERSION`, with these rules kept for older handoffs.
"""

from cockpit.workgroup import context, render
from cockpit.workgroup.context import Context
from cockpit.workgroup.events import KIB, HandoffMade, Json
from cockpit.workgroup.view import View

# It shares a prompt with the brief and the artifact.
BUDGET = 128 * KIB
MAX_NOTE_BYTES = 2000


def build(view: View, made: HandoffMade, author: str) -> Context:
    policy = view.group.policy
    # The note must fit beside the smallest of budgets.
    roomy = policy.model_copy(update={"ladder": [max(rung, 32 * KIB) for rung in policy.ladder]})
    head = {"format": made.VERSION, "made_by": author, "at": made.at, "note": made.note}
    return context.build(view, roomy, head, BUDGET)


def text(data: Json) -> str:
    note = data["note"] and f"{data['made_by']}'s note: {render.inset(data['note'])}"
    parts = [f"# Handoff of {data['thread_id']}", f"Made by {data['made_by']} at {data['at']}.", note]
    return "\n\n".join(filter(None, [*parts, render.context(data)])) + "\n"


def file_text(data: Json) -> str:
    return f"<!-- cockpit handoff, format {data['format']} -->\n{text(data)}"
