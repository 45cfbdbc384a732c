"""`cockpit prediction`."""

from typing import get_args

from cockpit.cli.framework import SENDER, Answer, Call, arg, clipped, command, table
from cockpit.threads.directory import state_of
from cockpit.threads.findings import predictions
from cockpit.threads.findings.predictions import Lock

_ID = arg("id", "the lock's id, such as L1")


@command(
    "prediction lock",
    "Seal a prediction before its test is run",
    arg("--test-id --test", "the test", dest="test", required=True, metavar="ID"),
    arg("--hypothesis", "the hypothesis that predicts it", required=True, metavar="ID"),
    arg(
        "--probability",
        "how likely you think it is to come true",
        required=True,
        type=predictions.read_probability,
        metavar="P",
    ),
    arg("--text", "default: the outcome that the test expects under that hypothesis", default=""),
    arg("--type", "default: qualitative", choices=predictions.TYPES, default="qualitative"),
    SENDER,
)
def lock(call: Call) -> Answer:
    args = call.args
    details = {"probability": args.probability, "text": args.text, "kind": args.type}
    return _answer(call, predictions.lock(call.lab, call.thread, call.actor, args.test, args.hypothesis, **details))


@command(
    "prediction reveal",
    "Hold a locked prediction against what happened",
    _ID,
    arg("--outcome", "default: from `test bind`", choices=get_args(predictions.Outcome)),
    arg("--observed", "default: the test's result", default=""),
    SENDER,
)
def reveal(call: Call) -> Answer:
    return _answer(
        call, predictions.reveal(call.lab, call.thread, call.actor, call.args.id, call.args.outcome, call.args.observed)
    )


@command(
    "prediction amend",
    "Amend a locked prediction, at a cost to its integrity",
    _ID,
    arg(
        "--type",
        ", ".join(f"{name} costs {cost}" for name, cost in predictions.PENALTIES.items()),
        required=True,
        choices=predictions.PENALTIES,
    ),
    arg("--reason", "why", required=True),
    arg("--text", "the new wording", default=""),
    SENDER,
)
def amend(call: Call) -> Answer:
    args = call.args
    return _answer(
        call,
        predictions.amend(
            call.lab, call.thread, call.actor, args.id, kind=args.type, text=args.text, reason=args.reason
        ),
    )


@command("prediction list", "List the locks, with their integrity")
def list_locks(call: Call) -> Answer:
    answers = [_answer(call, one) for one in predictions.locks(call.lab, call.state.id).all.values()]
    return Answer(
        [answer.data for answer in answers], "\n".join(answer.text for answer in answers) or "No prediction is locked."
    )


@command("prediction show", "Show one", _ID)
def show(call: Call) -> Answer:
    return _answer(call, predictions.locks(call.lab, call.state.id).get(call.args.id))


def _answer(call: Call, found: Lock) -> Answer:
    data = found.to_json(state_of(call.lab, call.thread))
    about = f"{data['hypothesis']} on {data['test']}, {data['probability']:.0%}, by {data['author']}"
    row = [data["id"], data["state"], data["outcome"], about, f"integrity {data['integrity']}", clipped(data["text"])]
    return Answer(data, table([row]))
