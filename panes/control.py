"""A long-lived tmux control-mode client, attached to one session.

libtmux starts a process for each command and blocks on it, which is too slow for watching.
"""

import asyncio
import os
import re
import subprocess
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from panes.errors import PaneError
from panes.handshake import LAST_UNSAFE_VERSION, relay_to
from panes.tmux import Tmux, capture

_ESCAPED = re.compile(r"\\([0-7]{3}|.)")
_C_STYLE = {"t": "\t", "n": "\n", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v", "s": " "}
_LAYOUT_NOTICES = (b"%window-", b"%unlinked-window-", b"%sessions-changed", b"%layout-change")


class ControlClient:
    """`output` gets a pane's id and a count of bytes. `rearranged` is called when panes may have come or gone."""

    def __init__(
        self, tmux: Tmux, session: str, output: Callable[[str, int], None], rearranged: Callable[[], None]
    ) -> None:
        self._timeout = tmux.timeout
        self._output, self._rearranged = output, rearranged
        self._buffer = f"view-{os.urandom(4).hex()}"
        self._escapes: bool | None = None
        self._waiting: deque[asyncio.Future[list[str] | None]] = deque()
        self._unread = b""
        self._block: tuple[bytes, list[str]] | None = None
        self.closed = False
        self._attached = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._client = _attach(tmux, session, "pause-after=1", subprocess.PIPE)
        # If this process is suspended, tmux stalls the agents or grows without bound, unless the session
        # also has a client that wants no output.
        self._idler = _attach(tmux, session, "no-output", subprocess.DEVNULL)
        assert self._client.stdout and self._client.stdin
        self._reading, self._writing = self._client.stdout.fileno(), self._client.stdin.fileno()
        os.set_blocking(self._reading, False)
        os.set_blocking(self._writing, False)
        self._loop.add_reader(self._reading, self._read)

    async def ask(self, *commands: Sequence[str]) -> list[list[str] | None]:
        """Each command's lines, or None where it failed."""
        lines = "".join(" ".join(f"'{word}'" for word in command) + "\n" for command in commands).encode()
        replies = [self._loop.create_future() for _ in commands]
        try:
            async with asyncio.timeout(self._timeout):
                # tmux would run a command before the attach, and output between the two would go unheard.
                await self._attached.wait()
                if self.closed:
                    return [None] * len(commands)
                if os.write(self._writing, lines) < len(lines):
                    raise BlockingIOError
                self._waiting += replies
                return [await reply for reply in replies]
        except BrokenPipeError:
            self.close()
            return [None] * len(commands)
        except (OSError, TimeoutError):
            self.close()
            raise PaneError("TMUX_STUCK", "tmux stopped answering. Its server is stopped or overloaded.") from None

    async def look(self, pane_id: str, pane_format: str) -> tuple[str, str] | None:
        """A pane's format and its screen. Through a buffer, because tmux 3.3 leaks each `capture-pane -p` here."""
        show = [("show-buffer", "-b", self._buffer), ("delete-buffer", "-b", self._buffer)]
        if self._escapes is None:
            self._escapes = (await self.ask(("set-buffer", "-b", self._buffer, "\\"), *show))[1] == ["\\\\"]
        described, _, shown, _ = await self.ask(
            ("display", "-p", "-t", pane_id, pane_format), (*capture(pane_id), "-b", self._buffer), *show
        )
        if not described or shown is None:
            return None
        screen = "\n".join(shown)
        return described[0], _ESCAPED.sub(_unescape, screen) if self._escapes else screen

    def close(self) -> None:
        if self.closed:
            return
        self.closed = True
        self._attached.set()
        self._loop.remove_reader(self._reading)
        for reply in self._waiting:
            if not reply.done():
                reply.set_result(None)
        for process in (self._client, self._idler):
            for pipe in (process.stdin, process.stdout):
                if pipe:
                    pipe.close()
        for process in (self._client, self._idler):
            # End of input makes a client detach, which is gentler on the server than a signal.
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.kill()
            process.wait()

    def _read(self) -> None:
        try:
            data = os.read(self._reading, 1 << 16)
        except BlockingIOError:
            return
        if not data:
            self.close()
            self._rearranged()
            return
        *lines, self._unread = (self._unread + data).split(b"\n")
        for line in lines:
            self._take(line)

    def _take(self, line: bytes) -> None:
        if self._block is not None:
            self._take_reply(line, *self._block)
        elif line.startswith((b"%extended-output ", b"%output ")):
            self._output(line.split(b" ", 2)[1].decode(errors="replace"), len(line))
        elif line.startswith(b"%begin "):
            self._block = line[7:], []
        elif line.startswith(b"%session-changed "):
            self._attached.set()
        elif line.startswith(b"%pause "):
            self._output(line[7:].decode(errors="replace"), PAUSED)
        elif line.startswith(b"%exit"):
            self.close()
            self._rearranged()
        elif line.startswith(_LAYOUT_NOTICES):
            self._rearranged()

    def _take_reply(self, line: bytes, stamp: bytes, lines: list[str]) -> None:
        # Pane text can hold `%end`, so the whole stamp must match.
        if line not in (b"%end " + stamp, b"%error " + stamp):
            lines.append(line.decode(errors="replace"))
            return
        self._block = None
        # The flag is 0 on the reply to the attach itself, and on what hooks run.
        if not stamp.endswith(b" 0") and self._waiting and not (reply := self._waiting.popleft()).done():
            reply.set_result(lines if line.startswith(b"%end") else None)


# Passed as the count of bytes when tmux has paused a pane's output.
PAUSED = -1


def _attach(tmux: Tmux, session: str, flag: str, stdout: int) -> subprocess.Popen[bytes]:
    env = tmux.environment()
    try:
        via = Tmux(relay_to(tmux.socket, tmux.timeout)) if tmux.version <= LAST_UNSAFE_VERSION else tmux
        # -N never starts a server, and -E leaves the session's environment alone.
        argv = via.argv("-N", "-C", "attach-session", "-E", "-f", f"ignore-size,{flag}", "-t", session)
        return subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=stdout, stderr=subprocess.DEVNULL, env=env, process_group=0
        )
    except OSError as error:
        fix = 'Set watch = "poll" under [panes] in cockpit.toml.'
        raise PaneError("TMUX_FAILED", f"tmux can't be watched: {error.strerror or error}. {fix}") from error


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    return chr(int(code, 8)) if len(code) == 3 else _C_STYLE.get(code, code)
