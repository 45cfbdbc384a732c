"""A thread's artifact as a document: its metadata, its lint, and what went into it."""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cockpit.errors import CockpitError
from cockpit.lab.corpus.catalogue import Catalogue
from cockpit.lab.files import MIB, read_text
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.lab.settings import Settings
from cockpit.protocol import lint as linter
from cockpit.protocol.artifact import Item
from cockpit.protocol.document import Document
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.parse import ARTIFACT_FORMAT, parse_artifact
from cockpit.protocol.render import render
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads import rounds
from cockpit.threads.citing.project import Project
from cockpit.threads.directory import lookup, session_id
from cockpit.threads.directory import state_of as thread_state
from cockpit.threads.editing import interventions
from cockpit.threads.findings import evidence, evidence_file, predictions
from cockpit.threads.state import ThreadState
from corpus.decoding import without_colours

if TYPE_CHECKING:
    from cockpit.threads.citing.misquotes import Checker


def document(state: ThreadState, *, version: int | None = None) -> Document:
    """Without a version, it is the working draft that would become the next one."""
    unchanged = not state.unpublished
    meta = {
        "session_id": state.id,
        "created_at": state.created_at,
        "updated_at": state.updated_at,
        "version": version or len(state.versions) + (not unchanged),
        "contributors": [{"agent": name, "contributed_at": time} for name, time in state.merged.contributors.items()],
        "status": "closed" if state.closed else "active" if version or unchanged else "draft",
        "format": ARTIFACT_FORMAT,
    }
    if state.asked:
        meta["asked"] = True
    return Document(meta, state.artifact)


def markdown(state: ThreadState, *, version: int | None = None) -> str:
    return render(document(state, version=version)) + interventions.render_summary(state)


def item_json(thread: str, item: Item) -> dict[str, Any]:
    compound = f"{item.section.prefix}-{session_id(thread)}-{item.id[1:].zfill(3)}"
    return item.to_json() | {
        "compound_id": compound,
        str(item.section.state): item.state or state_of(item),
        "author": item.added.author,
    }


def compiled_json(state: ThreadState) -> dict[str, Any]:
    conflicts = [
        {
            "item": conflict.item,
            "field": conflict.field,
            "earlier": {"author": conflict.earlier_author, "value": conflict.earlier},
            "later": {"author": conflict.stamp.author, "value": conflict.later, "message_id": conflict.stamp.message},
        }
        for conflict in state.artifact.conflicts
    ]
    return {
        "artifact": document(state).to_json(),
        "applied": state.merged.applied,
        "rejected": [remark.to_json() for remark in (*state.rejections, *state.merged.orphans)],
        "repairs": [remark.to_json() for remark in state.repairs],
        "conflicts": conflicts,
        "interventions": interventions.summary(state),
    }


def deltas_json(state: ThreadState) -> dict[str, Any]:
    deltas = [
        {
            "message_id": step.stamp.message,
            "number": index + 1,
            "sender": step.stamp.author,
            "excluded": index in step.excluded,
        }
        | delta.model_dump(include={"operation", "section", "target", "payload", "rationale"})
        for step in state.steps.values()
        for index, delta in enumerate(step.deltas)
        if step.stamp.message is not None
    ]
    compiled = compiled_json(state)
    return {"deltas": deltas} | {name: compiled[name] for name in ("repairs", "rejected", "conflicts")}


def lint(lab: Lab, state: ThreadState, *, publishing: bool = False) -> linter.Report:
    """Lint a thread. What its first round has yet to bring counts as missing only for `publishing`."""
    context = _context(lab.settings, lab, evidence.pack(lab, state.id).records.values())
    context.check_place = Project(lab.root, state.created_at).check
    context.waiting = not publishing and _awaits_first_answers(lab, state)
    context.late_predictions = predictions.changed_late(lab, state)
    if state.artifact.live(HYPOTHESES):
        from cockpit.threads.memory import repeats

        context.repeats = [(found.item.id, found.message) for found in repeats.find(lab, state)]
    return linter.lint(document(state), context)


def _awaits_first_answers(lab: Lab, state: ThreadState) -> bool:
    if state.round.number > 1 or state.closed or state.versions:
        return False
    members = rounds.members(lab, state.id)
    has_deltas = bool(state.merged.contributors.keys() - ({OPERATOR, COCKPIT} if members else set()))
    return not has_deltas and (not members or len(rounds.answered(lab, state)) < len(members))


def kills_elsewhere(lab: Lab, state: ThreadState) -> object:
    """For whoever keeps a report: it changes when another thread, or an import, may have changed this one's."""
    if not state.artifact.live(HYPOTHESES):
        return None
    from cockpit.threads.memory import likeness

    return likeness.version(lab)


def lint_file(path: Path, settings: Settings, lab: Lab | None) -> linter.Report:
    """EV ids are held against the evidence.json beside the file, if it is that artifact's, or else the lab's pack."""
    try:
        parsed = parse_artifact(without_colours(read_text(path, 64 * MIB, "an artifact")))
    except CockpitError as error:
        raise CockpitError(error.code, str(error) if str(path) in str(error) else f"{path}: {error}") from error
    known: Collection[evidence_file.Record] | None = None
    if (beside := path.with_name("evidence.json")).exists():
        pack = evidence_file.read_pack(beside)
        if pack.thread_id in ("", parsed.meta.get("session_id", pack.thread_id)):
            known = pack.records
    if known is None and lab and (own := evidence.pack(lab, str(parsed.meta.get("session_id")))).created_at:
        known = own.records.values()
    context = _context(settings, lab, known)
    # Another lab's artifact is about another project.
    if lab and (thread := lookup(lab, str(parsed.meta.get("session_id")))):
        context.check_place = Project(lab.root, thread_state(lab, thread).created_at).check
    return linter.lint(parsed, context)


def rule_named(written: str) -> linter.Rule:
    if rule := next((rule for rule in linter.RULES.values() if rule.id.upper() == written.upper()), None):
        return rule
    raise CockpitError("UNKNOWN_RULE", f"There is no lint rule {written!r}. `cockpit lint --rules` lists them.")


def unknown_rules(settings: Settings) -> list[str]:
    """The ids under [lint.severity] that name no rule, and so change nothing."""
    known = {rule_id.upper() for rule_id in linter.RULES}
    return [rule_id for rule_id in settings.lint.severity if rule_id.upper() not in known]


def _context(settings: Settings, lab: Lab | None, records: Collection[evidence_file.Record] | None) -> linter.Context:
    catalogue = lab.ledger.fold(Catalogue) if lab else Catalogue()

    @cache
    def checker() -> "Checker":
        from cockpit.threads.citing.misquotes import Checker

        return Checker(lab, records)

    return linter.Context(
        transcript=set(catalogue.transcript.sections) if catalogue.transcript else None,
        evidence=None if records is None else evidence.anchors(records),
        passage_exists=catalogue.has_passage if lab else None,
        sections_at=lambda seq: (number for added in catalogue.transcripts_for(seq) for number in added.sections),
        misquote=lambda quotation, seq: checker().check(quotation, seq),
        min_hypotheses=settings.lint.min_hypotheses,
        max_hypotheses=settings.lint.max_hypotheses,
        severity={rule_id.upper(): severity for rule_id, severity in settings.lint.severity.items()},
    )
