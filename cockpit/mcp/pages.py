"""Bounds every reply. What does not fit waits behind a cursor, so nothing is lost and no call is made twice."""

import json
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cockpit.errors import CockpitError

REPLY_BYTES = 10_000
_KEPT_CURSORS = 256
# Less room than this is not worth starting a value in.
_LEAST = 200
# Kept free for the list of what was cut, and of that, for the words around the list.
_NOTES_BYTES, _FRAME_BYTES = 800, 120


@dataclass(frozen=True)
class Listing:
    """A list of which a page holds at most `limit`. Only what is on a page is ever passed to `show`."""

    items: Sequence[Any]
    show: Callable[[Any], Any] = lambda item: item
    limit: int | None = None
    start: int = 0


@dataclass(frozen=True)
class _Tail:
    """The rest of a text, with no copy of it for each page."""

    text: str
    start: int


@dataclass
class Page:
    value: Any
    # For each part that was cut: where it is, how much is left, and its cursor.
    more: list[dict[str, Any]]


def as_json(value: Any) -> str:
    return (
        json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=_plain).encode(errors="replace").decode()
    )


def _plain(value: Any) -> Any:
    return [value.show(item) for item in value.items[value.start :]] if isinstance(value, Listing) else str(value)


def _size(value: Any) -> int:
    return len(as_json(value).encode())


def _need(value: Any, most: int) -> int:
    """Roughly its size, without looking at much more than `most` of it."""
    if isinstance(value, Listing | _Tail):
        return most
    if not isinstance(value, dict | list | tuple):
        return _size(value[: max(most, 0)] if isinstance(value, str) else value)
    total = 2
    for member in value.items() if isinstance(value, dict) else value:
        if (total := total + _need(member, most - total) + 1) > most:
            break
    return total


class Pages:
    def __init__(self) -> None:
        self._rest: dict[str, Any] = {}

    def first(self, value: Any) -> Page:
        cutter = _Cutter()
        shown = cutter.fit(value, REPLY_BYTES - _NOTES_BYTES, "")
        more = [
            {"of": place or "result", "left": left, "cursor": secrets.token_hex(4)} for place, _, left in cutter.cuts
        ]
        if _size([shown, more]) > REPLY_BYTES - _FRAME_BYTES:
            # A shape that can't be cut along its own lines, such as a vast key, is paged as text.
            return self.first({"json_text": as_json(value)})
        self._rest |= {note["cursor"]: cut[1] for note, cut in zip(more, cutter.cuts, strict=True)}
        while len(self._rest) > _KEPT_CURSORS:
            del self._rest[next(iter(self._rest))]
        return Page(json.loads(as_json(shown)), more)

    def behind(self, cursor: str) -> Any:
        """Asking twice gives the same."""
        if (cursor := cursor.strip()) not in self._rest:
            cause = f"There is no cursor {cursor[:40]!r}: it is mistyped, old, or from before this server started."
            raise CockpitError("UNKNOWN_CURSOR", f"{cause} Make the first call again.")
        return self._rest[cursor]


class _Cutter:
    def __init__(self) -> None:
        self.cuts: list[tuple[str, Any, str]] = []

    def fit(self, value: Any, room: int, place: str) -> Any:
        if isinstance(value, str | _Tail):
            return self._text(value if isinstance(value, _Tail) else _Tail(value, 0), room, place)
        if isinstance(value, dict):
            return self._object(value, room, place)
        if isinstance(value, Listing | list | tuple):
            return self._list(value if isinstance(value, Listing) else Listing(value), room, place)
        return value

    def _text(self, tail: _Tail, room: int, place: str) -> str:
        head, length = tail.text[tail.start : tail.start + max(room, 0)], len(tail.text) - tail.start
        while head and (size := _size(head)) > room:
            head = head[: min(len(head) - 1, len(head) * room // size)]
        if len(head) == length:
            return head
        if (line_end := head.rfind("\n") + 1) > len(head) * 3 // 4:
            head = head[:line_end]
        rest = replace(tail, start=tail.start + len(head))
        self.cuts.append((place, {"text": rest}, f"{length - len(head)} characters"))
        return head

    def _list(self, listing: Listing, room: int, place: str) -> list[Any]:
        shown: list[Any] = []
        for index in range(listing.start, len(listing.items))[: listing.limit]:
            item = listing.show(listing.items[index])
            if (size := _size(item) + 1) > room - 2:
                # Only an item that no page could hold is itself cut.
                if not shown and room >= _LEAST:
                    shown.append(self.fit(item, room - 2, f"{place}[0]"))
                break
            shown.append(item)
            room -= size
        if left := len(listing.items) - listing.start - len(shown):
            self.cuts.append((place, replace(listing, start=listing.start + len(shown)), f"{left} items"))
        return shown

    def _object(self, members: dict[Any, Any], room: int, place: str) -> dict[Any, Any]:
        """Small members stay whole. The large ones take the room that is left, in their order."""
        room -= _size(dict.fromkeys(members, 0)) - len(members)
        large = {key for key, value in members.items() if _need(value, room) >= room // len(members)}
        shown, waiting = {}, len(large)
        for key in sorted(members, key=large.__contains__):
            waiting -= key in large
            shown[key] = self.fit(members[key], room - waiting * _LEAST, f"{place}.{key}".lstrip("."))
            room -= _size(shown[key])
        return {key: shown[key] for key in members}
