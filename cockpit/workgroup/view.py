"""A group as one reader may see it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from cockpit.errors import CockpitError, Refused
from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import sha256_hex
from cockpit.workgroup import events as e
from cockpit.workgroup.group import Entry, Group, clip, entry_number
from cockpit.workgroup.members import Member

_LISTED_CHANGES = 20
_CHANGE_CHARACTERS = 200


@dataclass
class View:
    """Good until the ledger is next read: it shares the group's fold.

    `blind` is the `seq` that opened a round which is still sealed. Agents' entries of that round, and what they
    resolve or supersede, then exist only for their authors and the operator.
    """

    thread: str
    group: Group
    latest: int
    members: Mapping[str, Member]
    reader: Member
    blind: int | None = None
    thread_closed: bool = False

    @property
    def state(self) -> str:
        return "closed" if self.thread_closed else self.group.state

    @cached_property
    def entries(self) -> Mapping[int, Entry]:
        """By number, oldest first."""
        if self.blind is None or self.reader.name == OPERATOR:
            return self.group.entries
        trusted = (self.reader.name, OPERATOR)
        return {n: one for n, one in self.group.entries.items() if one.seq < self.blind or one.author in trusted}

    @cached_property
    def version(self) -> int:
        """What is hidden does not count until it is revealed, so it neither shows nor makes a write stale."""
        return self.latest - (len(self.group.entries) - len(self.entries))

    @cached_property
    def ended(self) -> dict[int, Entry]:
        """By an entry's number, the first entry that resolved or superseded it."""
        return {
            target: entry
            for entry in reversed(list(self.entries.values()))
            if (target := entry.body.resolves or entry.body.supersedes)
        }

    @cached_property
    def standing(self) -> list[Entry]:
        ended = self.ended
        return [entry for number, entry in self.entries.items() if number not in ended]

    def get(self, written: str) -> Entry:
        if entry := self.entries.get(entry_number(written) or 0):
            return entry
        blind = " while the round is blind" if self.blind and self.reader.name != OPERATOR else ""
        cause = f"There is no entry {written[:40]!r} in {self.thread}{blind}."
        raise CockpitError("UNKNOWN_ENTRY", f"{cause} `cockpit workgroup list` shows them.")

    def status_of(self, entry: Entry) -> str:
        ender = self.ended.get(entry.body.version)
        return "standing" if ender is None else "resolved" if ender.body.resolves else "superseded"

    def show(self, entry: Entry, *, whole: bool = False) -> e.Json:
        data = entry.to_json(whole=whole)
        if ender := self.ended.get(entry.body.version):
            data[f"{self.status_of(entry)}_by"] = ender.id
        return data | {"status": self.status_of(entry)} if whole else data

    def check_current(self, read: int) -> None:
        if read == self.version:
            return
        fix = f"Read the context again and reconsider, then write with version {self.version}."
        if not 0 <= read < self.version:
            raise Stale(f"The view is at version {self.version}, and has never been at {read}. {fix}", self.version, [])
        changes = self.changes_since(read)
        listed = changes[-_LISTED_CHANGES:]
        lines = [f"… {len(changes) - len(listed)} earlier changes"] * (len(changes) > len(listed))
        lines += [f"{change['by']}: {change['summary']}" for change in listed]
        what = "".join(f"\n- {line}" for line in lines) or "\n- a change that has been redacted"
        raise Stale(f"The view has moved from version {read} to {self.version}:{what}\n{fix}", self.version, listed)

    def changes_since(self, read: int) -> list[e.Json]:
        # A version from a blind round left out the rivals' entries, wherever in the round they came.
        blind = next((one.body.blind for n, one in self.group.entries.items() if n > read and one.body.blind), None)
        first = next((n for n, one in self.group.entries.items() if blind and one.body.blind == blind), read)
        changes = [
            {"version": number, "by": entry.author, "entry": entry.id, "summary": _summary(entry)}
            for number, entry in self.entries.items()
            if number > read or (number >= first and blind and entry.body.blind == blind and self._rival(entry))
        ]
        changes += [
            {"version": act.version, "by": event.actor, "summary": describe(act)}
            for event, act in self.group.acts
            if act.version > read
        ]
        return sorted(changes, key=lambda change: change["version"])

    def _rival(self, entry: Entry) -> bool:
        return entry.author not in (self.reader.name, OPERATOR) and self.reader.name != OPERATOR


class Stale(Refused):
    def __init__(self, message: str, version: int, changes: list[e.Json]) -> None:
        super().__init__("CONTEXT_STALE", message)
        self.details = {"view_version": version, "changes": changes}


def describe(act: e.Change) -> str:
    if isinstance(act, e.MemberJoined):
        return f"{act.name} joined as {act.role}"
    if isinstance(act, e.MemberLeft):
        return f"{act.name} {'was revoked' if act.revoked else 'left'}"
    return f"the group is {act.state}" if isinstance(act, e.StateSet) else "the context's budget was set"


def _summary(entry: Entry) -> str:
    data = entry.to_json(characters=4 * _CHANGE_CHARACTERS)
    ends = "".join(f", {verb} {data[verb]}" for verb in ("resolves", "supersedes") if verb in data)
    return f"{entry.id} {data['type']}{ends}: {clip(' '.join(data['text'].split()), _CHANGE_CHARACTERS)}"


def digest(data: object) -> str:
    return sha256_hex(json.dumps(data, sort_keys=True).encode())


def view_digest(view: View) -> str:
    """Of all that the group's own events say, whoever is reading."""
    group = view.group
    entries = [entry.to_json(whole=True) for entry in group.entries.values()]
    terms = [
        [name, seq, one.role, one.scopes, one.expires, one.granted_by] for name, (seq, one) in group.joined.items()
    ]
    gone = [[name, seq, one.revoked] for name, (seq, one) in group.left.items()]
    return digest([view.thread, view.latest, group.state, terms, gone, entries])
