"""Reading a group and adding to it. A large group's entries are cached, since each command is a new process."""

import marshal
import sys
from itertools import repeat

from cockpit.lab import caches
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Event
from cockpit.ledger.ledger import Ledger
from cockpit.workgroup.entry import Entry
from cockpit.workgroup.events import Change
from cockpit.workgroup.group import Charter, Group

_EDITION = f"2 {sys.implementation.cache_tag} {' '.join(Entry._fields)}"
_WORTH_SAVING = 200


class _Kept(Group):
    # How many entries it had when it was last saved.
    saved = 0


def group_of(lab: Lab, thread: str) -> Group:
    group = lab.ledger.fold(_Kept, thread, start=lambda: _restored(lab, thread))
    if len(group.entries) - group.saved >= _WORTH_SAVING:
        _save(lab, thread, group)
    return group


def latest_version(ledger: Ledger, thread: str, group: Group, until: int | None = None) -> int:
    """A redacted change keeps its version, which is therefore never used twice."""
    version = group.version
    while (event := ledger.find(_key(thread, version + 1))) and event.seq <= (until or ledger.last_redaction()):
        version += 1
    return version


def record(lab: Lab, thread: str, actor: str, change: Change) -> Event:
    """Append a change as the next version."""
    with lab.ledger.transaction():
        change.version = latest_version(lab.ledger, thread, group_of(lab, thread), lab.ledger.head()) + 1
        return lab.ledger.append(change, actor=actor, thread=thread, once=_key(thread, change.version))


def _key(thread: str, version: int) -> str:
    return f"workgroup:{thread}:{version}"


def _save(lab: Lab, thread: str, group: _Kept) -> None:
    group.saved, rows = len(group.entries), [*map(tuple, group.entries.values())]
    data = marshal.dumps((thread, lab.ledger.last_redaction(), group.version, rows))
    # If a redaction has come since the entries were read, the ledger has dropped this fold.
    if lab.ledger.fold(_Kept, thread) is group:
        caches.save(lab, f"workgroups/{thread}", _EDITION, group.seen, data)


def _restored(lab: Lab, thread: str) -> _Kept:
    group, name = _Kept(), f"workgroups/{thread}"
    if cached := caches.load(lab, name, _EDITION):
        seen, (named, redaction, version, rows) = cached[0], marshal.loads(cached[1])
        if (named, redaction) == (thread, lab.ledger.last_redaction()):
            for event, act in lab.ledger.fold_until(Charter, thread, seen).acts:
                group.apply(event, act)
            group.entries = {row[0]: row for row in map(tuple.__new__, repeat(Entry), rows)}
            group.seen, group.version, group.saved = seen, version, len(rows)
            return group
    # It may hold words that have since been redacted.
    caches.discard(lab, name)
    return group
