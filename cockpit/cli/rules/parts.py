"""What the `cockpit rules` commands share."""

from typing import Any

from cockpit.cli.framework import Answer, Call, arg, names, seconds
from cockpit.governance import events as e
from cockpit.governance import identity
from cockpit.governance.book import rulebook
from cockpit.lab.lab import Lab
from cockpit.threads.rules import acting, recalling, sheets, tracing

RULE = arg("id", "the rule's id")
APPROVER = arg("--approver", "who decides: human:NAME or mission_group:NAME", metavar="WHO")
REASON = arg("--reason --rationale", "why", default="")
WITHOUT = names("--without", "promoted rules to leave out")
WAIT = arg("--wait", "wait this long for each agent's receipt of a recall", type=seconds, metavar="TIME")
_BRIEF_SECONDS = 2


def lab_of(call: Call) -> Lab:
    """For people only: a candidate must not sway an agent, and its evidence may hold a blind round's work."""
    identity.outside_a_pane(call.caller)
    call.take_in()
    return call.lab


def submitted(call: Call, act: e.Act) -> Answer:
    return answer(call, acting.submit(call.lab, call.caller, act))


def answer(call: Call, outcome: acting.Outcome) -> Answer:
    lab, act, lines = call.lab, outcome.act, [sheets.outcome_text(outcome)]
    data: dict[str, Any] = {}
    if not outcome.applied:
        data = acting.request_json(lab, outcome.request)
        lines.append(f"To sign: cockpit rules approve {outcome.request}")
    elif isinstance(act, e.Decided):
        data = rulebook(lab).get(act.id).to_json()
    elif isinstance(act, e.Released):
        data = tracing.release_json(lab, rulebook(lab).release(act.lock.version))
        lines.append(f"Its lock is {data['lock']}.")
    elif isinstance(act, e.Recalled):
        wait = getattr(call.args, "wait", None)
        notices = [
            one
            for rule in act.rules
            for one in recalling.await_notices(lab, rule, wait or _BRIEF_SECONDS, patient=bool(wait))
        ]
        flagged = list(dict.fromkeys(lock.version for rule in act.rules for lock in rulebook(lab).shipped(rule)))
        data = {"recalled": list(act.rules), "releases": flagged, "notices": notices}
        lines += [f"Releases flagged: {', '.join(flagged)}."] * bool(flagged) + list(map(sheets.notice_text, notices))
        late = bool(wait) and any(one["status"] != "delivered" for one in notices)
        return Answer(data | {"applied": True, "request": outcome.request or None}, "\n".join(lines), int(late))
    return Answer(data | {"applied": outcome.applied, "request": outcome.request or None}, "\n".join(lines))
