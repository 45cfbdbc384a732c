"""`cockpit scale`."""

from cockpit.cli.framework import SENDER, Answer, Call, arg, command, flag
from cockpit.cli.sheets import sheet_answer
from cockpit.instruments.scale.check import check
from cockpit.protocol.phrases import spoken
from cockpit.protocol.schema import ASSUMPTIONS
from cockpit.threads.editing.changes import find_item
from cockpit.threads.method import scales, sheets
from cockpit.threads.sheet import Sheet


@command(
    "scale check",
    "Work out each assumption's calculation. The status is 1 if one is wrong",
    arg("id", "only this assumption", nargs="?"),
    flag("--challenge", "put the wrong ones in doubt, with the reason"),
    SENDER,
)
def check_thread(call: Call) -> Answer:
    state = call.state
    item = find_item(state, call.args.id, ASSUMPTIONS) if call.args.id else None
    found = [(item, scales.check_item(item))] if item else scales.check_all(state)
    moved = scales.challenge(call.lab, state.id, call.actor, found) if call.args.challenge else []
    data = [{"item": one.id, "challenged": one.id in moved} | result.to_json() for one, result in found]
    answer = sheet_answer(data, sheets.scales_sheet(found))
    answer.text += f"\n\nChallenged {', '.join(moved)}." * bool(moved)
    answer.status = int(any(result.wrong for _, result in found))
    return answer


@command(
    "scale calc",
    "Work out a calculation of your own. Needs no lab. The status is 1 if it is wrong",
    arg("calculation", "such as 'L = 100 um; D = 10 um^2/s; L^2/D = 17 min'"),
)
def calculate(call: Call) -> Answer:
    found = check(call.args.calculation)
    answer = sheet_answer(
        found.to_json(), Sheet(f"Scale check · {spoken(found.verdict)}", list(sheets.scale_rows(found)))
    )
    answer.status = int(found.wrong)
    return answer
