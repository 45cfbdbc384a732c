"""The life of a private tmux server and its panes, through libtmux."""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from panes import launcher
from panes.errors import PaneError
from panes.screen import AGENT, LAUNCH, THREAD, Pane
from panes.terminal import see_out
from panes.tmux import Tmux, is_launch

# libtmux reads sys.stdout.encoding as it is imported, and a running TUI's stand-in for stdout has none.
with redirect_stdout(sys.__stdout__):
    import libtmux

LEAVE_KEY = "C-]"
_SERVICES = "_cockpit"
_HANG_UP_SECONDS = 3
_ATTEMPTS, _RETRY_SECONDS = 3, 0.05
# macOS allows 103, and the other sockets beside this one have names of up to eight letters to its four.
_SOCKET_PATH_BYTES = 99
_HUMAN = "#{!=:#{client_control_mode},1}"
_ROOMY = "#{&&:#{e|>=:#{client_width},50},#{e|>=:#{client_height},14}}"
_RESIZE_HOOKS = ("client-attached", "client-resized", "client-session-changed", "session-window-changed")


@dataclass(frozen=True)
class Process:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]


class Server:
    def __init__(self, tmux: Tmux, size: tuple[int, int]) -> None:
        tmux.require_version()
        if len(os.fsencode(tmux.socket)) > _SOCKET_PATH_BYTES:
            cause = f"{tmux.socket} is too long a path for tmux's socket."
            raise PaneError("LONG_SOCKET_PATH", f"{cause} Set COCKPIT_RUNTIME_DIR to a short one, or unset it.")
        self._tmux = tmux
        self._size = ("-x", str(size[0]), "-y", str(size[1]))
        self._config = tmux.socket.with_name("tmux.conf")
        self._server = libtmux.Server(socket_path=tmux.socket, config_file=str(self._config), tmux_bin=tmux.program)

    def spawn(self, process: Process, *, agent: str, thread: str, launch: str) -> str:
        """Start an agent in a window of its thread's session. Returns the pane's id."""
        session = session_name(thread)
        window = ("-t", f"={session}:={launch}")
        # One command, so that no pane is ever left without its identity. Born beside a tiny client, a window
        # would be tiny too, so its size is fixed until a person attaches.
        finish = [";", "resize-window", *window, *self._size]
        for option, value in ((AGENT, agent), (THREAD, thread), (LAUNCH, launch)):
            finish += [";", "set", "-p", *window, option, value]
        return self._open(session, launch, process, [*finish, ";", "rename-window", *window, agent])[0]

    def start_service(self, name: str, process: Process, session: str = _SERVICES) -> int:
        """Run a helper in a window that closes when it ends. Returns its process id."""
        window = f"{name}-{os.urandom(3).hex()}"
        close_on_exit = [";", "set", "-w", "-t", f"={session}:={window}", "remain-on-exit", "off"]
        return int(self._open(session, window, process, close_on_exit)[1])

    def stop_services(self, session: str = _SERVICES) -> None:
        self._tmux.run("kill-session", "-t", f"={session}")

    def kill(self, pane: Pane) -> None:
        """Returns when its program has ended. Like `shut_down`, not through libtmux, which has no time-out."""
        kill = f"display -p -t {pane.id} '#{{?pane_dead,,#{{pane_pid}}}}' ; kill-pane -t {pane.id}"
        if (pid := self._tmux.run("if", "-F", "-t", pane.id, is_launch(pane), kill).text.strip()).isdecimal():
            see_out(int(pid), _HANG_UP_SECONDS)

    def shut_down(self) -> None:
        self._tmux.run("kill-server")

    def _open(self, session: str, window: str, process: Process, finish: list[str]) -> list[str]:
        """Returns the new pane's id and its process's."""
        if record := self._tmux.record:
            record.make_folder()
        draft = self._config.with_suffix(f".{window}")
        draft.write_text(self._settings())
        draft.replace(self._config)
        spec = self._tmux.socket.with_name(f"launch-{window}.json")
        with open(os.open(spec, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            json.dump({"argv": list(process.argv), "cwd": str(process.cwd), "env": dict(process.env)}, file)
        rest = ["-d", "-P", "-F", "#{pane_id} #{pane_pid} #{pid}", "-n", window, "-c", "/", "--"]
        rest += [sys.executable, "-I", "-S", launcher.__file__, str(spec), *finish]
        try:
            *opened, server_pid = self._new_window(session, rest)
        except PaneError:
            # Without it, a window that a stuck server opens later starts nothing.
            spec.unlink(missing_ok=True)
            raise
        if record:
            record.write(int(server_pid))
        return opened

    def _new_window(self, session: str, rest: list[str]) -> list[str]:
        deadline, attempts = time.monotonic() + self._tmux.timeout, 0
        # Another process may make or end the session, or the server, between two attempts.
        while attempts < _ATTEMPTS:
            self._tmux.find_socket()
            # Should the socket go just now, tmux must not start a second server beside the one that has the agents.
            serving = self._tmux.is_serving()
            flags = ["-N"] if serving else []
            for start in (["new-window", "-t", f"={session}:"], ["new-session", "-s", session, *self._size]):
                # The server may have been started without our settings, by `cockpit tmux`.
                result = self._ask(*flags, "source-file", "-q", str(self._config), ";", *start, *rest)
                if result.stdout:
                    return result.stdout[0].split()
            if serving and time.monotonic() < deadline:
                # It may be on its way out.
                time.sleep(_RETRY_SECONDS)
            else:
                attempts += 1
        raise PaneError(
            "TMUX_FAILED", f"tmux could not open a window: {' '.join(result.stderr)}. Run `cockpit doctor`."
        )

    def _ask(self, *arguments: str) -> "libtmux.common.tmux_cmd":
        """libtmux has no time-out, so it waits on a thread that can be left behind."""
        answer: Future[libtmux.common.tmux_cmd] = Future()

        def ask() -> None:
            try:
                answer.set_result(self._server.cmd(*arguments))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        try:
            return answer.result(self._tmux.timeout)
        except TimeoutError:
            raise self._tmux.stuck() from None

    def _settings(self) -> str:
        follow = 'run -C "#{W:set -w -t #{window_id} window-size largest ; }"'
        hold = f'run -C "#{{W:resize-window -t #{{window_id}} {" ".join(self._size)} ; }}"'
        resize = f"if -F '{_HUMAN}' {{ if -F '{_ROOMY}' {{ {follow} }} {{ {hold} }} }}"
        return f"""\
set -g remain-on-exit on
set -gq remain-on-exit-format ''
set -g history-limit 5000
set -g automatic-rename off
set -g default-shell /bin/sh
set -g update-environment ''
set -g mouse on
set -s escape-time 10
set -s focus-events on
set -s set-clipboard off
if -F '#{{==:#{{default-terminal}},screen}}' 'set -s default-terminal screen-256color'
set -g status-left ''
set -g status-right 'ctrl+] leaves; the agents keep running '
bind -n {LEAVE_KEY} detach-client
# A death prints nothing, so this is what tells control clients of it.
set-hook -g pane-died {{ rename-window '#{{window_name}}' }}
""" + "".join(f"set-hook -g {hook} {{ {resize} }}\n" for hook in _RESIZE_HOOKS)


def session_name(thread: str) -> str:
    """tmux would turn `.` and `:` into `_`, and let two threads share a name."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda found: f"+{ord(found[0]):02x}", thread)
