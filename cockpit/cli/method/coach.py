"""`cockpit coach`."""

from dataclasses import asdict

from cockpit.cli.framework import Answer, Call, arg, command, flag, some_text, table, usage_error, warn
from cockpit.cli.method.operator import start_alone
from cockpit.cli.research.items import changed_answer
from cockpit.cli.sheets import sheet_answer
from cockpit.instruments import quality
from cockpit.instruments.coach import PROMOTION
from cockpit.instruments.starters import starters
from cockpit.lab.names import check_operator
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.directory import Directory
from cockpit.threads.editing.changes import find_item
from cockpit.threads.method import coaching, sheets
from cockpit.threads.sheet import BLANK, Sheet, note


@command("coach", "Give the one hint that suits the thread now")
@command("coach hint", "Give the one hint that suits the thread now")
def hint(call: Call) -> Answer:
    return _hint(call)


def _hint(call: Call) -> Answer:
    found, level = coaching.hint(call.lab, call.state.id), coaching.standing(call.lab).level
    if found:
        rows = [*sheets.hint_rows(found, level), BLANK, note(f"cockpit {found.command}")]
    else:
        rows = [note("`cockpit coach level auto` turns it on." if level == "off" else "There is no hint just now.")]
    return sheet_answer({"level": level, "hint": found and found.to_json()}, Sheet(f"Coach · {level}", rows))


@command("coach dismiss", "Never give the present hint again in this thread, and show the next")
def dismiss(call: Call) -> Answer:
    coaching.dismiss(call.lab, call.thread, call.caller, coaching.hint(call.lab, call.state.id))
    return _hint(call)


@command(
    "coach level",
    "Show or set how much the coach says in this lab",
    arg("level", "auto rises as you work", nargs="?", type=str.lower, choices=coaching.CHOICES),
)
def level(call: Call) -> Answer:
    return _level(call, call.args.level)


@command("coach off", "Turn the coach off in this lab")
def off(call: Call) -> Answer:
    return _level(call, "off")


def _level(call: Call, wanted: str | None) -> Answer:
    found = coaching.set_level(call.lab, call.caller, wanted) if wanted else coaching.standing(call.lab)
    if wanted not in (None, found.chosen):
        warn(f"COCKPIT_COACH_LEVEL overrides that. Unset it for {wanted} to hold.")
    text = "The coach is off." if found.level == "off" else f"The coach's level is {found.level}."
    if found.chosen == "auto":
        needs = "; ".join(f"{name} takes {threads} and {used}" for name, (threads, used) in reversed(PROMOTION.items()))
        so_far = f"threads closed ({found.threads_closed}) and operators used ({len(found.operators_used)})"
        text += f"\nIt rises with {so_far}: {needs}."
    return Answer(asdict(found), text)


@command(
    "coach check",
    "Run the quality checks on each live hypothesis. The status is 1 on an error",
    arg("id", "only this one", nargs="?"),
    arg("--statement --claim", "or on this sentence, which needs no lab"),
    arg("--mechanism", "with this mechanism", default=""),
)
def check(call: Call) -> Answer:
    args = call.args
    if (args.statement is not None and args.id) or (args.statement is None and args.mechanism):
        raise usage_error("Give a hypothesis's id, or else --statement with its --mechanism.")
    if args.statement is not None:
        alone = quality.check_wording(args.statement, args.mechanism)
        sheet = Sheet("Hypothesis quality", list(sheets.finding_rows(alone)) or [note("Its wording passes.")])
        results: list[tuple[str | None, list[quality.Finding]]] = [(None, alone)]
    else:
        artifact = call.state.artifact
        items = [find_item(call.state, args.id, HYPOTHESES)] if args.id else artifact.live(HYPOTHESES)
        found = [(item, quality.check_hypothesis(artifact, item)) for item in items]
        sheet, results = sheets.quality_sheet(found), [(item.id, findings) for item, findings in found]
    answer = sheet_answer([{"item": name, "findings": [one.to_json() for one in own]} for name, own in results], sheet)
    answer.status = int(any(one.severity == "error" for _, own in results for one in own))
    return answer


@command("coach templates", "List the starter templates")
def templates(call: Call) -> Answer:
    found = starters().values()
    rows = ([one.id, one.summary, f"({', '.join(h['name'].lower() for h in one.hypothesis)})"] for one in found)
    return Answer([asdict(one) for one in found], f"{table(rows)}\n\ncockpit coach use TEMPLATE --subject '…'")


@command(
    "coach use",
    "Add a template's three hypotheses and its test to the thread",
    arg("template", "its id"),
    arg("--subject", "what you are looking into, such as 'the nightly build'", type=some_text, required=True),
    flag("--new", "start a thread, with no agents, on the template's question (the default in an empty lab)"),
)
def use(call: Call) -> Answer:
    starter = coaching.find_starter(call.args.template)
    check_operator(call.caller, "use a template")
    call.take_in()
    if call.args.new or not call.lab.ledger.fold(Directory).threads:
        start_alone(call, starter.question_about(call.args.subject))
    answer = changed_answer(coaching.use_starter(call.lab, call.thread, call.caller, starter, call.args.subject))
    answer.data = {"thread_id": call.thread, "changes": answer.data["changes"]}
    answer.text += f"\n\nThey are in {call.thread}, in general terms. Make one your own with `cockpit loop start`."
    return answer
