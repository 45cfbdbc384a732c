"""What differs between two artifacts, by item and field."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from cockpit.protocol.artifact import Artifact, Item, as_text


class FieldDiff(NamedTuple):
    field: str
    before: Any
    after: Any


class ItemDiff(NamedTuple):
    item: Item
    kind: Literal["added", "removed", "killed", "changed"]
    fields: list[FieldDiff]

    def to_json(self) -> dict[str, Any]:
        fields = [change._asdict() for change in self.fields]
        return {"item": self.item.id, "title": self.item.title, "change": self.kind, "fields": fields}

    def summary(self) -> str:
        detail = ""
        if self.kind == "killed":
            detail = f": {self.item.text('kill_reason')}"
        elif self.kind == "changed":
            detail = ": " + ", ".join(
                f"{change.field} is now {as_text(change.after)}"
                if change.field in ("state", "status")
                else change.field
                for change in self.fields
            )
        return f"{self.item.id} ({self.item.title}) {self.kind}{detail}"


def diff(old: Artifact, new: Artifact) -> list[ItemDiff]:
    found = []
    either = old.items | new.items
    touched = {key: item for key, item in either.items() if old.items.get(key) is not new.items.get(key)}
    for item in Artifact(touched).in_order():
        before, after = old.items.get(item.id), new.items.get(item.id)
        fields = list(_fields(before.fields if before else {}, after.fields if after else {}, ""))
        if before is None or after is None:
            found.append(ItemDiff(item, "added" if before is None else "removed", fields))
        elif fields:
            found.append(ItemDiff(item, "killed" if after.killed and not before.killed else "changed", fields))
    return found


def _fields(old: dict[str, Any], new: dict[str, Any], prefix: str) -> Iterator[FieldDiff]:
    for key in old | new:
        before, after = old.get(key), new.get(key)
        if isinstance(before or {}, dict) and isinstance(after or {}, dict) and (before or after):
            yield from _fields(before or {}, after or {}, f"{prefix}{key}.")
        elif before != after:
            yield FieldDiff(prefix + key, before, after)
