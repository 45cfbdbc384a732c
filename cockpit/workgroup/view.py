"""A group as one reader may see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic_core import to_json

from cockpit.errors import CockpitError, Refused
from cockpit.lab.names import OPERATOR
from cockpit.ledger.events import sha256_hex
from cockpit.ledger.ledger import Ledger
from cockpit.protocol.phrases import clip
from cockpit.workgroup import events as e
from cockpit.workgroup.entry import Entry, briefs, describe, entry_number
from cockpit.workgroup.group import Group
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
        return {entry.ends: entry for entry in reversed([one for one in self.entries.values() if one.ends])}

    @cached_property
    def standing(self) -> list[Entry]:
        ended, entries = self.ended, self.entries.values()
        return [entry for entry in entries if entry.number not in ended] if ended else list(entries)

    def get(self, written: str) -> Entry:
        if entry := self.entries.get(entry_number(written) or 0):
            return entry
        blind = " while the round is blind" if self.blind and self.reader.name != OPERATOR else ""
        cause = f"There is no entry {written[:40]!r} in {self.thread}{blind}."
        raise CockpitError("UNKNOWN_ENTRY", f"{cause} `cockpit workgroup list` shows them.")

    def status_of(self, entry: Entry) -> str:
        ender = self.ended.get(entry.number)
        return "standing" if ender is None else "resolved" if ender.resolves else "superseded"

    def show(self, entries: Sequence[Entry]) -> list[e.Json]:
        """In their short forms."""
        shown, ended = briefs(entries), self.ended
        for entry, data in zip(entries, shown, strict=True):
            if entry.number in ended:
                data[f"{self.status_of(entry)}_by"] = ended[entry.number].id
        return shown

    def whole(self, ledger: Ledger, entry: Entry) -> e.Json:
        event = ledger.get(entry.seq)
        assert event is not None
        data, status = describe(event, event.body(e.EntryPosted), whole=True), self.status_of(entry)
        ender = self.ended.get(entry.number)
        return data | ({f"{status}_by": ender.id} if ender else {}) | {"status": status}

    def check_current(self, read: int) -> None:
        if read == self.version:
            return
        fix = f"Read the context again and reconsider, then write with version {self.version}."
        if not 0 <= read < self.version:
            raise Stale(f"The view is at version {self.version}, and has never been at {read}. {fix}", self.version, [])
        changes = self._changes_since(read)
        listed = [_change(*change) for change in changes[-_LISTED_CHANGES:]]
        lines = [f"… {len(changes) - len(listed)} earlier changes"] * (len(changes) > len(listed))
        lines += [f"{change['by']}: {change['summary']}" for change in listed]
        what = "".join(f"\n- {line}" for line in lines) or "\n- a change that has been redacted"
        raise Stale(f"The view has moved from version {read} to {self.version}:{what}\n{fix}", self.version, listed)

    def _changes_since(self, read: int) -> list[tuple[int, str, Entry | e.Change]]:
        # A version from a blind round left out the rivals' entries, wherever in that round they came.
        after = next((one for one in self.group.entries.values() if one.number > read), None)
        blind, trusted = after and after.blind, (self.reader.name, OPERATOR)
        changes: list[tuple[int, str, Entry | e.Change]] = [
            (one.number, one.author, one)
            for one in self.entries.values()
            if one.number > read or (blind and one.blind == blind and one.author not in trusted)
        ]
        changes += [(act.version, event.actor, act) for event, act in self.group.acts if act.version > read]
        return sorted(changes, key=lambda change: change[0])


class Stale(Refused):
    def __init__(self, message: str, version: int, changes: list[e.Json]) -> None:
        super().__init__("CONTEXT_STALE", message)
        self.details = {"view_version": version, "changes": changes}


def _change(version: int, actor: str, what: Entry | e.Change) -> e.Json:
    about = {"entry": what.id, "summary": _summary(what)} if isinstance(what, Entry) else {"summary": _told(what)}
    return {"version": version, "by": actor} | about


def _told(act: e.Change) -> str:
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
    """Of its JSON in UTF-8, with no spaces and the keys in their order."""
    return sha256_hex(to_json(data))


def view_digest(view: View) -> str:
    """Of all that the group's own events say, whoever is reading."""
    group = view.group
    entries = [[entry.seq, entry.brief] for entry in group.entries.values()]
    terms = [
        [name, seq, one.role, one.scopes, one.expires, one.granted_by] for name, (seq, one) in group.joined.items()
    ]
    gone = [[name, seq, one.revoked] for name, (seq, one) in group.left.items()]
    return digest([view.thread, view.latest, group.state, terms, gone, entries])
