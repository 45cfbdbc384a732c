"""The record of where the operator stepped in, and why."""

from collections import Counter
from typing import Any, get_args

from cockpit.errors import CockpitError
from cockpit.lab import hosts
from cockpit.lab.lab import Lab
from cockpit.protocol.notation import write_table
from cockpit.threads.directory import open_state, session_id
from cockpit.threads.events import Intervention, InterventionRecorded, InterventionSeverity, InterventionType
from cockpit.threads.state import ThreadState

USUAL_SEVERITY: dict[InterventionType, InterventionSeverity] = {
    "artifact_edit": "moderate",
    "delta_exclusion": "moderate",
    "delta_injection": "major",
    "decision_override": "major",
    "session_control": "critical",
    "role_reassignment": "major",
}


def record(
    lab: Lab,
    thread: str,
    actor: str,
    kind: InterventionType,
    rationale: str,
    *,
    target: str = "",
    severity: InterventionSeverity | None = None,
    event: int | None = None,
) -> None:
    intervention = Intervention(
        type=kind, severity=severity or USUAL_SEVERITY[kind], rationale=rationale, target=target
    )
    recorded = InterventionRecorded(intervention=intervention, event=event, operator=hosts.operator_now(lab, actor))
    lab.ledger.append(recorded, actor=actor, thread=thread)


def report(
    lab: Lab,
    thread: str,
    actor: str,
    kind: InterventionType,
    rationale: str,
    target: str,
    severity: InterventionSeverity | None,
) -> dict[str, Any]:
    """Record one that was made outside the cockpit. Returns it as it is listed."""
    if len(rationale.strip()) < 10:
        raise CockpitError("USAGE", "The rationale is too short. Say why in 10 characters or more.")
    with lab.ledger.transaction():
        open_state(lab, thread)
        record(lab, thread, actor, kind, rationale, target=target, severity=severity)
        return listing(open_state(lab, thread))[-1]


def listing(state: ThreadState) -> list[dict[str, Any]]:
    return [
        {
            "id": f"INT-{session_id(state.id)}-{number:03d}",
            "session_id": state.id,
            "timestamp": event.time,
            "operator_id": body.operator or event.actor,
            **body.intervention.model_dump(),
            "event": body.event,
            "reversed": body.event in state.steps and bool(state.steps[body.event].excluded),
        }
        for number, (event, body) in enumerate(state.interventions, 1)
    ]


def summary(state: ThreadState) -> dict[str, Any]:
    found = listing(state)
    severities, types = Counter(one["severity"] for one in found), Counter(one["type"] for one in found)
    return {
        "total_count": len(found),
        "by_severity": {name: severities[name] for name in get_args(InterventionSeverity)},
        "by_type": {name: types[name] for name in get_args(InterventionType)},
        "has_major_interventions": bool(severities["major"] or severities["critical"]),
        "operators": sorted({one["operator_id"] for one in found}),
        "first_intervention_at": found[0]["timestamp"] if found else None,
        "last_intervention_at": found[-1]["timestamp"] if found else None,
    }


def render_summary(state: ThreadState) -> str:
    """A last section for the artifact. Empty if nobody intervened."""
    if not state.interventions:
        return ""
    counts = ", ".join(f"{count} {name}" for name, count in summary(state)["by_severity"].items() if count)
    rows = []
    for one in listing(state):
        rationale = one["rationale"] + (" (undone)" if one["reversed"] else "")
        rows.append([one["id"], one["operator_id"], one["type"], one["severity"], one["target"], rationale])
    table = write_table(["ID", "By", "Type", "Severity", "Target", "Rationale"], rows)
    return f"\n## Operator Interventions\n\n{len(state.interventions)} in all: {counts}.\n\n{table}\n"
