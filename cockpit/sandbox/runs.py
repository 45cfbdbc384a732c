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
from cockpit.sandbox.files import file_clock, folder_of, is_within, parents
from cockpit.sandbox.frozen import Frozen, load_facts
from cockpit.sandbox.grants import Grants, environment
from cockpit.sandbox.launching import Launch, Unmounted, launch
from cockpit.sandbox.locks import locked, scratch_folder
from cockpit.sandbox.patches import Patch
from cockpit.sandbox.probing import probe, setting
from cockpit.sandbox.processes import Ran
from cockpit.sandbox.redirecting import move_environments, redirect
from cockpit.sandbox.views import View, is_toolchain_key

__all__ = ["Grants", "Ran", "environment", "missing_grant", "prepare", "probe", "run"]

_MAX_WRITTEN = 50
_MAX_HASHED_BYTES = 256 * 1024 * 1024
_KILLED = 137
_NAMESPACE = "/"
_OUTPUT_FOLDERS = {"build", "dist", "target", "_build", "obj"}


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
                        _note_refusal(project, str(refused))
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
        if request.copy:
            copies.copy_of(request.project, request.copy)
        while not has_turn:
            try:
                held.enter_context(locked(copies.notes_of(request.project, request.copy), wait=False))
                has_turn = True
            except BlockingIOError:
                if stop.wait(0.02) or time.monotonic() > deadline:
                    break
        yield has_turn


def _attempt(request: _Request, scratch: Path) -> Ran:
    project = request.project
    is_off = setting() in ("off", "copies") or layers.PROJECT in project.no_overlay
    view = View(project, scratch, overlays=sys.platform == "linux" and not is_off)
    if request.copy:
        view.show_copy(request.copy)
    else:
        view.show_throw_away(request.patch, request.rev, request.command)
    command, env = request.command, _variables(request, view)
    top, how = project.root, Launch(overlays=view.mounts)
    if view.overlays and _NAMESPACE in project.no_overlay:
        # Ubuntu lets only bubblewrap, and what it starts, make a namespace.
        how.outer = bubblewrap.unconfined()
    if request.confined and sys.platform == "linux":
        bubblewrap.confine(how, project, view, exposure_of(project, request.env, request.grants))
        how.ports = request.grants.ports
    elif view.overlays:
        how.binds = _binds(project, view)
    elif sys.platform == "linux" and not probe():
        how.wrapper = bubblewrap.moving(_binds(project, view))
    else:
        top = view.project
        command, env = redirect(project, top, command, env)
        if request.confined:
            how.wrapper, env["TMPDIR"] = seatbelt.confining_run(project, view, request.env, request.grants)
    since = file_clock(scratch)
    ran = launch(how, command, top / project.folder, env, request.seconds, request.stop)
    ran.written = _written(project, view.upper, since)
    if request.setup and not ran.exit_code and not ran.timed_out:
        if top != project.root:
            move_environments(top, str(top), project.facts.root)
        layers.keep_setup(project, view.written, since)
    elif request.warm and not ran.timed_out:
        layers.keep_caches(project, view.written, since, view.layers)
    return ran


def _note_refusal(project: Frozen, target: str) -> None:
    """Note what could not be mounted, so that the next attempt does without it."""
    if is_toolchain_key(os.path.basename(target)):
        project.no_overlay.add(os.path.basename(target))
    elif target == _NAMESPACE and _NAMESPACE not in project.no_overlay and not probe():
        project.no_overlay.add(_NAMESPACE)
    else:
        project.no_overlay.add(layers.PROJECT)


def _variables(request: _Request, view: View) -> dict[str, str]:
    env = environment(request.env, request.grants) if request.confined else dict(request.env)
    if request.confined and "/tmp" in request.grants.places():
        env["TMPDIR"] = "/var/tmp"
    # A build cache outside the project has no overlay here, and would hand one run's code to the next.
    if not (request.confined and view.overlays) and (request.confined or request.patch or request.rev or request.copy):
        own = "/tmp" if request.confined and sys.platform == "linux" else view.scratch / "tmp"
        for name in ("CARGO_TARGET_DIR", "PYTHONPYCACHEPREFIX"):
            if os.path.isabs(env.get(name, "")) and not is_within(env[name], request.project.facts.root):
                env[name] = f"{own}/{name.lower()}"
    return env


def _binds(project: Frozen, view: View) -> list[tuple[str, str]]:
    """Return the mounts that put the copy at the project's path, and keep the history that it covers in reach."""
    history = [(one, str(project.store / "history")) for one in project.facts.objects[:1] if os.path.isdir(one)]
    return [*history, (str(view.project), project.facts.root)]


def _is_built(project: Frozen, path: str) -> bool:
    return any(os.path.basename(one) in _OUTPUT_FOLDERS and one not in project.source_folders for one in parents(path))


def _written(project: Frozen, upper: Path, since: int) -> dict[str, tuple[int, str]]:
    found = sorted(
        (path, status.st_size)
        for path, status in copies.files_of(project, upper, with_ignored=True)
        if status.st_ctime_ns >= since
        and stat.S_ISREG(status.st_mode)
        and status.st_size <= _MAX_HASHED_BYTES
        and not _is_built(project, path)
    )
    written = {}
    for path, size in found[:_MAX_WRITTEN]:
        with suppress(OSError), folder_of(upper, path) as (folder, name):
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
            with open(descriptor, "rb") as file:
                written[path] = (size, hashlib.file_digest(file, "sha256").hexdigest())
    return written
