"""Starts a command under the keeper, and reads the keeper's report."""

import marshal
import os
import re
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.sandbox import ports
from cockpit.sandbox.processes import Ran, run_command

_KEEPER = str(Path(__file__).with_name("keeper.py"))
_MAX_COMMAND_BYTES = 120 * 1024
# The byte on descriptor 9 tells a command that failed from a sandbox that never started it.
_SHELL = 'printf . >&9; cd -- "$2" || exit 126; exec /bin/sh -c "$1" sh 8>&- 9>&-'


class Unmounted(Exception):
    """Something can't be mounted, so nothing was run. The argument is the target, or / for the namespace."""


@dataclass
class Launch:
    # What goes before the shell, such as bubblewrap and its options.
    wrapper: list[str] = field(default_factory=list)
    overlays: list[tuple[str, str, str, list[str]]] = field(default_factory=list)
    binds: list[tuple[str, str]] = field(default_factory=list)
    # Ports to carry from the run's loopback to the host's.
    ports: Sequence[int] = ()
    # The file to open as descriptor 7.
    filter: str = ""
    # What goes before the keeper itself.
    outer: list[str] = field(default_factory=list)


def launch(
    how: Launch, command: str, folder: Path, env: Mapping[str, str], seconds: float, stop: threading.Event | None
) -> Ran:
    if re.search("[\0\ud800-\udc7f\udd00-\udfff]", command):
        raise CockpitError("CANNOT_RUN", "The command holds a NUL or half of a surrogate pair. Use an escape for it.")
    if len(command.encode(errors="replace")) > _MAX_COMMAND_BYTES:
        raise CockpitError("CANNOT_RUN", "The command is over 120 KiB. Put it in a script, and run that.")
    shell = f"{ports.listen_command(how.ports)} || exit; {_SHELL}" if how.ports else _SHELL
    with ExitStack() as stack:
        # The orders hold the environment, so their file has no name.
        channel = stack.enter_context(tempfile.TemporaryFile(buffering=0))
        watched, lifeline = os.pipe()
        stack.callback(os.close, watched)
        stack.callback(os.close, lifeline)
        carrier = stack.enter_context(ports.carried()) if how.ports else 0
        argv = [*how.wrapper, "/bin/sh", "-c", shell, "sh", command, str(folder)]
        orders = {"argv": argv, "env": dict(env), "ports": carrier, "filter": how.filter}
        channel.write(marshal.dumps({**orders, "overlays": how.overlays, "binds": how.binds}))
        own = [channel.fileno(), watched]
        keeper = [*how.outer, sys.executable, "-I", "-S", _KEEPER, *map(str, own)]
        ran = run_command(keeper, Path("/"), seconds, stop, [*own, carrier] if carrier else own)
        channel.seek(0)
        report = marshal.loads(channel.read())
    if "unmounted" in report:
        raise Unmounted(report["unmounted"])
    if not report.get("started") and not ran.timed_out:
        cause = (ran.stderr.strip().splitlines() or [f"status {ran.exit_code}"])[-1]
        raise CockpitError("CANNOT_RUN", f"The command did not start ({cause}). Check it and the --allow options.")
    ran.exit_code, ran.seconds = report.get("exit_code", ran.exit_code), report.get("seconds", 0.0)
    return ran
