"""The five faults that fail a contribution whatever its points. Mending the fault clears its gate."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cockpit.instruments.work import Work, has_potency_check
from cockpit.protocol.anchors import may_cite, texts_of
from cockpit.protocol.artifact import Item
from cockpit.protocol.lifecycle import is_merged
from cockpit.protocol.schema import RESEARCH_THREAD, SECTIONS

GATES = {
    "valid_json": "Every delta is valid JSON",
    "required_fields": "Every item has its required fields",
    "potency_check": "Every test has a potency check",
    "real_anchors": "Every citation exists",
    "kill_evidence": "Every kill rests on a result or a source",
}
# The operator writes the question, and a potency check has a gate of its own.
_REQUIRED = {
    name: [field.name for field in section.listed if field.required and field.name != "potency_check"]
    for name, section in SECTIONS.items()
    if section is not RESEARCH_THREAD
}


class Fault(NamedTuple):
    gate: str
    author: str
    item: str
    reason: str


def faults(work: Work, unreadable: Iterable[tuple[str, int | None]] = ()) -> list[Fault]:
    """`unreadable` is the author and the message of each delta that was not JSON and has not been sent again."""
    found = [Fault("valid_json", author, "", f"message {message} holds bad JSON") for author, message in unreadable]
    for item in work.artifact.items.values():
        if is_merged(item):
            continue
        if missing := [] if item.killed else missing_fields(item):
            found.append(Fault("required_fields", item.added.author, item.id, f"{item.id} has no {', '.join(missing)}"))
        if may_cite(str(item.fields)):
            found += _fake_anchors(work, item)
        for place in [] if item.killed else work.sources.fake_places(item.strings("anchors")):
            author = item.sources.get("anchors", item.added).author
            found.append(Fault("real_anchors", author, item.id, f"{item.id} cites {place}, which does not exist"))
    found += [
        Fault("potency_check", test.added.author, test.id, f"{test.id} has no potency check")
        for test in work.tests
        if not has_potency_check(test)
    ]
    return found + [
        Fault("kill_evidence", kill.text("killed_by"), kill.id, f"{kill.id}'s kill cites no result and no source")
        for kill in work.kills
        if not work.grounds(kill)
    ]


def missing_fields(item: Item) -> list[str]:
    return [name for name in _REQUIRED.get(item.section.name, ()) if not item.stated(name)]


def _fake_anchors(work: Work, item: Item) -> Iterator[Fault]:
    """Each is laid at the door of whoever wrote it, who may not be the item's author."""
    text = item.text("kill_reason") if item.killed else "\n".join(texts_of(item))
    for anchor in dict.fromkeys(work.sources.fake(text)):
        changes = (change for change in work.artifact.history if change.item == item.id)
        stamp = next((one.stamp for one in changes if anchor in work.sources.fake(str(one.after))), item.added)
        yield Fault("real_anchors", stamp.author, item.id, f"{item.id} cites {anchor}, which does not exist")
