"""A thread's answer: its outcome, its hypothesis and patch, and what waits for the operator."""

from pathlib import Path
from typing import Any, NamedTuple

from cockpit.lab.lab import Lab
from cockpit.protocol.artifact import Item
from cockpit.protocol.lifecycle import path_to
from cockpit.protocol.payloads import is_diff
from cockpit.protocol.phrases import spoken
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads.answers import progress
from cockpit.threads.answers.events import Outcome, PatchTried
from cockpit.threads.answers.standing import Standing

ANSWERED = ("confirmed", "supported")


class Pending(NamedTuple):
    """What one word from the operator would accept. At most one member is set."""

    check: str = ""
    held: PatchTried | None = None
    hypothesis: Item | None = None

    @property
    def deed(self) -> str:
        if self.check or self.held:
            return "Accept the check" if self.check else "Admit the patch"
        return f"Accept {self.hypothesis.id}" if self.hypothesis else ""


def outcome_of(standing: Standing) -> Outcome | None:
    """Return the outcome as it stands now, or None while an inquiry runs. A later result can overturn an answer."""
    ended = standing.inquiry.ended
    if standing.inquiry.running:
        return None
    if ended and (not ended.hypothesis or _still_stands(standing, ended.hypothesis)):
        return "supported" if ended.outcome == "confirmed" and standing.late_tests() else ended.outcome
    return "supported" if standing.supported() else "unresolved"


def reason_for(standing: Standing) -> str:
    ended = standing.inquiry.ended
    if ended and (not ended.hypothesis or _still_stands(standing, ended.hypothesis)):
        if ended.outcome == "confirmed" and (late := standing.late_tests()):
            return f"Its patch cures the problem, but {late[0].id} arrived after the end and has not been run."
        return ended.reason
    if standing.supported():
        return "It survived a test that could have killed it, and no rival is left. No patch was tested."
    if ended:
        return f"{ended.hypothesis} was the answer, but it has since been refuted or changed."
    if len(rivals := standing.rivals()) == 1:
        return f"Only {rivals[0].id} is left, but it has not survived a test that could have killed it."
    return "More than one hypothesis is alive." if rivals else "No hypothesis is alive."


def hypothesis_of(standing: Standing) -> Item | None:
    """Return the hypothesis that tests have shown to be the answer, or else one that the operator has accepted."""
    ended = standing.inquiry.ended
    if standing.inquiry.running:
        return None
    if ended and ended.hypothesis and _still_stands(standing, ended.hypothesis):
        return standing.artifact.items[ended.hypothesis]
    supported = standing.supported() if outcome_of(standing) == "supported" else None
    return supported or next((one for one in standing.living() if one.state == "validated"), None)


def patch_of(standing: Standing, item: Item) -> str:
    """Return its cure, or else a patch of its that has not been tried."""
    if cure := standing.cure(item):
        return cure.patch
    tried = {one.offered for one in standing.trials(item)}
    return next((offer.text for offer in standing.offers(item) if offer.id not in tried and is_diff(offer.text)), "")


def deciding_tests(standing: Standing) -> list[str]:
    """Return the tests that gave a verdict."""
    judged = [one.test for one in standing.judgements.latest.values() if any(v.verdict != "void" for v in one.verdicts)]
    by_hand = [test for item in standing.living() for test in standing.survived_tests(item)]
    return list(dict.fromkeys([*judged, *by_hand]))


def pending(standing: Standing, chosen: Item | None = None) -> Pending:
    inquiry, item = standing.inquiry, chosen or hypothesis_of(standing)
    if inquiry.running:
        return Pending()
    if inquiry.check and not inquiry.check_is_accepted and item and standing.cure(item):
        return Pending(check=inquiry.check.command)
    if not (item and standing.cure(item)):
        held = [one for rival in ([item] if item else standing.rivals()) for one in standing.trials(rival) if one.held]
        if held:
            return Pending(held=held[0])
    item = item or next(iter(standing.rivals() if len(standing.rivals()) == 1 else ()), None)
    return Pending(hypothesis=item if item and path_to(item, "validated") else None)


def acceptable(standing: Standing) -> str:
    """Return what the operator's one key would do now, such as "Apply the fix", or nothing."""
    item = hypothesis_of(standing)
    can_apply = item is not None and bool(patch_of(standing, item)) and not standing.inquiry.applied
    found = pending(standing)
    # A hypothesis that has had no rival is not yet an answer.
    is_early = found.hypothesis and not item and len(standing.artifact.section(HYPOTHESES)) < 2
    return ("" if is_early else found.deed) or ("Apply the fix" if can_apply else "")


def in_brief(lab: Lab, thread: str) -> dict[str, str | None]:
    """Return an inquiry's outcome, and a line on what it found or is doing."""
    standing = Standing(lab, thread)
    if (outcome := outcome_of(standing)) is None:
        return {"outcome": None, "line": progress.doing(lab, thread) or "Starting"}
    item = hypothesis_of(standing)
    return {
        "outcome": outcome,
        "line": f"{spoken(outcome).capitalize()}: {item.title if item else reason_for(standing)}",
    }


def report_path(lab: Lab, thread: str) -> Path:
    return lab.artifacts(thread) / "report.html"


def to_json(lab: Lab, standing: Standing) -> dict[str, Any]:
    item, thread = hypothesis_of(standing), standing.state.id
    found: dict[str, Any] | None = None
    if item:
        found = {"hypothesis": item.id, "name": item.title, "claim": item.text("claim")}
        found |= {
            "patch": patch_of(standing, item) or None,
            "tests": deciding_tests(standing),
            "authors": standing.authors(item),
        }
    report = report_path(lab, thread)
    return {
        "thread_id": thread,
        "outcome": outcome_of(standing),
        "reason": "" if standing.inquiry.running else reason_for(standing),
        "answer": found,
        "report": str(report) if report.exists() else None,
    }


def _still_stands(standing: Standing, hypothesis: str) -> bool:
    """Return whether the answer is alive and, if it had a cure, still has one that was challenged as it now reads."""
    item = next((one for one in standing.living() if one.id == hypothesis), None)
    ended = standing.inquiry.ended
    if item is None or ended is None:
        return False
    cure = standing.cure(item)
    if ended.outcome == "confirmed":
        return cure is not None and any(stage.answered for stage in standing.challenges(item, cure))
    return cure is not None or standing.supported() is not None
