"""`cockpit program`."""

from functools import partial

from cockpit.cli.framework import Answer, Call, arg, command, positive
from cockpit.cli.sheets import sheet_answer
from cockpit.threads.judging import program_sheets, programs
from cockpit.threads.judging.programs import Program
from cockpit.threads.rounds import check_may_survey

_ID = arg("id", "the program's id, such as RP-CELL-FATE-001")
_SESSION = arg("--session", "the thread (default: --thread-id, or the only open one)", metavar="T")
_REASON = arg("--reason", "why; it is recorded", required=True, dest="note", metavar="TEXT")


def _answer(program: Program) -> Answer:
    return sheet_answer(program.to_json(), program_sheets.program_sheet(program))


@command(
    "program create",
    "Start a program",
    arg("--name", "its goal, in a few words", required=True),
    arg("--description", "its goal, in full", default=""),
)
def create(call: Call) -> Answer:
    return _answer(programs.create(call.lab, call.caller, call.args.name, call.args.description))


@command("program list", "List the programs", arg("--status", "only these", choices=programs.STATUSES))
def list_programs(call: Call) -> Answer:
    found = [one for one in programs.programs(call.lab).all.values() if call.args.status in (None, one.status)]
    return sheet_answer([one.to_json() for one in found], program_sheets.list_sheet(found))


@command("program show", "Show its status, its threads and its legal moves", _ID)
def show(call: Call) -> Answer:
    return _answer(programs.programs(call.lab).get(call.args.id))


@command(
    "program dashboard",
    "Show its funnel, registry health, tests, warnings and timeline",
    _ID,
    arg("--limit", "timeline events to print (default: 15; --json has all)", type=positive, default=15, metavar="N"),
)
def dashboard(call: Call) -> Answer:
    call.take_in()
    program = programs.programs(call.lab).get(call.args.id)
    check_may_survey(call.lab, call.caller, program.threads)
    found = programs.dashboard(call.lab, program)
    return sheet_answer(found.to_json(), program_sheets.dashboard_sheet(found, call.args.limit))


def _set_member(member: bool, call: Call) -> Answer:
    call.take_in()
    thread = call.args.session or call.args.thread_id
    return _answer(programs.set_member(call.lab, call.caller, call.args.id, thread, member=member))


def _move(verb: str, call: Call) -> Answer:
    return _answer(programs.move(call.lab, call.caller, call.args.id, verb, call.args.note))


command("program add-session", "Add a thread to it", _ID, _SESSION)(partial(_set_member, True))
command("program remove-session", "Take a thread out of it", _ID, _SESSION)(partial(_set_member, False))
for _verb, _summary, _note in (
    ("pause", "Pause it. Its threads and agents are left as they are", _REASON),
    ("resume", "Take up a paused program again", arg("--reason", "why", default="", dest="note", metavar="TEXT")),
    ("complete", "End it with its findings", arg("--summary", "what it found", required=True, dest="note")),
    ("abandon", "End it unfinished", _REASON),
):
    command(f"program {_verb}", _summary, _ID, _note)(partial(_move, _verb))
