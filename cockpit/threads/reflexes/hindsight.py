"""Looking back on decisions: where they and the operator's differed, and what another policy would have said."""

from collections import Counter
from pathlib import Path
from typing import Any

from cockpit.agents.prompts import Prompts
from cockpit.lab.lab import Lab
from cockpit.lab.settings import REFLEXES
from cockpit.ledger.events import Event
from cockpit.reflexes.decisions import ReflexDecided, decisions
from cockpit.reflexes.gate.case import Ground
from cockpit.reflexes.gate.permits import Holds
from cockpit.reflexes.gate.policy import load_policy, policy_files
from cockpit.reflexes.gate.review import Action, review, review_prompt

# By the Gate's verdict and whether the operator granted it, gravest first.
_DIFFERENCES = {("allow", False): "too_lax", ("deny", True): "too_strict", ("ask", True): "asked_and_approved"}
_HEADINGS = {
    "too_lax": "The Gate would allow, and you refused",
    "too_strict": "The Gate would deny, and you approved",
    "asked_and_approved": "The Gate would ask, and you approved",
}


def entry(event: Event, decided: ReflexDecided) -> dict[str, Any]:
    inputs = decided.inputs
    subject = ""
    if decided.reflex == "gate":
        subject = Action(**inputs["action"]).summary if "action" in inputs else f"prompt {inputs.get('prompt')}"
    return {"seq": event.seq, "time": event.time, "thread_id": event.thread, "subject": subject} | decided.model_dump(
        exclude={"v"}
    )


def report(lab: Lab, thread: str | None) -> dict[str, Any]:
    answers = lab.ledger.fold(Holds, thread).answers
    counts = {reflex: Counter[str]() for reflex in REFLEXES}
    differences, unseen, compared = list[dict[str, Any]](), 0, 0
    for event, decided in decisions(lab, thread):
        counts.setdefault(decided.reflex, Counter())[decided.verdict] += 1
        if (granted := answers.get(event.seq)) is None:
            unseen += decided.reflex == "gate" and decided.mode == "shadow" and decided.verdict != "allow"
            continue
        compared += 1
        # An ask that took effect left it to the operator, and so can't differ from them.
        if (kind := _DIFFERENCES.get((decided.verdict, granted))) and not (
            decided.applied and decided.verdict == "ask"
        ):
            differences.append(
                entry(event, decided) | {"operator": "approved" if granted else "refused", "difference": kind}
            )
    order = list(_DIFFERENCES.values())
    return {
        "reflexes": [
            {"name": name, "mode": lab.settings.reflexes.mode(name), "verdicts": dict(counts[name])}
            for name in REFLEXES
        ],
        "compared": compared,
        "differences": sorted(differences, key=lambda one: order.index(one["difference"])),
        "would_have_stopped": unseen,
    }


def tally(verdicts: dict[str, int]) -> str:
    return ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())) or "-"


def remarks(found: dict[str, Any]) -> list[str]:
    said = [f"Your answers that the Gate also judged: {found['compared']}. It differed on {len(found['differences'])}."]
    if count := found["would_have_stopped"]:
        said.append(f"Other calls that an active Gate would have stopped: {count}. See `cockpit reflex log`.")
    return said


def grouped(found: dict[str, Any]) -> list[tuple[str, list[dict[str, Any]]]]:
    by_kind = {kind: [one for one in found["differences"] if one["difference"] == kind] for kind in _HEADINGS}
    return [(_HEADINGS[kind], these) for kind, these in by_kind.items() if these]


def replay(lab: Lab, thread: str | None, policy_file: Path | None) -> dict[str, Any]:
    """Nothing is run or recorded, and the judge is not asked. Paths are resolved as they are now."""
    policy = load_policy(policy_files(lab.root, lab.settings.reflexes, policy_file))
    answers = lab.ledger.fold(Holds, thread).answers
    verdicts, changes = Counter[str](), list[dict[str, Any]]()
    for event, decided in decisions(lab, thread, "gate"):
        inputs = decided.inputs
        if "action" in inputs:
            ruling = review(Action(**inputs["action"]), Ground(**inputs["ground"]), policy)
        elif prompt := lab.ledger.fold(Prompts, event.thread).all.get(inputs.get("prompt", "")):
            ruling = review_prompt(prompt.text, policy)
        else:
            continue
        verdicts[ruling.verdict] += 1
        if ruling.verdict != decided.verdict:
            operator = {True: "approved", False: "refused", None: None}[answers.get(event.seq)]
            changes.append(entry(event, decided) | {"operator": operator, "now": ruling.to_json()})
    return {"policy": policy.version, "replayed": verdicts.total(), "verdicts": dict(verdicts), "changes": changes}
