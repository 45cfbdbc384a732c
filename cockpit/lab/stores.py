"""Which store a lab is in, which one the user names, and the secrets that open it."""

from __future__ import annotations

import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cockpit.errors import CockpitError
from cockpit.lab import passwords, places
from cockpit.lab.names import OPERATOR

if TYPE_CHECKING:
    from cockpit.ledger.postgres.address import Address
    from cockpit.ledger.postgres.store import PostgresStore

SQLITE = "sqlite"


class Home(NamedTuple):
    """What a lab's marker says of its store."""

    # Without any password. Empty for SQLite.
    url: str = ""
    # The SHA-256 of the lab's first envelope, by which its database is known.
    first: str = ""
    # A scratch lab, which stays in SQLite whatever the settings say.
    pinned: bool = False


class Named(NamedTuple):
    # None for SQLite.
    address: Address | None
    source: str


def named(root: Path, *, strict: bool = False) -> Named | None:
    """The store that the environment or the settings name. Unless `strict`, a broken settings file names none."""
    if {"postgres:", "postgresql:"} & set(root.parts):
        raise CockpitError("USAGE", "A lab is a folder. Give the database's URL in COCKPIT_STORE.")
    found = [(os.environ.get(name, "").strip(), name) for name in passwords.URL_VARIABLES]
    for path in reversed(places.settings_files(root)):
        found.append((table_in(path, strict).get("url", ""), f"store.url in {path}"))
    return next((parse(written, source) for written, source in found if written), None)


def parse(written: str, source: str) -> Named:
    if written.strip().casefold() == SQLITE:
        return Named(None, source)
    from cockpit.ledger.postgres.address import Address

    return Named(Address.parse(written, source), source)


def address_of(root: Path, home: Home) -> Address | None:
    """Where to open a lab. A URL that is named wins, for another role or a server that moved, if the lab is there."""
    wanted = None if home.pinned else named(root)
    if wanted and wanted.address and not home.url:
        raise CockpitError(
            "STORE_MISMATCH",
            f"{wanted.source} names {wanted.address.brief}, but the lab {root} has a ledger of its own, in SQLite. "
            "Move it there with `cockpit store migrate`, or join that lab with `cockpit init` in a new folder, "
            f"or keep this one local by setting it to {SQLITE!r}.",
        )
    if wanted and not wanted.address and home.url:
        cause = f"{wanted.source} says {SQLITE}, but the lab {root} is in {home.url}."
        raise CockpitError("STORE_MISMATCH", f"{cause} Unset it, or move the lab with `cockpit store migrate`.")
    return (wanted or parse(home.url or SQLITE, f"The store in the marker of {root}")).address


def connect(address: Address, first: str = "", witness: Path | None = None) -> PostgresStore:
    try:
        from cockpit.ledger.postgres.store import PostgresStore
    except ImportError as error:
        cause = f"A lab in PostgreSQL ({address.brief}) needs psycopg, which can't be imported."
        fix = "From the cockpit's source folder, run `uv tool install '.[team]'` or `pip install '.[team]'`."
        raise CockpitError("MISSING_EXTRA", f"{cause} {fix}") from error
    from cockpit.ledger.postgres.witness import Witness

    return PostgresStore(passwords.complete(address), first, Witness(witness) if witness else None)


def host_name(root: Path) -> str:
    from cockpit.lab.settings import load_settings

    try:
        return load_settings(root).team.host
    except CockpitError:
        return ""


def found_or_join(root: Path, address: Address, open_enrolment: bool) -> Home:
    """Of several hosts that do this at once to an empty database, one makes the lab and the others join it."""
    from cockpit.ledger.ledger import Ledger

    with closing(connect(address)) as store:
        store.ensure_schema()
        ledger = Ledger(store, places.user_keys(), host_name=lambda: host_name(root))
        if ledger.head() < 0:
            ledger.begin(OPERATOR, open_enrolment=open_enrolment)
        if note := store.fenced():
            raise CockpitError("STORE_MOVED", f"The lab can't be joined: it has left {address.brief}. {note}")
        return Home(address.url, ledger.mark(0))


def table_in(path: Path, strict: bool = False) -> dict[str, str]:
    """Read apart from the other settings, whose faults must not keep a lab from opening."""
    try:
        # UTF-16 has a zero beside each letter.
        if not path.exists() or b"store" not in path.read_bytes().replace(b"\0", b""):
            return {}
        from cockpit.lab.settings import StoreOnly
        from cockpit.lab.tomlfile import TomlFile

        table = (file := TomlFile.read(path)).validate(StoreOnly).store
    except (CockpitError, OSError):
        if strict:
            raise
        return {}
    if path != passwords.own_file():
        address = parse(table.url or SQLITE, f"store.url in {path}").address
        if table.password or (address and address.secrets):
            fix = f"Move it to ~/.pgpass, or to {passwords.own_file()}"
            raise file.error(["store"], f"holds a password, and a lab's files get shared and backed up. {fix}")
    return {name: value for name, value in table.model_dump().items() if value}
