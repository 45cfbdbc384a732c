"""What the system knows about a pane's terminal and processes, which its screen does not show."""

import os
import re
import signal
import subprocess
import termios
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from panes.screen import Pane

_SHELL = re.compile(r"-?(?:a|ba|da|k|mk|z|c|tc|fi)?sh")
_INTERPRETER = re.compile(
    r"(?:i?python|pypy|node|deno|bun|irb|ruby|perl|php|lua|julia|ghci|R|tclsh|pwsh|nu|xonsh)[\d.]*"
)
# These lead to a shell or a prompt of their own, whatever their arguments.
_GATEWAY = re.compile(
    r"ssh|mosh.*|telnet|su|tmux|screen|zellij|script|psql|mysql|mariadb|sqlite3|gdb|lldb|n?vim?|emacs"
)
# Four bytes each at most, and macOS holds 1,024 bytes of a line.
_PIECE_CHARACTERS = 250
_LONG_PIECE = re.compile(rf"[^\n]{{{_PIECE_CHARACTERS}}}(?=[^\n])")
_LINE_BYTES = 1000
_PROC = Path("/proc")


def fit_for_terminal(pane: Pane, text: str) -> str:
    """A terminal in line mode drops the end of a long line, unless its end-of-file key hands it over in pieces."""
    lines = text.split("\n")
    if all(len(line.encode()) <= _LINE_BYTES for line in lines) or not (key := _line_mode_key(pane.tty)):
        return text
    return "\n".join(
        _LONG_PIECE.sub(lambda piece: piece[0] + key, line) if len(line.encode()) > _LINE_BYTES else line
        for line in lines
    )


def in_line_mode(pane: Pane) -> bool:
    return bool(_line_mode_key(pane.tty))


def _line_mode_key(tty: str) -> str:
    with suppress(OSError, termios.error):
        descriptor = os.open(tty, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
        try:
            *_, local_modes, _, _, keys = termios.tcgetattr(descriptor)
        finally:
            os.close(descriptor)
        if local_modes & termios.ICANON and b"\0" < keys[termios.VEOF] < b" ":
            return str(keys[termios.VEOF].decode())
    return ""


def is_shell(argv: Sequence[str]) -> bool:
    """Whether a command is a shell that takes its commands from the keyboard."""
    words = [word for place, word in enumerate(argv) if not (place and word.startswith("-")) and "=" not in word]
    words = words[1:] if words and Path(words[0]).name == "env" else words
    return len(words) == 1 and _SHELL.fullmatch(Path(words[0]).name) is not None


def takes_commands(argv: Sequence[str]) -> bool:
    """Whether what is typed into it is likely to be run: a shell, an interpreter with no script, or a way to one."""
    words = [Path(word).name for place, word in enumerate(argv) if not (place and word.startswith("-"))]
    if not words:
        return False
    prompts = _SHELL.fullmatch(words[-1]) or _INTERPRETER.fullmatch(words[-1])
    interactive = (_SHELL.fullmatch(words[0]) or _INTERPRETER.fullmatch(words[0])) and "-i" in argv[1:2]
    return bool(prompts or interactive or _GATEWAY.fullmatch(words[0]) or is_shell(argv))


def at_shell(pane: Pane) -> bool:
    """By the foreground's arguments and not its name, since a script's name is its shell's too."""
    return is_shell(foreground(pane))


def foreground(pane: Pane) -> list[str]:
    with suppress(OSError, IndexError, subprocess.SubprocessError):
        if (_PROC / "self").exists():
            arguments = (_PROC / _status(pane.pid)[5] / "cmdline").read_bytes()
            return os.fsdecode(arguments).split("\0")[:-1]
        return _ps("args", _ps("tpgid", str(pane.pid))[0])
    return []


def is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
        return not (_PROC / "self").exists() or _status(pid)[0] != "Z"
    except OSError:
        return False


def remind_server(pane: Pane) -> bool:
    """True if the pane is dead and tmux has yet to collect its status.

    A tmux that keeps login records drops the signal of a death while it writes one, so it is sent again.
    """
    if pane.dead and pane.ending == "exited" and pane.server_pid:
        with suppress(OSError):
            if pane.pid:
                os.kill(pane.pid, 0)
            os.kill(pane.server_pid, signal.SIGCHLD)
            return True
    return False


def see_out(pid: int, seconds: float) -> None:
    """Wait for a pane's program to obey its hang-up, and kill it if it does not."""
    deadline = time.monotonic() + seconds
    while is_alive(pid):
        if time.monotonic() >= deadline:
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            return
        time.sleep(0.005)


def _status(pid: int) -> list[str]:
    """The fields after the program's name, which may itself hold spaces and brackets."""
    return (_PROC / str(pid) / "stat").read_bytes().rpartition(b")")[2].decode().split()


def _ps(field: str, pid: str) -> list[str]:
    done = subprocess.run(["ps", "-o", f"{field}=", "-p", pid], capture_output=True, timeout=5)
    return os.fsdecode(done.stdout).split()
