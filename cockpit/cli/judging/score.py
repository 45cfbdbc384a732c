"""`cockpit score`, `cockpit feedback` and `cockpit leaderboard`."""

from dataclasses import asdict

from cockpit.cli.framework import Answer, Call, arg, command, flag, names, positive, usage_error
from cockpit.cli.sheets import sheet_answer
from cockpit.cli.views import receipts_answer
from cockpit.instruments.score import MAXIMUM
from cockpit.threads.judging import score_sheets, scoring
from cockpit.threads.judging.leaderboard import leaderboard
from cockpit.threads.roles import check_role
from cockpit.threads.rounds import check_may_survey

_ROWS_PRINTED = 20


@command("score", "Score a thread out of 120, with each role's rubric and the gates")
def score(call: Call) -> Answer:
    found = scoring.scorecard(call.lab, call.state)
    return sheet_answer(found.to_json(), score_sheets.score_sheet(found))


@command(
    "feedback",
    "Give the three changes that would raise the score most",
    flag("--send", "prompt each agent with the changes for its role, and the gates that it fails"),
    names("--to", "with --send: send every change to these agents or roles"),
)
def feedback(call: Call) -> Answer:
    if call.args.to and not call.args.send:
        raise usage_error("--to needs --send.")
    found = scoring.scorecard(call.lab, call.state)
    data = {
        "thread_id": found.thread,
        "total": found.score.total,
        "max": MAXIMUM,
        "changes": [mark.change_json() for mark in found.score.best_changes()],
        "faults": [fault._asdict() for fault in found.faults],
        "sent": [],
    }
    answer = sheet_answer(data, score_sheets.feedback_sheet(found))
    if not call.args.send:
        return answer
    ids = scoring.send_feedback(call.lab, call.thread, call.caller, call.args.to)
    sent = receipts_answer(call, ids)
    return Answer(data | {"sent": sent.data}, f"{answer.text}\n\n{sent.text}", sent.status)


@command(
    "leaderboard",
    "Rank the lab's threads by score, and its agents within each role",
    arg("--role", "only the agents in this role"),
    arg("--limit", f"rows in each list (default: {_ROWS_PRINTED}, or all with --json)", type=positive, metavar="N"),
)
def rank(call: Call) -> Answer:
    args = call.args
    call.take_in()
    check_may_survey(call.lab, call.caller)
    limit = args.limit or (None if args.json else _ROWS_PRINTED)
    board = leaderboard(call.lab, check_role(args.role) if args.role else None, limit)
    return sheet_answer(asdict(board), score_sheets.leaderboard_sheet(board))
