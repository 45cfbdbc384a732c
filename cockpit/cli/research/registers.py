"""`cockpit assumption`, `cockpit anomaly` and `cockpit critique`."""

from cockpit.cli.framework import SENDER, Answer, Call, arg, command
from cockpit.cli.research import hypothesis, items
from cockpit.cli.research.items import ANCHORS, ID, NAME, NEEDED_REASON, REASON, WEIGHT, ids
from cockpit.protocol.schema import ANOMALIES, ASSUMPTIONS, CRITIQUES
from cockpit.threads.editing import lifecycles

_EVIDENCE = arg("--evidence", "what shows it", required=True)
_RESPONSE = arg("--response", "the answer to it", required=True)
_ACTION = arg(
    "--action", "what was done; killed also kills its target", choices=("none", "modified", "killed", "new_test")
)

items.define_reading("assumption", ASSUMPTIONS)
items.define_creation(
    "assumption",
    ASSUMPTIONS,
    arg("--statement", "what is assumed", required=True),
    NAME,
    arg(
        "--type",
        "scale_physics makes it a scale check",
        choices=("background", "methodological", "boundary", "scale_physics"),
    ),
    arg("--load --load-description", "what falls if it is false"),
    ids("--affects --affects-hypotheses --affects-tests", "the items that rest on it"),
    arg("--test", "how to check it"),
    arg("--calculation", "the arithmetic, with units"),
    ANCHORS,
)
items.define_move("assumption", ASSUMPTIONS, "challenge", "Put it in doubt", NEEDED_REASON)
items.define_move("assumption", ASSUMPTIONS, "verify", "Record that it holds", _EVIDENCE)
items.define_move(
    "assumption", ASSUMPTIONS, "falsify", "Record that it is false, and undermine all that rests on it", _EVIDENCE
)

items.define_reading("anomaly", ANOMALIES)
items.define_creation(
    "anomaly",
    ANOMALIES,
    arg("--observation", "what was seen", required=True),
    NAME,
    ids("--conflicts-with", "the items that it contradicts"),
    arg("--conflict-description", "how it contradicts them"),
    arg("--source-type", "such as experiment or literature"),
    arg("--source-ref", "where it was seen, such as a test's id"),
    ANCHORS,
)
items.define_move(
    "anomaly",
    ANOMALIES,
    "resolve",
    "Record the hypothesis that explains it",
    arg("--by", "that hypothesis", required=True, dest="resolved_by", metavar="ID"),
    arg("--note --notes", "how it explains it", dest="resolution_plan"),
)
items.define_move("anomaly", ANOMALIES, "defer", "Set it aside, in plain sight", NEEDED_REASON)
items.define_move("anomaly", ANOMALIES, "reactivate", "Take up a deferred anomaly again")
items.define_move("anomaly", ANOMALIES, "escalate", "Mark it as paradigm-shifting", NEEDED_REASON)


@command(
    "anomaly spawn-hypothesis",
    "Add a hypothesis that grows from it",
    ID,
    *hypothesis.DESCRIPTION,
    REASON,
    SENDER,
    WEIGHT,
)
def spawn(call: Call) -> Answer:
    thread, fields = items.item_thread(call), items.given(call, hypothesis.DESCRIPTION)
    return items.changed_answer(lifecycles.spawn(call.lab, thread, items.author(call), call.args.id, fields))


items.define_reading("critique", CRITIQUES)
items.define_creation(
    "critique",
    CRITIQUES,
    arg("--target", "an item's id, framing or methodology", required=True),
    arg("--attack", "what is wrong", required=True),
    NAME,
    arg("--evidence --evidence-to-confirm", "what would show it to be right"),
    arg("--severity", "how grave it is", choices=("minor", "moderate", "serious", "critical")),
    arg("--proposed-alternative", "what to believe instead"),
)
items.define_move("critique", CRITIQUES, "respond", "Answer it. Its target returns to active", _RESPONSE, _ACTION)
items.define_move("critique", CRITIQUES, "dismiss", "Reject it", NEEDED_REASON)
items.define_move("critique", CRITIQUES, "accept", "Accept it", _RESPONSE, _ACTION)
