"""Moving a lab's ledger from one store to another.

The copy takes no writes until the original takes none. So a kill at any moment leaves at most one of them open, and
the same command finishes the move.
"""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from cockpit.errors import CockpitError, Refused
from cockpit.lab import places, stores
from cockpit.lab.files import is_locked, locked
from cockpit.lab.lab import Lab
from cockpit.lab.record.audit import Audit
from cockpit.lab.record.sealing import require
from cockpit.lab.stores import Home
from cockpit.ledger.durable import sync
from cockpit.ledger.keys import EnrolmentSet
from cockpit.ledger.ledger import Ledger
from cockpit.ledger.postgres.address import Address
from cockpit.ledger.sqlite import SqliteStore
from cockpit.ledger.store import Store

_ARRIVING = "It is being moved here. If that was interrupted, run the same `cockpit store migrate` again."


@dataclass
class Moved:
    events: int
    source: str
    target: str
    open_enrolment: bool = False
    # Open enrolment was ended, by one further event.
    closed_enrolment: bool = False


def migrate(lab: Lab, target: Address | None, actor: str, leaving: Callable[[Lab], None]) -> Moved:
    """To SQLite if `target` is None. `leaving` is given the lab on its old store, before anything is copied."""
    if lab.home.url == (target.url if target else ""):
        raise Refused("NO_CHANGE", f"The lab is in {lab.home.url or 'SQLite'} already. Name another store with --to.")
    if is_locked(lab.run / "supervisor.lock"):
        raise Refused("LAB_RUNNING", "Agents are running here. Stop them with `cockpit down`; they can be resumed.")
    with locked(lab.run / "migrate.lock", seconds=0), closing(lab):
        lab.ledger = Ledger(_source(lab, target), places.user_keys())
        where = target.brief if target else "SQLite"
        note = (
            f"`cockpit store migrate` moved it to {where}, from the lab folder {lab.instance}. "
            "Start this program again; if the move was interrupted, run it again in that folder."
        )
        if (earlier := lab.ledger.store.fenced()) not in ("", note):
            raise Refused("STORE_MOVED", f"This lab has been moved already. {earlier}")
        leaving(lab)
        moved = Moved(0, lab.home.url or stores.SQLITE, target.url if target else stores.SQLITE)
        if target:
            _to_postgres(lab, target, note, moved)
        else:
            _to_sqlite(lab, note, moved, actor)
    return moved


def _source(lab: Lab, target: Address | None) -> Store:
    """The URL that is named may be the target's, or the source's with another role."""
    if not lab.home.url:
        return lab.open_local_store()
    named = stores.named(lab.root)
    address = named.address if named and named.address and named.address != target else Address(lab.home.url)
    return stores.connect(address, lab.home.first, lab.witness)


def _to_postgres(lab: Lab, address: Address, note: str, moved: Moved) -> None:
    source, ledger = lab.ledger.store, lab.ledger
    with closing(stores.connect(address)) as target:
        target.ensure_schema()
        head = ledger.head()
        if not source.fenced() or target.envelopes(head, head + 1) != source.envelopes(head, head + 1):
            _require_room(source, target, address)
            audit = _verified(Audit(lab))
            with source.transaction():
                source.take_time()
                source.fence(note)
                _verified(audit)
                with target.transaction():
                    _require_room(source, target, address)
                    target.take_time()
                    target.fence("")
                    _copy(source, target)
                    target.fence(_ARRIVING)
        if target.fenced() == _ARRIVING:
            with target.transaction():
                target.fence("")
    moved.events, moved.open_enrolment = ledger.head() + 1, ledger.keyring().open
    lab.settle(Home(address.url, ledger.mark(0)))
    # It would keep what a later redaction removes.
    _remove(lab.folder / "ledger.db")


def _to_sqlite(lab: Lab, note: str, moved: Moved, actor: str) -> None:
    source, draft, path = lab.ledger.store, lab.folder / "ledger.db.moving", lab.folder / "ledger.db"
    # Without a key of its own, this host could never write to what it is about to hold.
    lab.ledger.signer()
    audit = _verified(Audit(lab))
    try:
        with source.transaction():
            source.take_time()
            source.fence(note)
            _verified(audit)
            _remove(draft)
            with closing(SqliteStore(draft, lab.runtime)) as target:
                with target.transaction():
                    _copy(source, target)
                copy = Ledger(target, places.user_keys())
                moved.events, moved.closed_enrolment = copy.head() + 1, copy.keyring().open
                if moved.closed_enrolment:
                    copy.append(EnrolmentSet(enrolment="approval"), actor=actor)
    except BaseException:
        _remove(draft)
        raise
    _remove(path)
    os.replace(draft, path)
    sync(lab.folder)
    lab.settle(Home())


def _require_room(source: Store, target: Store, address: Address) -> None:
    """It must be empty, or hold a closed copy of this lab's beginning, as after a move that failed or was reversed."""
    if (head := target.head()) and not (target.fenced() and source.envelopes(head[0], head[0] + 1) == [head[1]]):
        cause = f"The database {address.brief} holds a lab already, and a move never merges or overwrites."
        raise Refused("STORE_NOT_EMPTY", f"{cause} Name an empty one, or join it with `cockpit init` in a new folder.")


def _verified(audit: Audit) -> Audit:
    require(audit.run(), "moved")
    return audit


def _copy(source: Store, target: Store) -> None:
    """Inside a transaction on each. Everything is read back and compared before the target commits."""
    there, redacted = (target.head() or (-1,))[0], []
    for record in source.read():
        if record.seq > there:
            target.insert(record)
        elif record.body is None:
            redacted.append(record.seq)
    if redacted:
        target.erase(redacted)
    for ours, theirs in zip_longest(source.read(), target.read()):
        if ours != theirs:
            cause = f"Event {(ours or theirs).seq} did not arrive as it was sent, so nothing was moved."
            raise CockpitError("LEDGER_DAMAGED", f"{cause} Try again with a new, empty database.")


def _remove(database: Path) -> None:
    for ending in ("", "-wal", "-shm", "-journal"):
        with suppress(FileNotFoundError):
            os.unlink(f"{database}{ending}")
