"""Reads an artifact file, Markdown or JSON, from this tool or another."""

import json
import re
from typing import Any

from cockpit.errors import CockpitError, NewerFormat
from cockpit.protocol import front_matter, notation
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.document import Document, Layout
from cockpit.protocol.links import key_id
from cockpit.protocol.nesting import TOO_DEEP, nests_too_deep
from cockpit.protocol.payloads import coerce, is_empty
from cockpit.protocol.schema import (
    ANOMALIES,
    HYPOTHESES,
    PREDICTIONS,
    RESEARCH_THREAD,
    TESTS,
    Section,
    section_named,
    short_id,
    snake,
)

ARTIFACT_FORMAT = 1

_HEADING = re.compile(r"(#{1,6})[ \t]++(.*)")
_FIELD = re.compile(r"\*\*([^*\n]++)\*\*:|\*\*([^*\n:]++):\*\*")
_STRUCTURE = re.compile(r"^#.*|^[-*]\xa0", re.MULTILINE)
_META_NAMES = {"created": "created_at", "updated": "updated_at", "thread_id": "session_id"}


def parse_artifact(text: str) -> Document:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    document = _from_json(text) if text.lstrip().startswith(("{", "[")) else _from_markdown(text)
    found = document.meta.get("format")
    if type(found) is int and found > ARTIFACT_FORMAT:
        raise NewerFormat("This artifact", found, ARTIFACT_FORMAT)
    return document


class _Builder:
    def __init__(self) -> None:
        self.artifact = Artifact()
        self.layout = Layout(sections=[], anomalies_stated=False)

    def add(self, section: Section, written_id: str, fields: dict[str, Any]) -> None:
        """An item with a malformed or repeated id is kept under an id of its own, for lint to report."""
        item_id = short_id(written_id) or ""
        if item_id != written_id or item_id.rstrip("0123456789") != section.prefix:
            self.layout.malformed_ids.append((section.name, written_id))
            item_id = item_id if item_id.startswith(section.prefix) else written_id or section.prefix
        if item_id in self.artifact.items:
            self.layout.repeated_ids.append(item_id)
            item_id = f"{item_id} (again, {len(self.layout.repeated_ids)})"
        self.put(section, item_id, fields)

    def put(self, section: Section, item_id: str, fields: dict[str, Any]) -> None:
        if fields.get("killed") is True and "kill_reason" not in fields and "reason" in fields:
            fields["kill_reason"] = fields.pop("reason")
        if fields.get("killed") is True and section is HYPOTHESES:
            fields["state"] = "killed"
        kept = {name: value for name, value in fields.items() if not is_empty(value)}
        self.artifact.items[item_id] = Item(item_id, section, kept)


def _from_json(text: str) -> Document:
    # An item lies deeper in what `session compile` prints than it did in its delta.
    if nests_too_deep(text, wrapping=3):
        raise CockpitError("BAD_ARTIFACT", f"The JSON {TOO_DEEP}. Flatten it.")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CockpitError("BAD_ARTIFACT", f"The JSON can't be read: {error}. Correct it.") from error
    data = data.get("artifact", data) if isinstance(data, dict) else data
    if not isinstance(data, dict) or not isinstance(data.get("sections"), dict):
        raise CockpitError("BAD_ARTIFACT", 'This JSON has no "sections" object. Give an artifact file.')
    builder = _Builder()
    for name, members in data["sections"].items():
        if section := section_named(name):
            builder.layout.sections.append(section.name)
            for member in members if isinstance(members, list) else [members]:
                if isinstance(member, dict):
                    written_id = str(member.pop("id", "RT" if section is RESEARCH_THREAD else ""))
                    builder.add(section, written_id, _json_fields(section, member))
    # An object's members have no order, and an empty list says that there are none.
    builder.layout.sections = [name for name in Layout().sections if name in builder.layout.sections]
    builder.layout.anomalies_stated = True
    builder.layout.test_order = [item.id for item in builder.artifact.items.values() if item.section is TESTS]
    meta = data.get("metadata")
    return Document(meta if isinstance(meta, dict) else {}, builder.artifact, builder.layout)


def _json_fields(section: Section, member: dict[str, Any]) -> dict[str, Any]:
    fields = {}
    for key, value in member.items():
        name = section.field_named(key) or key
        name = key if name != key and name in member else name
        fields[name] = coerce(section.fields[name].kind, value) if name in section.fields else value
    return {name: value for name, value in fields.items() if (name, value) != ("killed", False)}


def _from_markdown(text: str) -> Document:
    builder = _Builder()
    # Text pasted from a web page has no-break spaces, also where a line's structure is.
    text = _STRUCTURE.sub(lambda found: found[0].replace("\xa0", " "), text) if "\xa0" in text else text
    try:
        meta, body = front_matter.split(text.lstrip("\n"))
    except ValueError as error:
        raise CockpitError("BAD_ARTIFACT", f"The artifact's {error}. Correct it.") from error
    builder.layout.front_matter = meta is not None
    meta = meta or {}
    for title, lines in _split(body.split("\n"), 2)[1]:
        section = section_named(re.sub(r"^\d+[.)]? *", "", title))
        if section:
            builder.layout.sections.append(section.name)
            _read_section(builder, section, lines)
        elif snake(title) == "metadata":
            meta = _metadata_bullets(lines) | meta
    if not builder.layout.sections and "session_id" not in meta:
        cause = "This is not an artifact: it has no heading such as '## 2. Hypothesis Slate'."
        raise CockpitError("BAD_ARTIFACT", f"{cause} Give an artifact file, as `session compile` prints.")
    return Document(meta, builder.artifact, builder.layout)


def _split(lines: list[str], level: int) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """The lines before the first heading of a level, then each such heading with its lines."""
    opening: list[str] = []
    parts: list[tuple[str, list[str]]] = []
    for line in lines:
        heading = _HEADING.match(line)
        if heading and len(heading[1]) == level:
            parts.append((heading[2].strip(), []))
        else:
            (parts[-1][1] if parts else opening).append(line)
    return opening, parts


def _read_section(builder: _Builder, section: Section, lines: list[str]) -> None:
    if section is RESEARCH_THREAD:
        if any(line.strip() for line in lines):
            builder.put(section, "RT", _read_fields(section, lines))
        return
    opening, items = _split(lines, 3)
    if section is ANOMALIES:
        builder.layout.anomalies_stated = bool(items) or any(line.strip(" -") for line in opening)
    _read_table(builder, section, [line for line in opening if line.lstrip().startswith("|")])
    for heading, body in items:
        written_id, fields = notation.read_heading(section, heading)
        if section is PREDICTIONS and (row := builder.artifact.items.get(written_id)):
            builder.put(section, written_id, row.fields | _read_fields(section, body))
        else:
            builder.add(section, written_id, fields | _read_fields(section, body))


def _read_table(builder: _Builder, section: Section, lines: list[str]) -> None:
    rows = [notation.read_row(line) for line in lines if line.strip("|-: \t")]
    if not rows:
        return
    columns = [column.strip("* ") for column in rows[0]]
    if section is PREDICTIONS:
        builder.layout.prediction_columns = columns
    for number, row in enumerate(rows[1:], 1):
        written_id = f"{section.prefix}{number}"
        fields: dict[str, Any] = {}
        predictions: dict[str, str] = {}
        for column, cell in zip(columns, row, strict=False):
            if column.upper() == "ID":
                written_id, fields["killed"] = cell.strip("~*"), cell.startswith("~~") or None
            elif section is PREDICTIONS and (hypothesis := key_id(column)):
                predictions |= {hypothesis: cell} if cell else {}
            else:
                name = notation.read_label(section, column)
                fields[name] = coerce(notation.kind_of(section, name), cell)
        builder.add(section, written_id, fields | ({"predictions": predictions} if predictions else {}))


def _read_fields(section: Section, lines: list[str]) -> dict[str, Any]:
    loose: list[str] = []
    written: dict[str, list[str]] = {}
    current = loose
    for line in lines:
        if label := _FIELD.match(line):
            current = written[notation.read_label(section, label[1] or label[2])] = [line[label.end() :]]
        elif line.rstrip() != "---":
            current.append(line)
    written.setdefault(section.main, loose)
    fields = {
        name: notation.read_value(notation.kind_of(section, name), "\n".join(parts)) for name, parts in written.items()
    }
    return {name: value for name, value in fields.items() if value is not None or written[name] is not loose}


def _metadata_bullets(lines: list[str]) -> dict[str, Any]:
    meta = {}
    for line in lines:
        if label := _FIELD.match(text := "**" + line.lstrip("-* ")):
            name = snake(label[1] or label[2])
            meta[_META_NAMES.get(name, name)] = text[label.end() :].strip()
    return meta
