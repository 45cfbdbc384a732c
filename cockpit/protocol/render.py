"""An artifact as Markdown."""

import json
from collections.abc import Iterator
from typing import Any

from cockpit.protocol import notation
from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.document import Document
from cockpit.protocol.notation import NONE, kind_of, same, write_cell
from cockpit.protocol.schema import ANOMALIES, HYPOTHESES, PREDICTIONS, RESEARCH_THREAD, SECTIONS, Section


def render(document: Document) -> str:
    title = f"# Brenner Protocol Artifact: {document.meta.get('session_id', '')}"
    return "\n".join(["---", *_front_matter(document.meta), "---", "", title, "", render_sections(document.artifact)])


def render_sections(artifact: Artifact) -> str:
    parts = []
    for number, section in enumerate(SECTIONS.values(), 1):
        parts += [f"## {number}. {section.title}", *_section(artifact, section)]
    return "\n\n".join(parts) + "\n"


def render_item(item: Item) -> str:
    heading = notation.write_heading(item)
    implied = notation.read_heading(item.section, heading)[1]
    names = [name for name in notation.field_order(item) if name != "name"]
    # Spell out whatever the heading would make a reader get wrong.
    if not same(implied.get("name"), item.fields.get("name")):
        names.insert(0, "name")
    names += [name for name in implied if name not in names and name != "name"]
    return "\n".join([f"### {heading}", *_fields(item, names)])


def _section(artifact: Artifact, section: Section) -> list[str]:
    items = artifact.section(section)
    if section is RESEARCH_THREAD:
        return [line for item in items for line in _fields(item, notation.field_order(item))]
    if section is PREDICTIONS:
        return _predictions(items, [item.id for item in artifact.section(HYPOTHESES)])
    none = ["None registered."] if section is ANOMALIES and not artifact.live(section) else []
    return none + [render_item(item) for item in items]


def _fields(item: Item, names: list[str]) -> Iterator[str]:
    for name in names:
        value = notation.write_value(kind_of(item.section, name), item.fields.get(name))
        gap = "\n" if name == "killed" else ""
        yield f"{gap}**{notation.write_label(item.section, name)}**:{'' if value[0] == chr(10) else ' '}{value}"


def _predictions(items: list[Item], columns: list[str]) -> list[str]:
    rows = [_row(["ID", "Observation/Condition", *columns]), _row(["---"] * (len(columns) + 2))]
    details, blank = [], dict.fromkeys(columns, NONE)
    for item in items:
        # Most cells of a large table are blank, so only the others are written and read back.
        said = {key: write_cell(value) for key, value in item.mapping("predictions").items() if key in blank}
        front = [f"~~{item.id}~~" if item.killed else item.id, write_cell(item.fields.get("condition"))]
        rows.append(_row([*front, *(blank | said).values()]))
        _, condition, *read = notation.read_row(_row([*front, *said.values()]))
        shown = {
            "condition": condition or None,
            "predictions": {column: text for column, text in zip(said, read, strict=False) if text} or None,
        }
        # What a row can't hold goes below the table.
        if names := [name for name in notation.field_order(item) if not same(shown.get(name), item.fields.get(name))]:
            details.append("\n".join([f"### {item.id}", *_fields(item, names)]))
    return ["\n".join(rows), *details]


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _front_matter(meta: dict[str, Any]) -> Iterator[str]:
    for key, value in meta.items():
        if key != "contributors":
            yield f"{key}: {json.dumps(value)}"
            continue
        yield "contributors:" if value else "contributors:\n  []"
        for contributor in value:
            yield "  - " + "\n    ".join(f"{name}: {json.dumps(text)}" for name, text in contributor.items())
