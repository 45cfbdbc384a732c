"""`cockpit rules`: evals, releases and recalls."""

import shlex
import sys
from typing import get_args

from cockpit.cli.framework import Answer, Call, arg, between, command, names, positive, table, usage_error, warn
from cockpit.cli.rules.learning import COMMAND, RUNNER, runner
from cockpit.cli.rules.parts import APPROVER, REASON, RULE, WAIT, WITHOUT, lab_of, submitted
from cockpit.cli.sheets import sheet_answer
from cockpit.governance import dawn, evals, lockfiles, releases
from cockpit.governance.book import rulebook
from cockpit.governance.events import Channel, EvalRun
from cockpit.threads.directory import lookup
from cockpit.threads.rules import harness, learning, recalling, sheets, tracing

_CHANNEL = arg("--channel", "default: production", choices=get_args(Channel), type=str.lower, default="production")


def _result(run: EvalRun) -> Answer:
    data = evals.to_json(run)
    rows = table(
        [one.case, one.half.replace("_", "-"), f"{one.before} → {one.after} of {run.repeats}"] for one in run.trials
    )
    return Answer(data, f"{rows}\n{sheets.eval_row(data).text}".lstrip(), int(not data["passed"]))


@command(
    "rules eval",
    "Run the current and the promoted rules on the overrides",
    *RUNNER,
    arg("--repeats", "runs of each case under each set of rules (default: 3)", type=positive, metavar="N"),
    arg("--judge", "a command that prints pass or fail for each answer", type=shlex.split, default=[], metavar="CMD"),
    WITHOUT,
    rest=COMMAND,
)
def evaluate(call: Call) -> Answer:
    args, progress = call.args, warn if sys.stderr.isatty() else lambda _: None
    options = {"repeats": args.repeats, "judge": args.judge, "without": args.without, "progress": progress}
    return _result(learning.evaluate(lab_of(call), call.caller, runner(call), **options))


@command(
    "rules attest",
    "Record an eval's result that was measured elsewhere",
    arg(
        "--delta-in",
        "the change in the held-in pass rate, from -1 to 1",
        type=between(-1, 1),
        required=True,
        metavar="X",
    ),
    arg("--delta-out", "the same for the held-out half", type=between(-1, 1), required=True, metavar="X"),
    APPROVER,
    WITHOUT,
)
def attest(call: Call) -> Answer:
    args = call.args
    return _result(
        learning.attest(lab_of(call), call.caller, args.approver, (args.delta_in, args.delta_out), args.without)
    )


@command("rules evals", "List the evals")
def list_evals(call: Call) -> Answer:
    found = list(map(evals.to_json, rulebook(lab_of(call)).evals.values()))
    return Answer(found, "\n".join(sheets.eval_row(one).text for one in found) or "None yet. Run `cockpit rules eval`.")


@command(
    "rules release",
    "Sign a version that holds the promoted rules",
    APPROVER,
    _CHANNEL,
    names("--threads", "those of a trial, which need not exist yet; * is a wildcard"),
    arg("--version", "default: the next minor one", default=""),
    arg("--eval", "the eval that passed (default: the latest of these rules and cases)", default="", metavar="ID"),
    WITHOUT,
    REASON,
)
def release(call: Call) -> Answer:
    args, lab = call.args, lab_of(call)
    named = args.threads or ([args.thread_id] if args.thread_id and args.channel == "trial" else [])
    act = releases.release(
        *(lab, harness.surroundings(lab), args.approver, args.channel),
        threads=[lookup(lab, one) or one for one in named],
        version=args.version,
        eval_id=args.eval,
        without=args.without,
        reason=args.reason,
    )
    return submitted(call, act)


@command("rules releases", "List the releases")
def list_releases(call: Call) -> Answer:
    found = [tracing.release_json(call.lab, one) for one in rulebook(lab_of(call)).releases.values()]
    return Answer(found, "\n".join(sheets.release_row(one).text for one in found) or "Nothing is released yet.")


@command(
    "rules diff",
    "Compare two releases",
    arg("older", "a version (default: production)", nargs="?", default=""),
    arg("newer", "a version (default: what would be released now)", nargs="?", default=""),
)
def diff(call: Call) -> Answer:
    found = releases.diff(lab := lab_of(call), harness.surroundings(lab), call.args.older, call.args.newer)
    return sheet_answer(found, sheets.diff_sheet(found))


@command(
    "rules rollback",
    "Release an earlier version's rules again",
    arg("to", "default: the one before; 0.0.0 holds no rule", nargs="?", default=""),
    APPROVER,
    _CHANNEL,
    REASON,
)
def rollback(call: Call) -> Answer:
    args, lab = call.args, lab_of(call)
    return submitted(call, releases.rollback(lab, args.approver, args.channel, args.to, args.reason))


@command("rules recall", "Withdraw a rule for good, and tell the agents that have it", RULE, REASON, APPROVER, WAIT)
def recall(call: Call) -> Answer:
    return submitted(call, dawn.recall(lab_of(call), call.args.id, call.args.approver, call.args.reason))


@command("rules impact", "List the releases, threads and items made under a rule", RULE)
def impact(call: Call) -> Answer:
    found = recalling.impact(lab_of(call), call.args.id)
    return sheet_answer(found, sheets.impact_sheet(found))


@command(
    "rules consent",
    "List whose overrides may be learned from, or record a source's word",
    arg(
        "change",
        "withdrawing recalls what was learned",
        nargs="?",
        choices=("list", "grant", "withdraw"),
        type=str.lower,
    ),
    arg("source", "such as human:ada", nargs="?"),
    APPROVER,
    REASON,
    WAIT,
)
def consent(call: Call) -> Answer:
    args, lab = call.args, lab_of(call)
    if args.change in (None, "list"):
        found = tracing.sources(lab)
        rows = (
            [one["source"], "consents" if one["consents"] else "does not consent", one["overrides"]] for one in found
        )
        return Answer(found, table(rows, "Nobody has made an override yet."))
    if not args.source:
        raise usage_error(f"Name the source, as in `cockpit rules consent {args.change} human:ada`.")
    return submitted(call, dawn.consent(lab, args.source, args.approver, args.reason, granted=args.change == "grant"))


@command("rules verify", "Check every approver's signature, and the released files")
def verify(call: Call) -> Answer:
    found = tracing.problems(lab_of(call))
    return Answer(
        {"ok": not found, "problems": found}, "\n".join(found) or "All is as it was signed.", int(bool(found))
    )


@command("rules restore", "Put changed rule files and locks back as they were released")
def restore(call: Call) -> Answer:
    kept = list(map(str, lockfiles.restore(lab_of(call))))
    return Answer(
        {"kept": kept},
        "\n".join(f"Restored. The changed file is kept as {one}." for one in kept) or "None had changed.",
    )
