"""Chooses how SQLite keeps a commit safe: a write-ahead log on a local disk, and a rollback journal anywhere else.

The log needs memory that processes share through a file. A network share, WSL's Windows drives, a virtual machine's
shared folder and FUSE don't promise that, and several writers can then damage the database.
"""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from cockpit.ledger import file_systems

# About the size at which SQLite would make a checkpoint by itself.
_LOG_BYTES = 4 * 2**20
_SWITCH_SECONDS = 1


def connect(path: Path, timeout: float) -> sqlite3.Connection:
    """Open a database, first changing its journal if it has come from another kind of file system."""
    local = file_systems.is_local(path.resolve().parent)
    if not local:
        _leave_wal(path)
    database = sqlite3.connect(_address(path), uri=True, timeout=timeout, isolation_level=None, check_same_thread=False)
    if local and not uses_wal(database):
        # A database that is in use or read-only keeps its journal, which is safe anywhere.
        with suppress(sqlite3.OperationalError), closing(_another(path)) as other:
            other.execute("PRAGMA journal_mode = WAL")
    # Beyond FULL, this syncs the folder once a rollback journal is deleted, which is the commit.
    database.execute("PRAGMA synchronous = EXTRA")
    # Only macOS heeds this. Without it, a commit there can be lost from the drive's cache.
    database.execute("PRAGMA fullfsync = ON")
    database.execute("PRAGMA wal_autocheckpoint = 0")
    database.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES}")
    return database


def uses_wal(database: sqlite3.Connection) -> bool:
    # A connection learns of a change of journal only by reading.
    database.execute("PRAGMA user_version").fetchall()
    return bool(database.execute("PRAGMA journal_mode").fetchall() == [("wal",)])


def is_checkpoint_due(path: Path) -> bool:
    try:
        return os.stat(f"{path}-wal").st_size > _LOG_BYTES
    except OSError:
        return False


def checkpoint(path: Path) -> None:
    """Copy the log into the database. The caller holds the write lock, on a connection that has written nothing.

    Before 3.51.3, SQLite can lose a commit that starts the log afresh just as another process begins a checkpoint.
    Its own checkpoints run beside writers, so they are turned off.
    """
    with closing(_another(path, "?mode=rw")) as other:
        other.execute("PRAGMA fullfsync = ON")
        other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


def _leave_wal(path: Path) -> None:
    """This fails while another process has the log open, and is then left to whoever next opens the ledger alone."""
    with suppress(sqlite3.OperationalError), closing(_another(path)) as database:
        # In this mode the log is read without shared memory.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("PRAGMA journal_mode = DELETE")


def _another(path: Path, options: str = "") -> sqlite3.Connection:
    return sqlite3.connect(path.absolute().as_uri() + options, uri=True, timeout=_SWITCH_SECONDS, isolation_level=None)


def _address(path: Path) -> str:
    """In a read-only folder SQLite can't make the WAL's files, and opens a database without them only as immutable."""
    unfinished = Path(f"{path}-wal").exists() or Path(f"{path}-journal").exists()
    frozen = not os.access(path.parent, os.W_OK) and path.exists() and not unfinished
    return path.absolute().as_uri() + ("?immutable=1" if frozen else "")
