"""Holds a test's runs against its conditions, records the verdicts, and kills what they refute."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.protocol import conditions
from cockpit.protocol.artifact import Artifact, Item, as_text
from cockpit.protocol.conditions import Reading, Void
from cockpit.protocol.lifecycle import can_enter
from cockpit.protocol.links import key_id
from cockpit.protocol.schema import HYPOTHESES, TESTS
from cockpit.threads.answers.events import TestJudged, Verdict
from cockpit.threads.answers.inquiry import Judgements
from cockpit.threads.directory import state_of
from cockpit.threads.editing.changes import Author, change, delta

# As for `git bisect run`: the command could not test, was not executable, or was not found.
VOID_STATUSES = (125, 126, 127)


class Run(NamedTuple):
    reading: Reading
    timed_out: bool = False


class Judgement(NamedTuple):
    void: str
    verdicts: list[Verdict]
    # The place of the run that decided it.
    deciding: int


def checks_of(test: Item) -> dict[str, str]:
    """Return a test's conditions, by hypothesis."""
    return {key_id(key) or key: as_text(condition) for key, condition in test.mapping("checks").items()}


def void_reason(exit_code: int, timed_out: bool) -> str:
    """Return why a run says nothing, or nothing if it counts."""
    if timed_out:
        return "it ran out of time"
    return f"it ended with status {exit_code}, which means that it could not run" if exit_code in VOID_STATUSES else ""


def judge(checks: Mapping[str, str], control: str, runs: Sequence[Run]) -> Judgement:
    """Judge each condition. One must hold in every run, or in most runs if it is about time."""
    for place, run in enumerate(runs):
        if void := void_reason(run.reading.exit, run.timed_out):
            return Judgement(void, [], place)
    if control:
        verdict, place = _verdict("", control, runs)
        if verdict.verdict != "matched":
            how = "did not hold" if verdict.verdict == "violated" else "can't be decided"
            return Judgement(f"its control `{control}` {how} ({verdict.observed})", [], place)
    found = [_verdict(hypothesis, condition, runs) for hypothesis, condition in checks.items()]
    deciding = next((place for verdict, place in found if verdict.verdict == "violated"), len(runs) - 1)
    return Judgement("", [verdict for verdict, _ in found], deciding)


def record(lab: Lab, thread: str, judged: TestJudged) -> list[str]:
    """Record a judgement, put it on its test, and kill what it refutes. Returns the ids that it killed."""
    with lab.ledger.transaction():
        artifact = state_of(lab, thread).artifact
        test = artifact.items[judged.test]
        if causes := test.strings("undermined_by"):
            judged.void, judged.verdicts = f"it rests on the falsified {', '.join(causes)}", []
        _qualify(judged, artifact, lab.ledger.fold(Judgements, thread).all)
        lab.ledger.append(judged, actor=COCKPIT, thread=thread)
        kills = _kills(judged, artifact)
        edits = [delta("EDIT", TESTS, test.id, fields)] if (fields := _fields(judged)) and not test.killed else []
        if edits or kills:
            change(lab, thread, Author(COCKPIT), [*edits, *kills], routine=True)
    return [kill["target_id"] for kill in kills]


def _verdict(hypothesis: str, condition: str, runs: Sequence[Run]) -> tuple[Verdict, int]:
    held = []
    for place, run in enumerate(runs):
        try:
            held.append(conditions.holds(condition, run.reading))
        except Void as void:
            return Verdict(hypothesis=hypothesis, condition=condition, verdict="void", observed=str(void)), place
    matched = sum(held) * 2 >= len(held) if conditions.is_timed(condition) else all(held)
    place = held.index(matched)
    observed = conditions.observed(condition, runs[place].reading)
    if len(runs) > 1:
        observed += f"; held in {sum(held)} of {len(runs)} runs"
    verdict = Verdict(
        hypothesis=hypothesis, condition=condition, verdict="matched" if matched else "violated", observed=observed
    )
    return verdict, place


def _qualify(judged: TestJudged, artifact: Artifact, earlier: Sequence[TestJudged]) -> None:
    """Void the verdicts on unknown hypotheses, and mark those that were not predictions."""
    known = [one for one in earlier if (one.command, one.rev) == (judged.command, judged.rev) and not one.void]
    known = [one for one in known if one.patch_id == judged.patch_id]
    for verdict in judged.verdicts:
        item = artifact.items.get(verdict.hypothesis)
        if item is None or item.section is not HYPOTHESES:
            verdict.verdict, verdict.observed = "void", f"there is no hypothesis {verdict.hypothesis}"
        elif known:
            first = {(one.hypothesis, one.condition) for one in known[0].verdicts}
            verdict.late = (verdict.hypothesis, verdict.condition) not in first


def _fields(judged: TestJudged) -> dict[str, Any]:
    if judged.void:
        failed = {"potency_result": "fail"} if judged.void.startswith("its control") else {}
        return {"status": "blocked" if "out of time" in judged.void else "error", "result": judged.void, **failed}
    decided = [one for one in judged.verdicts if one.verdict != "void"]
    fields: dict[str, Any] = {"potency_result": "pass"} if judged.control else {}
    if decided:
        fields["actual_outcomes"] = {one.hypothesis: one.observed for one in decided}
    if decided and not judged.about_patch:
        fields["verdicts"] = {one.hypothesis: one.verdict for one in decided}
    return fields


def _kills(judged: TestJudged, artifact: Artifact) -> list[dict[str, Any]]:
    """Return the deltas that kill each refuted hypothesis, its twins, and any that it is a part of."""
    reasons: dict[str, str] = {}
    for one in judged.verdicts:
        if one.verdict == "violated" and not judged.about_patch:
            reason = f"{judged.test} refuted it: `{one.condition}` had to hold, and the run gave {one.observed}."
            reasons[one.hypothesis] = reason
            if original := artifact.items[one.hypothesis].text("same_as"):
                reasons.setdefault(original, f"{judged.test} refuted its twin {one.hypothesis}: {one.observed}.")
    for item in artifact.live(HYPOTHESES):
        if item.text("same_as") in reasons:
            reasons.setdefault(item.id, f"{judged.test} refuted its twin {item.text('same_as')}.")
        elif part := next((part for part in item.strings("joins") if part in reasons), None):
            reasons.setdefault(item.id, f"{judged.test} refuted its part {part}.")
    return [
        delta("KILL", HYPOTHESES, item.id, {"reason": reasons[item.id], "test_used": judged.test})
        for item in artifact.live(HYPOTHESES)
        if item.id in reasons and can_enter(item, "killed")
    ]
