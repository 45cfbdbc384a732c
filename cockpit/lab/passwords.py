"""The database's password: where it is looked for, and keeping it from every program that the cockpit starts.

It is taken out of this process's environment when a lab is opened. No child can then inherit it, whoever starts one.
"""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from cockpit.errors import CockpitError
from cockpit.lab import places

if TYPE_CHECKING:
    from cockpit.ledger.postgres.address import Address

URL_VARIABLES = ("COCKPIT_STORE", "COCKPIT_STORE_URL")
_OURS, _LIBPQS = "COCKPIT_STORE_PASSWORD", "PGPASSWORD"
_withdrawn: dict[str, str] = {}


def withdraw(*, shared: bool) -> None:
    """In a lab that has nothing to do with PostgreSQL, PGPASSWORD is the project's own, and stays."""
    for name in URL_VARIABLES:
        if address := _parsed(os.environ.get(name, "")):
            shared = True
            if address.secrets:
                _withdrawn[name], os.environ[name] = os.environ[name], address.url
    for name in (_OURS, _LIBPQS) if shared else (_OURS,):
        if name in os.environ:
            _withdrawn[name] = os.environ.pop(name)


def withdrawn() -> dict[str, str]:
    """The variables as they were. They are for the cockpit's own processes, such as the supervisor, and no other."""
    return dict(_withdrawn)


def own_file() -> Path:
    return places.settings_files(None)[0]


def complete(address: Address) -> Address:
    """With the URL's own secrets, else the environment's, else the config file's. libpq then tries ~/.pgpass."""
    secrets, variables = from_files(address).secrets, _withdrawn | dict(os.environ)
    if password := variables.get(_OURS) or variables.get(_LIBPQS):
        secrets["password"] = password
    for name in URL_VARIABLES:
        if (given := _parsed(_withdrawn.get(name, ""))) and given == address:
            secrets |= given.secrets
    return type(address)(address.url, secrets | address.secrets)


def from_files(address: Address) -> Address:
    """With only what the user's config file holds. If that names a database, its password is for no other."""
    from cockpit.lab.stores import table_in

    table, secrets = table_in(own_file()), dict[str, str]()
    own = _parsed(table.get("url", ""))
    if own is None or own.brief == address.brief:
        secrets |= own.secrets if own else {}
        secrets |= {"password": table["password"]} if "password" in table else {}
    return type(address)(address.url, secrets)


def _parsed(written: str) -> Address | None:
    if "://" in written:
        from cockpit.ledger.postgres.address import Address

        with suppress(CockpitError):
            return Address.parse(written, "")
    return None
