"""A lab: a folder that holds `.cockpit/`.

Its ledger, settings and profiles are imported when first used: they need pydantic, which the first frame can't await.
"""

from __future__ import annotations

import json
import os
import weakref
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from cockpit import launch_notes
from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab import moves, passwords, places, stores
from cockpit.lab.files import locked, tie_to, untie, write_whole
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.lab.stores import Home

if TYPE_CHECKING:
    from cockpit.lab.profiles import Profiles
    from cockpit.lab.settings import Settings
    from cockpit.ledger.ledger import Ledger
    from cockpit.ledger.store import Store
    from panes.tmux import Tmux

FOLDER = ".cockpit"
LAB_FORMAT = 1
_STARTER_SETTINGS = "# Settings for this lab, such as [lint] or [notify]. Every one has a default.\nformat = 1\n"


def find_root(given: str | None) -> Path | None:
    """`--lab`, else COCKPIT_LAB, else the nearest folder upward that holds a lab."""
    if not given and (by_variable := os.environ.get("COCKPIT_LAB")):
        given = launch_notes.follow(by_variable)
    if given:
        return Path(os.path.expanduser(given)).resolve()
    return next((folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / FOLDER).is_dir()), None)


def is_lab(root: Path | None) -> bool:
    return root is not None and (root / FOLDER / "lab.json").exists()


def marker(instance: str, home: Home) -> str:
    store = {name: value for name, value in home._asdict().items() if value}
    return json.dumps({"format": LAB_FORMAT, "instance": instance} | ({"store": store} if store else {}))


class Lab:
    """Holds a database connection, so each thread of a process opens its own."""

    def __init__(self, root: Path) -> None:
        if not is_lab(root):
            raise CockpitError("NO_LAB", f"{root} is not a lab. Run `cockpit init` there, or name another with --lab.")
        self.root = root.resolve()
        self.folder = self.root / FOLDER
        self.mail = self.folder / "mail"
        self.cache = self.folder / "cache"
        self.run = self.folder / "run"
        self.supervisor_log = self.run / "supervisor.log"
        self.instance, self.home = self._read_marker()
        tie_to(self.folder / "lab.json", self.root)
        passwords.withdraw(shared=bool(self.home.url))

    @classmethod
    def find(cls, given: str | None = None) -> Self:
        if (root := find_root(given)) is None:
            raise CockpitError("NO_LAB", "There is no lab here or above. Run `cockpit init`, or name one with --lab.")
        return cls(root)

    @classmethod
    def create(cls, root: Path, *, scratch: bool = False, open_enrolment: bool = True, settings: bool = True) -> Self:
        """Makes a lab, or joins the one in the database that is named. A `scratch` lab is in SQLite regardless.

        With `settings`, the folder also gets a cockpit.toml to fill in.
        Safe to run again. The marker is written last, so a half-made lab is finished by the next try.
        """
        from cockpit.ledger.ledger import Ledger
        from cockpit.ledger.sqlite import SqliteStore

        folder, home = root / FOLDER, Home(pinned=scratch)
        wanted = None if scratch or is_lab(root) else stores.named(root, strict=True)
        # Before the folder is touched, so that a wrong URL leaves nothing behind.
        if wanted and wanted.address and not (folder / "ledger.db").exists():
            home = stores.found_or_join(root, wanted.address, open_enrolment)
        untie(root.resolve())
        with locked(folder / "run" / "init.lock", seconds=30):
            if not is_lab(root):
                (folder / "mail").mkdir(exist_ok=True)
                write_whole(folder / ".gitignore", "*\n")
                if settings and not (root / places.SETTINGS_FILE).exists():
                    write_whole(root / places.SETTINGS_FILE, _STARTER_SETTINGS)
                if not home.url:
                    store = SqliteStore(folder / "ledger.db", folder / "run")
                    Ledger(store, places.user_keys()).begin(OPERATOR)
                    store.close()
                write_whole(folder / "lab.json", marker(os.urandom(8).hex(), home))
        return cls(root)

    @cached_property
    def place(self) -> moves.Place:
        return moves.place_of(self.folder, self.instance)

    def is_in_place(self) -> bool:
        """Return whether its path still leads to this very lab."""
        return is_lab(self.root) and self.folder.stat().st_ino == self.place.inode

    def record_place(self) -> None:
        """Call this before starting a process that the lab must find again after a move."""
        moves.record(self.folder, self.place)

    @cached_property
    def runtime(self) -> Path:
        """It stays the lab's when the lab is moved. Neither a copy nor a new lab in the same place shares it."""
        return self.make_runtime()

    def make_runtime(self) -> Path:
        return places.runtime_folder(self.place.identity)

    @property
    def private(self) -> Path:
        """For what belongs to the lab but must stay out of it and out of the ledger."""
        return places.user_state() / "labs" / self.instance

    @cached_property
    def ledger(self) -> Ledger:
        from cockpit.ledger.ledger import Ledger

        # Weakly, so that the connection still closes as soon as its lab is let go.
        held, store = weakref.ref(self), self.open_store()
        seal, announce = partial(_seal_hourly, held), partial(_attribute, held)
        return Ledger(store, places.user_keys(), seal, partial(stores.host_name, self.root), announce)

    def open_store(self) -> Store:
        if address := stores.address_of(self.root, self.home):
            return stores.connect(address, self.home.first, self.witness)
        return self.open_local_store()

    def open_local_store(self) -> Store:
        from cockpit.ledger.sqlite import SqliteStore

        path = self.folder / "ledger.db"
        if not path.exists() or not path.stat().st_size:
            raise CockpitError("LEDGER_MISSING", f"The ledger {path} is missing or empty. Restore it from a backup.")
        return SqliteStore(path, self.runtime)

    @property
    def witness(self) -> Path:
        """The latest event that this host saw in a shared store."""
        return self.private / "seen"

    def settle(self, home: Home) -> None:
        """From now on, the lab is in this store."""
        from cockpit.ledger.durable import write_durably

        write_durably(self.folder / "lab.json", marker(self.instance, home).encode())
        self.close()
        self.home = home

    @cached_property
    def profiles(self) -> Profiles:
        from cockpit.lab.profiles import Profiles

        return Profiles(self.folder)

    @cached_property
    def tmux(self) -> Tmux:
        from panes.socket_recovery import ServerRecord
        from panes.tmux import Tmux

        make_folder = partial(places.runtime_folder, self.place.identity)
        return Tmux(self.runtime / "tmux", record=ServerRecord(self.run / "tmux-server", make_folder))

    @cached_property
    def settings(self) -> Settings:
        from cockpit.lab.settings import load_settings

        return load_settings(self.root)

    @property
    def usable_settings(self) -> Settings:
        """For watching and stopping agents, which broken settings must not prevent."""
        from cockpit.lab.settings import Settings

        try:
            return self.settings
        except CockpitError:
            return Settings()

    def reload_settings(self) -> str:
        """For what must keep running: broken settings give way to the last good ones. Returns the problem."""
        from cockpit.lab.settings import Settings, load_settings

        try:
            self.settings = load_settings(self.root)
        except CockpitError as error:
            self.__dict__.setdefault("settings", Settings())
            return str(error)
        return ""

    def artifacts(self, thread: str) -> Path:
        return self.root / "artifacts" / thread

    def close(self) -> None:
        if ledger := self.__dict__.pop("ledger", None):
            ledger.store.close()

    def _read_marker(self) -> tuple[str, Home]:
        path = self.folder / "lab.json"
        try:
            marker = json.loads(path.read_bytes())
            if marker["format"] > LAB_FORMAT:
                raise NewerFormat(f"The lab {self.root}", marker["format"], LAB_FORMAT)
            return bytes.fromhex(marker["instance"]).hex(), Home(**marker.get("store", {}))
        except (ValueError, KeyError, TypeError) as error:
            fix = "Delete it and run `cockpit init`, with COCKPIT_STORE if it is a team's: the ledger is kept."
            raise CockpitError("BAD_LAB", f"{path} is damaged. {fix}") from error


def _attribute(held: weakref.ref[Lab], actor: str) -> None:
    """Whichever feature writes an event, it carries its operator's name and, in a team, its host's."""
    if (lab := held()) and (actor == OPERATOR or lab.ledger.store.shared):
        from cockpit.lab import hosts

        hosts.introduce(lab, actor)


def _seal_hourly(held: weakref.ref[Lab]) -> None:
    from cockpit.lab.record.sealing import seal

    if lab := held():
        seal(lab, COCKPIT, "hourly")
