"""`cockpit hypothesis`."""

from cockpit.cli.framework import SENDER, Answer, Call, arg, command
from cockpit.cli.research import (
    items,
    similar,  # noqa: F401 (it adds its commands to this noun)
)
from cockpit.cli.research.items import ANCHORS, ID, NAME, NEEDED_REASON, REASON, WEIGHT
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.editing import lifecycles

_TEST = arg("--test-id --test", "the test that decided it", dest="test_used", metavar="ID")
DESCRIPTION = (
    arg("--statement --claim", "one sentence that could be false", required=True, dest="claim"),
    NAME,
    arg("--mechanism", "how it would work"),
    arg("--domain", "its fields of study, comma-separated; they count when hypotheses are compared"),
    arg("--differs", "why the result that killed a hypothesis like it does not refute it"),
    ANCHORS,
    arg(
        "--category",
        "its kind",
        choices=("mechanistic", "phenomenological", "boundary", "auxiliary", "third_alternative"),
    ),
    arg("--confidence", "your confidence in it", choices=lifecycles.CONFIDENCES),
    arg("--note --notes", "anything else", dest="notes"),
)

items.define_reading("hypothesis", HYPOTHESES)
items.define_creation(
    "hypothesis",
    HYPOTHESES,
    *DESCRIPTION,
    arg("--origin", "where it came from", choices=("proposed", "third_alternative", "refinement", "anomaly_spawned")),
    arg("--parent", "the hypothesis or anomaly that it came from", metavar="ID"),
    arg("--draft", "enter it as a draft", dest="state", action="store_const", const="draft"),
)
for _verb, _summary in {
    "submit": "Propose a draft",
    "activate": "Start to investigate a proposed or refined hypothesis",
    "challenge": "Put it under attack",
    "defend": "Return it to active, the attack answered",
    "undermine": "Mark that an assumption under it has fallen",
    "park": "Set it aside as dormant",
    "reactivate": "Take up a dormant or undermined hypothesis again",
}.items():
    items.define_move("hypothesis", HYPOTHESES, _verb, _summary)
items.define_move("hypothesis", HYPOTHESES, "validate", "Record that it survived its tests. This is final", _TEST)


@command("hypothesis kill", "Record that it was refuted. This is final", ID, NEEDED_REASON, _TEST, SENDER, WEIGHT)
def kill(call: Call) -> Answer:
    thread = items.item_thread(call)
    return items.changed_answer(
        lifecycles.kill(call.lab, thread, items.author(call), call.args.id, HYPOTHESES, call.args.test_used)
    )


@command(
    "hypothesis refine",
    "Replace it with a new version that keeps its lineage",
    ID,
    *DESCRIPTION,
    REASON,
    SENDER,
    WEIGHT,
)
def refine(call: Call) -> Answer:
    thread, fields = items.item_thread(call), items.given(call, DESCRIPTION)
    return items.with_repeats(call, lifecycles.refine(call.lab, thread, items.author(call), call.args.id, fields))
