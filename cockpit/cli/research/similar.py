"""`cockpit hypothesis similar`, `clusters` and `duplicates`."""

import argparse

from cockpit.cli.framework import Answer, Argument, Call, arg, between, clipped, command, first, positive, table
from cockpit.cli.research import items
from cockpit.protocol.schema import short_id
from cockpit.threads.memory.catalogue import Hypothesis

_LIMIT = arg("--limit", "the most to show (default: 20)", type=positive, default=20, metavar="N")


def _fraction(written: str) -> float:
    if not (value := between(0, 1)(written)):
        raise argparse.ArgumentTypeError("it must be above 0, or everything would be alike")
    return value


def _least(default: float) -> Argument:
    about = f"the least similarity (default: {default})"
    return arg("--min-score --threshold", about, type=_fraction, default=default, metavar="X")


@command(
    "hypothesis similar",
    "Find hypotheses like this one, in every thread and imported memory",
    arg("id", "a hypothesis such as H2, or the words of a claim", metavar="ID_OR_CLAIM"),
    arg("--mechanism", "with a claim: how it would work", default=""),
    arg("--domain", "with a claim: its fields, comma-separated", default=""),
    _least(0.3),
    _LIMIT,
)
def similar(call: Call) -> Answer:
    from cockpit.threads.memory import likeness

    args = call.args
    if short_id(args.id):
        items.item_thread(call)
        found = likeness.similar_to(call.lab, call.state, args.id, args.min_score)
    else:
        call.take_in()
        found = likeness.similar_text(call.lab, args.id, args.mechanism, tuple(args.domain.split(",")), args.min_score)
    found = list(first(found, call.args.limit))
    lines = [line for one in found for line in _lines(one.hypothesis, f"{one.likeness.score:4.0%}  ")]
    return Answer([one.to_json() for one in found], "\n".join(lines) or "No hypothesis is that much like it.")


@command("hypothesis clusters", "Group the lab's hypotheses that are alike, largest first", _least(0.5), _LIMIT)
def clusters(call: Call) -> Answer:
    from cockpit.threads.memory import likeness

    call.take_in()
    found = first(likeness.clusters(call.lab, call.args.min_score), call.args.limit)
    text = "\n\n".join(
        f"{len(group)} alike, {sum(one.killed for one in group)} killed\n"
        + table(["", one.place, one.state, clipped(one.claim)] for one in group)
        for group in found
    )
    data = [{"size": len(group), "hypotheses": [one.to_json() for one in group]} for group in found]
    return Answer(data, text or "No two hypotheses are that alike.")


@command("hypothesis duplicates", "List pairs of hypotheses that say the same, most alike first", _least(0.8), _LIMIT)
def duplicates(call: Call) -> Answer:
    from cockpit.threads.memory import likeness

    call.take_in()
    found = first(likeness.duplicates(call.lab, call.args.min_score), call.args.limit)
    text = "\n\n".join("\n".join([*_lines(a, f"{how.score:4.0%}  "), *_lines(b, " " * 6)]) for a, b, how in found)
    data = [{"hypotheses": [a.to_json(), b.to_json()], **likeness.likeness_json(how)} for a, b, how in found]
    return Answer(data, text or "No two hypotheses are that alike.")


def _lines(one: Hypothesis, lead: str) -> list[str]:
    said = [clipped(one.claim, 110), *([clipped(one.fate, 200)] if one.killed else [])]
    return [f"{lead}{one.place}, {one.state}", *(" " * (len(lead) + 2) + line for line in said)]
