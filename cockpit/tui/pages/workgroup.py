"""The workgroup: where its members disagree, who holds what, and one entry whole."""

from collections.abc import Iterator

from cockpit.lab.hosts import titled
from cockpit.lab.names import OPERATOR
from cockpit.protocol.phrases import clip, minute_of, spoken
from cockpit.threads.workgroups import reading
from cockpit.tui.page import Line, Page, Ref
from cockpit.tui.pages.context import Context, cited, prose, to_item
from cockpit.tui.text import Part, spans
from cockpit.workgroup import render
from cockpit.workgroup.entry import names_entry
from cockpit.workgroup.events import Json

_LATEST = 50
_MOST = 100
_SIDES = {"holds": ("✓ holds   ", "good"), "rejects": ("✗ rejects ", "bad")}
_EMPTY = "Nothing has been posted. Agents post with their workgroup tools, or `cockpit workgroup post`."


def workgroup(context: Context, _: str) -> Page:
    asked = context.lab, context.thread, OPERATOR
    status, found = reading.status(*asked), reading.who_holds_what(*asked)
    latest = reading.list_entries(*asked, limit=_LATEST)
    disputes = [*(_disagreement(context, one) for one in found["disagreements"][:_MOST])]
    disputes += [_conflict(one) for one in found["conflicts"][:_MOST]]
    count = len(found["disagreements"]) + len(found["conflicts"])
    agreed = [Line(spans(("None.", "muted")))] if found["positions"] else []
    sections = [
        (_heading("Disagreements", len(disputes), count), [line for lines in disputes for line in lines] or agreed),
        ("Positions", [line for card in found["positions"] for line in _card(card)]),
        ("Members", [Line(spans(render.member(one)), wrap=2, agent=one["name"]) for one in status["members"]]),
        (_heading("Entries", len(latest["entries"]), status["entries"]), [*map(_row, reversed(latest["entries"]))]),
    ]
    lines = [] if status["entries"] else [*prose(_EMPTY, look="muted")]
    for heading, body in sections:
        lines += [*[Line()] * bool(lines), Line(spans((heading, "bold accent"))), *body] if body else []
    state = (f" {status['state']}", "muted" if status["state"] == "open" else "warn")
    title = spans(
        ("Workgroup", "bold"), state, (f" · view {status['view_version']}{' · blind' * status['blind']}", "muted")
    )
    return Page(title, lines, start=next((n for n, line in enumerate(lines) if line.targets), 0), previews=True)


def entry(context: Context, entry_id: str) -> Page:
    if not entry_id:
        return Page(spans(("Entry", "bold")), [], "The entry under the cursor is shown here, whole.")
    data = reading.get_entry(context.lab, context.thread, OPERATOR, entry_id)
    when = minute_of(data["time"])
    lines = [Line(spans((f"{_kind(data)} · {data['status']} · {when} UTC", "muted")), wrap=0), Line()]
    lines += [*prose(data["text"], agent=data["author"]), Line()]
    for name in render.FACETS:
        for value in given if isinstance(given := data.get(name, []), list) else [str(given)]:
            targets = to_item(value) if name == "about" and not names_entry(value) else _leads(value)
            lines.append(Line(spans((f"{spoken(name)} ", "muted"), value), targets, wrap=2))
    return Page(spans((data["id"], "bold"), f" by {data['author']}"), lines)


def _heading(name: str, shown: int, total: int) -> str:
    return name if shown == total else f"{name}: the newest {shown} of {total:,}"


def _leads(reference: str) -> tuple[Ref, ...]:
    return (Ref("entry", reference),) if names_entry(reference) else cited(reference)


def _kind(data: Json) -> str:
    return spoken(data["type"]).lower()


def _short(text: str) -> str:
    return clip(" ".join(text[:1000].split()), 240)


def _line(entry_id: str, *parts: Part, wrap: int | None = 2) -> Line:
    return Line(spans(*parts), _leads(entry_id) or to_item(entry_id), wrap=wrap)


def _disagreement(context: Context, data: Json) -> Iterator[Line]:
    subject = data["subject"]
    if data["kind"] == "rival_models":
        where = "" if subject == "." else f" of {subject}"
        yield _line(data["sides"][0]["side"], ("! ", "warn"), (f"Rival best models{where}", "bold"))
        for side in data["sides"]:
            who = ", ".join(one["member"] for one in side["members"])
            yield _line(side["side"], f"  {who} ", (f"{side['side']} {_short(side['text'])}", "muted"), wrap=None)
        return
    item = context.state.artifact.items.get(subject)
    yield _line(subject, ("! ", "warn"), (f"{subject} ", "bold"), _short(item.title if item else data.get("text", "")))
    for side in data["sides"]:
        for one in side["members"]:
            yield _line(one["entry"], "  ", _SIDES[side["side"]], one["member"], (f" {one['entry']}", "muted"))


def _conflict(data: Json) -> Iterator[Line]:
    about = f", about {', '.join(data['about'])}" if "about" in data else ""
    yield _line(data["id"], ("! ", "warn"), (f"{data['id']} ", "bold"), _short(data["text"]))
    yield _line(data["id"], (f"  open conflict, from {data['author']}{about}", "muted"))


def _card(card: Json) -> Iterator[Line]:
    entry_id, gone = card["entry"], "" if card["status"] == "active" else f" ({card['status']})"
    sure = f" · {card['confidence']:.0%}" if "confidence" in card else ""
    yield _line(entry_id, (card["member"], "bold"), (gone, "warn"), (f" {entry_id} {_kind(card)}{sure}", "muted"))
    yield _line(entry_id, f"  {_short(card['claim'])}")
    for name in ("holds", "rejects"):
        if others := [subject for subject in card[name] if subject != entry_id]:
            yield _line(entry_id, "  ", _SIDES[name], ", ".join(others), wrap=4)
    for name in ("evidence", "counterevidence", "ceiling", "scope"):
        if value := card.get(name):
            yield _line(
                entry_id, (f"  {name} ", "muted"), value if isinstance(value, str) else ", ".join(value), wrap=4
            )


def _row(data: Json) -> Line:
    look = "muted" if (ending := render.ending(data)) else ""
    author = titled(data["author"], data.get("operator", ""))
    head = (f"{data['id']} ", f"bold {look}".strip()), (f"{author} {ending}", "muted")
    return _line(data["id"], *head, (_short(data["text"]), look), wrap=None)
