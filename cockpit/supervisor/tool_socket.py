"""Answers tool hooks on a Unix socket. It has threads of its own, so that neither it nor the loop holds up the other.

A request is one line, `FORMAT MOMENT LAUNCH AGENT`, and then the CLI's payload. The reply is what the hook prints.
"""

import json
import logging
import os
import socket
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import profile_of
from cockpit.errors import CockpitError
from cockpit.lab.files import MIB, write_whole
from cockpit.lab.lab import Lab
from cockpit.lab.places import settings_files
from cockpit.lab.pool import LabPool
from cockpit.lab.settings import HOOKED, Mode
from cockpit.supervisor.listener import Listener
from cockpit.threads.reflexes.handlers import react
from panes.tool_hooks import answer, read_call

FORMAT = 1
_REQUEST_BYTES = 64 * MIB
_READ_SECONDS = 5
# How long a hook waits for the supervisor, beside the time that the judge may take.
_PATIENCE_SECONDS = 5
_AT_ONCE, _WAITING_CALLS = 16, 1000


class ToolSocket:
    def __init__(self, lab: Lab) -> None:
        self._root, self._path = lab.root, lab.runtime / "reflexes"
        self._labs = LabPool(lab.root, spare=_AT_ONCE + 1)
        self._stamps: WeakKeyDictionary[Lab, list[str]] = WeakKeyDictionary()
        self._noted, self._settings = "", lab.settings
        self._answering = ThreadPoolExecutor(_AT_ONCE, "answer")
        self._shadowing = ThreadPoolExecutor(1, "shadow")
        self._room = threading.Semaphore(_WAITING_CALLS)
        # As the supervisor last saw them.
        self.agents: list[Agent] = []
        with self._labs.borrowed() as first:
            self._freshen(first)
        self.listener = Listener(self._path, self._accept)

    def close(self) -> None:
        self.listener.close()
        self._answering.shutdown()
        self._shadowing.shutdown(cancel_futures=True)

    def later(self, work: Callable[[Lab], object]) -> None:
        """Run this when no agent waits for it. Past a long backlog it is dropped."""
        if self._room.acquire(blocking=False):
            self._shadowing.submit(self._run, work).add_done_callback(lambda _: self._room.release())

    def at_dialog(self, agent: str) -> None:
        from cockpit.threads.reflexes.approving import attend

        self._answering.submit(self._run, attend, agent)

    def _accept(self, connection: socket.socket) -> None:
        self._answering.submit(self._run, self._serve, connection)

    def _run(self, work: Callable[..., object], *arguments: object) -> None:
        """`work` gets a lab, and then the arguments."""
        try:
            with self._labs.borrowed() as lab:
                self._freshen(lab)
                work(lab, *arguments)
        except (ValueError, RecursionError) as error:
            logging.warning("A tool hook's payload was not understood: %s", error)
        except Exception:
            logging.exception("A tool hook was not answered.")

    def _serve(self, lab: Lab, connection: socket.socket) -> None:
        with connection, connection.makefile("rb") as stream:
            connection.settimeout(_READ_SECONDS)
            if not (first := stream.readline(1024)):
                return
            version, moment, launch, name = first.decode().rstrip("\n").split(" ", 3)
            if int(version) != FORMAT or moment not in HOOKED:
                raise ValueError("the hook is of another release; restart the supervisor")
            payload = json.loads(stream.read(_REQUEST_BYTES).decode("utf-8-sig", errors="replace"))
            agent = self._agent(lab, name)
            if agent is None or agent.launch != launch:
                return
            tools = profile_of(lab, agent).tools
            call = read_call(tools, payload)

            def run(lab: Lab, mode: Mode) -> dict[str, Any]:
                return react(lab, agent, tools, call, moment, mode)

            if moment == "before" and lab.ledger.store.shared and lab.settings.reflexes.gate == "active":
                from cockpit.threads.team import guarding

                try:
                    reply = guarding.on_own_word(lab, agent, lambda: run(lab, "active"))
                except CockpitError:
                    verdict = "ask" if "ask" in tools.answers else "deny"
                    reply = answer(tools, call, **{verdict: "The cockpit's Gate can't reach the lab's database."})
            else:
                reply = run(lab, "active")
            self.later(lambda lab: run(lab, "shadow"))
            if reply:
                with suppress(OSError):
                    connection.sendall(json.dumps(reply).encode())

    def _agent(self, lab: Lab, name: str) -> Agent | None:
        """A ledger that can't be read must not get a call past an active Gate."""
        try:
            return lab.ledger.fold(Roster).find(name)
        except CockpitError:
            return next((agent for agent in self.agents if agent.name == name), None)

    def _freshen(self, lab: Lab) -> None:
        """Give it the settings as they are now."""
        if (stamps := [f"{_stamp(path)} {path}" for path in settings_files(self._root)]) != self._stamps.get(lab):
            self._stamps[lab] = stamps
            if lab.reload_settings():
                # Broken settings must not turn an active Gate into the default, nor leave it approving.
                careful = self._settings.reflexes.model_copy(update={"auto_approve": False})
                lab.settings = self._settings.model_copy(update={"reflexes": careful})
            self._settings = lab.settings
            self._leave_note(lab, stamps)

    def _leave_note(self, lab: Lab, stamps: list[str]) -> None:
        """Tells the hook where to ask, and when to wait for an answer, for as long as the settings are unchanged."""
        reflexes = lab.settings.reflexes
        waits = [moment for moment, names in HOOKED.items() if "active" in map(reflexes.mode, names)]
        seconds = _PATIENCE_SECONDS + (reflexes.judge_seconds if reflexes.judge else 0)
        note = "\n".join([str(FORMAT), str(self._path), str(seconds), " ".join(waits), *stamps])
        if note != self._noted:
            write_whole(lab.run / "reflexes", os.fsencode(note))
            self._noted = note


def _stamp(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
