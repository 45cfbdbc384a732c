"""Finds out, by trying it, whether this machine can confine a command."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from cockpit.sandbox import bubblewrap, seatbelt
from cockpit.sandbox.exposure import Access, Exposure

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_CONTAINER_MARKS = ("/.dockerenv", "/run/.containerenv")


def setting() -> str:
    """Return COCKPIT_SANDBOX: `off` acts as a machine with no sandbox, and `copies` as one with no overlays."""
    return os.environ.get("COCKPIT_SANDBOX", "")


def probe() -> str:
    """Return "" if the sandbox works here, or else the cause and the fix."""
    if setting() == "off":
        return "COCKPIT_SANDBOX=off turns the sandbox off. Unset it."
    if sys.platform == "darwin":
        return _try_seatbelt()
    if sys.platform != "linux":
        return "The sandbox needs Linux or macOS. Run the cockpit on one of those."
    if not (program := bubblewrap.program()):
        return "bubblewrap is not installed. Install it, such as with `sudo apt install bubblewrap`."
    return _try_bubblewrap(program)


def _failure(argv: list[str]) -> str:
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, cwd="/")
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return "" if not done.returncode else done.stderr.decode(errors="replace").strip() or f"status {done.returncode}"


@cache
def _try_bubblewrap(program: str) -> str:
    failure = _failure(
        [program, *bubblewrap.ISOLATION, "--ro-bind", "/", "/", *bubblewrap.DEVICES, "/bin/sh", "-c", ":"]
    )
    if not failure:
        return ""
    if _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1":
        fix = (
            "AppArmor keeps it from making user namespaces. Allow that with `echo 'abi <abi/4.0>, profile bwrap "
            f"{program} flags=(unconfined) {{ userns, }}' | sudo tee /etc/apparmor.d/bwrap && "
            "sudo apparmor_parser -r /etc/apparmor.d/bwrap`."
        )
    elif any(map(os.path.exists, _CONTAINER_MARKS)):
        fix = (
            "This container forbids namespaces. Start it with `--security-opt seccomp=unconfined "
            "--security-opt apparmor=unconfined --security-opt systempaths=unconfined`."
        )
    else:
        fix = "It needs user namespaces. Allow them with `sudo sysctl user.max_user_namespaces=15000`."
    return f"bubblewrap can't start a sandbox ({failure}). {fix}"


@cache
def _try_seatbelt() -> str:
    with tempfile.TemporaryDirectory() as own, tempfile.TemporaryDirectory() as other:
        Path(other, "hidden").write_text("hidden")
        seen = Exposure(own, dict.fromkeys(("/usr", "/bin", "/private/etc"), Access.READ), {})
        seen.paths[os.path.realpath(os.path.dirname(own))] = Access.OWN
        trial = 'echo >"$1/file" && /bin/cat "$1/file" && ! /bin/cat "$2/hidden" && ! (echo >"$2/file")'
        failure = _failure([*seatbelt.confining(seen, [Path(own)], ()), "/bin/sh", "-c", trial, "sh", own, other])
    return failure and f"sandbox-exec failed its trial ({failure}). Run the cockpit outside any other sandbox."
