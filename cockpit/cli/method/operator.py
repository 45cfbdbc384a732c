"""`cockpit operator` and `cockpit loop`."""

from collections.abc import Sequence
from dataclasses import asdict

from cockpit.cli.framework import Answer, Call, arg, command, flag, names, seconds, some_text, usage_error
from cockpit.cli.sheets import sheet_answer
from cockpit.cli.views import receipts_answer
from cockpit.instruments.operators import cards
from cockpit.threads import sessions
from cockpit.threads.directory import choose
from cockpit.threads.editing.changes import find_item
from cockpit.threads.events import ThreadOpened
from cockpit.threads.method import applying, guiding, sheets
from cockpit.threads.method.subjects import live_item
from cockpit.threads.opening import suggest_id
from cockpit.threads.sheet import Row, row

_CARD = arg("card", "its id, name or symbol, such as level-split")
_TO = names("--to", "agents or roles (default: the one whose role suits the card)")
_WAIT = arg("--wait", "wait this long for each prompt to be delivered", type=seconds, metavar="TIME")


@command("operator list", "List the operator cards", arg("item", "only those that suit this item", nargs="?"))
def list_cards(call: Call) -> Answer:
    item = find_item(call.state, call.args.item) if call.args.item else None
    shown = [card for card in cards().values() if item is None or card.suits(item)]
    applied = applying.applied(call.lab, call.thread) if item else {}
    return sheet_answer([asdict(card) for card in shown], sheets.cards_sheet(shown, applied))


@command("operator show", "Print one card", _CARD)
def show(call: Call) -> Answer:
    card = applying.find_card(call.args.card)
    return sheet_answer(asdict(card), sheets.card_sheet(card))


@command(
    "operator apply",
    "Send a card and an item to an agent, as a prompt",
    _CARD,
    arg("item", "an item's id, or RT for the question"),
    _TO,
    arg("--note", "add your own words", default=""),
    flag("--print", "print the prompt, and send nothing"),
    _WAIT,
)
def apply(call: Call) -> Answer:
    args, card = call.args, applying.find_card(call.args.card)
    if args.print:
        text = applying.prompt_text(call.lab, call.state, card, live_item(call.state, args.item), args.note)
        return Answer({"prompt": text}, text)
    return receipts_answer(
        call, applying.apply(call.lab, call.thread, call.caller, card, args.item, args.to, args.note), call.args.wait
    )


def start_alone(call: Call, question: str) -> None:
    """A thread with no agents, which the rest of the command then means."""
    call.args.thread_id = call.args.thread_id or suggest_id(call.lab, question)
    sessions.start(call.lab, call.args.thread_id, ThreadOpened(question=question), [], call.caller)


@command("loop", "Show the guided loop's present question")
@command("loop status", "Show the guided loop's present question")
def status(call: Call) -> Answer:
    return _where(call)


@command(
    "loop start",
    "Start the guided loop on a hypothesis, or resume it there",
    arg("id", "the hypothesis", nargs="?"),
    arg("--statement --claim", "or a new hypothesis, as one sentence", type=some_text),
    arg("--question", "first start a thread, with no agents, on this question", type=some_text),
)
def start(call: Call) -> Answer:
    args = call.args
    if (args.id is None) == (args.statement is None):
        raise usage_error("Name one hypothesis: by its id, or as a new one with --statement.")
    call.take_in()
    with call.lab.ledger.transaction():
        if args.question:
            start_alone(call, args.question)
        guiding.enter(call.lab, choose(call.lab, args.thread_id), call.caller, args.id, args.statement)
    return _where(call)


@command(
    "loop answer",
    "Answer the present question. A step's last answer writes its items into the artifact",
    arg("text", "the answer (default: keep the one shown as “So far”)", nargs="?", default=""),
)
def answer(call: Call) -> Answer:
    question = guiding.current(call.lab, call.state.id).question
    changes = guiding.answer(call.lab, call.thread, call.caller, call.args.text)
    remarks = sheets.remarks_on(guiding.current(call.lab, call.thread), question.id if question else "")
    found = _where(call, [*(row(change, wrap=2) for change in changes), *remarks])
    found.data |= {"changes": changes, "remarks": [remark.text.strip() for remark in remarks]}
    return found


@command("loop skip", "Pass over an optional question, or else the rest of the step")
def skip(call: Call) -> Answer:
    guiding.skip(call.lab, call.thread, call.caller)
    return _where(call)


@command("loop back", "Return to the question before")
def back(call: Call) -> Answer:
    guiding.back(call.lab, call.thread, call.caller)
    return _where(call)


@command("loop ask", "Send the step's card and your answers so far to an agent", _TO, _WAIT)
def ask(call: Call) -> Answer:
    return receipts_answer(call, guiding.ask_agents(call.lab, call.thread, call.caller, call.args.to), call.args.wait)


def _where(call: Call, before: Sequence[Row] = ()) -> Answer:
    state = call.state
    walk = guiding.current(call.lab, state.id)
    found = sheet_answer({"thread_id": state.id} | walk.to_json(state), sheets.loop_sheet(walk, state, before))
    found.text += "\n\ncockpit loop answer '…' | skip | back | ask" * bool(walk.question)
    return found
