"""`cockpit rules`: from an override to a promoted rule, and the way back."""

import os
from typing import TYPE_CHECKING, get_args

from cockpit.cli.framework import (
    Answer,
    Call,
    arg,
    clipped,
    command,
    flag,
    names,
    path,
    positive,
    seconds,
    table,
    usage_error,
    warn,
)
from cockpit.cli.rules.parts import APPROVER, REASON, RULE, lab_of, submitted
from cockpit.cli.sheets import sheet_answer
from cockpit.governance import dawn, dream, identity, overrides
from cockpit.governance.book import Status, rulebook
from cockpit.governance.events import GENERAL, Kind, Scope
from cockpit.lab.files import MIB, read_text
from cockpit.threads.rules import capture, carrying, learning, sheets, tracing
from corpus.decoding import unix_lines

if TYPE_CHECKING:
    from cockpit.threads.rules.runners import Runner

RUNNER = (
    arg("--profile", "start an agent of this profile for each answer", default=""),
    arg("--model", "its model", default=""),
    arg("--timeout", "for each answer (default: 300)", type=seconds, default=300, metavar="TIME"),
)
COMMAND = "a command that reads the prompt on standard input, and prints its answer"
_SCOPE = names("--roles", "only these roles, or all"), names("--threads", "only these threads, or all; * is a wildcard")


def runner(call: Call) -> "Runner":
    from cockpit.threads.rules.runners import Runner

    return Runner(call.args.profile, call.rest, call.args.model, call.args.timeout)


@command("rules demo", "Run the whole loop with scripted agents, in a new temporary lab or in --lab")
def demo(call: Call) -> Answer:
    from cockpit.demo import rules

    identity.outside_a_pane(call.caller)
    data = rules.run(call.args.lab, warn if call.args.json else lambda line: print(line, flush=True))
    return Answer(data, f"\nLook around: cockpit rules why {data['rule']} --lab {data['lab']}")


@command("rules status", "Show the queue, the releases, and what has changed outside them")
def status(call: Call) -> Answer:
    found = tracing.status(lab_of(call))
    return sheet_answer(found, sheets.status_sheet(found))


@command(
    "rules override",
    "Record a correction",
    arg("--draft", "a file with what the agent wrote; - is standard input", type=path),
    arg("--final", "a file with what it should have been", type=path),
    arg("--draft-text", "the draft itself", metavar="TEXT"),
    arg("--final-text", "the final itself", metavar="TEXT"),
    arg("--reason --rationale", "why, in words that could become the rule", required=True),
    arg("--tags --tag", "the kind of mistake; repeat it, or use commas", action="append", required=True),
    arg("--by", "who made the correction (default: human:operator)", metavar="WHO"),
    arg(
        "--task-family --family", "a role, or another kind of work (default: general)", default=GENERAL, metavar="NAME"
    ),
    arg("--task", "what the agent had been asked", default=""),
    arg("--kind", "default: guessed from the words that changed", choices=get_args(Kind), type=str.lower),
)
def override(call: Call) -> Answer:
    args, texts = call.args, {}
    for name in ("draft", "final"):
        file, text = getattr(args, name), getattr(args, f"{name}_text")
        if (file is None) == (text is None):
            raise usage_error(f"Give the {name} once: a file with --{name}, or its words with --{name}-text.")
        texts[name] = unix_lines(text if file is None else read_text(file, MIB, f"a {name}"))
    made = overrides.record(
        call.lab,
        call.caller,
        draft=texts["draft"],
        final=texts["final"],
        reason=args.reason,
        tags=[tag for given in args.tags for tag in given.split(",") if tag.strip()],
        family=capture.family_named(args.task_family),
        by=args.by,
        kind=args.kind,
        task=args.task,
        thread=call.named_thread,
    )
    if not dream.consenting(call.lab, [made]):
        warn(f"The dream won't read it until {made.by} consents. See `cockpit rules consent --help`.")
    return Answer(made.to_json(), f"Recorded {made.id}, {made.kind}. `cockpit rules dream` looks for those that recur.")


@command("rules overrides", "List the overrides, typed and captured", arg("--limit", "the latest N", type=positive))
def list_overrides(call: Call) -> Answer:
    found = capture.overrides(lab_of(call))[-(call.args.limit or 0) :]
    rows = ([o.id, o.origin, o.by, o.task_family, o.kind, o.tags[0], clipped(o.reason or o.draft, 50)] for o in found)
    empty = "None yet. Edit, exclude or comment on an agent's work, or use `cockpit rules override`."
    return Answer([one.to_json() for one in found], table(rows, empty))


@command(
    "rules dream",
    "Mine recurring overrides into candidates",
    arg("--min-overrides", "how many alike make a candidate (default: 3)", type=positive, metavar="N"),
)
def mine(call: Call) -> Answer:
    dreamt = learning.mine(call.lab, call.caller, call.args.min_overrides)
    for source, count in dreamt.unread.items():
        warn(f"{count} overrides by {source} were not read, for want of consent. See `cockpit rules consent --help`.")
    for rule_id in dreamt.blocked:
        warn(f"Some overrides would repeat {rule_id}, which was recalled.")
    rows = table(
        [one.id, f"{len(one.overrides)} overrides", clipped(one.content.text, 80)] for one in dreamt.candidates
    )
    said = f"Overrides read: {dreamt.read}. New candidates: {len(dreamt.candidates)}."
    return Answer(
        [one.to_json() for one in dreamt.candidates],
        f"{said}\n{rows}" + "\nReview them with `cockpit rules dawn`." * bool(rows),
    )


@command("rules propose", "Add a candidate in your own words", arg("text", "the rule"), REASON, *_SCOPE)
def propose(call: Call) -> Answer:
    args = call.args
    rule = dream.propose(
        call.lab, call.caller, args.text, args.reason, learning.scope(Scope(), args.roles, args.threads)
    )
    return Answer(learning.receipt(rule), f"{rule.id} is {rule.status}. A rule has no effect until it is released.")


@command("rules assist", "Ask an agent to word a candidate better. It stays a candidate", RULE, *RUNNER, rest=COMMAND)
def assist(call: Call) -> Answer:
    rule = learning.assist(lab_of(call), call.caller, call.args.id, runner(call))
    return Answer(rule.to_json(), f"{rule.id} awaits review as: {rule.content.text}")


@command(
    "rules dawn",
    "List the candidates with their evidence, or decide on one",
    arg("--decide", "ID:promote, ID:hold, ID:reject or ID:re-elicit", metavar="ID:DECISION"),
    APPROVER,
    arg("--layer", "of a promotion (default: advisory)", choices=("advisory", "controlled"), type=str.lower),
    REASON,
    arg("--text", "new wording for the rule"),
    flag("--edit", "change its wording in your editor"),
    *_SCOPE,
)
def review(call: Call) -> Answer:
    args, lab = call.args, lab_of(call)
    if args.decide is None:
        if args.layer or args.text or args.edit or args.roles or args.threads:
            raise usage_error("An edit or a layer goes with a decision. Give --decide ID:promote or ID:hold.")
        queue = tracing.queue(lab)
        return sheet_answer(queue, sheets.queue_sheet(list(queue)))
    rule_id, colon, named = args.decide.rpartition(":")
    if not colon:
        raise usage_error(f"{args.decide[:80]!r} is not ID:DECISION. Write, for one, {args.decide[:80]}:promote.")
    verdict, approver, rule, text = (
        dawn.verdict_named(named),
        identity.decider(args.approver),
        rulebook(lab).get(rule_id),
        args.text,
    )
    if args.edit:
        from cockpit.lab.editor import edit_text

        # Refused now, and not after the typing.
        text = edit_text(text or dream.rewordable(lab, rule.id).content.text)
    scope = learning.scope(rule.content.scope, args.roles, args.threads)
    act = dawn.decision(lab, rule.id, verdict, approver, layer=args.layer, reason=args.reason, text=text, scope=scope)
    return submitted(call, act)


@command(
    "rules list",
    "List every rule and candidate",
    arg("--status", "only these", choices=get_args(Status), type=str.lower),
)
def list_rules(call: Call) -> Answer:
    found = [one.to_json() for one in rulebook(lab_of(call)).rules.values() if call.args.status in (None, one.status)]
    rows = ([one["id"], one["status"], one["layer"], clipped(one["text"])] for one in found)
    return Answer(found, table(rows, "None. `cockpit rules dream` mines candidates from your corrections."))


@command("rules why", "Trace a rule from its overrides to its approver, eval and release", RULE)
def why(call: Call) -> Answer:
    found = tracing.why(lab_of(call), call.args.id)
    return sheet_answer(found, sheets.why_sheet(found))


@command("rules active", "Print the rules in force: in production, in a thread, or for this pane's agent")
def show_active(call: Call) -> Answer:
    named = call.args.thread_id or os.environ.get("COCKPIT_THREAD")
    found = carrying.serve(call.lab, call.caller, call.thread if named else None)
    return Answer(
        found, table(([one["id"], one["layer"], one["text"]] for one in found["rules"]), "No rule is in force.")
    )
