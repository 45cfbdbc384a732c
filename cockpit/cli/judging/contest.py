"""`cockpit arena`, `next-test`, `prior`, `confidence`, `what-if` and `calibration`."""

import argparse
from typing import cast, get_args

from cockpit.cli.framework import SENDER, Answer, Call, arg, command, usage_error
from cockpit.cli.research.items import changed_answer
from cockpit.cli.sheets import sheet_answer
from cockpit.instruments import confidence, information
from cockpit.instruments.arena import BOLDNESS, arena
from cockpit.instruments.beliefs import Contest
from cockpit.instruments.confidence import Effect
from cockpit.threads.findings import predictions
from cockpit.threads.judging import contest_sheets as sheets
from cockpit.threads.judging import forecasts, planning
from cockpit.threads.rounds import check_may_survey

_HYPOTHESIS = arg("hypothesis", "only this one", nargs="?")


def _contest(call: Call) -> Contest:
    return planning.contest(call.lab, call.state)


@command("arena", "Compare rival hypotheses on the tests that they share")
@command("arena show", "Compare rival hypotheses on the tests that they share")
def show_arena(call: Call) -> Answer:
    found = arena(_contest(call))
    return sheet_answer(found.to_json(), sheets.arena_sheet(found))


@command(
    "arena boldness",
    "State how bold a hypothesis's prediction is, before the test is run",
    arg("test", "the test's id"),
    arg("hypothesis", "the hypothesis's id"),
    arg("level", ", ".join(f"{name} ×{times:g}" for name, times in BOLDNESS.items()), choices=BOLDNESS, type=str.lower),
    SENDER,
)
def boldness(call: Call) -> Answer:
    args = call.args
    return changed_answer(
        planning.state_boldness(call.lab, call.state.id, call.actor, args.test, args.hypothesis, args.level)
    )


@command("next-test", "Rank the open tests by expected information gain for their cost")
def next_test(call: Call) -> Answer:
    contest = _contest(call)
    ranking = information.rank(contest)
    notes = [*planning.prior_notes(contest), *contest.unbound(), information.CAVEAT]
    data = ranking.to_json() | {"priors": planning.beliefs_json(contest), "notes": notes}
    return sheet_answer(data, sheets.ranking_sheet(contest, ranking))


def _priors_answer(contest: Contest) -> Answer:
    data = {"priors": planning.beliefs_json(contest), "notes": planning.prior_notes(contest)}
    return sheet_answer(data, sheets.priors_sheet(contest))


@command("prior", "Show each hypothesis's prior, and its probability now")
@command("prior list", "Show each hypothesis's prior, and its probability now")
def list_priors(call: Call) -> Answer:
    return _priors_answer(_contest(call))


@command(
    "prior set",
    "Set priors. The other hypotheses share what is left",
    arg("priors", "such as H1=0.6 H2=25%%, or H1 0.6", nargs="+", metavar="ID=P"),
)
def set_priors(call: Call) -> Answer:
    words = " ".join(call.args.priors).replace("=", " ").split()
    if not words or len(words) % 2:
        raise usage_error("Give each hypothesis with its prior, as in `cockpit prior set H1=0.6 H2=25%`.")
    given = dict(zip(words[::2], map(predictions.read_probability, words[1::2]), strict=True))
    return _priors_answer(planning.set_priors(call.lab, call.thread, call.caller, given))


@command("prior reset", "Return priors to even shares", arg("hypotheses", "default: all", nargs="*", metavar="ID"))
def reset_priors(call: Call) -> Answer:
    cleared = dict.fromkeys(call.args.hypotheses or _contest(call).priors)
    return _priors_answer(planning.set_priors(call.lab, call.thread, call.caller, cleared))


@command("confidence", "Show how results have moved the confidence in each hypothesis", _HYPOTHESIS)
def show_confidence(call: Call) -> Answer:
    contest = _contest(call)
    courses = [confidence.so_far(contest, one) for one in planning.chosen(call.state, contest, call.args.hypothesis)]
    return sheet_answer([course.to_json() for course in courses], sheets.confidence_sheet(contest, courses))


def _assumed(written: str) -> tuple[str, Effect]:
    test, _, effect = written.partition("=")
    if effect.lower() not in get_args(Effect):
        raise argparse.ArgumentTypeError(f"{written!r} is not like T1=supports, T1=challenges or T1=inconclusive")
    return test, cast(Effect, effect.lower())


@command(
    "what-if",
    "Show how the open tests could move confidence. Nothing is recorded",
    _HYPOTHESIS,
    arg(
        "--assume",
        "a result to suppose: supports, challenges or inconclusive. Several apply in order",
        type=_assumed,
        action="append",
        default=[],
        metavar="TEST=RESULT",
    ),
)
def what_if(call: Call) -> Answer:
    outlooks = planning.what_if(call.state, _contest(call), call.args.hypothesis, call.args.assume)
    return sheet_answer([one.to_json() for one in outlooks], sheets.what_if_sheet(outlooks))


@command(
    "calibration",
    "Hold locked predictions against what happened, over the whole lab or in --thread-id",
    arg("--agent", "only this agent, or `operator`", metavar="NAME"),
)
def calibration(call: Call) -> Answer:
    call.take_in()
    thread = call.named_thread
    check_may_survey(call.lab, call.caller, [thread] if thread else None)
    found = forecasts.calibrations(call.lab, thread, call.args.agent)
    return sheet_answer([one.to_json() for one in found], sheets.calibration_sheet(found))
