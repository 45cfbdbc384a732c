"""`cockpit rules approver` and `cockpit rules approve`."""

from cockpit.cli.framework import Answer, Call, arg, command, flag, names, positive, table, usage_error, warn
from cockpit.cli.guards import PASSPHRASE_FILE, passphrase
from cockpit.cli.rules.parts import APPROVER, WAIT, answer, lab_of, submitted
from cockpit.cli.sheets import sheet_answer
from cockpit.governance import approvals
from cockpit.governance.book import rulebook
from cockpit.threads.rules import acting, sheets, tracing

_CHANGES = ("list", "add", "revoke", "threshold")


@command(
    "rules approver",
    "List, add and revoke the people who sign, and set a group's threshold",
    arg("change", "default: list", nargs="?", choices=_CHANGES, type=str.lower),
    arg("--identity", "the person, such as human:ada", metavar="WHO"),
    names("--group", "their mission groups, or the one whose threshold is set"),
    arg("--count --threshold", "how many of the group must sign", type=positive, metavar="N"),
    APPROVER,
    PASSPHRASE_FILE,
)
def approver(call: Call) -> Answer:
    args, lab = call.args, lab_of(call)
    if args.change in (None, "list"):
        found = tracing.approvers(lab)
        rows = (
            [
                *(one["identity"], one["key_id"] + " (revoked)" * one["key_revoked"]),
                ", ".join(f"{group} (needs {count})" for group, count in one["groups"].items()),
            ]
            for one in found
        )
        return Answer(
            found, table(rows, "None, so decisions are not signed. Add one with `cockpit rules approver add`.")
        )
    if args.change == "threshold":
        if len(args.group) != 1 or not args.count:
            raise usage_error("A threshold needs one --group and a --count.")
        return submitted(call, approvals.threshold(args.group[0], args.count, args.approver))
    if not args.identity:
        raise usage_error("Name the person with --identity human:NAME.")
    if args.change == "revoke":
        return submitted(call, approvals.revocation(args.identity, args.approver))
    secret = passphrase(call, new=True)
    return submitted(call, approvals.registration(lab, call.caller, args.identity, args.group, secret, args.approver))


@command(
    "rules approve",
    "List the requests that wait for signatures, or sign one",
    arg("request", "its id", nargs="?"),
    arg("--identity", "who signs, if more than one could", metavar="WHO"),
    flag("--show", "print it, and sign nothing"),
    flag("--cancel", "drop it"),
    PASSPHRASE_FILE,
    WAIT,
)
def approve(call: Call) -> Answer:
    args, lab = call.args, lab_of(call)
    if not args.request:
        waiting = rulebook(lab).open_requests()
        rows = ([key, sheets.summary(one.act)] for key, one in waiting.items())
        return Answer([acting.request_json(lab, key) for key in waiting], table(rows, "No request is waiting."))
    asked = approvals.waiting(lab, args.request)
    request_id = asked.act.request
    if args.cancel:
        approvals.cancel(lab, call.caller, request_id)
        return Answer({"cancelled": request_id}, f"{request_id} is cancelled.")
    shown = sheet_answer(acting.request_json(lab, request_id), sheets.request_sheet(lab, request_id))
    if args.show:
        return shown
    signer = approvals.signer(lab, asked, args.identity)
    acting.check(lab, asked.act)
    warn(f"{shown.text}\nSigning as {signer}.")
    return answer(call, acting.approve(lab, call.caller, request_id, signer, passphrase(call)))
