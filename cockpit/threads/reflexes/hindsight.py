"""Looking back on decisions: where they and the operator's differed, and what shadow would have done."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.lab.settings import REFLEXES
from cockpit.ledger.events import Event
from cockpit.ledger.redactions import Redacted
from cockpit.mail.messages import MessageSent
from cockpit.reflexes.decisions import ReflexDecided, decisions
from cockpit.reflexes.gate.permits import Holds
from cockpit.reflexes.gate.review import Action
from cockpit.threads.directory import Directory, state_of

# By the Gate's verdict and whether the operator granted it, gravest first.
_DIFFERENCES = {("allow", False): "too_lax", ("deny", True): "too_strict", ("ask", True): "asked_and_approved"}
_HEADINGS = {
    "too_lax": "The Gate would allow, and you refused",
    "too_strict": "The Gate would deny, and you approved",
    "asked_and_approved": "The Gate would ask, and you approved",
    "passed_and_redacted": "Sanitize found nothing, and you redacted the message",
    "passed_and_excluded": "Verify found nothing, and you excluded the message",
}
_LETS_BE = ("allow", "primary", "grant")
_WOULD = {
    "gate": "the Gate would have stopped these",
    "sanitize": "Sanitize would have withheld or flagged these",
    "verify": "Verify would have questioned these",
    "select": "Select would have added to these",
    "focus": "Focus would have cut these",
    "pulse": "Pulse would have nudged or called about these",
    "steer": "Steer would have recommended the cheaper model for these",
}
_LATEST = 3


def entry(event: Event, decided: ReflexDecided) -> dict[str, Any]:
    inputs = decided.inputs
    subject = inputs.get("source", "")
    if decided.reflex == "gate":
        subject = Action(**inputs["action"]).summary if "action" in inputs else f"prompt {inputs.get('prompt')}"
    return {"seq": event.seq, "time": event.time, "thread_id": event.thread, "subject": subject} | decided.model_dump(
        exclude={"v"}
    )


def report(lab: Lab, thread: str | None) -> dict[str, Any]:
    answers, settings = lab.ledger.fold(Holds, thread).answers, lab.settings.reflexes
    counts = {reflex: Counter[str]() for reflex in REFLEXES}
    would = {reflex: list[tuple[Event, ReflexDecided]]() for reflex in REFLEXES}
    differences, compared, noticed = list[dict[str, Any]](), 0, set[tuple[str, int]]()
    for event, decided in decisions(lab, thread):
        counts.setdefault(decided.reflex, Counter())[decided.verdict] += 1
        noticed.add((decided.reflex, decided.inputs.get("event", 0)))
        if (granted := answers.get(event.seq)) is None:
            if decided.mode == "shadow" and decided.verdict not in _LETS_BE:
                would.setdefault(decided.reflex, []).append((event, decided))
            continue
        compared += 1
        # An ask that took effect left it to the operator, and so can't differ from them.
        if (kind := _DIFFERENCES.get((decided.verdict, granted))) and not (
            decided.applied and decided.verdict == "ask"
        ):
            differences.append(
                entry(event, decided) | {"operator": "approved" if granted else "refused", "difference": kind}
            )
    for reflex, did, event, why in _stepped_in(lab, thread):
        if (mode := settings.mode(reflex)) == "off":
            continue
        compared += 1
        # By its key, since redacting a message's words also redacts the decisions that quote them.
        found = any(lab.ledger.find(f"sanitize:{event.seq}:{part}") for part in ("subject", "body"))
        if not (found if reflex == "sanitize" else (reflex, event.seq) in noticed):
            inputs = {"source": f"message {event.seq}"}
            passed = ReflexDecided(
                reflex=reflex, mode=mode, agent=event.actor, verdict="pass", reasons=[why], inputs=inputs, policy=""
            )
            differences.append(entry(event, passed) | {"operator": did, "difference": f"passed_and_{did}"})
    order = list(_HEADINGS)
    return {
        "reflexes": [
            {"name": name, "mode": settings.mode(name), "verdicts": dict(counts[name])}
            | {"would_have_acted": len(would[name]), "latest": [entry(*one) for one in would[name][-_LATEST:]]}
            for name in REFLEXES
        ],
        "compared": compared,
        "differences": sorted(differences, key=lambda one: order.index(one["difference"])),
        "would_have_stopped": len(would["gate"]),
    }


def _stepped_in(lab: Lab, thread: str | None) -> Iterator[tuple[str, str, Event, str]]:
    """Where the operator did to an agent's message what a reflex is there for: the reflex, the deed, it, and why."""
    done = dict[tuple[str, str, int], str]()
    for event in lab.ledger.read(kinds=[Redacted.KIND]):
        if not event.redacted and not (redacted := event.body(Redacted)).rule:
            done |= {("sanitize", "redacted", seq): redacted.reason for seq in redacted.events}
    for name in [thread] if thread else lab.ledger.fold(Directory).threads:
        excluded = (step.stamp.message for step in state_of(lab, name).steps.values() if step.excluded)
        done |= {("verify", "excluded", seq): "its deltas are left out of the artifact" for seq in excluded if seq}
    for (reflex, did, seq), why in done.items():
        message = lab.ledger.get(seq)
        mail = message and message.kind == MessageSent.KIND and thread in (None, message.thread)
        if message and mail and message.actor not in (OPERATOR, COCKPIT):
            yield reflex, did, message, why


def tally(verdicts: dict[str, int]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())) or "-"


def remarks(found: dict[str, Any]) -> list[str]:
    return [f"Your decisions that a reflex also made: {found['compared']}. It differed on {len(found['differences'])}."]


def grouped(found: dict[str, Any]) -> list[tuple[str, list[dict[str, Any]]]]:
    """The differences by kind, and then the latest of what each reflex in shadow would have done."""
    by_kind = {kind: [one for one in found["differences"] if one["difference"] == kind] for kind in _HEADINGS}
    groups = [(_HEADINGS[kind], these) for kind, these in by_kind.items() if these]
    for one in found["reflexes"]:
        if count := one["would_have_acted"]:
            part = f"the latest {_LATEST} of {count}" if count > _LATEST else str(count)
            groups.append((f"If active, {_WOULD[one['name']]} ({part})", one["latest"]))
    return groups
