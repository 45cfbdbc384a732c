"""`cockpit test`."""

from cockpit.cli.framework import SENDER, Answer, Call, arg, command, flag, table, usage_error
from cockpit.cli.research import items
from cockpit.cli.research.items import ID, REASON
from cockpit.cli.views import take_up_inquiry
from cockpit.protocol.schema import TESTS
from cockpit.threads.editing import lifecycles

_RESULT = (
    arg("--result", "what was observed", required=True),
    arg("--confidence", "your confidence in the result", choices=lifecycles.CONFIDENCES),
    arg("--note --notes", "sample size and the like", dest="notes"),
)

items.define_reading("test", TESTS)


def _one_of(call: Call, yes: str, no: str) -> bool:
    chosen, other = (getattr(call.args, name.replace("-", "_")) for name in (yes, no))
    if chosen == other:
        raise usage_error(f"Give exactly one of --{yes} and --{no}.")
    return bool(chosen)


@command(
    "test execute",
    "Record what a test showed. It runs nothing: `experiment run` does",
    ID,
    *_RESULT,
    flag("--potency-pass", "its control showed that it could detect the effect"),
    flag("--potency-fail", "its control failed, so it refutes nothing"),
    SENDER,
)
def execute(call: Call) -> Answer:
    potent, thread = _one_of(call, "potency-pass", "potency-fail"), items.item_thread(call)
    fields = items.given(call, _RESULT)
    changed = lifecycles.execute(call.lab, thread, items.author(call), call.args.id, potent=potent, fields=fields)
    take_up_inquiry(call, thread, changed.items[0].id)
    return items.changed_answer(changed)


@command(
    "test bind",
    "Say whether a test's result was what a hypothesis predicted",
    ID,
    arg("hypothesis", "the hypothesis's id"),
    flag("--matched", "it was"),
    flag("--violated", "it was not"),
    REASON,
    SENDER,
)
def bind(call: Call) -> Answer:
    matched, thread = _one_of(call, "matched", "violated"), items.item_thread(call)
    changed = lifecycles.bind(call.lab, thread, items.author(call), call.args.id, call.args.hypothesis, matched=matched)
    take_up_inquiry(call, thread, changed.items[0].id)
    return items.changed_answer(changed)


@command(
    "test suggest-kills",
    "List the live hypotheses that a test's result has violated",
    ID,
    arg("--confidence", "the least confidence that the result must have", choices=lifecycles.CONFIDENCES),
)
def suggest_kills(call: Call) -> Answer:
    items.item_thread(call)
    found = lifecycles.suggest_kills(call.state, call.args.id, call.args.confidence)
    rows = ([one["hypothesis"], one["name"], one["reason"]] for one in found)
    return Answer(found, table(rows, "None. A kill needs a potent result, bound with `cockpit test bind --violated`."))
