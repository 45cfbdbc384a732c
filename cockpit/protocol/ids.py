"""Assigns ids to new items, and resolves the ids and names by which authors refer to items."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from cockpit.protocol.artifact import Artifact
from cockpit.protocol.deltas import BadDelta, Delta, excerpt
from cockpit.protocol.links import ID_FIELDS, KEYED_FIELDS, LIST_FIELDS
from cockpit.protocol.payloads import Repairs, is_diff
from cockpit.protocol.schema import ITEM_ID, SECTIONS, TESTS, WORKSPACE, id_number, session_in, short_id

_ID_LIKE = re.compile(r"(?<![\w#-])(?:DT|[HPTAXC])(?:\d{1,9}|-[A-Za-z0-9][\w-]{0,60})(?![\w-])")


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
            if delta.alias:
                key = _alias_key(delta.alias)
                self.aliases[key] = self.aliases.get(key, {}) | {author: (delta.target, round_number)}

    def copy(self) -> "IdBook":
        return IdBook(dict(self.highest), dict(self.aliases))


def _alias_key(alias: str) -> str:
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
    # What the middle of this thread's compound ids may be, in lower case. Empty accepts any.
    sessions: Collection[str] = ()
    # Ids that this message's new items took, although their author numbered those items otherwise.
    renumbered: Collection[str] = ()
    _names: dict[str, str | None] | None = None

    def resolve(self, written: str) -> str | None:
        key, real = _alias_key(written.strip()), short_id(written)
        if self.sessions and session_in(written).casefold() not in ("", *self.sessions):
            real = None
        coined = self.book.aliases.get(key, {})
        # A new round shows everyone the real ids, so an older alias yields to a real id that is spelled the same.
        if (own := coined.get(self.author)) and (own[1] == self.round or real not in self.artifact.items):
            return own[0]
        if real in self.renumbered:
            cause = f"{excerpt(written)} names none of the items that you added, and one of those became {real}"
            raise BadDelta("UNCLEAR_REFERENCE", cause, "Send this delta again, after the item that it refers to.")
        if real:
            return real
        if len(coined) == 1:
            return next(iter(coined.values()))[0]
        return self._by_name().get(key)

    def rewrite(self, delta: Delta, repairs: Repairs) -> Delta:
        """The delta with real ids in its target and in the fields that point at items."""

        def real(written: Any) -> Any:
            found = self.resolve(written) if isinstance(written, str) else None
            if found and found != written:
                repairs.append(("REFERENCE", f"read {excerpt(written)} as {found}"))
            return found or written

        def in_prose(found: re.Match[str]) -> str:
            # Only declared aliases: `C-3` or `H-bond` in a sentence is not ours to respell.
            return str(real(found[0])) if _alias_key(found[0]) in self.book.aliases else found[0]

        def real_key(key: str) -> str:
            """A key may say more than the id, as `H1 (cache)` does."""
            found = str(real(key))
            return ITEM_ID.sub(in_prose, key) if found == key and not short_id(key) else found

        payload = dict(delta.payload)
        for name, value in delta.payload.items():
            if name in KEYED_FIELDS and isinstance(value, dict):
                payload[name] = {real_key(key): member for key, member in value.items()}
                if len(payload[name]) < len(value):
                    cause = f"two keys of {name} stand for the same item"
                    raise BadDelta("UNCLEAR_REFERENCE", cause, "Give each hypothesis one key.")
            elif name in LIST_FIELDS and isinstance(value, list):
                payload[name] = [real(member) for member in value]
            elif name in ID_FIELDS or (name == "patch" and _names_an_item(delta, value)):
                payload[name] = real(value)
            elif name in ("discriminates", "load", "reason") and isinstance(value, str):
                payload[name] = _ID_LIKE.sub(in_prose, value)
        target = delta.target if delta.operation == "ADD" else real(delta.target)
        if delta.operation != "ADD" and target.isdecimal() and ITEM_ID.fullmatch(f"H{target}"):
            target = real(SECTIONS[delta.section].prefix + target)
        unchanged = target == delta.target and payload == delta.payload
        return delta if unchanged else delta.model_copy(update={"payload": payload, "target": target})

    def _by_name(self) -> dict[str, str | None]:
        if self._names is None:
            self._names = {}
            for item in self.artifact.items.values():
                if name := item.text("name").casefold():
                    self._names[name] = None if name in self._names else item.id
        return self._names
