"""`cockpit redact` and `cockpit retention`."""

import argparse
import re
from dataclasses import asdict

from cockpit.cli.framework import Answer, Call, arg, command, flag, path, usage_error
from cockpit.cli.guards import event_number, operator_only
from cockpit.lab.files import MIB, read_text
from cockpit.threads.redaction import retention

_DRY_RUN = flag("--dry-run", "say what would go, and change nothing")
_KIND = arg("kind", f"one of: {', '.join(retention.KINDS)}")


@command(
    "redact",
    "Remove an event's words, or a text wherever it stands, for good. Every proof still holds",
    arg("seqs", "events' numbers; a message's id is one", nargs="*", type=event_number, metavar="SEQ"),
    arg("--text", "a text to strike from every event (it stays in your shell's history)", action="append", default=[]),
    arg("--text-file", "a file that holds the text; - is standard input", type=path, metavar="FILE"),
    arg("--reason", "why; it is recorded", default=""),
    _DRY_RUN,
    flag("--finish", "only clear the caches and wipe the database's free space, after an interrupted redaction"),
)
def redact(call: Call) -> Answer:
    from cockpit.threads.redaction import redacting

    operator_only(call, "redacts")
    args = call.args
    texts = [*args.text, *([read_text(args.text_file, MIB, "a text to redact")] if args.text_file else [])]
    if bool(args.seqs or texts) == args.finish:
        raise usage_error("Give an event's number, --text or --text-file; or else --finish alone.")
    if not (args.reason.strip() or args.dry_run or args.finish):
        raise usage_error("Say why with --reason. It is recorded in place of what goes.")
    call.take_in()
    done = redacting.redact(call.lab, args.seqs, texts, call.actor, args.reason, dry_run=args.dry_run)
    would = "would be" if args.dry_run else "were"
    lines = [
        *([f"The words of these events {would} removed: {', '.join(map(str, done.removed))}."] if done.removed else []),
        *([f"Copies {would} struck from these events: {', '.join(map(str, done.struck))}."] if done.struck else []),
        *([f"Files that {would} cleaned or deleted:", *(f"  {file}" for file in done.files)] if done.files else []),
    ] or ["No event or file of the cockpit's holds it."]
    lines += [f"Recorded as event {done.record}."] if done.record else []
    lines += ["It may remain in:", *(f"  {place}" for place in done.may_remain)]
    lines += [*(f"NOT DONE: {what}" for what in done.unfinished), "Run this again."] if done.unfinished else []
    text = "The caches and the free space are wiped." if args.finish and not done.unfinished else "\n".join(lines)
    return Answer(done.to_json(), text, int(bool(done.unfinished)))


def _days(written: str) -> float:
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(h|d|w|y|days?|)", written.strip().lower())
    if not found or not float(found[1]):
        raise argparse.ArgumentTypeError(f"{written!r} is not an age such as 12h, 90d, 6w or 1y")
    return float(found[1]) * {"h": 1 / 24, "w": 7, "y": 365}.get(found[2], 1)


def _listing(call: Call) -> Answer:
    found = retention.rules(call.lab)
    data = [{"thread_id" if name == "thread" else name: value for name, value in asdict(one).items()} for one in found]
    return Answer(data, "\n".join(map(str, found)) or "There is no rule, so everything is kept.")


def _change(call: Call, days: float | None) -> Answer:
    operator_only(call, "sets retention rules")
    retention.set_rule(call.lab, call.args.kind, call.named_thread, days, call.actor)
    return _listing(call)


@command(
    "retention set",
    "Let bodies of one kind expire, in the whole lab or in --thread-id",
    _KIND,
    arg("--older-than", "an age such as 90d", type=_days, required=True, metavar="AGE"),
)
def set_(call: Call) -> Answer:
    return _change(call, call.args.older_than)


@command("retention remove", "End a rule", _KIND)
def remove(call: Call) -> Answer:
    return _change(call, None)


@command("retention list", "List the rules")
def list_(call: Call) -> Answer:
    return _listing(call)


@command("retention apply", "Redact what has expired", _DRY_RUN)
def apply(call: Call) -> Answer:
    operator_only(call, "applies retention rules")
    results = retention.expire(call.lab, call.actor, dry_run=call.args.dry_run)
    count = sum(len(result["events"]) for result in results)
    return Answer(results, f"Bodies that {'would be' if call.args.dry_run else 'were'} redacted: {count}.")
