"""Reading a group and adding to it. A large group's entries are cached, since each command is a new process."""

import marshal
import sys
import zlib
from contextlib import suppress
from itertools import repeat
from pathlib import Path

from cockpit import __version__
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.ledger.events import Event
from cockpit.ledger.ledger import Ledger
from cockpit.workgroup.entry import Entry
from cockpit.workgroup.events import Change
from cockpit.workgroup.group import Charter, Group

# A cache with any other stamp is passed over.
_STAMP = (
    f"workgroup cache 1, cockpit {__version__}, {sys.implementation.cache_tag}, {' '.join(Entry._fields)}\n".encode()
)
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


def _path(lab: Lab, thread: str) -> Path:
    return lab.cache / "workgroups" / thread


def _history(lab: Lab, seq: int) -> tuple[str, int]:
    """Only a redaction changes how a history reads."""
    return lab.ledger.mark(seq), lab.ledger.last_redaction()


def _save(lab: Lab, thread: str, group: _Kept) -> None:
    group.saved, rows = len(group.entries), [*map(tuple, group.entries.values())]
    data = marshal.dumps((thread, group.seen, _history(lab, group.seen), group.version, rows))
    # If a redaction has come since the entries were read, the ledger has dropped this fold.
    if lab.ledger.fold(_Kept, thread) is group:
        with suppress(OSError):
            write_whole(_path(lab, thread), _STAMP + zlib.crc32(data).to_bytes(4) + data)


def _restored(lab: Lab, thread: str) -> _Kept:
    group, path = _Kept(), _path(lab, thread)
    with suppress(OSError):
        content = memoryview(path.read_bytes())
        data = content[len(_STAMP) + 4 :]
        if content[: len(_STAMP) + 4] == _STAMP + zlib.crc32(data).to_bytes(4):
            named, seen, history, version, rows = marshal.loads(data)
            if named == thread and history == _history(lab, seen):
                for event, act in lab.ledger.fold_until(Charter, thread, seen).acts:
                    group.apply(event, act)
                group.entries = {row[0]: row for row in map(tuple.__new__, repeat(Entry), rows)}
                group.seen, group.version, group.saved = seen, version, len(rows)
                return group
        path.unlink()
    return group
