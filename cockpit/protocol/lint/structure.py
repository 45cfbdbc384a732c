"""Rules about metadata, sections, ids, types and cross-references."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from cockpit.protocol.artifact import Item
from cockpit.protocol.deltas import excerpt
from cockpit.protocol.links import ids_cited, key_id
from cockpit.protocol.lint.engine import Findings, RuleSet, Subject
from cockpit.protocol.payloads import KIND_WORDS, has_type
from cockpit.protocol.schema import ANOMALIES, HYPOTHESES, PREDICTIONS, RELATIONS, SECTIONS, id_number

rules = RuleSet()

_THREAD_ID = re.compile(r"RS-\d{8}-[a-z0-9-]{2,40}|COORD-[a-z0-9-]{2,30}|[a-z][a-z0-9_]*-[a-z0-9]+(\.\d+)*")
_IN_FRONT_MATTER = "Correct it in the front matter."


def _moment(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@rules.add("EM-001", "A Markdown artifact opens with front matter.", "Put its metadata between two --- lines.")
def _front_matter(subject: Subject) -> Findings:
    if not subject.layout.front_matter:
        yield None, "The file has no front matter"


@rules.add("EM-002", "The metadata names the thread in session_id.", _IN_FRONT_MATTER)
def _session_id(subject: Subject) -> Findings:
    if not subject.meta.get("session_id"):
        yield None, "session_id is missing"


@rules.add("EM-003", "created_at is an ISO 8601 time.", _IN_FRONT_MATTER)
def _created(subject: Subject) -> Findings:
    if not _moment(subject.meta.get("created_at")):
        yield None, "created_at is missing or is not an ISO 8601 time"


@rules.add("EM-003b", "updated_at is an ISO 8601 time.", _IN_FRONT_MATTER)
def _updated(subject: Subject) -> Findings:
    if not _moment(subject.meta.get("updated_at")):
        yield None, "updated_at is missing or is not an ISO 8601 time"


@rules.add("EM-004", "The artifact's status is draft, active or closed.", _IN_FRONT_MATTER)
def _status(subject: Subject) -> Findings:
    if (status := subject.meta.get("status")) not in ("draft", "active", "closed"):
        yield None, f"The status {excerpt(status or '')} is not draft, active or closed"


@rules.add("WM-001", "The metadata lists who contributed.", "Wait for a first delta, or list the contributors.")
def _contributors(subject: Subject) -> Findings:
    if not subject.meta.get("contributors"):
        yield None, "Nobody has contributed"


@rules.add("WM-002", "updated_at is not before created_at.", _IN_FRONT_MATTER)
def _time_order(subject: Subject) -> Findings:
    created, updated = _moment(subject.meta.get("created_at")), _moment(subject.meta.get("updated_at"))
    if created and updated and updated < created:
        yield None, "updated_at is before created_at"


@rules.add("IM-001", "A thread id is RS-<date>-<slug>, COORD-<slug> or a tracker's id.", "Name the next thread so.")
def _thread_id(subject: Subject) -> Findings:
    if (name := subject.meta.get("session_id")) and not _THREAD_ID.fullmatch(str(name)[:200]):
        yield None, f"The thread id {excerpt(name)} is not like RS-20260115-cell-fate"


@rules.add("IM-002", "The version is a whole number.", _IN_FRONT_MATTER)
def _version(subject: Subject) -> Findings:
    if type(subject.meta.get("version")) is not int:
        yield None, "The version is missing or is not a whole number"


@rules.add("IM-003", "The first round has been answered.", "Wait for the answers.")
def _waiting(subject: Subject) -> Findings:
    if subject.context.waiting and not subject.needs_no_more:
        yield None, "Round 1 is still open, so what is missing is not counted yet"


@rules.add("ES-001", "All seven sections are present.", "Add the section's heading.")
def _sections(subject: Subject) -> Findings:
    for name, section in SECTIONS.items():
        if name not in subject.layout.sections:
            yield None, f"The section {section.title} is missing"


@rules.add("ES-002", "The sections stand once each, in their order.", "Put them in order, from 1 to 7.")
def _order(subject: Subject) -> Findings:
    if subject.layout.sections != [name for name in SECTIONS if name in subject.layout.sections]:
        yield None, "The sections are out of order"


@rules.add("ES-003", "An id is its section's letter and a number, such as H2.", "Rename the item.")
def _id_form(subject: Subject) -> Findings:
    for name, written in subject.layout.malformed_ids:
        if name != PREDICTIONS.name:
            yield written, f"{excerpt(written)} is not an id like {SECTIONS[name].prefix}1"


@rules.add("ES-004", "No two items share an id.", "Give one of them the next free number.")
def _unique_ids(subject: Subject) -> Findings:
    return [(item_id, f"{item_id} is used twice") for item_id in subject.layout.repeated_ids]


@rules.add("WS-001", "Ids have no gaps: a dead item is killed, not removed.", "Restore the item, or redo its delta.")
def _gaps(subject: Subject) -> Findings:
    for section in SECTIONS.values():
        numbers = sorted({id_number(item.id) for item in subject.artifact.section(section)} - {0})
        if gap := next((place for place, number in enumerate(numbers, 1) if number != place), None):
            yield None, f"{section.prefix}{gap} is missing from {section.title}"


@rules.add("WS-102", "An id in a field that points at items names one that exists.", "EDIT it to use a real id.")
def _cross_references(subject: Subject) -> Findings:
    for item in subject.all_live:
        for cited in ids_cited(item):
            if cited not in subject.artifact.items:
                yield item.id, f"{item.id} refers to {cited}, which does not exist"


@rules.add("WS-104", "Each field has its type.", 'EDIT the field, with "replace": true in the payload.')
def _types(subject: Subject) -> Findings:
    for item in subject.all_live:
        for name, value in item.fields.items():
            known = item.section.fields.get(name)
            if known and known.kind != "references" and not has_type(known.kind, value):
                yield item.id, f"{item.id}'s {name} should be {KIND_WORDS[known.kind]}"


@rules.add("EP-002", "The predictions table has an ID column.", "Add the column.")
def _id_column(subject: Subject) -> Findings:
    columns = subject.layout.prediction_columns
    if columns is not None and "ID" not in map(str.upper, columns):
        yield None, "The predictions table has no ID column"


@rules.add("EP-003", "The predictions table has a column for each live hypothesis.", "Add the column.")
def _hypothesis_columns(subject: Subject) -> Findings:
    if (columns := subject.layout.prediction_columns) is not None:
        present = set(map(key_id, columns))
        for item in subject.live(HYPOTHESES):
            if id_number(item.id) and item.id not in present:
                yield item.id, f"The predictions table has no column for {item.id}"


@rules.add("WP-002", "A prediction's id is P and a number.", "Rename the row.")
def _prediction_ids(subject: Subject) -> Findings:
    for name, written in subject.layout.malformed_ids:
        if name == PREDICTIONS.name:
            yield written, f"{excerpt(written)} is not an id like P1"


@rules.add("EX-001", "The anomaly register is present, even when empty.", "Add it, with 'None registered.'")
def _register(subject: Subject) -> Findings:
    if ANOMALIES.name not in subject.layout.sections:
        yield None, "There is no anomaly register"


@rules.add("EX-002", "An empty anomaly register says that it is empty.", "Write 'None registered.' in it.")
def _register_stated(subject: Subject) -> Findings:
    if ANOMALIES.name in subject.layout.sections and not subject.layout.anomalies_stated:
        yield None, "The anomaly register is blank"


_REFERENCE = 'Use "references": [{"session": "…", "item": "H1", "relation": "extends"}].'


def _references(subject: Subject) -> Iterator[tuple[Item, Any]]:
    for item in subject.all_live:
        if isinstance(entries := item.fields.get("references"), list):
            yield from ((item, entry) for entry in entries)


def _references_without(subject: Subject, key: str) -> Findings:
    for item, entry in _references(subject):
        if isinstance(entry, dict) and not entry.get(key):
            yield item.id, f"A reference of {item.id} names no {key}"


@rules.add("ER-REF-001", "An item's references are a list.", _REFERENCE)
def _reference_list(subject: Subject) -> Findings:
    for item in subject.all_live:
        if not isinstance(item.fields.get("references", []), list):
            yield item.id, f"{item.id}'s references are not a list"


@rules.add("ER-REF-002", "Each reference is an object.", _REFERENCE)
def _reference_object(subject: Subject) -> Findings:
    for item, entry in _references(subject):
        if not isinstance(entry, dict):
            yield item.id, f"{item.id}'s reference {excerpt(entry)} is not an object"


rules.add("ER-REF-003", "Each reference names a session.", _REFERENCE)(lambda s: _references_without(s, "session"))
rules.add("ER-REF-004", "Each reference names an item.", _REFERENCE)(lambda s: _references_without(s, "item"))


@rules.add("ER-REF-005", "Each reference has a known relation.", f"Use one of: {', '.join(RELATIONS)}.")
def _reference_relation(subject: Subject) -> Findings:
    for item, entry in _references(subject):
        if isinstance(entry, dict) and entry.get("relation") not in RELATIONS:
            yield item.id, f"{item.id}'s reference has the unknown relation {excerpt(entry.get('relation', ''))}"
