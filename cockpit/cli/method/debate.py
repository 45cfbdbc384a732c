"""`cockpit debate` and `cockpit tribunal`."""

import math

from cockpit.cli.framework import Answer, Call, arg, command, flag, positive, seconds, table
from cockpit.cli.sheets import sheet_answer
from cockpit.instruments import debates as formats
from cockpit.instruments.personas import PERSONAS
from cockpit.threads.tribunal import chair, sheets, synthesis
from cockpit.threads.tribunal.offers import offers
from cockpit.threads.tribunal.record import Debate, debates

_ITEM = arg("item", "a hypothesis, any other item, or RT for the question")
_DEADLINE = arg("--deadline", "for each turn (default: the thread's, else 10m)", type=seconds, metavar="TIME")
_WATCH = (
    flag("--watch", "wait for its end. The status is 1 unless it concludes"),
    arg("--timeout", "give up watching after this long", type=seconds, metavar="TIME"),
)


@command(
    "debate start",
    "Open a debate on an item. Agents are seated by role unless you name them",
    _ITEM,
    arg("--format", f"{', '.join(formats.FORMATS)} (default: the first)", default=next(iter(formats.FORMATS))),
    arg("--proposition --for", "who defends it; in a contest, who builds first", metavar="AGENT"),
    arg("--opposition --against", "who attacks or questions it; in a contest, who builds second", metavar="AGENT"),
    arg("--judge", "who sums up", metavar="AGENT"),
    arg("--rounds --max-rounds", f"default: {formats.ROUNDS}", type=positive, default=formats.ROUNDS, metavar="N"),
    _DEADLINE,
    *_WATCH,
)
def start(call: Call) -> Answer:
    args = call.args
    options = {
        "named": (args.proposition, args.opposition, args.judge),
        "rounds": args.rounds,
        "deadline": args.deadline,
    }
    return _shown(call, chair.start(call.lab, call.thread, call.caller, args.item, args.format, **options))


@command(
    "debate show", "Print a debate: its rounds, and its synthesis", arg("id", "default: the latest", nargs="?"), *_WATCH
)
def show(call: Call) -> Answer:
    return _shown(call, debates(call.lab, call.state.id).get(call.args.id))


@command("debate list", "List the thread's debates and tribunals")
def list_debates(call: Call) -> Answer:
    found = list(debates(call.lab, call.state.id).all.values())
    text = "\n".join(row.text for row in sheets.debate_rows(found)) or "None. Run `cockpit debate start H1`."
    return Answer([synthesis.summary_json(one) for one in found], text)


@command(
    "debate ask",
    "Put a question. It gets a turn of its own, after the present one",
    arg("text", "the question"),
    arg("--to", "an agent, a position or a persona (default: the present speaker)", metavar="WHO"),
)
def ask(call: Call) -> Answer:
    seat = chair.ask(call.lab, call.thread, call.caller, call.args.text, call.args.to)
    return Answer(seat.model_dump(), f"{seat.agent} gets your question after the present turn.")


@command("debate skip", "Go on without the present speaker")
def skip(call: Call) -> Answer:
    return _shown(call, chair.skip(call.lab, call.thread, call.caller))


@command("debate stop", "End the debate. What was said is kept", arg("--reason", "why; it is recorded", default=""))
def stop(call: Call) -> Answer:
    return _shown(call, chair.stop(call.lab, call.thread, call.caller, call.args.reason))


@command("tribunal", "Show the personas that are worth hearing now")
@command("tribunal offers", "Show the personas that are worth hearing now")
def show_offers(call: Call) -> Answer:
    found = offers(call.lab, call.state)
    answer = sheet_answer([offer.to_json() for offer in found], sheets.tribunal_sheet(found, []))
    answer.text += "\n\ncockpit tribunal call PERSONA ITEM | convene ITEM"
    return answer


@command("tribunal personas", "List the four personas")
def personas(call: Call) -> Answer:
    found = PERSONAS.values()
    data = [{"role": one.role, "name": one.name, "purpose": one.purpose, "triggers": one.triggers} for one in found]
    return Answer(data, table([one.role, one.purpose] for one in found))


@command("tribunal convene", "Put an item before all four personas", _ITEM, _DEADLINE, *_WATCH)
def convene(call: Call) -> Answer:
    return _shown(call, chair.convene(call.lab, call.thread, call.caller, call.args.item, deadline=call.args.deadline))


@command(
    "tribunal call",
    "Put an item before one persona",
    arg("persona", ", ".join(PERSONAS)),
    _ITEM,
    arg("--to", "the agent who plays it (default: by role)", metavar="AGENT"),
    _DEADLINE,
    *_WATCH,
)
def call_persona(call: Call) -> Answer:
    args = call.args
    debate = chair.call(call.lab, call.thread, call.caller, args.persona, args.item, to=args.to, deadline=args.deadline)
    return _shown(call, debate)


def _shown(call: Call, debate: Debate) -> Answer:
    timeout = getattr(call.args, "timeout", None)
    if watching := getattr(call.args, "watch", False) or timeout is not None:
        debate = chair.await_end(call.lab, call.thread, debate.id, math.inf if timeout is None else timeout)
    artifact = call.state.artifact
    answer = sheet_answer(synthesis.to_json(debate, artifact), sheets.debate_sheet(debate, artifact))
    answer.status = int(watching and debate.status != "concluded")
    return answer
