"""The artifact: its items, and the history of every field."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cockpit.protocol.schema import SECTIONS, STAND_INS, TESTS, Section, id_number

_as_json = json.JSONEncoder(ensure_ascii=False, sort_keys=True).encode


class Stamp(NamedTuple):
    """Who made a change, and in which ledger event. `message` is the mail that carried it, if any."""

    seq: int = 0
    author: str = ""
    time: str = ""
    round: int = 0
    message: int | None = None


class Change(NamedTuple):
    """`field` is dotted for a key inside a map."""

    item: str
    field: str
    before: Any
    after: Any
    stamp: Stamp


class Conflict(NamedTuple):
    """One author overwrote what another wrote. The later value stands."""

    item: str
    field: str
    earlier: Any
    earlier_author: str
    later: Any
    stamp: Stamp


@dataclass(frozen=True, slots=True)
class Item:
    """Never changed in place, so artifacts can share it. `sources` says who last wrote each field."""

    id: str
    section: Section
    fields: dict[str, Any]
    added: Stamp = field(default=Stamp(), compare=False)
    sources: dict[str, Stamp] = field(default_factory=dict, compare=False)

    @property
    def killed(self) -> bool:
        return self.fields.get("killed") is True

    @property
    def state(self) -> str:
        return self.text(self.section.state or "")

    @property
    def title(self) -> str:
        return " ".join((self.text("name") or self.stated(self.section.main))[:200].split())

    @property
    def last_changed(self) -> int:
        """The latest event that wrote any of it."""
        return max(stamp.seq for stamp in (self.added, *self.sources.values()))

    def text(self, name: str) -> str:
        """A field as text, whatever type its author gave it."""
        value = self.fields.get(name, "")
        return value if type(value) is str else as_text(value)

    def stated(self, name: str) -> str:
        """Return a field as text, or else the field that stands in for it, as `command` does for `procedure`."""
        if (text := self.text(name)) or self.section is not TESTS or name not in STAND_INS:
            return text
        return self.text(STAND_INS[name])

    def strings(self, name: str) -> list[str]:
        if not (value := self.fields.get(name)):
            return []
        return list(map(as_text, value)) if isinstance(value, list) else [as_text(value)]

    def mapping(self, name: str) -> dict[str, Any]:
        value = self.fields.get(name)
        return value if isinstance(value, dict) else {}

    def to_json(self) -> dict[str, Any]:
        return {"id": self.id, "killed": self.killed, **self.fields}


@dataclass
class Artifact:
    items: dict[str, Item] = field(default_factory=dict)
    history: list[Change] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)

    def section(self, section: Section) -> list[Item]:
        """Its items, killed ones too, in order of id."""
        members = [item for item in self.items.values() if item.section is section]
        return sorted(members, key=lambda item: id_number(item.id))

    def live(self, section: Section) -> list[Item]:
        return [item for item in self.section(section) if not item.killed]

    def in_order(self) -> Iterator[Item]:
        for section in SECTIONS.values():
            yield from self.section(section)

    def scratch(self) -> "Artifact":
        """A copy of the items alone, to try deltas on."""
        return Artifact(dict(self.items))

    def sections_json(self) -> dict[str, list[dict[str, Any]]]:
        return {name: [item.to_json() for item in self.section(section)] for name, section in SECTIONS.items()}


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else _as_json(value)
