"""Governed learning laid out for reading, once for the CLI and the TUI."""

from collections.abc import Iterator, Mapping
from typing import Any

from cockpit.governance import events as e
from cockpit.governance.book import rulebook
from cockpit.lab.lab import Lab
from cockpit.protocol.phrases import counted, minute_of, spoken
from cockpit.threads.rules.acting import Outcome, request_json
from cockpit.threads.sheet import BLANK, Row, Sheet, heading, note, row

Data = Mapping[str, Any]
LOOKS = {"pending": "warn", "held": "warn", "promoted": "good", "rejected": "bad", "recalled": "bad"}
_MOST_EVIDENCE = 12
_EXCERPT_CHARACTERS = 400


def standing(rule: Data) -> tuple[str, str]:
    return rule["layer"] if rule["status"] == "promoted" else rule["status"], LOOKS.get(rule["status"], "muted")


def scope_text(scope: Data) -> str:
    family = scope["task_family"]
    limits = [
        ", ".join(map(spoken, scope["roles"])) or "every role",
        ", ".join(scope["threads"]) or "every thread",
        *([] if family in (e.GENERAL, *scope["roles"]) else [f"{family} work"]),
    ]
    return " · ".join(limits)


def queue_sheet(queue: list[Data]) -> Sheet:
    rows = [line for rule in queue for line in (row((rule["id"], "bold"), " ", standing(rule)), *_rule(rule, 4), BLANK)]
    fix = "Decide with --decide ID:promote, ID:hold, ID:reject or ID:re-elicit, and --approver human:NAME."
    return Sheet(f"Dawn: {len(queue)} to review", [*rows, note(fix if queue else "`cockpit rules dream` mines more.")])


def why_sheet(rule: Data) -> Sheet:
    rows = [*_rule(rule, _MOST_EVIDENCE), *heading("History")]
    for step in rule["history"]:
        layer = f" to {step['layer']}" if step["action"] == "promote" else ""
        edited = ", edited" if "text" in step and "layer" in step else ""
        said = f": {step['reason']}" if step.get("reason") else ""
        what = f"{step['action']}{layer}{edited} by {step['by']}{_signed(step)}{said}"
        rows.append(row((f"{minute_of(step['time'])} ", "muted"), what, wrap=2))
    if rule["superseded_by"]:
        rows.append(row(f"Superseded by {rule['superseded_by']}", view=("rule", rule["superseded_by"])))
    rows += [*heading("Evals"), *map(eval_row, rule["evals"])] if rule["evals"] else []
    rows += [*heading("Releases"), *map(release_row, rule["releases"])] if rule["releases"] else []
    return Sheet(f"{rule['id']} {standing(rule)[0]}", rows)


def eval_row(run: Data) -> Row:
    halves = [f"{name.replace('_', '-')} {_rates(run[name])}" for name in ("held_in", "held_out") if run[name]]
    verdict = ("passed", "good") if run["passed"] else (f"failed: {run['failure']}", "bad")
    how = (
        f"attested by {run['by']}, not measured"
        if run["attested"]
        else f"{len(run['trials'])} cases × {run['repeats']}"
    )
    return row(f"{run['id']} ", verdict, f" · {' · '.join([*halves, how])}", wrap=2)


def release_row(release: Data) -> Row:
    facts = [
        " ".join([release["channel"], *release["threads"]]),
        counted(len(release["rules"]), "rule"),
        f"by {release['approver']}{_signed(release)}",
        release["eval"] + " (attested)" * release["attested"],
        release["rollback_to"] and f"back to {release['rollback_to']}",
    ]
    return row(
        (f"{release['version']} ", "bold"),
        ("current " * release["current"], "good"),
        " · ".join(filter(None, facts)),
        (f" · holds the recalled {', '.join(release['recalled'])}" if release["recalled"] else "", "bad"),
        wrap=2,
    )


def status_sheet(status: Data) -> Sheet:
    counts = " · ".join(f"{count} {name}" for name, count in status["rules"].items() if count) or "no rule yet"
    signing = "need signatures" if status["signed_approvals"] else "are not signed: no approver is registered"
    rows = [row(f"{status['overrides']} overrides · {counts}", wrap=2), note(f"Decisions {signing}.")]
    if status["unregistered_keys"]:
        rows.append(note("An approver's key counts here only after `cockpit rules approver add`.", "warn"))
    if status["requests"]:
        rows.append(note(f"Waiting for signatures: {', '.join(status['requests'])}", "warn"))
    rows += [note(problem, "bad") for problem in status["problems"]]
    rows += [*heading("Releases"), *(map(release_row, status["channels"].values()) if status["channels"] else _NONE)]
    rows += [*heading("In production"), *map(active_row, status["active"])] if status["active"] else []
    return Sheet("Rules", [*rows, *_files(status["harness_changes"], status["instruction_changes"])])


def active_row(rule: Data) -> Row:
    return row(
        (f"{rule['id']} ", "bold"), (f"{rule['layer']} ", "muted"), rule["text"], wrap=2, view=("rule", rule["id"])
    )


def diff_sheet(diff: Data) -> Sheet:
    marks = {"added": ("+ ", "good"), "removed": ("- ", "bad"), "changed": ("~ ", "warn")}
    rows = [
        row(marks[one["change"]], f"{one['id']} ({one['layer']}) {one['text'] or '[redacted]'}", wrap=2)
        for one in diff["rules"]
    ]
    rows = rows or [note("The rules are the same.")]
    return Sheet(f"{diff['from']} to {diff['to']}", [*rows, *_files(diff["harness"], diff["instructions"])])


def impact_sheet(impact: Data) -> Sheet:
    parts = {
        "Releases": [f"{one['version']} {one['channel']}" for one in impact["releases"]],
        "Threads": impact["threads"],
        "Items written under it": [f"{i['thread_id']} {i['id']} {i['title']} ({i['agent']})" for i in impact["items"]],
        "Told of its recall": list(map(notice_text, impact["notices"])),
    }
    rows = [
        line for name, found in parts.items() for line in (*heading(name), *([row(x, wrap=2) for x in found] or _NONE))
    ]
    return Sheet(f"Impact of {impact['id']}, which is {impact['status']}", rows[1:])


def notice_text(receipt: Data) -> str:
    return f"{receipt['agent']} {receipt['status']}" + (f": {receipt['reason']}" if receipt["reason"] else "")


def request_sheet(lab: Lab, request_id: str) -> Sheet:
    """All that a signature would stand for, from the request itself."""
    book, asked = rulebook(lab), request_json(lab, request_id)
    act = book.requests[request_id].act
    rows, named = [row(summary(act), wrap=0)], dict[str, str]()
    if isinstance(act, e.Decided):
        named = {act.id: act.hash}
    elif isinstance(act, e.Recalled):
        named = act.rules
    elif isinstance(act, e.Released):
        named = {one.id: one.hash for one in act.lock.rules}
        rows.append(note(f"Lock {act.lock.hash}"))
    for rule_id, wanted in named.items():
        rule = book.rules.get(rule_id)
        content = getattr(act, "edited", None) or (rule.content if rule and rule.content.hash == wanted else None)
        said = f"{content.text} ({scope_text(content.scope.model_dump())})" if content else "has changed since"
        rows.append(row((f"{rule_id} ", "bold"), said, wrap=2))
    rows += [row(("Reason: ", "muted"), act.reason, wrap=2)] if act.reason else []
    count = f"{len(asked['signed_by'])} of {asked['needed']} signatures"
    return Sheet(f"{request_id}: a {act.ACTION}", [*rows, note(f"{count}. May sign: {', '.join(asked['may_sign'])}")])


def summary(act: e.Act) -> str:
    match act:
        case e.Decided():
            what = (
                f"{act.verdict} {act.id}"
                + f" to {act.layer}" * (act.verdict == "promote")
                + ", edited" * bool(act.edited)
            )
        case e.Released(lock=lock):
            what = f"release {lock.version} to {' '.join([lock.channel, *lock.threads])}"
            what += f", back to {lock.rollback_to}" * bool(lock.rollback_to) + ", on an attested result" * lock.attested
        case e.ConsentSet():
            what = f"{act.source} {'gives' if act.granted else 'withdraws'} consent"
            what += f", which recalls {', '.join(act.rules)}" * bool(act.rules)
        case e.Recalled():
            what = f"recall {', '.join(act.rules)}"
        case e.RegisterChanged(change="threshold"):
            what = f"{act.identity} needs {act.threshold} signatures"
        case e.RegisterChanged():
            what = f"{act.change} the approver {act.identity}" + "".join(f", in {group}" for group in act.groups)
        case _:
            what = act.ACTION
    return f"{what} ({act.approver})"


def outcome_text(outcome: Outcome) -> str:
    if outcome.applied:
        return f"Done: {summary(outcome.act)}."
    return f"Nothing changes until {outcome.request} has its signatures: {summary(outcome.act)}."


_NONE = [note("None.")]


def _rule(rule: Data, most: int) -> Iterator[Row]:
    yield row(rule["text"], wrap=0)
    yield row(("Scope: ", "muted"), scope_text(rule["scope"]), wrap=2)
    for other in rule["overlaps"]:
        yield row((f"Same work and tag as {other}: check that they agree.", "warn"), wrap=2, view=("rule", other))
    if not rule["overrides"]:
        yield note(f"No override is behind it. {rule['proposed_by']} proposed it. {rule['rationale']}", "warn")
    if gone := len(rule["overrides"]) - len(rule["evidence"]):
        yield note(f"{gone} of its overrides have since been undone or redacted.", "warn")
    for one in rule["evidence"][-most:]:
        about = " · ".join(filter(None, (one["kind"], one["by"], one["origin"], one["thread_id"])))
        yield from (BLANK, row((f"{one['id']} ", "bold"), (about, "muted"), wrap=2))
        for mark, look, name in (("- ", "bad", "draft"), ("+ ", "good", "final"), ("  ", "muted", "reason")):
            if text := " ".join(one[name][: _EXCERPT_CHARACTERS + 1].split()):
                yield row((mark + text + "…" * (len(one[name]) > _EXCERPT_CHARACTERS), look), wrap=2)
    if (earlier := len(rule["evidence"]) - most) > 0:
        yield note(f"… and {earlier} earlier. `cockpit rules why {rule['id']} --json` has them all.")


def _files(harness: Data, instructions: Data) -> Iterator[Row]:
    titles = "Prompts, profiles and Gate policy", "Agents' own files, beyond recall"
    for title, changed in zip(titles, (harness, instructions), strict=True):
        yield from heading(title) if changed else ()
        yield from (row((f"{change:<9}", "warn"), name, wrap=9) for name, change in changed.items())


def _rates(rates: Data) -> str:
    return f"{rates['delta']:+g}" if rates["before"] is None else f"{rates['before']:.0%} → {rates['after']:.0%}"


def _signed(data: Data) -> str:
    return f" (signed by {', '.join(data['signed_by'])})" if data.get("signed_by") else ""
