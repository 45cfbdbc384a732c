"""Keeps in place what the supervisor has outside the lab, where a cleaner of /tmp may remove it at any time."""

import os
import time
from contextlib import suppress
from pathlib import Path

from cockpit import launch_notes
from cockpit.agents import supervision
from cockpit.agents.restarter import ALARM_FILE
from cockpit.lab.files import write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.settings import NotifySettings
from cockpit.supervisor import status_socket
from cockpit.supervisor.listener import Listener
from panes.terminal import is_alive

_LOOK_SECONDS = 1
# Cleaners go by age, and leave alone what was used in the last few days.
_TOUCH_SECONDS = 3600


class Upkeep:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._status: Listener | None = None
        self._restarter = 0
        self._launches: set[str] | None = None
        self._notify: NotifySettings | None = None
        self._looked_at = self._touched_at = 0.0

    def is_due(self, now: float) -> bool:
        if due := abs(now - self._looked_at) >= _LOOK_SECONDS:
            self._looked_at = now
        return due

    def restore_files(self) -> None:
        lab = self._lab
        lab.make_runtime()
        self._status = self._status or status_socket.listen(lab)
        self._status.restore()
        if not all(note.exists() for note in self._notes()):
            self._launches = None
        if self._notify != lab.settings.notify or not (lab.runtime / ALARM_FILE).exists():
            lab.record_place()
            supervision.write_alarm(lab)
            self._notify = lab.settings.notify
        if abs(time.time() - self._touched_at) >= _TOUCH_SECONDS:
            self._touched_at = time.time()
            for path in (lab.runtime, *lab.runtime.rglob("*"), *self._notes()):
                with suppress(OSError):
                    os.utime(path)

    def mind_server(self) -> None:
        """Have tmux make its socket again if that has gone, and start a restarter if none is watching this process."""
        if self._lab.tmux.find_socket() and not (self._restarter and is_alive(self._restarter)):
            self._restarter = supervision.ensure_restarter(self._lab)

    def note_launches(self, launches: set[str]) -> None:
        """Tell the programs in these launches' panes where the lab is."""
        if launches != self._launches:
            self._lab.make_runtime()
            for note in (Path(launch_notes.path_of(launch)) for launch in launches):
                note.parent.mkdir(mode=0o700, exist_ok=True)
                write_whole(note, supervision.launch_note(self._lab))
            supervision.remove_launch_notes(self._lab, kept=launches)
            self._launches = launches

    def close(self) -> None:
        if self._status:
            self._status.close()

    def _notes(self) -> list[Path]:
        return [Path(launch_notes.path_of(launch)) for launch in self._launches or ()]
