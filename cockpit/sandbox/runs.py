"""Runs a command in a copy of a frozen project, in the sandbox or outside it."""

import hashlib
import os
import stat
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from cockpit.errors import CockpitError
from cockpit.sandbox import bubblewrap, copies, layers, seatbelt
from cockpit.sandbox.denials import missing_grant
from cockpit.sandbox.exposure import exposure_of
from cockpit.sandbox.files import file_clock, folder_of
from cockpit.sandbox.frozen import Frozen, load_facts
from cockpit.sandbox.grants import Grants, environment
from cockpit.sandbox.launching import Launch, Unmounted, launch
from cockpit.sandbox.locks import locked, scratch_folder
from cockpit.sandbox.patches import Patch
from cockpit.sandbox.probing import probe, setting
from cockpit.sandbox.processes import Ran
from cockpit.sandbox.redirecting import redirect
from cockpit.sandbox.views import View

__all__ = ["Grants", "Ran", "environment", "missing_grant", "prepare", "probe", "run"]

_MAX_WRITTEN = 50
_MAX_HASHED_BYTES = 256 * 1024 * 1024
_KILLED = 137


@dataclass(frozen=True)
class _Request:
    project: Frozen
    command: str
    env: Mapping[str, str]
    grants: Grants
    seconds: float
    stop: threading.Event | None
    confined: bool
    patch: Patch | None = None
    rev: str = ""
    copy: str = ""
    warm: bool = False
    setup: bool = False


def run(
    project: Frozen,
    command: str,
    *,
    env: Mapping[str, str],
    grants: Grants,
    seconds: float,
    stop: threading.Event | None = None,
    patch: Patch | None = None,
    rev: str = "",
    copy: str = "",
    confined: bool = True,
    warm: bool = False,
) -> Ran:
    """Run `sh -c command` in a throw-away copy, at `rev` and with `patch`, or in the lasting copy of the agent `copy`.

    With `warm`, later runs see what this one builds. Give it only for a command that no agent wrote. It is ignored
    with a patch, a rev or a copy. Runs in one lasting copy take turns.
    """
    if copy and (patch or rev):
        raise ValueError("A run in a lasting copy takes no patch and no rev.")
    warm = warm and not (patch or rev or copy)
    return _run(_Request(project, command, env, grants, seconds, stop, confined, patch, rev, copy, warm))


def prepare(
    project: Frozen,
    command: str,
    *,
    env: Mapping[str, str],
    grants: Grants,
    seconds: float,
    stop: threading.Event | None = None,
    confined: bool = True,
) -> Ran:
    """Run a setup command. If it succeeds, later runs and copies see what it wrote, and no patch holds it."""
    return _run(_Request(project, command, env, grants, seconds, stop, confined, setup=True))


def _run(request: _Request) -> Ran:
    project = request.project
    load_facts(project.store)
    if request.confined:
        if cause := probe():
            raise CockpitError("NO_SANDBOX", cause)
        request.grants.check()
    try:
        with _turn(request) as has_turn:
            while has_turn:
                with scratch_folder(project.store) as scratch:
                    try:
                        return _attempt(request, scratch)
                    except Unmounted as refused:
                        is_tool = os.path.basename(str(refused)).startswith("tool-")
                        project.no_overlay.add(os.path.basename(str(refused)) if is_tool else layers.PROJECT)
    except OSError as error:
        cause = f"The run's copy can't be made in {project.store}: {error}."
        raise CockpitError("CANNOT_RUN", f"{cause} Check the space and permissions there.") from error
    return Ran(_KILLED, True, "", "", False)


@contextmanager
def _turn(request: _Request) -> Iterator[bool]:
    """Wait until no other run uses the lasting copy. Yield False if stopped first, or if the run's time passes."""
    stop, deadline = request.stop or threading.Event(), time.monotonic() + request.seconds
    with ExitStack() as held:
        has_turn = not request.copy
        while not has_turn:
            try:
                held.enter_context(locked(copies.copy_of(request.project, request.copy), wait=False))
                has_turn = True
            except BlockingIOError:
                if stop.wait(0.02) or time.monotonic() > deadline:
                    break
        yield has_turn


def _attempt(request: _Request, scratch: Path) -> Ran:
    project = request.project
    overlays = (
        sys.platform == "linux" and setting() not in ("off", "copies") and layers.PROJECT not in project.no_overlay
    )
    view = View(project, scratch, overlays=overlays)
    if request.copy:
        view.show_copy(request.copy)
    else:
        view.show_throw_away(request.patch, request.rev, request.command)
    command, env = request.command, environment(request.env, request.grants) if request.confined else request.env
    top, how = project.root, Launch(overlays=view.mounts)
    if request.confined and sys.platform == "linux":
        seen = exposure_of(project, request.env, request.grants)
        how.wrapper = bubblewrap.confining(project, view, seen, project.no_overlay, overlays=overlays)
        how.ports = request.grants.ports
    elif overlays:
        history = [(folder, str(project.store / "history")) for folder in project.facts.objects[:1]]
        how.binds = [*history, (str(view.project), str(project.root))]
    elif sys.platform == "linux" and not probe():
        how.wrapper = bubblewrap.moving(project, view)
    else:
        top = view.project
        command, env = redirect(project, top, command, env)
        if request.confined:
            how.wrapper, temporary = seatbelt.confining_run(project, view, request.env, request.grants)
            env = {**env, "TMPDIR": temporary}
    since = file_clock(scratch)
    ran = launch(how, command, top / project.folder, env, request.seconds, request.stop)
    ran.written = _written(project, view.upper, since)
    if request.setup and not ran.exit_code and not ran.timed_out:
        layers.keep_setup(project, view.written, since)
    elif request.warm and not ran.timed_out:
        layers.keep_caches(project, view.written, since, view.layers)
    return ran


def _written(project: Frozen, upper: Path, since: int) -> dict[str, tuple[int, str]]:
    found = sorted(
        (path, status.st_size)
        for path, status in copies.files_of(project, upper, with_ignored=True)
        if status.st_ctime_ns >= since and stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_HASHED_BYTES
    )
    written = {}
    for path, size in found[:_MAX_WRITTEN]:
        with suppress(OSError), folder_of(upper, path) as (folder, name):
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            with open(descriptor, "rb") as file:
                written[path] = (size, hashlib.file_digest(file, "sha256").hexdigest())
    return written
