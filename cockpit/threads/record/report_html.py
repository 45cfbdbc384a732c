"""The report as one HTML file. It is built as a tree, so text can't become markup, and it may load and run nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

from cockpit.controls import CONTROL_OR_MARK
from cockpit.protocol.artifact import as_text
from cockpit.protocol.lifecycle import FUNNEL_STATES
from cockpit.protocol.payloads import is_diff
from cockpit.protocol.schema import HYPOTHESES, SECTIONS, Section
from cockpit.threads.answers.recipe import to_line
from cockpit.threads.answers.sheets import look_of

_STYLE = Path(__file__).with_name("report.css")
_CITATION = re.compile(r"(EV-\d{3,9}(?:#E\d{1,9})?|(?<![\w#-])[HPTAXC]\d{1,9}(?!\w))")
_MARKS = {"matched": "✓ matched", "violated": "✗ violated", "predicted": "○ predicted", "silent": "—"}
_IN_HEADING = ("id", "name", "killed", "state")

Child = Element | str | None


def _tag(name: str, *children: Child, **attributes: str) -> Element:
    element = Element(
        name, {key.rstrip("_").replace("_", "-"): CONTROL_OR_MARK.sub("", value) for key, value in attributes.items()}
    )
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = (element[-1].tail or "") + CONTROL_OR_MARK.sub("\ufffd", child)
        elif child:
            element.text = (element.text or "") + CONTROL_OR_MARK.sub("\ufffd", child)
    return element


def _table(heads: Sequence[str], rows: Iterable[Sequence[Child]]) -> Element:
    body = [_tag("tr", *(_tag("td", cell) for cell in row)) for row in rows]
    table = _tag("table", _tag("tr", *(_tag("th", head) for head in heads)), *body)
    return _tag("div", table, class_="scroll") if body else _tag("p", "None.", class_="muted")


def _words(name: str) -> str:
    return name.replace("_", " ")


class _Report:
    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.sections = data["artifact"]["sections"]
        self.targets = {item["id"] for items in self.sections.values() for item in items}
        for record in data["evidence"]:
            self.targets |= {record["id"], *(f"{record['id']}#{excerpt['anchor']}" for excerpt in record["excerpts"])}

    def linked(self, text: str) -> Element:
        """Ids that the report holds become links within it."""
        parts = _CITATION.split(text)
        return _tag(
            "span",
            *(_tag("a", part, href=f"#{part.replace('#', '-')}") if part in self.targets else part for part in parts),
        )

    def opening(self) -> Iterator[Element]:
        yield _tag("h1", self.data["question"] or self.data["thread_id"])
        account = self.data["account"]
        verdict = _tag(
            "div", _tag("h2", account["headline"]), _tag("p", account["reason"]), class_=f"verdict {account['outcome']}"
        )
        yield _tag("section", verdict, *(one for part in account["parts"] for one in self._part(part)), id="answer")

    def _part(self, part: dict[str, Any]) -> Iterator[Element]:
        yield _tag("h3", part["title"])
        yield from (_tag("p", *self._with_code(text)) for text in part["paragraphs"])
        if part["points"]:
            yield _tag("ul", *(_tag("li", *self._with_code(text)) for text in part["points"]), class_="points")
        if part["code"]:
            yield _code(part["code"], part["language"])

    def _with_code(self, text: str) -> Iterator[Element]:
        """Yield a text's parts, with what stands between backticks as code."""
        for place, part in enumerate(re.split(r"`([^`]+)`", text)):
            yield _tag("code", part) if place % 2 else self.linked(part)

    def facts(self) -> Iterator[Element]:
        data, meta = self.data, self.data["artifact"]["metadata"]
        lint = ", ".join(f"{name}: {count}" for name, count in data["lint"]["summary"].items())
        version = f"version {meta['version']} ({meta['status']})"
        facts = f"{data['thread_id']} · {version} · {meta['updated_at'][:10]} · lint {lint}"
        yield _tag("p", facts, class_="muted facts")
        who = (
            f"{one['name']} ({'scripted' if one['scripted'] else one['profile']}, {_words(one['role'] or 'no role')})"
            for one in data["agents"]
        )
        yield _tag("p", f"Agents: {', '.join(who) or 'none on the roster'}", class_="muted")

    def runs(self) -> Iterator[Element]:
        def how(run: dict[str, Any]) -> str:
            copy = run["copy"] or {}
            notes = [f"{name} {copy[name]}" for name in ("rev", "patch") if copy.get(name)]
            return ", ".join([f"a copy of {run['folder']}" if copy else run["folder"], *notes])

        yield _table(
            ["Test", "Command", "Where", "Exit"],
            (
                [
                    self.linked(run["test"]),
                    _tag("code", run["command"]),
                    how(run),
                    "timed out" if run["timed_out"] else str(run["exit_code"]),
                ]
                for run in self.data["runs"]
            ),
        )

    def standing(self) -> Iterator[Element]:
        yield _table(
            ["Hypothesis", "State", "Claim, or why it was killed"],
            (
                [
                    self.linked(f"{item['id']} {as_text(item.get('name'))}"),
                    _badge(item),
                    self.linked(as_text(item.get("kill_reason") or item.get("claim"))),
                ]
                for item in sorted(self.sections[HYPOTHESES.name], key=lambda item: item["killed"])
            ),
        )

    def funnel(self) -> Iterator[Element]:
        rounds = self.data["funnel_by_round"]
        most = max((sum(row[name] for name in FUNNEL_STATES) for row in rounds), default=0)
        for row in rounds if most else ():
            bars = (
                _tag(
                    "span",
                    f"{row[name]} {_words(name)}",
                    class_=f"bar {name}",
                    style=f"flex-basis:{100 * row[name] // most}%",
                )
                for name in FUNNEL_STATES
                if row[name]
            )
            yield _tag(
                "div",
                _tag("span", f"Round {row['round']}", class_="round"),
                _tag("div", *bars, class_="bars"),
                class_="funnel",
            )
        matrix = [row for row in self.data["matrix"] if row["tests"]]
        yield _tag("h3", "Hypotheses against tests")
        yield _table(
            ["", *(cell["test"] for row in matrix[:1] for cell in row["tests"])],
            ([self.linked(row["hypothesis"]), *(_cell(cell) for cell in row["tests"])] for row in matrix),
        )
        if locks := self.data["locks"]:
            yield _tag("h3", "Predictions locked before their evidence")
            yield _table(
                ["Prediction", "By", "Probability", "Outcome", "Integrity"],
                (
                    [
                        self.linked(f"{one['hypothesis']} on {one['test']}: {one['text']}"),
                        one["author"],
                        f"{one['probability']:.0%}",
                        one["outcome"] or "open",
                        str(one["integrity"]),
                    ]
                    for one in locks
                ),
            )

    def artifact(self) -> Iterator[Element]:
        for number, section in enumerate(SECTIONS.values(), 1):
            yield _tag("h3", f"{number}. {section.title}")
            items = [self._item(section, item) for item in self.sections[section.name]]
            yield from items or [_tag("p", "None.", class_="muted")]

    def _item(self, section: Section, item: dict[str, Any]) -> Element:
        fields = []
        for name in [
            name for name in dict.fromkeys([*section.fields, *item]) if name in item and name not in _IN_HEADING
        ]:
            label = (
                section.fields[name].label
                if name in section.fields and name != "statement"
                else _words(name).capitalize()
            )
            fields += [
                _tag("dt", label),
                _tag(
                    "dd",
                    _code(item[name], "diff") if name == "patch" and is_diff(item[name]) else self._value(item[name]),
                ),
            ]
        heading = _tag("h4", f"{item['id']} {as_text(item.get('name'))} ", _badge(item))
        return _tag("article", heading, _tag("dl", *fields), id=item["id"], class_="dead" if item["killed"] else "")

    def _value(self, value: Any) -> Element:
        if isinstance(value, dict):
            return _tag(
                "ul", *(_tag("li", self.linked(f"{_words(key)}: {as_text(member)}")) for key, member in value.items())
            )
        return self.linked(", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value))

    def evidence(self) -> Iterator[Element]:
        if not self.data["evidence"]:
            yield _tag("p", "None.", class_="muted")
        for record in self.data["evidence"]:
            checked = "verified" if record["verified"] else "not verified"
            facts = f"{_words(record['type'])} · {checked} · {record['source']}"
            quotes = (
                _tag(
                    "blockquote",
                    one["text"],
                    _tag(
                        "footer",
                        ", ".join(
                            filter(
                                None,
                                (one["anchor"], "verbatim" if one["verbatim"] else "paraphrase", one.get("location")),
                            )
                        ),
                    ),
                    id=f"{record['id']}-{one['anchor']}",
                )
                for one in record["excerpts"]
            )
            about = (_tag("p", self.linked(text)) for text in (record["relevance"], *record["key_findings"]) if text)
            yield _tag(
                "article",
                _tag("h4", f"{record['id']} {record['title']}"),
                _tag("p", facts, class_="muted"),
                *about,
                *quotes,
                id=record["id"],
            )

    def history(self) -> Iterator[Element]:
        yield _tag("h3", "Where the operator stepped in")
        yield _table(
            ["Type", "Severity", "Target", "Why"],
            (
                [_words(one["type"]), one["severity"], self.linked(one["target"]), one["rationale"]]
                for one in self.data["interventions"]
            ),
        )
        yield _tag("h3", "Events")
        yield _table(
            ["Time (UTC)", "By", "What", "Changed"],
            (
                [
                    _tag("time", step["time"][:19].replace("T", " ")),
                    step["actor"],
                    step["summary"],
                    self.linked(", ".join(one["item"] for one in step["changes"])),
                ]
                for step in self.data["history"]
            ),
        )


def _code(text: str, language: str) -> Element:
    lines = text.rstrip("\n").replace("\r\n", "\n").split("\n")
    return _tag("pre", *(_tag("span", f"{line}\n", class_=look_of(line, language)) for line in lines))


def _badge(item: dict[str, Any]) -> Element | None:
    state = "killed" if item["killed"] else as_text(item.get("state"))
    return _tag("span", _words(state), class_=f"badge {state}") if state in FUNNEL_STATES else None


def _cell(cell: dict[str, str]) -> Element:
    return _tag("span", _tag("b", _MARKS[cell["verdict"]], class_=cell["verdict"]), f" {cell['expected']}")


def to_html(data: dict[str, Any], last_words: str) -> str:
    report = _Report(data)
    parts = {
        "Where it stands": report.standing,
        "Funnel": report.funnel,
        "Artifact": report.artifact,
        "Runs": report.runs,
        "Evidence": report.evidence,
        "History": report.history,
    }
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        _tag("meta", http_equiv="Content-Security-Policy", content="default-src 'none'; style-src 'unsafe-inline'"),
        Element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", data["thread_id"]),
        _tag("style", _STYLE.read_text(encoding="utf-8")),
    )
    contents = _tag("nav", *(_tag("a", title, href=f"#part-{number}") for number, title in enumerate(parts)))
    sections = (
        _tag("section", _tag("h2", title), *part(), id=f"part-{number}")
        for number, (title, part) in enumerate(parts.items())
    )
    steps = _tag(
        "details",
        _tag("summary", "The recipe that cockpit session reproduce reads"),
        _tag("pre", to_line(data["recipe"])),
        class_="muted",
    )
    closing = _tag(
        "footer",
        last_words,
        class_="muted",
    )
    page = _tag(
        "html",
        head,
        _tag("body", _tag("main", *report.opening(), *report.facts(), contents, *sections, steps, closing)),
        lang="en",
    )
    return "<!doctype html>\n" + tostring(page, encoding="unicode", method="html") + "\n"
