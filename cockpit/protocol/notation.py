"""How labels, values, headings and table cells are spelled in an artifact's Markdown, in both directions.

A value is written plainly when that reads back as the same value, and otherwise as `json …` in backticks.
So rendering loses nothing, and no text can pose as a heading, a field or a terminal escape.
"""

import json
import re
from contextlib import suppress
from typing import Any

from cockpit.controls import CONTROL
from cockpit.protocol.artifact import Item, as_text
from cockpit.protocol.payloads import coerce, is_empty, split_list
from cockpit.protocol.schema import HYPOTHESES, KILL_FIELDS, SCORE_KEYS, TESTS, FieldKind, Section, snake

NONE = "—"
_SCORE_LABELS = dict(zip(SCORE_KEYS, ("LR", "Cost", "Speed", "Ambiguity"), strict=True))
_RUN_LABELS = {
    "result_id": "Result ID",
    "run_at": "Run at",
    "exit_code": "Exit code",
    "timed_out": "Timed out",
    "duration_ms": "Duration",
    "summary": "Summary",
    "result_path": "Result file",
}
_RUN_KEYS = {snake(label): key for key, label in _RUN_LABELS.items()}
_THIRD = " (Third Alternative)"
_FENCED_DIFF = re.compile(r"(`{3,}+)diff\n(.*\n)\1", re.DOTALL)
_HEADING_SCORE = re.compile(r" \(Score: -?\d{1,20}/12\)$")


def exact(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return "`json " + re.sub(f"[`*|]|{CONTROL.pattern}", lambda found: f"\\u{ord(found[0]):04x}", text) + "`"


def _unexact(text: str) -> tuple[Any] | None:
    if text.startswith("`json ") and text.endswith("`"):
        with suppress(ValueError, RecursionError):
            return (json.loads(text[6:-1]),)
    return None


def kind_of(section: Section, name: str) -> FieldKind:
    if name in section.fields:
        return section.fields[name].kind
    return "flag" if name == "killed" else "list" if name == "undermined_by" else "text"


def write_label(section: Section, name: str) -> str:
    if name in section.fields:
        return section.fields[name].label
    plain = name.replace("_", " ").capitalize()
    return plain if 0 < len(name) < 80 and read_label(section, plain) == name else exact(name)


def read_label(section: Section, label: str) -> str:
    if found := _unexact(label):
        return str(found[0])
    return section.field_named(label) or snake(label)


def write_value(kind: FieldKind, value: Any) -> str:
    """What follows a label. Further lines are indented or are bullets."""
    if is_empty(value):
        return NONE
    if kind == "text" and isinstance(value, str) and _reads_as_written(value):
        return value
    plain = _plain(kind, value)
    if plain is None or CONTROL.search(plain) or not same(read_value(kind, plain), value):
        return exact(value)
    return plain


def _reads_as_written(text: str) -> bool:
    """True of most values, which then need not be read back to be sure."""
    return text.isprintable() and text[0] not in " `—" and text[-1] != " "


def same(one: Any, other: Any) -> bool:
    """Equal, and of the same types: 1 is not true."""
    return bool(one == other) and (isinstance(one, str) or as_text(one) == as_text(other))


def _plain(kind: FieldKind, value: Any) -> str | None:
    if kind == "patch" and isinstance(value, str) and value.endswith("\n"):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", value))])
        return _indented(f"\n{fence}diff\n{value}{fence}")
    if kind in ("text", "patch") and isinstance(value, str):
        return _indented(value)
    if kind == "flag" and isinstance(value, bool):
        return str(value).lower()
    if kind == "list" and isinstance(value, list):
        return _indented(", ".join(map(as_text, value)))
    if kind == "score" and isinstance(value, dict):
        return ", ".join(f"{label}={value[key]}" for key, label in _SCORE_LABELS.items() if type(value.get(key)) is int)
    if kind == "map" and isinstance(value, dict):
        return "".join(f"\n- {_indented(f'{key}: {as_text(value[key])}')}" for key in sorted(value, key=_natural))
    if kind == "object" and isinstance(value, dict):
        shown = [(label, _write_run(key, value[key])) for key, label in _RUN_LABELS.items() if key in value]
        return "".join(f"\n- {label}: {_indented(text)}" for label, text in shown)
    return None


def read_value(kind: FieldKind, written: str) -> Any:
    text = written.strip()
    if text in ("", NONE):
        return None
    if found := _unexact(text):
        return found[0]
    if kind in ("map", "object", "score") and (bullets := _bullets(text)):
        if kind == "object":
            return dict(_read_run(label, value) for label, value in bullets)
        if kind == "score":
            return coerce(kind, {key: value.partition(" ")[0].partition("/")[0] for key, value in bullets})
        return {re.sub(r"^If (?=H\d)", "", key): value for key, value in bullets}
    if kind == "score" and (pairs := re.findall(r"\b(\w{1,20}+) ?= ?(\d{1,9})", text)):
        return coerce(kind, dict(pairs))
    text = _dedented(text)
    if kind == "patch" and (fenced := _FENCED_DIFF.fullmatch(text)):
        return fenced[2]
    return split_list(text) if kind == "list" else coerce(kind, text)


def _indented(text: str) -> str:
    return re.sub(r"\n(?=.)", "\n  ", text)


def _dedented(text: str) -> str:
    return text.replace("\n  ", "\n")


def _natural(key: str) -> tuple[int, str]:
    return len(key), key


def _bullets(text: str) -> list[tuple[str, str]]:
    if not text.startswith(("- ", "* ")):
        return []
    parts = [_dedented(part).strip().partition(":") for part in re.split(r"(?:^|\n)[-*] ", text)[1:]]
    return [(key.strip("* "), re.sub(r"^\*\* ", "", value).strip()) for key, _, value in parts]


def _write_run(key: str, value: Any) -> str:
    if key == "timed_out" and isinstance(value, bool):
        return "yes" if value else "no"
    if key == "duration_ms" and type(value) is int and 0 <= value < 10**12:
        return f"{value / 1000:.3f}s"
    return f"`{value}`" if key in ("result_id", "result_path") else as_text(value)


def _read_run(label: str, text: str) -> tuple[str, Any]:
    key = _RUN_KEYS.get(snake(label), snake(label))
    if key == "exit_code" and re.fullmatch(r"-?[0-9]{1,9}", text):
        return key, int(text)
    if key == "duration_ms" and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?s", text):
        return key, round(float(text[:-1]) * 1000)
    return key, coerce("flag", text) if key == "timed_out" else text.strip("`") if key.startswith("result") else text


def is_third_alternative(item: Item) -> bool:
    return item.fields.get("third_alternative") is True or says_third(item.text("name"))


def is_scale_check(item: Item) -> bool:
    return item.fields.get("scale_check") is True or "scale check" in item.text("name").lower().replace("-", " ")


def total_score(test: Item) -> int | None:
    """Out of 12. A part that is off its scale counts as the nearest value on it."""
    parts = [value for key, value in test.mapping("score").items() if key in SCORE_KEYS and type(value) is int]
    return sum(min(3, max(0, part)) for part in parts) if parts else None


def write_heading(item: Item) -> str:
    name = " ".join(CONTROL.sub(" ", item.text("name")).split())
    if item.section is HYPOTHESES and item.fields.get("third_alternative") is True and not says_third(name):
        name += _THIRD
    if item.section is TESTS and (score := total_score(item)) is not None:
        name += f" (Score: {score}/12)"
    heading = f"{item.id}: {name.strip()}" if name else item.id
    return f"~~{heading}~~" if item.killed else heading


def read_heading(section: Section, heading: str) -> tuple[str, dict[str, Any]]:
    """The id as written, and the fields that the heading implies."""
    text = heading.strip()
    marked = text.upper().endswith("[KILLED]")
    text = text[:-8].rstrip() if marked else text
    struck = text.startswith("~~") and text.endswith("~~")
    written_id, _, name = (text[2:-2] if struck else text).partition(":")
    fields: dict[str, Any] = {"killed": True} if marked or struck else {}
    name = _HEADING_SCORE.sub("", name) if section is TESTS else name
    if section is HYPOTHESES and name.endswith(_THIRD):
        name, fields["third_alternative"] = name.removesuffix(_THIRD), True
    return written_id.strip(), fields | ({"name": name.strip()} if name.strip() else {})


def says_third(name: str) -> bool:
    return "third alternative" in name.lower().replace("-", " ")


def write_cell(value: Any) -> str:
    text = CONTROL.sub(" ", as_text(value)).strip()
    return text.replace("|", "\\|").replace("\n", "<br/>") or NONE


def write_table(heads: list[str], rows: list[list[Any]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(map(write_cell, line))} |" for line in lines) if rows else ""


def read_row(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|"))
    cells = cells[:-1] if not cells[-1].strip() else cells
    texts = [re.sub(r"<br ?/?>", "\n", cell.strip().replace("\\|", "|")) for cell in cells]
    return ["" if text == NONE else text for text in texts]


def field_order(item: Item) -> list[str]:
    """Known fields, with the required ones even when missing; then unknown ones; then the kill."""
    known = [
        name
        for name, field in item.section.fields.items()
        if name in item.fields or (field.required and not item.stated(name))
    ]
    unknown = sorted(item.fields.keys() - item.section.fields.keys() - set(KILL_FIELDS))
    return [*known, *unknown, *(name for name in KILL_FIELDS if name in item.fields)]
