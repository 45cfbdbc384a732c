"""Runs commands on one private tmux server, each with a time-out."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from panes.errors import PaneError
from panes.screen import LAUNCH, PANE_FORMAT, Frame, Pane
from panes.socket_recovery import ServerRecord
from panes.terminal import remind_server

MINIMUM_VERSION = (3, 2)
LIST_PANES = ("list-panes", "-a", "-F", PANE_FORMAT)
_INSTALLERS = {
    "apt-get": "sudo apt-get install tmux",
    "dnf": "sudo dnf install tmux",
    "pacman": "sudo pacman -S tmux",
    "apk": "sudo apk add tmux",
    "brew": "brew install tmux",
}
_NOT_CONNECTED = re.compile(r"no server running|error connecting to")
_NO_SERVER = re.compile(rf"{_NOT_CONNECTED.pattern}|server exited|no current (?:target|session)|lost server")
_RECONNECT_SECONDS = 0.01
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def install_command() -> str:
    found = (command for manager, command in _INSTALLERS.items() if shutil.which(manager))
    return next(found, _INSTALLERS["brew" if sys.platform == "darwin" else "apt-get"])


@dataclass(frozen=True)
class Output:
    text: str
    error: str


@dataclass(frozen=True)
class Tmux:
    socket: Path
    timeout: float = 5
    # With one, a server whose socket has been removed is found again, and never taken for one that has ended.
    record: ServerRecord | None = field(default=None, compare=False)

    @cached_property
    def program(self) -> str:
        if found := shutil.which("tmux"):
            return found
        raise PaneError("NO_TMUX", f"tmux is not installed, or is not on PATH. Install it: {install_command()}")

    @cached_property
    def version(self) -> tuple[int, ...]:
        """A development build counts as the newest."""
        found = re.search(r"(\d+)\.(\d+)", self._run(["-V"]).text)
        return (int(found[1]), int(found[2])) if found else (99, 0)

    def require_version(self) -> None:
        if self.version < MINIMUM_VERSION:
            found = ".".join(map(str, self.version))
            raise PaneError("OLD_TMUX", f"tmux {found} is too old; 3.2 is needed. Upgrade it: {install_command()}")

    def find_socket(self) -> bool:
        """Return whether the socket is there, after having a running server make it again if need be."""
        try:
            if self.record:
                self.record.restore(self.socket, self.timeout)
        except TimeoutError:
            raise self.stuck() from None
        return self.socket.exists() or self.is_serving()

    def is_serving(self) -> bool:
        """Return whether the server on record still runs, whatever has become of its socket."""
        return bool(self.record and self.record.pid(self.socket))

    def argv(self, *arguments: str) -> list[str]:
        self.find_socket()
        return self._argv(arguments)

    def _argv(self, arguments: Sequence[str]) -> list[str]:
        # -u keeps formats in UTF-8 under any locale. The empty config is for a command that starts a server.
        return [self.program, "-u", "-S", str(self.socket), "-f", os.devnull, *arguments]

    def environment(self) -> dict[str, str]:
        """Without the user's own tmux in it, which would make `attach` refuse to nest."""
        return {name: value for name, value in os.environ.items() if name not in ("TMUX", "TMUX_PANE")}

    def run(self, *arguments: str, data: bytes = b"") -> Output:
        deadline = time.monotonic() + self.timeout
        self.find_socket()
        # The socket can go between that look and the call, and the command has then not been run.
        while _NOT_CONNECTED.match((output := self._run(arguments, data)).error) and self.is_serving():
            if time.monotonic() >= deadline:
                raise self.stuck()
            time.sleep(_RECONNECT_SECONDS)
            self.find_socket()
        return output

    def _run(self, arguments: Sequence[str], data: bytes = b"") -> Output:
        try:
            done = subprocess.run(
                self._argv(arguments), input=data, capture_output=True, timeout=self.timeout, env=self.environment()
            )
        except subprocess.TimeoutExpired:
            raise self.stuck() from None
        except OSError as error:
            cause = f"{self.program} can't be run: {error.strerror}."
            raise PaneError("NO_TMUX", f"{cause} Install it again: {install_command()}") from error
        return Output(done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace").strip())

    def panes(self) -> list[Pane]:
        """The agents' panes. Empty if no server runs; an error, never empty, if the server fails."""
        if not self.find_socket():
            return []
        output = self.run(*LIST_PANES)
        return parse_panes(self._checked(output).split("\n"))

    def frames(self, pane_ids: Sequence[str]) -> tuple[list[Pane], list[Frame]]:
        """Every agent's pane, and the screens of those named, from one process."""
        panes, frames = self._frames(pane_ids)
        return self._frames(pane_ids) if [pane for pane in panes if remind_server(pane)] else (panes, frames)

    def _frames(self, pane_ids: Sequence[str]) -> tuple[list[Pane], list[Frame]]:
        if not self.find_socket():
            return [], []
        mark = secrets.token_hex(8)
        captures = [word for pane in pane_ids for word in (";", *capture(pane), "-p", ";", "display", "-p", mark)]
        output = self.run(*LIST_PANES, ";", "display", "-p", mark, *captures)
        # A pane that has just gone ends the batch early; the rest are caught on the next call.
        listing, *screens = (output.text if mark in output.text else self._checked(output)).split(f"{mark}\n")
        panes = {pane.id: pane for pane in parse_panes(listing.split("\n"))}
        taken = zip(pane_ids, screens[:-1], strict=False)
        return list(panes.values()), [Frame.of(panes[pane], text[:-1]) for pane, text in taken if pane in panes]

    def frame(self, pane: Pane) -> Frame | None:
        """The pane as it is now, unless it has gone or its id now names a stranger."""
        return next((frame for frame in self.frames([pane.id])[1] if frame.pane.launch == pane.launch), None)

    def history(self, pane: Pane, lines: int) -> str:
        """The screen and up to `lines` of scrollback, with colour."""
        return self.run(*capture(pane.id), "-p", "-S", f"-{lines}").text.rstrip("\n")

    def _act(self, pane: Pane, command: str, provided: str, first: dict[str, str], data: bytes | None = None) -> bool:
        """Run a command on a pane only if, inside tmux, it is alive and is still the same launch.

        `data` is loaded first into a buffer named after the launch. Pasting into a dead pane crashes tmux 3.3.
        `first` holds further commands, by the format that calls for each. tmux never frees a command that an `if`
        has run (600 bytes, in 3.3a and 3.6a), so none is run without need.
        """
        alive = f"#{{&&:#{{&&:#{{!=:#{{pane_dead}},1}},{is_launch(pane)}}},{provided}}}"
        load = () if data is None else ("load-buffer", "-b", pane.launch, "-", ";")
        refuse = "display -p refused" + ("" if data is None else f" ; delete-buffer -b {pane.launch}")
        when = ("if", "-F", "-t", pane.id)
        before = [word for fact, cure in first.items() for word in (*when, f"#{{&&:{alive},#{{{fact}}}}}", cure, ";")]
        output = self.run(*load, *before, *when, alive, command, refuse, ";", "display", "-p", "done", data=data or b"")
        if output.error and not _NO_SERVER.search(output.error) and "can't find" not in output.error:
            raise self._failed(output.error)
        return output.text.strip() == "done" and not output.error

    def press(self, pane: Pane, *keys: str, provided: str = "1") -> bool:
        """Send named keys, to this pane alone and past copy mode, which would swallow them."""
        if not all(re.fullmatch(r"[\w-]+", key, re.ASCII) for key in keys):
            raise PaneError("BAD_KEY", f"{keys} are not tmux key names. Use names such as Escape or C-c.")
        alone = _past_copy_mode(pane) | {"pane_synchronized": f"set -p -t {pane.id} synchronize-panes off"}
        return self._act(pane, f"send-keys -t {pane.id} {' '.join(keys)}", provided, alone)

    def paste(
        self, pane: Pane, text: str, *, bracketed: bool = True, line_feeds: bool = False, provided: str = "1"
    ) -> bool:
        """tmux writes the paste markers itself, and only if the program asked for them.

        Like a terminal, it turns each line feed into a carriage return, unless `line_feeds` keeps them.
        """
        # From 3.7, tmux spells a control out unless told not to, and a long line needs its end-of-file keys.
        as_it_is = bool(_CONTROL.search(text)) and self.version >= (3, 7)
        paste = f"paste-buffer -d{'p' * bracketed}{'r' * line_feeds}{'S' * as_it_is} -b {pane.launch} -t {pane.id}"
        return self._act(pane, paste, provided, _past_copy_mode(pane), text.encode())

    def _checked(self, output: Output) -> str:
        if output.error and not _NO_SERVER.search(output.error):
            raise self._failed(output.error)
        return output.text

    def _failed(self, error: str) -> PaneError:
        return PaneError("TMUX_FAILED", f"tmux failed: {error}. Run `cockpit doctor`.")

    def stuck(self) -> PaneError:
        cause = f"tmux did not answer within {self.timeout:g} s."
        fix = f"Its server (socket {self.socket}) is stopped or overloaded: continue it, or wait and try again."
        return PaneError("TMUX_STUCK", f"{cause} {fix}")


def _past_copy_mode(pane: Pane) -> dict[str, str]:
    return {"pane_in_mode": f"copy-mode -q -t {pane.id}"}


def capture(pane_id: str) -> tuple[str, ...]:
    return "capture-pane", "-e", "-N", "-t", pane_id


def is_launch(pane: Pane) -> str:
    return f"#{{==:#{{{LAUNCH}}},{pane.launch}}}"


def is_unmoved(pane: Pane) -> str:
    """A dialog that opens after a look moves the cursor, and then tmux itself refuses what follows."""
    return "#{{==:#{{cursor_x}} #{{cursor_y}},{} {}}}".format(*pane.cursor)


def parse_panes(lines: Sequence[str]) -> list[Pane]:
    return list({pane.id: pane for pane in map(Pane.parse, lines) if pane}.values())
