"""Posting, resolving and superseding. Each names the view version that its author read, or is CONTEXT_STALE."""

from dataclasses import replace

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.protocol.anchors import evidence_cited
from cockpit.threads.citing import sources
from cockpit.threads.directory import state_of
from cockpit.threads.editing.changes import find_item
from cockpit.threads.workgroups.membership import check_one_group
from cockpit.threads.workgroups.scene import holding
from cockpit.workgroup import drafts, keeping
from cockpit.workgroup.drafts import Draft
from cockpit.workgroup.entry import describe, names_entry
from cockpit.workgroup.events import Json

__all__ = ["Draft", "post", "resolve", "supersede"]


def post(lab: Lab, thread: str, member: str, draft: Draft, expected_view_version: int) -> Json:
    """Returns the entry's `id` and the new `view_version`, which the member's next write may name."""
    return _write(lab, thread, member, draft, expected_view_version)


def resolve(lab: Lab, thread: str, member: str, entry: str, draft: Draft, expected_view_version: int) -> Json:
    """Settle a question, a conflict or any other entry. The draft says how."""
    return _write(lab, thread, member, draft, expected_view_version, resolves=entry or "?")


def supersede(lab: Lab, thread: str, member: str, entry: str, draft: Draft, expected_view_version: int) -> Json:
    """Put the draft in an entry's place. The old one can still be fetched."""
    return _write(lab, thread, member, draft, expected_view_version, supersedes=entry or "?")


def _write(lab: Lab, thread: str, member: str, draft: Draft, read: int, **target: str) -> Json:
    with holding(lab, thread, member) as view:
        author, version = view.reader.name, view.version
        check_one_group(lab, thread, view.reader, joining=False)
        draft = replace(draft, about=[_subject(lab, thread, author, one.strip()) for one in draft.about if one.strip()])
        posted = drafts.compose(view, draft, read, **target)
        for reference in (*posted.evidence, *posted.counterevidence):
            if evidence_cited(reference) == [reference]:
                sources.look_up(lab, thread, reference)
        event = keeping.record(lab, thread, author, posted)
    shown = describe(event, posted, whole=True)
    return {name: value for name, value in shown.items() if name != "text"} | {"view_version": version + 1}


def _subject(lab: Lab, thread: str, author: str, written: str) -> str:
    if names_entry(written):
        return written
    state = state_of(lab, thread)
    try:
        item = find_item(state, written).id
    except CockpitError:
        item = ""
    # One answer for an item that is hidden and one that is missing, and it lists no ids.
    if not item or (author != OPERATOR and item in state.hidden_from(author)):
        fix = "Name an entry such as WG-3, or an item of the artifact such as H2."
        raise CockpitError("UNKNOWN_SUBJECT", f"There is no {written[:40]!r} for this entry to be about. {fix}")
    return item
