"""Runs a command in a process group of its own, and captures what it prints."""

import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from cockpit.errors import CockpitError

MIB = 1024 * 1024
MAX_OUTPUT_BYTES = 64 * MIB
CUT_MARK = "\n[cut: the output passed the limit of 64 MiB]\n"
_GRACE_SECONDS = 1


@dataclass
class Ran:
    exit_code: int
    timed_out: bool
    stdout: str
    stderr: str
    cut: bool
    # Only a run in a copy of a project has these: the command's own time, and each written file's size and SHA-256.
    seconds: float = 0.0
    written: dict[str, tuple[int, str]] = field(default_factory=dict)


def run_command(
    argv: Sequence[str], cwd: Path, seconds: float, stop: threading.Event | None = None, pass_fds: Sequence[int] = ()
) -> Ran:
    """At the time-out, or if the cockpit is interrupted or told to end, the whole group is ended.

    Setting `stop` brings the time-out forward.
    """
    with _interrupts_held() as interrupts:
        return _run(argv, cwd, seconds, lambda: bool(interrupts or (stop and stop.is_set())), pass_fds)


def _run(argv: Sequence[str], cwd: Path, seconds: float, stopped: Callable[[], bool], pass_fds: Sequence[int]) -> Ran:
    try:
        process = subprocess.Popen(
            argv,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            pass_fds=pass_fds,
        )
    except (OSError, ValueError) as error:
        cause = f"`{argv[0]}` can't be run in {cwd}: {getattr(error, 'strerror', error)}."
        raise CockpitError("CANNOT_RUN", f"{cause} Check the command and the folder.") from error
    with process:
        capture = _Capture(process)
        try:
            timed_out = not capture.until_exit(seconds, stopped)
            if timed_out:
                _signal_group(process, signal.SIGTERM)
                capture.until_exit(_GRACE_SECONDS)
        except BaseException:
            _signal_group(process, signal.SIGKILL)
            raise
        if timed_out:
            _signal_group(process, signal.SIGKILL)
        code = process.wait()
    stdout, stderr = (data.decode(errors="replace") + (CUT_MARK if cut else "") for data, cut in capture.streams())
    return Ran(code if code >= 0 else 128 - code, timed_out, stdout, stderr, bool(capture.cut))


@contextmanager
def _interrupts_held() -> Iterator[list[int]]:
    """Signals that would end us are noted, and raised as an interrupt afterwards.

    The group has its own session, so one that ended us alone, even as the group started, would leave it for ever.
    """
    arrived: list[int] = []
    on_main = threading.current_thread() is threading.main_thread()
    handlers = {one: signal.getsignal(one) for one in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if on_main}
    fatal = [one for one, handler in handlers.items() if handler in (signal.SIG_DFL, signal.default_int_handler)]
    for number in fatal:
        signal.signal(number, lambda caught, _: arrived.append(caught))
    try:
        yield arrived
    finally:
        for number in fatal:
            signal.signal(number, handlers[number])
    if arrived:
        raise KeyboardInterrupt


class _Capture:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout and process.stderr
        self._process = process
        self._kept = {process.stdout.fileno(): bytearray(), process.stderr.fileno(): bytearray()}
        self._open = set(self._kept)
        self.cut: set[int] = set()

    def streams(self) -> list[tuple[bytearray, bool]]:
        return [(data, pipe in self.cut) for pipe, data in self._kept.items()]

    def until_exit(self, seconds: float, stopped: Callable[[], bool] = bool) -> bool:
        """False if the time ran out. A child that is left holding the pipes does not keep us waiting."""
        deadline, exited = time.monotonic() + seconds, False
        with selectors.DefaultSelector() as selector:
            for pipe in self._open:
                selector.register(pipe, selectors.EVENT_READ)
            while (self._open or not exited) and time.monotonic() < deadline and not stopped():
                if not exited and self._process.poll() is not None:
                    exited, deadline = True, time.monotonic() + 0.3
                for key, _ in selector.select(min(0.1 if self._open else 0.005, max(0, deadline - time.monotonic()))):
                    if not self._read(key.fd):
                        selector.unregister(key.fd)
        return self._process.poll() is not None

    def _read(self, pipe: int) -> bool:
        data = os.read(pipe, MIB)
        room = MAX_OUTPUT_BYTES - sum(map(len, self._kept.values()))
        self._kept[pipe] += data[:room]
        if len(data) > room:
            self.cut.add(pipe)
        if not data:
            self._open.discard(pipe)
        return bool(data)


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
