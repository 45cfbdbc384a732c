"""Assigns ids to new items, and resolves the ids and names by which authors refer to items."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cockpit.protocol.artifact import Artifact
from cockpit.protocol.deltas import BadDelta, Delta, excerpt
from cockpit.protocol.links import ID_FIELDS, KEYED_FIELDS, LIST_FIELDS, PROSE_FIELDS
from cockpit.protocol.numbering import Numbering
from cockpit.protocol.payloads import Repairs, is_diff
from cockpit.protocol.schema import ITEM_ID, SECTIONS, TESTS, WORKSPACE, id_number, session_in, short_id

_ID_LIKE = re.compile(
    r"(?:(?<![\w#-])|(?<=\d-))(?:DT|[HPTAXC])(?:\d{1,9}[a-z]?(?!\w)|-[A-Za-z0-9][\w-]{0,60}(?![\w-]))"
)


@dataclass
class IdBook:
    """Every id ever issued in a thread, and every alias. An undo never takes one back, so none is reused."""

    highest: dict[str, int] = field(default_factory=dict)
    # alias -> author -> (real id, the round in which it was coined)
    aliases: dict[str, dict[str, tuple[str, int]]] = field(default_factory=dict)

    def next_id(self, section: str) -> str:
        return f"{SECTIONS[section].prefix}{self.highest.get(section, 0) + 1}"

    def note(self, delta: Delta, author: str, round_number: int) -> None:
        if delta.operation == "ADD":
            self.highest[delta.section] = max(self.highest.get(delta.section, 0), id_number(delta.target))
            for key in map(alias_key, delta.aliases):
                self.aliases[key] = self.aliases.get(key, {}) | {author: (delta.target, round_number)}

    def coined_by(self, author: str) -> dict[str, list[str]]:
        """Return an author's aliases, by the real id that they stand for."""
        found: dict[str, list[str]] = {}
        for key, authors in self.aliases.items():
            if author in authors:
                found.setdefault(authors[author][0], []).append(key)
        return found

    def copy(self) -> "IdBook":
        return IdBook(dict(self.highest), dict(self.aliases))


def alias_key(alias: str) -> str:
    return alias.casefold() if session_in(alias) else short_id(alias) or alias.casefold()


def _names_an_item(delta: Delta, patch: Any) -> bool:
    return delta.section == TESTS.name and patch != WORKSPACE and not is_diff(patch)


@dataclass
class Resolver:
    """Reads references as one author meant them."""

    book: IdBook
    artifact: Artifact
    author: str
    round: int
    numbering: Numbering
    # What the middle of this thread's compound ids may be, in lower case. Empty accepts any.
    sessions: Collection[str] = ()
    # Ids that this message's new items took, although their author numbered those items otherwise.
    renumbered: Collection[str] = ()
    # Aliases that this message gives to more than one item, with those items.
    shared: Mapping[str, Sequence[str]] = field(default_factory=dict)
    _names: dict[str, str | None] | None = None

    def resolve(self, written: str) -> str | None:
        key, real = alias_key(written.strip()), short_id(written)
        if self.sessions and session_in(written).casefold() not in ("", *self.sessions):
            real = None
        if key in self.shared:
            raise self.numbering.unclear(written, self.shared[key])
        coined = self.book.aliases.get(key, {})
        if (own := coined.get(self.author)) and (self._still_holds(*own) or not self._was_shown(real)):
            return own[0]
        if real in self.renumbered:
            cause = f"{excerpt(written)} names none of the items that you added, and one of those became {real}"
            raise BadDelta("UNCLEAR_REFERENCE", cause, "Send it again, after the item that it refers to.")
        if real == "RT" or (real and session_in(written) and not self._is_hidden(real)):
            return real
        if real:
            return self.numbering.meaning(real)
        if len(others := [target for target, _ in coined.values() if not self._is_hidden(target)]) == 1:
            return others[0]
        return self._by_name().get(key)

    def rewrite(self, delta: Delta, repairs: Repairs) -> tuple[Delta, dict[str, BadDelta]]:
        """Return the delta with real ids, and the fields in which an id is unclear. An unclear target raises."""
        target = delta.target
        if delta.operation != "ADD":
            is_number = target.isdecimal() and ITEM_ID.fullmatch(f"H{target}")
            target = self._real(SECTIONS[delta.section].prefix + target if is_number else target, repairs)
        payload, unclear = dict(delta.payload), {}
        for name, value in delta.payload.items():
            try:
                payload[name] = self._field(delta, name, value, repairs)
            except BadDelta as error:
                # A reason is only read by people, and the kill that it explains is clear.
                if name != "reason":
                    unclear[name] = error
        unchanged = target == delta.target and payload == delta.payload
        return delta if unchanged else delta.model_copy(update={"payload": payload, "target": target}), unclear

    def _field(self, delta: Delta, name: str, value: Any, repairs: Repairs) -> Any:
        if name in KEYED_FIELDS and isinstance(value, dict):
            keyed = {self._reference(key, repairs): member for key, member in value.items()}
            if len(keyed) < len(value):
                cause = f"two keys of {name} stand for the same item"
                raise BadDelta("UNCLEAR_REFERENCE", cause, "Give each hypothesis one key.")
            return keyed
        if name in LIST_FIELDS and isinstance(value, list):
            return [self._reference(member, repairs) for member in value]
        if name in ID_FIELDS or (name == "patch" and _names_an_item(delta, value)):
            return self._reference(value, repairs)
        return self._prose(value, repairs) if name in PROSE_FIELDS and isinstance(value, str) else value

    def _reference(self, written: Any, repairs: Repairs) -> Any:
        """Return a reference with its real id. It may say more than the id, as `H1 (cache)` does."""
        if not isinstance(written, str):
            return written
        if short_id(written) or self.resolve(written):
            return self._real(written, repairs)
        return self._prose(written, repairs)

    def _prose(self, text: str, repairs: Repairs) -> str:
        def real(found: re.Match[str]) -> str:
            # `C-3` or `H-bond` in a sentence is not ours to respell, unless it was declared.
            is_id = alias_key(found[0]) in self.book.aliases or found[0] in self.artifact.items
            return self._real(found[0], repairs) if is_id or found[0] in self.numbering.hints.values() else found[0]

        return _ID_LIKE.sub(real, text)

    def _real(self, written: str, repairs: Repairs) -> str:
        found = self.resolve(written)
        if found and found != written:
            repairs.append(("REFERENCE", f"read {excerpt(written)} as {found}"))
        return found or written

    def _still_holds(self, item_id: str, coined_in: int) -> bool:
        """Say whether an alias wins over a real id that is spelled the same: until a prompt shows its item."""
        return coined_in == self.round and (item_id in self.numbering.own or item_id not in self.artifact.items)

    def _was_shown(self, item_id: str | None) -> bool:
        return item_id in self.artifact.items and not self._is_hidden(item_id)

    def _is_hidden(self, item_id: str | None) -> bool:
        return self.numbering.blind and item_id in self.numbering.unseen

    def _by_name(self) -> dict[str, str | None]:
        if self._names is None:
            self._names = {}
            for item in self.artifact.items.values():
                if (name := item.text("name").casefold()) and not self._is_hidden(item.id):
                    self._names[name] = None if name in self._names else item.id
        return self._names
