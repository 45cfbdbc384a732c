"""The artifact, and views of how it came to be."""

from collections.abc import Iterator, Sequence
from typing import Any

from cockpit.lab import hosts
from cockpit.protocol.artifact import Artifact, Item, as_text
from cockpit.protocol.diff import ItemDiff, diff
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.lint import Violation
from cockpit.protocol.notation import field_order, total_score
from cockpit.protocol.phrases import counted, spoken
from cockpit.protocol.schema import SECTIONS
from cockpit.threads.editing import comments
from cockpit.threads.editing.changes import find_item
from cockpit.threads.record import history
from cockpit.tui.looks import glyphs
from cockpit.tui.page import Line, Page, Ref
from cockpit.tui.pages.context import Context, cited, place_of, prose, to_item
from cockpit.tui.text import spans

_IN_HEADING = ("name", "state", "killed", "killed_at")


def artifact(context: Context, point: str) -> Page:
    shown = history.state_at(context.lab, context.thread, point) if point else context.state
    notes: dict[str, list[Line]] = {}
    for found in [] if point else context.status.lint.violations:
        mark, look = glyphs.SEVERITY[found.severity]
        place = place_of(found, shown.artifact)
        if found.id == "EP-Q01":
            notes.setdefault(place, []).extend(_misquote(found, (f"  {mark} ", look)))
        elif found.severity != "info":
            text, item = f"{found.message}. {found.fix}", place if place == found.item else ""
            notes.setdefault(place, []).extend(prose(text, (f"  {mark} ", look), look=look, indent=4, item=item))
    for comment in comments.on(context.lab, context.thread).all.values():
        marks = (
            "sent" if comment.sent else "not sent",
            *(["the item has changed since"] if comment.is_outdated(shown) else []),
        )
        about: dict[str, Any] = {"item": comment.added.item, "comment": comment.added.id}
        notes.setdefault(comment.added.item, []).extend(
            prose(comment.added.text, (f"  ✎ ({'; '.join(marks)}) ", "info"), look="info", indent=4, **about)
        )
    versions = context.state.versions
    draft = "draft" if not versions else f"v{len(versions)}" + (" and later changes" if shown.unpublished else "")
    name = draft if not point else point if not point.isdecimal() else f"at event {point}"
    return Page(
        spans(("Artifact", "bold"), f" {name}"),
        list(_sections(context, shown.artifact, notes)),
        "Nothing yet. It fills as the agents answer; {broadcast} prompts them.",
    )


def _misquote(found: Violation, mark: tuple[str, str]) -> Iterator[Line]:
    """The quotation over the real wording, with the words that differ marked in both."""
    from corpus.entries import marked
    from corpus.wording import differences

    facts, named = found.details, " or ".join(found.details["cited"])
    real_at = facts["belongs_at"] or facts["nearest_at"]
    about: dict[str, Any] = {"item": found.item, "field": facts["field"], "targets": cited(real_at or named)}
    moved = f" It stands in {real_at}." if facts["belongs_at"] else ""
    yield Line(spans(mark, (f"This quotation is not in {named}.{moved}", mark[1])), wrap=4, **about)
    texts = [" ".join(facts[name].split())[:2000] for name in ("quotation", "nearest")]
    labels = ("Quoted", facts["nearest_at"])
    for label, text, ranges, look in zip(labels, texts, differences(*texts), ("bad", "good"), strict=True):
        parts = (
            (part, f"bold reverse {look}" if differs and not moved else "") for part, differs in marked(text, ranges)
        )
        yield from [Line(spans((f"    {label}: ", "muted"), *parts), wrap=6, **about)] * bool(text)


def contribution(context: Context, name: str) -> Page:
    """The items that one author added, and the fields that they wrote in others'."""
    items = {}
    for item in context.state.artifact.items.values():
        written = {path.partition(".")[0] for path, stamp in item.sources.items() if stamp.author == name}
        if item.added.author == name or written:
            kept = {key: value for key, value in item.fields.items() if key in written or key in _IN_HEADING}
            items[item.id] = Item(item.id, item.section, kept, item.added, item.sources)
    lines = list(_sections(context, Artifact(items), {}, only_present=True)) if items else []
    return Page(
        spans(("By ", "bold"), (name, "bold")),
        lines,
        "Nothing of theirs is in the artifact. {mail} shows what they wrote.",
    )


def _sections(
    context: Context, shown: Artifact, notes: dict[str, list[Line]], *, only_present: bool = False
) -> Iterator[Line]:
    for number, section in enumerate(SECTIONS.values() if shown.items else (), 1):
        items = shown.section(section)
        yield Line(
            spans((f"{number}. {section.title}", "bold accent"), None if items else ("  none", "muted")),
            field=section.name,
        )
        yield from notes.get(section.name, ())
        for item in items:
            yield from _item(context, item, only_present)
            yield from notes.get(item.id, ())
            yield Line(item=item.id)


def _item(context: Context, item: Item, only_present: bool) -> Iterator[Line]:
    about: dict[str, Any] = {"item": item.id, "agent": item.added.author, "targets": (Ref("blame", item.id),)}
    state, score = "killed" if item.killed else state_of(item), total_score(item)
    heading = spans(
        (f"{item.id} ", "bold"),
        (item.text("name"), "bold strike" if item.killed else "bold"),
        (f"  {spoken(state)}", glyphs.FUNNEL.get(state, "muted")) if state else None,
        (f"  {score}/12", "muted") if score is not None else None,
        (f"  {hosts.shown(context.lab, item.added.author, item.added.seq)}", "muted"),
    )
    yield Line(heading, wrap=3, field="name" if "name" in item.section.fields else "", **about)
    for name in field_order(item):
        value, known = item.fields.get(name), item.section.fields.get(name)
        if name in _IN_HEADING or (name == item.section.state and value == state) or (only_present and value is None):
            continue
        label = (
            "Question"
            if (item.id, name) == ("RT", "statement")
            else known.label
            if known
            else spoken(name).capitalize()
        )
        if isinstance(value, dict) and name != "score":
            yield Line(spans((f"  {label}:", "muted")), field=name, **about)
            for key, text in value.items():
                path = f"{name}.{key}"
                seq = item.sources.get(path, item.added).seq
                yield from prose(as_text(text), (f"    {key}: ", "info"), indent=6, field=path, written_at=seq, **about)
        else:
            yield from prose(
                shown_value(value),
                (f"  {label}: ", "muted"),
                look="muted" if item.killed and name != "kill_reason" else "",
                indent=4,
                field=name,
                written_at=item.sources.get(name, item.added).seq,
                **about,
            )


def shown_value(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{spoken(key)} {as_text(member)}" for key, member in value.items())
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value) or "—"


def changes(context: Context, _: str) -> Page:
    """Since the latest version or round's start after which anything changed."""
    state = context.state
    marks = [(version.seq, f"since v{version.number}") for version in state.versions]
    marks += [
        (one.seq, f"in round {one.number}" if one is state.round else f"since round {one.number} began")
        for one in state.rounds
    ]
    newest = max((step.stamp.seq for step in state.steps.values() if not step.seed), default=0)
    seq, since = max((mark for mark in marks if mark[0] < newest), default=(0, "so far"))
    found = diff(state.merge_only(lambda step: step.seed or step.stamp.seq < seq).artifact, state.artifact)
    latest = {change.item: change.stamp for change in state.artifact.history}
    lines = []
    for one in sorted(found, key=lambda one: -latest[one.item.id].seq if one.item.id in latest else 0):
        mark, look = glyphs.CHANGE[one.kind]
        detail = (
            one.item.text("kill_reason")
            if one.kind == "killed"
            else ", ".join(dict.fromkeys(spoken(f.field.partition(".")[0]) for f in one.fields))
        )
        text = spans(
            (f"{mark} {one.item.id} ", look), one.item.title, (f"  {detail}", "muted") if one.kind != "added" else None
        )
        lines.append(Line(text, (Ref("diff", f"{seq}..now", one.item.id),), item=one.item.id))
    return Page(
        spans(("Changes", "bold"), f" {since}"),
        lines,
        "None yet. Each reply's deltas show here as they merge; {broadcast} prompts the agents.",
    )


def difference(context: Context, span: str) -> Page:
    old, _, new = span.partition("..")
    before, after = (
        context.state if point == "now" else history.state_at(context.lab, context.thread, point)
        for point in (old, new)
    )
    found = diff(before.artifact, after.artifact)
    names = ["the start" if point == "0" else f"event {point}" if point.isdecimal() else point for point in (old, new)]
    title = spans(("Diff", "bold"), f" {names[0]} → {names[1]}", (f"  {counted(len(found), 'item')}", "muted"))
    return Page(title, list(diff_lines(found)), "No difference. {view} picks other points to compare.")


def diff_lines(found: Sequence[ItemDiff]) -> Iterator[Line]:
    for one in found:
        (mark, look), item_id = glyphs.CHANGE[one.kind], one.item.id
        about: dict[str, Any] = {"item": item_id, "agent": one.item.added.author, "targets": to_item(item_id)}
        yield Line(
            spans((f"{mark} {item_id} ", f"bold {look}"), (one.item.title, "bold"), (f"  {one.kind}", look)),
            wrap=2,
            **about,
        )
        for change in one.fields:
            for sign, tint, value in (("-", "bad", change.before), ("+", "good", change.after)):
                if value is not None and change.field not in ("killed", "killed_at"):
                    yield from prose(
                        shown_value(value),
                        (f"  {sign} ", tint),
                        (f"{spoken(change.field)}: ", "muted"),
                        look=tint,
                        indent=4,
                        field=change.field,
                        **about,
                    )
        yield Line(item=item_id)


def blame(context: Context, item_id: str) -> Page:
    item, lines, last = find_item(context.state, item_id), [], None
    for change in history.blame(context.state, item):
        stamp = change.stamp
        about: dict[str, Any] = {"item": item.id, "agent": stamp.author, "message": stamp.message}
        about["targets"] = () if stamp.message is None else (Ref("message", str(stamp.message)),)
        if stamp != last:
            source = "by a command" if stamp.message is None else f"in message {stamp.message}"
            lines += [
                *([Line()] if last else []),
                Line(
                    spans(
                        (hosts.shown(context.lab, stamp.author, stamp.seq), "bold"),
                        (f"  round {stamp.round}, {source}", "muted"),
                    ),
                    **about,
                ),
            ]
        lines += prose(
            shown_value(change.after), (f"  {spoken(change.field)}: ", "muted"), indent=4, field=change.field, **about
        )
        last = stamp
    return Page(spans(("History of ", "bold"), f"{item.id} {item.title}"), lines)
